//! Image instructions, and the types of images and samplers.

use spvweld_spec::spirv::StorageClass;

use super::prelude::*;

const IMAGE: Want = of_type(&[Op::TypeImage]);
const SAMPLED_IMAGE: Want = of_type(&[Op::TypeSampledImage]);
const SAMPLER: Want = of_type(&[Op::TypeSampler]);
const FOUR_NUMBERS: Want = NUMBER.vector(4);
const F32S: Want = FLOATS.bits(32);
const I32S: Want = INTEGERS.bits(32);
const NUMBERS_32: Want = NUMBERS.bits(32);

pub(super) const ROWS: &[Row] = rows! {
    TypeImage (sampled_type: NUMBER.as_type().or(&VOID.as_type())) => Scan::image_type;
    TypeSampledImage (image_type: IMAGE.as_type()) => Scan::sampled_image_type;
    SampledImage (result: SAMPLED_IMAGE, image: IMAGE, sampler: SAMPLER) => Scan::sampled_image;
    Image (result: IMAGE, sampled_image: SAMPLED_IMAGE) => Scan::image_of_sampled_image;

    ImageSampleImplicitLod | ImageSampleProjImplicitLod | ImageSampleProjExplicitLod
        (result: FOUR_NUMBERS, sampled_image: SAMPLED_IMAGE, coordinate: F32S) => Scan::image_sample;
    ImageSampleExplicitLod
        (result: FOUR_NUMBERS, sampled_image: SAMPLED_IMAGE, coordinate: NUMBERS_32) => Scan::image_sample;
    ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod
        | ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod
        (result: NUMBER, sampled_image: SAMPLED_IMAGE, coordinate: F32S, dref: F32) => Scan::image_sample;
    ImageGather
        (result: FOUR_NUMBERS, sampled_image: SAMPLED_IMAGE, coordinate: F32S, component: I32) => Scan::image_gather;
    ImageDrefGather
        (result: FOUR_NUMBERS, sampled_image: SAMPLED_IMAGE, coordinate: F32S, dref: F32) => Scan::image_gather;
    ImageFetch (result: FOUR_NUMBERS, image: IMAGE, coordinate: I32S) => Scan::image_fetch;
    ImageRead (result: NUMBERS, image: IMAGE, coordinate: NUMBERS_32) => Scan::image_read;
    ImageWrite (image: IMAGE, coordinate: NUMBERS_32, texel: NUMBERS) => Scan::image_write;

    ImageSparseSampleImplicitLod
        (result: STRUCT, sampled_image: SAMPLED_IMAGE, coordinate: F32S) => Scan::image_sample;
    ImageSparseSampleExplicitLod
        (result: STRUCT, sampled_image: SAMPLED_IMAGE, coordinate: NUMBERS_32) => Scan::image_sample;
    ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod
        (result: STRUCT, sampled_image: SAMPLED_IMAGE, coordinate: F32S, dref: F32) => Scan::image_sample;
    ImageSparseSampleProjImplicitLod | ImageSparseSampleProjExplicitLod
        | ImageSparseSampleProjDrefImplicitLod | ImageSparseSampleProjDrefExplicitLod
        () => Scan::reserved_instruction;
    ImageSparseGather
        (result: STRUCT, sampled_image: SAMPLED_IMAGE, coordinate: F32S, component: I32) => Scan::image_gather;
    ImageSparseDrefGather
        (result: STRUCT, sampled_image: SAMPLED_IMAGE, coordinate: F32S, dref: F32) => Scan::image_gather;
    ImageSparseFetch (result: STRUCT, image: IMAGE, coordinate: I32S) => Scan::image_fetch;
    ImageSparseRead (result: STRUCT, image: IMAGE, coordinate: NUMBERS_32) => Scan::image_read;
    ImageSparseTexelsResident (result: BOOL, resident_code: INTEGER);

    ImageQueryFormat | ImageQueryOrder (result: INTEGER, image: IMAGE) => Scan::image_query;
    ImageQueryLevels | ImageQuerySamples (result: INTEGER, image: IMAGE) => Scan::image_query;
    ImageQuerySize (result: INTEGERS, image: IMAGE) => Scan::image_query;
    ImageQuerySizeLod (result: INTEGERS, image: IMAGE, level_of_detail: I32) => Scan::image_query;
    ImageQueryLod
        (result: FLOAT.vector(2), sampled_image: SAMPLED_IMAGE, coordinate: F32S) => Scan::image_query_lod;

    ImageTexelPointer
        (result: POINTER.in_class(&[StorageClass::Image]), image: TYPED_POINTER.holding(&IMAGE), coordinate: I32S, sample: INTEGER)
        => Scan::texel_pointer;
    UntypedImageTexelPointerEXT
        (result: POINTER.in_class(&[StorageClass::Image]), image_type: IMAGE.as_type(), image: UNTYPED_POINTER, coordinate: I32S, sample: INTEGER)
        => Scan::untyped_texel_pointer;

    // SPV_EXT_shader_tile_image
    ColorAttachmentReadEXT (result: NUMBERS, attachment: IMAGE, sample: I32) => Scan::color_attachment_read;
    DepthAttachmentReadEXT (result: F32, sample: I32) => |scan| scan.only_in(Stages::FRAGMENT);
    StencilAttachmentReadEXT (result: I32, sample: I32) => |scan| scan.only_in(Stages::FRAGMENT);

    // SPV_QCOM_image_processing, and its second and third parts
    ImageSampleWeightedQCOM
        (result: FOUR_NUMBERS.unenforced(), texture: SAMPLED_IMAGE.unenforced(), coordinates: FLOATS.unenforced(), weights: SAMPLED_IMAGE.unenforced())
        => Scan::weighted_sample;
    ImageBoxFilterQCOM
        (result: FOUR_NUMBERS.unenforced(), texture: SAMPLED_IMAGE.unenforced(), coordinates: FLOATS.unenforced(), box_size: FLOATS.unenforced())
        => |scan| _ = scan.no_pointer_operands();
    ImageBlockMatchSSDQCOM | ImageBlockMatchSADQCOM
        | ImageBlockMatchWindowSSDQCOM | ImageBlockMatchWindowSADQCOM
        | ImageBlockMatchGatherSSDQCOM | ImageBlockMatchGatherSADQCOM
        (
            result: FOUR_NUMBERS.unenforced(), target: SAMPLED_IMAGE.unenforced(), target_coordinates: INTEGERS.unenforced(),
            reference: SAMPLED_IMAGE.unenforced(), reference_coordinates: INTEGERS.unenforced(), block_size: INTEGERS.unenforced(),
        ) => Scan::block_match;
    ImageGatherQCOM
        (result: FOUR_NUMBERS, sampled_image: SAMPLED_IMAGE, coordinate: F32S, component: I32, mode: I32)
        => Scan::gather_with_mode;
};

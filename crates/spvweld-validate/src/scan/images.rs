//! ImageShape types, and the instructions that read and write images.

use spvweld_binary::view::{
    self, AnyImageAccess, AnyImageSampling, AnyImplicitLodUse, AnyProjectiveSampling, View,
};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::{AccessQualifier, Dim, ImageFormat, ImageOperands, Op};

use super::Scan;
use super::types::Traits;
use crate::condition::When;
use crate::need::{enumerant_name, one_of};
use crate::{Need, OneOf, Stages};

/// The operands of an `OpTypeImage`.
struct ImageShape {
    dim: Dim,
    is_arrayed: bool,
    is_multisampled: bool,
    /// Both are false if only the running program knows.
    is_sampled: bool,
    is_storage: bool,
    format: ImageFormat,
    access: Option<AccessQualifier>,
}

impl ImageShape {
    fn of(declaration: view::TypeImage<'_>) -> ImageShape {
        ImageShape {
            dim: declaration.dim(),
            is_arrayed: declaration.arrayed() == 1,
            is_multisampled: declaration.multisampled() == 1,
            is_sampled: declaration.sampled() == 1,
            is_storage: declaration.sampled() == 2,
            format: declaration.image_format(),
            access: declaration.access_qualifier(),
        }
    }

    /// What it takes to use an image of this shape without a sampler.
    fn storage_needs(&self) -> impl Iterator<Item = Need> + use<> {
        let of_dimension = match self.dim {
            Dim::Dim1D => Some(Need::new(one_of!(Image1D), "a 1D storage image")),
            Dim::DimRect => Some(Need::new(one_of!(ImageRect), "a rectangle storage image")),
            Dim::DimBuffer => Some(Need::new(one_of!(ImageBuffer), "a buffer storage image")),
            Dim::DimCube if self.is_arrayed => {
                Some(Need::new(one_of!(ImageCubeArray), "a cube array storage image"))
            }
            _ => None,
        };
        let of_samples = Need::new(one_of!(ImageMSArray), "a multisampled array storage image");
        of_dimension
            .into_iter()
            .chain((self.is_multisampled && self.is_arrayed).then_some(of_samples))
    }

    fn is_attachment(&self) -> bool {
        matches!(self.dim, Dim::DimSubpassData | Dim::DimTileImageDataEXT)
    }
}

impl Scan<'_> {
    pub(crate) fn image_type(&mut self) -> Traits {
        let declaration: view::TypeImage = self.at.view();
        let (image, texel) =
            (ImageShape::of(declaration), self.types.get(declaration.sampled_type()));
        for need in image.storage_needs() {
            self.need(if image.is_storage { need.unenforced() } else { need.optional() });
        }
        let needs = [
            (
                image.is_storage && image.is_multisampled && !image.is_attachment(),
                Need::new(one_of!(StorageImageMultisample), "a multisampled storage image"),
            ),
            (
                image.dim == Dim::DimCube && image.is_arrayed,
                Need::new(one_of!(SampledCubeArray), "a cube array image").unenforced(),
            ),
            (
                texel.is(Op::TypeInt) && texel.width() == Some(64),
                Need::new(one_of!(Int64ImageEXT), "an image of `i64`"),
            ),
            (
                image.access.is_some(),
                Need::new(one_of!(ImageBasic), "an image in a kernel")
                    .when(When::KERNEL)
                    .unenforced(),
            ),
            (
                image.access == Some(AccessQualifier::ReadWrite),
                Need::new(one_of!(ImageReadWrite), "a read-write image").optional(),
            ),
        ];
        for (_, need) in needs.into_iter().filter(|(holds, _)| *holds) {
            self.need(need);
        }
        let is_int = texel.is(Op::TypeInt);
        let is_of_vulkan = texel.width() == Some(32) || is_int && texel.width() == Some(64);
        let format = enumerant_name(Kind::ImageFormat, image.format as u32);
        let fits_format = image.format == ImageFormat::Unknown
            || is_int == format.ends_with('i')
                && (texel.width() == Some(64)) == format.starts_with("R64");
        let is_subpass = image.dim == Dim::DimSubpassData;
        let rules = [
            (
                !matches!(texel.op(), Op::TypeVoid | Op::TypeInt | Op::TypeFloat),
                When::ALWAYS,
                "the texels of an image must be of a scalar number type",
            ),
            (
                is_subpass && (!image.is_storage || image.format != ImageFormat::Unknown),
                When::ALWAYS,
                "a `SubpassData` image must have no sampler and the format `Unknown`",
            ),
            (
                !is_of_vulkan,
                When::VULKAN,
                "in Vulkan, the texels of an image are `f32`, `i32` or `i64`",
            ),
            (
                is_of_vulkan && !fits_format,
                When::VULKAN,
                "in Vulkan, the format of an image must match the type of its texels",
            ),
            (
                !image.is_sampled && !image.is_storage,
                When::VULKAN,
                "in Vulkan, an image type must say whether it is used with a sampler",
            ),
            (
                is_subpass && image.is_arrayed,
                When::VULKAN,
                "in Vulkan, a `SubpassData` image cannot be arrayed",
            ),
            (
                !texel.is(Op::TypeVoid)
                    || image.is_multisampled
                    || image.is_sampled
                    || image.is_storage
                    || image.access.is_none(),
                When::OPENCL,
                "in OpenCL, an image has void texels, one sample, unknown use of a sampler, and an access qualifier",
            ),
        ];
        for (is_broken, when, message) in rules {
            self.forbid(is_broken, when, codes::TYPE, message);
        }
        Traits::OPAQUE
    }

    pub(crate) fn sampled_image_type(&mut self) -> Traits {
        let image = self.types.definition(self.at.view::<view::TypeSampledImage>().image_type());
        let Some(image) = View::of(image).map(ImageShape::of) else { return Traits::OPAQUE };
        self.forbid(
            image.is_storage,
            When::ALWAYS,
            codes::TYPE,
            "a storage image cannot be combined with a sampler",
        );
        if image.dim == Dim::DimBuffer {
            self.need(Need::new(OneOf::until(Version::V1_5), "a buffer image with a sampler"));
        }
        Traits::OPAQUE
    }

    pub(crate) fn image_instruction(&mut self, op: Op) {
        if AnyImplicitLodUse::of(self.at).is_some() {
            self.derivative();
            let message = "outside a fragment shader, {op} needs the execution mode `DerivativeGroupQuadsKHR` or `DerivativeGroupLinearKHR`";
            self.bar(When::ALWAYS, Stages::WITHOUT_DERIVATIVES, message);
        }
        let Some(access) = AnyImageAccess::of(self.at) else { return };
        let Some(image) = self.types.of_value(access.image()).image().map(ImageShape::of) else {
            return;
        };
        self.coordinate(access, &image);
        let samples = AnyImageSampling::of(self.at).is_some();
        if samples {
            self.sampling_operands(access);
        }
        let mask = access.image_operands().flags;
        let format_need = match op {
            Op::ImageRead | Op::ImageSparseRead => Some(Need::new(
                one_of!(StorageImageReadWithoutFormat),
                "reading an image of unknown format",
            )),
            Op::ImageWrite => Some(Need::new(
                one_of!(StorageImageWriteWithoutFormat),
                "writing an image of unknown format",
            )),
            Op::ImageGather | Op::ImageSparseGather
                if mask.intersects(ImageOperands::BIAS | ImageOperands::LOD) =>
            {
                return self.need(Need::new(
                    one_of!(ImageGatherBiasLodAMD),
                    "a gather with a bias or a level of detail",
                ));
            }
            Op::ImageFetch | Op::ImageSparseFetch => None,
            _ => {
                let is_dref = access.depth_reference().is_some() && image.dim == Dim::Dim3D;
                self.forbid(
                    is_dref,
                    When::VULKAN,
                    codes::OPERAND,
                    "in Vulkan, {op} cannot take a 3D image",
                );
                return self.forbid(
                    samples && image.is_multisampled,
                    When::ALWAYS,
                    codes::OPERAND,
                    "{op} cannot take a multisampled image",
                );
            }
        };

        let lacks_sample = image.is_multisampled && !mask.contains(ImageOperands::SAMPLE);
        self.forbid(
            lacks_sample,
            When::ALWAYS,
            codes::OPERAND,
            "{op} on a multisampled image needs the image operand `Sample`",
        );
        if let Some(need) = format_need {
            self.storage_access(access, &image, need);
        }
    }

    fn coordinate(&mut self, access: AnyImageAccess<'_>, image: &ImageShape) {
        let (op, is_projective) = (access.op(), AnyProjectiveSampling::of(*access).is_some());
        let plane = match image.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        };
        // Without a sampler, the layer of a cube is folded into its face.
        let is_folded = image.dim == Dim::DimCube
            && matches!(op, Op::ImageRead | Op::ImageWrite | Op::ImageSparseRead);
        let least = plane + u32::from(image.is_arrayed && !is_folded) + u32::from(is_projective);
        let is_curved = is_projective
            && (image.is_arrayed
                || matches!(image.dim, Dim::DimCube | Dim::DimBuffer | Dim::DimSubpassData));
        self.forbid(
            is_curved,
            When::ALWAYS,
            codes::OPERAND,
            "{op} takes only a 1D, 2D, 3D or rectangle image that is not arrayed",
        );
        let coordinate = self.types.of_value(access.coordinate());
        let length = match coordinate.op() {
            Op::TypeVector | Op::TypeInt | Op::TypeFloat => coordinate.vector_length().unwrap_or(1),
            _ => return,
        };
        self.forbid(
            length < least,
            When::ALWAYS,
            codes::OPERAND,
            "the coordinate of {op} has too few components for its image",
        );
        self.forbid(
            coordinate.scalar().width() != Some(32),
            When::ALWAYS,
            codes::OPERAND,
            "the coordinate of {op} must be of 32-bit numbers",
        );
    }

    fn sampling_operands(&mut self, access: AnyImageAccess<'_>) {
        // A kernel samples by integer coordinates, with an explicit level.
        let is_of_integers = !access.is(Op::ImageSampleExplicitLod)
            && self.types.of_value(access.coordinate()).scalar().is(Op::TypeInt);
        self.forbid(
            is_of_integers,
            When::ALWAYS,
            codes::OPERAND,
            "the coordinate of {op} must be of floats",
        );
        let operands = access.image_operands();
        let level =
            operands.parameter(ImageOperands::BIAS).or(operands.parameter(ImageOperands::LOD));
        let level = level.map(|id| self.types.of_value(id));
        let is_other = level.is_some_and(|it| it.is(Op::TypeFloat) && it.width() != Some(32));
        let message = "the bias or level of detail of {op} must be an `f32`";
        self.forbid(is_other, When::ALWAYS, codes::OPERAND, message);
    }

    fn storage_access(
        &mut self,
        access: AnyImageAccess<'_>,
        image: &ImageShape,
        format_need: Need,
    ) {
        let (op, mask) = (access.op(), access.image_operands().flags);
        if image.is_storage {
            image.storage_needs().for_each(|need| self.need(need));
        }
        if image.format == ImageFormat::Unknown && !image.is_attachment() {
            self.need(format_need.when(When::VULKAN));
            self.need(format_need.when(When::SHADER).unenforced());
        }
        if mask.contains(ImageOperands::LOD) {
            self.need(Need::new(
                one_of!(ImageReadWriteLodAMD, ImageMipmap),
                "a level of detail on a storage image",
            ));
        }
        if image.dim == Dim::DimSubpassData {
            self.restrict(
                When::ALWAYS,
                Stages::FRAGMENT,
                "reading a `SubpassData` image is only for {stages}",
            );
            let coordinate = self.types.definition(access.coordinate());
            let is_origin = match coordinate.op() {
                Op::ConstantComposite => coordinate
                    .view::<view::ConstantComposite>()
                    .constituents()
                    .iter()
                    .all(|&id| self.types.fixed_integer(id) == Some(0)),
                op => matches!(op, Op::ConstantNull | Op::ConstantCompositeReplicateEXT),
            };
            let message = "a `SubpassData` image is read only at the constant coordinate (0, 0)";
            self.forbid(
                op == Op::ImageRead && !is_origin,
                When::WITHOUT_GAPS,
                codes::OPERAND,
                message,
            );
        }
        let is_short = op == Op::ImageRead && self.result_type().vector_length() != Some(4);
        self.forbid(
            is_short,
            When::VULKAN,
            codes::OPERAND,
            "in Vulkan, {op} gives four components",
        );
    }
}

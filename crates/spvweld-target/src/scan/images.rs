//! Image types, and the instructions that read and write images.

use spvweld_binary::Instruction;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::{AccessQualifier, Dim, ImageOperands, Op};

use super::Scan;
use super::types::Traits;
use crate::condition::When;
use crate::need::{enumerant_name, one_of};
use crate::{Need, OneOf, Stages};

/// The operands of an `OpTypeImage`.
struct Image {
    dim: Option<Dim>,
    is_arrayed: bool,
    is_multisampled: bool,
    /// Both are false if only the running program knows.
    is_sampled: bool,
    is_storage: bool,
    format: u32,
    access: Option<u32>,
}

impl Image {
    fn of(declaration: Instruction<'_>) -> Image {
        Image {
            dim: Dim::from_u32(declaration.word(3)),
            is_arrayed: declaration.word(5) == 1,
            is_multisampled: declaration.word(6) == 1,
            is_sampled: declaration.word(7) == 1,
            is_storage: declaration.word(7) == 2,
            format: declaration.word(8),
            access: declaration.words.get(9).copied(),
        }
    }

    /// What it takes to use an image of this shape without a sampler.
    fn storage_needs(&self) -> impl Iterator<Item = Need> + use<> {
        let of_dimension = match self.dim {
            Some(Dim::Dim1D) => Some(Need::new(one_of!(Image1D), "a 1D storage image")),
            Some(Dim::DimRect) => Some(Need::new(one_of!(ImageRect), "a rectangle storage image")),
            Some(Dim::DimBuffer) => Some(Need::new(one_of!(ImageBuffer), "a buffer storage image")),
            Some(Dim::DimCube) if self.is_arrayed => {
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
        matches!(self.dim, Some(Dim::DimSubpassData | Dim::DimTileImageDataEXT))
    }
}

impl Scan<'_> {
    pub(super) fn image_type(&mut self) -> Traits {
        let (image, texel) = (Image::of(self.at), self.definition(self.at.word(2)));
        for need in image.storage_needs() {
            self.need(if image.is_storage { need.unenforced() } else { need.optional() });
        }
        let needs = [
            (
                image.is_storage && image.is_multisampled && !image.is_attachment(),
                Need::new(one_of!(StorageImageMultisample), "a multisampled storage image"),
            ),
            (
                image.dim == Some(Dim::DimCube) && image.is_arrayed,
                Need::new(one_of!(SampledCubeArray), "a cube array image").unenforced(),
            ),
            (
                texel.is(Op::TypeInt) && texel.word(2) == 64,
                Need::new(one_of!(Int64ImageEXT), "an image of `i64`"),
            ),
            (
                image.access.is_some(),
                Need::new(one_of!(ImageBasic), "an image in a kernel")
                    .when(When::KERNEL)
                    .unenforced(),
            ),
            (
                image.access == Some(AccessQualifier::ReadWrite as u32),
                Need::new(one_of!(ImageReadWrite), "a read-write image").optional(),
            ),
        ];
        for (_, need) in needs.into_iter().filter(|(holds, _)| *holds) {
            self.need(need);
        }
        let is_int = texel.is(Op::TypeInt);
        let is_of_vulkan = texel.word(2) == 32 || is_int && texel.word(2) == 64;
        let format = enumerant_name(Kind::ImageFormat, image.format);
        let fits_format = image.format == 0
            || is_int == format.ends_with('i')
                && (texel.word(2) == 64) == format.starts_with("R64");
        let is_subpass = image.dim == Some(Dim::DimSubpassData);
        let rules = [
            (
                !matches!(texel.op(), Op::TypeVoid | Op::TypeInt | Op::TypeFloat),
                When::ALWAYS,
                "the texels of an image must be of a scalar number type",
            ),
            (
                is_subpass && (!image.is_storage || image.format != 0),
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

    pub(super) fn sampled_image_type(&mut self) -> Traits {
        let image = Image::of(self.definition(self.at.word(2)));
        self.forbid(
            image.is_storage,
            When::ALWAYS,
            codes::TYPE,
            "a storage image cannot be combined with a sampler",
        );
        if image.dim == Some(Dim::DimBuffer) {
            self.need(Need::new(OneOf::until(Version::V1_5), "a buffer image with a sampler"));
        }
        Traits::OPAQUE
    }

    pub(super) fn image_instruction(&mut self, op: Op) {
        // Those of extensions have names like the others, but operands of their own.
        if op as u32 > Op::ImageSparseRead as u32 {
            return;
        }
        let name = self.at.name();
        if name.contains("ImplicitLod") || op == Op::ImageQueryLod {
            self.derivative();
            let message = "outside a fragment shader, {op} needs the execution mode `DerivativeGroupQuadsKHR` or `DerivativeGroupLinearKHR`";
            self.bar(When::ALWAYS, Stages::WITHOUT_DERIVATIVES, message);
        }
        let mut declaration = self.operand_type(if op == Op::ImageWrite { 1 } else { 3 });
        if declaration.is(Op::TypeSampledImage) {
            declaration = self.definition(declaration.word(2));
        }
        if !declaration.is(Op::TypeImage) {
            return;
        }
        let image = Image::of(declaration);
        if op != Op::Image && op != Op::SampledImage && !name.contains("Query") {
            self.coordinate(op, &image);
        }
        let samples = name.contains("Lod") && !name.contains("Query") || name.contains("Gather");
        if samples {
            self.sampling_operands(op);
        }
        let (format_need, mask_index) = match op {
            Op::ImageRead | Op::ImageSparseRead => (
                Some(Need::new(
                    one_of!(StorageImageReadWithoutFormat),
                    "reading an image of unknown format",
                )),
                5,
            ),
            Op::ImageWrite => (
                Some(Need::new(
                    one_of!(StorageImageWriteWithoutFormat),
                    "writing an image of unknown format",
                )),
                4,
            ),
            Op::ImageGather | Op::ImageSparseGather
                if self.at.word(6) & (ImageOperands::BIAS | ImageOperands::LOD).bits() != 0 =>
            {
                return self.need(Need::new(
                    one_of!(ImageGatherBiasLodAMD),
                    "a gather with a bias or a level of detail",
                ));
            }
            Op::ImageFetch | Op::ImageSparseFetch => (None, 5),
            _ => {
                let is_dref = name.contains("Dref") && image.dim == Some(Dim::Dim3D);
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
        let mask = ImageOperands::from_bits_retain(self.at.word(mask_index));
        let lacks_sample = image.is_multisampled && !mask.contains(ImageOperands::SAMPLE);
        self.forbid(
            lacks_sample,
            When::ALWAYS,
            codes::OPERAND,
            "{op} on a multisampled image needs the image operand `Sample`",
        );
        if let Some(need) = format_need {
            self.storage_access(op, &image, need, mask);
        }
    }

    fn coordinate(&mut self, op: Op, image: &Image) {
        let plane = match image.dim {
            Some(Dim::Dim1D | Dim::DimBuffer) => 1,
            Some(Dim::Dim3D | Dim::DimCube) => 3,
            _ => 2,
        };
        // Without a sampler, the layer of a cube is folded into its face.
        let is_folded = image.dim == Some(Dim::DimCube)
            && matches!(op, Op::ImageRead | Op::ImageWrite | Op::ImageSparseRead);
        let least = plane
            + u32::from(image.is_arrayed && !is_folded)
            + u32::from(self.at.name().contains("Proj"));
        let is_curved = self.at.name().contains("Proj")
            && (image.is_arrayed
                || matches!(image.dim, Some(Dim::DimCube | Dim::DimBuffer | Dim::DimSubpassData)));
        self.forbid(
            is_curved,
            When::ALWAYS,
            codes::OPERAND,
            "{op} takes only a 1D, 2D, 3D or rectangle image that is not arrayed",
        );
        let coordinate = self.operand_type(if op == Op::ImageWrite { 2 } else { 4 });
        let length = match coordinate.op() {
            Op::TypeVector => coordinate.word(3),
            Op::TypeInt | Op::TypeFloat => 1,
            _ => return,
        };
        self.forbid(
            length < least,
            When::ALWAYS,
            codes::OPERAND,
            "the coordinate of {op} has too few components for its image",
        );
        self.forbid(
            self.scalar(coordinate).word(2) != 32,
            When::ALWAYS,
            codes::OPERAND,
            "the coordinate of {op} must be of 32-bit numbers",
        );
    }

    fn sampling_operands(&mut self, op: Op) {
        let name = self.at.name();
        // A kernel samples by integer coordinates, with an explicit level.
        let is_of_integers =
            op != Op::ImageSampleExplicitLod && self.scalar(self.operand_type(4)).is(Op::TypeInt);
        self.forbid(
            is_of_integers,
            When::ALWAYS,
            codes::OPERAND,
            "the coordinate of {op} must be of floats",
        );
        let mask_index = if name.contains("Dref") || name.contains("Gather") { 6 } else { 5 };
        let level = self.operand_type(mask_index + 1);
        let is_other = self.at.word(mask_index) & (ImageOperands::BIAS | ImageOperands::LOD).bits()
            != 0
            && level.is(Op::TypeFloat)
            && level.word(2) != 32;
        let message = "the bias or level of detail of {op} must be an `f32`";
        self.forbid(is_other, When::ALWAYS, codes::OPERAND, message);
    }

    fn storage_access(&mut self, op: Op, image: &Image, format_need: Need, mask: ImageOperands) {
        if image.is_storage {
            image.storage_needs().for_each(|need| self.need(need));
        }
        if image.format == 0 && !image.is_attachment() {
            self.need(format_need.when(When::VULKAN));
            self.need(format_need.when(When::SHADER).unenforced());
        }
        if mask.contains(ImageOperands::LOD) {
            self.need(Need::new(
                one_of!(ImageReadWriteLodAMD, ImageMipmap),
                "a level of detail on a storage image",
            ));
        }
        if image.dim == Some(Dim::DimSubpassData) {
            self.restrict(
                When::ALWAYS,
                Stages::FRAGMENT,
                "reading a `SubpassData` image is only for {stages}",
            );
            let coordinate = self.definition(self.at.word(4));
            let is_origin = match coordinate.op() {
                Op::ConstantComposite => {
                    coordinate.words_from(3).iter().all(|&id| self.constant(id) == Some(0))
                }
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
        let result = self.result_type();
        let is_short = op == Op::ImageRead && !(result.is(Op::TypeVector) && result.word(3) == 4);
        self.forbid(
            is_short,
            When::VULKAN,
            codes::OPERAND,
            "in Vulkan, {op} gives four components",
        );
    }
}

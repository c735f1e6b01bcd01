//! `OpTypeImage` and `OpTypeSampledImage`.

use spvweld_binary::view;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::{AccessQualifier, Dim, ImageFormat, Op};

use super::{ImageShape, OPENCL, dim_names};
use crate::condition::When;
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::scan::Scan;
use crate::typing::vocabulary::{F32, I64, INTEGER};
use crate::{Need, OneOf};

const TYPE: Rule = Rule::INSTRUCTION.code(codes::TYPE);

const fn vuid(id: &'static str) -> Rule {
    Rule::vuid(id).code(codes::TYPE)
}

impl ImageShape {
    /// What it takes to use an image of this shape without a sampler.
    pub(super) fn storage_needs(&self) -> impl Iterator<Item = Need> + use<> {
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
}

impl Scan<'_> {
    pub(crate) fn image_type(&mut self) {
        let declaration: view::TypeImage = self.at.view();
        let shape = ImageShape::of(declaration);
        self.image_type_needs(&shape);
        let literals = [
            ("Depth", declaration.depth(), 2),
            ("Arrayed", declaration.arrayed(), 1),
            ("MS", declaration.multisampled(), 1),
            ("Sampled", declaration.sampled(), 2),
        ];
        for (name, value, most) in literals {
            let message = format_args!("the operand {name} of an image type is at most {most}");
            if !require!(self, value <= most, TYPE, self.at, "{message}, but it is {value}") {
                return self.mark_ill_typed();
            }
        }
        if shape.is_attachment() {
            self.attachment_type(&shape, declaration.depth());
        }
        self.vulkan_image_type(&shape);
        self.opencl_image_type(&shape);
    }

    fn image_type_needs(&mut self, shape: &ImageShape) {
        for need in shape.storage_needs() {
            self.need(if shape.is_storage { need.unenforced() } else { need.optional() });
        }
        let needs = [
            (
                shape.is_storage && shape.is_multisampled && !shape.is_attachment(),
                Need::new(one_of!(StorageImageMultisample), "a multisampled storage image"),
            ),
            (
                shape.dim == Dim::DimCube && shape.is_arrayed,
                Need::new(one_of!(SampledCubeArray), "a cube array image").unenforced(),
            ),
            (
                self.type_is(shape.sampled_type, &I64),
                Need::new(one_of!(Int64ImageEXT), "an image of `i64`").unenforced(),
            ),
            (
                shape.access.is_some(),
                Need::new(one_of!(ImageBasic), "an image in a kernel")
                    .when(When::KERNEL)
                    .unenforced(),
            ),
            (
                shape.access == Some(AccessQualifier::ReadWrite),
                Need::new(one_of!(ImageReadWrite), "a read-write image").optional(),
            ),
        ];
        for (_, need) in needs.into_iter().filter(|(holds, _)| *holds) {
            self.need(need);
        }
    }

    /// The rules of `TileImageDataEXT` are in SPV_EXT_shader_tile_image.
    fn attachment_type(&mut self, shape: &ImageShape, depth: u32) {
        let is_tile = shape.dim == Dim::DimTileImageDataEXT;
        let is_void = self.types.get(shape.sampled_type).is(Op::TypeVoid);
        let rules = [
            (shape.is_storage, TYPE, "must have no sampler (Sampled 2)"),
            (shape.format == ImageFormat::Unknown, TYPE, "must have the format `Unknown`"),
            (!is_tile || !is_void, TYPE, "cannot have void texels"),
            (!is_tile || depth == 0, TYPE, "cannot be a depth image"),
            (
                !shape.is_arrayed,
                if is_tile { TYPE } else { vuid("StandaloneSpirv-OpTypeImage-06214") },
                "cannot be arrayed",
            ),
        ];
        let dim = [shape.dim];
        for (is_kept, rule, claim) in rules {
            require!(self, is_kept, rule, self.at, "a {} image {claim}", dim_names(&dim));
        }
    }

    fn vulkan_image_type(&mut self, shape: &ImageShape) {
        let (texel, format) = (shape.sampled_type, shape.format_name());
        let is_integer = self.type_is(texel, &const { INTEGER.widths(&[32, 64]) });
        let is_of_vulkan = require!(
            self,
            is_integer || self.type_is(texel, &F32),
            vuid("StandaloneSpirv-OpTypeImage-04656"),
            self.at,
            "in Vulkan, the texels of an image are `f32`, `i32` or `i64`, but these are {}",
            self.names.type_name(texel)
        );
        let fits_format = shape.format == ImageFormat::Unknown
            || is_integer == format.ends_with('i')
                && (self.summary(texel).width == 64) == format.starts_with("R64");
        require!(
            self,
            !is_of_vulkan || fits_format,
            vuid("StandaloneSpirv-Image-04965"),
            self.at,
            "in Vulkan, the format of an image must match the type of its texels, but `{format}` is not of {}",
            self.names.type_name(texel)
        );
        require!(
            self,
            shape.is_sampled || shape.is_storage || shape.is_attachment(),
            vuid("StandaloneSpirv-OpTypeImage-04657"),
            self.at,
            "in Vulkan, an image type must say whether it is used with a sampler (Sampled 1 or 2)"
        );
        require!(
            self,
            shape.dim != Dim::DimRect,
            vuid("StandaloneSpirv-OpTypeImage-09638"),
            self.at,
            "Vulkan has no `Rect` images"
        );
    }

    fn opencl_image_type(&mut self, shape: &ImageShape) {
        let has_layers = matches!(shape.dim, Dim::Dim1D | Dim::Dim2D);
        let rules = [
            (self.types.get(shape.sampled_type).is(Op::TypeVoid), "has void texels"),
            (!shape.is_multisampled, "is not multisampled"),
            (
                !shape.is_sampled && !shape.is_storage,
                "leaves the use of a sampler open (Sampled 0)",
            ),
            (shape.access.is_some(), "has an access qualifier"),
            (!shape.is_arrayed || has_layers, "is arrayed only if it is `1D` or `2D`"),
        ];
        if let Some((_, claim)) = rules.into_iter().find(|(is_kept, _)| !is_kept) {
            require!(self, false, OPENCL.code(codes::TYPE), self.at, "in OpenCL, an image {claim}");
        }
    }

    pub(crate) fn sampled_image_type(&mut self) {
        let image = self.types.get(self.at.view::<view::TypeSampledImage>().image_type());
        let Some(shape) = ImageShape::of_type(image) else { return };
        let message = "a storage image cannot be combined with a sampler";
        require!(self, !shape.is_storage, TYPE, self.at, "{message}");
        if shape.dim == Dim::DimBuffer {
            self.need(Need::new(OneOf::until(Version::V1_5), "a buffer image with a sampler"));
        }
    }
}

//! Pointers to texels, for atomic instructions.

use spvweld_binary::{Id, view};
use spvweld_spec::spirv::{Dim, ImageFormat, Op};

use super::ImageShape;
use crate::Need;
use crate::condition::When;
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::scan::Scan;
use crate::typing::vocabulary::FLOAT_VECTOR;

impl Scan<'_> {
    pub(crate) fn texel_pointer(&mut self) {
        let it: view::ImageTexelPointer = self.at.view();
        let Some(shape) = ImageShape::of_type(self.types.of_value(it.image()).pointee()) else {
            return;
        };
        let format_rule = Rule::vuid("StandaloneSpirv-OpImageTexelPointer-04658");
        let (image, coordinate) = (it.image(), it.coordinate());
        if shape.is_arrayed {
            self.expect_dim(image, &shape, &[Dim::Dim1D, Dim::Dim2D, Dim::DimCube]);
        }
        // The layer of a cube is folded into its face.
        let count =
            shape.plane_components() + u32::from(shape.is_arrayed && shape.dim != Dim::DimCube);
        let expected = format_args!("of {count} components for this image");
        self.expect(
            self.component_count(coordinate) == count,
            Rule::INSTRUCTION,
            coordinate,
            expected,
        );
        self.texel_address(image, &shape, it.sample(), format_rule);
    }

    /// SPV_EXT_descriptor_heap
    pub(crate) fn untyped_texel_pointer(&mut self) {
        let it: view::UntypedImageTexelPointerEXT = self.at.view();
        let Some(shape) = ImageShape::of_type(self.types.get(it.image_type())) else { return };
        let format_rule = Rule::vuid("StandaloneSpirv-OpUntypedImageTexelPointerEXT-11416");
        self.expect_coordinates(
            it.coordinate(),
            shape.plane_components() + u32::from(shape.is_arrayed),
        );
        self.texel_address(it.image_type(), &shape, it.sample(), format_rule);
    }

    fn texel_address(&mut self, image: Id, shape: &ImageShape, sample: Id, format_rule: Rule) {
        let result = self.result_type();
        let is_half_vector = self.is_half_vector_texel(result.pointee().id, shape);
        if is_half_vector {
            self.need(Need::new(one_of!(AtomicFloat16VectorNV), "a pointer to a texel of `f16`"));
        } else if result.is(Op::TypePointer) {
            let sampled_type = self.names.type_name(shape.sampled_type);
            let expected = format_args!("a pointer to the image's Sampled Type ({sampled_type})");
            let is_same = result.pointee().id == shape.sampled_type;
            self.expect(is_same, Rule::INSTRUCTION, result.id, expected);
        }

        let attachments = [Dim::DimSubpassData, Dim::DimTileImageDataEXT];
        self.refuse_dim(Rule::INSTRUCTION, image, shape, &attachments);
        require!(
            self,
            shape.is_multisampled || self.types.fixed_integer(sample) == Some(0),
            Rule::INSTRUCTION.when(When::WITHOUT_GAPS),
            (self.at, sample),
            "the Sample of {} must be the constant 0, since the image is not multisampled",
            self.op_name()
        );

        use ImageFormat::{R32f, R32i, R32ui, R64i, R64ui};
        require!(
            self,
            is_half_vector || matches!(shape.format, R32f | R32i | R32ui | R64i | R64ui),
            format_rule,
            (self.at, image),
            "in Vulkan, {} needs the format `R32f`, `R32i`, `R32ui`, `R64i` or `R64ui`, but the image has `{}`",
            self.op_name(),
            shape.format_name()
        );
    }

    /// Whether `texel` is a whole texel of 16-bit floats (SPV_NV_shader_atomic_fp16_vector).
    fn is_half_vector_texel(&self, texel: Id, shape: &ImageShape) -> bool {
        self.type_is(texel, &const { FLOAT_VECTOR.bits(16) })
            && self.types.get(shape.sampled_type).is(Op::TypeFloat)
            && matches!(
                (self.summary(texel).count, shape.format),
                (2, ImageFormat::Rg16f) | (4, ImageFormat::Rgba16f)
            )
    }
}

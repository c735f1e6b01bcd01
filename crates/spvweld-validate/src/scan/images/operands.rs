//! Image operands (SPIR-V 3.2.13).

use std::fmt::Display;

use spvweld_binary::Id;
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::{Dim, ImageFormat, ImageOperands as Bit, Op, each_bit};

use super::accesses::{AccessKind, TexelAccess};
use super::{OPENCL, WITH_LEVELS, dim_names};
use crate::Need;
use crate::need::{enumerant_name, one_of};
use crate::rule::{Blame, Rule, require};
use crate::scan::Scan;
use crate::typing::Want;
use crate::typing::vocabulary::{ANY, F32, FLOATS, I32, INTEGERS, array_of};

const RULE: Rule = Rule::section("3.2.13");
const OFFSETS: Bit =
    Bit::OFFSET.union(Bit::CONST_OFFSET).union(Bit::CONST_OFFSETS).union(Bit::OFFSETS);

fn name(bit: Bit) -> &'static str {
    enumerant_name(Kind::ImageOperands, bit.bits())
}

impl Scan<'_> {
    pub(super) fn image_operands(&mut self, access: &TexelAccess<'_>) {
        let (flags, op) = (access.operands.flags, self.op_name());
        require!(
            self,
            !access.shape.is_multisampled || flags.contains(Bit::SAMPLE),
            RULE,
            (self.at, access.image),
            "{op} on a multisampled image needs the image operand `Sample`"
        );
        require!(
            self,
            access.kind != AccessKind::ExplicitLod || flags.intersects(Bit::LOD | Bit::GRAD),
            Rule::INSTRUCTION.unenforced(),
            self.at,
            "{op} needs the image operand `Lod` or `Grad`"
        );
        require!(
            self,
            access.kind != AccessKind::Write || !access.operands.is_present,
            OPENCL,
            self.at,
            "in OpenCL, {op} takes no image operands"
        );
        require!(
            self,
            (flags & OFFSETS).bits().count_ones() <= 1,
            RULE,
            self.at,
            "{op} can have only one of the image operands `Offset`, `ConstOffset`, `ConstOffsets` and `Offsets`"
        );
        for bit in each_bit(flags.bits()).map(Bit::from_bits_retain) {
            if self.allows_image_operand(access, bit) && self.image_has(access, bit) {
                for &parameter in access.operands.parameters(bit) {
                    self.image_operand_parameter(access, bit, parameter);
                }
            }
        }
        self.texel_signedness(access);
    }

    /// Checks that the instruction, with its other image operands, can have `bit`.
    fn allows_image_operand(&mut self, access: &TexelAccess<'_>, bit: Bit) -> bool {
        use AccessKind::*;
        let (kind, has) = (access.kind, |other| access.operands.has(other));
        // SPV_AMD_texture_gather_bias_lod gives a level to the two plain gathers.
        let is_plain_gather = matches!(self.at.op(), Op::ImageGather | Op::ImageSparseGather);
        let (is_allowed, place) = match bit {
            Bit::BIAS => {
                (kind == ImplicitLod || is_plain_gather, "with an implicit level of detail")
            }
            Bit::LOD if has(Bit::GRAD) => (false, "without `Grad`"),
            Bit::LOD => (
                !matches!(kind, ImplicitLod | Gather) || is_plain_gather,
                "with an explicit level of detail",
            ),
            Bit::GRAD => (kind == ExplicitLod, "with an explicit level of detail"),
            Bit::CONST_OFFSETS => (kind == Gather, "in a gather"),
            Bit::SAMPLE => (matches!(kind, Fetch | Read | Write), "in a fetch, read or write"),
            Bit::MIN_LOD => (
                kind == ImplicitLod || has(Bit::GRAD),
                "with an implicit level of detail or with `Grad`",
            ),
            Bit::MAKE_TEXEL_AVAILABLE => {
                (kind == Write && has(Bit::NON_PRIVATE_TEXEL), "in a write with `NonPrivateTexel`")
            }
            Bit::MAKE_TEXEL_VISIBLE => {
                (kind == Read && has(Bit::NON_PRIVATE_TEXEL), "in a read with `NonPrivateTexel`")
            }
            _ => (true, ""),
        };
        if !is_allowed {
            self.refuse_image_operand(RULE, bit, place);
            return false;
        }
        match (bit, kind) {
            (Bit::BIAS | Bit::LOD, Gather) => self.need(Need::new(
                one_of!(ImageGatherBiasLodAMD),
                "a gather with a bias or a level of detail",
            )),
            (Bit::LOD, Read | Write) => self.need(Need::new(
                one_of!(ImageReadWriteLodAMD, ImageMipmap),
                "a level of detail on a storage image",
            )),
            (Bit::OFFSET, ImplicitLod | ExplicitLod | Fetch | Read | Write) => {
                const WITHOUT_MAINTENANCE_8: Rule = Rule::vuid("RuntimeSpirv-Offset-10213")
                    .only_if(|it| {
                        let features = &it.target.features;
                        !features.allow_offset_texture_operand && !features.before_hlsl_legalization
                    });
                let place = "in a gather, unless the device has `maintenance8`";
                self.refuse_image_operand(WITHOUT_MAINTENANCE_8, bit, place);
            }
            (Bit::CONST_OFFSET, ExplicitLod | Read) => {
                self.refuse_image_operand(OPENCL, bit, "outside OpenCL");
            }
            _ => {}
        }
        true
    }

    fn refuse_image_operand(&mut self, rule: Rule, bit: Bit, place: &str) {
        require!(
            self,
            false,
            rule,
            self.at,
            "this {} cannot have the image operand `{}`, which is only valid {place}",
            self.op_name(),
            name(bit)
        );
    }

    /// Checks that the image has what `bit` selects: levels, samples, or a plane to be offset in.
    fn image_has(&mut self, access: &TexelAccess<'_>, bit: Bit) -> bool {
        let shape = &access.shape;
        let levels = dim_names(WITH_LEVELS);
        let with_levels = format_args!("a {levels} image that is not multisampled");
        let (is_fit, expected): (bool, &dyn Display) = match bit {
            Bit::BIAS | Bit::LOD | Bit::MIN_LOD => {
                (WITH_LEVELS.contains(&shape.dim) && !shape.is_multisampled, &with_levels)
            }
            Bit::OFFSET | Bit::CONST_OFFSET | Bit::CONST_OFFSETS => {
                (shape.dim != Dim::DimCube, &"an image that is not a cube")
            }
            Bit::SAMPLE => (shape.is_multisampled, &"a multisampled image"),
            _ => return true,
        };
        require!(
            self,
            is_fit,
            RULE,
            (self.at, access.image),
            "the image operand `{}` needs {expected}, but {}",
            name(bit),
            self.names.found(access.image)
        )
    }

    fn image_operand_parameter(&mut self, access: &TexelAccess<'_>, bit: Bit, parameter: Id) {
        let is_sampling = matches!(access.kind, AccessKind::ExplicitLod | AccessKind::Gather);
        let want: &Want = match bit {
            Bit::BIAS | Bit::MIN_LOD => &F32,
            Bit::LOD if is_sampling => &F32,
            Bit::LOD | Bit::SAMPLE | Bit::MAKE_TEXEL_AVAILABLE | Bit::MAKE_TEXEL_VISIBLE => &I32,
            Bit::GRAD => &const { FLOATS.bits(32) },
            Bit::OFFSET => &const { INTEGERS.bits(32) },
            Bit::CONST_OFFSET => &const { INTEGERS.bits(32).constant() },
            Bit::CONST_OFFSETS => &const { array_of(&const { I32.vector(2) }).constant() },
            _ => &ANY,
        };
        if !self.expect_parameter(self.is(parameter, want), bit, parameter, want.phrase(&[])) {
            return;
        }
        if bit == Bit::CONST_OFFSETS {
            let is_four = self.types.of_value(parameter).fixed_array_length() == Some(4);
            self.expect_parameter(is_four, bit, parameter, "an array of four offsets");
        } else if bit.intersects(Bit::GRAD | Bit::OFFSET | Bit::CONST_OFFSET) {
            let count = access.shape.plane_components();
            let expected = format_args!("of {count} components for this image");
            self.expect_parameter(
                self.component_count(parameter) == count,
                bit,
                parameter,
                expected,
            );
        }
    }

    fn expect_parameter(
        &mut self,
        is_kept: bool,
        bit: Bit,
        id: Id,
        expected: impl Display,
    ) -> bool {
        if !is_kept && self.may_report(&RULE) {
            let (name, op, found) = (name(bit), self.op_name(), self.names.found(id));
            let message =
                format!("the image operand `{name}` of {op} must be {expected}, but {found}");
            self.report_ill_typed(RULE, Blame::from((self.at, id)), message);
        }
        is_kept
    }

    fn texel_signedness(&mut self, access: &TexelAccess<'_>) {
        let (shape, operands) = (&access.shape, access.operands);
        // spirv-val checks neither the texel in a sparse result nor one that is written.
        if access.texel == self.result_type().id {
            for (bit, want) in
                [(Bit::SIGN_EXTEND, &INTEGERS), (Bit::ZERO_EXTEND, &const { INTEGERS.unsigned() })]
            {
                require!(
                    self,
                    !operands.has(bit) || self.type_is(access.texel, want),
                    RULE,
                    self.at,
                    "with the image operand `{}` the texel must be {}, but it is {}",
                    name(bit),
                    want.phrase(&[]),
                    self.names.type_name(access.texel)
                );
            }
        }
        let sampled_type = self.types.get(shape.sampled_type);
        if shape.format == ImageFormat::Unknown || !sampled_type.is(Op::TypeInt) {
            return;
        }
        let format = shape.format_name();
        let is_signed = operands.has(Bit::SIGN_EXTEND)
            || sampled_type.is_signed() && !operands.has(Bit::ZERO_EXTEND);
        require!(
            self,
            !format.ends_with('i') || is_signed != format.ends_with("ui"),
            Rule::vuid("StandaloneSpirv-Image-04965"),
            (self.at, access.image),
            "in Vulkan, an access must have the signedness of the image's format `{format}`, but this {} is {}",
            self.op_name(),
            if is_signed { "signed" } else { "unsigned" }
        );
    }
}

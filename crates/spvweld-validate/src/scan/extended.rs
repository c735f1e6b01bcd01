//! Extended instruction sets, and their instructions.

use spvweld_binary::is_non_semantic;
use spvweld_binary::view::{AnyExtInst, ExtInstImport};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::grammar::Availability;
use spvweld_spec::spirv::{GlslStd450Op, Op, StorageClass};

use super::Scan;
use crate::condition::When;
use crate::need::one_of;
use crate::{Need, OneOf, Reason, Stages, Strength};

impl Scan<'_> {
    pub(crate) fn import(&mut self) {
        let name = self.at.view::<ExtInstImport>().name();
        if is_non_semantic(&name) {
            let one_of = one_of!(; "SPV_KHR_non_semantic_info").or_since(Version::V1_6);
            self.need(Need::new(one_of, "a non-semantic instruction set"));
        }
    }

    pub(crate) fn extended(&mut self) {
        let call: AnyExtInst = self.at.view();
        let Some(set) = self.types.definitions.extended_set(self.types.words, call.set()) else {
            return;
        };
        let Some(row) = set.instruction(call.instruction()) else { return };
        let signature = crate::rows::extended_signature(set, row);
        if !signature.is_none_or(|it| self.follow_row(it)) {
            return;
        }
        if !row.availability.is_always() {
            let strength = if row.name.starts_with("Interpolate") && set.name == "GLSL.std.450" {
                Strength::Required
            } else {
                Strength::Unenforced
            };
            let Availability { capabilities, extensions, .. } = row.availability;
            let one_of = OneOf { capabilities, extensions, ..OneOf::NOTHING };
            self.need(Need::new(one_of, Reason::Extended(row.name)).with_strength(strength));
        }
        match set.name {
            "GLSL.std.450" => self.glsl_instruction(row.opcode),
            "OpenCL.std" if row.name == "printf" => self.printf(call),
            "OpenCL.std" if row.name.contains("_half") => {
                self.need(
                    Need::new(one_of!(Float16Buffer, Float16), Reason::Extended(row.name))
                        .optional(),
                );
            }
            _ => {}
        }
    }

    fn glsl_instruction(&mut self, number: u32) {
        let is_among = |first: GlslStd450Op, last: GlslStd450Op| {
            (first as u32..=last as u32).contains(&number)
        };
        if is_among(GlslStd450Op::Radians, GlslStd450Op::Log2) {
            let is_wide = self.result_type().scalar().width() == Some(64);
            self.forbid(
                is_wide,
                When::ALWAYS,
                codes::OPERAND,
                "this GLSL instruction takes only 16- and 32-bit floats",
            );
        } else if is_among(GlslStd450Op::FindSMsb, GlslStd450Op::FindUMsb) {
            let is_other = self.result_type().scalar().width() != Some(32);
            self.forbid(
                is_other,
                When::ALWAYS,
                codes::OPERAND,
                "this GLSL instruction takes only 32-bit integers",
            );
        } else if number == GlslStd450Op::Cross as u32 {
            let is_other = self.result_type().vector_length() != Some(3);
            let message = "a cross product is of vectors of three components";
            self.forbid(is_other, When::ALWAYS, codes::OPERAND, message);
        } else if is_among(GlslStd450Op::InterpolateAtCentroid, GlslStd450Op::InterpolateAtOffset) {
            self.restrict(
                When::ALWAYS,
                Stages::FRAGMENT,
                "interpolating an input is only for {stages}",
            );
        }
    }

    fn printf(&mut self, call: AnyExtInst<'_>) {
        let format = self.types.of_value(call.operands().first().copied().unwrap_or(0));
        let mut letter = format.pointee();
        if letter.is(Op::TypeArray) {
            letter = letter.element();
        }
        let is_other = format.is(Op::TypePointer) && letter.width() != Some(8)
            || self.result_type().width() != Some(32);
        let message = "`printf` takes a format of `i8`, and gives an `i32`";
        self.forbid(is_other, When::ALWAYS, codes::OPERAND, message);
        if format.storage_class().is_some_and(|class| class != StorageClass::UniformConstant) {
            let one_of = one_of!(; "SPV_EXT_relaxed_printf_string_address_space");
            self.need(Need::new(one_of, "a `printf` format outside `UniformConstant`"));
        }
    }
}

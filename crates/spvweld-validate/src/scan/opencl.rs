//! The irregular rules of OpenCL.std. The source of each is the instruction's description there.

use spvweld_binary::Id;
use spvweld_binary::view::{AnyPointerType, ExtInst, View};
use spvweld_spec::spirv::{Op, StorageClass};

use super::Scan;
use crate::Need;
use crate::condition::When;
use crate::need::one_of;
use crate::rule::{Blame, Rule, require};
use crate::typing::vocabulary::{INTEGER, INTEGERS};

impl Scan<'_> {
    pub(crate) fn upsample(&mut self) {
        let &[hi, _] = self.extended_operands() else { return };
        let half = self.summary(self.result_type().id).width / 2;
        let is_half = self.summary(self.types.of_value(hi).id).width == half;
        let expected = format_args!("of {half}-bit integers, half as wide as the result's");
        self.expect(is_half, Rule::INSTRUCTION, hi, expected);
        self.expect_that(hi, Rule::INSTRUCTION.unenforced(), &INTEGERS);
    }

    pub(crate) fn vector_load(&mut self) {
        let &[offset, ..] = self.extended_operands() else { return };
        self.size_operand(offset);
    }

    pub(crate) fn vector_load_n(&mut self) {
        let &[.., n] = self.extended_operands() else { return };
        let result = self.result_type().id;
        require!(
            self,
            self.summary(result).count == n,
            Rule::INSTRUCTION,
            Blame::word(self.at, ExtInst::RESULT_TYPE),
            "{} loads {n} components, but its Result Type is {}",
            self.op_name(),
            self.names.type_name(result)
        );
        self.vector_load();
    }

    pub(crate) fn vector_store_or_prefetch(&mut self) {
        let &[_, offset_or_count, ..] = self.extended_operands() else { return };
        self.size_operand(offset_or_count);
    }

    /// An operand of the type `size_t`, which is as wide as a pointer.
    fn size_operand(&mut self, size: Id) {
        const LOGICAL: Rule = Rule::INSTRUCTION.when(When::LOGICAL);
        require!(self, false, LOGICAL, self.at, "{} needs physical addressing", self.op_name());
        let width = self.summary(self.types.of_value(size).id).width;
        for (bits, when) in [(32, When::PHYSICAL_32), (64, When::PHYSICAL_64)] {
            let expected = format_args!("a {bits}-bit integer under `Physical{bits}` addressing");
            self.expect(width == bits, Rule::INSTRUCTION.when(when), size, expected);
        }
    }

    pub(crate) fn printf(&mut self) {
        let &[format, ..] = self.extended_operands() else { return };
        let pointer = self.types.of_value(format);
        let Some(class) = AnyPointerType::of(*pointer).map(|it| it.storage_class()) else { return };
        let text = pointer.pointee();
        let letter = if text.is(Op::TypeArray) { text.element() } else { text };
        let is_text = text.id == 0 || self.type_is(letter.id, &const { INTEGER.bits(8) });
        self.expect(is_text, Rule::INSTRUCTION, format, "a pointer to `i8` or to an array of `i8`");
        if class != StorageClass::UniformConstant {
            let one_of = one_of!(; "SPV_EXT_relaxed_printf_string_address_space");
            self.need(Need::new(one_of, "a `printf` format outside `UniformConstant`"));
        }
    }
}

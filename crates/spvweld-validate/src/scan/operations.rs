//! The irregular rules of arithmetic, conversions and composites.

use spvweld_binary::view::{self, AnyBitOperation, AnyIntegerDot};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::Op;

use super::Scan;
use crate::condition::When;
use crate::need::one_of;
use crate::rule::Rule;
use crate::typing::vocabulary::INTEGERS;
use crate::{Need, OneOf, Stages};

impl Scan<'_> {
    pub(crate) fn return_value(&mut self) {
        let traits = self.traits_of_value(self.at.view::<view::ReturnValue>().value());
        self.variable_pointers(traits, "returning a pointer");
    }

    pub(crate) fn integer_to_pointer(&mut self) {
        let integer = self.types.of_value(self.at.view::<view::ConvertUToPtr>().integer_value());
        self.address_conversion(self.result_type(), integer);
    }

    pub(crate) fn pointer_to_integer(&mut self) {
        self.address_use(Op::ConvertPtrToU);
        let pointer = self.types.of_value(self.at.view::<view::ConvertPtrToU>().pointer());
        self.address_conversion(pointer, self.result_type());
    }

    /// A device with `maintenance9` takes any width.
    pub(crate) fn bit_base(&mut self) {
        const RULE: Rule = Rule::vuid("RuntimeSpirv-None-10824").when(When::NARROW_BITWISE);
        self.expect_that(
            self.at.view::<AnyBitOperation>().base(),
            RULE,
            &const { INTEGERS.bits(32) },
        );
    }

    pub(crate) fn derivative(&mut self) {
        self.only_in(Stages::FRAGMENT.or(Stages::WORKGROUPS));
    }

    pub(crate) fn unsigned_result(&mut self) {
        let result = self.result_type();
        let part = if result.is(Op::TypeStruct) { result.member(0) } else { result };
        self.forbid(
            part.is_signed(),
            When::ALWAYS,
            codes::OPERAND,
            "the result of {op} cannot be a signed integer",
        );
    }

    pub(crate) fn select(&mut self) {
        let condition = self.at.view::<view::Select>().condition();
        let phrase = match self.result_type().op() {
            Op::TypeVector if !self.types.of_value(condition).is(Op::TypeVector) => {
                "selecting between vectors by a scalar"
            }
            Op::TypeStruct | Op::TypeArray | Op::TypeMatrix => "selecting between composites",
            _ => return,
        };
        self.need(Need::new(OneOf::since(Version::V1_4), phrase));
    }

    pub(crate) fn construct(&mut self) {
        let &[only] = self.at.view::<view::CompositeConstruct>().constituents() else { return };
        let is_copy =
            self.result_type().is(Op::TypeVector) && self.types.of_value(only).is(Op::TypeVector);
        let message = "a vector is constructed of at least two parts";
        self.forbid(is_copy, When::ALWAYS, codes::OPERAND, message);
    }

    pub(crate) fn integer_dot(&mut self) {
        let op = self.at.op();
        let dot: AnyIntegerDot = self.at.view();
        let second = self.types.of_value(dot.vector_2());
        let is_signed = !matches!(op, Op::SDot | Op::SDotAccSat)
            && second.is(Op::TypeVector)
            && second.is_signed();
        self.forbid(
            is_signed,
            When::ALWAYS,
            codes::OPERAND,
            "the second vector of {op} cannot be signed",
        );
        if matches!(op, Op::UDot | Op::UDotAccSat) {
            self.unsigned_result();
        }
        let input = self.types.of_value(dot.vector_1());
        let need = match (input.op(), input.scalar().width(), input.vector_length()) {
            (Op::TypeInt, ..) => {
                Need::new(one_of!(DotProductInput4x8BitPacked), "a dot product of packed integers")
            }
            (_, Some(8), Some(4)) => Need::new(
                one_of!(DotProductInput4x8Bit, DotProductInputAll),
                "a dot product of four `i8`",
            ),
            _ => Need::new(one_of!(DotProductInputAll), "a dot product of such vectors"),
        };
        self.need(need);
    }
}

//! The core types. [`crate::scan`] has what they need of the module and the target.

use spvweld_binary::view::{self, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::Capability;

use super::prelude::*;
use crate::Need;
use crate::need::one_of;
use crate::rule::{Blame, Rule, require};

const RULE: Rule = Rule::INSTRUCTION.code(codes::TYPE);

const NO_FUNCTION: Want = TYPE
    .such_that("a type other than a function's", |scan, id| {
        !scan.types.get(id).is(Op::TypeFunction)
    })
    .under(&RULE);
/// A type that has values.
pub(super) const DATA: Want = NOT_VOID
    .such_that("a type other than `void` or a function's", |scan, id| {
        !scan.types.get(id).is(Op::TypeFunction)
    });
const PART: Want = DATA.as_type().under(&RULE);

pub(super) const ROWS: &[Row] = rows! {
    TypeInt () => Scan::signedness;
    TypeVector (component_type: SCALAR.as_type().or(&POINTER.as_type()).under(&RULE)) => Scan::vector_of_pointers;
    TypeMatrix (column_type: FLOAT_VECTOR.as_type().under(&RULE)) => Scan::column_count;
    TypeArray (element_type: PART, length: INTEGER.constant().under(&RULE)) => Scan::array_length;
    TypeRuntimeArray (element_type: PART);
    TypeStruct (; member_type: PART) => Scan::struct_nesting;
    TypePointer (pointee: TYPE.under(&RULE)) => Scan::function_pointer;
    TypeFunction (return_type: NO_FUNCTION; parameter_type: PART);
    TypeForwardPointer (pointer_type: POINTER.as_type().under(&RULE)) => Scan::announced_pointer;
};

impl Scan<'_> {
    fn signedness(&mut self) {
        let integer: view::TypeInt = self.at.view();
        let (signedness, rule) =
            (integer.signedness(), if integer.width() == 32 { RULE } else { RULE.unenforced() });
        let blame = Blame::word(self.at, view::TypeInt::SIGNEDNESS);
        require!(
            self,
            signedness <= 1,
            rule,
            blame,
            "the Signedness of `OpTypeInt` must be 0 or 1, but is {signedness}"
        );
    }

    fn vector_of_pointers(&mut self) {
        if self.summary(self.at.view::<view::TypeVector>().component_type()).is_pointer() {
            self.need(Need::new(one_of!(MaskedGatherScatterINTEL), "a vector of pointers"));
        }
    }

    fn column_count(&mut self) {
        let count = self.at.view::<view::TypeMatrix>().column_count();
        let blame = Blame::word(self.at, view::TypeMatrix::COLUMN_COUNT);
        require!(
            self,
            (2..=4).contains(&count),
            RULE,
            blame,
            "a matrix must have 2, 3 or 4 columns, but this has {count}"
        );
    }

    fn array_length(&mut self) {
        let length = self.at.view::<view::TypeArray>().length();
        let Some(value) = self.types.fixed_wide_integer(length) else { return };
        let ty = self.types.of_value(length);
        let sign = ty.width().and_then(|width| value.checked_shr(width.wrapping_sub(1)));
        let is_positive = value != 0 && !(ty.is_signed() && sign.is_some_and(|it| it & 1 == 1));
        require!(
            self,
            is_positive,
            RULE,
            (self.at, length),
            "an array must have at least one element"
        );
    }

    /// Only the first struct past the limit is reported, since those around it follow.
    fn struct_nesting(&mut self) {
        let (most, id) = (self.limits().struct_depth(), self.at.result_id().unwrap_or(0));
        let is_first = usize::from(self.summary(id).struct_nesting) == most + 1;
        let rule = Rule::section("2.17").code(codes::LIMIT);
        if is_first && self.may_report(&rule) {
            let message = format!("this struct nests more than {most} deep");
            self.report_ill_typed(rule, self.at.into(), message);
        }
    }

    fn function_pointer(&mut self) {
        let pointee = self.at.view::<view::TypePointer>().pointee();
        let rule = RULE.only_if(|it| !it.has(Capability::FunctionPointersINTEL));
        self.expect(self.type_is(pointee, &NO_FUNCTION), rule, pointee, NO_FUNCTION.phrase(&[]));
    }

    fn announced_pointer(&mut self) {
        let forward: view::TypeForwardPointer = self.at.view();
        let (id, class) = (forward.pointer_type(), forward.storage_class());
        let pointer = self.types.get(id);
        let is_of_class =
            view::AnyPointerType::of(*pointer).is_some_and(|it| it.storage_class() == class);
        self.expect(is_of_class, RULE, id, format_args!("a pointer into `{class:?}`"));
        let is_to_struct = !pointer.is(Op::TypePointer) || pointer.pointee().is(Op::TypeStruct);
        self.expect(is_to_struct, RULE, id, "a pointer to a struct");
    }
}

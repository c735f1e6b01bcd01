//! What kind of instruction or type something is.

use spvweld_binary::{Id, Instruction};
use spvweld_diagnostics::limits::MAX_TYPE_NESTING;
use spvweld_spec::grammar::{self, Class};
use spvweld_spec::spirv::Op;

#[inline]
pub(crate) fn class_of(instruction: Instruction<'_>) -> Option<Class> {
    grammar::instruction(instruction.opcode()).map(|row| row.class)
}

pub(crate) fn is_array(of: Instruction<'_>) -> bool {
    matches!(of.op(), Op::TypeArray | Op::TypeRuntimeArray)
}

/// A type without the arrays around it, as far as these may nest.
pub(crate) fn without_arrays<'a>(
    of: Instruction<'a>,
    definition: impl Fn(Id) -> Instruction<'a>,
) -> Instruction<'a> {
    let elements =
        std::iter::successors(Some(of), |&it| is_array(it).then(|| definition(it.word(2))));
    elements.take(usize::from(MAX_TYPE_NESTING) + 2).last().unwrap_or(of)
}

//! The ops that stand for any instruction.

use spvweld_spec::grammar::{self, Class};
use spvweld_spec::spirv::Op;

use super::syntax::{parse_global, parse_local, print_global, print_local};
use super::{Argument, INSTRUCTION, for_each_symbol, instruction_row, walk};
use crate::ops::prelude::*;
use crate::ops::spirv;

const SPELLED: AttributeSlot = required(INSTRUCTION, AttributeKind::ArrayOf(&AttributeKind::Any));
const LOCAL: Form = Form::new()
    .attributes(slots![SPELLED])
    .operands(slots![many("operands", SPIRV)])
    .with(Traits::IN_FUNCTION)
    .custom(parse_local, print_local)
    .rule(verify)
    .uses(use_symbols);

ops! {
    /// Any instruction within a block.
    OP "spvweld.op" = LOCAL.results(slots![maybe("result", SPIRV)]);
    /// Any instruction that ends a block and has no successor.
    EXIT "spvweld.exit" = LOCAL.with(Traits::TERMINATOR);
    /// Any instruction outside functions. One with a result is a symbol.
    GLOBAL "spvweld.global" = Form::new()
        .attributes(slots![SPELLED, optional("sym_name", AttributeKind::String), optional("type", AttributeKind::Type)])
        .with(Traits::SYMBOL.and(Traits::IN_MODULE))
        .custom(parse_global, print_global)
        .rule(verify)
        .uses(use_symbols);
}

/// What an instruction or a type may mention. A function is not called by that.
pub static ANY_SYMBOL: ExpectedSymbol = ExpectedSymbol {
    description: "a function, variable or constant",
    ops: &[
        &GLOBAL,
        &spirv::FUNC,
        &spirv::GLOBAL_VARIABLE,
        &spirv::SPEC_CONSTANT,
        &spirv::SPEC_CONSTANT_COMPOSITE,
        &spirv::EXT_SPEC_CONSTANT_COMPOSITE_REPLICATE,
    ],
};

/// The name and arguments of the instruction of an op of the extension.
pub fn instruction(op: OpRef<'_>) -> &[Attribute] {
    op.attribute(INSTRUCTION).and_then(Attribute::as_array).unwrap_or_default()
}

/// Whether the instruction ends a block and leads to no other.
pub fn is_exit(op: Op) -> bool {
    op.ends_block() && !matches!(op, Op::Branch | Op::BranchConditional | Op::Switch)
}

/// Whether only the dialect's own syntax can stand for the instruction.
fn has_own_syntax(row: &grammar::Instruction) -> bool {
    use Op::*;
    row.class == Class::TypeDeclaration
        || Op::from_u32(row.opcode).is_some_and(|op| {
            matches!(op, Function | FunctionParameter | FunctionEnd | MemoryModel | ExtInstImport)
                || matches!(op, Branch | BranchConditional | Switch | Phi | FunctionCall)
                || matches!(op, GraphARM | GraphEndARM)
        })
}

fn verify(op: OpRef<'_>) -> Verdict {
    let wrong = |message| problem(op, ATTRIBUTE, message);
    let row = instruction_row(instruction(op)).map_err(wrong)?;
    let name = row.name;
    ensure!(!has_own_syntax(row), op, STRUCTURE, "`{}` cannot stand for `{name}`", op.name());
    let ends_block = Op::from_u32(row.opcode).is_some_and(is_exit);
    let fitting = if ends_block { &EXIT } else { &OP };
    ensure!(
        op.is(fitting) || op.is(&GLOBAL) && !ends_block,
        op,
        STRUCTURE,
        "`{name}` must be written with `{}`",
        fitting.name
    );
    let mut values = 0;
    let mut count = |argument| values += usize::from(matches!(argument, Argument::Value));
    walk(name, row.operands, &instruction(op)[1..], &mut count).map_err(wrong)?;
    let operands = op.operands.len();
    ensure!(values == operands, op, STRUCTURE, "`{name}` uses {values} values, not {operands}");
    let has_type = !op.results.is_empty() || op.attribute("type").is_some();
    ensure!(row.has_result_type() || !has_type, op, TYPE, "`{name}` has no result with a type");
    let is_named = op.symbol_name().is_some();
    ensure!(row.has_result() || !is_named, op, STRUCTURE, "`{name}` has no result to name");
    Ok(())
}

fn use_symbols(op: OpRef<'_>, add: &mut dyn FnMut(SymbolUse)) {
    for (_, value) in op.attributes.iter().filter(|(_, value)| value.as_type().is_none()) {
        for_each_symbol(value, &mut |name| {
            add(SymbolUse { name: name.clone(), kind: &ANY_SYMBOL, ty: None });
        });
    }
}

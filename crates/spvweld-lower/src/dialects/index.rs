//! The `index` dialect, whose ops are those of `arith` under other names.

use spvweld_ir::ops::arith;
use spvweld_ir::ops::index::*;

use super::arith::{Pair, combine, lower_comparison, lower_constant, lower_resize};
use super::prelude::*;

pub(super) static RULES: Rules = &[
    (&ADD, |l, op| lower_as(l, op, &arith::ADDI)),
    (&SUB, |l, op| lower_as(l, op, &arith::SUBI)),
    (&MUL, |l, op| lower_as(l, op, &arith::MULI)),
    (&DIVS, |l, op| lower_as(l, op, &arith::DIVSI)),
    (&DIVU, |l, op| lower_as(l, op, &arith::DIVUI)),
    (&CEILDIVS, |l, op| lower_as(l, op, &arith::CEILDIVSI)),
    (&CEILDIVU, |l, op| lower_as(l, op, &arith::CEILDIVUI)),
    (&FLOORDIVS, |l, op| lower_as(l, op, &arith::FLOORDIVSI)),
    (&REMS, |l, op| lower_as(l, op, &arith::REMSI)),
    (&REMU, |l, op| lower_as(l, op, &arith::REMUI)),
    (&SHL, |l, op| lower_as(l, op, &arith::SHLI)),
    (&SHRS, |l, op| lower_as(l, op, &arith::SHRSI)),
    (&SHRU, |l, op| lower_as(l, op, &arith::SHRUI)),
    (&AND, |l, op| lower_as(l, op, &arith::ANDI)),
    (&OR, |l, op| lower_as(l, op, &arith::ORI)),
    (&XOR, |l, op| lower_as(l, op, &arith::XORI)),
    (&MAXS, |l, op| lower_extreme(l, op, &arith::MAXSI, &spirv::S_GREATER_THAN)),
    (&MAXU, |l, op| lower_extreme(l, op, &arith::MAXUI, &spirv::U_GREATER_THAN)),
    (&MINS, |l, op| lower_extreme(l, op, &arith::MINSI, &spirv::S_LESS_THAN)),
    (&MINU, |l, op| lower_extreme(l, op, &arith::MINUI, &spirv::U_LESS_THAN)),
    (&CASTS, |l, op| lower_resize(l, op, Sign::Signed)),
    (&CASTU, |l, op| lower_resize(l, op, Sign::Unsigned)),
    (&CMP, lower_comparison),
    (&CONSTANT, lower_constant),
    (&BOOL_CONSTANT, lower_constant),
    (&SIZEOF, lower_width),
];

fn lower_as(l: &mut Lowering<'_>, op: OpId, def: &'static OpDef) -> Lowered {
    let pair = Pair::of(l, op)?;
    let result = combine(l, def, pair)?;
    l.give(op, &[result])
}

/// A target that is neither for shaders nor for kernels has no library, and so compares.
fn lower_extreme(
    l: &mut Lowering<'_>,
    op: OpId,
    def: &'static OpDef,
    prefers_lhs: &'static OpDef,
) -> Lowered {
    if l.environment().client().is_ok() {
        return lower_as(l, op, def);
    }
    let Pair { lhs, rhs, .. } = Pair::of(l, op)?;
    let takes_lhs = l.apply(prefers_lhs, &[lhs, rhs]);
    let result = l.select(takes_lhs, lhs, rhs);
    l.give(op, &[result])
}

fn lower_width(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let ty = l.types.convert(Type::INDEX)?;
    let width = l.integer(ty, scalar_width(ty).into());
    l.give(op, &[width])
}

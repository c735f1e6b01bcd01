//! Arithmetic, comparisons and constants.

mod casts;
mod constants;
mod floats;
mod integers;
mod rounding;
mod small_floats;

use spvweld_ir::attributes::kernel_enums::{NO_NANS, NO_SIGNED_WRAP, NO_UNSIGNED_WRAP};
use spvweld_ir::ops::arith::*;
use spvweld_spec::{Extension, Version};

use super::prelude::*;
pub(super) use casts::{RULES as CAST_RULES, lower_resize};
pub(super) use constants::lower as lower_constant;
pub(super) use integers::lower_comparison;

pub(super) static RULES: Rules = &[
    (&CONSTANT, constants::lower),
    (&SELECT, lower_select),
    (&ADDI, lower_wrapping),
    (&SUBI, lower_wrapping),
    (&MULI, lower_wrapping),
    (&SHLI, lower_wrapping),
    (&DIVUI, lower_binary),
    (&DIVSI, lower_binary),
    (&CEILDIVUI, lower_binary),
    (&CEILDIVSI, lower_binary),
    (&FLOORDIVSI, lower_binary),
    (&REMUI, lower_binary),
    (&REMSI, lower_binary),
    (&SHRUI, lower_binary),
    (&SHRSI, lower_binary),
    (&ANDI, lower_binary),
    (&ORI, lower_binary),
    (&XORI, lower_binary),
    (&MAXSI, lower_binary),
    (&MAXUI, lower_binary),
    (&MINSI, lower_binary),
    (&MINUI, lower_binary),
    (&ADDUI_EXTENDED, |l, op| integers::lower_extended(l, op, &spirv::I_ADD_CARRY)),
    (&MULSI_EXTENDED, |l, op| integers::lower_extended(l, op, &spirv::S_MUL_EXTENDED)),
    (&MULUI_EXTENDED, |l, op| integers::lower_extended(l, op, &spirv::U_MUL_EXTENDED)),
    (&CMPI, integers::lower_comparison),
    (&NEGF, floats::lower_negation),
    (&ADDF, lower_binary),
    (&SUBF, lower_binary),
    (&MULF, lower_binary),
    (&DIVF, lower_binary),
    (&REMF, lower_binary),
    (&MAXIMUMF, lower_binary),
    (&MAXNUMF, lower_binary),
    (&MINIMUMF, lower_binary),
    (&MINNUMF, lower_binary),
    (&CMPF, floats::lower_comparison),
];

/// The lowered operands of an op that takes two of one type.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) number: Number,
    pub(super) lhs: ValueId,
    pub(super) rhs: ValueId,
    pub(super) may_be_nan: bool,
}

impl Pair {
    pub(super) fn of(l: &mut Lowering<'_>, op: OpId) -> Lowered<Pair> {
        let number = l.types.number(l.op(op).operand_type(0))?;
        let may_be_nan = l.op(op).enumerant("fastmath").is_none_or(|flags| flags & NO_NANS == 0);
        Ok(Pair { number, lhs: l.operand(op, 0)?, rhs: l.operand(op, 1)?, may_be_nan })
    }

    fn extended(self, l: &mut Lowering<'_>, sign: Sign) -> [ValueId; 2] {
        [self.lhs, self.rhs].map(|value| l.extend(self.number, value, sign))
    }
}

/// Computes what the binary op of the row `def` does.
pub(super) fn combine(l: &mut Lowering<'_>, def: &'static OpDef, pair: Pair) -> Lowered<ValueId> {
    if pair.number.is_float() {
        floats::combine(l, def, pair)
    } else {
        integers::combine(l, def, pair)
    }
}

fn lower_binary(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let pair = Pair::of(l, op)?;
    let result = combine(l, l.op(op).def, pair)?;
    l.give(op, &[result])
}

/// The promises of `overflow<...>` are about the narrow type, so they are lost in a wider one.
fn lower_wrapping(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    const DECORATIONS: Extension = Extension::of("SPV_KHR_no_integer_wrap_decoration");
    lower_binary(l, op)?;
    let target = &l.environment().target;
    if let Some(flags) = l.op(op).enumerant("overflowFlags")
        && (l.environment().has_extension(DECORATIONS)
            || target.has_extension(DECORATIONS) && target.version() >= Version::V1_4)
        && !l.types.number(l.op(op).result_type())?.is_emulated()
        && let Some(&new) = l.body()[l.out.block].ops.last()
    {
        for (flag, name) in
            [(NO_SIGNED_WRAP, "no_signed_wrap"), (NO_UNSIGNED_WRAP, "no_unsigned_wrap")]
        {
            if flags & flag != 0 {
                l.out.body[new].attributes.set(name, Attribute::Unit);
            }
        }
    }
    Ok(())
}

fn lower_select(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let values = l.operands_from(op, 0)?;
    let (condition, ty) = (values[0], l.type_of(values[1]));
    if ty.as_pointer().is_some() {
        super::scf::require_variable_pointers(l)?;
    } else if ty.is_composite() && ty.as_vector().is_none() {
        refuse!("`spirv.Select` cannot choose among `{ty}`");
    }
    let result = match l.type_of(condition) == Type::I1 {
        true => l.select_piece(condition, values[1], values[2]),
        false => l.select(condition, values[1], values[2]),
    };
    l.give(op, &[result])
}

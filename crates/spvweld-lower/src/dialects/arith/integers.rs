//! Integer arithmetic, which wraps and compares at the source's width whatever holds it.

use spvweld_ir::attributes::kernel_enums::IntegerPredicate;
use spvweld_ir::ops::arith::*;

use super::Pair;
use crate::dialects::func::struct_of;
use crate::dialects::prelude::*;
use Sign::*;

enum Method {
    Op(&'static OpDef),
    /// The amount is unsigned, whatever is shifted.
    Shift(&'static OpDef),
    Library(Library),
    Steps(fn(&mut Lowering<'_>, ValueId, ValueId) -> ValueId),
}

/// Each op, how it reads its operands, and how it is done. Its result is extended like them.
static METHODS: &[(&OpDef, Sign, Method)] = &[
    (&ADDI, Either, Method::Op(&spirv::I_ADD)),
    (&MULI, Either, Method::Op(&spirv::I_MUL)),
    (&SUBI, Either, Method::Op(&spirv::I_SUB)),
    (&ANDI, Either, Method::Op(&spirv::BITWISE_AND)),
    (&ORI, Either, Method::Op(&spirv::BITWISE_OR)),
    (&XORI, Either, Method::Op(&spirv::BITWISE_XOR)),
    (&SHLI, Either, Method::Shift(&spirv::SHIFT_LEFT_LOGICAL)),
    (&SHRSI, Signed, Method::Shift(&spirv::SHIFT_RIGHT_ARITHMETIC)),
    (&SHRUI, Unsigned, Method::Shift(&spirv::SHIFT_RIGHT_LOGICAL)),
    (&DIVSI, Signed, Method::Op(&spirv::S_DIV)),
    (&DIVUI, Unsigned, Method::Op(&spirv::U_DIV)),
    (&REMUI, Unsigned, Method::Op(&spirv::U_MOD)),
    (&REMSI, Signed, Method::Steps(signed_remainder)),
    (&CEILDIVUI, Unsigned, Method::Steps(unsigned_ceiling)),
    (&CEILDIVSI, Signed, Method::Steps(|l, lhs, rhs| rounded_quotient(l, lhs, rhs, 1))),
    (&FLOORDIVSI, Signed, Method::Steps(|l, lhs, rhs| rounded_quotient(l, lhs, rhs, -1))),
    (&MAXSI, Signed, Method::Library(Library(&spirv::GL_S_MAX, &spirv::CL_S_MAX))),
    (&MINSI, Signed, Method::Library(Library(&spirv::GL_S_MIN, &spirv::CL_S_MIN))),
    (&MAXUI, Unsigned, Method::Library(Library(&spirv::GL_U_MAX, &spirv::CL_U_MAX))),
    (&MINUI, Unsigned, Method::Library(Library(&spirv::GL_U_MIN, &spirv::CL_U_MIN))),
];

static ON_BOOLS: &[(&OpDef, &OpDef)] =
    &[(&ANDI, &spirv::LOGICAL_AND), (&ORI, &spirv::LOGICAL_OR), (&XORI, &spirv::LOGICAL_NOT_EQUAL)];

pub(super) fn combine(l: &mut Lowering<'_>, def: &'static OpDef, pair: Pair) -> Lowered<ValueId> {
    let number = pair.number;
    if number.is_bool()
        && let Some(&(_, logical)) = ON_BOOLS.iter().find(|row| row.0 == def)
    {
        return Ok(l.apply(logical, &[pair.lhs, pair.rhs]));
    }
    let &(_, sign, ref method) = METHODS.iter().find(|row| row.0 == def).expect("an integer op");
    let lhs = l.extend(number, pair.lhs, sign);
    let rhs = l.extend(
        number,
        pair.rhs,
        if matches!(method, Method::Shift(_)) { Unsigned } else { sign },
    );
    let result = match *method {
        Method::Op(def) | Method::Shift(def) => l.apply(def, &[lhs, rhs]),
        Method::Library(function) => l.library(function, &[lhs, rhs])?,
        Method::Steps(steps) => steps(l, lhs, rhs),
    };
    l.known_extended(result, sign, number.width());
    Ok(l.truncate(number, result))
}

/// Vulkan leaves `OpSRem` undefined for negative operands, but not `OpSDiv`.
fn signed_remainder(l: &mut Lowering<'_>, lhs: ValueId, rhs: ValueId) -> ValueId {
    if l.environment().is_opencl() {
        return l.apply(&spirv::S_REM, &[lhs, rhs]);
    }
    let [dividend, divisor] = [lhs, rhs].map(|value| negate_if_negative(l, value, value));
    let remainder = l.apply(&spirv::U_MOD, &[dividend, divisor]);
    negate_if_negative(l, remainder, lhs)
}

fn negate_if_negative(l: &mut Lowering<'_>, value: ValueId, tested: ValueId) -> ValueId {
    let is_negative = l.apply_integer(&spirv::S_LESS_THAN, tested, 0);
    let negated = l.apply(&spirv::S_NEGATE, &[value]);
    l.select(is_negative, negated, value)
}

fn is_inexact(l: &mut Lowering<'_>, quotient: ValueId, lhs: ValueId, rhs: ValueId) -> ValueId {
    let product = l.apply(&spirv::I_MUL, &[quotient, rhs]);
    l.apply(&spirv::I_NOT_EQUAL, &[product, lhs])
}

fn unsigned_ceiling(l: &mut Lowering<'_>, lhs: ValueId, rhs: ValueId) -> ValueId {
    let quotient = l.apply(&spirv::U_DIV, &[lhs, rhs]);
    let goes_up = is_inexact(l, quotient, lhs, rhs);
    let above = l.apply_integer(&spirv::I_ADD, quotient, 1);
    l.select(goes_up, above, quotient)
}

/// Rounds up for a `direction` of 1, and down for -1.
fn rounded_quotient(l: &mut Lowering<'_>, lhs: ValueId, rhs: ValueId, direction: i64) -> ValueId {
    let quotient = l.apply(&spirv::S_DIV, &[lhs, rhs]);
    let inexact = is_inexact(l, quotient, lhs, rhs);
    let sign = l.apply(&spirv::BITWISE_XOR, &[lhs, rhs]);
    let side = if direction > 0 { &spirv::S_GREATER_THAN_EQUAL } else { &spirv::S_LESS_THAN };
    let is_on_that_side = l.apply_integer(side, sign, 0);
    let moves = l.apply(&spirv::LOGICAL_AND, &[inexact, is_on_that_side]);
    let moved = l.apply_integer(&spirv::I_ADD, quotient, direction);
    l.select(moves, moved, quotient)
}

/// An op that gives the low half of its result and the high half, or a carry.
pub(super) fn lower_extended(l: &mut Lowering<'_>, op: OpId, def: &'static OpDef) -> Lowered {
    let (pair, is_sum) = (Pair::of(l, op)?, def == &spirv::I_ADD_CARRY);
    let number = pair.number;
    let sign = if def == &spirv::S_MUL_EXTENDED { Signed } else { Unsigned };
    let mut operands = pair.extended(l, sign);
    // OpenCL C has nothing like these instructions, and drivers such as PoCL cannot link them.
    let environment = l.environment();
    if environment.is_opencl() && is_sum && !number.is_emulated() {
        let sum = l.apply(&spirv::I_ADD, &operands);
        let carries = l.apply(&spirv::U_LESS_THAN, &[sum, operands[0]]);
        return l.give(op, &[sum, carries]);
    } else if environment.is_opencl() && number.width() < 32 {
        operands =
            operands.map(|it| if number.is_emulated() { it } else { l.promote(number, it, sign) });
    } else if environment.is_opencl() && number.width() == 32 && environment.has(Capability::Int64)
    {
        let convert = if sign == Signed { &spirv::S_CONVERT } else { &spirv::U_CONVERT };
        operands = operands.map(|it| l.convert_to(convert, it, Type::I64));
    }
    let (low, high) = if scalar_width(l.type_of(operands[0])) > number.width() {
        // All of it fits in the wide type.
        let whole = l.apply(if is_sum { &spirv::I_ADD } else { &spirv::I_MUL }, &operands);
        (whole, l.apply_integer(&spirv::SHIFT_RIGHT_LOGICAL, whole, number.width().into()))
    } else {
        let halves = l.out.value(def, &operands, struct_of(&[number.ty; 2]));
        (l.extract(halves, 0), l.extract(halves, 1))
    };
    let low = l.truncate(number, low);
    let high =
        if is_sum { l.apply_integer(&spirv::I_EQUAL, high, 1) } else { l.truncate(number, high) };
    l.give(op, &[low, high])
}

pub(in crate::dialects) fn lower_comparison(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    use IntegerPredicate::*;
    let pair = Pair::of(l, op)?;
    let predicate =
        l.op(op).attribute(l.op(op).def.form.attributes[0].name).and_then(IntegerPredicate::of);
    let (def, sign) = match predicate.expect("a verified predicate") {
        Eq if pair.number.is_bool() => (&spirv::LOGICAL_EQUAL, Either),
        Ne if pair.number.is_bool() => (&spirv::LOGICAL_NOT_EQUAL, Either),
        Eq => (&spirv::I_EQUAL, Unsigned),
        Ne => (&spirv::I_NOT_EQUAL, Unsigned),
        Slt => (&spirv::S_LESS_THAN, Signed),
        Sle => (&spirv::S_LESS_THAN_EQUAL, Signed),
        Sgt => (&spirv::S_GREATER_THAN, Signed),
        Sge => (&spirv::S_GREATER_THAN_EQUAL, Signed),
        Ult => (&spirv::U_LESS_THAN, Unsigned),
        Ule => (&spirv::U_LESS_THAN_EQUAL, Unsigned),
        Ugt => (&spirv::U_GREATER_THAN, Unsigned),
        Uge => (&spirv::U_GREATER_THAN_EQUAL, Unsigned),
    };
    let operands = if sign == Either { [pair.lhs, pair.rhs] } else { pair.extended(l, sign) };
    let result = l.apply(def, &operands);
    l.give(op, &[result])
}

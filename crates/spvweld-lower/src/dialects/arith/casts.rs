//! Conversions between number types.

use spvweld_ir::attributes::kernel_enums::Rounding;
use spvweld_ir::ops::arith::*;

use crate::dialects::prelude::*;

pub(in crate::dialects) static RULES: Rules = &[
    (&EXTSI, |l, op| lower_resize(l, op, Sign::Signed)),
    (&EXTUI, |l, op| lower_resize(l, op, Sign::Unsigned)),
    (&TRUNCI, |l, op| lower_resize(l, op, Sign::Either)),
    (&INDEX_CAST, |l, op| lower_resize(l, op, Sign::Signed)),
    (&INDEX_CASTUI, |l, op| lower_resize(l, op, Sign::Unsigned)),
    (&SITOFP, |l, op| to_float(l, op, &spirv::CONVERT_S_TO_F, Sign::Signed)),
    (&UITOFP, |l, op| to_float(l, op, &spirv::CONVERT_U_TO_F, Sign::Unsigned)),
    (&FPTOSI, |l, op| to_integer(l, op, &spirv::CONVERT_F_TO_S)),
    (&FPTOUI, |l, op| to_integer(l, op, &spirv::CONVERT_F_TO_U)),
    (&EXTF, extend_float),
    (&TRUNCF, truncate_float),
    (&BITCAST, bitcast),
];

struct Cast {
    from: Number,
    to: Number,
    value: ValueId,
}

impl Cast {
    fn of(l: &mut Lowering<'_>, op: OpId) -> Lowered<Cast> {
        let view = if l.op(op).is(&BITCAST) {
            crate::types::TypeConverter::bits
        } else {
            crate::types::TypeConverter::number
        };
        let from = view(&l.types, l.op(op).operand_type(0))?;
        Ok(Cast { from, to: view(&l.types, l.op(op).result_type())?, value: l.operand(op, 0)? })
    }
}

pub(in crate::dialects) fn lower_resize(l: &mut Lowering<'_>, op: OpId, sign: Sign) -> Lowered {
    let Cast { from, to, value } = Cast::of(l, op)?;
    let result = l.resize(from, to, value, sign);
    l.give(op, &[result])
}

fn to_float(l: &mut Lowering<'_>, op: OpId, def: &'static OpDef, sign: Sign) -> Lowered {
    let Cast { from, to, value } = Cast::of(l, op)?;
    let result = if from.is_bool() {
        let [no, yes] =
            [0.0, if sign == Sign::Signed { -1.0 } else { 1.0 }].map(|it| l.float(to.ty, it));
        l.select(value, yes, no)
    } else {
        let extended = l.extend(from, value, sign);
        let converted = l.convert_to(def, extended, to.ty);
        l.round(to, converted)?
    };
    l.give(op, &[result])
}

fn to_integer(l: &mut Lowering<'_>, op: OpId, def: &'static OpDef) -> Lowered {
    let Cast { to, value, .. } = Cast::of(l, op)?;
    let converted = l.convert_to(def, value, if to.is_bool() { Type::I32 } else { to.ty });
    let result = l.truncate(to, converted);
    l.give(op, &[result])
}

fn extend_float(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let Cast { to, value, .. } = Cast::of(l, op)?;
    let result = l.convert_to(&spirv::F_CONVERT, value, to.ty);
    l.give(op, &[result])
}

fn truncate_float(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let Cast { from, to, value } = Cast::of(l, op)?;
    let result = match l.op(op).attribute("roundingmode").and_then(Rounding::of) {
        // Rounding to a `bf16` is done on integers, and to the nearest on any device.
        Some(mode) if mode != Rounding::NearestEven || to.source != Type::BF16 => {
            super::rounding::truncate(l, to, value, mode)?
        }
        _ => {
            let converted = match to.is_widened() && from.width() == 64 {
                true => round_to_odd(l, value),
                false => l.convert_to(&spirv::F_CONVERT, value, to.ty),
            };
            l.round(to, converted)?
        }
    };
    l.give(op, &[result])
}

/// The `f32` with the first bits of an `f64`, and a last one that is set if any were lost. The
/// nearest `f32` could look like a tie to the rounding that follows.
fn round_to_odd(l: &mut Lowering<'_>, value: ValueId) -> ValueId {
    let near = l.convert_to(&spirv::F_CONVERT, value, Type::F32);
    let back = l.convert_to(&spirv::F_CONVERT, near, Type::F64);
    let is_below = l.apply(&spirv::F_ORD_LESS_THAN, &[back, value]);
    let is_negative = l.apply_float(&spirv::F_ORD_LESS_THAN, value, 0.0);
    let went_outwards = l.apply(&spirv::LOGICAL_EQUAL, &[is_below, is_negative]);
    let bits = l.convert_to(&spirv::BITCAST, near, Type::I32);
    let inner = l.apply_integer(&spirv::I_SUB, bits, 1);
    let cut = l.select(went_outwards, inner, bits);
    let odd = l.apply_integer(&spirv::BITWISE_OR, cut, 1);
    let odd = l.convert_to(&spirv::BITCAST, odd, Type::F32);
    let is_inexact = l.apply(&spirv::F_ORD_NOT_EQUAL, &[back, value]);
    l.select(is_inexact, odd, near)
}

fn bitcast(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (from, to) = (l.op(op).operand_type(0), l.op(op).result_type());
    // An array of 8-bit floats is one of integers already.
    if matches!(from.kind(), TypeKind::Tensor { .. })
        && l.types.convert(from)? == l.types.convert(to)?
        && from.as_shaped().and_then(|it| it.1.width()) == Some(8)
    {
        let value = l.operand(op, 0)?;
        return l.give(op, &[value]);
    }
    let Cast { from, to, value } = Cast::of(l, op)?;
    let result = if from.source != to.source && (from.is_widened() || to.is_widened()) {
        let word = l.word_of(from, value)?;
        l.number_of(to, word)?
    } else {
        l.convert_to(&spirv::BITCAST, value, to.ty)
    };
    l.give(op, &[result])
}

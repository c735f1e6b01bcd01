//! Conversions between numbers, with their `FPRoundingMode` and `SaturatedConversion`.

use std::cmp::Ordering;

use spvweld_ir::attributes::enums;
use spvweld_ir::ops::llvm::*;
use spvweld_ir::ops::spirv;
use spvweld_ir::{OpDef, OpRef, Type, ValueId};
use spvweld_spec::spirv::{Decoration, FPRoundingMode};

use crate::decorations::decoration;
use crate::emit::width;
use crate::{Lowered, Lowering, SourceOp, math};

/// Whether the rule of `def` is one of this file.
pub(crate) fn is_conversion(def: &'static OpDef) -> bool {
    use spirv::*;
    let of_floats = [&CONVERT_F_TO_S, &CONVERT_F_TO_U, &CONVERT_S_TO_F, &CONVERT_U_TO_F];
    of_floats.contains(&def) || [&S_CONVERT, &U_CONVERT, &F_CONVERT].contains(&def)
}

fn is_saturated(op: OpRef<'_>) -> bool {
    decoration(op, Decoration::SaturatedConversion).is_some()
}

fn rounding_mode(op: OpRef<'_>) -> Lowered<Option<FPRoundingMode>> {
    let Some(value) = decoration(op, Decoration::FPRoundingMode) else { return Ok(None) };
    let number = (value.as_enum())
        .or_else(|| enums::FP_ROUNDING_MODE.value(value.as_string()?))
        .or_else(|| value.as_integer()?.try_into().ok());
    let mode = number.and_then(FPRoundingMode::from_u32);
    mode.map(Some).ok_or_else(|| format!("`{value}` is no rounding mode"))
}

/// Refuses a conversion to a float that is to round otherwise than LLVM does, or to saturate.
fn check_rounds_as_llvm(op: OpRef<'_>, is_exact: bool) -> Lowered {
    if is_saturated(op) {
        Err("only a conversion to an integer can saturate".into())
    } else if !is_exact && rounding_mode(op)?.is_some_and(|mode| mode != FPRoundingMode::RTE) {
        Err("LLVM rounds only to the nearest value".into())
    } else {
        Ok(())
    }
}

pub(crate) fn between_floats(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let from = l.type_of(source.operands[0]);
    let order = width(from).cmp(&width(source.ty));
    check_rounds_as_llvm(l.op(source), order == Ordering::Less)?;
    Ok(Some(match order {
        Ordering::Less => l.value(&FPEXT, &source.operands, source.ty),
        Ordering::Greater => l.value(&FPTRUNC, &source.operands, source.ty),
        // Between `f16` and `bf16`, which `f32` holds both of.
        Ordering::Equal => {
            let wide = l.value(&FPEXT, &source.operands, from.with_scalar(Type::F32));
            l.value(&FPTRUNC, &[wide], source.ty)
        }
    }))
}

pub(crate) fn to_float(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    // Every float has room for the digits of an integer of half its width.
    let is_exact = 2 * width(l.source_type(source.operands[0])) <= width(source.ty);
    check_rounds_as_llvm(l.op(source), is_exact)?;
    Ok(l.reuse(source, if source.def == &spirv::CONVERT_S_TO_F { &SITOFP } else { &UITOFP }))
}

/// The least and the greatest integer of `bits` bits.
fn range(bits: u32, is_signed: bool) -> [i128; 2] {
    if is_signed { [-(1 << (bits - 1)), (1 << (bits - 1)) - 1] } else { [0, (1 << bits) - 1] }
}

pub(crate) fn to_integer(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let is_signed = source.def == &spirv::CONVERT_F_TO_S;
    let def = if is_signed { &FPTOSI } else { &FPTOUI };
    let (mut value, saturates) = (source.operands[0], is_saturated(l.op(source)));
    value = match rounding_mode(l.op(source))? {
        None if !saturates => return Ok(l.reuse(source, def)),
        None | Some(FPRoundingMode::RTZ | FPRoundingMode::NotInGrammar) => value,
        Some(FPRoundingMode::RTE) => l.apply(&ROUNDEVEN, &[value]),
        Some(FPRoundingMode::RTP) => l.apply(&CEIL, &[value]),
        Some(FPRoundingMode::RTN) => l.apply(&FLOOR, &[value]),
    };
    let mut result = l.value(def, &[value], source.ty);
    if saturates {
        // The bounds are powers of two, which an `f32` holds exactly.
        let ty = l.type_of(value);
        if width(ty) < 32 {
            value = l.value(&FPEXT, &[value], ty.with_scalar(Type::F32));
        }
        let [least, greatest] = range(width(source.ty), is_signed);
        // Where LLVM's conversion is poison, one of these takes its place.
        let cases = [("ole", least, least), ("oge", greatest + 1, greatest), ("uno", 0, 0)];
        for (predicate, bound, instead) in cases {
            let is_beyond = l.compare_number(predicate, value, bound as f64);
            let instead = l.bits(instead as u64, source.ty);
            result = l.select(is_beyond, instead, result);
        }
    }
    Ok(Some(result))
}

pub(crate) fn between_integers(
    l: &mut Lowering<'_>,
    source: &SourceOp,
) -> Lowered<Option<ValueId>> {
    let (mut value, bits) = (source.operands[0], width(source.ty));
    let (from, is_signed) = (l.type_of(value), source.def == &spirv::S_CONVERT);
    if bits < width(from) && is_saturated(l.op(source)) {
        let [least, greatest] = range(bits, is_signed).map(|bound| l.bits(bound as u64, from));
        value = match is_signed {
            true => math::clamp(l, &[value, least, greatest], &SMAX, &SMIN),
            false => l.apply(&UMIN, &[value, greatest]),
        };
    }
    Ok(Some(l.resize(value, bits, if is_signed { &SEXT } else { &ZEXT })))
}

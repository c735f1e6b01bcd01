//! `arith.truncf` with a rounding mode.
//!
//! A kernel has `FPRoundingMode` for it. A shader has that decoration only for a value that is
//! stored as a 16-bit float (SPIR-V 2.16.2), so there the device converts as it likes, which gives
//! one of the two neighbours, and comparisons then pick the right one.

use spvweld_ir::attributes::kernel_enums::Rounding;
use spvweld_spec::spirv::FPRoundingMode;

use crate::dialects::math::ABS;
use crate::dialects::prelude::*;

/// The float `value` as the narrower `to`, rounded by `mode`.
pub(super) fn truncate(
    l: &mut Lowering<'_>,
    to: Number,
    value: ValueId,
    mode: Rounding,
) -> Lowered<ValueId> {
    let decoration = match mode {
        _ if l.environment().is_shader() || to.is_widened() => None,
        Rounding::NearestEven => Some(FPRoundingMode::RTE),
        Rounding::Downward => Some(FPRoundingMode::RTN),
        Rounding::Upward => Some(FPRoundingMode::RTP),
        Rounding::TowardZero => Some(FPRoundingMode::RTZ),
        Rounding::NearestAway if to.source == Type::F32 => None,
        Rounding::NearestAway => refuse!("a kernel cannot round ties away from zero to an `f16`"),
    };
    let Some(decoration) = decoration else { return choose_neighbour(l, to, value, mode) };
    let op = l.out.op(&spirv::F_CONVERT).operands([value]).result(to.ty);
    let op = with_enum(op, "fp_rounding_mode", &enums::FP_ROUNDING_MODE, decoration as u32);
    Ok(l.out.add_value(op))
}

/// It works on the bits of the result, where adding one gives the next float away from zero. A NaN
/// fails every comparison, and so stays as the device converted it.
fn choose_neighbour(
    l: &mut Lowering<'_>,
    to: Number,
    value: ValueId,
    mode: Rounding,
) -> Lowered<ValueId> {
    let in_singles = Number { ty: to.ty.with_scalar(Type::F32), ..to };
    let magnitude_of = |l: &mut Lowering<'_>, bits| {
        let single = l.number_of(in_singles, bits)?;
        let wide = l.convert_to(&spirv::F_CONVERT, single, l.type_of(value));
        l.library(ABS, &[wide])
    };
    let single = l.convert_to(&spirv::F_CONVERT, value, Type::F32);
    let near = l.word_of(in_singles, single)?;
    let (wanted, reached) = (l.library(ABS, &[value])?, magnitude_of(l, near)?);
    let went_outwards = l.apply(&spirv::F_ORD_GREATER_THAN, &[reached, wanted]);
    let before = l.apply_integer(&spirv::I_SUB, near, 1);
    let inner = l.select(went_outwards, before, near);

    let prefers_outer = match mode {
        Rounding::TowardZero => return l.number_of(to, inner),
        Rounding::Upward => l.apply_float(&spirv::F_ORD_GREATER_THAN, value, 0.0),
        Rounding::Downward => l.apply_float(&spirv::F_ORD_LESS_THAN, value, 0.0),
        Rounding::NearestEven | Rounding::NearestAway => {
            // These two have one exponent, so the step between them is finite and exact.
            let odd = l.apply_integer(&spirv::BITWISE_OR, inner, 1);
            let even = l.apply_integer(&spirv::I_SUB, odd, 1);
            let pair = [magnitude_of(l, odd)?, magnitude_of(l, even)?];
            let (step, below) = (l.apply(&spirv::F_SUB, &pair), magnitude_of(l, inner)?);
            let half_step = l.apply_float(&spirv::F_MUL, step, 0.5);
            let middle = l.apply(&spirv::F_ADD, &[below, half_step]);
            let is_from_middle_on = l.apply(&spirv::F_ORD_GREATER_THAN_EQUAL, &[wanted, middle]);
            if mode == Rounding::NearestAway {
                is_from_middle_on
            } else {
                let is_past_middle = l.apply(&spirv::F_ORD_GREATER_THAN, &[wanted, middle]);
                let is_odd = l.apply(&spirv::I_EQUAL, &[inner, odd]);
                l.select(is_odd, is_from_middle_on, is_past_middle)
            }
        }
    };
    let is_inexact = l.apply(&spirv::F_ORD_NOT_EQUAL, &[reached, wanted]);
    let takes_outer = l.apply(&spirv::LOGICAL_AND, &[is_inexact, prefers_outer]);
    let outer = l.apply_integer(&spirv::I_ADD, inner, 1);
    let bits = l.select(takes_outer, outer, inner);
    l.number_of(to, bits)
}

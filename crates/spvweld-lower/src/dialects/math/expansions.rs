//! Float functions that a client's library lacks, or leaves undefined for some arguments.

use std::f64::consts::{FRAC_PI_2, LOG2_E, PI};

use super::{ABS, ARC_TANGENT, EXPONENTIAL, LOGARITHM, POWER, ROUND_DOWN};
use crate::dialects::prelude::*;
use crate::types::signless;

/// `c0 + c1 x + c2 x² + ...`, times `x`.
fn series(l: &mut Lowering<'_>, x: ValueId, coefficients: &[f64]) -> ValueId {
    let (&last, others) = coefficients.split_last().expect("a coefficient");
    let highest = l.apply_float(&spirv::F_MUL, x, last);
    others.iter().rev().fold(highest, |sum, &coefficient| {
        let sum = l.apply_float(&spirv::F_ADD, sum, coefficient);
        l.apply(&spirv::F_MUL, &[sum, x])
    })
}

/// `general`, which loses its digits near zero, or there the series with six `coefficients`.
fn near_zero(
    l: &mut Lowering<'_>,
    x: ValueId,
    general: ValueId,
    coefficients: [f64; 6],
) -> Lowered<ValueId> {
    // Below this, the first term that is left out is less than the last digit.
    let limit = if scalar_width(l.type_of(x)) == 64 { 1.0 / 512.0 } else { 1.0 / 16.0 };
    let magnitude = l.library(ABS, &[x])?;
    let is_near = l.apply_float(&spirv::F_ORD_LESS_THAN, magnitude, limit);
    let sum = series(l, x, &coefficients);
    Ok(l.select(is_near, sum, general))
}

pub(super) fn exponential_less_one(l: &mut Lowering<'_>, x: ValueId) -> Lowered<ValueId> {
    let exponential = l.library(EXPONENTIAL, &[x])?;
    let general = l.apply_float(&spirv::F_SUB, exponential, 1.0);
    near_zero(l, x, general, [1.0, 2.0, 6.0, 24.0, 120.0, 720.0].map(f64::recip))
}

pub(super) fn logarithm_of_one_more(l: &mut Lowering<'_>, x: ValueId) -> Lowered<ValueId> {
    let sum = l.apply_float(&spirv::F_ADD, x, 1.0);
    let general = l.library(LOGARITHM, &[sum])?;
    near_zero(l, x, general, [1.0, -2.0, 3.0, -4.0, 5.0, -6.0].map(f64::recip))
}

pub(super) fn scaled_logarithm(l: &mut Lowering<'_>, x: ValueId, factor: f64) -> Lowered<ValueId> {
    let natural = l.library(LOGARITHM, &[x])?;
    Ok(l.apply_float(&spirv::F_MUL, natural, factor))
}

pub(super) fn binary_logarithm(l: &mut Lowering<'_>, x: ValueId) -> Lowered<ValueId> {
    match l.environment().is_opencl() {
        true => scaled_logarithm(l, x, LOG2_E),
        false => l.library(Library(&spirv::GL_LOG2, &spirv::GL_LOG2), &[x]),
    }
}

pub(super) fn power_of_two(l: &mut Lowering<'_>, x: ValueId) -> Lowered<ValueId> {
    if !l.environment().is_opencl() {
        return l.library(Library(&spirv::GL_EXP2, &spirv::GL_EXP2), &[x]);
    }
    let two = l.float(l.type_of(x), 2.0);
    l.library(POWER, &[two, x])
}

/// The bits of `x`, as integers of a type that the target has.
fn bits_of(l: &mut Lowering<'_>, mut x: ValueId) -> Lowered<ValueId> {
    if l.type_of(x).scalar() == Type::F16 && !l.environment().has(Capability::Int16) {
        x = l.convert_to(&spirv::F_CONVERT, x, Type::F32);
    }
    let integer = l.types.convert(signless(scalar_width(l.type_of(x))))?;
    Ok(l.convert_to(&spirv::BITCAST, x, integer))
}

pub(super) fn copy_sign(l: &mut Lowering<'_>, value: ValueId, sign: ValueId) -> Lowered<ValueId> {
    let (value_bits, sign_bits) = (bits_of(l, value)?, bits_of(l, sign)?);
    let (ty, width) = (l.type_of(value), scalar_width(l.type_of(value_bits)));
    let magnitude = l.apply_integer(&spirv::BITWISE_AND, value_bits, !(-1 << (width - 1)));
    let sign = l.apply_integer(&spirv::BITWISE_AND, sign_bits, -1 << (width - 1));
    let bits = l.apply(&spirv::BITWISE_OR, &[magnitude, sign]);
    let float = l.convert_to(&spirv::BITCAST, bits, if width == 32 { Type::F32 } else { ty });
    Ok(l.convert_to(&spirv::F_CONVERT, float, ty))
}

/// An odd function, from what `positive` makes of the magnitude of `x`.
fn odd(
    l: &mut Lowering<'_>,
    x: ValueId,
    positive: impl FnOnce(&mut Lowering<'_>, ValueId) -> Lowered<ValueId>,
) -> Lowered<ValueId> {
    let magnitude = l.library(ABS, &[x])?;
    let result = positive(l, magnitude)?;
    copy_sign(l, result, x)
}

pub(super) fn truncate(l: &mut Lowering<'_>, x: ValueId) -> Lowered<ValueId> {
    odd(l, x, |l, x| l.library(ROUND_DOWN, &[x]))
}

/// A half goes away from zero. GLSL lets the device choose.
pub(super) fn round(l: &mut Lowering<'_>, x: ValueId) -> Lowered<ValueId> {
    odd(l, x, |l, x| {
        let below = l.library(ROUND_DOWN, &[x])?;
        let fraction = l.apply(&spirv::F_SUB, &[x, below]);
        let goes_up = l.apply_float(&spirv::F_ORD_GREATER_THAN_EQUAL, fraction, 0.5);
        let above = l.apply_float(&spirv::F_ADD, below, 1.0);
        Ok(l.select(goes_up, above, below))
    })
}

pub(super) fn cube_root(l: &mut Lowering<'_>, x: ValueId) -> Lowered<ValueId> {
    odd(l, x, |l, x| {
        let third = l.float(l.type_of(x), 1.0 / 3.0);
        let root = l.library(POWER, &[x, third])?;
        Ok(keep_nan(l, &[x], root))
    })
}

/// `result`, or one of the `operands` if that is a NaN, of which GLSL may make any number.
fn keep_nan(l: &mut Lowering<'_>, operands: &[ValueId], result: ValueId) -> ValueId {
    operands.iter().fold(result, |result, &operand| {
        let is_nan = l.apply(&spirv::IS_NAN, &[operand]);
        l.select(is_nan, operand, result)
    })
}

/// Formula 7.1.26 of Abramowitz and Stegun, within 1.5e-7, and the Taylor series near zero.
pub(super) fn error_function(l: &mut Lowering<'_>, x: ValueId) -> Lowered<ValueId> {
    const FITTED: [f64; 5] = [0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429];
    let general = odd(l, x, |l, x| {
        let one = l.float(l.type_of(x), 1.0);
        let scaled = l.apply_float(&spirv::F_MUL, x, 0.3275911);
        let divisor = l.apply(&spirv::F_ADD, &[one, scaled]);
        let ratio = l.apply(&spirv::F_DIV, &[one, divisor]);
        let sum = series(l, ratio, &FITTED);
        let square = l.apply(&spirv::F_MUL, &[x, x]);
        let exponent = l.apply(&spirv::F_NEGATE, &[square]);
        let decay = l.library(EXPONENTIAL, &[exponent])?;
        let rest = l.apply(&spirv::F_MUL, &[sum, decay]);
        Ok(l.apply(&spirv::F_SUB, &[one, rest]))
    })?;
    let taylor =
        [1.0, 0.0, -1.0 / 3.0, 0.0, 0.1, 0.0].map(|it| it * std::f64::consts::FRAC_2_SQRT_PI);
    near_zero(l, x, general, taylor)
}

/// `1 - erf(x)` loses its digits as `x` grows. There it is Laplace's continued fraction, two terms
/// at a time: `x exp(-x²) / √π / (x² + 1/2 - (1·2/4) / (x² + 5/2 - (3·4/4) / (x² + 9/2 - ...)))`.
pub(super) fn complementary_error_function(l: &mut Lowering<'_>, x: ValueId) -> Lowered<ValueId> {
    /// From here on the result is zero in any type, and the square is still finite in each.
    const FAR: f64 = 28.0;
    let (start, depth) = if scalar_width(l.type_of(x)) == 64 { (2.0, 26) } else { (1.0, 18) };
    let [one, near, far] = [1.0, start, FAR].map(|it| l.float(l.type_of(x), it));
    let direct = match l.environment().is_opencl() {
        true => l.apply(&spirv::CL_ERF, &[x]),
        false => error_function(l, x)?,
    };
    let direct = l.apply(&spirv::F_SUB, &[one, direct]);
    let large = clamp(l, x, near, far);
    let square = l.apply(&spirv::F_MUL, &[large, large]);
    let mut divisor = l.apply_float(&spirv::F_ADD, square, 2.0 * f64::from(depth) + 0.5);
    for term in (1..=depth).rev().map(f64::from) {
        let dividend = l.float(l.type_of(x), term * (term - 0.5));
        let quotient = l.apply(&spirv::F_DIV, &[dividend, divisor]);
        let sum = l.apply_float(&spirv::F_ADD, square, 2.0 * term - 1.5);
        divisor = l.apply(&spirv::F_SUB, &[sum, quotient]);
    }
    let exponent = l.apply(&spirv::F_NEGATE, &[square]);
    let decay = l.library(EXPONENTIAL, &[exponent])?;
    let scaled = l.apply_float(&spirv::F_MUL, large, 0.5 * std::f64::consts::FRAC_2_SQRT_PI);
    let ratio = l.apply(&spirv::F_DIV, &[scaled, divisor]);
    let tail = l.apply(&spirv::F_MUL, &[ratio, decay]);
    let is_large = l.apply(&spirv::F_ORD_GREATER_THAN, &[x, near]);
    let result = l.select(is_large, tail, direct);
    Ok(keep_nan(l, &[x], result))
}

/// GLSL defines a power only for a positive base, or a zero one with a positive exponent.
pub(super) fn power(l: &mut Lowering<'_>, base: ValueId, exponent: ValueId) -> Lowered<ValueId> {
    let [one, nan, infinity] =
        [1.0, f64::NAN, f64::INFINITY].map(|it| l.float(l.type_of(base), it));
    let magnitude = l.library(ABS, &[base])?;
    let result = l.library(POWER, &[magnitude, exponent])?;
    let is_zero = l.apply_float(&spirv::F_ORD_EQUAL, base, 0.0);
    let is_inverse = l.apply_float(&spirv::F_ORD_LESS_THAN, exponent, 0.0);
    let is_pole = l.apply(&spirv::LOGICAL_AND, &[is_zero, is_inverse]);
    let result = l.select(is_pole, infinity, result);
    let is_unit = l.apply(&spirv::F_ORD_EQUAL, &[magnitude, one]);
    let result = l.select(is_unit, one, result);

    let is_whole = |l: &mut Lowering<'_>, value| {
        let below = l.library(ROUND_DOWN, &[value])?;
        Ok(l.apply(&spirv::F_ORD_EQUAL, &[below, value]))
    };
    let half = l.apply_float(&spirv::F_MUL, exponent, 0.5);
    let (is_integer, is_even) = (is_whole(l, exponent)?, is_whole(l, half)?);
    let is_odd = l.apply(&spirv::LOGICAL_NOT_EQUAL, &[is_integer, is_even]);
    let signed = copy_sign(l, result, base)?;
    let result = l.select(is_odd, signed, result);
    let is_negative = l.apply_float(&spirv::F_ORD_LESS_THAN, base, 0.0);
    let is_finite = l.apply(&spirv::F_ORD_LESS_THAN, &[magnitude, infinity]);
    let has_no_roots = l.apply(&spirv::LOGICAL_AND, &[is_negative, is_finite]);
    let if_fraction = l.select(has_no_roots, nan, result);
    let result = l.select(is_integer, result, if_fraction);
    let result = keep_nan(l, &[base, exponent], result);

    // These two give 1 even with a NaN.
    let is_empty_product = l.apply_float(&spirv::F_ORD_EQUAL, exponent, 0.0);
    let is_of_one = l.apply(&spirv::F_ORD_EQUAL, &[base, one]);
    let is_one = l.apply(&spirv::LOGICAL_OR, &[is_empty_product, is_of_one]);
    Ok(l.select(is_one, one, result))
}

/// The angle of the point (`x`, `y`), from that within the first octant.
pub(super) fn angle(l: &mut Lowering<'_>, y: ValueId, x: ValueId) -> Lowered<ValueId> {
    let mirror = |l: &mut Lowering<'_>, is_mirrored, angle, sum: f64| {
        let sum = l.float(l.type_of(angle), sum);
        let mirrored = l.apply(&spirv::F_SUB, &[sum, angle]);
        l.select(is_mirrored, mirrored, angle)
    };
    odd(l, y, |l, height| {
        let width = l.library(ABS, &[x])?;
        let is_steep = l.apply(&spirv::F_ORD_GREATER_THAN, &[height, width]);
        let (short, long) = (l.select(is_steep, width, height), l.select(is_steep, height, width));
        let is_origin = l.apply_float(&spirv::F_ORD_EQUAL, long, 0.0);
        let slope = l.apply(&spirv::F_DIV, &[short, long]);
        // Two infinities have no quotient.
        let is_diagonal = l.apply(&spirv::F_ORD_EQUAL, &[short, long]);
        let one = l.float(l.type_of(x), 1.0);
        let slope = l.select(is_diagonal, one, slope);
        let slope = l.select(is_origin, short, slope);
        let angle = l.library(ARC_TANGENT, &[slope])?;
        let angle = mirror(l, is_steep, angle, FRAC_PI_2);
        let x_bits = bits_of(l, x)?;
        let is_left = l.apply_integer(&spirv::S_LESS_THAN, x_bits, 0);
        let angle = mirror(l, is_left, angle, PI);
        Ok(keep_nan(l, &[x, y], angle))
    })
}

/// A NaN stays one.
pub(super) fn clamp(
    l: &mut Lowering<'_>,
    x: ValueId,
    least: ValueId,
    greatest: ValueId,
) -> ValueId {
    let is_above = l.apply(&spirv::F_ORD_GREATER_THAN, &[x, greatest]);
    let x = l.select(is_above, greatest, x);
    let is_below = l.apply(&spirv::F_ORD_LESS_THAN, &[x, least]);
    l.select(is_below, least, x)
}

/// Only OpenCL has `OpIsFinite`.
pub(super) fn is_finite(l: &mut Lowering<'_>, x: ValueId) -> ValueId {
    if l.environment().is_opencl() {
        return l.apply(&spirv::IS_FINITE, &[x]);
    }
    let kinds = [&spirv::IS_NAN, &spirv::IS_INF].map(|def| l.apply(def, &[x]));
    let is_either = l.apply(&spirv::LOGICAL_OR, &kinds);
    l.apply(&spirv::LOGICAL_NOT, &[is_either])
}

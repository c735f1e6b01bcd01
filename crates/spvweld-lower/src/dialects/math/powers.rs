//! Powers with an integer exponent, by repeated squaring.

use spvweld_ir::ops::math::FPOWI;

use super::bits::magnitude;
use crate::dialects::prelude::*;

pub(super) fn lower(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let number = l.types.number(l.op(op).result_type())?;
    let of_exponent = l.types.number(l.op(op).operand_type(1))?;
    let (bases, exponents) = (l.operand(op, 0)?, l.operand(op, 1)?);
    let bases = l.extend(number, bases, Sign::Signed);
    let exponents = l.extend(of_exponent, exponents, Sign::Signed);
    let mut powers = Values::new();
    for lane in 0..lanes_in(number.ty) {
        let (base, exponent) = (l.lane_value(bases, lane), l.lane_value(exponents, lane));
        powers.push(power(l, base, exponent)?);
    }
    let powers = l.join_lanes(&powers);
    let result =
        if l.op(op).is(&FPOWI) { l.round(number, powers)? } else { l.truncate(number, powers) };
    l.give(op, &[result])
}

fn power(l: &mut Lowering<'_>, base: ValueId, exponent: ValueId) -> Lowered<ValueId> {
    let ty = l.type_of(base);
    let (one, multiply) = match ty.as_float() {
        Some(_) => (l.float(ty, 1.0), &spirv::F_MUL),
        None => (l.integer(ty, 1), &spirv::I_MUL),
    };
    let product = match l.body().constant_integer(exponent) {
        Some(known) if known >= 0 => return Ok(known_power(l, multiply, one, base, known as u64)),
        Some(known) => known_power(l, multiply, one, base, known.unsigned_abs()),
        None => {
            let count = magnitude(l, exponent, 0)?;
            power_in_loop(l, multiply, [one, base, count])?
        }
    };
    let inverse = if ty.as_float().is_some() {
        l.apply(&spirv::F_DIV, &[one, product])
    } else {
        // Only 1 and -1 have an inverse that does not round to zero, and each is its own.
        let (size, zero) = (magnitude(l, base, 0)?, l.integer(ty, 0));
        let is_unit = l.apply(&spirv::I_EQUAL, &[size, one]);
        l.select(is_unit, product, zero)
    };
    let is_negative = l.apply_integer(&spirv::S_LESS_THAN, exponent, 0);
    Ok(l.select(is_negative, inverse, product))
}

fn known_power(
    l: &mut Lowering<'_>,
    multiply: &'static OpDef,
    one: ValueId,
    mut square: ValueId,
    count: u64,
) -> ValueId {
    let mut product = None;
    for bit in 0..u64::BITS - count.leading_zeros() {
        if bit > 0 {
            square = l.apply(multiply, &[square, square]);
        }
        if count >> bit & 1 == 1 {
            product = Some(product.map_or(square, |product| l.apply(multiply, &[product, square])));
        }
    }
    product.unwrap_or(one)
}

/// The loop carries the product so far, the next square, and the bits of the exponent that are left.
fn power_in_loop(
    l: &mut Lowering<'_>,
    multiply: &'static OpDef,
    initial: [ValueId; 3],
) -> Lowered<ValueId> {
    let test = |l: &mut Lowering<'_>, state: &[ValueId]| {
        Ok(Test {
            goes_on: l.apply_integer(&spirv::I_NOT_EQUAL, state[2], 0),
            values: state.into(),
        })
    };
    let step = |l: &mut Lowering<'_>, state: &[ValueId]| {
        let (product, square, bits) = (state[0], state[1], state[2]);
        let lowest = l.apply_integer(&spirv::BITWISE_AND, bits, 1);
        let is_odd = l.apply_integer(&spirv::I_EQUAL, lowest, 1);
        let larger = l.apply(multiply, &[product, square]);
        Ok(Values::from_slice(&[
            l.select(is_odd, larger, product),
            l.apply(multiply, &[square, square]),
            l.apply_integer(&spirv::SHIFT_RIGHT_LOGICAL, bits, 1),
        ]))
    };
    Ok(l.repeat(&initial, &[l.type_of(initial[0])], test, step)?[0])
}

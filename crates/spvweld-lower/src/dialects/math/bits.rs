//! Functions of the bits of an integer.

use crate::dialects::prelude::*;

/// `steps` gets the operand, extended by `sign`, and its width in the source.
pub(super) fn lower(
    l: &mut Lowering<'_>,
    op: OpId,
    sign: Sign,
    steps: fn(&mut Lowering<'_>, ValueId, u32) -> Lowered<ValueId>,
) -> Lowered {
    let number = l.types.number(l.op(op).result_type())?;
    let value = l.operand(op, 0)?;
    let value = l.extend(number, value, sign);
    let result = steps(l, value, number.width())?;
    let result = l.truncate(number, result);
    l.give(op, &[result])
}

pub(super) fn magnitude(l: &mut Lowering<'_>, value: ValueId, _: u32) -> Lowered<ValueId> {
    l.library(Library(&spirv::GL_S_ABS, &spirv::CL_S_ABS), &[value])
}

/// How many bits are set, as an `i32`. Vulkan counts them only in 32-bit words.
pub(super) fn ones(l: &mut Lowering<'_>, value: ValueId) -> ValueId {
    let low = l.convert_to(&spirv::U_CONVERT, value, Type::I32);
    let count = l.apply(&spirv::BIT_COUNT, &[low]);
    if scalar_width(l.type_of(value)) <= 32 {
        return count;
    }
    let high = l.apply_integer(&spirv::SHIFT_RIGHT_LOGICAL, value, 32);
    let high = l.convert_to(&spirv::U_CONVERT, high, Type::I32);
    let high_count = l.apply(&spirv::BIT_COUNT, &[high]);
    l.apply(&spirv::I_ADD, &[count, high_count])
}

pub(super) fn leading_zeros(
    l: &mut Lowering<'_>,
    mut value: ValueId,
    width: u32,
) -> Lowered<ValueId> {
    let (all, used) = if width <= 32 && l.environment().has(Capability::Shader) {
        // The highest bit of zero is bit -1.
        let word = l.convert_to(&spirv::U_CONVERT, value, Type::I32);
        (width - 1, l.apply(&spirv::GL_FIND_U_MSB, &[word]))
    } else {
        // Sets every bit below the highest.
        for step in 0..width.ilog2() {
            let shifted = l.apply_integer(&spirv::SHIFT_RIGHT_LOGICAL, value, 1 << step);
            value = l.apply(&spirv::BITWISE_OR, &[value, shifted]);
        }
        (width, ones(l, value))
    };
    let all = l.integer(l.type_of(used), all.into());
    Ok(l.apply(&spirv::I_SUB, &[all, used]))
}

pub(super) fn trailing_zeros(l: &mut Lowering<'_>, value: ValueId, width: u32) -> Lowered<ValueId> {
    let less_one = l.apply_integer(&spirv::I_SUB, value, 1);
    let inverse = l.apply(&spirv::NOT, &[value]);
    let mut below = l.apply(&spirv::BITWISE_AND, &[less_one, inverse]);
    if width < scalar_width(l.type_of(value)) {
        below = l.apply_integer(&spirv::BITWISE_AND, below, (1 << width) - 1);
    }
    Ok(ones(l, below))
}

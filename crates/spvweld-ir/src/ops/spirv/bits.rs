//! Bitwise logic, shifts and bit fields.

use crate::ops::prelude::*;

const BITWISE: Form = binary!(INTEGERS).with(Traits::SPECIALIZABLE);
const BASE: Slot = one("base", INTEGERS);
const OFFSET: Slot = one("offset", INTEGER);
const COUNT: Slot = one("count", INTEGER);
const LIKE_BASE: Form = Form::new().results(slots![one("result", INTEGERS).like("base")]);
const SHIFT: Form = LIKE_BASE
    .operands(slots![BASE, one("shift", INTEGERS)])
    .with(Traits::SPECIALIZABLE)
    .format("%base , %shift attrs : type(base) , type(shift)")
    .rule(|op| verify_same_lanes(op, op.operand_type(0), op.operand_type(1)));
const EXTRACTION: Form = LIKE_BASE
    .operands(slots![BASE, OFFSET, COUNT])
    .format("%base , %offset , %count attrs : type(base) , type(offset) , type(count)");

ops! {
    BITWISE_AND "spirv.BitwiseAnd" = BITWISE;
    BITWISE_OR "spirv.BitwiseOr" = BITWISE;
    BITWISE_XOR "spirv.BitwiseXor" = BITWISE;
    NOT "spirv.Not" = unary!(INTEGERS).with(Traits::SPECIALIZABLE);
    BIT_COUNT "spirv.BitCount" = unary!(INTEGERS);
    BIT_REVERSE "spirv.BitReverse" = unary!(INTEGERS);
    SHIFT_LEFT_LOGICAL "spirv.ShiftLeftLogical" = SHIFT;
    SHIFT_RIGHT_ARITHMETIC "spirv.ShiftRightArithmetic" = SHIFT;
    SHIFT_RIGHT_LOGICAL "spirv.ShiftRightLogical" = SHIFT;
    BIT_FIELD_S_EXTRACT "spirv.BitFieldSExtract" = EXTRACTION;
    BIT_FIELD_U_EXTRACT "spirv.BitFieldUExtract" = EXTRACTION;
    BIT_FIELD_INSERT "spirv.BitFieldInsert" = LIKE_BASE
        .operands(slots![BASE, one("insert", INTEGERS).like("base"), OFFSET, COUNT])
        .format("%base , %insert , %offset , %count \
            attrs : type(base) , type(offset) , type(count)");
}

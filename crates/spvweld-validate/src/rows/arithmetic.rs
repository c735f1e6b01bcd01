//! Arithmetic, bit, relational, logical and derivative instructions.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {
    FAdd | FSub | FMul | FDiv
        (result: FLOATS.or_cooperative_matrix(), operand_1: type_of(result), operand_2: type_of(result));
    UDiv | UMod | IAddCarry | ISubBorrow | UMulExtended () => Scan::unsigned_result;
    BitCount | BitReverse | BitFieldInsert | BitFieldSExtract | BitFieldUExtract () => Scan::bit_base;
    SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat () => Scan::integer_dot;
    Select () => Scan::select;
};

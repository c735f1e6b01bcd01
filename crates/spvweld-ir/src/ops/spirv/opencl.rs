//! The `OpenCL.std` extended instruction set.

use crate::ops::prelude::*;

ops! {
    CL_FABS "spirv.CL.fabs" = unary!(FLOATS);
    CL_CEIL "spirv.CL.ceil" = unary!(FLOATS);
    CL_FLOOR "spirv.CL.floor" = unary!(FLOATS);
    CL_RINT "spirv.CL.rint" = unary!(FLOATS);
    CL_ROUND "spirv.CL.round" = unary!(FLOATS);
    CL_SQRT "spirv.CL.sqrt" = unary!(FLOATS);
    CL_RSQRT "spirv.CL.rsqrt" = unary!(FLOATS);
    CL_EXP "spirv.CL.exp" = unary!(FLOATS);
    CL_LOG "spirv.CL.log" = unary!(FLOATS);
    CL_ERF "spirv.CL.erf" = unary!(FLOATS);
    CL_SIN "spirv.CL.sin" = unary!(FLOATS);
    CL_COS "spirv.CL.cos" = unary!(FLOATS);
    CL_TAN "spirv.CL.tan" = unary!(FLOATS);
    CL_ASIN "spirv.CL.asin" = unary!(FLOATS);
    CL_ACOS "spirv.CL.acos" = unary!(FLOATS);
    CL_ATAN "spirv.CL.atan" = unary!(FLOATS);
    CL_SINH "spirv.CL.sinh" = unary!(FLOATS);
    CL_COSH "spirv.CL.cosh" = unary!(FLOATS);
    CL_TANH "spirv.CL.tanh" = unary!(FLOATS);
    CL_ASINH "spirv.CL.asinh" = unary!(FLOATS);
    CL_ACOSH "spirv.CL.acosh" = unary!(FLOATS);
    CL_ATANH "spirv.CL.atanh" = unary!(FLOATS);
    CL_ATAN2 "spirv.CL.atan2" = binary!(FLOATS);
    CL_FMAX "spirv.CL.fmax" = binary!(FLOATS);
    CL_FMIN "spirv.CL.fmin" = binary!(FLOATS);
    CL_POW "spirv.CL.pow" = binary!(FLOATS);
    CL_FMA "spirv.CL.fma" = ternary!(FLOATS);
    CL_MIX "spirv.CL.mix" = ternary!(FLOATS);
    CL_S_ABS "spirv.CL.s_abs" = unary!(INTEGERS);
    CL_S_MAX "spirv.CL.s_max" = binary!(INTEGERS);
    CL_S_MIN "spirv.CL.s_min" = binary!(INTEGERS);
    CL_U_MAX "spirv.CL.u_max" = binary!(INTEGERS);
    CL_U_MIN "spirv.CL.u_min" = binary!(INTEGERS);
    CL_PRINTF "spirv.CL.printf" = Form::new()
        .operands(slots![one("format", POINTER), many("arguments", SPIRV)])
        .results(slots![one("result", INTEGER)])
        .format("%format { %arguments } \
            attrs : type(format) { , type(arguments) } -> type(result)");
}

//! The `math` dialect.

use super::arith::{
    BOOL_LIKE, BOOL_PER_ELEMENT, FLOAT_BINARY, FLOAT_LIKE, FLOAT_UNARY, INTEGER_BINARY,
    INTEGER_LIKE, shapes_agree,
};
use super::prelude::*;

const INTEGER_UNARY: Form = Form::new()
    .operands(slots![one("operand", INTEGER_LIKE)])
    .results(slots![one("result", INTEGER_LIKE).like("operand")])
    .format("%operand attrs : type(operand)");
const CLASSIFICATION: Form = FLOAT_UNARY
    .results(slots![one("result", BOOL_LIKE).derived("operand", BOOL_PER_ELEMENT)])
    .format("%operand attrs : type(operand)");
const FLOAT_TERNARY: Form = FLOAT_UNARY.operands(slots![
    one("operand", FLOAT_LIKE),
    one("second", FLOAT_LIKE).like("operand"),
    one("third", FLOAT_LIKE).like("operand"),
]);

ops! {
    ABSF "math.absf" = FLOAT_UNARY;
    ACOS "math.acos" = FLOAT_UNARY;
    ACOSH "math.acosh" = FLOAT_UNARY;
    ASIN "math.asin" = FLOAT_UNARY;
    ASINH "math.asinh" = FLOAT_UNARY;
    ATAN "math.atan" = FLOAT_UNARY;
    ATANH "math.atanh" = FLOAT_UNARY;
    CBRT "math.cbrt" = FLOAT_UNARY;
    CEIL "math.ceil" = FLOAT_UNARY;
    COS "math.cos" = FLOAT_UNARY;
    COSH "math.cosh" = FLOAT_UNARY;
    ERF "math.erf" = FLOAT_UNARY;
    ERFC "math.erfc" = FLOAT_UNARY;
    EXP "math.exp" = FLOAT_UNARY;
    EXP2 "math.exp2" = FLOAT_UNARY;
    EXPM1 "math.expm1" = FLOAT_UNARY;
    FLOOR "math.floor" = FLOAT_UNARY;
    LOG "math.log" = FLOAT_UNARY;
    LOG10 "math.log10" = FLOAT_UNARY;
    LOG1P "math.log1p" = FLOAT_UNARY;
    LOG2 "math.log2" = FLOAT_UNARY;
    ROUND "math.round" = FLOAT_UNARY;
    ROUNDEVEN "math.roundeven" = FLOAT_UNARY;
    RSQRT "math.rsqrt" = FLOAT_UNARY;
    SIN "math.sin" = FLOAT_UNARY;
    SINH "math.sinh" = FLOAT_UNARY;
    SQRT "math.sqrt" = FLOAT_UNARY;
    TAN "math.tan" = FLOAT_UNARY;
    TANH "math.tanh" = FLOAT_UNARY;
    TRUNC "math.trunc" = FLOAT_UNARY;
    ATAN2 "math.atan2" = FLOAT_BINARY;
    COPYSIGN "math.copysign" = FLOAT_BINARY;
    POWF "math.powf" = FLOAT_BINARY;
    ABSI "math.absi" = INTEGER_UNARY;
    CTLZ "math.ctlz" = INTEGER_UNARY;
    CTTZ "math.cttz" = INTEGER_UNARY;
    CTPOP "math.ctpop" = INTEGER_UNARY;
    ISFINITE "math.isfinite" = CLASSIFICATION;
    ISINF "math.isinf" = CLASSIFICATION;
    ISNAN "math.isnan" = CLASSIFICATION;
    ISNORMAL "math.isnormal" = CLASSIFICATION;
    IPOWI "math.ipowi" = INTEGER_BINARY;
    FPOWI "math.fpowi" = FLOAT_BINARY
        .operands(slots![one("lhs", FLOAT_LIKE), one("rhs", INTEGER_LIKE)])
        .format("%lhs , %rhs { fastmath ~ #fastmath } attrs : type(lhs) , type(rhs)")
        .rule(verify_exponent);
    SINCOS "math.sincos" = FLOAT_UNARY.results(slots![
        one("sine", FLOAT_LIKE).like("operand"),
        one("cosine", FLOAT_LIKE).like("operand"),
    ]);
    FMA "math.fma" = FLOAT_TERNARY
        .format("%operand , %second , %third { fastmath ~ #fastmath } attrs : type(operand)");
    CLAMPF "math.clampf" = FLOAT_TERNARY
        .format("%operand to [ %second , %third ] { fastmath ~ #fastmath } attrs : type(operand)");
}

fn verify_exponent(op: OpRef<'_>) -> Verdict {
    let (base, exponent) = (op.operand_type(0), op.operand_type(1));
    let fits = base.as_shaped().is_some() == exponent.as_shaped().is_some()
        && shapes_agree(base, exponent);
    ensure!(fits, op, TYPE, "`{base}` and `{exponent}` must have the same shape");
    Ok(())
}

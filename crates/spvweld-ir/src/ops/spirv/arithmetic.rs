//! Integer and float arithmetic, and comparisons.

use crate::ops::prelude::*;

const BINARY: Form = Form::new().format("%lhs , %rhs attrs : type(result)");
const INTEGER_BINARY: Form = BINARY
    .operands(slots![
        one("lhs", ELEMENTWISE_INTEGERS).like("result"),
        one("rhs", ELEMENTWISE_INTEGERS).like("result")
    ])
    .results(slots![one("result", ELEMENTWISE_INTEGERS)])
    .with(Traits::SPECIALIZABLE);
const FLOAT_BINARY: Form = BINARY
    .operands(slots![
        one("lhs", ELEMENTWISE_FLOATS).like("result"),
        one("rhs", ELEMENTWISE_FLOATS).like("result")
    ])
    .results(slots![one("result", ELEMENTWISE_FLOATS)]);

const COMPARISON: Form = Form::new()
    .results(slots![one("result", BOOLS).derived("lhs", BOOL_PER_LANE)])
    .format("%lhs , %rhs : type(lhs) attrs");
const INTEGER_COMPARISON: Form = COMPARISON
    .operands(slots![one("lhs", INTEGERS), one("rhs", INTEGERS).like("lhs")])
    .with(Traits::SPECIALIZABLE);

ops! {
    I_ADD "spirv.IAdd" = INTEGER_BINARY;
    I_SUB "spirv.ISub" = INTEGER_BINARY;
    I_MUL "spirv.IMul" = INTEGER_BINARY;
    F_ADD "spirv.FAdd" = FLOAT_BINARY;
    F_SUB "spirv.FSub" = FLOAT_BINARY;
    F_MUL "spirv.FMul" = FLOAT_BINARY;
    I_EQUAL "spirv.IEqual" = INTEGER_COMPARISON;
    S_LESS_THAN "spirv.SLessThan" = INTEGER_COMPARISON;
    U_LESS_THAN "spirv.ULessThan" = INTEGER_COMPARISON;
}

//! Comparisons, boolean logic and selection of values.

use crate::ops::prelude::*;

macro_rules! comparison {
    ($operands:expr) => {
        Form::new()
            .operands(slots![one("lhs", $operands), one("rhs", $operands).like("lhs")])
            .results(slots![one("result", BOOLS).derived("lhs", BOOL_PER_LANE)])
            .format("%lhs , %rhs : type(lhs) attrs")
    };
}

const INTEGER_COMPARISON: Form = comparison!(INTEGERS).with(Traits::SPECIALIZABLE);
const FLOAT_COMPARISON: Form = comparison!(FLOATS);
const CONNECTIVE: Form = comparison!(BOOLS).with(Traits::SPECIALIZABLE);
const CLASSIFICATION: Form =
    unary!(FLOATS).results(slots![one("result", BOOLS).derived("operand", BOOL_PER_LANE)]);
/// MLIR 22 takes no composite but a vector.
const SELECTABLE: Constraint = constraint("a scalar, a composite or a pointer", |ty| {
    (PLAIN_OR_POINTER.test)(ty) || ty.is_composite()
});

ops! {
    I_EQUAL "spirv.IEqual" = INTEGER_COMPARISON;
    I_NOT_EQUAL "spirv.INotEqual" = INTEGER_COMPARISON;
    S_LESS_THAN "spirv.SLessThan" = INTEGER_COMPARISON;
    S_LESS_THAN_EQUAL "spirv.SLessThanEqual" = INTEGER_COMPARISON;
    S_GREATER_THAN "spirv.SGreaterThan" = INTEGER_COMPARISON;
    S_GREATER_THAN_EQUAL "spirv.SGreaterThanEqual" = INTEGER_COMPARISON;
    U_LESS_THAN "spirv.ULessThan" = INTEGER_COMPARISON;
    U_LESS_THAN_EQUAL "spirv.ULessThanEqual" = INTEGER_COMPARISON;
    U_GREATER_THAN "spirv.UGreaterThan" = INTEGER_COMPARISON;
    U_GREATER_THAN_EQUAL "spirv.UGreaterThanEqual" = INTEGER_COMPARISON;
    F_ORD_EQUAL "spirv.FOrdEqual" = FLOAT_COMPARISON;
    F_ORD_NOT_EQUAL "spirv.FOrdNotEqual" = FLOAT_COMPARISON;
    F_ORD_LESS_THAN "spirv.FOrdLessThan" = FLOAT_COMPARISON;
    F_ORD_LESS_THAN_EQUAL "spirv.FOrdLessThanEqual" = FLOAT_COMPARISON;
    F_ORD_GREATER_THAN "spirv.FOrdGreaterThan" = FLOAT_COMPARISON;
    F_ORD_GREATER_THAN_EQUAL "spirv.FOrdGreaterThanEqual" = FLOAT_COMPARISON;
    F_UNORD_EQUAL "spirv.FUnordEqual" = FLOAT_COMPARISON;
    F_UNORD_NOT_EQUAL "spirv.FUnordNotEqual" = FLOAT_COMPARISON;
    F_UNORD_LESS_THAN "spirv.FUnordLessThan" = FLOAT_COMPARISON;
    F_UNORD_LESS_THAN_EQUAL "spirv.FUnordLessThanEqual" = FLOAT_COMPARISON;
    F_UNORD_GREATER_THAN "spirv.FUnordGreaterThan" = FLOAT_COMPARISON;
    F_UNORD_GREATER_THAN_EQUAL "spirv.FUnordGreaterThanEqual" = FLOAT_COMPARISON;
    ORDERED "spirv.Ordered" = FLOAT_COMPARISON;
    UNORDERED "spirv.Unordered" = FLOAT_COMPARISON;
    IS_FINITE "spirv.IsFinite" = CLASSIFICATION;
    IS_INF "spirv.IsInf" = CLASSIFICATION;
    IS_NAN "spirv.IsNan" = CLASSIFICATION;
    LOGICAL_AND "spirv.LogicalAnd" = CONNECTIVE;
    LOGICAL_OR "spirv.LogicalOr" = CONNECTIVE;
    LOGICAL_EQUAL "spirv.LogicalEqual" = CONNECTIVE;
    LOGICAL_NOT_EQUAL "spirv.LogicalNotEqual" = CONNECTIVE;
    LOGICAL_NOT "spirv.LogicalNot" = unary!(BOOLS).with(Traits::SPECIALIZABLE);
    SELECT "spirv.Select" = Form::new()
        .operands(slots![
            one("condition", BOOLS),
            one("if_true", SELECTABLE).like("result"),
            one("if_false", SELECTABLE).like("result"),
        ])
        .results(slots![one("result", SELECTABLE)])
        .with(Traits::SPECIALIZABLE)
        .format("%condition , %if_true , %if_false attrs : type(condition) , type(result)")
        .rule(verify_select);
}

fn verify_select(op: OpRef<'_>) -> Verdict {
    let (condition, result) = (op.operand_type(0), op.result_type());
    ensure!(
        is_bool(condition) || lanes(condition) == lanes(result),
        op,
        TYPE,
        "a `{condition}` selects lane by lane, so the result needs {} lanes, found `{result}`",
        lanes(condition)
    );
    Ok(())
}

//! Integer and float arithmetic, and dot products.

use crate::ops::prelude::*;

const INTEGER_BINARY: Form = binary!(ELEMENTWISE_INTEGERS).with(Traits::SPECIALIZABLE);
const REMAINDER: Form = binary!(INTEGERS).with(Traits::SPECIALIZABLE);
const NEGATION: &str = "%operand attrs : type(operand)";
const EXTENDED: Form = Form::new()
    .operands(slots![
        one("lhs", INTEGERS).derived("result", FIRST_MEMBER),
        one("rhs", INTEGERS).like("lhs")
    ])
    .results(slots![one("result", PAIR)])
    .format("attrs %lhs , %rhs : type(result)");
const PAIR: Constraint = constraint("a struct of two members of one type", |ty| {
    ty.as_struct().is_some_and(|it| matches!(&*it.members, [low, high] if low.ty == high.ty))
});
const FIRST_MEMBER: Relation = Relation {
    description: "the type of the members of",
    derive: |ty| ty.as_struct().and(ty.member(0)),
};

const DOT_FACTOR: Constraint =
    constraint("a vector of floats", |ty| is_vector_of(ty, is_any_float));
const SHORT_FLOAT_VECTOR: Constraint = constraint(
    "a vector of 2, 3 or 4 floats",
    |ty| matches!(ty.as_vector(), Some((2..=4, element)) if is_float(element)),
);

const FACTOR: Slot = one("lhs", INTEGERS);
const OTHER_FACTOR: Slot = one("rhs", INTEGERS).like("lhs");
const INTEGER_DOT: Form = Form::new()
    .operands(slots![FACTOR, OTHER_FACTOR])
    .results(slots![one("result", INTEGER)])
    .attributes(slots![optional("format", AttributeKind::Enum(&enums::PACKED_VECTOR_FORMAT))])
    .format("%lhs , %rhs { , #format } attrs : type(lhs) -> type(result)")
    .rule(verify_integer_dot);
const ACCUMULATING_DOT: Form = INTEGER_DOT
    .operands(slots![FACTOR, OTHER_FACTOR, one("accumulator", INTEGER).like("result")])
    .format("%lhs , %rhs , %accumulator { , #format } attrs : type(lhs) -> type(result)");

ops! {
    I_ADD "spirv.IAdd" = INTEGER_BINARY;
    I_SUB "spirv.ISub" = INTEGER_BINARY;
    I_MUL "spirv.IMul" = INTEGER_BINARY;
    S_DIV "spirv.SDiv" = INTEGER_BINARY;
    U_DIV "spirv.UDiv" = INTEGER_BINARY;
    S_MOD "spirv.SMod" = REMAINDER;
    S_REM "spirv.SRem" = REMAINDER;
    U_MOD "spirv.UMod" = REMAINDER;
    S_NEGATE "spirv.SNegate" = unary!(ELEMENTWISE_INTEGERS)
        .format(NEGATION)
        .with(Traits::SPECIALIZABLE);
    I_ADD_CARRY "spirv.IAddCarry" = EXTENDED;
    I_SUB_BORROW "spirv.ISubBorrow" = EXTENDED;
    S_MUL_EXTENDED "spirv.SMulExtended" = EXTENDED;
    U_MUL_EXTENDED "spirv.UMulExtended" = EXTENDED;
    F_ADD "spirv.FAdd" = binary!(ELEMENTWISE_FLOATS);
    F_SUB "spirv.FSub" = binary!(ELEMENTWISE_FLOATS);
    F_MUL "spirv.FMul" = binary!(ELEMENTWISE_FLOATS);
    F_DIV "spirv.FDiv" = binary!(ELEMENTWISE_FLOATS);
    F_MOD "spirv.FMod" = binary!(FLOATS);
    F_REM "spirv.FRem" = binary!(FLOATS);
    F_NEGATE "spirv.FNegate" = unary!(ELEMENTWISE_FLOATS).format(NEGATION);
    DOT "spirv.Dot" = Form::new()
        .operands(slots![one("lhs", DOT_FACTOR), one("rhs", DOT_FACTOR).like("lhs")])
        .results(slots![one("result", ANY).derived("lhs", ELEMENT)])
        .format("%lhs , %rhs attrs : type(lhs) -> type(result)");
    VECTOR_TIMES_SCALAR "spirv.VectorTimesScalar" = Form::new()
        .operands(slots![
            one("vector", SHORT_FLOAT_VECTOR),
            one("scalar", FLOAT).derived("vector", ELEMENT),
        ])
        .results(slots![one("result", SHORT_FLOAT_VECTOR).like("vector")])
        .format("%vector , %scalar attrs : ( type(operands) ) -> type(result)");
    S_DOT "spirv.SDot" = INTEGER_DOT;
    SU_DOT "spirv.SUDot" = INTEGER_DOT;
    U_DOT "spirv.UDot" = INTEGER_DOT;
    S_DOT_ACC_SAT "spirv.SDotAccSat" = ACCUMULATING_DOT;
    SU_DOT_ACC_SAT "spirv.SUDotAccSat" = ACCUMULATING_DOT;
    U_DOT_ACC_SAT "spirv.UDotAccSat" = ACCUMULATING_DOT;
}

fn verify_integer_dot(op: OpRef<'_>) -> Verdict {
    let (factor, result) = (op.operand_type(0), op.result_type());
    let has_format = op.attribute("format").is_some();
    if is_integer(factor) {
        ensure!(
            has_format,
            op,
            ATTRIBUTE,
            "a vector packed in `{factor}` needs `<PackedVectorFormat4x8Bit>`"
        );
        ensure!(
            factor.width() == Some(32),
            op,
            TYPE,
            "a packed vector has 32 bits, found `{factor}`"
        );
    } else {
        ensure!(
            !has_format,
            op,
            ATTRIBUTE,
            "`{factor}` is not packed in an integer, so it takes no format"
        );
    }
    let needed = total_width(factor);
    ensure!(
        total_width(result) >= needed,
        op,
        TYPE,
        "the result needs at least the {needed} bits of `{factor}`, found `{result}`"
    );
    Ok(())
}

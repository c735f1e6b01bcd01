//! The `GLSL.std.450` extended instruction set.

use crate::ops::prelude::*;

const NARROW_FLOATS: Constraint = constraint("an `f16` or `f32`, or a vector of them", |ty| {
    is_scalar_or_vector_of(ty, |it| is_float(it) && it.width() != Some(64))
});
const INTEGER32S: Constraint = constraint("a 32-bit integer or a vector of them", |ty| {
    is_scalar_or_vector_of(ty, is_integer32)
});
const I32S: Constraint = constraint("an `i32` or a vector of them", |ty| {
    is_scalar_or_vector_of(ty, |it| it == Type::I32)
});
const TWO_F32S: Constraint =
    constraint("a `vector<2xf32>`", |ty| ty.as_vector() == Some((2, Type::F32)));
const FOUR_F32S: Constraint =
    constraint("a `vector<4xf32>`", |ty| ty.as_vector() == Some((4, Type::F32)));
const STRUCT: Constraint = constraint("a struct", |ty| ty.as_struct().is_some());

macro_rules! mapping {
    ($from:expr => $to:expr) => {
        Form::new()
            .operands(slots![one("operand", $from)])
            .results(slots![one("result", $to)])
            .format("attrs %operand : type(operand) -> type(result)")
    };
}

/// MLIR does not ask these to have one type throughout, and has a longer syntax for when they differ.
macro_rules! loose_ternary {
    ($each:expr) => {
        Form::new()
            .operands(slots![one("x", $each), one("y", $each), one("z", $each)])
            .results(slots![one("result", $each)])
            .custom(parse_loose_ternary, print_loose_ternary)
    };
}

ops! {
    GL_F_ABS "spirv.GL.FAbs" = unary!(FLOATS);
    GL_F_SIGN "spirv.GL.FSign" = unary!(FLOATS);
    GL_CEIL "spirv.GL.Ceil" = unary!(FLOATS);
    GL_FLOOR "spirv.GL.Floor" = unary!(FLOATS);
    GL_FRACT "spirv.GL.Fract" = unary!(FLOATS);
    GL_ROUND "spirv.GL.Round" = unary!(FLOATS);
    GL_ROUND_EVEN "spirv.GL.RoundEven" = unary!(FLOATS);
    GL_SQRT "spirv.GL.Sqrt" = unary!(FLOATS);
    GL_INVERSE_SQRT "spirv.GL.InverseSqrt" = unary!(FLOATS);
    GL_NORMALIZE "spirv.GL.Normalize" = unary!(FLOATS);
    GL_SIN "spirv.GL.Sin" = unary!(NARROW_FLOATS);
    GL_COS "spirv.GL.Cos" = unary!(NARROW_FLOATS);
    GL_TAN "spirv.GL.Tan" = unary!(NARROW_FLOATS);
    GL_ASIN "spirv.GL.Asin" = unary!(NARROW_FLOATS);
    GL_ACOS "spirv.GL.Acos" = unary!(NARROW_FLOATS);
    GL_ATAN "spirv.GL.Atan" = unary!(NARROW_FLOATS);
    GL_SINH "spirv.GL.Sinh" = unary!(NARROW_FLOATS);
    GL_COSH "spirv.GL.Cosh" = unary!(NARROW_FLOATS);
    GL_TANH "spirv.GL.Tanh" = unary!(NARROW_FLOATS);
    GL_ASINH "spirv.GL.Asinh" = unary!(NARROW_FLOATS);
    GL_ACOSH "spirv.GL.Acosh" = unary!(NARROW_FLOATS);
    GL_ATANH "spirv.GL.Atanh" = unary!(NARROW_FLOATS);
    GL_EXP "spirv.GL.Exp" = unary!(NARROW_FLOATS);
    GL_EXP2 "spirv.GL.Exp2" = unary!(NARROW_FLOATS);
    GL_LOG "spirv.GL.Log" = unary!(NARROW_FLOATS);
    GL_LOG2 "spirv.GL.Log2" = unary!(NARROW_FLOATS);
    GL_S_ABS "spirv.GL.SAbs" = unary!(INTEGERS);
    GL_S_SIGN "spirv.GL.SSign" = unary!(INTEGERS);
    GL_FIND_I_LSB "spirv.GL.FindILsb" = unary!(INTEGERS);
    GL_FIND_S_MSB "spirv.GL.FindSMsb" = unary!(I32S);
    GL_FIND_U_MSB "spirv.GL.FindUMsb" = unary!(I32S);
    GL_POW "spirv.GL.Pow" = binary!(NARROW_FLOATS);
    GL_F_MAX "spirv.GL.FMax" = binary!(FLOATS);
    GL_F_MIN "spirv.GL.FMin" = binary!(FLOATS);
    GL_CROSS "spirv.GL.Cross" = binary!(FLOATS);
    GL_REFLECT "spirv.GL.Reflect" = binary!(FLOATS);
    GL_S_MAX "spirv.GL.SMax" = binary!(INTEGERS);
    GL_S_MIN "spirv.GL.SMin" = binary!(INTEGERS);
    GL_U_MAX "spirv.GL.UMax" = binary!(INTEGERS);
    GL_U_MIN "spirv.GL.UMin" = binary!(INTEGERS);
    GL_F_CLAMP "spirv.GL.FClamp" = loose_ternary!(FLOATS);
    GL_FMA "spirv.GL.Fma" = loose_ternary!(FLOATS);
    GL_S_CLAMP "spirv.GL.SClamp" = loose_ternary!(INTEGERS);
    GL_U_CLAMP "spirv.GL.UClamp" = loose_ternary!(INTEGERS);
    GL_F_MIX "spirv.GL.FMix" = ternary!(FLOATS)
        .format("attrs %x : type(x) , %y : type(y) , %z : type(z) -> type(result)");
    GL_LENGTH "spirv.GL.Length" = unary!(FLOATS)
        .results(slots![one("result", FLOAT).derived("operand", ELEMENT)])
        .format("%operand attrs : type(operand) -> type(result)");
    GL_DISTANCE "spirv.GL.Distance" = Form::new()
        .operands(slots![one("from", FLOATS), one("to", FLOATS).like("from")])
        .results(slots![one("result", FLOAT).derived("from", ELEMENT)])
        .format("%from , %to attrs : type(from) , type(to) -> type(result)");
    GL_LDEXP "spirv.GL.Ldexp" = Form::new()
        .operands(slots![one("significand", FLOATS), one("exponent", INTEGERS)])
        .results(slots![one("result", FLOATS).like("significand")])
        .format("attrs %significand \
            : type(significand) , %exponent : type(exponent) -> type(result)")
        .rule(|op| verify_same_lanes(op, op.operand_type(0), op.operand_type(1)));
    GL_FREXP_STRUCT "spirv.GL.FrexpStruct" = mapping!(FLOATS => STRUCT).rule(verify_frexp);
    GL_PACK_HALF_2X16 "spirv.GL.PackHalf2x16" = mapping!(TWO_F32S => I32);
    GL_UNPACK_HALF_2X16 "spirv.GL.UnpackHalf2x16" = mapping!(I32 => TWO_F32S);
    GL_PACK_SNORM_4X8 "spirv.GL.PackSnorm4x8" = mapping!(FOUR_F32S => I32);
    GL_UNPACK_SNORM_4X8 "spirv.GL.UnpackSnorm4x8" = mapping!(I32 => FOUR_F32S);
}

fn parse_loose_ternary(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    if p.at(SyntaxKind::LeftParen) {
        return p.generic_op_after_name(op);
    }
    let operands = p.value_uses()?;
    p.optional_dictionary(op)?;
    let ty = p.colon_type()?;
    operands.into_iter().for_each(|value| p.add_operand(op, value, ty));
    op.result_types.push(ty);
    Ok(())
}

fn print_loose_ternary(p: &mut Printer<'_>, op: OpRef<'_>) {
    if op.operand_types().any(|ty| ty != op.result_type()) {
        return p.use_generic_form();
    }
    p.text(" ");
    p.values(op.operands.iter().copied());
    p.dictionary(op, &[]);
    p.colon_type(op.result_type());
}

fn verify_frexp(op: OpRef<'_>) -> Verdict {
    let (operand, result) = (op.operand_type(0), op.result_type());
    let Some([significand, exponent]) = result.as_struct().map(|it| &*it.members) else {
        return Err(problem(
            op,
            TYPE,
            format!("the result is a significand and an exponent, found `{result}`"),
        ));
    };
    ensure!(
        significand.ty == operand,
        op,
        TYPE,
        "the first member of the result must be a `{operand}`, found `{}`",
        significand.ty
    );
    ensure!(
        (INTEGER32S.test)(exponent.ty),
        op,
        TYPE,
        "the second member of the result must be {}, found `{}`",
        INTEGER32S.description,
        exponent.ty
    );
    verify_same_lanes(op, operand, exponent.ty)
}

//! Math functions, from the client's library where it has them.

mod bits;
mod expansions;
mod powers;

use spvweld_ir::ops::math::*;

use super::prelude::*;
use expansions::*;

pub(super) const ABS: Library = Library(&spirv::GL_F_ABS, &spirv::CL_FABS);
pub(super) const FUSED_MULTIPLY_ADD: Library = Library(&spirv::GL_FMA, &spirv::CL_FMA);
const SINE: Library = Library(&spirv::GL_SIN, &spirv::CL_SIN);
const COSINE: Library = Library(&spirv::GL_COS, &spirv::CL_COS);
const ROUND_DOWN: Library = Library(&spirv::GL_FLOOR, &spirv::CL_FLOOR);
const EXPONENTIAL: Library = Library(&spirv::GL_EXP, &spirv::CL_EXP);
const LOGARITHM: Library = Library(&spirv::GL_LOG, &spirv::CL_LOG);
const POWER: Library = Library(&spirv::GL_POW, &spirv::CL_POW);
const ARC_TANGENT: Library = Library(&spirv::GL_ATAN, &spirv::CL_ATAN);

/// The rule of an op that is one function of the library.
macro_rules! library {
    ($function:expr) => {
        |l, op| lower_float(l, op, |l, operands| l.library($function, operands))
    };
    ($glsl:ident, $opencl:ident) => {
        library!(Library(&spirv::$glsl, &spirv::$opencl))
    };
}

pub(super) static RULES: Rules = &[
    (&ABSF, library!(ABS)),
    (&ACOS, library!(GL_ACOS, CL_ACOS)),
    (&ACOSH, library!(GL_ACOSH, CL_ACOSH)),
    (&ASIN, library!(GL_ASIN, CL_ASIN)),
    (&ASINH, library!(GL_ASINH, CL_ASINH)),
    (&ATAN, library!(ARC_TANGENT)),
    (&ATANH, library!(GL_ATANH, CL_ATANH)),
    (&CEIL, library!(GL_CEIL, CL_CEIL)),
    (&COS, library!(COSINE)),
    (&COSH, library!(GL_COSH, CL_COSH)),
    (&EXP, library!(EXPONENTIAL)),
    (&FLOOR, library!(ROUND_DOWN)),
    (&FMA, lower_fma),
    (&LOG, library!(LOGARITHM)),
    (&ROUNDEVEN, library!(GL_ROUND_EVEN, CL_RINT)),
    (&RSQRT, library!(GL_INVERSE_SQRT, CL_RSQRT)),
    (&SIN, library!(SINE)),
    (&SINH, library!(GL_SINH, CL_SINH)),
    (&SQRT, library!(GL_SQRT, CL_SQRT)),
    (&TAN, library!(GL_TAN, CL_TAN)),
    (&TANH, library!(GL_TANH, CL_TANH)),
    (&ATAN2, |l, op| lower_for_client(l, op, &spirv::CL_ATAN2, |l, it| angle(l, it[0], it[1]))),
    (&ERF, |l, op| lower_for_client(l, op, &spirv::CL_ERF, |l, it| error_function(l, it[0]))),
    (&POWF, |l, op| lower_for_client(l, op, &spirv::CL_POW, |l, it| power(l, it[0], it[1]))),
    (&ROUND, |l, op| lower_for_client(l, op, &spirv::CL_ROUND, |l, it| round(l, it[0]))),
    (&CBRT, |l, op| lower_float(l, op, |l, it| cube_root(l, it[0]))),
    (&CLAMPF, |l, op| lower_float(l, op, |l, it| Ok(clamp(l, it[0], it[1], it[2])))),
    (&COPYSIGN, |l, op| lower_float(l, op, |l, it| copy_sign(l, it[0], it[1]))),
    (&EXP2, |l, op| lower_float(l, op, |l, it| power_of_two(l, it[0]))),
    (&EXPM1, |l, op| lower_float(l, op, |l, it| exponential_less_one(l, it[0]))),
    (&LOG10, |l, op| {
        lower_float(l, op, |l, it| scaled_logarithm(l, it[0], std::f64::consts::LOG10_E))
    }),
    (&LOG1P, |l, op| lower_float(l, op, |l, it| logarithm_of_one_more(l, it[0]))),
    (&LOG2, |l, op| lower_float(l, op, |l, it| binary_logarithm(l, it[0]))),
    (&TRUNC, |l, op| lower_float(l, op, |l, it| truncate(l, it[0]))),
    (&ISFINITE, |l, op| lower_float(l, op, |l, it| Ok(is_finite(l, it[0])))),
    (&ISINF, |l, op| lower_float(l, op, |l, it| Ok(l.apply(&spirv::IS_INF, it)))),
    (&ISNAN, |l, op| lower_float(l, op, |l, it| Ok(l.apply(&spirv::IS_NAN, it)))),
    (&ISNORMAL, lower_normality),
    (&ERFC, |l, op| lower_float(l, op, |l, it| complementary_error_function(l, it[0]))),
    (&SINCOS, lower_sine_and_cosine),
    (&FPOWI, powers::lower),
    (&IPOWI, powers::lower),
    (&ABSI, |l, op| bits::lower(l, op, Sign::Signed, bits::magnitude)),
    (&CTLZ, |l, op| bits::lower(l, op, Sign::Unsigned, bits::leading_zeros)),
    (&CTPOP, |l, op| bits::lower(l, op, Sign::Unsigned, |l, value, _| Ok(bits::ones(l, value)))),
    (&CTTZ, |l, op| bits::lower(l, op, Sign::Either, bits::trailing_zeros)),
];

type Steps = fn(&mut Lowering<'_>, &[ValueId]) -> Lowered<ValueId>;

fn lower_float(
    l: &mut Lowering<'_>,
    op: OpId,
    steps: impl FnOnce(&mut Lowering<'_>, &[ValueId]) -> Lowered<ValueId>,
) -> Lowered {
    l.types.number(l.op(op).operand_type(0))?;
    let number = l.types.number(l.op(op).result_type())?;
    let operands = l.operands_from(op, 0)?;
    let result = steps(l, &operands)?;
    let result = l.round(number, result)?;
    l.give(op, &[result])
}

/// An op that OpenCL has, and that takes several steps in GLSL.
fn lower_for_client(
    l: &mut Lowering<'_>,
    op: OpId,
    opencl: &'static OpDef,
    glsl: Steps,
) -> Lowered {
    lower_float(l, op, |l, operands| match l.environment().is_opencl() {
        true => Ok(l.apply(opencl, operands)),
        false => glsl(l, operands),
    })
}

pub(super) fn lower_fma(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    lower_float(l, op, |l, operands| l.library(FUSED_MULTIPLY_ADD, operands))
}

fn lower_sine_and_cosine(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (number, angle) = (l.types.number(l.op(op).result_type())?, l.operand(op, 0)?);
    let [sine, cosine] = [SINE, COSINE].map(|function| {
        let result = l.library(function, &[angle])?;
        l.round(number, result)
    });
    l.give(op, &[sine?, cosine?])
}

/// A widened float is normal by the range of its own type.
fn lower_normality(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let least = match l.op(op).operand_type(0).scalar() {
        ty if ty == Type::F16 => 2f64.powi(-14),
        ty if ty == Type::F64 => f64::MIN_POSITIVE,
        _ => f32::MIN_POSITIVE.into(),
    };
    lower_float(l, op, |l, operands| {
        let magnitude = l.library(ABS, operands)?;
        let is_large_enough = l.apply_float(&spirv::F_ORD_GREATER_THAN_EQUAL, magnitude, least);
        let is_finite = is_finite(l, operands[0]);
        Ok(l.apply(&spirv::LOGICAL_AND, &[is_large_enough, is_finite]))
    })
}

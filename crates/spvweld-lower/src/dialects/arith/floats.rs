//! Float arithmetic and comparisons.

use spvweld_ir::attributes::kernel_enums::FloatPredicate;
use spvweld_ir::ops::arith::*;

use super::Pair;
use crate::dialects::prelude::*;

static INSTRUCTIONS: &[(&OpDef, &OpDef)] = &[
    (&ADDF, &spirv::F_ADD),
    (&MULF, &spirv::F_MUL),
    (&SUBF, &spirv::F_SUB),
    (&DIVF, &spirv::F_DIV),
    (&REMF, &spirv::F_REM),
];

pub(super) fn combine(l: &mut Lowering<'_>, def: &'static OpDef, pair: Pair) -> Lowered<ValueId> {
    let Some(&(_, instruction)) = INSTRUCTIONS.iter().find(|row| row.0 == def) else {
        return extreme(l, def, pair);
    };
    let result = l.apply(instruction, &[pair.lhs, pair.rhs]);
    l.round(pair.number, result)
}

/// GLSL leaves open what a NaN does to a minimum or maximum. OpenCL passes over it.
fn extreme(l: &mut Lowering<'_>, def: &'static OpDef, pair: Pair) -> Lowered<ValueId> {
    let Pair { lhs, rhs, .. } = pair;
    let function = match def == &MAXIMUMF || def == &MAXNUMF {
        true => Library(&spirv::GL_F_MAX, &spirv::CL_FMAX),
        false => Library(&spirv::GL_F_MIN, &spirv::CL_FMIN),
    };
    let result = l.library(function, &[lhs, rhs])?;
    let keeps_nan = def == &MAXIMUMF || def == &MINIMUMF;
    if !pair.may_be_nan || !keeps_nan && l.environment().is_opencl() {
        return Ok(result);
    }
    let [left_is_nan, right_is_nan] = [lhs, rhs].map(|value| l.apply(&spirv::IS_NAN, &[value]));
    let result = l.select(left_is_nan, if keeps_nan { lhs } else { rhs }, result);
    Ok(l.select(right_is_nan, if keeps_nan { rhs } else { lhs }, result))
}

pub(super) fn lower_negation(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    l.types.number(l.op(op).result_type())?;
    let value = l.operand(op, 0)?;
    let result = l.apply(&spirv::F_NEGATE, &[value]);
    l.give(op, &[result])
}

pub(super) fn lower_comparison(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    use FloatPredicate::*;
    let pair = Pair::of(l, op)?;
    let predicate = l.op(op).attribute("predicate").and_then(FloatPredicate::of);
    let predicate = predicate.expect("a verified predicate");
    let def = match predicate {
        Oeq => &spirv::F_ORD_EQUAL,
        One => &spirv::F_ORD_NOT_EQUAL,
        Olt => &spirv::F_ORD_LESS_THAN,
        Ole => &spirv::F_ORD_LESS_THAN_EQUAL,
        Ogt => &spirv::F_ORD_GREATER_THAN,
        Oge => &spirv::F_ORD_GREATER_THAN_EQUAL,
        Ueq => &spirv::F_UNORD_EQUAL,
        Une => &spirv::F_UNORD_NOT_EQUAL,
        Ult => &spirv::F_UNORD_LESS_THAN,
        Ule => &spirv::F_UNORD_LESS_THAN_EQUAL,
        Ugt => &spirv::F_UNORD_GREATER_THAN,
        Uge => &spirv::F_UNORD_GREATER_THAN_EQUAL,
        Ord if l.environment().is_opencl() => &spirv::ORDERED,
        Uno if l.environment().is_opencl() => &spirv::UNORDERED,
        Ord | Uno if pair.may_be_nan => {
            let are_nan = [pair.lhs, pair.rhs].map(|value| l.apply(&spirv::IS_NAN, &[value]));
            let any = l.apply(&spirv::LOGICAL_OR, &are_nan);
            let result = if predicate == Uno { any } else { l.apply(&spirv::LOGICAL_NOT, &[any]) };
            return l.give(op, &[result]);
        }
        Ord | Uno | True | False => {
            let holds = matches!(predicate, Ord | True);
            let result = l.integer(pair.number.ty.with_scalar(Type::I1), holds.into());
            return l.give(op, &[result]);
        }
    };
    let result = l.apply(def, &[pair.lhs, pair.rhs]);
    l.give(op, &[result])
}

//! The math that LLVM has no single op for, by the formulas of the specifications.

use spvweld_ir::ops::llvm::{self, *};
use spvweld_ir::{OpDef, Type, ValueId};

use crate::{Lowered, Lowering, SourceOp};

/// The ops and predicates of one kind of number.
pub(crate) struct Arithmetic {
    add: &'static OpDef,
    remainder: &'static OpDef,
    less: &'static str,
    unequal: &'static str,
}

pub(crate) const INTEGER: Arithmetic =
    Arithmetic { add: &ADD, remainder: &SREM, less: "slt", unequal: "ne" };
pub(crate) const FLOAT: Arithmetic =
    Arithmetic { add: &FADD, remainder: &FREM, less: "olt", unequal: "one" };

/// The remainder that has the sign of the divisor.
pub(crate) fn modulo(l: &mut Lowering<'_>, x: &[ValueId], kind: Arithmetic) -> ValueId {
    let (remainder, zero) = (l.apply(kind.remainder, x), l.number_like(x[0], 0.0));
    let signs = [remainder, x[1]].map(|value| l.compare(kind.less, value, zero));
    let conditions = [l.apply(&XOR, &signs), l.compare(kind.unequal, remainder, zero)];
    let (has_wrong_sign, mended) =
        (l.apply(&AND, &conditions), l.apply(kind.add, &[remainder, x[1]]));
    l.select(has_wrong_sign, mended, remainder)
}

pub(crate) fn compare_with_infinity(
    l: &mut Lowering<'_>,
    predicate: &'static str,
    value: ValueId,
) -> ValueId {
    let magnitude = l.apply(&FABS, &[value]);
    l.compare_number(predicate, magnitude, f64::INFINITY)
}

pub(crate) fn clamp(
    l: &mut Lowering<'_>,
    x: &[ValueId],
    max: &'static OpDef,
    min: &'static OpDef,
) -> ValueId {
    let raised = l.apply(max, &x[..2]);
    l.apply(min, &[raised, x[2]])
}

/// `value`, clamped to -1 and 1.
pub(crate) fn within_one(
    l: &mut Lowering<'_>,
    value: ValueId,
    max: &'static OpDef,
    min: &'static OpDef,
) -> ValueId {
    let [low, high] = [-1.0, 1.0].map(|bound| l.number_like(value, bound));
    clamp(l, &[value, low, high], max, min)
}

pub(crate) fn sign(l: &mut Lowering<'_>, x: &[ValueId], _: Type) -> ValueId {
    [("ogt", 1.0), ("olt", -1.0)].into_iter().fold(x[0], |otherwise, (predicate, sign)| {
        let (holds, sign) = (l.compare_number(predicate, x[0], 0.0), l.number_like(x[0], sign));
        l.select(holds, sign, otherwise)
    })
}

pub(crate) fn inverse_sqrt(l: &mut Lowering<'_>, x: &[ValueId], _: Type) -> ValueId {
    let operands = [l.number_like(x[0], 1.0), l.apply(&SQRT, x)];
    l.apply(&FDIV, &operands)
}

/// `log(x + sqrt(x * x + offset))`
pub(crate) fn log_of_sum_with_root(l: &mut Lowering<'_>, x: ValueId, offset: f64) -> ValueId {
    let square = l.apply(&FMUL, &[x, x]);
    let radicand = l.apply_number(&FADD, square, offset);
    let root = l.apply(&SQRT, &[radicand]);
    let sum = l.apply(&FADD, &[x, root]);
    l.apply(&LOG, &[sum])
}

/// Of the magnitude, since the sum would cancel for a negative number.
pub(crate) fn asinh(l: &mut Lowering<'_>, x: &[ValueId], _: Type) -> ValueId {
    let magnitude = l.apply(&FABS, x);
    let unsigned = log_of_sum_with_root(l, magnitude, 1.0);
    l.apply(&COPYSIGN, &[unsigned, x[0]])
}

/// `log((1 + x) / (1 - x)) / 2`
pub(crate) fn atanh(l: &mut Lowering<'_>, x: &[ValueId], _: Type) -> ValueId {
    let one = l.number_like(x[0], 1.0);
    let parts = [&FADD, &FSUB].map(|def| l.apply(def, &[one, x[0]]));
    let ratio = l.apply(&FDIV, &parts);
    let logarithm = l.apply(&LOG, &[ratio]);
    l.apply_number(&FMUL, logarithm, 0.5)
}

pub(crate) fn fraction(l: &mut Lowering<'_>, x: &[ValueId], _: Type) -> ValueId {
    let whole = l.apply(&FLOOR, x);
    l.apply(&FSUB, &[x[0], whole])
}

/// `x * (1 - a) + y * a`
pub(crate) fn mix(l: &mut Lowering<'_>, x: &[ValueId], _: Type) -> ValueId {
    let one = l.number_like(x[2], 1.0);
    let rest = l.apply(&FSUB, &[one, x[2]]);
    let terms = [l.apply(&FMUL, &[x[0], rest]), l.apply(&FMUL, &x[1..])];
    l.apply(&FADD, &terms)
}

pub(crate) fn scale(l: &mut Lowering<'_>, vector: ValueId, scalar: ValueId) -> ValueId {
    let factors = l.broadcast(scalar, l.source_type(vector));
    l.apply(&FMUL, &[vector, factors])
}

pub(crate) fn dot(l: &mut Lowering<'_>, left: ValueId, right: ValueId) -> ValueId {
    let products = l.apply(&FMUL, &[left, right]);
    l.reduce(&FADD, products)
}

pub(crate) fn length(l: &mut Lowering<'_>, value: ValueId) -> ValueId {
    if l.source_type(value).as_vector().is_none() {
        return l.apply(&FABS, &[value]);
    }
    let square = dot(l, value, value);
    l.apply(&SQRT, &[square])
}

pub(crate) fn distance(l: &mut Lowering<'_>, x: &[ValueId], _: Type) -> ValueId {
    let difference = l.apply(&FSUB, x);
    length(l, difference)
}

pub(crate) fn normalize(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let length = length(l, x[0]);
    let lengths = l.broadcast(length, ty);
    l.apply(&FDIV, &[x[0], lengths])
}

pub(crate) fn cross(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let lanes = crate::emit::lane_count(ty);
    l.by_lanes(ty, |l, index| {
        let terms = [[1, 2], [2, 1]].map(|[left, right]| {
            let factors =
                [l.lane(x[0], (index + left) % lanes), l.lane(x[1], (index + right) % lanes)];
            l.apply(&FMUL, &factors)
        });
        l.apply(&FSUB, &terms)
    })
}

/// `i - 2 * dot(n, i) * n`
pub(crate) fn reflect(l: &mut Lowering<'_>, x: &[ValueId], _: Type) -> ValueId {
    let along = dot(l, x[1], x[0]);
    let twice = l.apply_number(&FMUL, along, 2.0);
    let back = scale(l, x[1], twice);
    l.apply(&FSUB, &[x[0], back])
}

/// The dialect's op takes one exponent for all lanes, so each lane has its own.
pub(crate) fn ldexp(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let exponents = l.resize(x[1], 32, &SEXT);
    l.by_lanes(ty, |l, index| {
        let operands = [l.lane(x[0], index), l.lane(exponents, index)];
        l.apply(&LDEXP, &operands)
    })
}

pub(crate) fn frexp(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let floats = l.type_of(source.operands[0]);
    let types = [floats, floats.with_scalar(Type::I32)];
    let pair = l.value(&FREXP, &source.operands, llvm::structure(&types, false));
    let members = [0, 1].map(|index| l.member(pair, &[index], types[index as usize]));
    Ok(Some(l.composite(source.ty, &members)))
}

pub(crate) fn pack_half(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let halves = l.value(&FPTRUNC, x, Type::vector(2, Type::F16));
    l.value(&BITCAST, &[halves], ty)
}

pub(crate) fn unpack_half(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let halves = l.value(&BITCAST, x, Type::vector(2, Type::F16));
    l.value(&FPEXT, &[halves], ty)
}

pub(crate) fn pack_snorm(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let clamped = within_one(l, x[0], &MAXNUM, &MINNUM);
    let scaled = l.apply_number(&FMUL, clamped, 127.0);
    let rounded = l.apply(&ROUNDEVEN, &[scaled]);
    let bytes = l.value(&FPTOSI, &[rounded], Type::vector(4, Type::I8));
    l.value(&BITCAST, &[bytes], ty)
}

pub(crate) fn unpack_snorm(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let bytes = l.value(&BITCAST, x, Type::vector(4, Type::I8));
    let floats = l.value(&SITOFP, &[bytes], ty);
    let scaled = l.apply_number(&FDIV, floats, 127.0);
    l.apply_number(&MAXNUM, scaled, -1.0)
}

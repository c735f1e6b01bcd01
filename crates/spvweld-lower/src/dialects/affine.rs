//! The ops of the `affine` dialect that compute an index. A divisor of theirs is positive.

use spvweld_ir::attributes::affine::{Expression, Operator, Term};
use spvweld_ir::ops::lists::entries;
use spvweld_ir::ops::{affine, arith};

use super::arith::{Pair, combine};
use super::prelude::*;

pub(super) static RULES: Rules = &[
    (&affine::APPLY, |l, op| lower_map(l, op, &arith::MINSI)),
    (&affine::MIN, |l, op| lower_map(l, op, &arith::MINSI)),
    (&affine::MAX, |l, op| lower_map(l, op, &arith::MAXSI)),
    (&affine::DELINEARIZE_INDEX, lower_delinearization),
    (&affine::LINEARIZE_INDEX, lower_linearization),
];

/// What the `arith` op of the row `def` makes of two indices.
fn compute(l: &mut Lowering<'_>, def: &'static OpDef, operands: [Index; 2]) -> Lowered<Index> {
    let ([lhs, rhs], number) = (operands.map(|it| l.index_value(it)), l.types.number(Type::INDEX)?);
    combine(l, def, Pair { number, lhs, rhs, may_be_nan: false }).map(Index::variable)
}

fn apply(l: &mut Lowering<'_>, operator: Operator, lhs: Index, rhs: Index) -> Lowered<Index> {
    let power = rhs.known().filter(|&it| it > 0 && it.count_ones() == 1).map(i64::ilog2);
    match (operator, power) {
        (Operator::Add, _) => Ok(l.index_sum(lhs, rhs)),
        (Operator::Multiply, _) => Ok(l.index_product(lhs, rhs)),
        (Operator::CeilDivide, _) => compute(l, &arith::CEILDIVSI, [lhs, rhs]),
        (Operator::FloorDivide, None) => compute(l, &arith::FLOORDIVSI, [lhs, rhs]),
        (Operator::FloorDivide, Some(power)) => {
            compute(l, &arith::SHRSI, [lhs, Index::constant(power.into())])
        }
        (Operator::Modulo, Some(_)) => compute(l, &arith::ANDI, [lhs, rhs.plus(-1)]),
        (Operator::Modulo, None) => {
            let quotient = apply(l, Operator::FloorDivide, lhs, rhs)?;
            Ok(remainder(l, lhs, quotient, rhs))
        }
    }
}

fn remainder(l: &mut Lowering<'_>, dividend: Index, quotient: Index, divisor: Index) -> Index {
    let negated = l.index_product(divisor, Index::constant(-1));
    l.index_after(dividend, quotient, negated)
}

fn evaluate(l: &mut Lowering<'_>, op: OpId, expression: &Expression) -> Lowered<Index> {
    let mut stack = smallvec::SmallVec::<[Index; 4]>::new();
    for &term in expression {
        let value = match term {
            Term::Input(input) => l.index(l.op(op).operands[input])?,
            Term::Constant(constant) => l.written_index(constant)?,
            Term::Operator(operator) => {
                let (rhs, lhs) = stack.pop().zip(stack.pop()).expect("two operands");
                apply(l, operator, lhs, rhs)?
            }
        };
        stack.push(value);
    }
    Ok(stack[0])
}

fn give_indices(l: &mut Lowering<'_>, op: OpId, indices: &[Index]) -> Lowered {
    let values: Values = indices.iter().map(|&index| l.index_value(index)).collect();
    l.give(op, &values)
}

/// The op of the row `extreme` chooses among the results of the map, if it has several.
fn lower_map(l: &mut Lowering<'_>, op: OpId, extreme: &'static OpDef) -> Lowered {
    let results = affine::map_of(l.op(op)).results;
    let mut chosen = evaluate(l, op, &results[0])?;
    for result in &results[1..] {
        let other = evaluate(l, op, result)?;
        chosen = compute(l, extreme, [chosen, other])?;
    }
    give_indices(l, op, &[chosen])
}

/// The sizes of all of `count` dimensions but the first, whose size is only a promise.
fn inner_basis(l: &mut Lowering<'_>, op: OpId, count: usize) -> Lowered<Vec<Index>> {
    let basis = entries(l.op(op), "basis", "static_basis");
    let inner = basis.iter().skip(usize::from(basis.len() == count));
    inner.map(|&entry| l.index_of_entry(entry)).collect()
}

fn lower_delinearization(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (mut rest, mut indices) = (l.index(l.op(op).operands[0])?, Vec::new());
    for size in inner_basis(l, op, l.op(op).results.len())?.into_iter().rev() {
        let quotient = apply(l, Operator::FloorDivide, rest, size)?;
        indices.push(remainder(l, rest, quotient, size));
        rest = quotient;
    }
    indices.push(rest);
    indices.reverse();
    give_indices(l, op, &indices)
}

fn lower_linearization(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let indices = Values::from_slice(l.op(op).slot("indices"));
    let mut sum = indices.first().map_or(Ok(Index::ZERO), |&first| l.index(first))?;
    for (size, &index) in inner_basis(l, op, indices.len())?.into_iter().zip(indices.iter().skip(1))
    {
        let index = l.index(index)?;
        sum = l.index_after(index, sum, size);
    }
    give_indices(l, op, &[sum])
}

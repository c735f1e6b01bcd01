//! Folding: finds that an op's result is a constant, or a value that is already there.
//!
//! These are the folds that mlir-opt makes in every pass that converts or cleans up, no more, so
//! that both give the same output. What the specification leaves undefined is never folded.

use std::sync::LazyLock;

use spvweld_ir::attributes::mask;
use spvweld_ir::ops::spirv::*;
use spvweld_ir::{Attribute, Body, OpDef, OpId, OpRef, Type, ValueId};

use crate::lanes::{Lane, constant, constant_lanes, evaluate, from_lanes, uniform_bits};
use crate::rows::RowMap;

/// How many insertions an extraction looks through, which keeps the time linear.
const MAX_INSERTIONS: usize = 256;

pub enum Folded {
    Value(ValueId),
    Constant(Attribute),
}

/// What the one result of `op` equals. Even if that is not known, the operands may have changed: a
/// commutative op gets its constant on the right, and a bitcast skips another.
pub fn fold(body: &mut Body, id: OpId) -> Option<Folded> {
    let rule = RULES.get(body[id].def)?;
    if body[id].is(&BITCAST)
        && let Some(inner) = operand_from(body.op(id), 0, &BITCAST)
    {
        body[id].operands[0] = inner.operands[0];
    }
    let apply = |op: OpRef<'_>| {
        let keeps_type = |folded: &Folded| match *folded {
            Folded::Value(value) => value != op.result() && op.body[value].ty == op.result_type(),
            Folded::Constant(_) => true,
        };
        (rule.fold)(op).filter(keeps_type)
    };
    let op = body.op(id);
    let folded = apply(op);
    let is_constant = |index: usize| constant(body, op.operands[index]).is_some();
    if folded.is_none() && rule.is_commutative && is_constant(0) && !is_constant(1) {
        body[id].operands.swap(0, 1);
        return apply(body.op(id));
    }
    folded
}

/// The op of the row `def` that defines an operand of `op`.
pub(crate) fn operand_from<'a>(
    op: OpRef<'a>,
    index: usize,
    def: &'static OpDef,
) -> Option<OpRef<'a>> {
    op.body.defining_op(op.operands[index]).filter(|definer| definer.is(def))
}

struct Rule {
    fold: Box<dyn Fn(OpRef<'_>) -> Option<Folded> + Send + Sync>,
    is_commutative: bool,
}

/// When a binary op has a result that takes no computing.
#[derive(Clone, Copy)]
enum When {
    RightIsZero,
    RightIsOne,
    RightIsAllOnes,
    BothAreOneValue,
}

#[derive(Clone, Copy)]
enum Gives {
    Left,
    Right,
    Bits(u64),
}

type Shortcuts = &'static [(When, Gives)];

fn rule(fold: impl Fn(OpRef<'_>) -> Option<Folded> + Send + Sync + 'static) -> Rule {
    Rule { fold: Box::new(fold), is_commutative: false }
}

fn commutative(rule: Rule) -> Rule {
    Rule { is_commutative: true, ..rule }
}

fn binary(shortcuts: Shortcuts, compute: fn(Lane, Lane) -> Option<u64>) -> Rule {
    rule(move |op| fold_binary(op, shortcuts, compute))
}

fn fold_binary(
    op: OpRef<'_>,
    shortcuts: Shortcuts,
    compute: impl Fn(Lane, Lane) -> Option<u64>,
) -> Option<Folded> {
    let (left, right, ty) = (op.operands[0], op.operands[1], op.result_type());
    // A cooperative matrix has no constants of this form.
    ty.scalar().width()?;
    let bits = uniform_bits(op.body, right);
    let shortcut = shortcuts.iter().find(|(when, _)| match when {
        When::RightIsZero => bits == Some(0),
        When::RightIsOne => bits == Some(1),
        When::RightIsAllOnes => bits == Some(mask(ty.scalar())),
        When::BothAreOneValue => left == right,
    });
    Some(match shortcut.map(|&(_, gives)| gives) {
        Some(Gives::Left) => Folded::Value(left),
        Some(Gives::Right) => Folded::Value(right),
        Some(Gives::Bits(bits)) => Folded::Constant(from_lanes(ty, [bits])),
        None => Folded::Constant(evaluate(op.body, [left, right], ty, compute)?),
    })
}

fn comparison(holds: fn(Lane, Lane) -> bool) -> Rule {
    let any = Lane { bits: 0, width: 1 };
    let shortcuts: Shortcuts = match holds(any, any) {
        true => &[(When::BothAreOneValue, Gives::Bits(1))],
        false => &[(When::BothAreOneValue, Gives::Bits(0))],
    };
    rule(move |op| fold_binary(op, shortcuts, |a, b| Some(holds(a, b).into())))
}

/// An op that undoes itself.
fn involution(compute: fn(u64) -> u64) -> Rule {
    rule(move |op| match operand_from(op, 0, op.def) {
        Some(inner) => Some(Folded::Value(inner.operands[0])),
        None => {
            let lanes = constant_lanes(op.body, op.operands[0])?.iter().map(|&it| compute(it));
            Some(Folded::Constant(from_lanes(op.result_type(), lanes)))
        }
    })
}

fn signed_division(a: Lane, b: Lane, compute: fn(i64, i64) -> i64) -> Option<u64> {
    let overflows = a.bits == 1 << (a.width - 1) && b.signed() == -1;
    (b.bits != 0 && !overflows).then(|| compute(a.signed(), b.signed()) as u64)
}

fn signed_modulo(a: i64, b: i64) -> i64 {
    let remainder = a % b;
    if remainder != 0 && (remainder < 0) != (b < 0) { remainder + b } else { remainder }
}

fn shift_amount(amount: Lane) -> Option<u32> {
    (amount.bits < amount.width.into()).then_some(amount.bits as u32)
}

static RULES: LazyLock<RowMap<Rule>> = LazyLock::new(|| {
    use Gives::*;
    use When::*;
    const BY_ZERO: Shortcuts = &[(RightIsZero, Left)];
    const QUOTIENT: Shortcuts = &[(RightIsOne, Left)];
    const REMAINDER: Shortcuts = &[(RightIsOne, Bits(0))];
    const PRODUCT: Shortcuts = &[(RightIsZero, Right), (RightIsOne, Left)];
    const OR: Shortcuts = &[(RightIsZero, Left), (RightIsAllOnes, Right), (BothAreOneValue, Left)];
    const XOR: Shortcuts = &[(RightIsZero, Left), (BothAreOneValue, Bits(0))];
    #[rustfmt::skip]
    let folding = [
        (&I_ADD, commutative(binary(BY_ZERO, |a, b| Some(a.bits.wrapping_add(b.bits))))),
        (&I_SUB, binary(&[(BothAreOneValue, Bits(0))], |a, b| Some(a.bits.wrapping_sub(b.bits)))),
        (&I_MUL, commutative(binary(PRODUCT, |a, b| Some(a.bits.wrapping_mul(b.bits))))),
        (&S_DIV, binary(QUOTIENT, |a, b| signed_division(a, b, |a, b| a / b))),
        (&S_REM, binary(REMAINDER, |a, b| signed_division(a, b, |a, b| a % b))),
        (&S_MOD, binary(REMAINDER, |a, b| signed_division(a, b, signed_modulo))),
        (&U_DIV, binary(QUOTIENT, |a, b| a.bits.checked_div(b.bits))),
        (&U_MOD, binary(REMAINDER, |a, b| a.bits.checked_rem(b.bits))),
        (&SHIFT_LEFT_LOGICAL, binary(BY_ZERO, |a, b| Some(a.bits << shift_amount(b)?))),
        (&SHIFT_RIGHT_LOGICAL, binary(BY_ZERO, |a, b| Some(a.bits >> shift_amount(b)?))),
        (&SHIFT_RIGHT_ARITHMETIC, binary(BY_ZERO, |a, b| Some((a.signed() >> shift_amount(b)?) as u64))),
        (&BITWISE_AND, commutative(rule(fold_and))),
        (&BITWISE_OR, commutative(binary(OR, |a, b| Some(a.bits | b.bits)))),
        (&BITWISE_XOR, commutative(binary(XOR, |a, b| Some(a.bits ^ b.bits)))),
        (&LOGICAL_AND, commutative(binary(&[(RightIsOne, Left), (RightIsZero, Bits(0))], |_, _| None))),
        (&LOGICAL_OR, commutative(binary(&[(RightIsOne, Bits(1)), (RightIsZero, Left)], |_, _| None))),
        (&LOGICAL_NOT_EQUAL, commutative(binary(XOR, |a, b| Some(a.bits ^ b.bits)))),
        (&LOGICAL_EQUAL, commutative(comparison(|a, b| a.bits == b.bits))),
        (&I_EQUAL, commutative(comparison(|a, b| a.bits == b.bits))),
        (&I_NOT_EQUAL, commutative(comparison(|a, b| a.bits != b.bits))),
        (&U_LESS_THAN, comparison(|a, b| a.bits < b.bits)),
        (&U_LESS_THAN_EQUAL, comparison(|a, b| a.bits <= b.bits)),
        (&U_GREATER_THAN, comparison(|a, b| a.bits > b.bits)),
        (&U_GREATER_THAN_EQUAL, comparison(|a, b| a.bits >= b.bits)),
        (&S_LESS_THAN, comparison(|a, b| a.signed() < b.signed())),
        (&S_LESS_THAN_EQUAL, comparison(|a, b| a.signed() <= b.signed())),
        (&S_GREATER_THAN, comparison(|a, b| a.signed() > b.signed())),
        (&S_GREATER_THAN_EQUAL, comparison(|a, b| a.signed() >= b.signed())),
        (&S_NEGATE, involution(u64::wrapping_neg)),
        (&NOT, involution(|bits| !bits)),
        (&LOGICAL_NOT, involution(|bits| !bits)),
        (&BITCAST, rule(|op| Some(Folded::Value(op.operands[0])))),
        (&SELECT, rule(fold_select)),
        (&COMPOSITE_EXTRACT, rule(fold_extract)),
    ];
    #[rustfmt::skip]
    let only_commuting = [
        &F_ADD, &F_MUL, &F_ORD_EQUAL, &F_ORD_NOT_EQUAL, &F_UNORD_EQUAL, &F_UNORD_NOT_EQUAL, &ORDERED,
        &UNORDERED, &I_ADD_CARRY, &S_MUL_EXTENDED, &U_MUL_EXTENDED, &S_DOT, &U_DOT,
    ];
    folding
        .into_iter()
        .chain(only_commuting.map(|def| (def, commutative(rule(|_| None)))))
        .collect()
});

fn fold_and(op: OpRef<'_>) -> Option<Folded> {
    use {Gives::*, When::*};
    // A value that was extended with zeros has no bits for such a mask to clear.
    if let Some(extension) = operand_from(op, 0, &U_CONVERT)
        && let Some(bits) = uniform_bits(op.body, op.operands[1])
        && !bits & mask(extension.operand_type(0).scalar()) == 0
    {
        return Some(Folded::Value(op.operands[0]));
    }
    let shortcuts = &[(RightIsZero, Right), (RightIsAllOnes, Left), (BothAreOneValue, Left)];
    fold_binary(op, shortcuts, |a, b| Some(a.bits & b.bits))
}

fn fold_select(op: OpRef<'_>) -> Option<Folded> {
    let [condition, if_true, if_false] = *op.operands else { return None };
    if if_true == if_false {
        return Some(Folded::Value(if_true));
    }
    let choice = |bit: u64| if bit == 0 { if_false } else { if_true };
    match *constant_lanes(op.body, condition)? {
        [bit] => Some(Folded::Value(choice(bit))),
        ref bits => {
            let lane = |(index, &bit): (usize, &u64)| {
                constant_lanes(op.body, choice(bit)).map(|lanes| lanes[index % lanes.len()])
            };
            let lanes: Option<Vec<_>> = bits.iter().enumerate().map(lane).collect();
            Some(Folded::Constant(from_lanes(op.result_type(), lanes?)))
        }
    }
}

fn fold_extract(op: OpRef<'_>) -> Option<Folded> {
    let indices = op.attribute("indices")?.as_array()?;
    let mut definer = op.body.defining_op(op.operands[0])?;
    if definer.is(&CONSTANT) {
        return constant_part(definer.attribute("value")?, indices, op.result_type());
    }
    for _ in 0..MAX_INSERTIONS {
        if !definer.is(&COMPOSITE_INSERT) {
            break;
        }
        let inserted = definer.attribute("indices")?.as_array()?;
        // If one path leads into the other, the insertion changes the part but is not all of it.
        if inserted.iter().zip(indices).all(|(a, b)| a.as_integer() == b.as_integer()) {
            return (inserted.len() == indices.len()).then(|| Folded::Value(definer.operands[0]));
        }
        definer = op.body.defining_op(definer.operands[1])?;
    }
    let has_each_member = definer.is(&COMPOSITE_CONSTRUCT)
        && definer.result_type().member_count() == Some(definer.operands.len() as u32);
    let [index] = indices else { return None };
    let member = definer.operands.get(index.as_integer()? as usize).filter(|_| has_each_member);
    member.copied().map(Folded::Value)
}

fn constant_part(whole: &Attribute, indices: &[Attribute], ty: Type) -> Option<Folded> {
    let Some((index, rest)) = indices.split_first() else {
        return Some(Folded::Constant(whole.clone()));
    };
    let index = index.as_integer()? as usize;
    match whole {
        Attribute::Array(members) => constant_part(members.get(index)?, rest, ty),
        Attribute::Dense(elements) if rest.is_empty() && elements.ty.as_shaped()?.1 == ty => {
            Some(Folded::Constant(Attribute::Scalar { bits: elements.at(index), ty }))
        }
        _ => None,
    }
}

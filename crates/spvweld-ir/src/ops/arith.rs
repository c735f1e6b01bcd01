//! The `arith` dialect, and the forms that `math` shares with it.

use super::prelude::*;
use crate::attributes::kernel_enums as cases;
use crate::types::{Dimension, Signedness};

/// The element of a vector or tensor, or else the type itself.
fn element(ty: Type) -> Type {
    match *ty.kind() {
        TypeKind::Vector { element, .. } | TypeKind::Tensor { element, .. } => element,
        _ => ty,
    }
}

/// The same, but also of a memref, which two of the casts take.
fn cast_element(ty: Type) -> Type {
    match *ty.kind() {
        TypeKind::MemRef { element, .. } => element,
        _ => element(ty),
    }
}

pub(super) fn is_signless(ty: Type) -> bool {
    matches!(ty.as_integer(), Some((_, Signedness::Signless)))
}

pub(super) fn is_signless_or_index(ty: Type) -> bool {
    is_signless(ty) || ty == Type::INDEX
}

pub(super) const INDEX: Constraint =
    constraint("an `index`", |ty| ty == Type::INDEX).fixed(Type::INDEX);
pub(super) const INTEGER_LIKE: Constraint =
    constraint("a signless integer or `index`, or a vector or tensor of them", |ty| {
        is_signless_or_index(element(ty))
    });
pub(super) const FLOAT_LIKE: Constraint =
    constraint("a float, or a vector or tensor of them", |ty| element(ty).as_float().is_some());
pub(super) const BOOL_LIKE: Constraint =
    constraint("an `i1`, or a vector or tensor of them", |ty| element(ty) == Type::I1);
const FIXED_WIDTH: Constraint =
    constraint("a signless integer, or a vector or tensor of them", |ty| is_signless(element(ty)));
const INDEX_CASTABLE: Constraint =
    constraint("of signless integers or `index`", |ty| is_signless_or_index(cast_element(ty)));
const BIT_CASTABLE: Constraint = constraint("of signless integers or floats", |ty| {
    is_signless(cast_element(ty)) || cast_element(ty).as_float().is_some()
});

pub(super) const BOOL_PER_ELEMENT: super::Relation = super::Relation {
    description: "an `i1` for each element of",
    derive: |ty| {
        Some(if element(ty) == ty {
            Type::I1
        } else {
            Type::new(ty.kind().map_children(|_| Type::I1))
        })
    },
};

pub(super) const FAST_MATH: AttributeSlot =
    optional("fastmath", AttributeKind::Enum(&cases::FAST_MATH));
const OVERFLOW: AttributeSlot = optional("overflowFlags", AttributeKind::Enum(&cases::OVERFLOW));

const INTEGER_PAIR: &[Slot] =
    slots![one("lhs", INTEGER_LIKE), one("rhs", INTEGER_LIKE).like("lhs")];
const FLOAT_PAIR: &[Slot] = slots![one("lhs", FLOAT_LIKE), one("rhs", FLOAT_LIKE).like("lhs")];

pub(super) const INTEGER_BINARY: Form = Form::new()
    .operands(INTEGER_PAIR)
    .results(slots![one("result", INTEGER_LIKE).like("lhs")])
    .format("%lhs , %rhs attrs : type(lhs)");
const WRAPPING: Form = INTEGER_BINARY
    .attributes(slots![OVERFLOW])
    .format("%lhs , %rhs { overflow ~ #overflowFlags } attrs : type(lhs)");
const EXACT: Form = INTEGER_BINARY
    .attributes(slots![optional("isExact", AttributeKind::Unit)])
    .format("%lhs , %rhs flag(isExact=exact) attrs : type(lhs)");
const WIDE_PRODUCT: Form = INTEGER_BINARY
    .results(slots![one("low", INTEGER_LIKE).like("lhs"), one("high", INTEGER_LIKE).like("lhs")]);
pub(super) const FLOAT_UNARY: Form = Form::new()
    .operands(slots![one("operand", FLOAT_LIKE)])
    .results(slots![one("result", FLOAT_LIKE).like("operand")])
    .attributes(slots![FAST_MATH])
    .format("%operand { fastmath ~ #fastmath } attrs : type(operand)");
pub(super) const FLOAT_BINARY: Form = FLOAT_UNARY
    .operands(FLOAT_PAIR)
    .results(slots![one("result", FLOAT_LIKE).like("lhs")])
    .format("%lhs , %rhs { fastmath ~ #fastmath } attrs : type(lhs)");
const COMPARISON: Form =
    Form::new().results(slots![one("result", BOOL_LIKE).derived("lhs", BOOL_PER_ELEMENT)]);

macro_rules! cast {
    ($from:expr => $to:expr) => {
        Form::new()
            .operands(slots![one("in", $from)])
            .results(slots![one("out", $to)])
            .format("%in attrs : type(in) to type(out)")
            .rule(verify_same_shape)
    };
}
const INTEGER_EXTENSION: Form = cast!(FIXED_WIDTH => FIXED_WIDTH).rule(verify_widens);
const TO_FLOAT: Form = cast!(FIXED_WIDTH => FLOAT_LIKE);
const TO_INTEGER: Form = cast!(FLOAT_LIKE => FIXED_WIDTH);
const INDEX_CONVERSION: Form = cast!(INDEX_CASTABLE => INDEX_CASTABLE).rule(verify_index_cast);

ops! {
    CONSTANT "arith.constant" = Form::new()
        .attributes(slots![required("value", AttributeKind::Any)])
        .results(slots![one("result", ANY)])
        .custom(parse_constant, print_constant)
        .rule(verify_constant);
    ADDI "arith.addi" = WRAPPING;
    SUBI "arith.subi" = WRAPPING;
    MULI "arith.muli" = WRAPPING;
    SHLI "arith.shli" = WRAPPING;
    DIVUI "arith.divui" = EXACT;
    DIVSI "arith.divsi" = EXACT;
    SHRUI "arith.shrui" = EXACT;
    SHRSI "arith.shrsi" = EXACT;
    CEILDIVUI "arith.ceildivui" = INTEGER_BINARY;
    CEILDIVSI "arith.ceildivsi" = INTEGER_BINARY;
    FLOORDIVSI "arith.floordivsi" = INTEGER_BINARY;
    REMUI "arith.remui" = INTEGER_BINARY;
    REMSI "arith.remsi" = INTEGER_BINARY;
    ANDI "arith.andi" = INTEGER_BINARY;
    ORI "arith.ori" = INTEGER_BINARY;
    XORI "arith.xori" = INTEGER_BINARY;
    MAXSI "arith.maxsi" = INTEGER_BINARY;
    MAXUI "arith.maxui" = INTEGER_BINARY;
    MINSI "arith.minsi" = INTEGER_BINARY;
    MINUI "arith.minui" = INTEGER_BINARY;
    ADDUI_EXTENDED "arith.addui_extended" = INTEGER_BINARY
        .results(slots![
            one("sum", INTEGER_LIKE).like("lhs"),
            one("overflow", BOOL_LIKE).derived("lhs", BOOL_PER_ELEMENT),
        ])
        .format("%lhs , %rhs attrs : type(lhs) , type(overflow)");
    MULSI_EXTENDED "arith.mulsi_extended" = WIDE_PRODUCT;
    MULUI_EXTENDED "arith.mului_extended" = WIDE_PRODUCT;
    NEGF "arith.negf" = FLOAT_UNARY;
    ADDF "arith.addf" = FLOAT_BINARY;
    SUBF "arith.subf" = FLOAT_BINARY;
    MULF "arith.mulf" = FLOAT_BINARY;
    DIVF "arith.divf" = FLOAT_BINARY;
    REMF "arith.remf" = FLOAT_BINARY;
    MAXIMUMF "arith.maximumf" = FLOAT_BINARY;
    MAXNUMF "arith.maxnumf" = FLOAT_BINARY;
    MINIMUMF "arith.minimumf" = FLOAT_BINARY;
    MINNUMF "arith.minnumf" = FLOAT_BINARY;
    EXTUI "arith.extui" = INTEGER_EXTENSION;
    EXTSI "arith.extsi" = INTEGER_EXTENSION;
    TRUNCI "arith.trunci" = INTEGER_EXTENSION
        .attributes(slots![OVERFLOW])
        .format("%in { overflow ~ #overflowFlags } attrs : type(in) to type(out)")
        .rule(verify_narrows);
    EXTF "arith.extf" = cast!(FLOAT_LIKE => FLOAT_LIKE)
        .attributes(slots![FAST_MATH])
        .format("%in { fastmath ~ #fastmath } attrs : type(in) to type(out)")
        .rule(verify_widens);
    TRUNCF "arith.truncf" = cast!(FLOAT_LIKE => FLOAT_LIKE)
        .attributes(slots![
            optional("roundingmode", AttributeKind::Numbered(Type::I32, &cases::ROUNDING)),
            FAST_MATH,
        ])
        .format("%in { #roundingmode } { fastmath ~ #fastmath } attrs : type(in) to type(out)")
        .rule(verify_narrows);
    UITOFP "arith.uitofp" = TO_FLOAT;
    SITOFP "arith.sitofp" = TO_FLOAT;
    FPTOUI "arith.fptoui" = TO_INTEGER;
    FPTOSI "arith.fptosi" = TO_INTEGER;
    INDEX_CAST "arith.index_cast" = INDEX_CONVERSION;
    INDEX_CASTUI "arith.index_castui" = INDEX_CONVERSION;
    BITCAST "arith.bitcast" = cast!(BIT_CASTABLE => BIT_CASTABLE).rule(verify_bitcast);
    CMPI "arith.cmpi" = COMPARISON
        .operands(INTEGER_PAIR)
        .attributes(slots![
            required("predicate", AttributeKind::Numbered(Type::I64, &cases::INTEGER_PREDICATE)),
        ])
        .format("#predicate , %lhs , %rhs attrs : type(lhs)");
    CMPF "arith.cmpf" = COMPARISON
        .operands(FLOAT_PAIR)
        .attributes(slots![
            required("predicate", AttributeKind::Numbered(Type::I64, &cases::FLOAT_PREDICATE)),
            FAST_MATH,
        ])
        .format("#predicate , %lhs , %rhs { fastmath ~ #fastmath } attrs : type(lhs)");
    SELECT "arith.select" = Form::new()
        .operands(slots![
            one("condition", BOOL_LIKE),
            one("true_value", ANY).like("result"),
            one("false_value", ANY).like("result"),
        ])
        .results(slots![one("result", ANY)])
        .custom(parse_select, print_select)
        .rule(verify_select);
}

fn parse_constant(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    p.optional_dictionary(op)?;
    let (ty, value) = p.attribute_where("a value with a type", |value| {
        // Another dialect's attribute may have a type that its text does not show.
        let hidden = matches!(value, Attribute::Opaque(_)).then_some(Type::UNKNOWN);
        Some((value.ty().or(hidden)?, value.clone()))
    })?;
    op.set("value", value);
    op.result_types.push(ty);
    Ok(())
}

fn print_constant(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.dictionary(op, &["value"]);
    op.attribute("value").inspect(|value| emit!(p, " {value}"));
}

fn verify_constant(op: OpRef<'_>) -> Verdict {
    let (value, ty) = (op.attribute("value"), op.result_type());
    let fits = match value.and_then(Attribute::ty) {
        Some(own) => own.matches(ty),
        None => matches!(value, Some(Attribute::Opaque(_))),
    };
    ensure!(fits, op, TYPE, "the value of this constant must have its type, `{ty}`");
    let has_sign = ty.as_integer().is_some() && !is_signless(ty);
    ensure!(!has_sign, op, TYPE, "an integer constant must be signless, and `{ty}` is not");
    Ok(())
}

fn parse_select(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let uses = p.value_uses()?;
    p.optional_dictionary(op)?;
    let first = p.colon_type()?;
    let (condition, result) =
        if p.eat(SyntaxKind::Comma) { (first, p.ty()?) } else { (Type::I1, first) };
    op.operands = p.resolve_all(&uses, &[condition, result, result], op.span)?;
    op.result_types.push(result);
    Ok(())
}

fn print_select(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ");
    p.values(op.operands.iter().copied());
    p.dictionary(op, &[]);
    p.text(" : ");
    if op.operand_type(0) != Type::I1 {
        emit!(p, "{}, ", op.operand_type(0));
    }
    p.ty(op.result_type());
}

fn verify_select(op: OpRef<'_>) -> Verdict {
    let (condition, result) = (op.operand_type(0), op.result_type());
    let fits = condition == Type::I1
        || (BOOL_PER_ELEMENT.derive)(result).is_some_and(|wanted| wanted.matches(condition));
    ensure!(fits, op, TYPE, "a condition of type `{condition}` cannot choose among `{result}`");
    Ok(())
}

/// Whether the shapes could be the same when the program runs.
pub(super) fn shapes_agree(first: Type, second: Type) -> bool {
    let agree = |(a, b): (&Dimension, &Dimension)| a == b || [a, b].contains(&&Dimension::Dynamic);
    match first.as_shaped().zip(second.as_shaped()) {
        Some(((a, _), (b, _))) => a.len() == b.len() && a.iter().zip(b).all(agree),
        None => true,
    }
}

fn verify_same_shape(op: OpRef<'_>) -> Verdict {
    let (from, to) = (op.operand_type(0), op.result_type());
    let container = |ty: Type| (cast_element(ty) != ty).then(|| std::mem::discriminant(ty.kind()));
    let fits = container(from) == container(to) && shapes_agree(from, to);
    ensure!(fits, op, TYPE, "`{}` keeps the shape, so `{from}` cannot become `{to}`", op.name());
    Ok(())
}

fn verify_elements(op: OpRef<'_>, demand: &str, holds: fn(Type, Type) -> bool) -> Verdict {
    let (from, to) = (cast_element(op.operand_type(0)), cast_element(op.result_type()));
    ensure!(
        holds(from, to),
        op,
        TYPE,
        "`{}` {demand}, so `{from}` cannot become `{to}`",
        op.name()
    );
    verify_same_shape(op)
}

fn verify_widens(op: OpRef<'_>) -> Verdict {
    verify_elements(op, "widens", |from, to| from.width() < to.width())
}

fn verify_narrows(op: OpRef<'_>) -> Verdict {
    verify_elements(op, "narrows", |from, to| from.width() > to.width())
}

fn verify_bitcast(op: OpRef<'_>) -> Verdict {
    verify_elements(op, "keeps the width", |from, to| from.width() == to.width())
}

pub(super) fn verify_index_cast(op: OpRef<'_>) -> Verdict {
    verify_elements(op, "goes between `index` and an integer", |from, to| {
        (from == Type::INDEX) != (to == Type::INDEX)
    })
}

//! The ops of the `affine` dialect that compute an index.

use super::arith::INDEX;
use super::lists::{NUMBERS, verify_list};
use super::prelude::*;
use crate::attributes::affine::AffineMap;

pub(super) const MAP: AttributeKind =
    AttributeKind::Other { description: "an affine map", test: |it| AffineMap::of(it).is_some() };
const EVALUATION: Form = Form::new()
    .attributes(slots![required("map", MAP)])
    .operands(slots![many("inputs", INDEX)])
    .results(slots![one("result", INDEX)])
    .custom(parse_evaluation, print_evaluation)
    .rule(verify_evaluation);
const BASIS: AttributeSlot = required("static_basis", NUMBERS);

ops! {
    APPLY "affine.apply" = EVALUATION;
    MIN "affine.min" = EVALUATION;
    MAX "affine.max" = EVALUATION;
    DELINEARIZE_INDEX "affine.delinearize_index" = Form::new()
        .attributes(slots![BASIS])
        .operands(slots![one("index", INDEX), many("basis", INDEX)])
        .results(slots![many("indices", INDEX)])
        .format("%index into ( list(static_basis=basis) ) attrs : type(indices)")
        .rule(|op| verify_basis(op, op.results.len()));
    LINEARIZE_INDEX "affine.linearize_index" = Form::new()
        .attributes(slots![BASIS, optional("disjoint", AttributeKind::Unit)])
        .operands(slots![many("indices", INDEX), many("basis", INDEX)])
        .results(slots![one("index", INDEX)])
        .format("flag(disjoint=disjoint) [ %indices ] by ( list(static_basis=basis) ) \
            attrs : type(index)")
        .rule(|op| verify_basis(op, op.slot("indices").len()));
}

/// The map of an `affine.apply`, `affine.min` or `affine.max`.
pub fn map_of(op: OpRef<'_>) -> AffineMap {
    op.attribute("map").and_then(AffineMap::of).expect("a verified map")
}

fn parse_evaluation(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let (wanted, map) =
        p.attribute_where("an affine map", |it| Some((AffineMap::of(it)?.dimensions, it.clone())))?;
    op.set("map", map);
    let mut uses = p.enclosed(SyntaxKind::LeftParen, Parser::value_uses)?;
    // The generic form does not tell dimensions from symbols, and neither does MLIR for these two.
    if op.def == &APPLY && uses.len() != wanted {
        let message = format!("the map has {wanted} dimensions, but {} are given", uses.len());
        return Err(p.fail(STRUCTURE, op.span, message));
    }
    if p.at(SyntaxKind::LeftSquare) {
        uses.extend(p.enclosed(SyntaxKind::LeftSquare, Parser::value_uses)?);
    }
    uses.into_iter().for_each(|value| p.add_operand(op, value, Type::INDEX));
    op.result_types.push(Type::INDEX);
    p.optional_dictionary(op)
}

fn print_evaluation(p: &mut Printer<'_>, op: OpRef<'_>) {
    let (dimensions, symbols) = op.operands.split_at(map_of(op).dimensions.min(op.operands.len()));
    op.attribute("map").inspect(|map| emit!(p, " {map}("));
    p.values(dimensions.iter().copied());
    p.text(")");
    if !symbols.is_empty() {
        p.text("[");
        p.values(symbols.iter().copied());
        p.text("]");
    }
    p.dictionary(op, &["map"]);
}

fn verify_evaluation(op: OpRef<'_>) -> Verdict {
    let (map, given) = (map_of(op), op.operands.len());
    let wanted = map.dimensions + map.symbols;
    ensure!(wanted == given, op, STRUCTURE, "the map has {wanted} inputs, but {given} are given");
    ensure!(!map.results.is_empty(), op, ATTRIBUTE, "the map must have a result");
    let fits = map.results.len() == 1 || !op.is(&APPLY);
    ensure!(fits, op, ATTRIBUTE, "the map of `affine.apply` must have one result");
    Ok(())
}

/// The basis has an entry for each of the `indices`, or for each but the first.
fn verify_basis(op: OpRef<'_>, indices: usize) -> Verdict {
    let basis = verify_list(op, "basis", "static_basis")?;
    let fits = indices == basis.len() || indices == basis.len() + 1;
    ensure!(fits, op, STRUCTURE, "a basis of {} does not fit {indices} indices", basis.len());
    let is_positive = basis.iter().filter_map(|it| it.number()).all(|it| it > 0);
    ensure!(is_positive || op.is(&LINEARIZE_INDEX), op, ATTRIBUTE, "the basis must be positive");
    Ok(())
}

//! The syntax and rules of reductions, contractions and outer products.

use super::*;
use crate::attributes::affine::AffineMap;
use crate::attributes::kernel_enums::{IteratorType, Reduction};
use crate::ops::lists::numbers;

/// The loops of a `vector.contract`.
pub struct Contraction {
    /// The length of each loop.
    pub sizes: Vec<Dimension>,
    /// For each operand, the loop that runs along each of its dimensions.
    pub loops: [Vec<usize>; 3],
}

impl Contraction {
    /// There is none unless the maps are permutations that fit the shapes of the operands.
    pub fn of(op: OpRef<'_>) -> Option<Contraction> {
        let count = op.attribute("iterator_types")?.as_array()?.len();
        let maps: &[_; 3] = op.attribute("indexing_maps")?.as_array()?.try_into().ok()?;
        let (mut sizes, mut loops) = (vec![None; count], [const { Vec::new() }; 3]);
        for ((map, loops), ty) in maps.iter().zip(&mut loops).zip(op.operand_types()) {
            let map = AffineMap::of(map).filter(|it| it.dimensions == count)?;
            *loops = map.projection()?.into_iter().collect::<Option<_>>()?;
            let agrees = |(&index, size): (&usize, _)| *sizes[index].get_or_insert(size) == size;
            let shape = shape_of(ty).iter().copied();
            if loops.len() != shape.len() || !loops.iter().zip(shape).all(agrees) {
                return None;
            }
        }
        Some(Contraction { sizes: sizes.into_iter().collect::<Option<_>>()?, loops })
    }
}

fn verify_kind(op: OpRef<'_>) -> Verdict {
    let ty = op.result_type().scalar();
    let fits =
        op.attribute("kind").and_then(Reduction::of).unwrap_or(Reduction::Add).applies_to(ty);
    ensure!(fits, op, TYPE, "this kind of reduction does not apply to `{ty}`");
    Ok(())
}

pub(super) fn verify_reduction(op: OpRef<'_>) -> Verdict {
    let ty = op.operand_type(0);
    ensure!(shape_of(ty).len() <= 1, op, TYPE, "`{ty}` needs a `vector.multi_reduction`");
    verify_kind(op)
}

pub(super) fn verify_multi_reduction(op: OpRef<'_>) -> Verdict {
    let (source, reduced) = (op.operand_type(0), numbers(op, "reduction_dims"));
    let kept = (0..).zip(shape_of(source)).filter(|(index, _)| !reduced.contains(index));
    let kept: Vec<_> = kept.map(|(_, &size)| size).collect();
    let element = source.scalar();
    verify_result(op, if kept.is_empty() { element } else { vector_of(kept, element) })
}

/// The op's own syntax writes each iterator type as a string.
pub(super) fn parse_contraction(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let dictionary = |it: &Attribute| it.as_dictionary().cloned();
    op.attributes = p.attribute_where("a dictionary with the indexing maps", dictionary)?;
    if let Some(written) = op.attributes.get("iterator_types").and_then(Attribute::as_array) {
        let case = |it: &Attribute| match it.as_string().and_then(|it| ITERATOR_TYPE.value(it)) {
            Some(case) => Attribute::Enum(&ITERATOR_TYPE, case),
            None => it.clone(),
        };
        op.set("iterator_types", Attribute::array(written.iter().map(case)));
    }
    let uses = p.value_uses()?;
    p.optional_dictionary(op)?;
    let (lhs, rhs) = parse_type_pair(p)?;
    p.expect_word("into")?;
    let result = p.ty()?;
    op.operands = p.resolve_all(&uses, &[lhs, rhs, result], op.span)?;
    op.result_types.push(result);
    Ok(())
}

fn iterator_types(op: OpRef<'_>) -> impl Iterator<Item = IteratorType> {
    let written = op.attribute("iterator_types").and_then(Attribute::as_array);
    written.unwrap_or_default().iter().filter_map(IteratorType::of)
}

pub(super) fn print_contraction(p: &mut Printer<'_>, op: OpRef<'_>) {
    op.attribute("indexing_maps").inspect(|maps| emit!(p, " {{indexing_maps = {maps}, "));
    p.text("iterator_types = [");
    p.separated(iterator_types(op), |p, it| emit!(p, "\"{}\"", ITERATOR_TYPE.spell(it as u32)));
    p.text("]");
    op.attribute("kind").inspect(|kind| emit!(p, ", kind = {kind}"));
    p.text("}");
    print_operands(p, op);
    p.dictionary(op, &["indexing_maps", "iterator_types", "kind"]);
    emit!(p, " : {}, {} into {}", op.operand_type(0), op.operand_type(1), op.result_type());
}

pub(super) fn verify_contraction(op: OpRef<'_>) -> Verdict {
    let Some(Contraction { loops: [lhs, rhs, result], .. }) = Contraction::of(op) else {
        let message = "each operand needs an indexing map that picks iterators of its sizes";
        return Err(problem(op, ATTRIBUTE, message.to_owned()));
    };
    let is_in_both = |index: usize| lhs.contains(&index) && rhs.contains(&index);
    let mut contracted =
        iterator_types(op).enumerate().filter(|&(_, it)| it == IteratorType::Reduction);
    let fits = contracted.any(|(index, _)| is_in_both(index))
        && result.iter().all(|index| lhs.contains(index) || rhs.contains(index));
    ensure!(fits, op, ATTRIBUTE, "a contraction reduces a dimension that both factors have");
    verify_kind(op)
}

fn outer_product_type(lhs: Type, rhs: Type) -> Type {
    vector_of(shape_of(lhs).iter().chain(shape_of(rhs)).copied(), lhs.scalar())
}

pub(super) fn parse_outer_product(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let uses = p.value_uses()?;
    p.optional_dictionary(op)?;
    let (lhs, rhs) = parse_type_pair(p)?;
    let types = [lhs, rhs, outer_product_type(lhs, rhs)];
    op.operands = p.resolve_all(&uses, &types[..uses.len().clamp(2, 3)], op.span)?;
    op.result_types.push(types[2]);
    Ok(())
}

pub(super) fn print_outer_product(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_operands(p, op);
    p.dictionary(op, &[]);
    emit!(p, " : {}, {}", op.operand_type(0), op.operand_type(1));
}

pub(super) fn verify_outer_product(op: OpRef<'_>) -> Verdict {
    let (lhs, rhs) = (op.operand_type(0), op.operand_type(1));
    let fits = shape_of(lhs).len() == 1 && shape_of(rhs).len() == usize::from(is_vector(rhs));
    ensure!(fits, op, TYPE, "the factors must have one dimension, or the second may be a scalar");
    verify_same_scalar(op, lhs, rhs)?;
    verify_result(op, outer_product_type(lhs, rhs))?;
    verify_kind(op)
}

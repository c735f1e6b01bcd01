//! The syntax and rules of the ops that make vectors and move their lanes.

use spvweld_diagnostics::codes::syntax::LIMIT;
use spvweld_diagnostics::limits::MAX_UNROLLED_LANES;

use super::*;
use crate::ops::lists::{numbers, verify_list};

/// The position that picks no lane, and so gives poison.
const POISON: i64 = -1;

fn lane_count(ty: Type) -> i64 {
    shape_of(ty).iter().map(size).fold(1, i64::saturating_mul)
}

pub(super) fn verify_broadcast(op: OpRef<'_>) -> Verdict {
    let (from, to) = (op.operand_type(0), op.result_type());
    let mut pairs = shape_of(from).iter().rev().zip(shape_of(to).iter().rev());
    let fits = shape_of(from).len() <= shape_of(to).len()
        && pairs.all(|(from, to)| from == to || *from == Dimension::Fixed(1));
    ensure!(fits, op, TYPE, "`{from}` cannot be broadcast to `{to}`");
    verify_same_scalar(op, from, to)
}

pub(super) fn verify_shape_cast(op: OpRef<'_>) -> Verdict {
    let (from, to) = (op.operand_type(0), op.result_type());
    let scalable = |ty| shape_of(ty).iter().filter(|it| it.fixed().is_none()).count();
    let fits = lane_count(from) == lane_count(to) && scalable(from) == scalable(to);
    ensure!(fits, op, TYPE, "`{from}` and `{to}` must have the same number of lanes");
    verify_same_scalar(op, from, to)
}

pub(super) fn verify_bitcast(op: OpRef<'_>) -> Verdict {
    let (from, to) = (op.operand_type(0), op.result_type());
    let rows = |ty| shape_of(ty).split_last().map(|(_, rows)| rows);
    let row_bits = |ty: Type| {
        Some(shape_of(ty).last().map_or(1, size).saturating_mul(ty.scalar().width()?.into()))
    };
    let fits =
        rows(from) == rows(to) && row_bits(from).zip(row_bits(to)).is_none_or(|(a, b)| a == b);
    ensure!(fits, op, TYPE, "`{from}` and `{to}` must have the same rows, of as many bits");
    Ok(())
}

pub(super) fn verify_transpose(op: OpRef<'_>) -> Verdict {
    let (from, order) = (op.operand_type(0), numbers(op, "permutation"));
    let mut sorted = order.clone();
    sorted.sort_unstable();
    let is_permutation = sorted.into_iter().eq(0..shape_of(from).len() as i64);
    ensure!(is_permutation, op, ATTRIBUTE, "the permutation must list each dimension of `{from}`");
    verify_result(op, vector_of(order.iter().map(|&it| shape_of(from)[it as usize]), from.scalar()))
}

/// Checks that the position of an extraction or insertion picks a `part` of the `whole`.
pub(super) fn verify_position(op: OpRef<'_>, whole: Type, part: Type) -> Verdict {
    let position = verify_list(op, "position", "static_position")?;
    let Some((outer, inner)) = shape_of(whole).split_at_checked(position.len()) else {
        return Err(problem(op, TYPE, format!("the position has more entries than `{whole}`")));
    };
    for (index, dimension) in position.iter().zip(outer) {
        let index = index.number().unwrap_or(0);
        let fits = (POISON..size(dimension)).contains(&index);
        ensure!(fits, op, ATTRIBUTE, "the position {index} is outside `{whole}`");
    }
    // MLIR lets a vector of one lane stand for an extracted scalar.
    let is_one_lane =
        op.is(&EXTRACT) && inner.is_empty() && shape_of(part) == [Dimension::Fixed(1)];
    let fits = is_one_lane || inner == shape_of(part) && inner.is_empty() != is_vector(part);
    ensure!(fits, op, TYPE, "this position in `{whole}` does not hold a `{part}`");
    verify_same_scalar(op, whole, part)
}

/// Checks that a slice with these `sizes` lies within the `whole`, from the op's offsets on.
fn verify_slice(op: OpRef<'_>, whole: Type, sizes: &[i64], stride_count: usize) -> Verdict {
    let (offsets, strides) = (numbers(op, "offsets"), numbers(op, "strides"));
    let has_lengths = offsets.len() == sizes.len() && strides.len() == stride_count;
    ensure!(has_lengths, op, ATTRIBUTE, "the lists of the slice have the wrong lengths");
    ensure!(strides.iter().all(|&it| it == 1), op, ATTRIBUTE, "each stride must be 1");
    let is_inside = |((&offset, &length), dimension): ((&i64, &i64), _)| {
        offset >= 0 && length > 0 && offset.saturating_add(length) <= size(dimension)
    };
    let fits = sizes.len() <= shape_of(whole).len()
        && offsets.iter().zip(sizes).zip(shape_of(whole)).all(is_inside);
    ensure!(fits, op, ATTRIBUTE, "the slice must lie within `{whole}`");
    Ok(())
}

pub(super) fn verify_extracted_slice(op: OpRef<'_>) -> Verdict {
    let (whole, sizes) = (op.operand_type(0), numbers(op, "sizes"));
    verify_slice(op, whole, &sizes, sizes.len())?;
    let shape = shape_of(whole).iter().enumerate().map(|(index, &old)| match sizes.get(index) {
        Some(&length) if length != size(&old) => Dimension::Fixed(length as u64),
        _ => old,
    });
    verify_result(op, vector_of(shape, whole.scalar()))
}

pub(super) fn verify_inserted_slice(op: OpRef<'_>) -> Verdict {
    let (part, whole) = (op.operand_type(0), op.operand_type(1));
    let mut sizes = vec![1; shape_of(whole).len().saturating_sub(shape_of(part).len())];
    sizes.extend(shape_of(part).iter().map(size));
    verify_slice(op, whole, &sizes, shape_of(part).len())?;
    verify_same_scalar(op, part, whole)
}

/// `ty` with `rows` for its first dimension.
fn with_rows(ty: Type, rows: usize) -> Type {
    let inner = shape_of(ty).iter().copied().skip(1);
    vector_of([Dimension::Fixed(rows as u64)].into_iter().chain(inner), ty.scalar())
}

pub(super) fn parse_shuffle(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let uses = p.value_uses()?;
    let mask = p.enclosed(SyntaxKind::LeftSquare, |p| p.list_entries(None))?;
    let rows = if let Attribute::DenseArray(mask) = &mask { mask.bits.len() } else { 0 };
    op.set("mask", mask);
    p.optional_dictionary(op)?;
    let (first, second) = parse_type_pair(p)?;
    op.operands = p.resolve_all(&uses, &[first, second], op.span)?;
    op.result_types.push(with_rows(first, rows));
    Ok(())
}

pub(super) fn print_shuffle(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_operands(p, op);
    emit!(p, " [{}]", list(&numbers(op, "mask")));
    p.dictionary(op, &["mask"]);
    emit!(p, " : {}, {}", op.operand_type(0), op.operand_type(1));
}

pub(super) fn verify_shuffle(op: OpRef<'_>) -> Verdict {
    let (first, second, mask) = (op.operand_type(0), op.operand_type(1), numbers(op, "mask"));
    let fits = shape_of(first).get(1..) == shape_of(second).get(1..);
    ensure!(fits, op, TYPE, "`{first}` and `{second}` may differ only in their first dimension");
    verify_same_scalar(op, first, second)?;
    let [left, right] = [first, second].map(|ty| shape_of(ty).first().map_or(1, size));
    let rows = left.saturating_add(right);
    let fits = !mask.is_empty() && mask.iter().all(|it| (POISON..rows).contains(it));
    ensure!(fits, op, ATTRIBUTE, "the mask must pick among the {rows} entries of the operands");
    verify_result(op, with_rows(first, mask.len()))
}

/// Checks that the rows of `whole` are twice as long as those of `half`.
pub(super) fn verify_halves(op: OpRef<'_>, whole: Type, half: Type) -> Verdict {
    let mut doubled = shape_of(half).to_vec();
    match doubled.last_mut() {
        Some(Dimension::Fixed(it) | Dimension::Scalable(it)) => *it = it.saturating_mul(2),
        _ => doubled.push(Dimension::Fixed(2)),
    }
    let fits = doubled == shape_of(whole);
    ensure!(fits, op, TYPE, "the rows of `{whole}` must be twice as long as those of `{half}`");
    verify_same_scalar(op, whole, half)
}

pub(super) fn verify_element_count(op: OpRef<'_>, ty: Type, count: usize) -> Verdict {
    ensure!(lane_count(ty) == count as i64, op, TYPE, "`{ty}` does not have {count} elements");
    Ok(())
}

pub(super) fn parse_to_elements(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let source = p.value_use()?;
    p.optional_dictionary(op)?;
    let ty = p.colon_type()?;
    p.add_operand(op, source, ty);
    if lane_count(ty) as u64 > MAX_UNROLLED_LANES {
        let message = format!("`{ty}` has more than {MAX_UNROLLED_LANES} elements");
        return Err(p.fail(LIMIT, op.span, message));
    }
    op.result_types.extend((0..lane_count(ty)).map(|_| ty.scalar()));
    Ok(())
}

pub(super) fn print_to_elements(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_operands(p, op);
    p.dictionary(op, &[]);
    p.colon_type(op.operand_type(0));
}

/// A mask has a bound for each dimension, and one if it has no dimensions.
pub(super) fn verify_bound_count(op: OpRef<'_>, given: usize) -> Verdict {
    let wanted = shape_of(op.result_type()).len().max(1);
    ensure!(given == wanted, op, STRUCTURE, "the mask needs {wanted} bounds, not {given}");
    Ok(())
}

pub(super) fn verify_constant_mask(op: OpRef<'_>) -> Verdict {
    let (bounds, ty) = (numbers(op, "mask_dim_sizes"), op.result_type());
    verify_bound_count(op, bounds.len())?;
    let sizes = shape_of(ty).iter().map(size).chain([1]);
    let fits = bounds.iter().zip(sizes).all(|(bound, size)| (0..=size).contains(bound));
    ensure!(fits, op, ATTRIBUTE, "the bounds must lie within `{ty}`");
    let is_consistent = !bounds.contains(&0) || bounds.iter().all(|&it| it == 0);
    ensure!(is_consistent, op, ATTRIBUTE, "if one bound is zero, all must be");
    Ok(())
}

//! The rules of the ops that give another view of the same memory.

use super::{element_of, shape_of, verify_same_element};
use crate::ops::lists::{Entry, verify_list};
use crate::ops::prelude::*;
use crate::types::Dimension;

/// The slot and the attribute of the offsets, of the sizes and of the strides.
pub const VIEW_LISTS: [(&str, &str); 3] =
    [("offsets", "static_offsets"), ("sizes", "static_sizes"), ("strides", "static_strides")];

fn verify_lengths(op: OpRef<'_>, lengths: [usize; 3]) -> Verdict {
    for ((slot, attribute), wanted) in VIEW_LISTS.into_iter().zip(lengths) {
        let fits = verify_list(op, slot, attribute)?.len() == wanted;
        ensure!(fits, op, STRUCTURE, "the number of {slot} must be {wanted}");
    }
    verify_same_element(op)
}

pub(super) fn verify_reinterpretation(op: OpRef<'_>) -> Verdict {
    let rank = shape_of(op.result_type()).len();
    verify_lengths(op, [1, rank, rank])
}

pub(super) fn verify_subview(op: OpRef<'_>) -> Verdict {
    ensure!(op.operand_type(0).as_shaped().is_some(), op, TYPE, "the source must have a rank");
    verify_lengths(op, [shape_of(op.operand_type(0)).len(); 3])?;
    let (sizes, ty) = (verify_list(op, "sizes", "static_sizes")?, op.result_type());
    let fits = kept_dimensions(&sizes, ty).is_some();
    ensure!(fits, op, TYPE, "`{ty}` must have the sizes of the subview, less any that are 1");
    Ok(())
}

/// Which dimensions of a subview with these `sizes` its `result` has. It may lack any of size 1.
pub fn kept_dimensions(sizes: &[Entry], result: Type) -> Option<Vec<usize>> {
    let (shape, mut kept) = (shape_of(result), Vec::new());
    for (dimension, size) in sizes.iter().enumerate() {
        let written = size.number().map_or(Dimension::Dynamic, |it| Dimension::Fixed(it as u64));
        if shape.get(kept.len()) == Some(&written) {
            kept.push(dimension);
        } else if written != Dimension::Fixed(1) {
            return None;
        }
    }
    (kept.len() == shape.len()).then_some(kept)
}

/// For each dimension of the collapsed memref, the dimensions of the expanded one that it covers.
pub fn reassociation(op: OpRef<'_>) -> Vec<Vec<usize>> {
    let dimensions = |group: &Attribute| {
        let group = group.as_array().unwrap_or_default().iter();
        group.filter_map(|it| Some(it.as_integer()? as usize)).collect()
    };
    let groups = op.attribute("reassociation").and_then(Attribute::as_array);
    groups.unwrap_or_default().iter().map(dimensions).collect()
}

pub(super) fn verify_reshape(op: OpRef<'_>, expanded: Type, collapsed: Type) -> Verdict {
    let (groups, long, short) = (reassociation(op), shape_of(expanded), shape_of(collapsed));
    let is_partition = match short {
        [] => groups.is_empty() && expanded.element_count() == Some(1),
        _ => groups.len() == short.len() && groups.concat().into_iter().eq(0..long.len()),
    };
    ensure!(
        is_partition,
        op,
        ATTRIBUTE,
        "there must be a group for each dimension of `{collapsed}`, and together they must list \
         those of `{expanded}` in order"
    );
    for (group, size) in groups.iter().zip(short) {
        let product = group.iter().try_fold(1u64, |all, &it| all.checked_mul(long[it].fixed()?));
        ensure!(
            product == size.fixed(),
            op,
            TYPE,
            "`{expanded}` does not collapse to `{collapsed}`"
        );
    }
    verify_same_element(op)
}

pub(super) fn verify_expansion(op: OpRef<'_>) -> Verdict {
    let (sizes, ty) = (verify_list(op, "sizes", "static_output_shape")?, op.result_type());
    let agrees = |(entry, size): (&Entry, &Dimension)| {
        size.fixed().is_none_or(|size| entry.number() == Some(size as i64))
    };
    let fits = sizes.len() == shape_of(ty).len() && sizes.iter().zip(shape_of(ty)).all(agrees);
    ensure!(fits, op, TYPE, "`output_shape` must be the shape of `{ty}`");
    verify_reshape(op, ty, op.operand_type(0))
}

pub(super) fn verify_view_of_bytes(op: OpRef<'_>) -> Verdict {
    let source = op.operand_type(0);
    let is_bytes =
        shape_of(source).len() == 1 && element_of(source).is_some_and(|it| it.matches(Type::I8));
    ensure!(is_bytes, op, TYPE, "the source must be one row of `i8`, and `{source}` is not");
    super::verify_allocation(op)
}

pub(super) fn verify_metadata(op: OpRef<'_>) -> Verdict {
    let (source, base) = (op.operand_type(0), op.result_type());
    let fits = op.results.len() == 2 + 2 * shape_of(source).len()
        && shape_of(base).is_empty()
        && element_of(base) == element_of(source);
    ensure!(fits, op, TYPE, "the results are the base, offset, sizes and strides of `{source}`");
    Ok(())
}

pub(super) fn parse_metadata(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let (source, ty) = (p.value_use()?, p.colon_type()?);
    p.add_operand(op, source, ty);
    p.expect(SyntaxKind::Arrow)?;
    op.result_types.extend(p.types()?);
    p.optional_dictionary(op)
}

pub(super) fn print_metadata(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ");
    p.value(op.operands[0]);
    emit!(p, " : {} -> ", op.operand_type(0));
    p.types_of(op.results.iter());
    p.dictionary(op, &[]);
}

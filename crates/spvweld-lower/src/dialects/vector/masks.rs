//! Makes masks, and hands the mask of a `vector.mask` to the op inside it.

use spvweld_ir::ops::lists::numbers;

use super::*;

/// A lane is on if it is below the bound in each dimension.
pub(super) fn lower_creation(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let mut bounds: Vec<_> =
        numbers(l.op(op), "mask_dim_sizes").into_iter().map(Index::constant).collect();
    for operand in l.op(op).operands.clone() {
        bounds.push(l.index(operand)?);
    }
    let sizes = sizes_of(l, l.op(op).result_type())?;
    l.spend(sizes.iter().product())?;
    let mut lanes = vec![Guard::Always];
    for (bound, size) in bounds.into_iter().zip(sizes.into_iter().chain([1])) {
        let own: Vec<_> =
            (0..size as i64).map(|it| l.is_below(Index::constant(it), bound, true)).collect();
        let pairs = lanes.iter().flat_map(|&outer| own.iter().map(move |&own| (outer, own)));
        lanes = pairs.map(|(outer, own)| l.both(outer, own)).collect();
    }
    give_lanes(l, op, |l, lane| Lane::Scalar(l.guard_value(lanes[lane])))
}

/// The mask of the `vector.mask` around `op`, if there is one. It has to have these `sizes`.
pub(super) fn mask_around(
    l: &mut Lowering<'_>,
    op: OpId,
    sizes: &[usize],
) -> Lowered<Option<ValueId>> {
    let Some(masking) = l.op(op).parent_op().filter(|it| it.is(&MASK)).map(|it| it.id) else {
        return Ok(None);
    };
    let ty = l.op(masking).operand_type(0);
    let found = sizes_of(l, ty)?;
    if *found != *sizes && !(sizes.is_empty() && *found == [1]) {
        refuse!("`{ty}` does not have the shape of what it masks");
    }
    l.operand(masking, 0).map(Some)
}

/// The op inside finds the mask by itself. What is left to do is to fill the lanes that are off.
pub(super) fn lower_masking(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let inside: Vec<_> = l.op(op).children().map(|it| it.id).collect();
    let (mask, fallback) = (l.operand(op, 0)?, operand_in(l, op, "fallback")?);
    if fallback.is_some() {
        let is_in_order = |it: Transfer| it.in_memory_order().into_iter().eq(0..it.along.len());
        let masked = l.op(inside[0]);
        if shape_of(l.op(op).operand_type(0)) != shape_of(l.op(op).result_type())
            || masked.is(&TRANSFER_READ)
                && !Transfer::of(masked, masked.result_type()).is_some_and(is_in_order)
        {
            refuse!("the lanes of its mask are not those of its result");
        }
    }
    if let [masked, _] = *inside {
        l.apply_rule(masked)?;
    }
    let mut results = l.operands_from(inside[inside.len() - 1], 0)?;
    if let Some(fallback) = fallback {
        let computed = results[0];
        results[0] = l.build_pieces(l.type_of(computed), |l, index, _| {
            let [is_on, on, off] = [mask, computed, fallback].map(|it| l.piece(it, index));
            Ok(l.select(is_on, on, off))
        })?;
    }
    l.give(op, &results)
}

//! The `vector` dialect. Each op is written out lane by lane, or piece by piece, for any shape.

mod access;
mod bitcast;
mod masks;
mod reductions;
mod shapes;

use smallvec::SmallVec;
use spvweld_ir::ops::vector::*;

use super::prelude::*;

pub(super) static RULES: Rules = &[
    (&BROADCAST, shapes::lower_broadcast),
    (&SHAPE_CAST, shapes::lower_shape_cast),
    (&TRANSPOSE, shapes::lower_transpose),
    (&EXTRACT, shapes::lower_extract),
    (&INSERT, shapes::lower_insert),
    (&EXTRACT_STRIDED_SLICE, shapes::lower_extracted_slice),
    (&INSERT_STRIDED_SLICE, shapes::lower_inserted_slice),
    (&SHUFFLE, shapes::lower_shuffle),
    (&INTERLEAVE, shapes::lower_interleave),
    (&DEINTERLEAVE, shapes::lower_deinterleave),
    (&FROM_ELEMENTS, shapes::lower_from_elements),
    (&TO_ELEMENTS, shapes::lower_to_elements),
    (&STEP, shapes::lower_step),
    (&BITCAST, bitcast::lower),
    (&CREATE_MASK, masks::lower_creation),
    (&CONSTANT_MASK, masks::lower_creation),
    (&MASK, masks::lower_masking),
    (&FMA, super::math::lower_fma),
    (&REDUCTION, reductions::lower_reduction),
    (&MULTI_REDUCTION, reductions::lower_reduction),
    (&CONTRACT, reductions::lower_contraction),
    (&OUTERPRODUCT, reductions::lower_outer_product),
    (&LOAD, access::lower_read),
    (&MASKEDLOAD, access::lower_read),
    (&EXPANDLOAD, access::lower_read),
    (&GATHER, access::lower_read),
    (&TRANSFER_READ, access::lower_read),
    (&STORE, access::lower_write),
    (&MASKEDSTORE, access::lower_write),
    (&COMPRESSSTORE, access::lower_write),
    (&SCATTER, access::lower_write),
    (&TRANSFER_WRITE, access::lower_write),
    (&TYPE_CAST, super::memref::lower_type_cast),
];

/// A number for each dimension.
type Sizes = SmallVec<[usize; 4]>;

/// The dimensions of a vector that can be lowered. A scalar has none.
fn sizes_of(l: &Lowering<'_>, ty: Type) -> Lowered<Sizes> {
    l.types.convert(ty)?;
    Ok(shape_of(ty).iter().filter_map(|size| Some(size.fixed()? as usize)).collect())
}

/// How many lanes lie between neighbours along each dimension, in row-major order.
fn strides_of(sizes: &[usize]) -> Sizes {
    let mut strides = Sizes::from_elem(1, sizes.len());
    for dimension in (1..sizes.len()).rev() {
        strides[dimension - 1] = strides[dimension] * sizes[dimension];
    }
    strides
}

/// The lanes that nested loops visit, each loop with its length and its stride.
fn strided_lanes(loops: impl IntoIterator<Item = (usize, usize)>) -> SmallVec<[usize; 16]> {
    loops.into_iter().fold(smallvec::smallvec![0], |starts, (length, stride)| {
        starts.iter().flat_map(|&start| (0..length).map(move |it| start + it * stride)).collect()
    })
}

/// The lowered operand in the slot `name` of `op`, if that has one.
fn operand_in(l: &mut Lowering<'_>, op: OpId, name: &str) -> Lowered<Option<ValueId>> {
    let has_slot = l.op(op).def.form.operands.iter().any(|slot| slot.name == name);
    let operand = has_slot.then(|| l.op(op).slot(name).first().copied()).flatten();
    operand.map(|it| l.value(it)).transpose()
}

/// Ends the rule of an op with one result, where `lane` says what goes in each lane of that.
fn give_lanes(
    l: &mut Lowering<'_>,
    op: OpId,
    lane: impl FnMut(&mut Lowering<'_>, usize) -> Lane,
) -> Lowered {
    let result = l.build_lanes(l.types.convert(l.op(op).result_type())?, lane)?;
    l.give(op, &[result])
}

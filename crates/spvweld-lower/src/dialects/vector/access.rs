//! Loads, stores and transfers of vectors.
//!
//! Each goes element by element, since Vulkan cannot cast a pointer to a scalar to one to a vector.
//! An element that is masked off or out of bounds is behind a branch, so that it is never touched.

use super::masks::mask_around;
use super::*;
use crate::dialects::memref::{Elements, View};

/// The elements that an op reads or writes, in the order of its mask.
struct Access {
    elements: Elements,
    places: Vec<(Index, Guard)>,
    /// The dimensions of the vector, without those of a vector that is the memref's element.
    sizes: Sizes,
    /// The dimensions among those that do not repeat, in the order of the `places`.
    order: Vec<usize>,
    /// The lanes of one element.
    lanes: usize,
}

impl Access {
    fn of(l: &mut Lowering<'_>, op: OpId, vector: Type) -> Lowered<Access> {
        let (view, elements, first) = Elements::named_by(l, op)?;
        let (mut sizes, element) = (sizes_of(l, vector)?, view.element_type());
        let inner = sizes_of(l, element)?;
        if element.scalar() != vector.scalar() || !sizes.ends_with(&inner) {
            refuse!("`{vector}` is not made of the memref's `{element}`");
        }
        sizes.truncate(sizes.len() - inner.len());
        l.spend(sizes.iter().product())?;
        let order = (0..sizes.len()).collect();
        let mut access =
            Access { elements, places: Vec::new(), sizes, order, lanes: inner.iter().product() };
        let def = l.op(op).def;
        if [&GATHER, &SCATTER, &EXPANDLOAD, &COMPRESSSTORE].contains(&def) {
            access.places = access.indexed_places(l, op, &view, first)?;
        } else if let Some(transfer) = Transfer::of(l.op(op), vector) {
            access.order = transfer.in_memory_order();
            access.places = access.strided_places(l, op, &view, first, &transfer)?;
        } else {
            refuse!("`{vector}` has more dimensions than the memref");
        }
        let mask_sizes: Sizes = access.order.iter().map(|&it| access.sizes[it]).collect();
        for mask in
            [operand_in(l, op, "mask")?, mask_around(l, op, &mask_sizes)?].into_iter().flatten()
        {
            for (lane, (_, guard)) in access.places.iter_mut().enumerate() {
                let is_on = l.lane_value(mask, lane);
                *guard = l.both(*guard, l.guard(is_on));
            }
        }
        Ok(access)
    }

    fn strided_places(
        &self,
        l: &mut Lowering<'_>,
        op: OpId,
        view: &View,
        first: Index,
        transfer: &Transfer,
    ) -> Lowered<Vec<(Index, Guard)>> {
        let mut places = vec![(first, Guard::Always)];
        for &own in &self.order {
            let dimension = transfer.along[own].expect("a dimension that does not repeat");
            let bounds = match may_leave_bounds(l, op, own) {
                true => {
                    Some((l.index(l.op(op).slot("indices")[dimension])?, view.size(dimension)?))
                }
                false => None,
            };
            let stride = view.stride(dimension)?;
            let step = |count| {
                let guard = bounds.map(|(start, size)| l.is_below(start.plus(count), size, false));
                (l.index_product(Index::constant(count), stride), guard.unwrap_or(Guard::Always))
            };
            let steps: SmallVec<[_; 4]> = (0..self.sizes[own] as i64).map(step).collect();
            let pairs =
                places.iter().flat_map(|&outer| steps.iter().map(move |&step| (outer, step)));
            places = pairs.map(|(a, b)| (l.index_sum(a.0, b.0), l.both(a.1, b.1))).collect();
        }
        Ok(places)
    }

    /// The places along the last dimension that the op's offsets name. Without offsets, each lane
    /// that is on has the place after that of the one before.
    fn indexed_places(
        &self,
        l: &mut Lowering<'_>,
        op: OpId,
        view: &View,
        first: Index,
    ) -> Lowered<Vec<(Index, Guard)>> {
        let stride =
            view.rank().checked_sub(1).map_or(Ok(Index::constant(1)), |it| view.stride(it))?;
        let has_offsets = l.op(op).is(&GATHER) || l.op(op).is(&SCATTER);
        let source = l.op(op).slot(if has_offsets { "offsets" } else { "mask" })[0];
        let (from, to) =
            (l.types.number(l.type_of(source).scalar())?, l.types.number(Type::INDEX)?);
        let sign = if has_offsets { Sign::of_type(l.type_of(source)) } else { Sign::Unsigned };
        let (source, mut start) = (l.value(source)?, first);
        let place = |lane| {
            let count = l.lane_value(source, lane);
            let count = l.resize(from, to, count, sign);
            let moved = l.index_after(start, Index::variable(count), stride);
            (if has_offsets { moved } else { std::mem::replace(&mut start, moved) }, Guard::Always)
        };
        Ok((0..self.sizes.iter().product()).map(place).collect())
    }

    /// The element with this `number` among those of a lowered `vector`.
    fn element_of(&self, l: &mut Lowering<'_>, vector: ValueId, number: usize) -> Lowered<ValueId> {
        l.build_lanes(self.elements.ty, |l, lane| l.lane(vector, number * self.lanes + lane))
    }
}

/// Only a transfer has bounds to keep to, unless it promises to be within them.
fn may_leave_bounds(l: &Lowering<'_>, op: OpId, dimension: usize) -> bool {
    let op = l.op(op);
    let promise =
        op.attribute("in_bounds").and_then(|it| it.as_array()?.get(dimension)?.as_integer());
    (op.is(&TRANSFER_READ) || op.is(&TRANSFER_WRITE)) && promise.unwrap_or(0) == 0
}

pub(super) fn lower_read(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let access = Access::of(l, op, l.op(op).result_type())?;
    let (padding, fallback) = (operand_in(l, op, "padding")?, operand_in(l, op, "fallback")?);
    let mut values = Values::new();
    for (number, &(place, guard)) in access.places.iter().enumerate() {
        let read = |l: &mut Lowering<'_>, is_on: bool| match (padding, fallback) {
            _ if is_on => access.elements.load(l, place),
            (Some(padding), _) => Ok(padding),
            (_, Some(fallback)) => access.element_of(l, fallback, number),
            _ => Ok(l.poison(access.elements.ty)),
        };
        values.push(match guard {
            Guard::When(condition) => l.choose(condition, 2, &[access.elements.ty], |l, arm| {
                read(l, arm == 0).map(|value| Values::from_slice(&[value]))
            })?[0],
            known => read(l, matches!(known, Guard::Always))?,
        });
    }
    let strides = strides_of(&access.order.iter().map(|&it| access.sizes[it]).collect::<Sizes>());
    let stride = |own| access.order.iter().position(|&it| it == own).map_or(0, |it| strides[it]);
    let numbers =
        strided_lanes(access.sizes.iter().enumerate().map(|(own, &size)| (size, stride(own))));
    give_lanes(l, op, |l, lane| l.lane(values[numbers[lane / access.lanes]], lane % access.lanes))
}

pub(super) fn lower_write(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let vector = l.op(op).slot("value")[0];
    let (access, vector) = (Access::of(l, op, l.type_of(vector))?, l.value(vector)?);
    let strides = strides_of(&access.sizes);
    let numbers = strided_lanes(access.order.iter().map(|&it| (access.sizes[it], strides[it])));
    for (&(place, guard), number) in access.places.iter().zip(numbers) {
        let write = |l: &mut Lowering<'_>| {
            let value = access.element_of(l, vector, number)?;
            access.elements.store(l, place, value)
        };
        match guard {
            Guard::Never => {}
            Guard::Always => write(l)?,
            Guard::When(it) => _ = l.choose(it, 1, &[], |l, _| write(l).map(|()| Values::new()))?,
        }
    }
    Ok(())
}

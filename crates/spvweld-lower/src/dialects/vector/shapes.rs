//! The ops that only move lanes.

use spvweld_ir::ops::lists::{entries, numbers};

use super::*;

/// Ends the rule of an op whose result has the lanes of its operand that `loops` visit.
fn give_strided(
    l: &mut Lowering<'_>,
    op: OpId,
    first: usize,
    loops: impl IntoIterator<Item = (usize, usize)>,
) -> Lowered {
    let (source, lanes) = (l.operand(op, 0)?, strided_lanes(loops));
    give_lanes(l, op, |l, lane| l.lane(source, first + lanes[lane]))
}

/// The sizes of the first operand and of the result.
fn both_sizes(l: &Lowering<'_>, op: OpId) -> Lowered<(Sizes, Sizes)> {
    Ok((sizes_of(l, l.op(op).operand_type(0))?, sizes_of(l, l.op(op).result_type())?))
}

pub(super) fn lower_broadcast(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (from, to) = both_sizes(l, op)?;
    let own = from.iter().zip(strides_of(&from)).map(|(&size, it)| if size == 1 { 0 } else { it });
    let strides = std::iter::repeat_n(0, to.len() - from.len()).chain(own);
    give_strided(l, op, 0, to.into_iter().zip(strides))
}

pub(super) fn lower_shape_cast(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let source = l.operand(op, 0)?;
    give_lanes(l, op, |l, lane| l.lane(source, lane))
}

pub(super) fn lower_transpose(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (from, to) = both_sizes(l, op)?;
    let (strides, order) = (strides_of(&from), numbers(l.op(op), "permutation"));
    give_strided(l, op, 0, to.into_iter().zip(order.into_iter().map(|it| strides[it as usize])))
}

/// The first lane of the slice that `op` names in a vector with these `strides`.
fn slice_start(l: &Lowering<'_>, op: OpId, strides: &[usize]) -> usize {
    numbers(l.op(op), "offsets").iter().zip(strides).map(|(&it, stride)| it as usize * stride).sum()
}

pub(super) fn lower_extracted_slice(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (from, to) = both_sizes(l, op)?;
    let strides = strides_of(&from);
    give_strided(l, op, slice_start(l, op, &strides), to.into_iter().zip(strides))
}

pub(super) fn lower_inserted_slice(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (from, to) = both_sizes(l, op)?;
    let (part, whole, strides) = (l.operand(op, 0)?, l.operand(op, 1)?, strides_of(&to));
    let (first, inner) = (slice_start(l, op, &strides), &strides[to.len() - from.len()..]);
    let covered = strided_lanes(from.into_iter().zip(inner.iter().copied()));
    give_lanes(l, op, |l, lane| match covered.binary_search(&lane.wrapping_sub(first)) {
        Ok(index) => l.lane(part, index),
        Err(_) => l.lane(whole, lane),
    })
}

/// The part of a vector that an extraction or insertion names.
struct Part {
    /// Which it is, of `count` parts in a row. `None` is a position that gives poison.
    number: Option<Index>,
    count: usize,
    lanes: usize,
}

impl Part {
    fn of(l: &mut Lowering<'_>, op: OpId, whole: Type) -> Lowered<Part> {
        let (sizes, position) =
            (sizes_of(l, whole)?, entries(l.op(op), "position", "static_position"));
        let (outer, inner) = sizes.split_at(position.len());
        let mut number = Some(Index::ZERO);
        for (entry, &size) in position.into_iter().zip(outer) {
            let (index, size) = (l.index_of_entry(entry)?, size as i64);
            let is_inside = index.known().is_none_or(|it| (0..size).contains(&it));
            number = number.filter(|_| is_inside).map(|number| match size {
                1 => number,
                _ => l.index_after(index, number, Index::constant(size)),
            });
        }
        Ok(Part { number, count: outer.iter().product(), lanes: inner.iter().product() })
    }

    /// The index for an instruction that takes one lane of `vector`, if the part is such a lane.
    /// A position of -1 only gives poison, but the instruction is undefined for it.
    fn component(&self, l: &mut Lowering<'_>, vector: ValueId, number: ValueId) -> Option<ValueId> {
        let last = self.count as i64 - 1;
        (self.lanes == 1 && l.type_of(vector).as_vector().is_some()).then(|| {
            if self.count.is_power_of_two() {
                return l.apply_integer(&spirv::BITWISE_AND, number, last);
            }
            let is_inside = l.apply_integer(&spirv::U_LESS_THAN_EQUAL, number, last);
            let first = l.integer(l.type_of(number), 0);
            l.select(is_inside, number, first)
        })
    }

    /// For each part, whether it is the one with this `number`.
    fn tests(&self, l: &mut Lowering<'_>, number: ValueId) -> Lowered<Values> {
        l.spend(self.count * self.lanes)?;
        Ok((0..self.count).map(|it| l.apply_integer(&spirv::I_EQUAL, number, it as i64)).collect())
    }
}

fn give_poison(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let value = l.poison(l.types.convert(l.op(op).result_type())?);
    l.give(op, &[value])
}

pub(super) fn lower_extract(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (whole, part) = (l.operand(op, 0)?, Part::of(l, op, l.op(op).operand_type(0))?);
    let Some(number) = part.number else { return give_poison(l, op) };
    if let Some(known) = number.known() {
        return give_lanes(l, op, |l, lane| l.lane(whole, known as usize * part.lanes + lane));
    }
    let (ty, number) = (l.types.convert(l.op(op).result_type())?, l.index_value(number));
    if let Some(component) = part.component(l, whole, number) {
        let result = l.out.value(&spirv::VECTOR_EXTRACT_DYNAMIC, &[whole, component], ty);
        return l.give(op, &[result]);
    }
    let tests = part.tests(l, number)?;
    let result = l.build_pieces(ty, |l, _, lanes| {
        let candidate = |l: &mut Lowering<'_>, number: usize| {
            let first = number * part.lanes + lanes.start;
            l.build_lanes(pieces_of(ty).0, |l, lane| l.lane(whole, first + lane))
        };
        (1..part.count).try_fold(candidate(l, 0)?, |chosen, number| {
            let next = candidate(l, number)?;
            Ok(l.select_piece(tests[number], next, chosen))
        })
    })?;
    l.give(op, &[result])
}

pub(super) fn lower_insert(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (value, whole) = (l.operand(op, 0)?, l.operand(op, 1)?);
    let part = Part::of(l, op, l.op(op).result_type())?;
    let Some(number) = part.number else { return give_poison(l, op) };
    if let Some(known) = number.known() {
        return give_lanes(l, op, |l, lane| match lane / part.lanes == known as usize {
            true => l.lane(value, lane % part.lanes),
            false => l.lane(whole, lane),
        });
    }
    let (ty, number) = (l.type_of(whole), l.index_value(number));
    if let Some(component) = part.component(l, whole, number) {
        let result = l.out.value(&spirv::VECTOR_INSERT_DYNAMIC, &[whole, value, component], ty);
        return l.give(op, &[result]);
    }
    let (tests, piece) = (part.tests(l, number)?, pieces_of(ty).0);
    let result = l.build_pieces(ty, |l, index, lanes| {
        let test =
            |_: &mut Lowering<'_>, lane| Lane::Scalar(tests[(lanes.start + lane) / part.lanes]);
        let is_new = l.build_lanes(piece.with_scalar(Type::I1), test)?;
        let new =
            l.build_lanes(piece, |l, lane| l.lane(value, (lanes.start + lane) % part.lanes))?;
        let old = l.piece(whole, index);
        Ok(l.select(is_new, new, old))
    })?;
    l.give(op, &[result])
}

pub(super) fn lower_shuffle(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (sources, sizes) = (l.operands_from(op, 0)?, sizes_of(l, l.op(op).operand_type(0))?);
    let (rows, row) = (sizes.first().map_or(1, |&it| it), sizes.iter().skip(1).product::<usize>());
    let mask = numbers(l.op(op), "mask");
    give_lanes(l, op, |l, lane| match usize::try_from(mask[lane / row]) {
        Ok(picked) if picked < rows => l.lane(sources[0], picked * row + lane % row),
        Ok(picked) => l.lane(sources[1], (picked - rows) * row + lane % row),
        Err(_) => Lane::Poison,
    })
}

pub(super) fn lower_interleave(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let sources = l.operands_from(op, 0)?;
    give_lanes(l, op, |l, lane| l.lane(sources[lane % 2], lane / 2))
}

pub(super) fn lower_deinterleave(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (source, ty) = (l.operand(op, 0)?, l.types.convert(l.op(op).result_type())?);
    let [even, odd] =
        [0, 1].map(|side| l.build_lanes(ty, |l, lane| l.lane(source, 2 * lane + side)));
    l.give(op, &[even?, odd?])
}

pub(super) fn lower_from_elements(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let elements = l.operands_from(op, 0)?;
    give_lanes(l, op, |_, lane| Lane::Scalar(elements[lane]))
}

pub(super) fn lower_to_elements(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let source = l.operand(op, 0)?;
    let elements: Values = (0..l.op(op).results.len()).map(|it| l.lane_value(source, it)).collect();
    l.give(op, &elements)
}

pub(super) fn lower_step(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let ty = l.types.convert(l.op(op).result_type())?;
    let result = l.build_pieces(ty, |l, _, lanes| {
        Ok(l.constant(pieces_of(ty).0, lanes.map(|lane| lane as u64).collect()))
    })?;
    l.give(op, &[result])
}

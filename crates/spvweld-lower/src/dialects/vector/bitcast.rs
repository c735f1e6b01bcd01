//! `vector.bitcast`. As in memory, the lanes with low numbers have the low bits.

use super::*;
use crate::types::with_lanes;

pub(super) fn lower(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (written, result) = (l.op(op).operand_type(0), l.op(op).result_type());
    let (source, ty) = (l.operand(op, 0)?, l.types.convert(result)?);
    let (from, to) = (l.types.bits(written.scalar())?, l.types.bits(result.scalar())?);
    let [given, wanted] = [written, result].map(|it| it.element_count().unwrap_or(1) as usize);
    if given * from.width() as usize != wanted * to.width() as usize {
        refuse!("an `index` has {} bits here, not 64", scalar_width(l.types.options.index));
    }
    if from.source == to.source {
        return l.give(op, &[source]);
    }
    let is_exact = !from.is_emulated() && !to.is_emulated();
    if is_exact && !l.types.is_unrolled(written) && !l.types.is_unrolled(result) {
        let cast = l.out.value(&spirv::BITCAST, &[source], ty);
        return l.give(op, &[cast]);
    }
    // Each group is one lane of the wider type.
    let groups = given.min(wanted);
    let (inputs, outputs) = (given / groups, wanted / groups);
    l.spend(given + wanted)?;
    let mut lanes = Vec::with_capacity(wanted);
    for first in (0..given).step_by(inputs) {
        l.require_room()?;
        if is_exact && inputs.max(outputs) <= 4 {
            let group = with_lanes(inputs as u32, from.ty);
            let group = l.build_lanes(group, |l, lane| l.lane(source, first + lane))?;
            let cast = l.out.value(&spirv::BITCAST, &[group], with_lanes(outputs as u32, to.ty));
            lanes.extend((0..outputs).map(|lane| l.lane(cast, lane)));
        } else {
            let group: Values =
                (0..inputs).map(|lane| l.lane_value(source, first + lane)).collect();
            let words = pack(l, from, &group)?;
            for lane in 0..outputs {
                lanes.push(Lane::Scalar(unpack(l, to, &words, lane)?));
            }
        }
    }
    give_lanes(l, op, |_, lane| lanes[lane])
}

/// The one or two words with the bits of these `scalars`, and with anything above them.
fn pack(l: &mut Lowering<'_>, number: Number, scalars: &[ValueId]) -> Lowered<Values> {
    let width = number.width() as usize;
    if width == 64 {
        let halves = l.out.value(&spirv::BITCAST, scalars, Type::vector(2, Type::I32));
        return Ok(l.split_lanes(halves));
    }
    let word = |scalars: &[ValueId]| {
        let (&last, others) = scalars.split_last().expect("a chunk is not empty");
        others.iter().rev().try_fold(l.word_of(number, last)?, |above, &scalar| {
            let above = l.apply_integer(&spirv::SHIFT_LEFT_LOGICAL, above, width as i64);
            let word = l.word_of(number, scalar)?;
            let own = l.apply_integer(&spirv::BITWISE_AND, word, (1 << width) - 1);
            Ok(l.apply(&spirv::BITWISE_OR, &[above, own]))
        })
    };
    scalars.chunks(32 / width).map(word).collect()
}

fn unpack(
    l: &mut Lowering<'_>,
    number: Number,
    words: &[ValueId],
    lane: usize,
) -> Lowered<ValueId> {
    let first = lane * number.width() as usize;
    if number.width() == 64 {
        let halves = l.join_lanes(words);
        return Ok(l.out.value(&spirv::BITCAST, &[halves], number.ty));
    }
    let word = match (words[first / 32], first % 32) {
        (word, 0) => word,
        (word, shift) => l.apply_integer(&spirv::SHIFT_RIGHT_LOGICAL, word, shift as i64),
    };
    l.number_of(number, word)
}

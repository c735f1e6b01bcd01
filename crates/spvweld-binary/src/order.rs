//! The rules on the order of types, constants and variables that go beyond "defined before use".
//! The encoder and the linker both write declarations in the order of their uses, and then call
//! [`order_declarations`].
//!
//! - The operands of each `LocalSizeId` precede every cooperative matrix type of Workgroup scope
//!   (`SPV_NV_cooperative_matrix2`).
//! - The id operands of a decoration precede its target (`OpDecorateId`, `OpMemberDecorateIdEXT`).
//! - `OpExtInstWithForwardRefsKHR` has an operand that is defined after it
//!   (`SPV_KHR_relaxed_extended_instruction`). One that no longer has becomes an `OpExtInst`.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spvweld_spec::spirv::{ExecutionMode, Op, Scope};

use crate::facts::graph::Postorder;
use crate::view::{AnyExecutionMode, TypeCooperativeMatrixKHR, TypeForwardPointer, View};
use crate::{Id, Instruction, Object, Section, first_word, instructions};

/// Makes the module in `words` follow the rules, by moving declarations up as little as it can.
///
/// If anything has moved, the result is the old ranges of all the words, in their new order.
pub fn order_declarations(words: &mut [u32]) -> Option<Vec<Range<u32>>> {
    if !may_need_ordering(words) {
        return None;
    }
    let object = Object::from_words(words.to_vec()).ok()?;
    let declarations = Declarations::of(&object)?;
    let order = declarations.sorted();
    let ranges = order.iter().map(|&index| declarations.ranges[index].clone());
    let start = declarations.ranges.first()?.start;
    let mut end = start as usize;
    let mut new_offsets = vec![0; order.len()];
    for (&index, range) in order.iter().zip(ranges.clone()) {
        new_offsets[index] = end as u32;
        words[end..][..range.len()]
            .copy_from_slice(&object.words()[range.start as usize..range.end as usize]);
        end += range.len();
    }
    let new_offset = |old: u32| match declarations.index_at(old) {
        Some(index) => new_offsets[index] + old - declarations.ranges[index].start,
        None => old,
    };
    let all = object.section(Section::Globals).chain(object.section(Section::Trailing));
    for instruction in all.filter(|it| it.is(Op::ExtInstWithForwardRefsKHR)) {
        let offset = new_offset(instruction.offset);
        let mut operands = object.used_ids(instruction).flat_map(|it| object.definition(it));
        if operands.all(|it| new_offset(it.offset) < offset) {
            words[offset as usize] = first_word(Op::ExtInst as u32, instruction.words.len());
        }
    }
    let (before, after) = (0..start, end as u32..words.len() as u32);
    (!order.is_sorted()).then(|| [before].into_iter().chain(ranges).chain([after]).collect())
}

/// Whether [`order_declarations`] has to look at the module. Most modules have none of the
/// instructions that the rules are about. Only the words before the first function are read.
pub fn may_need_ordering(words: &[u32]) -> bool {
    let mut has_mode_with_ids = false;
    instructions(words).take_while(|it| !it.is(Op::Function)).any(|it| {
        has_mode_with_ids |= it.is(Op::ExecutionModeId);
        has_mode_with_ids && it.is(Op::TypeCooperativeMatrixKHR)
            || it.is(Op::DecorateId)
            || it.is(Op::MemberDecorateIdEXT)
            || it.is(Op::ExtInstWithForwardRefsKHR)
    })
}

/// The section of types, constants and variables, cut into the pieces that can move.
struct Declarations<'a> {
    object: &'a Object,
    /// Each is an instruction, with those that continue it and any line that is only its own.
    ranges: Vec<Range<u32>>,
    /// The index of each pointer type's `OpTypeForwardPointer`.
    forward_pointers: FxHashMap<Id, usize>,
}

impl<'a> Declarations<'a> {
    /// `None` if instructions of other sections stand among the declarations.
    fn of(object: &'a Object) -> Option<Declarations<'a>> {
        let all: Vec<_> = object.section(Section::Globals).collect();
        let mut this =
            Declarations { object, ranges: Vec::new(), forward_pointers: FxHashMap::default() };
        let mut rest = &all[..];
        while let [first, others @ ..] = rest {
            let count = match others {
                [_, last, ..] if first.is(Op::Line) && last.is(Op::NoLine) => 3,
                _ => 1 + others.iter().take_while(|it| it.name().contains("Continued")).count(),
            };
            let parts = rest.split_off(..count)?;
            for pointer in parts.iter().copied().filter_map(TypeForwardPointer::of) {
                this.forward_pointers.entry(pointer.pointer_type()).or_insert(this.ranges.len());
            }
            this.ranges.push(first.offset..parts[count - 1].end());
        }
        all.windows(2).all(|pair| pair[0].end() == pair[1].offset).then_some(this)
    }

    fn index_at(&self, offset: u32) -> Option<usize> {
        let index = self.ranges.partition_point(|range| range.end <= offset);
        self.ranges.get(index)?.contains(&offset).then_some(index)
    }

    fn index_of(&self, id: Id) -> Option<usize> {
        self.index_at(self.object.definitions().offset(id)?)
    }

    /// The indices in their own order, except that each comes after all that has to precede it.
    fn sorted(&self) -> Vec<usize> {
        let object = self.object;
        let modes = object.section(Section::ExecutionModes).filter_map(AnyExecutionMode::of);
        let modes =
            modes.map(AnyExecutionMode::mode).filter(|it| it.kind == ExecutionMode::LocalSizeId);
        // The first matrix type takes these, which puts them before the others too.
        let mut local_sizes: Vec<Id> = modes.flat_map(|it| it.parameters).copied().collect();
        let mut is_seen = vec![false; self.ranges.len()];
        let (mut walk, mut earlier) = (Postorder::default(), Vec::new());
        (0..self.ranges.len()).rev().for_each(|index| walk.push(index));
        let mut enter = |index: usize, walk: &mut Postorder<usize>| {
            let is_new = !std::mem::replace(&mut is_seen[index], true);
            if is_new {
                self.add_predecessors(index, &mut local_sizes, &mut earlier);
                earlier.sort_unstable();
                earlier.drain(..).rev().for_each(|it| walk.push(it));
            }
            is_new
        };
        std::iter::from_fn(|| walk.next_finished(&mut enter)).collect()
    }

    fn add_predecessors(&self, index: usize, local_sizes: &mut Vec<Id>, found: &mut Vec<usize>) {
        let (object, range) = (self.object, self.ranges[index].clone());
        for instruction in crate::Instructions::within(object.words(), range.clone()) {
            // What is used ahead of its definition may stay so.
            let declaration = |id| {
                let definition = self.index_of(id).filter(|&it| it < index);
                definition.or_else(|| self.forward_pointers.get(&id).copied())
            };
            let ids = object.used_ids(instruction).chain(instruction.result_id());
            found.extend(ids.filter_map(declaration));
            if self.may_have_workgroup_scope(instruction) {
                found.extend(local_sizes.drain(..).filter_map(|id| self.index_of(id)));
            }
        }
        for decoration in object.decorations_within(range) {
            let operands = object.used_ids(decoration.instruction).skip(1);
            found.extend(operands.filter_map(|id| self.index_of(id)));
        }
    }

    fn may_have_workgroup_scope(&self, ty: Instruction<'_>) -> bool {
        TypeCooperativeMatrixKHR::of(ty).is_some_and(|matrix| {
            let scope = self.object.types().fixed_integer(matrix.scope());
            scope.is_none_or(|it| it == Scope::Workgroup as u32)
        })
    }
}

//! Copies functions.

use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, IndexedFunction, Writer, first_word};
use spvweld_spec::Version;
use spvweld_spec::spirv::Op;

use super::section::{RenumberedInput, SectionJob};
use crate::graph::InputChange;
use crate::plan::Cast;

/// The parts of a module that functions go to, in their order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FunctionPart {
    Declarations,
    Definitions,
    Graphs,
}

impl FunctionPart {
    pub(super) const COUNT: usize = FunctionPart::Graphs as usize + 1;
}

impl SectionJob {
    /// How many words the kept functions add to each part.
    pub(super) fn word_counts(&self) -> [usize; FunctionPart::COUNT] {
        let mut counts = [0; FunctionPart::COUNT];
        for (function, part, casts) in self.placed_functions() {
            counts[part as usize] += function.range.len() + casts.len() * Cast::WORDS;
        }
        counts
    }

    /// Appends the kept functions that go to `wanted`.
    pub(super) fn append_functions(&self, wanted: FunctionPart, words: &mut Vec<u32>) {
        let source = self.renumbered();
        let may_copy_logically =
            source.object.version() >= Version::V1_4 || self.index.change == InputChange::Edited;
        let has_joined_types = may_copy_logically && has_joined_aggregates(self);
        let mut cast_ids = (0..self.local_ids.end).rev();
        for (function, part, casts) in self.placed_functions() {
            if part != wanted {
                cast_ids.by_ref().take(casts.len()).for_each(drop);
            } else if casts.is_empty() && !has_joined_types {
                source.append(function.range.clone(), words);
            } else {
                append_edited(&source, function, casts, &mut cast_ids, words);
            }
        }
    }

    /// Each kept function, with its part and its casts.
    fn placed_functions(
        &self,
    ) -> impl Iterator<Item = (&IndexedFunction, FunctionPart, &[Cast<Id>])> {
        let mut later_casts = &self.casts[..];
        self.kept_functions().map(move |function| {
            let part = match self.index.object.instruction(function.offset).op() {
                Op::GraphARM => FunctionPart::Graphs,
                _ if function.has_body => FunctionPart::Definitions,
                _ => FunctionPart::Declarations,
            };
            let count = later_casts.partition_point(|cast| cast.call < function.range.end);
            (function, part, later_casts.split_off(..count).unwrap_or_default())
        })
    }
}

/// Whether two structs or arrays of the input are one in the output.
fn has_joined_aggregates(job: &SectionJob) -> bool {
    let op_at = |offset| job.index.object.instruction(offset).op();
    let nodes = job.index.definitions.iter().zip(&job.nodes);
    let aggregates =
        nodes.filter(|(it, _)| matches!(op_at(it.range.start), Op::TypeStruct | Op::TypeArray));
    let mut ids: Vec<Id> = aggregates.map(|(_, node)| node.id).collect();
    ids.sort_unstable();
    ids.windows(2).any(|pair| pair[0] == pair[1])
}

/// Copies a function one instruction at a time, adding casts and mending `OpCopyLogical`s.
fn append_edited(
    source: &RenumberedInput,
    function: &IndexedFunction,
    mut casts: &[Cast<Id>],
    cast_ids: &mut impl Iterator<Item = Id>,
    words: &mut Vec<u32>,
) {
    let (object, mut own, mut after) = (&source.object, Vec::new(), Vec::new());
    for instruction in object.body(function) {
        source.append(instruction.range(), &mut own);
        // `OpCopyLogical` must change the type.
        let output_type = |value| source.ids[object.types().of_value(value).id];
        if view::CopyLogical::of(instruction)
            .is_some_and(|it| output_type(it.operand()) == source.ids[it.result_type()])
        {
            own[0] = first_word(Op::CopyObject as u32, own.len());
        }
        let count = casts.iter().take_while(|cast| cast.call == instruction.offset).count();
        for (cast, id) in casts.split_off(..count).unwrap_or_default().iter().zip(&mut *cast_ids) {
            let defined_type = cast.defined_type;
            if cast.index == view::FunctionCall::RESULT_ID {
                let imported_type =
                    std::mem::replace(&mut own[view::FunctionCall::RESULT_TYPE], defined_type);
                after.instruction(Op::Bitcast, &[imported_type, own[cast.index], id]);
            } else {
                words.instruction(Op::Bitcast, &[defined_type, id, own[cast.index]]);
            }
            own[cast.index] = id;
        }
        words.append(&mut own);
        words.append(&mut after);
    }
}

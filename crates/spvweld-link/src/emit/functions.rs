//! Copies functions.

use std::sync::Arc;

use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, IndexedFunction, Writer, first_word};
use spvweld_spec::Version;
use spvweld_spec::spirv::Op;

use super::section::{RenumberedInput, SectionJob};
use crate::graph::InputChange;
use crate::plan::Cast;

/// The kept functions of one input, by the part of the module that they go to.
pub(super) struct SectionCode {
    pub(super) declarations: Arc<Vec<u32>>,
    pub(super) definitions: Arc<Vec<u32>>,
    pub(super) graphs: Arc<Vec<u32>>,
}

impl SectionCode {
    pub(super) fn of(job: &SectionJob, source: &RenumberedInput) -> SectionCode {
        let object = &source.object;
        let part_of = |function: &IndexedFunction| {
            let is_graph = object.instruction(function.offset).is(Op::GraphARM);
            usize::from(function.has_body) + usize::from(is_graph)
        };
        let mut sizes = [0, job.casts.len() * Cast::WORDS, 0];
        job.kept_functions().for_each(|it| sizes[part_of(it)] += it.range.len());
        let mut parts = sizes.map(Vec::with_capacity);

        let may_copy_logically =
            object.version() >= Version::V1_4 || job.index.change == InputChange::Edited;
        let has_joined_types = may_copy_logically && has_joined_aggregates(job);
        let (mut later_casts, mut cast_ids) = (&job.casts[..], (0..job.local_ids.end).rev());
        for function in job.kept_functions() {
            let count = later_casts.partition_point(|cast| cast.call < function.range.end);
            let casts = later_casts.split_off(..count).unwrap_or_default();
            let words = &mut parts[part_of(function)];
            match casts.is_empty() && !has_joined_types {
                true => source.append(function.range.clone(), words),
                false => append_edited(source, function, casts, &mut cast_ids, words),
            }
        }
        let [declarations, definitions, graphs] = parts.map(Arc::new);
        SectionCode { declarations, definitions, graphs }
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

//! Copies functions.

use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, IndexedFunction, Writer, first_word};
use spvweld_spec::Version;
use spvweld_spec::spirv::Op;

use super::{Emitter, RenumberedInput};
use crate::Plan;
use crate::graph::Node;
use crate::plan::Cast;

/// The functions of one input that go to one section, which are one slice of the output.
pub(super) struct FunctionRun<'a> {
    source: &'a RenumberedInput<'a>,
    functions: Vec<(Node, &'a IndexedFunction)>,
    pub(super) size: usize,
    /// One past the last of the ids that the plan set aside for its casts.
    end_of_cast_ids: Id,
}

impl<'a> FunctionRun<'a> {
    /// The declarations, the definitions and the graphs.
    pub(super) fn all(emitter: &'a Emitter<'a>) -> [Vec<FunctionRun<'a>>; 3] {
        let plan = emitter.plan;
        let mut sections = [Vec::new(), Vec::new(), Vec::new()];
        for (source, &end_of_cast_ids) in emitter.sources.iter().zip(&plan.first_locals[1..]) {
            let mut parts = [(); 3].map(|()| FunctionRun {
                source,
                functions: Vec::new(),
                size: 0,
                end_of_cast_ids,
            });
            for (node, function) in source.unit.functions().filter(|&(node, _)| plan.is_kept[node])
            {
                let is_graph = source.instruction(function.offset).is(Op::GraphARM);
                let part = &mut parts[usize::from(function.has_body) + usize::from(is_graph)];
                part.size += function.range.len() + plan.casts_in(node).len() * Cast::WORDS;
                part.functions.push((node, function));
            }
            for (section, part) in sections.iter_mut().zip(parts).filter(|(_, part)| part.size > 0)
            {
                section.push(part);
            }
        }
        sections
    }

    pub(super) fn write(&self, plan: &Plan<'_>, mut output: &mut [u32]) {
        let may_copy_logically =
            self.source.unit.object.version() >= Version::V1_4 || self.source.unit.is_rewritten();
        let has_joined_types = may_copy_logically && self.has_joined_aggregates(plan);
        let mut cast_ids = (0..self.end_of_cast_ids).rev();
        for &(node, function) in &self.functions {
            let casts = plan.casts_in(node);
            let size = function.range.len() + casts.len() * Cast::WORDS;
            let words =
                output.split_off_mut(..size).expect("the part's size is that of its functions");
            match casts.is_empty() && !has_joined_types {
                true => self.source.copy(function.range.clone(), words),
                false => words.copy_from_slice(&self.edited(plan, function, casts, &mut cast_ids)),
            }
        }
    }

    /// Whether two structs or arrays of the input are one in the output.
    fn has_joined_aggregates(&self, plan: &Plan<'_>) -> bool {
        let graph = &plan.resolution.graph;
        let is_aggregate =
            |&node: &Node| matches!(graph.instruction(node).op(), Op::TypeStruct | Op::TypeArray);
        let mut ids: Vec<Id> =
            self.source.unit.nodes().filter(is_aggregate).map(|it| plan.ids[it]).collect();
        ids.sort_unstable();
        ids.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// Copies a function one instruction at a time, adding casts and mending `OpCopyLogical`s.
    fn edited(
        &self,
        plan: &Plan<'_>,
        function: &IndexedFunction,
        mut casts: &[Cast],
        cast_ids: &mut impl Iterator<Item = Id>,
    ) -> Vec<u32> {
        let (source, object) = (self.source, &self.source.unit.object);
        let (mut words, mut own, mut after) = (Vec::new(), Vec::new(), Vec::new());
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
            for (cast, id) in
                casts.split_off(..count).unwrap_or_default().iter().zip(&mut *cast_ids)
            {
                let defined_type = plan.ids[cast.defined_type];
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
        words
    }
}

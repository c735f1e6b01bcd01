//! One input's share of the plan, and the words that come of it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use spvweld_binary::{Id, IdMap, IndexedFunction, Object, Section};

use super::annotations::{Annotations, changed_names};
use super::functions::FunctionPart;
use super::pieces::Piece;
use crate::Plan;
use crate::graph::InputIndex;
use crate::plan::Cast;

/// The work of writing one input's names, decorations and functions.
#[derive(PartialEq, Eq)]
pub struct SectionJob {
    pub(super) index: Arc<InputIndex>,
    /// One for each of the index's definitions.
    pub(super) nodes: Vec<PlannedNode>,
    /// The name instructions of the nodes that do not keep their own, by position in `nodes`.
    pub(super) changed_names: BTreeMap<usize, Vec<u32>>,
    pub(super) strips_names: bool,
    /// The casts in the kept functions in the order of their words, each with an output type id.
    pub(super) casts: Vec<Cast<Id>>,
    /// The output ids for the ids inside functions. Casts take theirs from the end.
    pub(super) local_ids: Range<Id>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PlannedNode {
    /// The output id of its survivor.
    pub(super) id: Id,
    pub(super) is_kept: bool,
    pub(super) keeps_linkage: bool,
}

/// What a [`SectionJob`] gives.
pub struct OutputSection {
    job: Arc<SectionJob>,
    pub(super) annotations: Annotations,
    word_counts: [usize; FunctionPart::COUNT],
}

impl OutputSection {
    /// The input's functions in one part of the module, if it has any there.
    pub(super) fn functions(&self, part: FunctionPart) -> Option<Piece> {
        let word_count = self.word_counts[part as usize];
        (word_count > 0).then(|| Piece::Functions { job: Arc::clone(&self.job), part, word_count })
    }
}

impl Plan {
    /// A job for each input.
    pub fn section_jobs(&self) -> impl Iterator<Item = Arc<SectionJob>> {
        let units = self.resolution.graph.units.iter().zip(self.first_locals.windows(2));
        units.zip(changed_names(self)).map(|((unit, locals), changed_names)| {
            let planned = |node| PlannedNode {
                id: self.ids[node],
                is_kept: self.is_kept[node],
                keeps_linkage: self.is_kept[node] && self.resolution.keeps_linkage(node),
            };
            let functions = unit.functions().filter(|&(node, _)| self.is_kept[node]);
            let casts = functions.flat_map(|(node, _)| self.casts_in(node));
            let with_id = |&Cast { call, index, defined_type }: &Cast| Cast {
                call,
                index,
                defined_type: self.ids[defined_type],
            };
            Arc::new(SectionJob {
                index: Arc::clone(&unit.index),
                nodes: unit.nodes().map(planned).collect(),
                changed_names,
                strips_names: self.resolution.graph.strips_names,
                casts: casts.map(with_id).collect(),
                local_ids: locals[0]..locals[1],
            })
        })
    }
}

impl SectionJob {
    pub fn run(self: &Arc<Self>) -> OutputSection {
        let source = match self.annotates_locals() {
            true => self.renumbered(),
            false => self.renumbered_outside_functions(),
        };
        OutputSection {
            job: Arc::clone(self),
            annotations: Annotations::of(self, &source),
            word_counts: self.word_counts(),
        }
    }

    /// Whether a name or a decoration that may be written mentions an id inside a function.
    fn annotates_locals(&self) -> bool {
        let object = &self.index.object;
        let names = object.section(Section::Names).take_while(|_| !self.strips_names);
        let annotations = names.chain(object.section(Section::Annotations));
        annotations.flat_map(|it| object.used_ids(it)).any(|id| self.index.is_local(id))
    }

    fn renumbered_outside_functions(&self) -> RenumberedInput<'_> {
        let object = &self.index.object;
        let mut ids = object.id_map();
        for (definition, node) in self.index.definitions.iter().zip(&self.nodes) {
            ids[definition.id] = node.id;
        }
        RenumberedInput { object, ids }
    }

    /// The table is made anew for each use, which costs less than the memory to keep it in.
    pub(super) fn renumbered(&self) -> RenumberedInput<'_> {
        let RenumberedInput { object, mut ids } = self.renumbered_outside_functions();
        let mut next = self.local_ids.start;
        for function in self.kept_functions() {
            object.for_each_local(function, |local| {
                ids[local] = next;
                next = next.wrapping_add(1);
            });
        }
        RenumberedInput { object, ids }
    }

    pub(super) fn kept_functions(&self) -> impl Iterator<Item = &IndexedFunction> {
        let nodes = &self.nodes[self.index.first_function as usize..];
        let functions = self.index.object.functions().iter().zip(nodes);
        functions.filter(|(_, node)| node.is_kept).map(|(function, _)| function)
    }
}

/// An input, with the output id of each of its ids.
pub(super) struct RenumberedInput<'a> {
    pub(super) object: &'a Object,
    pub(super) ids: IdMap<Id>,
}

impl RenumberedInput<'_> {
    #[inline]
    pub(super) fn append(&self, range: Range<u32>, output: &mut Vec<u32>) {
        append_renumbered(self.object, range, |id| self.ids[id], output);
    }
}

/// Appends the words of `object` in `range` to `output`, with their ids patched.
#[inline]
pub(super) fn append_renumbered(
    object: &Object,
    range: Range<u32>,
    output_id: impl Fn(Id) -> Id,
    output: &mut Vec<u32>,
) {
    let start = output.len();
    output.extend_from_slice(&object.words()[range.start as usize..range.end as usize]);
    let copy = &mut output[start..];
    object.for_each_id(range.clone(), |offset| {
        let word = &mut copy[(offset - range.start) as usize];
        *word = output_id(*word);
    });
}

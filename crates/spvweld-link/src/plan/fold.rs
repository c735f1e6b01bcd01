//! Folds identical functions, callees before callers.
//!
//! Most functions are never read: their length and the constants that they mention already tell them from all
//! others. The rest are read by jobs, each without its callees, which gives its shape. A shape is a
//! cryptographic hash of every word. A class is a shape with the callees' classes.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spvweld_binary::facts::graph::{DepthFirstWalk, WalkEvent};
use spvweld_binary::{Id, IndexedFunction, Section, WordMap, view, words_as_bytes};
use spvweld_spec::spirv::Op;

use crate::graph::{InputIndex, Node, NodeMap, Role, Unit};
use crate::resolve::Cause;
use crate::structure::push_decoration;
use crate::{Form, Resolution};

/// Marks an id as defined inside the function. No node's number is this large.
const LOCAL: u32 = 1 << 31;

/// The work of spelling one input's candidates for folding in terms that hold across inputs.
#[derive(PartialEq, Eq)]
pub struct FoldJob {
    index: Arc<InputIndex>,
    /// The node that stands for each of the input's nodes. Empty if there is no candidate.
    survivors: Vec<Node>,
    /// Each candidate's position among the input's functions, and the hash of its distinction.
    functions: Vec<(usize, u64)>,
}

/// What a [`FoldJob`] gives. Two functions of one shape differ in their callees at most.
pub struct FunctionShapes(Vec<blake3::Hash>);

impl FoldJob {
    pub fn run(&self) -> FunctionShapes {
        let all = self.index.object.functions();
        let shape = |&(position, distinction): &(usize, u64)| {
            blake3::hash(&words_as_bytes(&self.canonical_words(&all[position], distinction)))
        };
        FunctionShapes(self.functions.iter().map(shape).collect())
    }

    /// All that the function says but its callees, in terms that hold across inputs.
    fn canonical_words(&self, function: &IndexedFunction, distinction: u64) -> Vec<u32> {
        let (object, range) = (&*self.index.object, function.range.clone());
        let canonical = |id: Id| match object.definitions().offset(id) {
            Some(offset) if range.contains(&offset) => LOCAL | (offset - range.start),
            _ => self.survivors[self.index.node_numbers.get(id) as usize].0,
        };
        let mut words = Vec::with_capacity(range.len() + 2);
        words.extend(&object.words()[range.start as usize..range.end as usize]);
        object.for_each_id(range.clone(), |offset| {
            let word = &mut words[(offset - range.start) as usize];
            *word = canonical(*word);
        });
        for call in object.calls(function) {
            words[(call.offset - range.start) as usize + view::FunctionCall::FUNCTION] = 0;
        }
        words.extend(self.index.payloads(function.id).iter().map(|&id| canonical(id)));
        words.extend([distinction as u32, (distinction >> 32) as u32]);
        for decoration in object.decorations_within(range.clone()) {
            words.push(canonical(decoration.target));
            push_decoration(object, decoration, &mut words, canonical);
        }
        words
    }
}

impl Resolution {
    pub(super) fn fold_functions(&mut self, candidates: &[Node], hashes: &[&FunctionShapes]) {
        let graph = &self.graph;
        // A shape goes by the first function that has it.
        let (mut shapes, mut firsts) = (graph.map(|_| None), FxHashMap::default());
        for (&node, hash) in candidates.iter().zip(hashes.iter().flat_map(|it| &it.0)) {
            shapes[node] = Some(*firsts.entry(hash).or_insert(node));
        }
        let functions = || candidates.iter().copied();
        let mut classes = graph.map(|node| self.replacements.survivor(node));
        let (mut by_key, mut key) = (WordMap::default(), Vec::new());
        let mut walk = DepthFirstWalk::new(graph.node_count());
        for root in functions() {
            self.walk_calls(&mut walk, root, |event| {
                let WalkEvent::Finished(index) = event else { return };
                let node = Node(index as u32);
                let Some(shape) = shapes[node] else { return };
                let unit = graph.unit(node);
                let callees = unit.object.calls(graph.function(node)).iter();
                let callees =
                    callees.map(|call| self.replacements.survivor(unit.node(call.callee)));
                key.clear();
                key.push(shape.0);
                key.extend(callees.map(|it| if it == node { LOCAL } else { classes[it].0 }));
                classes[node] = by_key.get_or_insert(&key, node);
            });
        }
        // The walk may have met a later member of a class first.
        let mut first_of_class = FxHashMap::default();
        for node in functions() {
            let first = *first_of_class.entry(classes[node]).or_insert(node);
            if first != node {
                self.replacements.replace(node, first, Cause::Folded);
            }
        }
    }

    /// For each input, the functions that may fold and whose summary another has too.
    pub(super) fn candidates(&self) -> Vec<Vec<Node>> {
        let is_pinned = self.pinned_functions();
        let summaries = Vec::from_iter(self.graph.units.iter().map(|unit| {
            let nodes = unit.functions().map(|(node, _)| node);
            let all = nodes.zip(unit.index.function_summaries.iter().copied());
            all.filter(|&(node, _)| !is_pinned[node]).collect::<Vec<_>>()
        }));
        let mut is_shared = FxHashMap::default();
        is_shared.reserve(summaries.iter().map(Vec::len).sum());
        for &(_, summary) in summaries.iter().flatten() {
            is_shared.entry(summary).and_modify(|it| *it = true).or_insert(false);
        }
        let shared = |all: Vec<(Node, u64)>| all.into_iter().filter(|it| is_shared[&it.1]);
        summaries.into_iter().map(|all| shared(all).map(|(node, _)| node).collect()).collect()
    }

    pub(super) fn fold_job(&self, unit: &Unit, candidates: &[Node]) -> FoldJob {
        let function = |&node: &Node| {
            let position = unit.own_number(node) - unit.index.first_function as usize;
            (position, unit.input.distinction(self.graph[node].id).hash)
        };
        let nodes = unit.nodes().take_while(|_| !candidates.is_empty());
        FoldJob {
            index: Arc::clone(&unit.index),
            survivors: nodes.map(|node| self.replacements.survivor(node)).collect(),
            functions: candidates.iter().map(function).collect(),
        }
    }

    fn pinned_functions(&self) -> NodeMap<bool> {
        let graph = &self.graph;
        let mut is_pinned = self.taken_addresses();
        self.entry_points.iter().for_each(|entry| is_pinned[entry.function] = true);
        for unit in &graph.units {
            for (node, function) in unit.functions() {
                is_pinned[node] |= unit.input.form == Form::Outline
                    || !function.has_body
                    || !graph.instruction(node).is(Op::Function)
                    || graph.is_kernel(node)
                    || graph.linkage(node).is_some();
            }
        }
        is_pinned
    }

    /// Whether anything but a call or an entry point names a function.
    pub(super) fn taken_addresses(&self) -> NodeMap<bool> {
        let graph = &self.graph;
        let mut is_taken = graph.map(|_| false);
        for node in graph.nodes() {
            // A function's edges end with its calls.
            let is_function = graph[node].role == Role::Function;
            let calls = if is_function {
                graph.unit(node).object.calls(graph.function(node)).len()
            } else {
                0
            };
            graph.edges(node).rev().skip(calls).for_each(|used| is_taken[used] = true);
        }
        for unit in &graph.units {
            let others =
                unit.object.section(Section::EntryPoints).filter(|it| !it.is(Op::EntryPoint));
            for id in others.flat_map(|it| unit.object.used_ids(it)) {
                is_taken[unit.node(id)] = true;
            }
        }
        is_taken
    }
}

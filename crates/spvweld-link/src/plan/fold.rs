//! Folds identical functions, callees before callers.
//!
//! Functions are compared word for word, so no hash decides a fold. Most are never read: their
//! length and what they mention already tell them from all others. The rest are read on all cores,
//! each without its callees, which gives its shape. A class is a shape with the callees' classes.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use spvweld_binary::facts::graph::{DepthFirstWalk, WalkEvent};
use spvweld_binary::{Id, IndexedFunction, Section, WordMap, view};
use spvweld_spec::spirv::Op;

use crate::graph::{Node, NodeMap, Role, Unit};
use crate::resolve::Cause;
use crate::structure::push_decoration;
use crate::{Form, Resolution};

/// Marks an id as defined inside the function. No node's number is this large.
const LOCAL: u32 = 1 << 31;

impl Resolution<'_> {
    pub(super) fn fold_functions(&mut self) {
        let shapes = self.shapes(&self.candidates());
        let graph = &self.graph;
        let functions = || graph.nodes().filter(|&node| shapes[node].is_some());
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
    fn candidates(&self) -> Vec<Vec<Node>> {
        let is_pinned = self.pinned_functions();
        let summaries = self.threads.map(&self.graph.units, |_, unit| {
            let free = unit.functions().filter(|&(node, _)| !is_pinned[node]);
            free.map(|(node, function)| (node, self.summary(unit, function))).collect::<Vec<_>>()
        });
        let mut is_shared = FxHashMap::default();
        for &(_, summary) in summaries.iter().flatten() {
            is_shared.entry(summary).and_modify(|it| *it = true).or_insert(false);
        }
        let shared = |all: Vec<(Node, u64)>| all.into_iter().filter(|it| is_shared[&it.1]);
        summaries.into_iter().map(|all| shared(all).map(|(node, _)| node).collect()).collect()
    }

    /// A hash of the length and of the set of things that the function mentions. It does not count
    /// them, since two mentions in one input may be one in another.
    fn summary(&self, unit: &Unit<'_>, function: &IndexedFunction) -> u64 {
        let mut set = [0u64; 16];
        for &id in unit.object.mentions(function) {
            let bit = FxBuildHasher.hash_one(self.replacements.survivor(unit.node(id))) % 1024;
            set[bit as usize / 64] |= 1 << (bit % 64);
        }
        FxBuildHasher.hash_one((function.range.len(), set))
    }

    /// For each of the `candidates`, the first that differs from it in callees at most.
    fn shapes(&self, candidates: &[Vec<Node>]) -> NodeMap<Option<Node>> {
        let words = self.threads.map(candidates, |_, nodes| {
            nodes.iter().map(|&node| self.canonical_words(node)).collect::<Vec<_>>()
        });
        let (mut shapes, mut firsts) = (self.graph.map(|_| None), FxHashMap::default());
        for (&node, words) in candidates.iter().flatten().zip(words.iter().flatten()) {
            shapes[node] = Some(*firsts.entry(words).or_insert(node));
        }
        shapes
    }

    /// All that the function says but its callees, in terms that hold across inputs.
    fn canonical_words(&self, node: Node) -> Vec<u32> {
        let (unit, function) = (self.graph.unit(node), self.graph.function(node));
        let (object, range) = (&*unit.object, function.range.clone());
        let canonical = |id: Id| match object.definitions().offset(id) {
            Some(offset) if range.contains(&offset) => LOCAL | (offset - range.start),
            _ => self.replacements.survivor(unit.node(id)).0,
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
        words.extend(unit.payloads(function).iter().map(|&id| canonical(id)));
        let distinction = unit.input.distinction(function.id).hash;
        words.extend([distinction as u32, (distinction >> 32) as u32]);
        for decoration in object.decorations_within(range.clone()) {
            words.push(canonical(decoration.target));
            push_decoration(object, decoration, &mut words, canonical);
        }
        words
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

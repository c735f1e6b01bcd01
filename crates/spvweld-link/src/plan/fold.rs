//! Folds identical functions, callees before callers.
//!
//! Functions are compared word for word, so no hash decides a fold. Most are never read: their
//! length and what they mention already tell them from all others.

use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use spvweld_binary::{Id, Section, WordMap};
use spvweld_spec::spirv::Op;

use crate::graph::{Graph, Node, NodeMap, Role};
use crate::resolve::{CallWalk, Cause, Step};
use crate::structure::push_decoration;
use crate::{Form, Resolution};

/// Marks an id as defined inside the function. No node's number is this large.
const LOCAL: u32 = 1 << 31;

impl Resolution<'_> {
    pub(super) fn fold_functions(&mut self) {
        let graph = &self.graph;
        let is_pinned = self.pinned_functions();
        let mut folder = Folder {
            graph,
            classes: graph.map(|node| self.replacements.survivor(node)),
            last_summed_in: graph.map(|_| None),
            unread: FxHashMap::default(),
            by_words: WordMap::default(),
            words: Vec::new(),
        };
        let mut walk = CallWalk::new(graph, &self.replacements);
        for root in graph.nodes_with(Role::Function) {
            walk.from(root, |step| match step {
                Step::Finished(function) if !is_pinned[function] => folder.classify(function),
                _ => {}
            });
        }
        // The walk may have met a later member of a class first.
        let mut first_of_class = graph.map(|_| None);
        for node in graph.nodes_with(Role::Function).filter(|&node| !is_pinned[node]) {
            let first = *first_of_class[folder.classes[node]].get_or_insert(node);
            if first != node {
                self.replacements.replace(node, first, Cause::Folded);
            }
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

struct Folder<'a> {
    graph: &'a Graph<'a>,
    /// Equal for nodes that are known to be one.
    classes: NodeMap<Node>,
    last_summed_in: NodeMap<Option<Node>>,
    /// For each summary, its first function, until a second one makes it worth reading.
    unread: FxHashMap<u64, Option<Node>>,
    by_words: WordMap<Node>,
    words: Vec<u32>,
}

impl Folder<'_> {
    fn classify(&mut self, function: Node) {
        let summary = self.summary(function);
        match self.unread.entry(summary) {
            Entry::Vacant(entry) => drop(entry.insert(Some(function))),
            Entry::Occupied(mut entry) => {
                let first = entry.get_mut().take();
                first.into_iter().chain([function]).for_each(|it| self.classify_by_words(it));
            }
        }
    }

    /// A hash of the length and of the distinct things that the function uses, in order.
    fn summary(&mut self, function: Node) -> u64 {
        let mut hasher = FxHasher::default();
        self.graph.function(function).range.len().hash(&mut hasher);
        self.graph.for_each_use(function, |used| {
            let class = self.classes[used];
            if used != function && self.last_summed_in[class].replace(function) != Some(function) {
                class.hash(&mut hasher);
            }
        });
        hasher.finish()
    }

    fn classify_by_words(&mut self, node: Node) {
        let (unit, function) = (self.graph.unit(node), self.graph.function(node));
        let (object, range) = (&*unit.object, function.range.clone());
        let canonical = |id: Id| match object.definitions().offset(id) {
            Some(offset) if range.contains(&offset) => LOCAL | (offset - range.start),
            _ => self.classes[unit.node(id)].0,
        };
        let words = &mut self.words;
        words.clear();
        words.extend(&object.words()[range.start as usize..range.end as usize]);
        object.for_each_id(range.clone(), |offset| {
            let word = &mut words[(offset - range.start) as usize];
            *word = canonical(*word);
        });
        let distinction = unit.input.distinction(function.id);
        words.extend([distinction as u32, (distinction >> 32) as u32]);
        for decoration in object.decorations_within(range.clone()) {
            words.push(canonical(decoration.target));
            push_decoration(object, decoration, words, canonical);
        }
        match self.by_words.get(words) {
            Some(first) => self.classes[node] = first,
            None => self.by_words.insert_new(words, node),
        }
    }
}

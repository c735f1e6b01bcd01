//! Decides which symbols are one, and finds every reason to refuse the link.

mod conflicts;
mod cycles;
mod entry_points;
mod linkage;
mod locations;
mod merge;
mod models;

use rustc_hash::FxHashMap;

pub(crate) use self::cycles::{CallWalk, Step};
pub(crate) use self::entry_points::EntryPoint;
pub use self::entry_points::Numbering;
pub(crate) use self::models::Models;
use crate::graph::{Graph, Node, NodeMap};
use crate::structure::Meetings;
use crate::{Diagnostic, Input, Options, Threads, rewrite};

/// The outcome of [`resolve`], from which [`Resolution::plan`] goes on.
pub struct Resolution<'a> {
    pub(crate) options: Options,
    pub(crate) threads: Threads,
    pub(crate) models: Models,
    pub(crate) graph: Graph<'a>,
    pub(crate) meetings: Meetings,
    pub(crate) replacements: Replacements,
    pub(crate) entry_points: Vec<EntryPoint>,
    /// Whether the output is a library, in which exports stay exports.
    pub(crate) keeps_exports: bool,
    /// The imports whose calls need casts, because their pointers differ from the definition's.
    pub(crate) mismatched_imports: Vec<Node>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

pub fn resolve<'a>(inputs: &[Input<'a>], options: &Options, threads: Threads) -> Resolution<'a> {
    let mut diagnostics = Vec::new();
    let mut models = models::combine(inputs, &mut diagnostics);
    let objects = rewrite::prepare(inputs, options, threads, &mut models, &mut diagnostics);
    let graph = Graph::new(inputs, objects, threads);
    let entry_points = entry_points::collect(&graph);
    let mut resolution = Resolution {
        options: *options,
        threads,
        models,
        meetings: Meetings::new(&graph),
        replacements: Replacements { by: graph.map(|node| node), causes: FxHashMap::default() },
        keeps_exports: options.create_library
            || options.allow_partial_linkage
            || entry_points.is_empty(),
        graph,
        entry_points,
        mismatched_imports: Vec::new(),
        diagnostics,
    };
    resolution.link_symbols();
    resolution.name_entry_points();
    resolution.find_reached();
    resolution.merge_resources();
    resolution.merge_push_constants();
    resolution.report_conflicts();
    resolution.report_call_cycles();
    resolution.diagnostics.sort_by_key(|diagnostic| diagnostic.place);
    resolution
}

impl Resolution<'_> {
    /// Every error and warning, in the order of their places.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

/// Which nodes give way to others.
pub(crate) struct Replacements {
    by: NodeMap<Node>,
    causes: FxHashMap<Node, Cause>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Linked,
    Merged,
    Folded,
}

impl Replacements {
    /// The node that stands for `node`, which is mostly itself.
    #[inline]
    pub(crate) fn survivor(&self, mut node: Node) -> Node {
        while self.by[node] != node {
            node = self.by[node];
        }
        node
    }

    /// Like `survivor`, and spares later calls the way there.
    fn shorten(&mut self, mut node: Node) -> Node {
        let survivor = self.survivor(node);
        while node != survivor {
            node = std::mem::replace(&mut self.by[node], survivor);
        }
        survivor
    }

    #[inline]
    pub(crate) fn survives(&self, node: Node) -> bool {
        self.by[node] == node
    }

    /// Replaces a type, a constant or the like, whose fate nobody asks about.
    #[inline]
    pub(crate) fn alias(&mut self, node: Node, survivor: Node) {
        debug_assert!(self.survives(survivor));
        self.by[node] = survivor;
    }

    pub(crate) fn replace(&mut self, node: Node, survivor: Node, cause: Cause) {
        self.alias(node, survivor);
        self.causes.insert(node, cause);
    }

    pub(crate) fn has_linked(&self) -> bool {
        self.causes.values().any(|&cause| cause == Cause::Linked)
    }

    pub(crate) fn cause(&self, node: Node) -> Cause {
        self.causes.get(&node).copied().unwrap_or(Cause::Merged)
    }
}

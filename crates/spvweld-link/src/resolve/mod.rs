//! Decides which symbols are one, and finds every reason to refuse the link.

mod accesses;
mod aliasing;
mod conflicts;
mod cycles;
mod decorations;
mod entry_points;
mod linkage;
mod locations;
mod meaning;
mod mentions;
mod merge;
mod models;
mod reflection;

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use spvweld_binary::Object;
use spvweld_diagnostics::codes;

pub(crate) use self::entry_points::EntryPoint;
pub use self::entry_points::Numbering;
pub(crate) use self::models::Models;
use crate::graph::{Graph, Node, NodeMap};
use crate::rewrite::{Amendment, FlagChange};
use crate::structure::Meetings;
use crate::{Diagnostic, LinkInput, Options, Place, Threads, rewrite};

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
    /// For each input, the edits that this round asks for.
    amendments: Vec<Vec<Amendment>>,
    /// For each input, how it has been changed, or `None` if flags do not tell it all.
    pub(crate) flag_changes: Vec<Option<Vec<FlagChange>>>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

pub fn resolve<'a>(
    inputs: &[LinkInput<'a>],
    options: &Options,
    threads: Threads,
) -> Resolution<'a> {
    let mut diagnostics = Vec::new();
    let mut models = models::combine(inputs, &mut diagnostics);
    let mut objects = rewrite::prepare(inputs, options, threads, &mut models, &mut diagnostics);
    let is_as_given = |object: &Cow<'_, Object>| matches!(object, Cow::Borrowed(_));
    let mut flag_changes: Vec<_> =
        objects.iter().map(|it| is_as_given(it).then(Vec::new)).collect();
    // Most links need one round. No amendment undoes another, so the rounds come to an end.
    loop {
        let graph = Graph::new(inputs, objects, threads);
        let mut resolution = Resolution::of(graph, options, threads, models, diagnostics.clone());
        let amended = resolution.amended_objects(&mut flag_changes);
        if amended.iter().all(Option::is_none) {
            resolution.flag_changes = flag_changes;
            resolution.diagnostics.sort_by_key(|diagnostic| diagnostic.place);
            return resolution;
        }
        let units = resolution.graph.units.into_iter().zip(amended);
        objects = units.map(|(unit, amended)| amended.map_or(unit.object, Cow::Owned)).collect();
    }
}

impl<'a> Resolution<'a> {
    fn of(
        graph: Graph<'a>,
        options: &Options,
        threads: Threads,
        models: Models,
        diagnostics: Vec<Diagnostic>,
    ) -> Resolution<'a> {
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
            amendments: vec![Vec::new(); graph.units.len()],
            flag_changes: Vec::new(),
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
        resolution.amend_shared_bindings();
        resolution.report_conflicts();
        resolution.report_call_cycles();
        resolution.merge_reflection();
        resolution.amend_mentions();
        resolution
    }

    /// Asks for an edit of the input that `node` is in.
    fn amend(&mut self, node: Node, amendment: Amendment) {
        self.amendments[self.graph[node].input as usize].push(amendment);
    }

    /// For each input, what its amendments make of it, if they change it.
    fn amended_objects(
        &mut self,
        flag_changes: &mut [Option<Vec<FlagChange>>],
    ) -> Vec<Option<Object>> {
        let amend = |(input, amendments): (usize, &Vec<Amendment>)| {
            let unit = self.graph.units.get(input).filter(|_| !amendments.is_empty())?;
            let Some(object) = rewrite::amend(&unit.object, amendments) else {
                let message = format!(
                    "the decorations and reflection of `{}` cannot be made to hold for the linked module",
                    unit.input.name
                );
                self.diagnostics.push(Diagnostic::new(
                    codes::link::REFLECTION_CLASH,
                    Place { input, word: 0 },
                    message,
                ));
                return None;
            };
            let changes = amendments.iter().map(|it| it.as_flag_change(&unit.object));
            flag_changes[input] = flag_changes[input]
                .take()
                .and_then(|all| all.into_iter().map(Some).chain(changes).collect());
            (object != *unit.object).then_some(object)
        };
        self.amendments.iter().enumerate().map(amend).collect()
    }

    /// Every error and warning, in the order of their places.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

/// Which nodes are replaced by others. A node that is not replaced is called a survivor.
pub(crate) struct Replacements {
    by: NodeMap<Node>,
    /// Why each replaced symbol was replaced, and the symbol that first took its place.
    causes: FxHashMap<Node, (Cause, Node)>,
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

    /// The symbol that linkage makes of `node`, before any merge.
    fn definition(&self, node: Node) -> Node {
        self.causes.get(&node).filter(|it| it.0 == Cause::Linked).map_or(node, |it| it.1)
    }

    /// Like `survivor`, but also points each node on the way directly at the result.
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
        self.causes.insert(node, (cause, survivor));
    }

    pub(crate) fn has_linked(&self) -> bool {
        self.causes.values().any(|&(cause, _)| cause == Cause::Linked)
    }

    pub(crate) fn cause(&self, node: Node) -> Cause {
        self.causes.get(&node).map_or(Cause::Merged, |it| it.0)
    }
}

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

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spvweld_binary::Object;
use spvweld_diagnostics::codes;

pub use self::entry_points::Numbering;
pub(crate) use self::entry_points::{EntryPoint, named_entry_points, number_entry_points};
pub(crate) use self::mentions::DEBUG_LINKAGE_NAME;
pub(crate) use self::models::Models;
use crate::graph::{Graph, InputChange, InputIndex, Node, NodeMap};
use crate::plan::BeforeFolding;
use crate::rewrite::{Amendment, FlagChange, IndexJob, IndexedInput};
use crate::selection::Selection;
use crate::structure::Meetings;
use crate::{Diagnostic, InputPlace, LinkInput, Options, rewrite};

/// The outcome of [`Survey::resolve`], from which [`Resolution::plan`] goes on.
pub struct Resolution {
    pub(crate) options: Options,
    pub(crate) models: Models,
    pub(crate) graph: Arc<Graph>,
    pub(crate) meetings: Meetings,
    pub(crate) replacements: Replacements,
    pub(crate) entry_points: Vec<EntryPoint>,
    /// Whether the output is for a later link, so that exports may stay exports.
    pub(crate) is_library: bool,
    /// The imports whose calls need casts, because their pointers differ from the definition's.
    pub(crate) mismatched_imports: Vec<Node>,
    /// For each input, the edits that this round asks for.
    amendments: Vec<Vec<Amendment>>,
    /// For each input, how it has been changed, or `None` if flags do not tell it all.
    pub(crate) flag_changes: Vec<Option<Vec<FlagChange>>>,
    pub(crate) before_folding: BeforeFolding,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// The inputs of a link, with what can be decided before their definitions are read.
pub struct Survey {
    inputs: Vec<LinkInput>,
    options: Options,
    models: Models,
    selection: Selection,
    diagnostics: Vec<Diagnostic>,
}

impl Survey {
    /// Also gives a job for each input.
    pub fn new(inputs: Vec<LinkInput>, options: Options) -> (Survey, Vec<IndexJob>) {
        let mut diagnostics = Vec::new();
        let selection = Selection::new(&inputs, &options, &mut diagnostics);
        let mut models = models::combine(&inputs, &selection, &mut diagnostics);
        let jobs =
            rewrite::index_jobs(&inputs, &options, &selection, &mut models, &mut diagnostics);
        (Survey { inputs, options, models, selection, diagnostics }, jobs)
    }

    pub fn inputs(&self) -> &[LinkInput] {
        &self.inputs
    }

    /// Takes the results of the survey's jobs, in their order.
    pub fn resolve(&self, indexed: &[&IndexedInput]) -> Resolution {
        let mut diagnostics = self.diagnostics.clone();
        diagnostics.extend(rewrite::refusals(&self.inputs, indexed, self.models.version));
        let mut indices: Vec<_> = indexed.iter().map(|it| Arc::clone(&it.index)).collect();
        let mut flag_changes: Vec<_> =
            indices.iter().map(|it| (it.change == InputChange::None).then(Vec::new)).collect();
        // Most links need one round. No amendment undoes another, so the rounds come to an end.
        loop {
            let graph = Graph::new(&self.inputs, &indices, self.options.strip_debug);
            let mut resolution = Resolution::of(graph, self, diagnostics.clone());
            let amended = resolution.amended_objects(&mut flag_changes);
            if amended.iter().all(Option::is_none) {
                resolution.flag_changes = flag_changes;
                resolution.diagnostics.sort_by_key(|diagnostic| diagnostic.place);
                return resolution;
            }
            for (index, object) in indices.iter_mut().zip(amended) {
                if let Some(object) = object {
                    *index = InputIndex::of(&Arc::new(object), InputChange::Edited);
                }
            }
        }
    }
}

impl Resolution {
    /// A copy for the plan to change. It shares the graph, and lacks what only resolving needs.
    pub(crate) fn copy_for_plan(&self) -> Resolution {
        Resolution {
            options: self.options.clone(),
            graph: Arc::clone(&self.graph),
            meetings: Meetings::default(),
            replacements: self.replacements.clone(),
            entry_points: self.entry_points.clone(),
            mismatched_imports: Vec::new(),
            amendments: Vec::new(),
            flag_changes: self.flag_changes.clone(),
            before_folding: BeforeFolding::default(),
            diagnostics: self.diagnostics.clone(),
            ..*self
        }
    }

    fn of(graph: Graph, survey: &Survey, diagnostics: Vec<Diagnostic>) -> Resolution {
        let entry_points = entry_points::with_nodes(&graph, &survey.selection.entry_points);
        let options = &survey.options;
        let mut resolution = Resolution {
            options: options.clone(),
            models: survey.models,
            meetings: Meetings::new(&graph),
            replacements: Replacements { by: graph.map(|node| node), causes: FxHashMap::default() },
            is_library: options.create_library
                || !options.exports.is_empty()
                || options.allow_partial_linkage
                || entry_points.is_empty(),
            amendments: vec![Vec::new(); graph.units.len()],
            flag_changes: Vec::new(),
            graph: Arc::new(graph),
            before_folding: BeforeFolding::default(),
            entry_points,
            mismatched_imports: Vec::new(),
            diagnostics,
        };
        resolution.link_symbols();
        resolution.report_entry_point_clashes();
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
                    InputPlace { input, word: 0 },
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
#[derive(Clone)]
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

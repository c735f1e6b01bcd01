//! Decides all that `resolve` left open, so that the emitters have nothing to decide.

mod casts;
mod dedupe;
mod fold;
mod matrices;
mod names;
mod order;
mod origin;
mod report;
mod strip;
mod triple;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::facts::interface_lists;
use spvweld_binary::{Id, Object};
use spvweld_diagnostics::{codes, limits};
use spvweld_spec::spirv::StorageClass;

pub(crate) use self::casts::Cast;
pub use self::fold::{FoldJob, FunctionShapes};
use self::names::Rename;
pub(crate) use self::order::Global;
pub use self::origin::Origins;
pub use self::report::{Fate, PlannedEntryPoint, PlannedSymbol, PlannedSymbolKind, SymbolId};
pub use self::triple::LinkedTriple;
use crate::graph::{Node, NodeMap, Role};
use crate::resolve::EntryPoint;
use crate::{Diagnostic, FlagChange, InputPlace, Resolution};

/// The whole of the output, as decisions about the inputs.
pub struct Plan {
    pub(crate) resolution: Resolution,
    /// Whether a node is written: it survives, and is not stripped.
    pub(crate) is_kept: NodeMap<bool>,
    /// The survivors that take the names of another node.
    pub(crate) names_from: FxHashMap<Node, Node>,
    /// The new names of symbols from text.
    pub(crate) renames: FxHashMap<Node, Rename>,
    /// One list for each entry point.
    pub(crate) interfaces: Vec<Vec<Node>>,
    pub(crate) casts: FxHashMap<Node, Vec<Cast>>,
    pub(crate) order: Vec<Global>,
    /// The output id of each node's survivor.
    pub(crate) ids: NodeMap<Id>,
    /// For each input, the first output id of its functions' local ids; and last, the bound.
    pub(crate) first_locals: Vec<Id>,
    pub(crate) triple: LinkedTriple,
}

/// What [`Resolution::prepare_folding`] finds.
#[derive(Clone, Default)]
pub(crate) struct BeforeFolding {
    names_from: FxHashMap<Node, Node>,
    casts: FxHashMap<Node, Vec<Cast>>,
    /// The functions of the fold jobs, in order.
    candidates: Vec<Node>,
}

impl Resolution {
    /// Makes equal types and constants one. The jobs are for the inputs' functions that may fold.
    pub fn prepare_folding(&mut self) -> Vec<FoldJob> {
        let names_from = self.deduplicate();
        self.meetings = Default::default();
        let casts = self.find_casts();
        let candidates = if self.options.no_fold { Vec::new() } else { self.candidates() };
        let jobs = self.graph.units.iter().zip(&candidates);
        let jobs = jobs.map(|(unit, nodes)| self.fold_job(unit, nodes)).collect();
        self.before_folding = BeforeFolding { names_from, casts, candidates: candidates.concat() };
        jobs
    }

    /// Takes the results of the jobs of [`Resolution::prepare_folding`], in their order.
    pub fn plan(&self, shapes: &[&FunctionShapes]) -> Plan {
        self.copy_for_plan().into_plan(self.before_folding.clone(), shapes)
    }

    fn into_plan(mut self, before: BeforeFolding, shapes: &[&FunctionShapes]) -> Plan {
        let BeforeFolding { names_from, casts, candidates } = before;
        if !candidates.is_empty() {
            self.fold_functions(&candidates, shapes);
        }
        let is_kept = self.kept_nodes();
        let renames = self.name_symbols(&is_kept);
        let order = self.order(&is_kept);
        let mut plan = Plan {
            interfaces: self.entry_points.iter().map(|it| self.interface(it, &is_kept)).collect(),
            triple: self.triple(&is_kept),
            ids: self.graph.map(|_| 0),
            first_locals: Vec::new(),
            resolution: self,
            is_kept,
            names_from,
            renames,
            casts,
            order,
        };
        plan.assign_ids();
        plan.check_limits();
        plan.check_workgroup_matrices();
        if plan.resolution.options.drops_unused() {
            plan.drop_unneeded_declarations();
        }
        plan
    }

    /// What the entry point lists and then what else it reaches, as far as the version wants it listed.
    fn interface(&self, entry: &EntryPoint, is_kept: &NodeMap<bool>) -> Vec<Node> {
        let is_wanted = |&&node: &&Node| {
            self.graph
                .storage_class(node)
                .is_some_and(|it| interface_lists(self.models.version, it))
        };
        // What is no variable stays, for the check of the output to report.
        let may_stay = |node: &&Node| self.graph[**node].role != Role::Variable || is_wanted(node);
        let all =
            entry.listed.iter().filter(may_stay).chain(entry.reached.iter().filter(is_wanted));
        let mut seen = FxHashSet::default();
        all.map(|&node| self.replacements.survivor(node))
            .filter(|&it| is_kept[it] && seen.insert(it))
            .collect()
    }

    fn is_input_or_output(&self, node: Node) -> bool {
        matches!(self.graph.storage_class(node), Some(StorageClass::Input | StorageClass::Output))
    }
}

impl Plan {
    /// Those of `resolve`, and then the plan's own.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.resolution.diagnostics
    }

    pub fn triple(&self) -> &LinkedTriple {
        &self.triple
    }

    pub fn addressing_model(&self) -> u32 {
        self.resolution.models.addressing
    }

    pub fn memory_model(&self) -> u32 {
        self.resolution.models.memory
    }

    /// What an input becomes to keep its meaning beside the others, if that changes it. Its ids
    /// are as they were. Text is not rewritten for the sake of [`Plan::flag_changes`] alone.
    pub fn rewritten(&self, input: usize) -> Option<&Object> {
        let unit = &self.resolution.graph.units[input];
        let keeps_text = unit.input.is_text() && self.resolution.flag_changes[input].is_some();
        (unit.is_rewritten() && !keeps_text).then_some(&unit.object)
    }

    /// The changes to an input of text that is not [`Plan::rewritten`], in order.
    pub fn flag_changes(&self, input: usize) -> &[FlagChange] {
        self.resolution.flag_changes[input].as_deref().unwrap_or_default()
    }

    /// Whether the output has only the entry points that the options name.
    pub fn selects_entry_points(&self) -> bool {
        self.resolution.options.selects()
    }

    /// Whether the output has casts for mismatched pointers.
    pub fn has_casts(&self) -> bool {
        !self.casts.is_empty()
    }

    pub(crate) fn casts_in(&self, function: Node) -> &[Cast] {
        self.casts.get(&function).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn bound(&self) -> Id {
        self.first_locals[self.first_locals.len() - 1]
    }

    fn assign_ids(&mut self) {
        let Resolution { graph, replacements, .. } = &self.resolution;
        let mut next: Id = 1;
        for node in graph.nodes().filter(|&node| self.is_kept[node] && graph[node].id != 0) {
            self.ids[node] = next;
            next += 1;
        }
        for node in graph.nodes() {
            self.ids[node] = self.ids[replacements.survivor(node)];
        }
        for unit in &graph.units {
            self.first_locals.push(next);
            for (node, function) in unit.functions().filter(|&(node, _)| self.is_kept[node]) {
                let count = function.local_count + self.casts_in(node).len() as u32;
                next = next.saturating_add(count);
            }
        }
        self.first_locals.push(next);
    }

    fn check_limits(&mut self) {
        let (graph, bound) = (&self.resolution.graph, self.bound());
        let mut errors = Vec::new();
        let mut check = |count: usize, limit: usize, what: &str, place: InputPlace| {
            if count > limit {
                let message =
                    format!("the output would have {count} {what}, and SPIR-V allows {limit}");
                let help = "link fewer inputs into one module, or pass `--strip-unused`".to_owned();
                errors.push(Diagnostic::new(codes::link::LIMIT, place, message).with_help(help));
            }
        };
        let last = InputPlace { input: graph.units.len().saturating_sub(1), word: 0 };
        check(bound as usize - 1, limits::MAX_ID_BOUND as usize - 1, "ids", last);
        let variables = graph.nodes_with(Role::Variable).filter(|&node| self.is_kept[node]);
        check(variables.count(), limits::MAX_GLOBAL_VARIABLES, "global variables", last);
        for (entry, interface) in self.resolution.entry_points.iter().zip(&self.interfaces) {
            let words = 4 + entry.name.len() / 4 + interface.len();
            check(words, limits::MAX_INSTRUCTION_WORDS, "words in this entry point", entry.place);
        }
        self.resolution.diagnostics.extend(errors);
    }
}

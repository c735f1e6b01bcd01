//! Imports, exports, and weak and LinkOnceODR definitions: each linkage name ends up with one symbol.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view::{self, View};
use spvweld_diagnostics::limits::MAX_SUGGESTIONS;
use spvweld_diagnostics::{closest, codes};
use spvweld_spec::spirv::{Decoration, LinkageType, Op, StorageClass};

use super::decorations::AccessCache;
use super::{Cause, Resolution};
use crate::Diagnostic;
use crate::graph::{Graph, Node, Role};
use crate::structure::{Names, Pair};

/// The symbols of one linkage name, in input order.
struct LinkageGroup {
    name: String,
    members: Vec<LinkageSymbol>,
}

/// A function or variable that has `LinkageAttributes`.
#[derive(Clone, Copy)]
pub(super) struct LinkageSymbol {
    pub(super) node: Node,
    pub(super) kind: LinkageType,
}

impl LinkageSymbol {
    /// What its input does with it, for messages.
    pub(super) fn verb(self) -> &'static str {
        match self.kind {
            LinkageType::Import => "imports",
            LinkageType::Export | LinkageType::NotInGrammar => "exports",
            LinkageType::LinkOnceODR | LinkageType::WeakAMD => "defines",
        }
    }
}

impl LinkageGroup {
    /// The symbol that replaces the others:
    /// an export, or else the first weak definition, or else the first LinkOnceODR one, or else
    /// the first import. LLVM's linker ranks them so too.
    fn leader(&self) -> LinkageSymbol {
        let rank = |member: &&LinkageSymbol| match member.kind {
            LinkageType::Export | LinkageType::NotInGrammar => 0,
            LinkageType::WeakAMD => 1,
            LinkageType::LinkOnceODR => 2,
            LinkageType::Import => 3,
        };
        *self.members.iter().min_by_key(rank).expect("a group has a member")
    }
}

impl Resolution {
    pub(super) fn link_symbols(&mut self) {
        let groups = groups(&self.graph);
        if groups.is_empty() {
            return;
        }
        let entry_functions: FxHashSet<Node> =
            self.entry_points.iter().map(|it| it.function).collect();
        let mut accesses = AccessCache::default();
        for group in &groups {
            let leader = group.leader();
            for &member in group.members.iter().filter(|member| member.node != leader.node) {
                if member.kind == LinkageType::Export {
                    self.report_duplicate(&group.name, leader.node, member.node);
                } else if !entry_functions.contains(&member.node) {
                    if entry_functions.contains(&leader.node) {
                        self.report_entry_point_called(&group.name, leader.node, member.node);
                    }
                    self.bind(&group.name, leader, member, &mut accesses);
                }
            }
        }
        let may_be_missing = self.graph.units.iter().any(|unit| unit.input.is_incomplete);
        if !self.options.allow_partial_linkage && !may_be_missing {
            self.report_unresolved(&groups);
        }
    }

    fn bind(
        &mut self,
        name: &str,
        leader: LinkageSymbol,
        member: LinkageSymbol,
        accesses: &mut AccessCache,
    ) {
        let graph = &self.graph;
        let same_role = graph[leader.node].role == graph[member.node].role;
        let types =
            Pair { winner: graph.type_node(leader.node), other: graph.type_node(member.node) };
        if !same_role || !self.meetings.meet(graph, types, Names::Ignored) {
            let is_castable = same_role && self.differ_in_pointers_only(types);
            if is_castable && self.options.allow_pointer_mismatch {
                self.meet_where_equal(types);
                self.mismatched_imports.push(member.node);
                self.reconcile_decorations(name, leader, member, accesses);
            } else {
                self.report_mismatch(name, leader, member, is_castable);
            }
        } else {
            self.reconcile_decorations(name, leader, member, accesses);
        }
        if same_role {
            self.replacements.replace(member.node, leader.node, Cause::Linked);
        }
    }

    /// The result and parameter types of two function types.
    fn signature_pairs(&self, types: Pair) -> Option<Vec<Pair>> {
        let [winner, other] = [types.winner, types.other].map(|it| self.graph.instruction(it));
        let pair = |index| Pair {
            winner: self.graph.operand(types.winner, index),
            other: self.graph.operand(types.other, index),
        };
        let are_comparable = winner.is(Op::TypeFunction)
            && other.is(Op::TypeFunction)
            && winner.words.len() == other.words.len();
        are_comparable
            .then(|| (view::TypeFunction::RETURN_TYPE..winner.words.len()).map(pair).collect())
    }

    /// Whether an `OpBitcast` can bridge each difference between two function types.
    fn differ_in_pointers_only(&mut self, types: Pair) -> bool {
        let Some(pairs) = self.signature_pairs(types) else { return false };
        pairs.into_iter().all(|pair| {
            let [winner, other] = [pair.winner, pair.other].map(|it| {
                view::AnyPointerType::of(self.graph.instruction(it))
                    .map(|it| it.word(view::TypePointer::STORAGE_CLASS))
            });
            let has_address = self.models.has_physical_pointers()
                || winner == Some(StorageClass::PhysicalStorageBuffer as u32);
            winner.is_some() && winner == other && has_address
                || self.meetings.matches(&self.graph, pair)
        })
    }

    fn meet_where_equal(&mut self, types: Pair) {
        for pair in self.signature_pairs(types).unwrap_or_default() {
            self.meetings.meet(&self.graph, pair, Names::Ignored);
        }
    }

    fn report_mismatch(
        &mut self,
        name: &str,
        leader: LinkageSymbol,
        member: LinkageSymbol,
        is_castable: bool,
    ) {
        let graph = &self.graph;
        let [here, there] = [member, leader].map(|symbol| {
            let (node, verb) = (symbol.node, symbol.verb());
            let what = if graph[node].role == Role::Function { "function" } else { "variable" };
            let (file, signature) = (graph.file(node), graph.describe_type_of(node));
            format!("`{file}` {verb} `{name}` as a {what} of type `{signature}`")
        });
        let help = "`--allow-pointer-mismatch` casts the pointers at each call";
        let message = format!("{here}, but {there}");
        self.diagnostics.push(
            Diagnostic::new(codes::link::TYPE_MISMATCH, graph.place(member.node), message)
                .with_related(graph.place(leader.node), there)
                .with_help(is_castable.then(|| help.to_owned())),
        );
    }

    fn report_duplicate(&mut self, name: &str, first: Node, second: Node) {
        let graph = &self.graph;
        let message = format!("`{name}` is exported by {}", graph.both_inputs(first, second));
        self.diagnostics.push(
            Diagnostic::new(codes::link::DUPLICATE_EXPORT, graph.place(second), message)
                .with_related(graph.place(first), "first exported here")
                .with_help("remove one, or make both LinkOnceODR if they are the same".to_owned()),
        );
    }

    fn report_entry_point_called(&mut self, name: &str, entry: Node, import: Node) {
        let graph = &self.graph;
        let (file, entry_file) = (graph.file(import), graph.file(entry));
        let message =
            format!("`{file}` imports `{name}`, which is an entry point of `{entry_file}`");
        self.diagnostics.push(
            Diagnostic::new(codes::link::ENTRY_POINT_CALLED, graph.place(import), message)
                .with_related(graph.place(entry), "an entry point cannot be called")
                .with_help("move its body to a function that both call".to_owned()),
        );
    }

    fn report_unresolved(&mut self, groups: &[LinkageGroup]) {
        let graph = &self.graph;
        let (mut unresolved, defined): (Vec<&LinkageGroup>, Vec<&LinkageGroup>) =
            groups.iter().partition(|group| group.leader().kind == LinkageType::Import);
        if unresolved.is_empty() {
            return;
        }
        let is_used = self.used_nodes();
        if self.options.drops_unused() {
            unresolved.retain(|group| is_used[group.leader().node]);
        }
        for (index, group) in unresolved.into_iter().enumerate() {
            let name = &group.name;
            let hint = (index < MAX_SUGGESTIONS).then(|| hint(graph, name, &defined)).flatten();
            for member in &group.members {
                let file = graph.file(member.node);
                let message = format!("`{file}` imports `{name}`, which no input exports");
                let place = graph.place(member.node);
                let error = Diagnostic::new(codes::link::UNRESOLVED_IMPORT, place, message);
                let help = match is_used[group.leader().node] {
                    true => "add the input that exports it, or pass `--allow-partial-linkage`",
                    false => {
                        "no entry point reaches it: pass `--strip-unused`, add the input that \
                         exports it, or pass `--allow-partial-linkage`"
                    }
                };
                self.diagnostics.push(match hint.clone() {
                    Some(ImportHint { node, help, note }) => {
                        error.with_help(help).with_related(graph.place(node), note)
                    }
                    None => error.with_help(help.to_owned()),
                });
            }
        }
    }
}

#[derive(Clone)]
struct ImportHint {
    node: Node,
    help: String,
    note: String,
}

fn hint(graph: &Graph, name: &str, defined: &[&LinkageGroup]) -> Option<ImportHint> {
    let is_unexported = |&node: &Node| {
        matches!(graph[node].role, Role::Function | Role::Variable)
            && graph.name(node).is_some_and(|own| own == name)
            && graph.linkage(node).is_none()
    };
    if let Some(node) = graph.nodes().find(is_unexported) {
        let help = format!("`{}` defines `{name}` but does not export it", graph.file(node));
        return Some(ImportHint { node, help, note: "defined here, without linkage".to_owned() });
    }
    let near = closest(name, defined.iter().map(|group| group.name.as_str()))?;
    let node = defined.iter().find(|group| group.name == near)?.leader().node;
    let help = format!("did you mean `{near}`, which `{}` exports?", graph.file(node));
    Some(ImportHint { node, help, note: format!("`{near}` is exported here") })
}

fn groups(graph: &Graph) -> Vec<LinkageGroup> {
    let mut groups: Vec<LinkageGroup> = Vec::new();
    let mut index_of_name = FxHashMap::default();
    for node in graph.nodes() {
        let Some(linkage) = graph.linkage(node) else { continue };
        // The device provides builtins.
        if linkage.kind == LinkageType::Import
            && graph.decoration(node, Decoration::BuiltIn).is_some()
        {
            continue;
        }
        let index = *index_of_name.entry(linkage.name).or_insert_with_key(|name| {
            groups.push(LinkageGroup { name: name.to_string(), members: Vec::new() });
            groups.len() - 1
        });
        groups[index].members.push(LinkageSymbol { node, kind: linkage.kind });
    }
    groups
}

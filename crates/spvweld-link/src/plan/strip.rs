//! Which nodes are written. Without `--strip-unused`, `--entry` and `--export` that is every survivor.

use spvweld_binary::view::{self, View};
use spvweld_binary::{Instruction, Section};
use spvweld_spec::spirv::{Decoration, Op};

use crate::Resolution;
use crate::graph::{Node, NodeMap, Role};

impl Resolution {
    pub(crate) fn kept_nodes(&self) -> NodeMap<bool> {
        let graph = &self.graph;
        let is_kept = |node| self.replacements.survives(node) && graph[node].role != Role::Group;
        let mut is_kept = graph.map(|node| !self.options.drops_unused() && is_kept(node));
        self.groups_of_locals().for_each(|group| is_kept[group] = true);
        if self.options.drops_unused() {
            self.keep(self.roots(), &mut is_kept);
            self.keep(self.debug_info_of(&is_kept), &mut is_kept);
        }
        is_kept
    }

    /// Whether an entry point or a surviving export reaches each node.
    pub(crate) fn used_nodes(&self) -> NodeMap<bool> {
        let mut is_used = self.graph.map(|_| false);
        self.keep(self.roots(), &mut is_used);
        is_used
    }

    /// The decoration groups that are applied inside functions. No other is written.
    fn groups_of_locals(&self) -> impl Iterator<Item = Node> {
        self.graph.units.iter().flat_map(|unit| {
            let uses =
                unit.object.section(Section::Annotations).filter_map(view::GroupDecorate::of);
            let uses = uses.filter(|it| it.targets().iter().any(|&id| unit.index.is_local(id)));
            uses.map(|it| unit.node(it.decoration_group()))
                .filter(|&node| self.graph[node].role == Role::Group)
        })
    }

    fn roots(&self) -> Vec<Node> {
        let graph = &self.graph;
        let is_chosen = |name: &str| {
            !self.options.selects() || self.options.entries.iter().any(|it| it == name)
        };
        let is_root = |&node: &Node| match graph[node].role {
            Role::Function | Role::Variable => {
                self.stays_exported(node)
                    || graph.is_kernel(node) && is_chosen(&graph.name(node).unwrap_or_default())
            }
            Role::Constant | Role::SpecConstant => {
                graph.decoration(node, Decoration::BuiltIn).is_some()
            }
            _ => view::GraphEntryPointARM::of(graph.instruction(node))
                .is_some_and(|it| is_chosen(&it.name())),
        };
        let mut roots: Vec<Node> = graph.nodes().filter(is_root).collect();
        for entry in &self.entry_points {
            roots.push(entry.function);
            // The stages before and after rely on these, whether or not this one uses them.
            roots.extend(entry.listed.iter().filter(|&&node| self.is_input_or_output(node)));
        }
        let dropped = self.former_entry_points();
        for unit in &graph.units {
            use Section::{Capabilities, EntryPoints, ExecutionModes, Extensions, Sources};
            let copied = [Capabilities, Extensions, EntryPoints, ExecutionModes, Sources];
            let copied = copied.into_iter().flat_map(|section| unit.object.section(section));
            let is_written = |it: &Instruction<'_>| match view::AnyExecutionMode::of(*it) {
                Some(mode) => !dropped.contains(&unit.node(mode.entry_point())),
                None => !it.is(Op::EntryPoint),
            };
            let used = copied.filter(is_written).flat_map(|it| unit.object.used_ids(it));
            roots.extend(used.map(|id| unit.node(id)));
        }
        roots
    }

    fn keep(&self, mut pending: Vec<Node>, is_kept: &mut NodeMap<bool>) {
        let graph = &self.graph;
        while let Some(node) = pending.pop() {
            let node = self.replacements.survivor(node);
            if std::mem::replace(&mut is_kept[node], true) {
                continue;
            }
            let (unit, definition) = (graph.unit(node), &graph[node]);
            graph.for_each_use(node, |used| pending.push(used));
            let range = match definition.role {
                Role::Function => graph.function(node).range.clone(),
                _ => definition.range.clone(),
            };
            for decoration in unit.object.decorations_within(range) {
                let parameters = unit.object.used_ids(decoration.instruction).skip(1);
                pending.extend(parameters.map(|id| unit.node(id)));
            }
            if definition.line != 0 {
                pending.push(
                    unit.node(unit.object.instruction(definition.line).view::<view::Line>().file()),
                );
            }
        }
    }

    /// The debug information and reflection that mentions no stripped function or variable.
    fn debug_info_of(&self, is_kept: &NodeMap<bool>) -> Vec<Node> {
        let graph = &self.graph;
        let is_symbol = |node: Node| matches!(graph[node].role, Role::Function | Role::Variable);
        let mut is_stale =
            graph.map(|node| is_symbol(node) && !is_kept[self.replacements.survivor(node)]);
        let mut kept = Vec::new();
        for node in graph.nodes().filter(|&node| !is_symbol(node)) {
            is_stale[node] = graph.edges(node).any(|used| is_stale[used]);
            if matches!(graph[node].role, Role::Other | Role::Trailing) && !is_stale[node] {
                kept.push(node);
            }
        }
        kept
    }
}

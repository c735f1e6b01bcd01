//! The names of entry points, and what each one reaches.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::Section;
use spvweld_binary::facts::graph::Reach;
use spvweld_binary::view::{self, View};
use spvweld_diagnostics::codes;
use spvweld_spec::grammar::Kind;

use super::Resolution;
use crate::describe::enumerant;
use crate::graph::{Graph, Node, Role};
use crate::rewrite::workgroup_size;
use crate::{Diagnostic, EntryNames, InputPlace, LinkInput};

#[derive(Clone)]
pub(crate) struct EntryPoint {
    pub(crate) place: InputPlace,
    pub(crate) model: u32,
    pub(crate) function: Node,
    pub(crate) original_name: String,
    pub(crate) name: String,
    /// The interface as the input gives it.
    pub(crate) listed: Vec<Node>,
    /// What its execution modes use, and a `WorkgroupSize` constant that stands for one.
    pub(crate) mode_operands: Vec<Node>,
    /// The variables and specialization constants that it uses or lists, after imports are
    /// resolved but before merges, so that each still tells which input wanted it.
    pub(crate) reached: Vec<Node>,
}

/// Every entry point of the inputs, with its name in the output but without nodes.
pub(crate) fn named_entry_points(
    inputs: &[LinkInput],
    naming: EntryNames,
    is_named_by_plan: bool,
) -> Vec<EntryPoint> {
    let mut entry_points = Vec::new();
    for (input, LinkInput { object, .. }) in inputs.iter().enumerate() {
        entry_points.extend(object.entry_points().map(|entry| EntryPoint {
            place: InputPlace { input, word: entry.offset },
            model: entry.model,
            function: Node::default(),
            original_name: entry.name.to_string(),
            name: entry.name.into_owned(),
            listed: Vec::new(),
            mode_operands: Vec::new(),
            reached: Vec::new(),
        }));
    }
    match naming {
        _ if is_named_by_plan => {}
        EntryNames::Keep => {}
        EntryNames::Number => number_entry_points(&mut entry_points),
        EntryNames::Qualify => qualify(inputs, &mut entry_points),
    }
    entry_points
}

fn qualify(inputs: &[LinkInput], entry_points: &mut [EntryPoint]) {
    let mut clashing = vec![false; entry_points.len()];
    for clash in clashes(entry_points) {
        (clashing[clash.first], clashing[clash.later]) = (true, true);
    }
    for (entry, _) in entry_points.iter_mut().zip(clashing).filter(|&(_, clashes)| clashes) {
        let input = &inputs[entry.place.input];
        let stem = Path::new(&input.name).file_stem().unwrap_or_default().to_string_lossy();
        entry.name = format!("{}_{}", input.module_name.as_deref().unwrap_or(&stem), entry.name);
    }
    // Files may share a stem, and modules may have no name.
    number_entry_points(entry_points);
}

/// Numbers each entry point that clashes with another.
pub(crate) fn number_entry_points(entry_points: &mut [EntryPoint]) {
    let mut taken: FxHashSet<String> = entry_points.iter().map(|it| it.name.clone()).collect();
    let mut numbering = Numbering::default();
    for clash in clashes(entry_points) {
        let entry = &mut entry_points[clash.later];
        entry.name = numbering.next(&entry.name, |name| taken.contains(name));
        taken.insert(entry.name.clone());
    }
}

/// The `chosen` entry points, which are in the order of their places, with their nodes in `graph`.
pub(super) fn with_nodes(graph: &Graph, chosen: &[EntryPoint]) -> Vec<EntryPoint> {
    let (mut entry_points, mut chosen) = (Vec::new(), chosen.iter().peekable());
    for (input, unit) in graph.units.iter().enumerate() {
        let mut mode_operands: FxHashMap<u32, Vec<Node>> = FxHashMap::default();
        for mode in
            unit.object.section(Section::ExecutionModes).filter_map(view::AnyExecutionMode::of)
        {
            for id in unit.object.used_ids(*mode).skip(1) {
                mode_operands.entry(mode.entry_point()).or_default().push(unit.node(id));
            }
        }
        let size = workgroup_size::constant(&unit.input.object)
            .and_then(|it| it.result_id())
            .map(|id| unit.node(id));
        for (entry, original) in unit.object.entry_points().zip(unit.input.object.entry_points()) {
            let place = InputPlace { input, word: original.offset };
            let Some(named) = chosen.next_if(|it| it.place == place) else { continue };
            let operands = mode_operands.get(&entry.function).into_iter().flatten().copied();
            let size = size.filter(|_| workgroup_size::is_kernel(&entry));
            entry_points.push(EntryPoint {
                function: unit.node(entry.function),
                listed: entry.interface.iter().map(|&id| unit.node(id)).collect(),
                mode_operands: operands.chain(size).collect(),
                ..named.clone()
            });
        }
    }
    entry_points
}

/// Hands out `name_1`, `name_2` and so on, with one count for each name.
#[derive(Default)]
pub struct Numbering {
    last_numbers: FxHashMap<String, u32>,
}

impl Numbering {
    pub fn next(&mut self, name: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let number = self.last_numbers.entry(name.to_owned()).or_default();
        loop {
            *number += 1;
            let numbered = [name, itoa::Buffer::new().format(*number)].join("_");
            if !is_taken(&numbered) {
                return numbered;
            }
        }
    }
}

impl Resolution {
    pub(super) fn report_entry_point_clashes(&mut self) {
        // Under `mlir_names` the plan names entry points along with their functions.
        if !self.options.mlir_names {
            clashes(&self.entry_points).into_iter().for_each(|clash| self.report_clash(clash));
        }
    }

    /// The functions that are entry points in their inputs and not in the output.
    pub(crate) fn former_entry_points(&self) -> FxHashSet<Node> {
        let units = self.graph.units.iter().take_while(|_| self.options.selects());
        let all =
            units.flat_map(|unit| unit.object.entry_points().map(|it| unit.node(it.function)));
        let mut former: FxHashSet<Node> = all.collect();
        self.entry_points.iter().for_each(|it| _ = former.remove(&it.function));
        former
    }

    fn report_clash(&mut self, clash: Clash) {
        let (first, later) = (&self.entry_points[clash.first], &self.entry_points[clash.later]);
        let inputs = self.graph.both_inputs(first.function, later.function);
        let (model, name) = (enumerant(Kind::ExecutionModel, first.model), &first.name);
        let message = format!("{inputs} have a {model} entry point `{name}`");
        let help = "hosts look entry points up by name: rename one, or pass \
                    `--entry-names qualify` or `--entry-names number`";
        self.diagnostics.push(
            Diagnostic::new(codes::link::ENTRY_POINT_CLASH, later.place, message)
                .with_related(first.place, format!("the first `{name}`"))
                .with_help(help.to_owned()),
        );
    }

    pub(super) fn find_reached(&mut self) {
        let Resolution { graph, replacements, entry_points, .. } = self;
        let survivor = |node: Node| replacements.survivor(node).0;
        let mut reach = Reach::new(
            graph.node_count(),
            |node| graph.edges(Node(node)).map(survivor),
            |node| matches!(graph[Node(node)].role, Role::Variable | Role::SpecConstant),
        );
        for entry in entry_points {
            let roots =
                [&entry.function].into_iter().chain(&entry.listed).chain(&entry.mode_operands);
            entry.reached = roots.flat_map(|&root| reach.from(survivor(root))).map(Node).collect();
            entry.reached.sort_unstable();
            entry.reached.dedup();
        }
    }
}

/// Two entry points of one name and execution model, by index.
#[derive(Clone, Copy)]
struct Clash {
    first: usize,
    later: usize,
}

/// An entry point that still has its own name counts as earlier than one that was renamed to it.
fn clashes(entry_points: &[EntryPoint]) -> Vec<Clash> {
    let mut indices: Vec<usize> = (0..entry_points.len()).collect();
    indices.sort_by_key(|&index| entry_points[index].name != entry_points[index].original_name);
    let mut first_with = FxHashMap::default();
    let clash = |later: usize| {
        let EntryPoint { model, name, .. } = &entry_points[later];
        let first = *first_with.entry((model, name)).or_insert(later);
        (first != later).then_some(Clash { first, later })
    };
    indices.into_iter().filter_map(clash).collect()
}

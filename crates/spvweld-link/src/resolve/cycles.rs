//! Walks the call graph, and reports recursion under a shader's entry point.

use spvweld_binary::Call;
use spvweld_binary::facts::graph::{DepthFirstWalk, PathStep, WalkEvent};
use spvweld_binary::view;
use spvweld_diagnostics::codes;
use spvweld_spec::spirv::ExecutionModel;

use super::{EntryPoint, Resolution};
use crate::Diagnostic;
use crate::graph::{Graph, Node};

/// How many calls of a cycle a message shows.
const MAX_SHOWN_CALLS: usize = 24;

impl Resolution {
    /// Walks the calls under `root`, with each callee replaced by its survivor.
    pub(crate) fn walk_calls(
        &self,
        walk: &mut DepthFirstWalk,
        root: Node,
        visit: impl FnMut(WalkEvent<'_>),
    ) {
        let survivor = |node| self.replacements.survivor(node).0 as usize;
        let follow = |step: PathStep| {
            let caller = Node(step.node as u32);
            let unit = self.graph.unit(caller);
            let call = unit.object.calls(self.graph.function(caller)).get(step.edge)?;
            Some(survivor(unit.node(call.callee)))
        };
        walk.from(survivor(root), follow, visit);
    }

    pub(super) fn report_call_cycles(&mut self) {
        let mut walk = DepthFirstWalk::new(self.graph.node_count());
        let (mut is_reported, mut errors) = (vec![false; self.graph.node_count()], Vec::new());
        for entry in self.entry_points.iter().filter(|it| it.model != ExecutionModel::Kernel as u32)
        {
            self.walk_calls(&mut walk, entry.function, |event| {
                if let WalkEvent::Cycle(steps) = event
                    && !std::mem::replace(&mut is_reported[steps[0].node], true)
                {
                    errors.push(describe_cycle(&self.graph, entry, steps));
                }
            });
        }
        self.diagnostics.extend(errors);
    }
}

fn describe_cycle(graph: &Graph, entry: &EntryPoint, steps: &[PathStep]) -> Diagnostic {
    let shown = &steps[..steps.len().min(MAX_SHOWN_CALLS)];
    let caller = |step: &PathStep| Node(step.node as u32);
    let start = caller(&steps[0]);
    let in_file = |node| format!("`{}` (`{}`)", graph.label(node), graph.file(node));
    let mut path: Vec<String> = shown.iter().map(|step| in_file(caller(step))).collect();
    path.extend((shown.len() < steps.len()).then(|| "...".to_owned()));
    path.push(format!("`{}`", graph.label(start)));
    let (name, path) = (&entry.original_name, path.join(" -> "));
    let message = format!("the entry point `{name}` reaches a cycle of calls: {path}");
    let mut error = Diagnostic::new(codes::link::CYCLE, graph.place(start), message)
        .with_help("a shader cannot recurse: make it a loop".to_owned());
    for step in shown {
        let function = caller(step);
        let unit = graph.unit(function);
        let Call { callee, offset } = unit.object.calls(graph.function(function))[step.edge];
        let call = unit.object.instruction(offset).view::<view::FunctionCall>();
        let place = graph.place_of_id(graph[function].input as usize, call.result_id());
        let note =
            format!("`{}` calls `{}`", graph.label(function), graph.label(unit.node(callee)));
        error = error.with_related(place, note);
    }
    error
}

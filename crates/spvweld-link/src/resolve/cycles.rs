//! Walks the call graph, and reports recursion under a shader's entry point.

use spvweld_binary::Call;
use spvweld_diagnostics::codes;
use spvweld_spec::spirv::ExecutionModel;

use super::{EntryPoint, Replacements, Resolution};
use crate::Diagnostic;
use crate::graph::{Graph, Node, NodeMap};

/// How many calls of a cycle a message shows.
const MAX_SHOWN_CALLS: usize = 24;

/// A depth-first walk that visits each function once, however many roots it is given.
pub(crate) struct CallWalk<'a> {
    graph: &'a Graph<'a>,
    replacements: &'a Replacements,
    states: NodeMap<State>,
    stack: Vec<Frame>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    New,
    /// At this depth of the stack.
    Open(u32),
    Done,
}

#[derive(Clone, Copy)]
pub(crate) struct Frame {
    function: Node,
    calls_taken: usize,
}

pub(crate) enum Step<'a> {
    /// A function whose callees have all come before it, apart from those in a cycle with it.
    Finished(Node),
    /// Functions that each call the next, and the last the first.
    Cycle(&'a [Frame]),
}

impl<'a> CallWalk<'a> {
    pub(crate) fn new(graph: &'a Graph<'a>, replacements: &'a Replacements) -> CallWalk<'a> {
        CallWalk { graph, replacements, states: graph.map(|_| State::New), stack: Vec::new() }
    }

    pub(crate) fn from(&mut self, root: Node, mut visit: impl FnMut(Step<'_>)) {
        self.enter(root, &mut visit);
        while let Some(frame) = self.stack.last_mut() {
            let (function, unit) = (frame.function, self.graph.unit(frame.function));
            let call = unit.object.calls(self.graph.function(function)).get(frame.calls_taken);
            frame.calls_taken += 1;
            match call {
                Some(call) => self.enter(unit.node(call.callee), &mut visit),
                None => {
                    self.stack.pop();
                    self.states[function] = State::Done;
                    visit(Step::Finished(function));
                }
            }
        }
    }

    fn enter(&mut self, function: Node, visit: &mut impl FnMut(Step<'_>)) {
        let function = self.replacements.survivor(function);
        match self.states[function] {
            State::New => {
                self.states[function] = State::Open(self.stack.len() as u32);
                self.stack.push(Frame { function, calls_taken: 0 });
            }
            State::Open(depth) => visit(Step::Cycle(&self.stack[depth as usize..])),
            State::Done => {}
        }
    }
}

impl Resolution<'_> {
    pub(super) fn report_call_cycles(&mut self) {
        let mut walk = CallWalk::new(&self.graph, &self.replacements);
        let mut is_reported = self.graph.map(|_| false);
        for entry in self.entry_points.iter().filter(|it| it.model != ExecutionModel::Kernel as u32)
        {
            walk.from(entry.function, |step| {
                if let Step::Cycle(frames) = step
                    && !std::mem::replace(&mut is_reported[frames[0].function], true)
                {
                    self.diagnostics.push(describe_cycle(&self.graph, entry, frames));
                }
            });
        }
    }
}

fn describe_cycle(graph: &Graph<'_>, entry: &EntryPoint, frames: &[Frame]) -> Diagnostic {
    let shown = &frames[..frames.len().min(MAX_SHOWN_CALLS)];
    let start = frames[0].function;
    let in_file = |node| format!("`{}` (`{}`)", graph.label(node), graph.file(node));
    let mut path: Vec<String> = shown.iter().map(|frame| in_file(frame.function)).collect();
    path.extend((shown.len() < frames.len()).then(|| "...".to_owned()));
    path.push(format!("`{}`", graph.label(start)));
    let (name, path) = (&entry.original_name, path.join(" -> "));
    let message = format!("the entry point `{name}` reaches a cycle of calls: {path}");
    let mut error = Diagnostic::new(codes::link::CYCLE, graph.place(start), message)
        .with_help("a shader cannot recurse: make it a loop".to_owned());
    for &Frame { function, calls_taken } in shown {
        let unit = graph.unit(function);
        let Call { callee, offset } = unit.object.calls(graph.function(function))[calls_taken - 1];
        let place = graph
            .place_of_id(graph[function].input as usize, unit.object.instruction(offset).word(2));
        let note =
            format!("`{}` calls `{}`", graph.label(function), graph.label(unit.node(callee)));
        error = error.with_related(place, note);
    }
    error
}

//! The order of the types, constants and variables. It is input order, except that a definition
//! moves up when an earlier input's initializer imports it. The emitter leaves the rules that go
//! beyond "defined before use" to [`spvweld_binary::order_declarations`].

use spvweld_binary::facts::graph::Postorder;
use spvweld_binary::view::{self, View};
use spvweld_diagnostics::codes;

use crate::graph::{Graph, Node, NodeMap, Role};
use crate::resolve::Replacements;
use crate::{Diagnostic, Resolution};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Global {
    Definition(Node),
    ForwardPointer(Node),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SortState {
    New,
    Open,
    Placed,
}

impl Resolution {
    pub(super) fn order(&mut self, is_kept: &NodeMap<bool>) -> Vec<Global> {
        let graph = &self.graph;
        let mut is_announced = graph.map(|_| false);
        graph.forward_pointers().for_each(|it| is_announced[self.replacements.survivor(it)] = true);
        let mut sorter = GlobalSorter {
            is_announced,
            graph,
            replacements: &self.replacements,
            diagnostics: &mut self.diagnostics,
            states: graph.map(|_| SortState::New),
            is_declared: graph.map(|_| false),
            order: Vec::new(),
        };
        let mut walk = Postorder::default();
        for node in graph.nodes().filter(|&node| is_kept[node]) {
            if is_value_or_type(graph[node].role) || graph[node].role == Role::Other {
                sorter.place(node, &mut walk);
            }
        }
        sorter.order
    }
}

/// Only these must come before their users. A debug instruction may refer to a later one.
fn is_value_or_type(role: Role) -> bool {
    matches!(role, Role::Type | Role::Constant | Role::SpecConstant | Role::Variable)
}

struct GlobalSorter<'a> {
    graph: &'a Graph,
    replacements: &'a Replacements,
    diagnostics: &'a mut Vec<Diagnostic>,
    states: NodeMap<SortState>,
    /// The pointers that an input declares ahead. They stay so, as spirv-val takes what holds any
    /// other pointer to hold the 8- and 16-bit data behind it too.
    is_announced: NodeMap<bool>,
    is_declared: NodeMap<bool>,
    order: Vec<Global>,
}

impl GlobalSorter<'_> {
    fn place(&mut self, root: Node, walk: &mut Postorder<Node>) {
        walk.push(root);
        while let Some(node) = walk.next_finished(|node, walk| self.enter(node, walk)) {
            self.states[node] = SortState::Placed;
            if self.is_announced[node] && !self.is_declared[node] {
                self.order.push(Global::ForwardPointer(node));
            }
            self.order.push(Global::Definition(node));
        }
    }

    fn enter(&mut self, node: Node, walk: &mut Postorder<Node>) -> bool {
        let is_new = self.states[node] == SortState::New;
        if is_new {
            self.states[node] = SortState::Open;
            self.graph.for_each_use(node, |used| {
                self.require(node, self.replacements.survivor(used), walk)
            });
        }
        is_new
    }

    fn require(&mut self, user: Node, used: Node, walk: &mut Postorder<Node>) {
        let graph = self.graph;
        if self.states[used] == SortState::Placed || !is_value_or_type(graph[used].role) {
            return;
        }
        let is_pointer = view::AnyPointerType::of(graph.instruction(used)).is_some();
        if is_pointer && used > user && graph[user].role == Role::Type {
            if !std::mem::replace(&mut self.is_declared[used], true) {
                self.order.push(Global::ForwardPointer(used));
            }
        } else if self.states[used] == SortState::Open {
            let [first, second] =
                [used, user].map(|it| format!("`{}` of `{}`", graph.label(it), graph.file(it)));
            let message = format!("{first} and {second} are each defined in terms of the other");
            let error = Diagnostic::new(codes::link::CYCLE, graph.place(used), message);
            self.diagnostics.push(
                error.with_related(graph.place(user), "this has to come both before and after it"),
            );
        } else {
            walk.push(used);
        }
    }
}

//! The variables that each kernel's entry point has to list.

use rustc_hash::FxHashMap;
use spvweld_binary::facts::graph::Reach;
use spvweld_binary::facts::interface_lists;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, BlockId, Body, Name, OpRef, Type};
use spvweld_spec::Version;

use crate::call_graph::IrCallGraph;

pub(super) struct Interfaces {
    graph: IrCallGraph,
    /// The global variables whose storage class an interface lists.
    variables: Vec<Name>,
    /// Its nodes are the functions, then the `variables`.
    reach: Reach,
}

impl Interfaces {
    /// For the module whose block is `block`.
    pub(super) fn of(body: &Body, block: BlockId, version: Version) -> Interfaces {
        let is_listed = |variable: &OpRef<'_>| {
            let ty = variable.symbol_type().and_then(Type::as_pointer);
            ty.is_some_and(|(_, class)| interface_lists(version, class))
        };
        let listed =
            body.ops_in(block).filter(|op| op.is(&spirv::GLOBAL_VARIABLE)).filter(is_listed);
        let variables: Vec<_> = listed.filter_map(|op| op.symbol_name().cloned()).collect();
        let graph = IrCallGraph::of(body, block);
        let first_variable = graph.functions.len() as u32;
        let nodes: FxHashMap<&Name, u32> = variables.iter().zip(first_variable..).collect();
        let successors = |node: u32| {
            graph.functions.get(node as usize).into_iter().flat_map(|function| {
                let own = function.variables.iter().filter_map(|name| nodes.get(name).copied());
                own.chain(function.callees.iter().map(|&callee| callee as u32))
            })
        };
        let count = graph.functions.len() + variables.len();
        let reach = Reach::new(count, successors, |node| node >= first_variable);
        Interfaces { graph, variables, reach }
    }

    /// What the kernel and all that it calls mention, its own first.
    pub(super) fn of_kernel(&mut self, name: &str) -> Attribute {
        let reached = self.graph.number(name).map(|kernel| self.reach.from(kernel as u32));
        let name_of =
            |node: u32| self.variables[node as usize - self.graph.functions.len()].clone();
        Attribute::array(reached.into_iter().flatten().map(name_of).map(Attribute::Symbol))
    }
}

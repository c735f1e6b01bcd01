//! Which functions of a module call which, and which variables each mentions.

use rustc_hash::FxHashMap;
use spvweld_binary::facts::graph::components;
use spvweld_ir::ops::spirv;
use spvweld_ir::{BlockId, Body, Name, OpId};

pub(crate) struct IrCallGraph {
    /// The `spirv.func`s, in text order. A function's number is its place here.
    pub(crate) functions: Vec<CallGraphNode>,
    numbers: FxHashMap<Name, usize>,
}

pub(crate) struct CallGraphNode {
    pub(crate) op: OpId,
    /// One for each call, in text order.
    pub(crate) callees: Vec<usize>,
    /// One for each mention, in text order.
    pub(crate) variables: Vec<Name>,
}

impl IrCallGraph {
    /// The graph of the module whose block is `block`.
    pub(crate) fn of(body: &Body, block: BlockId) -> IrCallGraph {
        let ops = body.ops_in(block).filter(|op| op.is(&spirv::FUNC));
        let numbered = ops.clone().enumerate();
        let numbers = numbered.filter_map(|(number, op)| Some((op.symbol_name()?.clone(), number)));
        let mut graph = IrCallGraph { functions: Vec::new(), numbers: numbers.collect() };
        for op in ops {
            let mut function =
                CallGraphNode { op: op.id, callees: Vec::new(), variables: Vec::new() };
            for inner in op.walk() {
                let symbol = |attribute| inner.attribute(attribute)?.as_symbol();
                if inner.is(&spirv::FUNCTION_CALL) {
                    function.callees.extend(symbol("callee").and_then(|name| graph.number(name)));
                } else if inner.is(&spirv::ADDRESS_OF) {
                    function.variables.extend(symbol("variable").cloned());
                }
            }
            graph.functions.push(function);
        }
        graph
    }

    pub(crate) fn number(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    /// The functions in groups that call each other, each group after all that it calls.
    pub(crate) fn bottom_up(&self) -> Vec<Vec<usize>> {
        components(self.functions.len(), |function| {
            self.functions[function].callees.iter().copied()
        })
    }
}

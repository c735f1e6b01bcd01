//! Which functions of a module call which, and which variables each mentions.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_ir::ops::spirv;
use spvweld_ir::{BlockId, Body, Name, OpId};

pub(crate) struct CallGraph {
    /// The `spirv.func`s, in text order. A function's number is its place here.
    pub(crate) functions: Vec<Function>,
    numbers: FxHashMap<Name, usize>,
}

pub(crate) struct Function {
    pub(crate) op: OpId,
    /// One for each call, in text order.
    pub(crate) callees: Vec<usize>,
    /// One for each mention, in text order.
    variables: Vec<Name>,
}

impl CallGraph {
    /// The graph of the module whose block is `block`.
    pub(crate) fn of(body: &Body, block: BlockId) -> CallGraph {
        let ops = body.ops_in(block).filter(|op| op.is(&spirv::FUNC));
        let numbered = ops.clone().enumerate();
        let numbers = numbered.filter_map(|(number, op)| Some((op.symbol_name()?.clone(), number)));
        let mut graph = CallGraph { functions: Vec::new(), numbers: numbers.collect() };
        for op in ops {
            let mut function = Function { op: op.id, callees: Vec::new(), variables: Vec::new() };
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

    /// The variables that `root` and all that it calls mention, each once, its own first.
    pub(crate) fn variables_reached(&self, root: usize) -> Vec<&Name> {
        let (mut functions, mut seen_functions) = (vec![root], FxHashSet::from_iter([root]));
        let (mut variables, mut seen_variables) = (Vec::new(), FxHashSet::default());
        let mut next = 0;
        while let Some(function) = functions.get(next).map(|&number| &self.functions[number]) {
            variables.extend(function.variables.iter().filter(|&it| seen_variables.insert(it)));
            functions.extend(function.callees.iter().filter(|&&it| seen_functions.insert(it)));
            next += 1;
        }
        variables
    }

    /// The functions in groups that call each other, each group after all that it calls. This is
    /// Tarjan's algorithm, with a stack of its own since calls may be nested very deep.
    pub(crate) fn bottom_up(&self) -> Vec<Vec<usize>> {
        const UNSEEN: usize = usize::MAX;
        const DONE: usize = usize::MAX - 1;
        // For a function in `open`, the first place there that it reaches.
        let mut lowest = vec![UNSEEN; self.functions.len()];
        let (mut groups, mut open, mut path) = (Vec::new(), Vec::new(), Vec::new());
        for root in 0..self.functions.len() {
            let mut entering = Some(root).filter(|&root| lowest[root] == UNSEEN);
            loop {
                if let Some(function) = entering.take() {
                    lowest[function] = open.len();
                    path.push((open.len(), self.functions[function].callees.iter().peekable()));
                    open.push(function);
                }
                let Some((place, callees)) = path.last_mut() else { break };
                let (place, function) = (*place, open[*place]);
                match callees.peek() {
                    Some(&&callee) if lowest[callee] == UNSEEN => entering = Some(callee),
                    Some(&&callee) => {
                        lowest[function] = lowest[function].min(lowest[callee]);
                        callees.next();
                    }
                    None => {
                        path.pop();
                        if lowest[function] == place {
                            open[place..].iter().for_each(|&member| lowest[member] = DONE);
                            groups.push(open.split_off(place));
                        }
                    }
                }
            }
        }
        groups
    }
}

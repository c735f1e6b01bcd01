//! Turns [`CONTRACTION_OFF`] into the execution mode of each kernel that reaches it.

use rustc_hash::FxHashSet;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, Body, OpId, OpRef};
use spvweld_spec::spirv::{ExecutionMode, ExecutionModel};

use super::entry_points::add_mode;
use crate::call_graph::IrCallGraph;
use crate::rewrite::{Builder, module_block};

/// The attribute of a function whose products and sums may not be fused. SPIR-V can say so only of
/// a whole kernel, by an execution mode, which has to wait for the entry point.
pub const CONTRACTION_OFF: &str = "spvweld.contraction_off";

pub(super) fn add_modes(body: &mut Body, module: OpId) {
    let block = module_block(body, module);
    if !body.ops_in(block).any(|op| op.attribute(CONTRACTION_OFF).is_some()) {
        return;
    }
    let graph = IrCallGraph::of(body, block);
    let mut is_strict = vec![false; graph.functions.len()];
    for group in graph.bottom_up() {
        let mut is_any_strict = false;
        for function in group.iter().map(|&number| &graph.functions[number]) {
            is_any_strict |= body[function.op].attributes.remove(CONTRACTION_OFF).is_some()
                || function.callees.iter().any(|&callee| is_strict[callee]);
        }
        group.into_iter().for_each(|number| is_strict[number] = is_any_strict);
    }
    let function_of = |op: OpRef<'_>| op.attribute("fn")?.as_symbol().cloned();
    let mode = ExecutionMode::ContractionOff;
    let modes = body.ops_in(block).filter(|op| op.enumerant("execution_mode") == Some(mode as u32));
    let mut with_mode: FxHashSet<_> = modes.filter_map(function_of).collect();
    let kernels: Vec<_> = (body.ops_in(block).filter(|op| op.is(&spirv::ENTRY_POINT)))
        .filter(|op| op.enumerant("execution_model") == Some(ExecutionModel::Kernel as u32))
        .filter_map(|op| Some((function_of(op)?, op.span)))
        .collect();
    for (name, span) in kernels {
        if graph.number(&name).is_some_and(|it| is_strict[it]) && with_mode.insert(name.clone()) {
            add_mode(&mut Builder::at_end(body, block, span), &name, mode, Attribute::array([]));
        }
    }
}

//! `--inline`: replaces calls with the bodies of their callees.
//!
//! Functions are taken callees first, so a body is copied only once it is final, and the time is
//! linear in the input and the copies. Those count also in a private function that goes in the end.

mod callee;
mod images;
mod splice;

use rustc_hash::FxHashSet;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, BlockId, Body, Name, OpRef};
use spvweld_spec::spirv::LinkageType;

use crate::budget::Budget;
use crate::call_graph::IrCallGraph;
use crate::canonicalize::Canonicalizer;
use crate::rewrite::{ValueMap, find_functions, for_each_symbol, retain_ops};
use crate::{
    CONTRACTION_OFF, ENTRY_POINT_ABI, OptionKind, Outcome, Pass, PassOption, PassSettings,
};
use callee::Callee;
use splice::{OverBudget, Splicer};

pub(crate) static PASS: Pass = Pass {
    flag: "inline",
    summary: "Inline calls, and canonicalize each function",
    options: &[
        PassOption { name: "default-pipeline", kind: OptionKind::OneOf(&["canonicalize", ""]) },
        PassOption { name: "inlining-threshold", kind: OptionKind::Number },
        PassOption { name: "max-iterations", kind: OptionKind::Number },
    ],
    run,
};

fn run(body: &mut Body, options: &PassSettings) -> Outcome {
    body.reserve_for_pass();
    let cleans_up = options.text("default-pipeline") != Some("");
    let mut inliner = Inliner {
        canonicalizer: cleans_up.then(|| Canonicalizer::new(options)),
        threshold: options.number("inlining-threshold"),
        replaced: ValueMap::default(),
        budget: Budget::of(body),
    };
    let (mut modules, mut seen) = (Vec::new(), FxHashSet::default());
    for function in find_functions(body) {
        inliner.canonicalizer.iter_mut().for_each(|it| it.function(body, function));
        if body[function].is(&spirv::FUNC) && seen.insert(body[function].parent) {
            modules.push(body[function].parent);
        }
    }
    let Err(call) = modules.into_iter().try_for_each(|block| inliner.module(body, block)) else {
        return Vec::new();
    };
    let help = "give the larger functions the control `DontInline`".to_owned();
    vec![inliner.budget.error(call, "inlining").with_help(help)]
}

struct Inliner {
    canonicalizer: Option<Canonicalizer>,
    /// The most that a callee's size may be, in percent of its caller's.
    threshold: Option<u32>,
    replaced: ValueMap,
    budget: Budget,
}

impl Inliner {
    fn module(&mut self, body: &mut Body, block: BlockId) -> Result<(), OverBudget> {
        let graph = IrCallGraph::of(body, block);
        let called: FxHashSet<_> = graph.functions.iter().flat_map(|it| &it.callees).collect();
        let mut callees: Vec<Option<Callee>> = vec![None; graph.functions.len()];
        for group in graph.bottom_up() {
            for &number in group.iter().filter(|&&it| !graph.functions[it].callees.is_empty()) {
                let caller = body.op(graph.functions[number].op);
                let max_size = self.threshold.map(|it| it as usize * caller.walk().count() / 100);
                let find = |name: &Name| {
                    callees[graph.number(name)?]
                        .filter(|it| max_size.is_none_or(|max| it.size <= max))
                };
                let caller = caller.id;
                let splicer = Splicer {
                    body,
                    replaced: &mut self.replaced,
                    find_callee: &find,
                    budget: &mut self.budget,
                    shares_constants: self.canonicalizer.is_some(),
                    inlined: FxHashSet::default(),
                };
                if splicer.function(caller)? {
                    images::repeat_in_consuming_blocks(body, caller);
                    let is_strict = |&callee: &usize| {
                        body[graph.functions[callee].op].attributes.get(CONTRACTION_OFF).is_some()
                    };
                    if graph.functions[number].callees.iter().any(is_strict) {
                        body[caller].attributes.set(CONTRACTION_OFF, Attribute::Unit);
                    }
                    self.canonicalizer.iter_mut().for_each(|it| it.function(body, caller));
                }
            }
            if let [number] = *group
                && called.contains(&number)
                && !graph.functions[number].callees.contains(&number)
            {
                callees[number] = Callee::of(body.op(graph.functions[number].op));
            }
        }
        remove_unused_private_functions(body, block);
        Ok(())
    }
}

fn remove_unused_private_functions(body: &mut Body, block: BlockId) {
    if !body.ops_in(block).any(is_private_function) {
        return;
    }
    let mut mentioned = FxHashSet::default();
    for op in body.walk_from(&body[block].ops) {
        // Opaque text could mention any symbol.
        if op.extras().is_some_and(|extras| extras.foreign_text.is_some()) {
            return;
        }
        for (_, attribute) in op.data().attributes.iter() {
            for_each_symbol(attribute, &mut |name| _ = mentioned.insert(name.clone()));
        }
    }
    retain_ops(body, block, |op| {
        !is_private_function(op) || op.symbol_name().is_some_and(|name| mentioned.contains(name))
    });
}

/// Whether nothing outside the module can reach `op`, a function.
fn is_private_function(op: OpRef<'_>) -> bool {
    op.is(&spirv::FUNC)
        && op
            .attribute("sym_visibility")
            .and_then(Attribute::as_string)
            .is_some_and(|it| it == "private")
        && op.attribute(ENTRY_POINT_ABI).is_none()
        && spirv::linkage(&op.attributes).is_none_or(|(_, kind)| kind == LinkageType::Import)
        && op.blocks().next().is_some()
}

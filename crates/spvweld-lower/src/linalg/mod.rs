//! Turns functions with Linalg reductions into kernels of one workgroup.
//!
//! This module emits no SPIR-V of its own. It makes each function a `gpu.func` of `scf`, `memref`
//! and `gpu` ops, which the rules for kernels then lower. Every invocation runs the whole function
//! and has the same values, except within a reduction, and only the first one runs a `memref.store`.

mod expansion;
mod loops;
mod reduction;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::pass;
use spvweld_ir::ops::{func, gpu, linalg, memref, spirv};
use spvweld_ir::{Attribute, BlockId, Body, NewOp, OpId, OpRef};
use spvweld_passes::rewrite::{ValueMap, for_each_symbol, module_block};
use spvweld_passes::{ENTRY_POINT_ABI, Outcome};

use crate::dialects::{lower_kernel_modules, workgroup_size};
use crate::environment::Environment;
use crate::lowering::Conversion;
use crate::refusal::{Lowered, refuse};
use expansion::Workgroup;
use reduction::Reduction;

const THROUGH_MLIR: &str = "make it a kernel with `mlir-opt --convert-linalg-to-parallel-loops \
    --gpu-map-parallel-loops --convert-parallel-loops-to-gpu --gpu-kernel-outlining \
    --lower-affine`, after bufferizing any tensors, then pass `--convert-gpu-to-spirv`";

pub(crate) fn lower_reductions(body: &mut Body, conversion: &Conversion<'_>) -> Outcome {
    let Plan { functions, reductions, errors } = Plan::of(body);
    if !errors.is_empty() {
        return errors;
    }
    body.reserve_for_pass();
    // The kernels of one module go into one `spirv.module`, in the place of the first.
    let (mut modules, mut module_of) = (Vec::new(), FxHashMap::default());
    let mut replacements: FxHashMap<OpId, Option<OpId>> = FxHashMap::default();
    let mut values = ValueMap::default();
    for (function, size) in functions {
        replacements.insert(function, None);
        let (module, environment) = module_of.entry(body[function].parent).or_insert_with(|| {
            let module = add_module(body, function);
            modules.push(module);
            replacements.insert(function, Some(module));
            (module, Environment::within(body.op(module), conversion.given_target))
        });
        Workgroup { size, environment, reductions: &reductions }.expand(
            body,
            function,
            &mut values,
        );
        make_kernel(body, function, module_block(body, *module));
    }
    for &parent in module_of.keys() {
        let replaced = |op: &OpId| replacements.get(op).copied().unwrap_or(Some(*op));
        body[parent].ops = body[parent].ops.iter().filter_map(replaced).collect();
    }
    // The ops of one expansion have one name and place, and often one reason to be refused.
    let mut outcome = lower_kernel_modules(body, &modules, conversion);
    let mut seen = FxHashSet::default();
    outcome.retain(|it| seen.insert((it.place, it.message.clone())));
    outcome
}

/// An empty `spirv.module` beside `function`. No block lists it yet.
fn add_module(body: &mut Body, function: OpId) -> OpId {
    let region = body.add_region();
    body.append_block(region);
    body.add_op(
        body[function].parent,
        NewOp::new(&spirv::MODULE, body[function].span).region(region),
    )
}

/// Moves `function` to the end of `block` as a `gpu.func`, which messages call by its old name.
fn make_kernel(body: &mut Body, function: OpId, block: BlockId) {
    let kernel = &mut body[function];
    (kernel.def, kernel.parent) = (&gpu::FUNC, block);
    kernel.extras_mut().foreign_name = Some(func::FUNC.name.into());
    kernel.attributes.set("gpu.kernel", Attribute::Unit);
    kernel.attributes.remove("sym_visibility");
    body[block].ops.push(function);
}

/// What is to be lowered, found before anything is changed.
#[derive(Default)]
struct Plan {
    /// Each with its workgroup size.
    functions: Vec<(OpId, [u64; 3])>,
    reductions: FxHashMap<OpId, Reduction>,
    errors: Outcome,
}

impl Plan {
    fn of(body: &Body) -> Plan {
        let (mut plan, mut functions, mut seen) =
            (Plan::default(), Vec::new(), FxHashSet::default());
        let is_linalg = |op: &OpRef<'_>| op.name().starts_with("linalg.");
        for op in body.walk().filter(|op| is_linalg(op) && !op.ancestors().any(|it| is_linalg(&it)))
        {
            let function = op.enclosing_function().filter(|it| it.is(&func::FUNC));
            let function = function.filter(|it| it.attribute(ENTRY_POINT_ABI).is_some());
            let reduction = Reduction::of(op).and_then(|reduction| match function {
                Some(_) => Ok(reduction),
                None => refuse!(
                    "it is not in a `func.func` with `attributes {{{ENTRY_POINT_ABI} = \
                     #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>}}`"
                ),
            });
            if let Some(reduction) = plan.accept(op, reduction) {
                plan.reductions.insert(op.id, reduction);
            }
            functions.extend(function.filter(|it| seen.insert(it.id)));
        }
        let mut mentioned = FxHashSet::default();
        if !functions.is_empty() {
            for op in body.walk() {
                let scope = || op.enclosing_function().map_or(op.parent, |it| it.parent);
                for (_, value) in op.attributes.iter() {
                    for_each_symbol(value, &mut |name| {
                        _ = mentioned.insert((scope(), name.clone()))
                    });
                }
            }
        }
        for function in functions {
            let is_mentioned = function
                .symbol_name()
                .is_some_and(|it| mentioned.contains(&(function.parent, it.clone())));
            let size = plan.accept(function, kernel_size(function, is_mentioned));
            plan.functions.extend(size.map(|size| (function.id, size)));
            for op in function.walk().skip(1).filter(|op| !is_linalg(op)) {
                plan.accept(op, require_repeatable(op));
            }
        }
        plan
    }

    /// What was `found` of `op`, unless that is a refusal, which is reported.
    fn accept<T>(&mut self, op: OpRef<'_>, found: Lowered<T>) -> Option<T> {
        let report = |refusal: crate::refusal::Refusal| {
            let message = format!("`{}` cannot be lowered: {}", op.name(), refusal.reason);
            let error = Diagnostic::new(pass::UNSUPPORTED, op.span, message);
            self.errors
                .push(error.with_help((!op.is(&func::FUNC)).then(|| THROUGH_MLIR.to_owned())));
        };
        found.map_err(report).ok()
    }
}

/// The workgroup size of a function that can become a kernel.
fn kernel_size(function: OpRef<'_>, is_mentioned: bool) -> Lowered<[u64; 3]> {
    let signature = function.symbol_type().and_then(spvweld_ir::Type::as_function);
    if signature.is_some_and(|it| !it.results.is_empty()) {
        refuse!("a kernel cannot return a value");
    } else if is_mentioned {
        refuse!("another op uses it, and a kernel cannot be called");
    }
    let Some(size) = workgroup_size(function) else {
        refuse!("its `{ENTRY_POINT_ABI}` needs a `workgroup_size`");
    };
    match size.into_iter().try_fold(1u64, u64::checked_mul) {
        Some(1..=0x4000_0000) => Ok(size),
        _ => refuse!("no workgroup has that size"),
    }
}

/// The function means one run of `op`, but every invocation runs it. So it may have no effect,
/// unless it is a store that can be left to the first invocation.
fn require_repeatable(op: OpRef<'_>) -> Lowered {
    const WITHOUT_EFFECT: [&str; 16] = [
        "affine.apply",
        "affine.delinearize_index",
        "affine.linearize_index",
        "affine.max",
        "affine.min",
        "func.return",
        "memref.assume_alignment",
        "memref.cast",
        "memref.collapse_shape",
        "memref.dim",
        "memref.expand_shape",
        "memref.load",
        "memref.memory_space_cast",
        "memref.reinterpret_cast",
        "memref.subview",
        "spirv.Return",
    ];
    let dialect = op.name().split('.').next().unwrap_or_default();
    let is_in_reduction =
        || op.ancestors().any(|it| it.is(&linalg::GENERIC) || it.is(&linalg::REDUCE));
    if ["arith", "cf", "index", "math", "scf", "ub"].contains(&dialect)
        || dialect == "vector" && !op.results.is_empty()
        || WITHOUT_EFFECT.contains(&op.name())
        || op.is(&memref::STORE) && !is_in_reduction()
    {
        return Ok(());
    }
    refuse!("every invocation of the reduction's workgroup would repeat it");
}

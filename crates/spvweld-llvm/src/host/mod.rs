//! `--lower-host-to-llvm` and `--convert-gpu-launch-to-vulkan-launch`.
//!
//! Both give each kernel that is launched a *launcher*: a function of the host that takes the grid,
//! the block and the arguments, and returns when the kernel has run. Each `gpu.launch_func` becomes
//! a call of it, and the `gpu.module`s are dropped. The passes differ only in what a launcher does
//! once it has the addresses of the arguments.
//!
//! A launcher is written as MLIR text and then parsed, since most of its ops have no row.

mod arguments;
mod cpu;
mod cpu_module;
mod kernels;
mod launcher;
mod sites;
mod vulkan;

use rustc_hash::FxHashMap;
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::pass::UNSUPPORTED;
use spvweld_ir::ops::{Traits, builtin, gpu, gpu_host};
use spvweld_ir::{BlockId, Body, OpId, OpRef};
use spvweld_passes::rewrite::{BlockSymbols, module_block, retain_ops};
use spvweld_passes::{Outcome, Pass, PassSettings};

use self::kernels::Kernel;
use self::launcher::HostCode;

pub(crate) static TO_CPU: Pass = Pass {
    flag: "lower-host-to-llvm",
    summary: "Turn each gpu.launch_func into calls of its kernel on the CPU",
    options: &[],
    run: |body, options| run(body, options, cpu::write_launchers),
};

pub(crate) static TO_VULKAN: Pass = Pass {
    flag: "convert-gpu-launch-to-vulkan-launch",
    summary: "Turn each gpu.launch_func into a call of the runtime spvweld-vulkan",
    options: &[],
    run: |body, options| run(body, options, vulkan::write_launchers),
};

/// Writes a launcher for each of the kernels of one module of the host.
type WriteLaunchers = fn(&mut Body, &[Kernel], &mut HostCode, &PassSettings) -> Outcome;

/// A module of the host, by its block, with the ops of the `gpu` dialect that run on the host there.
struct HostModule {
    block: BlockId,
    ops: Vec<OpId>,
}

fn run(body: &mut Body, options: &PassSettings, write_launchers: WriteLaunchers) -> Outcome {
    let mut errors = refuse_inline_launches(body);
    for HostModule { block, ops } in host_modules(body) {
        let launches = ops.iter().copied().filter(|&op| body[op].is(&gpu_host::LAUNCH_FUNC));
        let mut code = HostCode::new(block, BlockSymbols::of(body, block));
        let (kernels, found) = kernels::launched(body, launches, &mut code);
        errors.extend(found);
        let device_code = kernels::device_code(body, &code);
        errors.extend(write_launchers(body, &kernels, &mut code, options));
        if errors.iter().any(Diagnostic::is_error) {
            continue;
        }
        sites::rewrite(body, &ops, &kernels, &mut code);
        retain_ops(body, block, |op| !device_code.contains(&op.id));
        errors.extend(code.append_to(body));
    }
    sites::retype_tokens(body);
    errors
}

/// A `gpu.launch` holds its kernel's code, which no pass here has lowered.
fn refuse_inline_launches(body: &Body) -> Outcome {
    let error = |op: OpRef<'_>| {
        let error = Diagnostic::new(UNSUPPORTED, op.span, "a `gpu.launch` names no kernel");
        error.with_help("`mlir-opt --gpu-kernel-outlining` makes it a `gpu.launch_func`".to_owned())
    };
    body.walk().filter(|op| op.name() == "gpu.launch").map(error).collect()
}

/// The modules that hold a `gpu.module`, or an op of the host.
fn host_modules(body: &Body) -> Vec<HostModule> {
    let (mut modules, mut positions) = (Vec::new(), FxHashMap::default());
    let is_module = |op: &OpRef<'_>| op.def.has_any(Traits::SYMBOL_TABLE);
    for op in body.walk().filter(|op| op.is(&gpu::MODULE) || sites::is_of_host(op.def)) {
        let block = match op.ancestors().find(is_module) {
            None => Body::ROOT,
            Some(module) if module.is(&builtin::MODULE) => module_block(body, module.id),
            Some(_) => continue,
        };
        let position = *positions.entry(block).or_insert_with(|| {
            modules.push(HostModule { block, ops: Vec::new() });
            modules.len() - 1
        });
        modules[position].ops.extend((!op.is(&gpu::MODULE)).then_some(op.id));
    }
    modules
}

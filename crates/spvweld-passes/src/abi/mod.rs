//! `--spirv-lower-abi-attrs`: turns the ABI attributes of kernels into variables, entry points and
//! execution modes.

mod arguments;
pub(crate) mod contraction;
mod entry_points;
mod interfaces;

use rustc_hash::FxHashSet;
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::pass::TARGET_ENV;
use spvweld_ir::attributes::Vce;
use spvweld_ir::ops::{gpu, spirv};
use spvweld_ir::{Body, OpId, OpRef};

use crate::layout::Retyper;
use crate::rewrite::{find_ops, target_env};
use crate::triples::{least_for_shaders, module_target, vce_of};
use crate::{Outcome, Pass, PassSettings};

/// The attribute that makes a function a kernel.
pub const ENTRY_POINT_ABI: &str = "spirv.entry_point_abi";
/// The attribute that gives an argument its set and binding.
pub const INTERFACE_VAR_ABI: &str = "spirv.interface_var_abi";

pub(crate) static PASS: Pass = Pass {
    flag: "spirv-lower-abi-attrs",
    summary: "Turn ABI attributes into interface variables, entry points and execution modes",
    options: &[],
    run,
};

fn run(body: &mut Body, options: &PassSettings) -> Outcome {
    let (modules, mut retyper) = (find_ops(body, &spirv::MODULE), Retyper::of(body));
    let with_kernels: FxHashSet<_> =
        find_ops(body, &gpu::MODULE).into_iter().map(|op| body[op].parent).collect();
    let mut errors = Vec::new();
    for module in modules {
        // A module that was lowered from the `gpu.module` beside it has the lowering's default.
        let default = || with_kernels.contains(&body[module].parent).then(least_for_shaders);
        match available(body.op(module), options).or_else(|| Some(vce_of(&default()?))) {
            Some(vce) => errors.extend(lower_module(body, module, &vce, &mut retyper)),
            None => {
                let error =
                    Diagnostic::new(TARGET_ENV, body[module].span, "the module has no target");
                let help = "give it, or a module around it, a `spirv.target_env` attribute, or \
                            name a `--target`";
                errors.push(error.with_help(help.to_owned()));
            }
        }
    }
    errors
}

fn lower_module(body: &mut Body, module: OpId, vce: &Vce, retyper: &mut Retyper) -> Outcome {
    let mut errors = arguments::make_variables(body, module, retyper);
    errors.extend(entry_points::add_entry_points(body, module, vce));
    contraction::add_modes(body, module);
    errors
}

/// What the target of `module` has. A `spirv.target_env` keeps the order of its capabilities, which
/// decides the execution model.
fn available(module: OpRef<'_>, options: &PassSettings) -> Option<Vce> {
    match (target_env(module), &options.target) {
        (Some(environment), None) => Some(environment.vce.clone()),
        (Some(environment), given @ Some(_)) => {
            let both = module_target(module, given.as_ref());
            let written = environment.vce.capabilities.iter().copied();
            let kept = written.filter(|&it| both.has_capability(it));
            let capabilities = kept.chain(both.supported.capabilities.iter()).collect();
            Some(Vce { capabilities, ..vce_of(&both.supported) })
        }
        (None, given) => given.as_ref().map(|it| vce_of(&it.supported)),
    }
}

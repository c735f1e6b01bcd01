//! `--spirv-lower-abi-attrs`: turns the ABI attributes of kernels into variables, entry points and
//! execution modes.

mod arguments;
mod entry_points;
mod interfaces;

use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::pass::TARGET_ENV;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Body, OpId};

use crate::layout::Retyper;
use crate::rewrite::{find_ops, target_env};
use crate::triples::vce_of;
use crate::{Options, Outcome, Pass};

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

fn run(body: &mut Body, options: &Options) -> Outcome {
    let (modules, mut retyper) = (find_ops(body, &spirv::MODULE), Retyper::of(body));
    modules
        .into_iter()
        .flat_map(|module| lower_module(body, module, options, &mut retyper))
        .collect()
}

fn lower_module(
    body: &mut Body,
    module: OpId,
    options: &Options,
    retyper: &mut Retyper,
) -> Outcome {
    let written = target_env(body.op(module)).map(|environment| environment.vce.clone());
    let Some(vce) = written.or_else(|| Some(vce_of(&options.target.as_ref()?.supported))) else {
        let error = Diagnostic::new(TARGET_ENV, body[module].span, "the module has no target");
        let help =
            "give it, or a module around it, a `spirv.target_env` attribute, or name a `--target`";
        return vec![error.with_help(help.to_owned())];
    };
    let mut errors = arguments::make_variables(body, module, retyper);
    errors.extend(entry_points::add_entry_points(body, module, &vce));
    errors
}

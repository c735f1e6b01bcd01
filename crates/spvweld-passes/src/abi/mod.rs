//! `--spirv-lower-abi-attrs`: turns the ABI attributes of kernels into variables, entry points and
//! execution modes.

mod arguments;
mod entry_points;

use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::pass::TARGET_ENV;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Body, OpId};

use crate::rewrite::{ValueMap, find_ops, target_env};
use crate::triples::vce_of;
use crate::{Options, Outcome, Pass};

const ENTRY_POINT_ABI: &str = "spirv.entry_point_abi";

pub(crate) static PASS: Pass = Pass {
    flag: "spirv-lower-abi-attrs",
    summary: "Turn ABI attributes into interface variables, entry points and execution modes",
    options: &[],
    run,
};

fn run(body: &mut Body, options: &Options) -> Outcome {
    let (modules, mut replaced) = (find_ops(body, &spirv::MODULE), ValueMap::default());
    modules
        .into_iter()
        .flat_map(|module| lower_module(body, module, options, &mut replaced))
        .collect()
}

fn lower_module(
    body: &mut Body,
    module: OpId,
    options: &Options,
    replaced: &mut ValueMap,
) -> Outcome {
    let written = target_env(body.op(module)).map(|environment| environment.vce.clone());
    let Some(vce) = written.or_else(|| Some(vce_of(&options.target.as_ref()?.supported))) else {
        let error = Diagnostic::new(TARGET_ENV, body[module].span, "the module has no target");
        let help =
            "give it, or a module around it, a `spirv.target_env` attribute, or name a `--target`";
        return vec![error.with_help(help.to_owned())];
    };
    let mut errors = arguments::make_variables(body, module, replaced);
    errors.extend(entry_points::add_entry_points(body, module, &vce));
    errors
}

//! If `check` passes a whole text module, its binary passes spirv-val.
//!
//! The modules are those of MLIR's tests, and each function of its op tests in a module of its
//! own, all without `requires`: so the deduced triple is put to the test as well.

use anyhow::Result;
use rayon::prelude::*;
use test_support::Peer;

use super::{TestFunction, check_all, first_error};
use crate::conformance::Context;
use crate::conformance::results::Results;

struct Module {
    name: String,
    text: String,
}

pub(in crate::conformance) fn promise(context: &Context, results: &mut Results) -> Result<()> {
    let mut modules = Vec::new();
    for part in context.corpus.parts("llvm-22/Dialect/SPIRV/IR")? {
        for function in TestFunction::all(&part.text) {
            let is_of_kernels = ["spirv.CL.", "CrossWorkgroup", "Generic"]
                .iter()
                .any(|it| function.text.contains(it));
            let text = function.in_module(if is_of_kernels {
                "Physical64 OpenCL"
            } else {
                "Logical GLSL450"
            });
            modules.push(Module { name: format!("{} @{}", part.name, function.name), text });
        }
    }
    for part in context.corpus.parts("llvm-22/Target/SPIRV")? {
        // This one has a `spirv.target_env` without `Linkage`, so it is not whole.
        if !part.text.contains("spirv.target_env")
            && part.text.matches("\nspirv.module").count()
                + usize::from(part.text.starts_with("spirv.module"))
                == 1
        {
            modules.push(Module { text: without_requires(&part.text), name: part.name });
        }
    }
    let found = check_all(&context.scratch(), "", modules.iter().map(|it| it.text.as_bytes()));
    let is_well_formed = |found: &[test_support::Finding]| {
        found.iter().all(|it| {
            !it.is_error() || it.code.starts_with("target/") && it.code != "target/no-binary-form"
        })
    };
    let judged = modules.par_iter().zip(&found).filter(|(_, found)| is_well_formed(found)).map(
        |(module, found)| {
            let binary = context.spvweld("convert - -o - --allow target").stdin(&module.text).run();
            let theirs = Peer::validate("", &binary.stdout);
            let verdict = match (first_error(found), theirs.succeeded()) {
                _ if !binary.succeeded() => Err(format!("`convert` fails: {}", binary.stderr)),
                (None, false) => Err(theirs.stderr),
                (Some(error), true) => Err(format!("only spvweld rejects it: {error}")),
                _ => Ok(()),
            };
            (first_error(found).is_none(), (module.name.clone(), verdict))
        },
    );
    let (passed, rejected): (Vec<_>, Vec<_>) = judged.partition(|(passes, _)| *passes);
    let verdicts = |all: Vec<_>| all.into_iter().map(|(_, verdict)| verdict).collect();
    results.cases("modules that pass `check`, and then spirv-val", 99.0, verdicts(passed));
    results.cases(
        "modules that break a `target/*` rule, and fail spirv-val",
        90.0,
        verdicts(rejected),
    );
    Ok(())
}

fn without_requires(text: &str) -> String {
    let is_code = |line: &&str| !line.trim_start().starts_with("//");
    let text = text.lines().filter(is_code).collect::<Vec<_>>().join("\n");
    let parts = text
        .split_once("requires")
        .and_then(|(before, rest)| Some((before, rest.split_once('>')?.1)));
    parts.map_or_else(|| text.clone(), |(before, after)| format!("{before}{after}"))
}

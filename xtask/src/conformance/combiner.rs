//! With `--mlir-names`, spvweld gives the module that MLIR's combiner gives.

use anyhow::Result;
use rayon::prelude::*;
use test_support::Peer;

use super::Context;
use super::results::Results;

const LINK: &str = "link - -o - --emit mlir --no-fold --mlir-names --allow target";

pub(super) fn run(context: &Context, results: &mut Results) -> Result<()> {
    let parts = context.corpus.parts("llvm-22/Dialect/SPIRV/Linking")?;
    let verdicts = parts.into_par_iter().filter_map(|part| {
        let theirs = Peer::MLIR_OPT.pipe("--test-spirv-module-combiner", &part.text);
        // The pass prints its renames before the module.
        let is_module = |line: &&str| !line.starts_with('[');
        let theirs = theirs.text().lines().filter(is_module).collect::<Vec<_>>().join("\n");
        theirs.contains("spirv.module").then(|| {
            let ours = context.spvweld(LINK).stdin(&part.text).run();
            let printed = Peer::MLIR_OPT.pipe("", &ours.stdout);
            let verdict = match printed.text().trim() == theirs.trim() {
                true => Ok(()),
                false => Err(format!("{}{}{}", ours.stderr, printed.stderr, printed.text())),
            };
            (part.name, verdict)
        })
    });
    results.cases("parts that MLIR combines", 100.0, verdicts.collect());
    Ok(())
}

//! On generated modules, spvweld and mlir-opt agree that nothing is wrong.

use anyhow::Result;
use rayon::prelude::*;
use test_support::{Peer, Workload};

use super::Context;
use super::results::Results;

pub(super) fn run(context: &Context, results: &mut Results) -> Result<()> {
    let verdicts = (0..8).into_par_iter().map(|seed| {
        let text = Workload { seed, ..Workload::STANDARD }.text(0);
        let theirs = Peer::MLIR_OPT.pipe("--emit-bytecode", &text);
        let ours = context.spvweld("check - --target vulkan1.1").stdin(&text).run();
        let complaints = ours.stderr + &theirs.stderr;
        let verdict = match ours.code == Some(0) && theirs.succeeded() && complaints.is_empty() {
            true => Ok(()),
            false => Err(complaints),
        };
        (format!("seed {seed}"), verdict)
    });
    results.cases("modules that both find clean", 100.0, verdicts.collect());
    Ok(())
}

//! All that CI runs, once `.ci/run` has installed the peers. A failed step does not stop the rest.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use test_support::Invocation;

use crate::cargo::{cargo, run_visibly};
use crate::cross;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The corpus for the conformance suites
    #[arg(long, env = "SPVWELD_CORPUS", value_name = "DIR")]
    corpus: PathBuf,
    #[command(flatten)]
    cross: cross::Options,
}

struct Step {
    name: &'static str,
    invocation: Invocation,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    // The running program is used as it is, which spares cargo a look at every crate.
    let xtask = Invocation::new(std::env::current_exe()?);
    let step = |name, invocation| Step { name, invocation };
    let steps = [
        step("tests", cargo("test --workspace")),
        step("rustfmt", cargo("fmt --all --check")),
        step("rustfmt of fuzz", cargo("fmt --manifest-path fuzz/Cargo.toml --check")),
        step(
            "clippy of fuzz",
            cargo("clippy --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings"),
        ),
        step("clippy", cargo("clippy --workspace --all-targets --locked -- -D warnings")),
        step("codegen", xtask.clone().words("codegen --check")),
        step("examples", xtask.clone().arg("check")),
        step("tests with peers", cargo("test --workspace --tests -- --ignored")),
        step("VS Code extension", xtask.clone().arg("extension")),
        step("conformance", xtask.words("conformance --corpus").arg(&options.corpus)),
    ];
    let mut summary = String::new();
    let mut failed = Vec::new();
    let mut take_step = |name: &'static str, run: Box<dyn FnOnce() -> Result<()>>| {
        println!("\n== {name}");
        let started = Instant::now();
        let outcome = run().inspect_err(|error| eprintln!("{error:#}"));
        let verdict = if outcome.is_ok() { "ok" } else { "FAILED" };
        summary += &format!("{name:<20}{verdict:<8}{:>5} s\n", started.elapsed().as_secs());
        failed.extend(outcome.is_err().then_some(name));
    };
    let cross = cross::start(&options.cross);
    for Step { name, invocation } in steps {
        take_step(name, Box::new(move || run_visibly(&invocation)));
    }
    // Its time in the summary is what was left of it when the other steps had ended.
    take_step("Windows and macOS", Box::new(|| cross.join().expect("the check does not panic")));
    print!("\n{summary}");
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

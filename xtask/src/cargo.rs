//! Runs cargo and other tools of the build, with their output shown.

use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use test_support::{Invocation, project_root};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Profile {
    Debug,
    Release,
}

/// Cargo with the words of `arguments`, at the root of the checkout.
pub(crate) fn cargo(arguments: &str) -> Invocation {
    let program = std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into());
    Invocation::new(program).words(arguments).in_folder(project_root())
}

/// Runs `invocation` to its end, which has to be a success.
pub(crate) fn run_visibly(invocation: &Invocation) -> Result<()> {
    let mut command = invocation.command();
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

/// Builds the `spvweld` program and gives its path.
pub(crate) fn build_spvweld(profile: Profile) -> Result<PathBuf> {
    // With the whole workspace selected, dependencies get the features that they were built with
    // for xtask and the tests, and are not built again.
    let build = cargo("build --bin spvweld --message-format json-render-diagnostics");
    let build = build.arg(if profile == Profile::Release { "--release" } else { "--workspace" });
    let output = build.command().stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "spvweld does not build");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let mut programs = messages.filter_map(|it| Some(it.ok()?["executable"].as_str()?.into()));
    programs.next().context("cargo named no program")
}

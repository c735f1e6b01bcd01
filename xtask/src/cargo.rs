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
    let packages = if profile == Profile::Release { "--release" } else { "--workspace" };
    build(&format!("--bin spvweld {packages}"), |message| message["executable"].as_str())
}

/// Builds a release of the shared library `spvweld-vulkan` and gives its path.
pub(crate) fn build_vulkan_runtime() -> Result<PathBuf> {
    build("--release -p spvweld-vulkan", |message| {
        let mut files = message["filenames"].as_array()?.iter().filter_map(Value::as_str);
        files.find(|it| it.ends_with(&format!("spvweld_vulkan{}", std::env::consts::DLL_SUFFIX)))
    })
}

/// Runs `cargo build`, and gives the first file that `product` finds in one of its messages.
fn build(arguments: &str, product: fn(&Value) -> Option<&str>) -> Result<PathBuf> {
    let build = cargo("build --message-format json-render-diagnostics").words(arguments);
    let output = build.command().stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "`cargo build {arguments}` failed");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let mut products = messages.filter_map(|it| Some(product(&it.ok()?)?.into()));
    products.next().context("cargo did not name what it built")
}

//! The project's own development commands, run as `cargo xtask COMMAND`.

mod bench;
mod cargo;
mod ci;
mod codegen;
mod conformance;
mod cross;
mod dist;
mod extension;
mod hot_functions;
mod install;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use test_support::project_root;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Check SPIR-V files through spvweld's database
    Check {
        /// Files, folders and options, as `spvweld check` takes them [default: the examples]
        #[arg(allow_hyphen_values = true, value_name = "PATH")]
        arguments: Vec<OsString>,
    },
    /// Regenerate the tables that come from the Khronos grammar
    Codegen(codegen::Options),
    /// Compare spvweld with its peers on a corpus
    Conformance(conformance::Options),
    /// Time spvweld beside its peers
    Bench(bench::Options),
    /// List the functions that common jobs run, for the linker to put side by side
    HotFunctions,
    /// Run all that CI runs
    Ci(ci::Options),
    /// Type-check the workspace for Windows and macOS
    Cross(cross::Options),
    /// Lint the VS Code extension, and test it in code-server
    Extension,
    /// Build the release archive and the VS Code extension in target/dist
    Dist,
    /// Install from git and from the packaged crates, and link the examples with each
    InstallTest(install::Options),
}

fn main() -> anyhow::Result<ExitCode> {
    match Command::parse() {
        Command::Check { arguments } => return Ok(check(arguments).into()),
        Command::Codegen(options) => codegen::run(&options)?,
        Command::Conformance(options) => conformance::run(&options)?,
        Command::Bench(options) => bench::run(&options)?,
        Command::HotFunctions => hot_functions::run()?,
        Command::Ci(options) => ci::run(&options)?,
        Command::Cross(options) => cross::run(&options)?,
        Command::Extension => extension::test()?,
        Command::Dist => dist::run()?,
        Command::InstallTest(options) => install::run(&options)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn check(mut arguments: Vec<OsString>) -> spvweld::Status {
    if arguments.is_empty() {
        arguments.push(project_root().join("examples").into());
    }
    spvweld::run(["spvweld".into(), "check".into()].into_iter().chain(arguments))
}

/// Those of `all` whose names start with one of `filters`, or all if there is none.
fn select<'a, T>(
    all: &'a [T],
    name: fn(&T) -> &'static str,
    filters: &[String],
) -> anyhow::Result<Vec<&'a T>> {
    let names: Vec<&str> = all.iter().map(name).collect();
    for filter in filters {
        let is_known = names.iter().any(|name| name.starts_with(filter));
        anyhow::ensure!(is_known, "`{filter}` is not one of: {}", names.join(", "));
    }
    let is_chosen = |it: &&T| filters.is_empty() || filters.iter().any(|f| name(it).starts_with(f));
    Ok(all.iter().filter(is_chosen).collect())
}

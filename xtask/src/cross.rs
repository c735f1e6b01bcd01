//! Type-checks the workspace for Windows and macOS. Nothing is linked or run.

use std::path::PathBuf;
use std::thread::JoinHandle;

use anyhow::Result;
use test_support::{Invocation, project_root};

use crate::cargo::{cargo, run_visibly};

const TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

#[derive(clap::Args)]
#[group(id = "cross")]
pub(crate) struct Options {
    /// A Rust toolchain with the standard libraries for Windows and macOS [default: this one]
    #[arg(long, env = "SPVWELD_CROSS_TOOLCHAIN", value_name = "DIR")]
    cross_toolchain: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    run_visibly(&check(options))
}

/// Starts the check at the lowest priority, so that it takes the time that other work leaves idle.
pub(crate) fn start(options: &Options) -> JoinHandle<Result<()>> {
    let check = check(options).arg("--quiet").under(Invocation::new("nice").words("-n 19"));
    std::thread::spawn(move || run_visibly(&check))
}

fn check(options: &Options) -> Invocation {
    let program = match &options.cross_toolchain {
        Some(folder) => Invocation::new(folder.join("bin/cargo"))
            .env("RUSTC", folder.join("bin/rustc"))
            .in_folder(project_root()),
        None => cargo(""),
    };
    // With a folder of its own, it never waits for the lock of another build.
    let check = program.words("check --workspace --locked --keep-going --target-dir target/cross");
    // There is no C compiler for the targets, and a check needs no C code. This keeps blake3 to
    // Rust, and the setting below stands in for the build script of mimalloc.
    let check = check.env("CARGO_FEATURE_PURE", "1");
    TARGETS.iter().fold(check, |check, target| {
        check
            .words(&format!("--target {target} --config target.{target}.mimalloc.rustc-cfg=[]"))
            // blake3 asks the compiler what it supports even when it will not use it.
            .env(&format!("CC_{target}"), "true")
    })
}

//! Builds and tests the VS Code extension. It needs Node.js, and for the tests code-server and
//! Chromium on `PATH`.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use test_support::{Invocation, project_root};

use crate::cargo::{Profile, build_spvweld, run_visibly};

/// Writes a `.vsix` for this kind of machine, with `program` as its server.
pub(crate) fn package(program: &Path, vsix: &Path) -> Result<()> {
    run_visibly(&npm("ci --ignore-scripts --no-audit --no-fund"))?;
    fs::create_dir_all(folder().join("server"))?;
    fs::copy(program, folder().join(format!("server/spvweld{EXE_SUFFIX}")))?;
    fs::copy(project_root().join("LICENSE"), folder().join("LICENSE"))?;
    run_visibly(&npm("run package -- --target").arg(platform()).arg("--out").arg(vsix))
}

pub(crate) fn test() -> Result<()> {
    let program = build_spvweld(Profile::Debug)?;
    let vsix = program.with_file_name("spvweld.vsix");
    package(&program, &vsix)?;
    run_visibly(&npm("run check"))?;
    run_visibly(&npm("test").env("SPVWELD", program).env("SPVWELD_VSIX", vsix))
}

fn folder() -> PathBuf {
    project_root().join("editors/code")
}

fn npm(arguments: &str) -> Invocation {
    Invocation::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .words(arguments)
        .in_folder(folder())
}

/// VS Code's name for this kind of machine.
fn platform() -> String {
    let system = match OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let processor = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        "arm" => "armhf",
        other => other,
    };
    format!("{system}-{processor}")
}

//! Installs spvweld as its users do, and links the examples with it from another folder.
//!
//! Each install compiles the whole program again, so this is not part of `cargo xtask ci`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use test_support::{Invocation, Scratch, files_below, project_root};

use crate::cargo::{cargo, run_visibly};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Install unoptimized builds, which is quicker
    #[arg(long)]
    debug: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    // Outside the checkout, so that cargo cannot fall back on the workspace.
    let scratch = Scratch::new("spvweld");
    let install = |root: &str| {
        let install = cargo("install --target-dir target --root").arg(root);
        install.args(options.debug.then_some("--debug")).in_folder(scratch.root())
    };

    let url = format!("file://{}", project_root().display());
    run_visibly(&install("from-git").args(["--locked", "--git", &url, "spvweld"]))?;
    let from_git = link_examples(&scratch.path("from-git"))?;
    println!("installed from {url} (its last commit), and linked the examples");

    unpack_crates(&scratch)?;
    run_visibly(&install("from-crates").words("--path crates/spvweld"))?;
    let from_crates = link_examples(&scratch.path("from-crates"))?;
    ensure!(from_crates == from_git, "the two installs link the examples differently");
    println!("installed from the packaged crates, and linked the examples to the same bytes");
    Ok(())
}

/// Packages the crates, unpacks them into `crates/`, and has them stand in for the registry's.
fn unpack_crates(scratch: &Scratch) -> Result<()> {
    let package = cargo("package --workspace --exclude xtask --exclude test-support --no-verify");
    run_visibly(&package.words("--allow-dirty --target-dir").arg(scratch.path("packaging")))?;
    let suffix = format!("-{}.crate", env!("CARGO_PKG_VERSION"));
    let packages = scratch.path("packaging/package");
    let mut configuration = "[patch.crates-io]\n".to_owned();
    for archive in files_below(&packages, &suffix) {
        if archive.parent() != Some(&packages) {
            continue;
        }
        let name = archive.file_name().and_then(|it| it.to_str()?.strip_suffix(&suffix));
        let name = name.context("a package's name is not text")?;
        let folder = scratch.path("crates").join(name);
        fs::create_dir_all(&folder)?;
        let unpack = Invocation::new("tar").words("--strip-components=1 -xzf").arg(&archive);
        run_visibly(&unpack.in_folder(folder))?;
        if name != "spvweld" {
            configuration += &format!("{name} = {{ path = \"crates/{name}\" }}\n");
        }
    }
    scratch.write(".cargo/config.toml", configuration);
    Ok(())
}

fn link_examples(root: &Path) -> Result<Vec<u8>> {
    let elsewhere = Scratch::new(root.join("bin/spvweld"));
    elsewhere.copy_folder(&project_root().join("examples"), ".");
    run_visibly(
        &elsewhere.spvweld("link reduce.mlir scan.mlir -o kernels.spv --target vulkan1.1"),
    )?;
    run_visibly(&elsewhere.spvweld("check kernels.spv --target vulkan1.1"))?;
    Ok(elsewhere.read("kernels.spv"))
}

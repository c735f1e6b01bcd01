//! Builds the release archive for this machine: the program, the Vulkan runtime, the completions
//! and the manual. Beside it goes the VS Code extension, with the program inside.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;

use anyhow::Result;
use test_support::{Invocation, project_root};

use crate::cargo::{Profile, build_spvweld, build_vulkan_runtime, run_visibly};

/// Each shell, and the name under which it looks for a completion script.
const COMPLETIONS: [(&str, &str); 5] = [
    ("bash", "spvweld.bash"),
    ("elvish", "spvweld.elv"),
    ("fish", "spvweld.fish"),
    ("powershell", "_spvweld.ps1"),
    ("zsh", "_spvweld"),
];

pub(crate) fn run() -> Result<()> {
    let program = build_spvweld(Profile::Release)?;
    let dist = project_root().join("target/dist");
    let name = format!("spvweld-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let contents = dist.join(&name);
    if contents.exists() {
        fs::remove_dir_all(&contents)?;
    }
    fs::create_dir_all(contents.join("completions"))?;
    fs::copy(&program, contents.join(format!("spvweld{EXE_SUFFIX}")))?;
    let runtime = build_vulkan_runtime()?;
    fs::copy(&runtime, contents.join(runtime.file_name().unwrap_or_default()))?;
    for (shell, file) in COMPLETIONS {
        let script = Invocation::new(&program).args(["completions", shell]).run().success();
        fs::write(contents.join("completions").join(file), script.stdout)?;
    }
    // Only what git tracks, which leaves out whatever has been built among the examples.
    let list =
        Invocation::new("git").words("ls-files -z README.md CHANGELOG.md LICENSE docs examples");
    for file in list.in_folder(project_root()).run().success().text().split_terminator('\0') {
        let copy = contents.join(file);
        fs::create_dir_all(copy.parent().unwrap_or(&contents))?;
        fs::copy(project_root().join(file), copy)?;
    }
    let archive = format!("{name}.tar.gz");
    run_visibly(&Invocation::new("tar").args(["-czf", &archive, &name]).in_folder(&dist))?;
    println!("{}", dist.join(archive).display());
    let extension = dist.join(format!("{name}.vsix"));
    crate::extension::package(&program, &extension)?;
    println!("{}", extension.display());
    Ok(())
}

//! Turns the Khronos JSON grammar and the Vulkan registry into the static tables of `spvweld-spec`.
//!
//! The output is committed, so that a build needs no grammar. `--check` fails if it is stale.

mod json;
mod tables;
mod vulkan;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

/// Where the registry is from the grammar folder, when both are installed under one prefix.
const REGISTRY_FROM_GRAMMAR: &str = "../../../share/vulkan/registry/vk.xml";
const OUTPUT_FOLDER: &str = "crates/spvweld-spec/src/grammar/generated";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Fail if the committed tables differ, and write nothing
    #[arg(long)]
    pub(crate) check: bool,
    /// The `include/spirv/unified1` folder of SPIRV-Headers, with Vulkan-Headers under the same prefix
    #[arg(long, env = "SPIRV_GRAMMAR", value_name = "DIR")]
    pub(crate) grammar: PathBuf,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let grammars = json::Grammars::read(&options.grammar)?;
    let registry = options.grammar.join(REGISTRY_FROM_GRAMMAR);
    let registry = fs::read_to_string(&registry)
        .with_context(|| format!("cannot read {}", registry.display()))?;
    let folder = crate::project_root().join(OUTPUT_FOLDER);
    for (name, text) in tables::files(&grammars, &registry)? {
        let path = folder.join(name);
        if fs::read_to_string(&path).is_ok_and(|old| old.lines().eq(text.lines())) {
            continue;
        }
        ensure!(!options.check, "{OUTPUT_FOLDER}/{name} is stale: run `cargo xtask codegen`");
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

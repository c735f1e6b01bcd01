//! Turns the Khronos JSON grammar and the Vulkan registry into the static tables of `spvweld-spec`.
//!
//! The output is committed, so that a build needs no grammar. `--check` fails if it is stale.

mod json;
mod names;
mod properties;
mod tables;
mod vulkan;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

const OUTPUT_FOLDER: &str = "crates/spvweld-spec/src/grammar/generated";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Fail if the committed tables differ, and write nothing
    #[arg(long)]
    pub(crate) check: bool,
    /// A folder with the `*.grammar.json` of SPIRV-Headers, the `vk.xml` of Vulkan-Headers, and a
    /// `SOURCE.txt` whose first `date:` line dates the grammar
    #[arg(long, env = "SPIRV_GRAMMAR", value_name = "DIR")]
    pub(crate) grammar: PathBuf,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let grammars = json::Grammars::read(&options.grammar)?;
    let registry = options.grammar.join("vk.xml");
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

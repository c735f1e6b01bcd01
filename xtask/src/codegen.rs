//! Turns the Khronos JSON grammar and the Vulkan registry into the static tables of `spvweld-spec`,
//! the typed views of `spvweld-binary`, and the names of operands in `spvweld-ide`.
//!
//! The output is committed, so that a build needs no grammar. `--check` fails if it is stale.

mod device;
mod families;
mod json;
mod names;
mod operand_names;
mod properties;
mod tables;
mod views;
mod vulkan;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

const TABLES_FOLDER: &str = "crates/spvweld-spec/src/grammar/generated";
const VIEWS_FILE: &str = "crates/spvweld-binary/src/view/generated.rs";
const OPERAND_NAMES_FILE: &str = "crates/spvweld-spec/src/grammar/generated/operand_names.rs";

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
    let tables = tables::files(&grammars, &registry)?.into_iter();
    let tables = tables.map(|(name, text)| (format!("{TABLES_FOLDER}/{name}"), text));
    let views = tables::HEADER.to_owned() + &views::file(&grammars.core)?;
    let operand_names = tables::HEADER.to_owned() + &operand_names::file(&grammars.core);
    let others = [(VIEWS_FILE, views), (OPERAND_NAMES_FILE, operand_names)];
    for (name, text) in tables.chain(others.map(|(name, text)| (name.to_owned(), text))) {
        let path = crate::project_root().join(&name);
        if fs::read_to_string(&path).is_ok_and(|old| old.lines().eq(text.lines())) {
            continue;
        }
        ensure!(!options.check, "{name} is stale: run `cargo xtask codegen`");
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

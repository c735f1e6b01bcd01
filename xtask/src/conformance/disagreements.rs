//! The list of the cases in which spvweld and a peer are known to differ.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;
use test_support::project_root;

pub(super) const PATH: &str = "tests/conformance/disagreements.toml";

/// The known disagreements of one suite, by the name of the case.
pub(super) type Listed = BTreeMap<String, Disagreement>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Disagreement {
    /// The [`digest`] of how the two differed when `why` was written, so that the entry does not
    /// cover a later, other difference.
    pub(super) seen: String,
    pub(super) why: String,
    /// Whether the case exists only when `--shaders` is given.
    #[serde(default)]
    pub(super) needs_shaders: bool,
}

pub(super) fn digest(difference: &str) -> String {
    // The trace of a peer that crashes has addresses, which change from run to run.
    let stable = difference.split("PLEASE submit a bug report").next().unwrap_or_default();
    blake3::hash(stable.as_bytes()).to_hex()[..8].to_owned()
}

/// The lists by the name of their suite.
pub(super) fn read() -> Result<BTreeMap<String, Listed>> {
    toml::from_str(&std::fs::read_to_string(project_root().join(PATH))?).context(PATH)
}

/// Records the present differences of the cases that `suite` lists.
pub(super) fn update(suite: &str, differences: &BTreeMap<String, String>) -> Result<()> {
    let path = project_root().join(PATH);
    let mut document: toml_edit::DocumentMut = std::fs::read_to_string(&path)?.parse()?;
    let entries = document.get_mut(suite).and_then(|it| it.as_table_mut());
    for (name, entry) in entries.into_iter().flat_map(|it| it.iter_mut()) {
        if let Some(difference) = differences.get(name.get()) {
            entry["seen"] = toml_edit::value(digest(difference));
        }
    }
    Ok(std::fs::write(path, document.to_string())?)
}

//! Rewords advice for a user who has a manifest and no command line.
//!
//! The linker's helps name flags of `spvweld link`. A group takes the same options as keys.

use std::borrow::Cow;

use clap::Args;

use super::FILE_NAME;
use super::parse::GROUP_KEYS;
use crate::linking::LinkOptions;
use crate::relaxations::Relaxations;

/// `advice` with each flag in backticks replaced by its key: "pass `--no-fold`" becomes
/// "set `no-fold = true` in the `[[link]]` group of spvweld.toml".
pub(crate) fn with_keys_for_flags(advice: &str) -> Cow<'_, str> {
    if !advice.contains("`--") {
        return advice.into();
    }
    // The pieces at odd indices are in backticks.
    let mut pieces: Vec<String> = advice.split('`').map(str::to_owned).collect();
    let mut last_key = None;
    for index in (1..pieces.len() - 1).step_by(2) {
        let Some(entry) = entry_for_flag(&pieces[index]) else { continue };
        pieces[index] = entry;
        if let Some(start) = pieces[index - 1].strip_suffix("pass ") {
            pieces[index - 1] = format!("{start}set ");
        }
        last_key = Some(index);
    }
    if let Some(index) = last_key {
        pieces[index + 1].insert_str(0, &format!(" in the `[[link]]` group of {FILE_NAME}"));
    }
    pieces.join("`").into()
}

/// The line of a group that does what `--NAME` or `--NAME VALUE` does, if there is one.
fn entry_for_flag(flag: &str) -> Option<String> {
    let mut words = flag.strip_prefix("--")?.splitn(2, [' ', '=']);
    let key = words.next()?;
    let options = Relaxations::augment_args(LinkOptions::augment_args(clap::Command::new("link")));
    let takes_value = match options.get_arguments().find(|it| it.get_long() == Some(key)) {
        Some(option) => option.get_action().takes_values(),
        None => GROUP_KEYS.contains(&key).then_some(true)?,
    };
    Some(match words.next() {
        Some(value) => format!("{key} = \"{value}\""),
        None if takes_value => key.to_owned(),
        None => format!("{key} = true"),
    })
}

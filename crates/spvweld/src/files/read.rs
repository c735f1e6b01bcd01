//! Reads inputs, never more of one than the limit allows.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use spvweld_db::Contents;
use spvweld_diagnostics::limits::MAX_INPUT_BYTES;

use super::{display, is_stream};

pub(crate) fn read_contents(path: &Path) -> Result<Contents> {
    let read = || {
        if is_stream(path) {
            return read_to_limit(io::stdin().lock(), 0);
        }
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        Contents::too_large(length).map_or_else(|| read_to_limit(file, length), Ok)
    };
    read().with_context(|| cannot_read(path))
}

/// Reads a file that has to be text, without its byte-order mark.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| cannot_read(path))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn read_to_limit(source: impl Read, expected_length: u64) -> io::Result<Contents> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected_length as usize + 1)?;
    source.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(Contents::from_vec(bytes))
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read `{}`", display(path))
}

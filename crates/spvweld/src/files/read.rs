//! Reads inputs, never more of one than the limit allows.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use spvweld_db::Contents;
use spvweld_diagnostics::limits::MAX_INPUT_BYTES;

use super::{display, is_stream};

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(crate) struct Loaded {
    pub(crate) contents: Contents,
    /// Whether the file starts with a byte-order mark, which `contents` leaves out.
    pub(crate) is_marked: bool,
}

pub(crate) fn load(path: &Path) -> Result<Loaded> {
    let read = || {
        if is_stream(path) {
            return read_to_limit(io::stdin().lock(), 0);
        }
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        match Contents::too_large(length) {
            Some(contents) => Ok(Loaded { contents, is_marked: false }),
            None => read_to_limit(file, length),
        }
    };
    read().with_context(|| cannot_read(path))
}

/// Reads a file that has to be text, without its byte-order mark.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| cannot_read(path))?;
    Ok(text.trim_start_matches(BYTE_ORDER_MARK).to_owned())
}

fn read_to_limit(source: impl Read, expected_length: u64) -> io::Result<Loaded> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected_length as usize + 1)?;
    source.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)?;
    let is_marked = bytes.starts_with(BYTE_ORDER_MARK.as_bytes());
    Ok(Loaded { contents: Contents::from_vec(bytes), is_marked })
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read `{}`", display(path))
}

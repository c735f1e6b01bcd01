//! Finding, reading and writing files.

mod depfile;
mod find;
mod read;
mod write;

use std::path::Path;

pub(crate) use depfile::depfile;
pub(crate) use find::{Ignored, find_inputs};
pub(crate) use read::{read_contents, read_text};
pub(crate) use write::Outputs;

/// Whether `path` is `-`, which stands for standard input or output.
pub(crate) fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The name of an input in diagnostics.
pub(crate) fn display(path: &Path) -> String {
    if is_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

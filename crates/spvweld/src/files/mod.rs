//! Finding, reading and writing files.

mod depfile;
mod find;
mod interrupts;
mod read;
mod write;

use std::path::{Component, Path, PathBuf};

pub(crate) use depfile::depfile;
pub(crate) use find::{INPUT_SUFFIXES, Ignored, files_below, find_inputs};
pub(crate) use read::{BYTE_ORDER_MARK, Loaded, load, read_text};
pub(crate) use write::Outputs;

/// The form of an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub(crate) enum Kind {
    /// A binary
    Spv,
    /// Text
    Mlir,
}

impl Kind {
    /// What the suffix of `path` asks for, if anything.
    pub(crate) fn of(path: &Path) -> Option<Kind> {
        clap::ValueEnum::from_str(path.extension()?.to_str()?, true).ok()
    }
}

/// Whether `path` is `-`, which stands for standard input or output.
pub(crate) fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The name of an input in diagnostics.
pub(crate) fn display(path: &Path) -> String {
    if is_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// A relative path as it is written on every system.
pub(crate) fn portable(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// One spelling for all the paths that lead to a file, whether it exists yet or not.
pub(crate) fn identity(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    for ancestor in path.ancestors() {
        let (Ok(mut real), Ok(rest)) = (ancestor.canonicalize(), path.strip_prefix(ancestor))
        else {
            continue;
        };
        for part in rest.components() {
            match part {
                Component::ParentDir => drop(real.pop()),
                _ => real.push(part),
            }
        }
        return real;
    }
    path
}

/// Whether a search that starts above `path` would pass it by.
pub(crate) fn is_hidden(path: &Path) -> bool {
    path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
}

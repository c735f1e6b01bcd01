//! Finding, reading and writing files.

mod depfile;
mod find;
mod guard;
mod identity;
mod interrupts;
mod read;
mod write;

use std::path::Path;

pub(crate) use depfile::Dependencies;
pub(crate) use find::{
    INPUT_SUFFIXES, Ignored, LINKED_SUFFIXES, Listing, SHADER_SUFFIXES, find_inputs, has_suffix,
    search_inputs,
};
pub(crate) use guard::find_clashes;
pub(crate) use identity::{identity, places_on_the_way};
pub(crate) use read::{BYTE_ORDER_MARK, Loaded, RawInput, load, read_raw, read_text};
pub(crate) use write::{Outputs, reserve_blocks};

/// The form of an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub(crate) enum Kind {
    /// A binary
    Spv,
    /// MLIR text
    Mlir,
    /// SPIR-V assembly
    Spvasm,
    /// A C array of words
    #[value(aliases = ["h", "hh", "hpp", "hxx", "inc", "inl", "cc", "cpp", "cxx"])]
    C,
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

/// Whether an output at `path` goes to standard output.
pub(crate) fn is_stdout(path: &Path) -> bool {
    let names = ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"];
    is_stream(path) || names.iter().any(|name| path == Path::new(name))
}

/// The name of an input in diagnostics.
pub(crate) fn display(path: &Path) -> String {
    if is_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// A relative path as it is written on every system.
pub(crate) fn portable(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Whether a search that starts above `path` would pass it by.
pub(crate) fn is_hidden(path: &Path) -> bool {
    path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
}

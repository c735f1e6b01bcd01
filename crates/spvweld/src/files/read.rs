//! Reads inputs, never more of one than the limit allows.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use spvweld_db::{Contents, Position};
use spvweld_diagnostics::limits::MAX_INPUT_BYTES;
use spvweld_diagnostics::{Diagnostic, codes};

use super::{Kind, SHADER_SUFFIXES, display, has_suffix, is_stream};

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(crate) struct Loaded {
    pub(crate) contents: Contents,
    /// Whether the file starts with a byte-order mark, which `contents` leaves out.
    pub(crate) is_marked: bool,
}

/// A file that has not been told apart or indexed yet.
pub(crate) enum RawInput {
    Bytes(Vec<u8>),
    /// It was not read, and these contents say why.
    Refused(Contents),
}

pub(crate) fn load(path: &Path) -> Result<Loaded> {
    match read_large_binary(path) {
        Some(contents @ Contents::Binary(_)) => Ok(Loaded { contents, is_marked: false }),
        _ => read_raw(path).map(|raw| raw.load(path)),
    }
}

/// Reads a large binary straight into words. Reading it as bytes first would touch twice as much
/// fresh memory. Any other file, and any error, is left to [`read_raw`].
fn read_large_binary(path: &Path) -> Option<Contents> {
    const LARGE_BYTES: u64 = 256 << 10;
    let length = (Kind::of(path)? == Kind::Spv).then(|| path.metadata().ok())??.len();
    if !(LARGE_BYTES..=MAX_INPUT_BYTES).contains(&length) || length % 4 != 0 {
        return None;
    }
    let mut words = vec![0u32; length as usize / 4];
    File::open(path).ok()?.read_exact(bytemuck::cast_slice_mut(&mut words)).ok()?;
    Some(Contents::from_words(words))
}

pub(crate) fn read_raw(path: &Path) -> Result<RawInput> {
    let read = || {
        if is_stream(path) {
            return read_to_limit(io::stdin().lock(), 0);
        }
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        match Contents::too_large(length) {
            Some(contents) => Ok(RawInput::Refused(contents)),
            None => read_to_limit(file, length),
        }
    };
    read().with_context(|| cannot_read(path))
}

impl RawInput {
    pub(crate) fn load(self, path: &Path) -> Loaded {
        let mut loaded = match self {
            RawInput::Refused(contents) => Loaded { contents, is_marked: false },
            RawInput::Bytes(bytes) => Loaded {
                is_marked: bytes.starts_with(BYTE_ORDER_MARK.as_bytes()),
                contents: Contents::from_vec(bytes).named(path),
            },
        };
        if let Contents::Text(text) = &loaded.contents
            && let Some(error) = error_of_other_text(path).filter(|_| is_other_text(text))
        {
            loaded.contents = Contents::Undecodable(error.into());
        }
        loaded
    }
}

/// What to say of a file whose text is not SPIR-V, if its name tells more than a syntax error would.
fn error_of_other_text(path: &Path) -> Option<Diagnostic<Position>> {
    if Kind::of(path) == Some(Kind::Spv) {
        let message = "the file is not a SPIR-V binary: it lacks the magic number, and its text is neither MLIR nor SPIR-V assembly";
        return Some(Diagnostic::new(codes::syntax::BINARY, Position::Whole, message));
    }
    SHADER_SUFFIXES.iter().any(|suffix| has_suffix(path, suffix)).then(|| {
        let message = "the file is a shader's source, and spvweld reads only SPIR-V";
        let help = "compile it first, as with `glslang -V a.comp -o a.spv`";
        Diagnostic::new(codes::syntax::UNEXPECTED, Position::Whole, message)
            .with_help(help.to_owned())
    })
}

/// Whether `text` has no word that a module or an instruction could begin with, as a shader's source
/// or a Git LFS pointer has none. An empty file has an error of its own.
fn is_other_text(text: &str) -> bool {
    let is_of_module = |word: &str| {
        let is_opcode =
            word.strip_prefix("Op").is_some_and(|it| it.starts_with(char::is_uppercase));
        is_opcode
            || word.starts_with("spirv.")
            || matches!(word.rsplit('.').next(), Some("module" | "func"))
    };
    let mut words = text.split(|it: char| !it.is_alphanumeric() && !matches!(it, '.' | '_'));
    !text.trim().is_empty() && !words.any(is_of_module)
}

/// Reads a file that has to be text, without its byte-order mark.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| cannot_read(path))?;
    Ok(text.trim_start_matches(BYTE_ORDER_MARK).to_owned())
}

fn read_to_limit(source: impl Read, expected_length: u64) -> io::Result<RawInput> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected_length as usize + 1)?;
    source.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(RawInput::Bytes(bytes))
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read `{}`", display(path))
}

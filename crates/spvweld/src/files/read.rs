//! Reads inputs, never more of one than the limit allows.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result};
use spvweld_db::{Contents, Position};
use spvweld_diagnostics::limits::MAX_INPUT_BYTES;
use spvweld_diagnostics::{Diagnostic, codes};

use super::{Kind, SHADER_SUFFIXES, display, has_suffix, is_stream};

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

const LARGE_BYTES: u64 = 256 << 10;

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
    let length = (Kind::of(path)? == Kind::Spv).then(|| path.metadata().ok())??.len();
    if !(LARGE_BYTES..=MAX_INPUT_BYTES).contains(&length) || length % 4 != 0 {
        return None;
    }
    let mut words = vec![0u32; length as usize / 4];
    fill(&File::open(path).ok()?, bytemuck::cast_slice_mut(&mut words)).ok()?;
    Some(Contents::from_words(words))
}

pub(crate) fn read_raw(path: &Path) -> Result<RawInput> {
    let read = || {
        if is_stream(path) {
            return read_to_limit(io::stdin().lock(), Vec::new());
        }
        let mut file = File::open(path)?;
        let length = file.metadata()?.len();
        if let Some(contents) = Contents::too_large(length) {
            return Ok(RawInput::Refused(contents));
        }
        if length < LARGE_BYTES {
            return read_to_limit(file, Vec::with_capacity(length as usize + 1));
        }
        // With a byte to spare, the read that finds the end does not move the rest.
        let mut bytes = vec![0; length as usize + 1];
        bytes.pop();
        fill(&file, &mut bytes)?;
        file.seek(SeekFrom::Start(length))?;
        read_to_limit(file, bytes)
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

/// Reads the start of a file into `bytes`. Most of that time goes to the first touch of the memory,
/// which the threads share if they have been started.
fn fill(mut file: &File, bytes: &mut [u8]) -> io::Result<()> {
    #[cfg(unix)]
    if rayon::current_thread_index().is_some() {
        use std::os::unix::fs::FileExt;

        use rayon::prelude::*;

        const CHUNK_BYTES: usize = 512 << 10;
        let read = |(index, chunk)| file.read_exact_at(chunk, (index * CHUNK_BYTES) as u64);
        return bytes.par_chunks_mut(CHUNK_BYTES).enumerate().try_for_each(read);
    }
    file.read_exact(bytes)
}

/// Adds the rest of `source` to `bytes`.
fn read_to_limit(source: impl Read, mut bytes: Vec<u8>) -> io::Result<RawInput> {
    source.take(MAX_INPUT_BYTES + 1 - bytes.len() as u64).read_to_end(&mut bytes)?;
    Ok(RawInput::Bytes(bytes))
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read `{}`", display(path))
}

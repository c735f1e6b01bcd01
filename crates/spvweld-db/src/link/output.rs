//! What a link writes.

use std::borrow::Cow;

use spvweld_binary::words_as_bytes;
use spvweld_link::{LinkedWords, WordRun};

#[derive(Clone, Debug)]
pub enum LinkOutput {
    Binary(LinkedWords),
    Text(String),
    /// Text in pieces, which a caller has made on several threads.
    Transcript(Vec<String>),
}

/// Consecutive bytes of an output.
pub enum OutputPiece<'a> {
    Bytes(Cow<'a, [u8]>),
    Words(WordRun<'a>),
}

impl LinkOutput {
    /// The bytes in order. A writer that takes them a piece at a time never holds them all.
    pub fn pieces(&self) -> Vec<OutputPiece<'_>> {
        match self {
            LinkOutput::Binary(words) => words.runs().map(OutputPiece::Words).collect(),
            LinkOutput::Text(text) => vec![OutputPiece::Bytes(text.as_bytes().into())],
            LinkOutput::Transcript(pieces) => {
                pieces.iter().map(|it| OutputPiece::Bytes(it.as_bytes().into())).collect()
            }
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.pieces().iter().for_each(|it| it.with_bytes(|piece| bytes.extend_from_slice(piece)));
        bytes
    }
}

impl OutputPiece<'_> {
    pub fn byte_count(&self) -> usize {
        match self {
            OutputPiece::Bytes(bytes) => bytes.len(),
            OutputPiece::Words(run) => run.word_count() * size_of::<u32>(),
        }
    }

    /// Makes the bytes, and lends them to `read`.
    pub fn with_bytes<T>(&self, read: impl FnOnce(&[u8]) -> T) -> T {
        match self {
            OutputPiece::Bytes(bytes) => read(bytes),
            OutputPiece::Words(run) => read(&words_as_bytes(&run.words())),
        }
    }
}

//! Where a diagnostic is, once it has left the layer that found it.

use serde::{Deserialize, Serialize};
use spvweld_diagnostics::Span;

use crate::File;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: File,
    pub position: Position,
}

impl Location {
    pub fn whole(file: File) -> Location {
        Location { file, position: Position::Whole }
    }

    pub fn text(file: File, span: Span) -> Location {
        Location { file, position: Position::Text(span) }
    }
}

/// A place within a file. It names no file, so it holds for any file with the same contents.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Position {
    Whole,
    /// Bytes of [`crate::Contents::Text`], from the start of the file.
    Text(Span),
    Word(Box<WordPosition>),
}

impl Position {
    /// A word of which nothing more is known.
    pub fn word(word: u32) -> Position {
        Position::Word(Box::new(WordPosition { word, function: None, source: None }))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WordPosition {
    /// The first word of an instruction, counted from 0 at the magic number.
    pub word: u32,
    /// The name of the function that the instruction is in.
    pub function: Option<String>,
    pub source: Option<SourceLine>,
}

/// What the binary's debug info says an instruction was compiled from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SourceLine {
    pub path: String,
    pub line: u32,
}

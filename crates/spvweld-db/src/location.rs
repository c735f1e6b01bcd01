//! Where a diagnostic is, once it has left the layer that found it.

use serde::{Deserialize, Serialize};
use spvweld_assembly::Excerpt;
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
    /// Bytes of [`File::source_text`], from the start of the file.
    Text(Span),
    Word(Box<WordPosition>),
}

impl Position {
    /// A word of which nothing more is known.
    pub fn word(word: u32) -> Position {
        Position::quoting(word, None)
    }

    /// A word of a malformed binary, in the instruction that `excerpt` shows.
    pub fn quoting(word: u32, excerpt: Option<Excerpt>) -> Position {
        let quotation = excerpt.map(Quotation::from);
        let (function, source) = (None, None);
        Position::Word(Box::new(WordPosition { word, operand: word, function, source, quotation }))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WordPosition {
    /// The first word of an instruction, counted from 0 at the magic number.
    pub word: u32,
    /// The word of the operand at fault, or else `word`.
    pub operand: u32,
    /// The name of the function that the instruction is in.
    pub function: Option<String>,
    pub source: Option<SourceLine>,
    /// Given only for a malformed binary, whose words are not kept.
    pub quotation: Option<Quotation>,
}

/// An instruction as assembly.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Quotation {
    pub text: String,
    pub marked: Span,
}

impl From<Excerpt> for Quotation {
    fn from(excerpt: Excerpt) -> Quotation {
        Quotation { text: excerpt.text, marked: excerpt.marked.into() }
    }
}

/// What the binary's debug info says an instruction was compiled from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SourceLine {
    pub path: String,
    pub line: u32,
}

//! A location in the terms that every format shows: lines and columns, or a word.

use std::fmt;

use ::line_index::{LineIndex, WideEncoding};
use spvweld_db::{Database, Location, Position, WordPosition, line_index};

pub(crate) struct Place<'a> {
    pub(super) path: &'a str,
    pub(super) within: Within<'a>,
}

pub(super) enum Within<'a> {
    Whole,
    Text { start: LineColumn, end: LineColumn },
    Binary(&'a WordPosition),
}

/// Both count from 1, the column in characters.
#[derive(Clone, Copy)]
pub(super) struct LineColumn {
    pub(super) line: u32,
    pub(super) column: u32,
}

impl<'a> Place<'a> {
    pub(crate) fn new(db: &'a Database, location: &'a Location) -> Place<'a> {
        let within = match &location.position {
            Position::Whole => Within::Whole,
            Position::Word(word) => Within::Binary(word),
            Position::Text(span) => {
                let index = line_index(db, location.file);
                let start = LineColumn::new(index, span.start);
                Within::Text { start, end: LineColumn::new(index, span.end) }
            }
        };
        Place { path: location.file.path(db), within }
    }
}

impl LineColumn {
    pub(super) const FIRST: LineColumn = LineColumn { line: 1, column: 1 };

    fn new(index: &LineIndex, offset: u32) -> LineColumn {
        // An offset within a character stands for that character.
        let offset = offset.min(index.len().into());
        let bytes = (0..=offset).rev().find_map(|offset| index.try_line_col(offset.into()));
        let characters = bytes.and_then(|bytes| index.to_wide(WideEncoding::Utf32, bytes));
        characters
            .map_or(LineColumn::FIRST, |it| LineColumn { line: it.line + 1, column: it.col + 1 })
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.path)?;
        match self.within {
            Within::Whole => Ok(()),
            Within::Text { start, .. } => write!(f, ":{}:{}", start.line, start.column),
            Within::Binary(WordPosition { word, function, source }) => {
                write!(f, ", word {word}")?;
                if let Some(function) = function {
                    write!(f, ", in function `{function}`")?;
                }
                source.iter().try_for_each(|it| write!(f, ", from {}:{}", it.path, it.line))
            }
        }
    }
}

//! A location in the terms that every format shows: lines and columns, or a word.

use std::fmt;

use rustc_hash::FxHashMap;
use spvweld_assembly::Disassembler;
use spvweld_binary::Object;
use spvweld_db::{Contents, Database, File, Location, Position, WordPosition};
use spvweld_diagnostics::Span;

use crate::lines::{Encoding, LineTable};

/// What it takes to show the places in some files.
pub(crate) struct Places<'a>(FxHashMap<File, Source<'a>>);

pub(super) struct Source<'a> {
    pub(super) path: &'a str,
    pub(super) is_binary: bool,
    /// Empty unless the file is text. It may end with the line of the last place.
    pub(super) text: &'a str,
    pub(super) lines: LineTable,
    /// Set if the file is a well-formed binary.
    object: Option<&'a Object>,
    /// Set by [`Places::with_disassemblers`].
    pub(super) disassembler: Option<Disassembler<'a>>,
}

pub(crate) struct Place<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) within: Within<'a>,
}

pub(super) enum Within<'a> {
    Whole,
    Text { span: Span, start: LineColumn, end: LineColumn },
    Binary(&'a WordPosition),
}

/// Both count from 1, the column in characters.
#[derive(Clone, Copy)]
pub(super) struct LineColumn {
    pub(super) line: u32,
    pub(super) column: u32,
}

impl LineColumn {
    pub(super) const FIRST: LineColumn = LineColumn { line: 1, column: 1 };
}

impl<'a> Places<'a> {
    /// For any place in `file`.
    pub(crate) fn in_file(db: &'a Database, file: File) -> Places<'a> {
        Places::up_to(db, FxHashMap::from_iter([(file, u32::MAX)]))
    }

    /// For `locations` alone, which spares counting the lines after the last of them.
    pub(super) fn at<'l>(
        db: &'a Database,
        locations: impl Iterator<Item = &'l Location>,
    ) -> Places<'a> {
        let mut ends = FxHashMap::default();
        for Location { file, position } in locations {
            let end: &mut u32 = ends.entry(*file).or_default();
            if let Position::Text(span) = position {
                *end = span.end.max(*end);
            }
        }
        Places::up_to(db, ends)
    }

    fn up_to(db: &'a Database, ends: FxHashMap<File, u32>) -> Places<'a> {
        let source = |(file, end): (File, u32)| {
            let whole = file.source_text(db).map_or("", |text| text);
            let end = whole.floor_char_boundary(end as usize);
            let text = whole[end..].find('\n').map_or(whole, |rest| &whole[..=end + rest]);
            let object = match file.contents(db) {
                Contents::Binary(object) => Some(&**object),
                _ => None,
            };
            let (is_binary, disassembler) = (object.is_some(), None);
            let lines = LineTable::new(text, Encoding::Utf32);
            (file, Source { path: file.path(db), is_binary, text, lines, object, disassembler })
        };
        Places(ends.into_iter().map(source).collect())
    }

    /// Prepares to quote the instructions of binaries.
    pub(super) fn with_disassemblers(mut self) -> Places<'a> {
        for source in self.0.values_mut() {
            source.disassembler = source.object.map(Disassembler::of_object);
        }
        self
    }

    /// `location` is in one of the files.
    pub(crate) fn get(&'a self, location: &'a Location) -> Place<'a> {
        let source = &self.0[&location.file];
        let at = |offset| {
            let (line, column) = source.lines.line_and_column(source.text, offset);
            LineColumn { line: line + 1, column: column + 1 }
        };
        let within = match &location.position {
            Position::Whole => Within::Whole,
            Position::Word(word) => Within::Binary(word),
            &Position::Text(span) => {
                Within::Text { span, start: at(span.start), end: at(span.end) }
            }
        };
        Place { source, within }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.source.path)?;
        match self.within {
            Within::Whole => Ok(()),
            Within::Text { start, .. } => write!(f, ":{}:{}", start.line, start.column),
            Within::Binary(WordPosition { word, function, source, .. }) => {
                write!(f, ", word {word}")?;
                if let Some(function) = function {
                    write!(f, ", in function `{function}`")?;
                }
                source.iter().try_for_each(|it| write!(f, ", from {}:{}", it.path, it.line))
            }
        }
    }
}

//! Between byte offsets and the protocol's lines and columns.

use lsp_types::{Position, Range};
use spvweld_diagnostics::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

/// Where each line of a text starts. Unlike the database's index it can follow an edit, and
/// building that anew would be a fifth of a keystroke.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct LineStarts(Vec<u32>);

impl LineStarts {
    pub(super) fn of(text: &str) -> LineStarts {
        let mut starts = LineStarts(vec![0]);
        starts.replace(Span::at(0), text);
        starts
    }

    pub(super) fn replace(&mut self, span: Span, inserted: &str) {
        let lines = self.line_at(span.start) + 1..self.line_at(span.end) + 1;
        let new_end = span.start + inserted.len() as u32;
        for start in &mut self.0[lines.end..] {
            *start = *start - span.end + new_end;
        }
        let breaks = memchr::memchr_iter(b'\n', inserted.as_bytes());
        self.0.splice(lines, breaks.map(|offset| span.start + offset as u32 + 1));
    }

    fn line_at(&self, offset: u32) -> usize {
        self.0.partition_point(|&start| start <= offset) - 1
    }
}

#[derive(Clone, Copy)]
pub(super) struct Lines<'a> {
    pub(super) text: &'a str,
    pub(super) starts: &'a LineStarts,
    pub(super) encoding: Encoding,
    /// The client's text starts with a byte-order mark, which the database's lacks.
    pub(super) has_mark: bool,
}

impl Lines<'_> {
    /// A position past the end of its line or of the text stands for that end, and one within a
    /// character for the character.
    pub(super) fn offset(self, position: Position) -> u32 {
        let start_of =
            |line: usize| self.starts.0.get(line).map_or(self.text.len(), |&it| it as usize);
        let line = start_of(position.line as usize)..start_of(position.line as usize + 1);
        let content = self.text[line.clone()].trim_end_matches(['\n', '\r']);
        let column = position.character.saturating_sub(self.mark_width(position.line)) as usize;
        let bytes = match self.encoding {
            Encoding::Utf8 => content.floor_char_boundary(column),
            Encoding::Utf16 => {
                let mut units = 0;
                let is_past = |letter: char| {
                    units += letter.len_utf16();
                    units > column
                };
                content.find(is_past).unwrap_or(content.len())
            }
        };
        (line.start + bytes) as u32
    }

    pub(super) fn span(self, range: Range) -> Span {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        Span::new(start.min(end), start.max(end))
    }

    pub(super) fn position(self, offset: u32) -> Position {
        let offset = self.text.floor_char_boundary(offset as usize) as u32;
        let line = self.starts.line_at(offset);
        let column = self.width(Span::new(self.starts.0[line], offset));
        Position::new(line as u32, column + self.mark_width(line as u32))
    }

    /// The position of `offset`, given that of an earlier one. A long line is not measured anew.
    pub(super) fn position_after(self, earlier: (u32, Position), offset: u32) -> Position {
        let (from, Position { line, character }) = earlier;
        match self.starts.0.get(line as usize + 1) {
            Some(&next) if next <= offset => self.position(offset),
            _ => Position::new(line, character + self.width(Span::new(from, offset))),
        }
    }

    pub(super) fn range(self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    /// The length of `span` in the encoding's units.
    pub(super) fn width(self, span: Span) -> u32 {
        let text = &self.text[span.range()];
        match self.encoding {
            Encoding::Utf16 if !text.is_ascii() => text.encode_utf16().count() as u32,
            _ => span.len(),
        }
    }

    fn mark_width(self, line: u32) -> u32 {
        match self.encoding {
            _ if line > 0 || !self.has_mark => 0,
            Encoding::Utf8 => 3,
            Encoding::Utf16 => 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_in_the_agreed_encoding_and_are_clamped() {
        let text = "é😀x\r\nab";
        let starts = &LineStarts::of(text);
        for (encoding, column_of_x) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3)] {
            let lines = Lines { text, starts, encoding, has_mark: false };
            assert_eq!(lines.position(6), Position::new(0, column_of_x));
            let offset = |line, column| lines.offset(Position::new(line, column));
            assert_eq!(offset(0, column_of_x), 6);
            assert_eq!(offset(0, u32::MAX), 7);
            assert_eq!([offset(1, 1), offset(1, 9), offset(7, 0)], [10, 11, 11]);
            assert!(text.is_char_boundary(offset(0, column_of_x - 1) as usize));
        }
    }
}

//! Between byte offsets and the protocol's lines and columns.

use line_index::{LineCol, LineIndex, WideEncoding, WideLineCol};
use lsp_types::{Position, Range};
use spvweld_diagnostics::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

#[derive(Clone, Copy)]
pub(super) struct Lines<'a> {
    pub(super) text: &'a str,
    pub(super) index: &'a LineIndex,
    pub(super) encoding: Encoding,
    /// The client's text starts with a byte-order mark, which the database's lacks.
    pub(super) has_mark: bool,
}

impl Lines<'_> {
    /// A position past the end of its line or of the text stands for that end, and one within a
    /// character for the character.
    pub(super) fn offset(self, position: Position) -> u32 {
        let Some(line) = self.index.line(position.line) else { return self.text.len() as u32 };
        let content = self.text[line].trim_end_matches(['\n', '\r']);
        let col = position.character.saturating_sub(self.mark_width(position.line));
        let col = col.min(content.len() as u32);
        let bytes = match self.encoding {
            Encoding::Utf8 => col,
            Encoding::Utf16 => {
                let wide = WideLineCol { line: position.line, col };
                self.index.to_utf8(WideEncoding::Utf16, wide).map_or(col, |it| it.col)
            }
        };
        u32::from(line.start()) + content.floor_char_boundary(bytes as usize) as u32
    }

    pub(super) fn span(self, range: Range) -> Span {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        Span::new(start.min(end), start.max(end))
    }

    pub(super) fn position(self, offset: u32) -> Position {
        let offset = self.text.floor_char_boundary(offset as usize) as u32;
        let bytes @ LineCol { line, col } = self.index.line_col(offset.into());
        let col = match self.encoding {
            Encoding::Utf8 => col,
            Encoding::Utf16 => {
                self.index.to_wide(WideEncoding::Utf16, bytes).map_or(col, |it| it.col)
            }
        };
        Position::new(line, col + self.mark_width(line))
    }

    pub(super) fn range(self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    /// The length of `span` in the encoding's units.
    pub(super) fn width(self, span: Span) -> u32 {
        let text = &self.text[span.range()];
        match self.encoding {
            Encoding::Utf16 if !text.is_ascii() => WideEncoding::Utf16.measure(text) as u32,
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
        let index = &LineIndex::new(text);
        for (encoding, column_of_x) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3)] {
            let lines = Lines { text, index, encoding, has_mark: false };
            assert_eq!(lines.position(6), Position::new(0, column_of_x));
            let offset = |line, column| lines.offset(Position::new(line, column));
            assert_eq!(offset(0, column_of_x), 6);
            assert_eq!(offset(0, u32::MAX), 7);
            assert_eq!([offset(1, 1), offset(1, 9), offset(7, 0)], [10, 11, 11]);
            assert!(text.is_char_boundary(offset(0, column_of_x - 1) as usize));
        }
    }
}

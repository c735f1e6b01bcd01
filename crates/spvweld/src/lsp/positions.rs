//! Between byte offsets and the protocol's positions.

use lsp_types::{Position, Range, TextDocumentContentChangeEvent};
use spvweld_diagnostics::Span;

use crate::lines::LineTable;

use crate::files::BYTE_ORDER_MARK;

#[derive(Clone, Copy)]
pub(super) struct Lines<'a> {
    pub(super) text: &'a str,
    pub(super) table: &'a LineTable,
    /// The client's text starts with a byte-order mark, which the database's lacks.
    pub(super) has_mark: bool,
}

/// What the client's changes make of [`Lines`].
pub(super) struct Edited {
    pub(super) text: String,
    pub(super) table: LineTable,
    pub(super) has_mark: bool,
}

impl Lines<'_> {
    pub(super) fn offset(self, Position { line, character }: Position) -> u32 {
        self.table.offset(self.text, line, character.saturating_sub(self.mark_width(line)))
    }

    pub(super) fn span(self, range: Range) -> Span {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        Span::new(start.min(end), start.max(end))
    }

    pub(super) fn position(self, offset: u32) -> Position {
        let (line, column) = self.table.line_and_column(self.text, offset);
        Position::new(line, column + self.mark_width(line))
    }

    /// The position of `offset`, given that of an earlier one.
    pub(super) fn position_after(self, (from, at): (u32, Position), offset: u32) -> Position {
        let earlier = (from, (at.line, at.character));
        let (line, column) = self.table.line_and_column_after(self.text, earlier, offset);
        Position::new(line, column)
    }

    pub(super) fn range(self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    pub(super) fn width(self, span: Span) -> u32 {
        self.table.width(self.text, span)
    }

    fn mark_width(self, line: u32) -> u32 {
        match line == 0 && self.has_mark {
            true => self.table.encoding.count(BYTE_ORDER_MARK.as_bytes()),
            false => 0,
        }
    }

    /// Each change counts in the text that the one before it left.
    pub(super) fn apply(self, changes: &[TextDocumentContentChangeEvent]) -> Edited {
        let added: usize = changes.iter().map(|change| change.text.len()).sum();
        let mut text = String::with_capacity(self.text.len() + added);
        text.push_str(self.text);
        let (mut table, mut has_mark) = (self.table.clone(), self.has_mark);
        let (first, last) = (Position::default(), Position::new(u32::MAX, 0));
        for change in changes {
            let range = change.range.unwrap_or(Range::new(first, last));
            let span = Lines { text: &text, table: &table, has_mark }.span(range);
            let mut inserted = change.text.as_str();
            if range.start == first && (!has_mark || range.end != first) {
                has_mark = inserted.starts_with(BYTE_ORDER_MARK);
                inserted = inserted.strip_prefix(BYTE_ORDER_MARK).unwrap_or(inserted);
            }
            text.replace_range(span.range(), inserted);
            table.replace(&text, span, inserted.len() as u32);
        }
        Edited { text, table, has_mark }
    }
}

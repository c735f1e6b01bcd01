//! Between byte offsets and lines and columns, for reports and for editors.
//!
//! The `line-index` crate cannot follow an edit, and walks a line anew for each column of it.

use std::ops::Range;
use std::sync::OnceLock;

use spvweld_diagnostics::Span;

/// However long a line is, a column is counted from at most this many bytes before it.
const STRIDE: usize = 512;

/// Whose code units a column counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    /// A character counts at its first byte, so `bytes` may start or end within one.
    pub(crate) fn count(self, bytes: &[u8]) -> u32 {
        if self == Encoding::Utf8 || bytes.is_ascii() {
            return bytes.len() as u32;
        }
        let units = |byte: &u8| match byte {
            0x80..0xc0 => 0,
            0xf0.. if self == Encoding::Utf16 => 2,
            _ => 1,
        };
        bytes.iter().map(units).sum()
    }
}

/// Lines and columns count from 0. Each method takes the text that the table is of.
#[derive(Clone, Debug)]
pub(crate) struct LineTable {
    pub(crate) encoding: Encoding,
    lone_cr_ends_line: bool,
    starts: Vec<u32>,
    /// The code units before each multiple of [`STRIDE`]. Only a long line needs them.
    units_before: OnceLock<Vec<u32>>,
}

impl LineTable {
    /// Lines end at LF, as they do for a terminal and for other compilers.
    pub(crate) fn new(text: &str, encoding: Encoding) -> LineTable {
        LineTable::with_endings(text, encoding, false)
    }

    /// Lines end at LF, CR LF or CR, as the Language Server Protocol says.
    pub(crate) fn for_editor(text: &str, encoding: Encoding) -> LineTable {
        LineTable::with_endings(text, encoding, true)
    }

    fn with_endings(text: &str, encoding: Encoding, lone_cr_ends_line: bool) -> LineTable {
        let units_before = OnceLock::new();
        let mut table = LineTable { encoding, lone_cr_ends_line, starts: vec![0], units_before };
        table.replace(text, Span::at(0), text.len() as u32);
        table
    }

    /// Follows an edit that has put `length` bytes in the place of `span`, and has left `text`.
    pub(crate) fn replace(&mut self, text: &str, span: Span, length: u32) {
        // The edit may split a CR LF or complete one, so the byte before it is looked at again.
        let (first, new_end) = (span.start.saturating_sub(1), span.start + length);
        let lines = self.line_at(first) as usize + 1..self.line_at(span.end) as usize + 1;
        for start in &mut self.starts[lines.end..] {
            *start = *start - span.end + new_end;
        }
        let (bytes, first) = (text.as_bytes(), first as usize);
        let ends_line = |&at: &usize| {
            bytes[at] == b'\n' || self.lone_cr_ends_line && bytes.get(at + 1) != Some(&b'\n')
        };
        let candidates = memchr::memchr2_iter(b'\n', b'\r', &bytes[first..new_end as usize]);
        let ends = candidates.map(|offset| first + offset).filter(ends_line);
        self.starts.splice(lines, ends.map(|at| at as u32 + 1));
        self.units_before.take();
    }

    fn line_at(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32 - 1
    }

    /// The bytes of a line, without its ending. One past the last is empty.
    pub(crate) fn line(&self, text: &str, line: u32) -> Range<usize> {
        let start_of = |line: usize| self.starts.get(line).map_or(text.len(), |&it| it as usize);
        let (start, end) = (start_of(line as usize), start_of(line as usize + 1));
        start..start + text[start..end].trim_end_matches(['\n', '\r']).len()
    }

    /// An offset past the end stands for the end, and one within a character for the character.
    pub(crate) fn line_and_column(&self, text: &str, offset: u32) -> (u32, u32) {
        let offset = text.floor_char_boundary(offset as usize) as u32;
        let line = self.line_at(offset);
        (line, self.width(text, Span::new(self.starts[line as usize], offset)))
    }

    /// The same for a walk through the text, which passes in its last offset and answer.
    pub(crate) fn line_and_column_after(
        &self,
        text: &str,
        (from, (line, column)): (u32, (u32, u32)),
        offset: u32,
    ) -> (u32, u32) {
        let later = self.starts[line as usize + 1..].iter();
        match later.take_while(|&&start| start <= offset).enumerate().last() {
            Some((skipped, &start)) => {
                (line + skipped as u32 + 1, self.width(text, Span::new(start, offset)))
            }
            None => (line, column + self.width(text, Span::new(from, offset))),
        }
    }

    /// A column past the end of its line stands for that end, and one within a character for the
    /// character.
    pub(crate) fn offset(&self, text: &str, line: u32, column: u32) -> u32 {
        let line = self.line(text, line);
        let mut units = 0;
        let is_past = |letter: char| {
            units += self.encoding.count(letter.encode_utf8(&mut [0; 4]).as_bytes());
            units > column
        };
        text[line.clone()].find(is_past).map_or(line.end, |bytes| line.start + bytes) as u32
    }

    /// The length of `span` in code units.
    pub(crate) fn width(&self, text: &str, span: Span) -> u32 {
        let (bytes, encoding) = (text.as_bytes(), self.encoding);
        if span.len() as usize <= STRIDE {
            return encoding.count(&bytes[span.range()]);
        }
        let units_before = self.units_before.get_or_init(|| {
            let totals = bytes.chunks(STRIDE).scan(0, |total, chunk| {
                *total += encoding.count(chunk);
                Some(*total)
            });
            std::iter::once(0).chain(totals).collect()
        });
        let before = |offset: usize| {
            units_before[offset / STRIDE] + encoding.count(&bytes[offset - offset % STRIDE..offset])
        };
        before(span.end as usize) - before(span.start as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_in_the_encoding_and_are_clamped() {
        let text = "é😀x\r\nab";
        for (encoding, column_of_x) in
            [(Encoding::Utf8, 6), (Encoding::Utf16, 3), (Encoding::Utf32, 2)]
        {
            let table = LineTable::new(text, encoding);
            assert_eq!(table.line_and_column(text, 6), (0, column_of_x));
            assert_eq!(table.line_and_column(text, 1), (0, 0));
            assert_eq!(table.line_and_column(text, 99), (1, 2));
            let offset = |line, column| table.offset(text, line, column);
            assert_eq!([offset(0, column_of_x - 1), offset(0, column_of_x)], [2, 6]);
            assert_eq!(offset(0, u32::MAX), 7);
            assert_eq!([offset(1, 1), offset(1, 9), offset(7, 0)], [10, 11, 11]);
        }
    }

    #[test]
    fn an_edit_may_split_or_complete_a_line_ending() {
        let mut random = fastrand::Rng::with_seed(0);
        let mut text = String::new();
        let mut table = LineTable::for_editor(&text, Encoding::Utf16);
        for _ in 0..2000 {
            let start = random.usize(..=text.len());
            let span = start..text.len().min(start + random.usize(..4));
            let inserted = random.choice(["", "a", "\r", "\n", "\r\n", "\n\r"]).unwrap();
            text.replace_range(span.clone(), inserted);
            table.replace(&text, span.into(), inserted.len() as u32);
            let with_lf = text.replace("\r\n", " \n").replace('\r', "\n");
            let starts = with_lf.match_indices('\n').map(|(at, _)| at as u32 + 1);
            assert_eq!(table.starts, Vec::from_iter([0].into_iter().chain(starts)), "{text:?}");
        }
    }

    #[test]
    fn a_long_line_has_the_right_columns_after_each_edit() {
        let mut text = format!("a\n\n{}\nb", "é😀核x".repeat(STRIDE / 3));
        let mut table = LineTable::new(&text, Encoding::Utf16);
        for inserted in ["", "😀", "\né\n"] {
            text.insert_str(3, inserted);
            table.replace(&text, Span::at(3), inserted.len() as u32);
            let mut last = (0, (0, 0));
            for (offset, _) in text.char_indices().step_by(3) {
                let lines: Vec<&str> = text[..offset].split('\n').collect();
                let line = lines.len() - 1;
                let expected = (line as u32, lines[line].encode_utf16().count() as u32);
                assert_eq!(table.line_and_column(&text, offset as u32), expected);
                assert_eq!(table.line_and_column_after(&text, last, offset as u32), expected);
                last = (offset as u32, expected);
            }
        }
    }
}

//! Where a brace is missing, indentation tells where it was meant to be. It is only ever asked in
//! text that has an error anyway.

use spvweld_syntax::SyntaxKind;

use super::Parser;
use crate::NewOp;

impl Parser<'_> {
    /// Whether the lines that follow are indented within `op` and end with a `}` right below it,
    /// so that they are its region and only the `{` is missing.
    #[cold]
    pub(crate) fn at_unopened_region(&self, op: &NewOp) -> bool {
        if !self.is_first_on_line() || self.at(SyntaxKind::RightBrace) {
            return false;
        }
        let own = self.indent_at(op.span.start);
        let is_op = |line: &&str| !matches!(line.trim_start().as_bytes(), [] | [b'^' | b'/', ..]);
        let mut lines = self.text_from_line_of(self.token.span.start).lines().filter(is_op);
        let end = lines
            .next()
            .filter(|first| indent(first) > own)
            .and_then(|_| lines.find(|line| indent(line) <= own));
        end.is_some_and(|line| indent(line) == own && line[own..].starts_with('}'))
    }

    /// Whether the current line is past the region of an op that is indented by `own`.
    #[cold]
    pub(super) fn has_left_region(&self, own: usize) -> bool {
        // A skeleton does not keep the indentation of its functions.
        if !self.is_first_on_line() || self.after(self.token).kind == SyntaxKind::Hole {
            return false;
        }
        match self.token.kind {
            SyntaxKind::RightBrace | SyntaxKind::BlockName => {
                self.indent_at(self.token.span.start) < own
            }
            _ => self.indent_at(self.token.span.start) <= own,
        }
    }

    /// Of the line that has `offset`. A line too long to be a person's counts as not indented.
    pub(super) fn indent_at(&self, offset: u32) -> usize {
        indent(self.text_from_line_of(offset))
    }

    fn text_from_line_of(&self, offset: u32) -> &str {
        const LONGEST_SEARCH: usize = 1000;
        let mut before = self.text.as_bytes()[..offset as usize].iter().rev().take(LONGEST_SEARCH);
        let column = before.position(|&byte| byte == b'\n').unwrap_or(0);
        &self.text[offset as usize - column..]
    }
}

fn indent(line: &str) -> usize {
    line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

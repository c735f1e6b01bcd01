//! The layout that `fmt` gives to assembly. Only white space within lines changes.

use spvweld_diagnostics::codes::syntax;

use crate::lexer::{BYTE_ORDER_MARK, Token, TokenKind, tokens};
use crate::{assemble, indent};

/// Lines up the opcodes as spirv-dis does, puts one space between operands, and trims the ends of
/// lines. Comments, names and line breaks stay, and so does a line with a syntax error.
pub fn format(text: &str) -> String {
    let errors = assemble(text, None).errors;
    let errors =
        errors.iter().filter(|it| ![syntax::UNDEFINED_ID, syntax::REDEFINED_ID].contains(&it.code));
    let mut error_starts = errors.map(|error| error.place.start as usize).peekable();
    let mut tokens = tokens(text).peekable();
    let mut start = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let mut formatted = String::with_capacity(text.len());
    formatted.push_str(&text[..start]);
    let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |it| from + it + 1);
    let mut line_tokens = Vec::new();
    let mut line_break = "\n";
    while start < text.len() {
        // The lines that a string spans count as one.
        let mut end = line_end(start);
        line_tokens.clear();
        while let Some(token) = tokens.next_if(|token| (token.span.start as usize) < end) {
            if token.span.end as usize >= end {
                end = line_end(token.span.end as usize);
            }
            line_tokens.push(token);
        }
        let line = &text[start..end];
        if line.ends_with('\n') {
            line_break = if line.ends_with("\r\n") { "\r\n" } else { "\n" };
        }
        if std::iter::from_fn(|| error_starts.next_if(|&error| error < end)).count() > 0 {
            formatted.push_str(line);
        } else {
            format_line(text, start, &line_tokens, &mut formatted);
            formatted.push_str(line_break);
        }
        start = end;
    }
    formatted
}

fn format_line(text: &str, start: usize, tokens: &[Token], formatted: &mut String) {
    let mut position = start;
    for (index, token) in tokens.iter().enumerate() {
        let gap = &text[position..token.span.start as usize];
        match (index, token.kind) {
            // Comments are often lined up by hand.
            (_, TokenKind::Comment) => formatted.push_str(gap),
            (0, TokenKind::ResultId) => indent(formatted, token.span.len() as usize + " = ".len()),
            (0, TokenKind::Opcode | TokenKind::Immediate) => indent(formatted, 0),
            (0, _) => {
                indent(formatted, 0);
                formatted.push_str("  ");
            }
            _ if gap.is_empty() => {}
            _ => formatted.push(' '),
        }
        formatted.push_str(token.text(text).trim_end_matches([' ', '\t', '\r']));
        position = token.span.end as usize;
    }
}

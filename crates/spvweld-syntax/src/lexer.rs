//! MLIR's tokens. The lexer has no state, so a parser may look ahead or resume at any offset.

use std::borrow::Cow;

use spvweld_diagnostics::Span;

use crate::SyntaxKind;

/// The character of a [`SyntaxKind::Hole`]: ASCII's "substitute".
pub(crate) const HOLE: u8 = 0x1a;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: SyntaxKind,
    pub span: Span,
}

impl Token {
    #[inline]
    pub fn text(self, source: &str) -> &str {
        &source[self.span.range()]
    }
}

/// The first token at or after `offset` that is not trivia.
#[inline]
pub fn next_token(text: &str, offset: u32) -> Token {
    let bytes = text.as_bytes();
    let mut start = skip(bytes, offset as usize, SPACE);
    while bytes.get(start) == Some(&b'/') && bytes.get(start + 1) == Some(&b'/') {
        start = skip(bytes, line_end(bytes, start), SPACE);
    }
    let (kind, end) = significant_token(text, start);
    Token { kind, span: (start..end).into() }
}

/// Every token of `text`, trivia too. Together they spell the text.
pub fn tokens(text: &str) -> impl Iterator<Item = Token> {
    let bytes = text.as_bytes();
    let mut offset = 0;
    std::iter::from_fn(move || {
        let start = offset;
        let (kind, end) = match bytes[start..] {
            [] => return None,
            [b'/', b'/', ..] => (SyntaxKind::Comment, line_end(bytes, start)),
            [byte, ..] if is(byte, SPACE) => (SyntaxKind::Whitespace, skip(bytes, start, SPACE)),
            _ => significant_token(text, start),
        };
        offset = end;
        Some(Token { kind, span: (start..end).into() })
    })
}

/// Whether `name` can be written as a [`SyntaxKind::Word`], or after `@` without quotes.
pub fn is_word(name: &str) -> bool {
    let bytes = name.as_bytes();
    bytes.first().is_some_and(|&first| is(first, WORD_START)) && skip(bytes, 0, WORD) == bytes.len()
}

/// Whether `name` can follow `%` or `^`.
pub fn is_local_name(name: &str) -> bool {
    !name.is_empty() && local_name_end(name.as_bytes(), 0) == name.len()
}

/// The bytes that a [`SyntaxKind::String`] token stands for.
pub fn unquote(token: &str) -> Cow<'_, [u8]> {
    let mut rest = &token.as_bytes()[1..token.len() - 1];
    if !rest.contains(&b'\\') {
        return Cow::Borrowed(rest);
    }
    let mut bytes = Vec::with_capacity(rest.len());
    while let [first, tail @ ..] = rest {
        let (byte, length) =
            if *first == b'\\' { escape(tail) } else { None }.unwrap_or((*first, 0));
        bytes.push(byte);
        rest = &tail[length..];
    }
    Cow::Owned(bytes)
}

/// The byte that the escape after a backslash stands for, and its length.
fn escape(rest: &[u8]) -> Option<(u8, usize)> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    match *rest {
        [byte @ (b'"' | b'\\'), ..] => Some((byte, 1)),
        [b'n', ..] => Some((b'\n', 1)),
        [b't', ..] => Some((b'\t', 1)),
        [high, low, ..] => Some(((digit(high)? * 16 + digit(low)?) as u8, 2)),
        _ => None,
    }
}

#[inline(always)]
fn significant_token(text: &str, start: usize) -> (SyntaxKind, usize) {
    use SyntaxKind::*;
    let bytes = text.as_bytes();
    let Some(&first) = bytes.get(start) else { return (End, start) };
    let next = start + 1;
    if is(first, WORD_START) {
        return (Word, skip(bytes, next, WORD));
    }
    let prefixed = |kind| match local_name_end(bytes, next) {
        end if end == next => (Stray, next),
        end => (kind, end),
    };
    let follows = |rest: &[u8]| bytes[next..].starts_with(rest);
    let kind = match first {
        b'%' => return prefixed(ValueName),
        b'^' => return prefixed(BlockName),
        b'!' => return prefixed(BangName),
        b'#' if follows(b"-}") => return (MetadataEnd, start + 3),
        b'#' => return prefixed(HashName),
        b'@' => return symbol(bytes, next),
        b'0'..=b'9' => return number(bytes, start),
        b'"' => return string(bytes, next),
        b'-' if follows(b">") => return (Arrow, start + 2),
        b'.' if follows(b"..") => return (Ellipsis, start + 3),
        b'{' if follows(b"-#") => return (MetadataStart, start + 3),
        b'|' => Bar,
        b':' => Colon,
        b',' => Comma,
        b'=' => Equal,
        b'-' => Minus,
        b'+' => Plus,
        b'?' => Question,
        b'/' => Slash,
        b'*' => Star,
        b'<' => LeftAngle,
        b'>' => RightAngle,
        b'{' => LeftBrace,
        b'}' => RightBrace,
        b'(' => LeftParen,
        b')' => RightParen,
        b'[' => LeftSquare,
        b']' => RightSquare,
        HOLE => Hole,
        _ => return (Stray, text.ceil_char_boundary(next)),
    };
    (kind, next)
}

#[inline]
fn local_name_end(bytes: &[u8], start: usize) -> usize {
    let all_digits = bytes.get(start).is_some_and(u8::is_ascii_digit);
    skip(bytes, start, if all_digits { DIGIT } else { LOCAL_NAME })
}

fn symbol(bytes: &[u8], start: usize) -> (SyntaxKind, usize) {
    match bytes.get(start) {
        Some(b'"') => match string(bytes, start + 1) {
            (SyntaxKind::String, end) => (SyntaxKind::SymbolName, end),
            malformed => malformed,
        },
        Some(&byte) if is(byte, WORD_START) => (SyntaxKind::SymbolName, skip(bytes, start, WORD)),
        _ => (SyntaxKind::Stray, start),
    }
}

fn number(bytes: &[u8], start: usize) -> (SyntaxKind, usize) {
    if matches!(bytes[start..], [b'0', b'x', digit, ..] if is(digit, HEX_DIGIT)) {
        return (SyntaxKind::Integer, skip(bytes, start + 2, HEX_DIGIT));
    }
    let whole_end = skip(bytes, start, DIGIT);
    if bytes.get(whole_end) != Some(&b'.') {
        return (SyntaxKind::Integer, whole_end);
    }
    let fraction_end = skip(bytes, whole_end + 1, DIGIT);
    let end = match bytes[fraction_end..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
            skip(bytes, fraction_end + 2, DIGIT)
        }
        _ => fraction_end,
    };
    (SyntaxKind::Float, end)
}

/// Lexes a string from after its opening quote.
pub(crate) fn string(bytes: &[u8], mut offset: usize) -> (SyntaxKind, usize) {
    let mut kind = SyntaxKind::String;
    while let Some(found) = memchr::memchr3(b'"', b'\\', b'\n', &bytes[offset..]) {
        offset += found + 1;
        match bytes[offset - 1] {
            b'"' => return (kind, offset),
            b'\n' => return (SyntaxKind::BadString, offset - 1),
            _ => match escape(&bytes[offset..]) {
                Some((_, length)) => offset += length,
                None => kind = SyntaxKind::BadString,
            },
        }
    }
    (SyntaxKind::BadString, bytes.len())
}

pub(crate) fn line_end(bytes: &[u8], start: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &bytes[start..]).map_or(bytes.len(), |found| start + found)
}

const SPACE: u8 = 1;
const DIGIT: u8 = 2;
const HEX_DIGIT: u8 = 4;
const WORD_START: u8 = 8;
const WORD: u8 = 16;
const LOCAL_NAME: u8 = 32;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            // MLIR passes over a NUL as it does over a space.
            b' ' | b'\t' | b'\n' | b'\r' | 0 => SPACE,
            b'0'..=b'9' => DIGIT | HEX_DIGIT | WORD | LOCAL_NAME,
            b'a'..=b'f' | b'A'..=b'F' => HEX_DIGIT | WORD_START | WORD | LOCAL_NAME,
            b'g'..=b'z' | b'G'..=b'Z' | b'_' => WORD_START | WORD | LOCAL_NAME,
            b'$' | b'.' => WORD | LOCAL_NAME,
            b'-' => LOCAL_NAME,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn is(byte: u8, class: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

#[inline]
fn skip(bytes: &[u8], mut offset: usize, class: u8) -> usize {
    while offset < bytes.len() && is(bytes[offset], class) {
        offset += 1;
    }
    offset
}

#[cfg(test)]
mod tests {
    use super::*;
    use SyntaxKind::*;

    fn kinds(text: &str) -> Vec<SyntaxKind> {
        assert_eq!(
            tokens(text).map(|token| token.text(text)).collect::<std::string::String>(),
            text
        );
        tokens(text).map(|token| token.kind).filter(|kind| !kind.is_trivia()).collect()
    }

    #[test]
    fn lexes_names_and_numbers() {
        assert_eq!(kinds("%a-b#1 ^0 @\"x y\" // é"), [ValueName, HashName, BlockName, SymbolName]);
        assert_eq!(kinds("1.e-3 0x1F 0xi8 4xf32"), [Float, Integer, Integer, Word, Integer, Word]);
    }

    #[test]
    fn a_bad_string_ends_with_its_line() {
        assert_eq!(kinds("\"open\n\"a\\q\" é"), [BadString, BadString, Stray]);
    }

    #[test]
    fn unquotes_escapes() {
        assert_eq!(&*unquote(r#""a\22\n\\\FF""#), b"a\"\n\\\xff");
    }
}

//! MLIR's tokens. The lexer has no state, so a parser may look ahead or resume at any offset.

use std::borrow::Cow;

use spvweld_diagnostics::Span;
use wide::u8x16;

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

    /// Like [`Token::text`], without its checks for the boundaries of characters.
    #[inline(always)]
    pub fn bytes(self, source: &str) -> &[u8] {
        &source.as_bytes()[self.span.range()]
    }
}

/// The first token at or after `offset` that is not trivia.
#[inline(always)]
pub fn next_token(text: &str, offset: u32) -> Token {
    let (ends, kind) = next_packed_token(text, offset as usize);
    Token { kind, span: Span { start: ends as u32, end: (ends >> 32) as u32 } }
}

/// A token in a form that is returned in registers. Through memory, reading it back would stall.
type PackedToken = (u64, SyntaxKind);

#[inline(always)]
fn pack(kind: SyntaxKind, start: usize, end: usize) -> PackedToken {
    ((end as u64) << 32 | start as u64, kind)
}

/// Nearly every token is a short name or number, or one character. This path is for those. It
/// makes no call, and has no branch on the length of a token.
#[inline(never)]
fn next_packed_token(text: &str, offset: usize) -> PackedToken {
    use SyntaxKind::*;
    let bytes = text.as_bytes();
    let mut start = offset;
    while let Some(window) = bytes.get(start..start + 2 + BLOCK_BYTES) {
        let spaces = usize::from(window[0] == b' ');
        start += spaces;
        let kind = KIND_BY_FIRST_BYTE[usize::from(window[spaces])];
        let block = &window[spaces + 1..][..BLOCK_BYTES];
        let read_block = || u8x16::from_array(block.try_into().expect("it has that length"));
        let more = match kind {
            Word => leading(in_word(read_block())),
            ValueName | BlockName | BangName => match local_name_length(read_block()) {
                0 => break,
                more => more,
            },
            Integer => match leading(is_digit(read_block())) {
                more if matches!(block.get(more), Some(b'.' | b'x')) => break,
                more => more,
            },
            Whitespace => {
                start += 1 + leading(is_byte(read_block(), b' '));
                continue;
            }
            Stray => break,
            _ => return pack(kind, start, start + 1),
        };
        if more == BLOCK_BYTES {
            break;
        }
        return pack(kind, start, start + 1 + more);
    }
    any_next_token(text, start)
}

#[inline(never)]
fn any_next_token(text: &str, offset: usize) -> PackedToken {
    let bytes = text.as_bytes();
    let mut start = skip(bytes, offset, is_space);
    while bytes.get(start) == Some(&b'/') && bytes.get(start + 1) == Some(&b'/') {
        start = skip(bytes, line_end(bytes, start), is_space);
    }
    let (kind, end) = significant_token(text, start);
    pack(kind, start, end)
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
            [byte, ..] if is_space(&byte) => (SyntaxKind::Whitespace, skip(bytes, start, is_space)),
            _ => significant_token(text, start),
        };
        offset = end;
        Some(Token { kind, span: (start..end).into() })
    })
}

/// Whether `name` can be written as a [`SyntaxKind::Word`], or after `@` without quotes.
pub fn is_word(name: &str) -> bool {
    let bytes = name.as_bytes();
    bytes.first().is_some_and(|&first| starts_word(first)) && word_end(bytes, 0) == bytes.len()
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
    if starts_word(first) {
        return (Word, word_end(bytes, next));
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
        b'-' => Minus,
        b'/' => Slash,
        b'{' => LeftBrace,
        _ => KIND_BY_FIRST_BYTE[usize::from(first)],
    };
    (kind, if kind == Stray { text.ceil_char_boundary(next) } else { next })
}

#[inline]
fn word_end(bytes: &[u8], start: usize) -> usize {
    skip_blocks(bytes, start, in_word)
}

#[inline]
fn local_name_end(bytes: &[u8], start: usize) -> usize {
    match bytes.get(start).is_some_and(u8::is_ascii_digit) {
        true => skip(bytes, start, u8::is_ascii_digit),
        false => skip_blocks(bytes, start, in_local_name),
    }
}

fn symbol(bytes: &[u8], start: usize) -> (SyntaxKind, usize) {
    match bytes.get(start) {
        Some(b'"') => match string(bytes, start + 1) {
            (SyntaxKind::String, end) => (SyntaxKind::SymbolName, end),
            malformed => malformed,
        },
        Some(&byte) if starts_word(byte) => (SyntaxKind::SymbolName, word_end(bytes, start)),
        _ => (SyntaxKind::Stray, start),
    }
}

fn number(bytes: &[u8], start: usize) -> (SyntaxKind, usize) {
    if matches!(bytes[start..], [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit()) {
        return (SyntaxKind::Integer, skip(bytes, start + 2, u8::is_ascii_hexdigit));
    }
    let whole_end = skip(bytes, start, u8::is_ascii_digit);
    if bytes.get(whole_end) != Some(&b'.') {
        return (SyntaxKind::Integer, whole_end);
    }
    let fraction_end = skip(bytes, whole_end + 1, u8::is_ascii_digit);
    let end = match bytes[fraction_end..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
            skip(bytes, fraction_end + 2, u8::is_ascii_digit)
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

/// The kind of token that a byte starts as a rule, or `Stray` where it takes more to tell.
static KIND_BY_FIRST_BYTE: [SyntaxKind; 256] = {
    use SyntaxKind::*;
    let mut kinds = [Stray; 256];
    let mut byte = 0;
    while byte < 256 {
        kinds[byte] = match byte as u8 {
            // MLIR passes over a NUL as it does over a space.
            b' ' | b'\t' | b'\n' | b'\r' | 0 => Whitespace,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => Word,
            b'0'..=b'9' => Integer,
            b'%' => ValueName,
            b'^' => BlockName,
            b'!' => BangName,
            b'|' => Bar,
            b':' => Colon,
            b',' => Comma,
            b'=' => Equal,
            b'+' => Plus,
            b'?' => Question,
            b'*' => Star,
            b'<' => LeftAngle,
            b'>' => RightAngle,
            b'}' => RightBrace,
            b'(' => LeftParen,
            b')' => RightParen,
            b'[' => LeftSquare,
            b']' => RightSquare,
            HOLE => Hole,
            _ => Stray,
        };
        byte += 1;
    }
    kinds
};

#[inline]
fn is_space(&byte: &u8) -> bool {
    KIND_BY_FIRST_BYTE[usize::from(byte)] == SyntaxKind::Whitespace
}

#[inline]
fn starts_word(byte: u8) -> bool {
    KIND_BY_FIRST_BYTE[usize::from(byte)] == SyntaxKind::Word
}

#[inline]
fn skip(bytes: &[u8], mut offset: usize, test: impl Fn(&u8) -> bool) -> usize {
    while bytes.get(offset).is_some_and(&test) {
        offset += 1;
    }
    offset
}

/// Names are read in blocks of this size. A test of a block sets all bits of each byte that passes.
const BLOCK_BYTES: usize = 16;

#[inline(always)]
fn is_byte(block: u8x16, byte: u8) -> u8x16 {
    block.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
fn is_between(block: u8x16, low: u8, high: u8) -> u8x16 {
    let above_low = block - u8x16::splat(low);
    above_low.min(u8x16::splat(high - low)).simd_eq(above_low)
}

#[inline(always)]
fn is_digit(block: u8x16) -> u8x16 {
    is_between(block, b'0', b'9')
}

#[inline(always)]
fn in_word(block: u8x16) -> u8x16 {
    let is_letter = is_between(block | u8x16::splat(b'a' - b'A'), b'a', b'z');
    let is_mark = is_byte(block, b'_') | is_byte(block, b'$') | is_byte(block, b'.');
    is_letter | is_digit(block) | is_mark
}

#[inline(always)]
fn in_local_name(block: u8x16) -> u8x16 {
    in_word(block) | is_byte(block, b'-')
}

/// A name that starts with a digit has only digits.
#[inline(always)]
fn local_name_length(block: u8x16) -> usize {
    match leading(is_digit(block)) {
        0 => leading(in_local_name(block)),
        digits => digits,
    }
}

/// How many bytes in a row have passed a test.
#[inline(always)]
fn leading(passed: u8x16) -> usize {
    passed.to_bitmask().trailing_ones() as usize
}

#[inline]
fn skip_blocks(bytes: &[u8], mut offset: usize, test: impl Fn(u8x16) -> u8x16) -> usize {
    loop {
        let count = match bytes[offset..].first_chunk() {
            Some(&block) => leading(test(u8x16::from_array(block))),
            None => leading(test(last_block(&bytes[offset..]))),
        };
        offset += count;
        if count < BLOCK_BYTES {
            return offset;
        }
    }
}

/// Pads `rest` with zeros, which no name has.
#[inline(never)]
fn last_block(rest: &[u8]) -> u8x16 {
    let mut block = [0; BLOCK_BYTES];
    block[..rest.len()].copy_from_slice(rest);
    u8x16::from_array(block)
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
    fn the_next_token_is_the_same_by_either_path() {
        let pieces =
            [" ", "\n  ", "%", "a", "Z_$.", "-", "09", "//", "{", "é", ":", "^", "@", "x", "!"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut piece =
                || pieces[random.usize(..pieces.len())].repeat(random.usize(1..5).pow(2));
            let text: std::string::String = (0..20).map(|_| piece()).collect();
            for (offset, _) in text.char_indices() {
                assert_eq!(
                    next_packed_token(&text, offset),
                    any_next_token(&text, offset),
                    "{text}"
                );
            }
        }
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

//! The tokens of assembly. They do not depend on the grammar.

use spvweld_diagnostics::Span;

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// `%name` before an `=`.
    ResultId,
    /// Any other `%name`.
    Id,
    Equals,
    /// A word that starts with `Op` and a capital.
    Opcode,
    /// `!` and a number.
    Immediate,
    /// With its quotes.
    String,
    /// A string whose closing quote is missing. It ends with its line.
    UnclosedString,
    /// A number, an enumerant, a mask or the name of an extended instruction.
    Word,
    /// `(`, `,` or `)`, as in `OpUnknown(21, 4)`.
    Punctuation,
    /// From `;` to the end of the line.
    Comment,
    /// The end of the text, which [`tokens`] does not yield.
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

impl Token {
    #[inline]
    pub fn text(self, text: &str) -> &str {
        &text[self.span.range()]
    }

    /// Whether no operand of the instruction before it can follow.
    #[inline]
    pub(crate) fn ends_operands(self) -> bool {
        matches!(self.kind, TokenKind::ResultId | TokenKind::Opcode | TokenKind::End)
    }
}

/// Every token of `text`, comments included.
pub fn tokens(text: &str) -> impl Iterator<Item = Token> {
    let mut lexer = Lexer::new(text);
    let mut position = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    std::iter::from_fn(move || {
        let gap = &text[position..lexer.position];
        let token = match gap.find(';') {
            Some(start) => {
                let comment = gap[start..].lines().next().unwrap_or_default();
                let start = position + start;
                Token { kind: TokenKind::Comment, span: (start..start + comment.len()).into() }
            }
            None => lexer.next_token(),
        };
        position = token.span.end as usize;
        (token.kind != TokenKind::End).then_some(token)
    })
}

/// Whether `name` may follow a `%`.
pub fn is_id_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(is_name_byte)
}

#[inline]
pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

static ENDS_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] =
            matches!(byte as u8, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'(' | b',' | b')');
        byte += 1;
    }
    table
};

/// Yields the tokens other than comments.
#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    bytes: &'a [u8],
    /// The start of the next token.
    position: usize,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a str) -> Lexer<'a> {
        Lexer::at(text, if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 })
    }

    pub(crate) fn at(text: &'a str, offset: usize) -> Lexer<'a> {
        let mut lexer = Lexer { bytes: text.as_bytes(), position: 0 };
        lexer.position = lexer.skip_trivia(offset.min(text.len()));
        lexer
    }

    /// Moves past the `=` that follows a [`TokenKind::ResultId`], and gives it.
    #[inline]
    pub(crate) fn equals(&mut self) -> Token {
        let start = self.position;
        self.position = self.skip_trivia(start + 1);
        Token { kind: TokenKind::Equals, span: (start..start + 1).into() }
    }

    #[inline(always)]
    pub(crate) fn next_token(&mut self) -> Token {
        match self.bytes.get(self.position) {
            Some(b'%') => self.id(),
            _ => self.other_token(),
        }
    }

    fn id(&mut self) -> Token {
        let start = self.position;
        let end = self.word_end(start + 1);
        self.position = self.skip_trivia(end);
        let is_result =
            self.bytes.get(self.position) == Some(&b'=') && self.ends_word(self.position + 1);
        let kind = if is_result { TokenKind::ResultId } else { TokenKind::Id };
        Token { kind, span: (start..end).into() }
    }

    fn other_token(&mut self) -> Token {
        let start = self.position;
        let (kind, end) = match self.bytes[start..] {
            [b'O', b'p', b'A'..=b'Z', ..] => (TokenKind::Opcode, self.word_end(start + 3)),
            [b'=', ..] if self.ends_word(start + 1) => (TokenKind::Equals, start + 1),
            [b'"', ..] => self.string(start),
            [b'!', ..] => (TokenKind::Immediate, self.word_end(start)),
            [b'(' | b',' | b')', ..] => (TokenKind::Punctuation, start + 1),
            [] => (TokenKind::End, start),
            _ => (TokenKind::Word, self.word_end(start)),
        };
        self.position = self.skip_trivia(end);
        Token { kind, span: (start..end).into() }
    }

    #[inline]
    fn ends_word(&self, offset: usize) -> bool {
        self.bytes.get(offset).is_none_or(|&byte| ENDS_WORD[usize::from(byte)])
    }

    #[inline(always)]
    fn word_end(&self, mut offset: usize) -> usize {
        // Eight bytes at a time, skip to the first that is below `-` or is `;`.
        while let Some(&chunk) = self.bytes[offset..].first_chunk() {
            const ONES: u64 = u64::from_le_bytes([1; 8]);
            let below =
                |bytes: u64, limit: u8| bytes.wrapping_sub(ONES * u64::from(limit)) & !bytes;
            let bytes = u64::from_le_bytes(chunk);
            let found =
                (below(bytes, b'-') | below(bytes ^ (ONES * u64::from(b';')), 1)) & (ONES << 7);
            if found != 0 {
                offset += found.trailing_zeros() as usize / 8;
                break;
            }
            offset += 8;
        }
        while !self.ends_word(offset) {
            offset += 1;
        }
        offset
    }

    #[inline(always)]
    fn skip_trivia(&self, mut offset: usize) -> usize {
        if let [b' ', b'!'..=b':' | b'<'.., ..] = self.bytes[offset..] {
            return offset + 1;
        }
        loop {
            match self.bytes.get(offset) {
                Some(b' ' | b'\t' | b'\r') => offset += 1,
                Some(b'\n') => offset += 1 + self.leading_spaces(offset + 1),
                Some(b';') => offset = self.line_end(offset),
                _ => return offset,
            }
        }
    }

    /// Counts up to 16 spaces at once, since indentation is a fifth of a typical text.
    #[inline]
    fn leading_spaces(&self, offset: usize) -> usize {
        self.bytes[offset..].first_chunk().map_or(0, |&chunk| {
            let others = u128::from_le_bytes(chunk) ^ u128::from_le_bytes([b' '; 16]);
            others.trailing_zeros() as usize / 8
        })
    }

    fn line_end(&self, offset: usize) -> usize {
        memchr::memchr(b'\n', &self.bytes[offset..]).map_or(self.bytes.len(), |it| offset + it)
    }

    /// A string may span lines, so one that lacks its closing quote runs into the opening quote
    /// of the next. The text right after that quote gives the mistake away.
    #[inline(never)]
    fn string(&self, start: usize) -> (TokenKind, usize) {
        let mut offset = start + 1;
        while let Some(found) =
            self.bytes.get(offset..).and_then(|it| memchr::memchr2(b'"', b'\\', it))
        {
            offset += found + 1;
            if self.bytes[offset - 1] == b'\\' {
                offset += 1;
            } else if self.ends_word(offset) {
                return (TokenKind::String, offset);
            } else if self.bytes[start..offset].contains(&b'\n') {
                break;
            } else {
                // spirv-as reads `"a"b"c"` as one string.
                let end = self.word_end(offset);
                let is_closed = self.bytes[end - 1] == b'"';
                return (if is_closed { TokenKind::String } else { TokenKind::Word }, end);
            }
        }
        let line = self.bytes[start..self.line_end(start)].trim_ascii_end();
        (TokenKind::UnclosedString, start + line.len())
    }
}

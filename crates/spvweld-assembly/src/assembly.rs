//! Assembled words, and the way back from them to the text.

use std::sync::Arc;

use spvweld_binary::HEADER_WORDS;
use spvweld_diagnostics::{Diagnostic, Span};

use crate::lexer::{Lexer, Token, TokenKind, is_name_byte, tokens};

/// What [`crate::assemble`] makes of a text. It does not borrow the text, so the methods that
/// look something up take the same text again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assembly {
    /// The module, with its header. An instruction that could not be read is left out, so rules
    /// should be checked only if there are no errors.
    pub words: Vec<u32>,
    /// Every mistake, in the order of the text. An id that is undefined or defined twice does not
    /// change the words.
    pub errors: Vec<Diagnostic>,
    /// For each word, where its token starts.
    pub(crate) token_starts: Vec<u32>,
    /// The offset of the first word of each instruction.
    pub(crate) instruction_offsets: Vec<u32>,
    /// For each id, where its definition or else its first use starts.
    pub(crate) id_starts: Vec<u32>,
    /// The comment that gave the version.
    pub(crate) version_comment: Span,
}

impl Assembly {
    /// The text of the word at `offset`: its operand, or the whole instruction for a first word.
    /// A word of the header is placed at the comment that gave the version, else at the start.
    pub fn span_of_word(&self, text: &str, offset: u32) -> Span {
        match self.token_starts.get(offset as usize) {
            Some(&start)
                if offset as usize >= HEADER_WORDS
                    && self.instruction_offsets.binary_search(&offset).is_err() =>
            {
                token_at(text, start)
            }
            _ => self.span_of_instruction(text, offset),
        }
    }

    /// The instruction that has the word at `offset`, from its result id to its last operand.
    /// Past the last word, it is the last instruction.
    pub fn span_of_instruction(&self, text: &str, offset: u32) -> Span {
        let next = self.instruction_offsets.partition_point(|&first| first <= offset);
        let Some(index) = next.checked_sub(1) else { return self.version_comment };
        let end =
            self.instruction_offsets.get(next).map_or(self.token_starts.len(), |&it| it as usize);
        let starts =
            self.token_starts[self.instruction_offsets[index] as usize..end].iter().copied();
        let (first, last) = (starts.clone().min().unwrap_or(0), starts.max().unwrap_or(0));
        Span::new(first, token_at(text, last).end)
    }

    /// The `%name` that defines `id`, or else its first use.
    pub fn span_of_id(&self, text: &str, id: u32) -> Option<Span> {
        self.id_starts.get(id as usize).filter(|_| id != 0).map(|&start| token_at(text, start))
    }

    /// The name that the text gives to `id`, with its `%`.
    pub fn name_of_id<'a>(&self, text: &'a str, id: u32) -> Option<&'a str> {
        text.get(self.span_of_id(text, id)?.range())
    }

    /// The id that has `name`, given with its `%`. This is a linear search.
    pub fn id_named(&self, text: &str, name: &str) -> Option<u32> {
        (1..self.id_starts.len() as u32).find(|&id| self.name_of_id(text, id) == Some(name))
    }

    /// `message`, which is about the words, with each `%12` replaced by that id's name in the text.
    pub fn with_names(&self, text: &str, message: &str) -> String {
        replace_ids(message, |id| self.name_of_id(text, id))
    }
}

/// A text together with the way back to it from its words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssembledText {
    pub text: Arc<String>,
    /// Its `words` may have been taken, since no lookup reads them.
    pub assembly: Assembly,
}

impl AssembledText {
    /// The name that the text gives to `id`, with its `%`.
    pub fn name_of_id(&self, id: u32) -> Option<&str> {
        self.assembly.name_of_id(&self.text, id)
    }

    /// See [`Assembly::span_of_word`].
    pub fn span_of_word(&self, offset: u32) -> Span {
        self.assembly.span_of_word(&self.text, offset)
    }

    /// See [`Assembly::span_of_instruction`].
    pub fn span_of_instruction(&self, offset: u32) -> Span {
        self.assembly.span_of_instruction(&self.text, offset)
    }

    /// Puts a diagnostic on the words in the terms of the text: at its spans, and with its names
    /// for ids. One that is on a whole instruction moves to the operand that it names first.
    pub fn translate(&self, found: Diagnostic<u32>) -> Diagnostic {
        let mut found = found.map_places(|word| self.span_of_word(word));
        let related = found.related.iter_mut().map(|it| &mut it.message);
        for message in related.chain(&mut found.help).chain([&mut found.message]) {
            *message = self.assembly.with_names(&self.text, message);
        }
        let first_named = found.message.find('%').map(|start| {
            let rest = &found.message[start..];
            &rest[..1 + rest[1..].bytes().take_while(|&it| is_name_byte(it)).count()]
        });
        let within = &self.text[found.place.range()];
        let is_named =
            |it: &Token| it.kind == TokenKind::Id && Some(it.text(within)) == first_named;
        if let Some(operand) = tokens(within).find(is_named) {
            found.place = operand.span.shifted(found.place.start);
        }
        found
    }
}

fn token_at(text: &str, start: u32) -> Span {
    Lexer::at(text, start as usize).next_token().span
}

/// Replaces each `%` and number in `message` by what `name_of` gives, which includes the `%`.
/// A `%` in the middle of a word is part of a string that the message quotes.
pub(crate) fn replace_ids<Name: AsRef<str>>(
    message: &str,
    mut name_of: impl FnMut(u32) -> Option<Name>,
) -> String {
    let mut pieces = message.split('%');
    let mut replaced = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (number, rest) =
            piece.split_at(piece.bytes().take_while(|&it| is_name_byte(it)).count());
        let starts_word = !replaced.bytes().next_back().is_some_and(is_name_byte);
        match number.parse().ok().filter(|_| starts_word).and_then(&mut name_of) {
            Some(name) => replaced.extend([name.as_ref(), rest]),
            None => replaced.extend(["%", piece]),
        }
    }
    replaced
}

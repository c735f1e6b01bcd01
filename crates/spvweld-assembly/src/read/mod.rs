//! From text to words, in one pass. This module reads instructions, and its children do the rest.

mod errors;
mod id_errors;
mod ids;
mod operands;
mod parts;

use spvweld_binary::{HEADER_WORDS, Instruction, first_word, header};
use spvweld_diagnostics::codes::syntax;
use spvweld_diagnostics::limits::MAX_INSTRUCTION_WORDS;
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_spec::Version;
use spvweld_spec::grammar::{self, ExtendedSet};
use spvweld_spec::spirv::Op;

use self::ids::{IdDefinition, Ids};
pub(crate) use self::operands::is_specializable;
use crate::lexer::{Lexer, Token, TokenKind, is_name_byte};
use crate::number::NumberType;
use crate::{Assembly, HeaderComments};

/// Assembles `text` into the words that spirv-as makes of it, and reports every mistake.
///
/// The version is that of the [`HeaderComments`], else `default_version`, else the latest.
pub fn assemble(text: &str, default_version: Option<Version>) -> Assembly {
    let part_count = match text.len() / LEAST_PART_BYTES {
        ..2 => 1,
        most => most.min(rayon::current_num_threads()),
    };
    assemble_in_parts(text, default_version, part_count)
}

/// A shorter part of a text is not worth a thread.
const LEAST_PART_BYTES: usize = 256 << 10;

/// The result does not depend on `part_count`.
pub(crate) fn assemble_in_parts(
    text: &str,
    default_version: Option<Version>,
    part_count: usize,
) -> Assembly {
    let mut reader = Reader::of_whole(text, part_count);
    reader.report_ids();
    let comments = HeaderComments::of(text);
    reader.errors.extend(comments.error());
    let declared = comments.declared_version();
    let version = declared.map(|(version, _)| version).or(default_version);
    let Reader { mut words, mut errors, token_starts, instruction_offsets, ids, .. } = reader;
    words[..HEADER_WORDS].copy_from_slice(&header(version.unwrap_or(Version::LATEST), ids.bound()));
    errors.sort_by_key(|error| error.place.start);
    let version_comment = declared.map(|(_, comment)| comment).unwrap_or_default();
    Assembly {
        words,
        errors,
        token_starts,
        instruction_offsets,
        id_starts: ids.starts,
        version_comment,
    }
}

/// Why an instruction's operands were not read to the end of its grammar.
enum Stop {
    /// It has a mistake, which has been reported.
    Broken,
    /// It is complete.
    Finished,
    /// The next token is a `!` immediate, after which the grammar no longer applies.
    Immediate,
}

type Step<T = ()> = Result<T, Stop>;

/// What is known of the instruction that is being read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Current {
    /// Where its text starts.
    pub(crate) start: u32,
    /// Where its words start.
    offset: usize,
    result: Option<Token>,
    /// Set once the result id has been written.
    result_id: Option<u32>,
    /// The opcode, or the empty span where it is missing.
    pub(crate) opcode: Span,
    pub(crate) row: Option<&'static grammar::Instruction>,
    pub(crate) set: Option<&'static ExtendedSet>,
    /// The instruction that `OpExtInst` or `OpSpecConstantOp` names.
    pub(crate) nested_row: Option<&'static grammar::Instruction>,
    /// The operand that is, or would be, at the cursor.
    pub(crate) operand_at_cursor: Option<grammar::Operand>,
}

pub(crate) struct Reader<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    /// The next token.
    token: Token,
    /// The token before that.
    pub(crate) previous: Token,
    pub(crate) current: Current,
    /// The offset of an editor's cursor, or `u32::MAX`.
    cursor: u32,
    /// Whether the first line ends in CRLF. A line break in a string is then read as LF.
    has_crlf: bool,
    words: Vec<u32>,
    token_starts: Vec<u32>,
    instruction_offsets: Vec<u32>,
    ids: Ids<'a>,
    /// The id of the import that was used last, with its set and whether that is non-semantic.
    last_import: Option<(u32, Option<&'static ExtendedSet>, bool)>,
    /// The bytes of a string that has escapes.
    unescaped: Vec<u8>,
    errors: Vec<Diagnostic>,
    /// Errors that only hold if their id turns out to have a readable definition.
    errors_about_ids: Vec<(u32, Diagnostic)>,
    /// Each result id that was defined before, with its span.
    redefinitions: Vec<(u32, Span)>,
    searches_for_suggestions: usize,
    /// Whether there were raw words, or a literal whose type is not known.
    has_guessed: bool,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(text: &'a str, cursor: u32) -> Reader<'a> {
        let mut lexer = Lexer::new(text);
        let mut words = Vec::with_capacity(HEADER_WORDS + text.len() / 8);
        words.resize(HEADER_WORDS, 0);
        let mut token_starts = Vec::with_capacity(words.capacity());
        token_starts.resize(HEADER_WORDS, 0);
        Reader {
            text,
            token: lexer.next_token(),
            lexer,
            previous: Token { kind: TokenKind::End, span: Span::at(0) },
            current: Current::default(),
            cursor,
            has_crlf: text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')),
            words,
            token_starts,
            instruction_offsets: Vec::with_capacity(text.len() / 32),
            ids: Ids::new(text),
            last_import: None,
            unescaped: Vec::new(),
            errors: Vec::new(),
            errors_about_ids: Vec::new(),
            redefinitions: Vec::new(),
            searches_for_suggestions: 0,
            has_guessed: false,
        }
    }

    /// Reads every instruction that starts at or before `offset`.
    pub(crate) fn read_through(&mut self, offset: u32) {
        while self.token.kind != TokenKind::End && self.token.span.start <= offset {
            let start = self.token.span.start;
            self.current = Current { start, offset: self.words.len(), ..Current::default() };
            match self.instruction() {
                Ok(()) => self.instruction_offsets.push(self.current.offset as u32),
                Err(_) => self.recover(),
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self) -> Token {
        self.previous = std::mem::replace(&mut self.token, self.lexer.next_token());
        self.previous
    }

    #[inline(always)]
    fn push(&mut self, word: u32, token: Token) {
        self.words.push(word);
        self.token_starts.push(token.span.start);
    }

    /// Whether a line break comes before the next token.
    #[inline]
    fn starts_line(&self) -> bool {
        let gap = self.previous.span.end as usize..self.token.span.start as usize;
        self.text.as_bytes()[gap].iter().rev().any(|&byte| byte == b'\n')
    }

    fn instruction(&mut self) -> Step {
        if self.token.kind == TokenKind::ResultId {
            self.current.result = Some(std::mem::replace(&mut self.token, self.lexer.equals()));
            self.advance();
        }
        let opcode = self.token;
        self.current.opcode = opcode.span;
        if opcode.kind != TokenKind::Opcode {
            return match (opcode.kind, self.current.result) {
                (TokenKind::Immediate, None) => self.raw_operands(),
                _ => Err(self.missing_opcode()),
            };
        }
        let name = &opcode.text(self.text)[2..];
        let Some(row) = grammar::instruction_named(name) else {
            return if name == "Unknown" { self.op_unknown() } else { Err(self.unknown_opcode()) };
        };
        self.current.row = Some(row);
        if row.has_result() != self.current.result.is_some() {
            return Err(self.wrong_result());
        }
        self.advance();
        self.push(row.opcode, opcode);
        match self.operands(row.operands) {
            Ok(()) | Err(Stop::Finished) => {}
            Err(Stop::Immediate) => self.raw_operands()?,
            Err(Stop::Broken) => return Err(Stop::Broken),
        }
        self.finish(row)
    }

    #[inline]
    fn finish(&mut self, row: &grammar::Instruction) -> Step {
        let offset = self.current.offset;
        let word_count = self.words.len() - offset;
        if word_count > MAX_INSTRUCTION_WORDS {
            let message = format!(
                "`Op{}` has {word_count} words, and an instruction may have {MAX_INSTRUCTION_WORDS}",
                row.name
            );
            return Err(self.report(Diagnostic::new(syntax::LIMIT, self.current.opcode, message)));
        }
        self.words[offset] = first_word(row.opcode, word_count);
        if row.opcode == Op::ExtInstImport as u32 {
            self.check_import()?;
        }
        if let (Some(id), Some(result)) = (self.current.result_id, self.current.result) {
            match self.ids.definition(id) {
                IdDefinition::At(_) => self.redefinitions.push((id, result.span)),
                _ => self.ids.define(id, result.span.start, offset as u32),
            }
        }
        Ok(())
    }

    /// Reads `OpUnknown(opcode, word count)` and as many words as it announces.
    #[cold]
    fn op_unknown(&mut self) -> Step {
        if self.current.result.is_some() {
            let help = "write the result id among the operands";
            return Err(self.unexpected(
                self.token.span,
                "`OpUnknown` takes no `=`".into(),
                Some(help),
            ));
        }
        self.has_guessed = true;
        let keyword = self.advance();
        self.punctuation("(")?;
        let opcode = self.number(NumberType::U16)?;
        self.punctuation(",")?;
        let word_count = self.number(NumberType::U16)? as usize;
        self.punctuation(")")?;
        self.push(first_word(opcode as u32, word_count), keyword);
        let end = self.current.offset + word_count;
        while self.words.len() < end && !self.token.ends_operands() {
            self.raw_operand()?;
        }
        let found = self.words.len() - self.current.offset;
        if found != word_count {
            let message = format!("`OpUnknown` announces {word_count} words, but has {found}");
            return Err(self.unexpected(
                keyword.span,
                message,
                Some("the count includes the opcode"),
            ));
        }
        Ok(())
    }

    fn punctuation(&mut self, expected: &str) -> Step {
        if self.token.text(self.text) != expected {
            return Err(self.expected(&format!("`{expected}`")));
        }
        self.advance();
        Ok(())
    }

    /// The instruction that defines `id`, if it has been read.
    fn definition(&self, id: u32) -> Option<Instruction<'_>> {
        match self.ids.definition(id) {
            IdDefinition::At(offset) => Instruction::at(&self.words, offset),
            _ => None,
        }
    }

    /// Takes back the words of a broken instruction, and skips to the next line that starts one.
    /// The ids that the skipped text seems to define are excused, so that their uses are not errors.
    #[cold]
    fn recover(&mut self) {
        self.words.truncate(self.current.offset);
        self.token_starts.truncate(self.current.offset);
        if let Some(result) = self.current.result {
            self.excuse(result);
        }
        while self.token.kind != TokenKind::End {
            let is_first = self.token.span.start == self.current.start;
            if !is_first && self.starts_line() && self.resembles_instruction() {
                break;
            }
            // The operands of an unknown opcode may include its result.
            let may_define = self.current.row.is_none() && self.current.result.is_none();
            let token = self.advance();
            if token.kind == TokenKind::ResultId || may_define && token.kind == TokenKind::Id {
                self.excuse(token);
            }
        }
    }

    /// Whether the next token starts an instruction, even one with a misspelt opcode or without `=`.
    fn resembles_instruction(&self) -> bool {
        let word = self.token.text(self.text);
        match self.token.kind {
            TokenKind::Id => {
                let next = self.lexer.clone().next_token();
                let gap = &self.text[self.token.span.end as usize..next.span.start as usize];
                word.contains('=')
                    || next.text(self.text).starts_with('=')
                    || next.kind == TokenKind::Opcode && !gap.contains('\n')
            }
            TokenKind::Word => {
                word.starts_with("op")
                    || grammar::instruction_named(word).is_some()
                    || self.lexer.clone().next_token().kind == TokenKind::Equals
            }
            _ => self.token.ends_operands(),
        }
    }

    /// Excuses the id that `token` seems to name, even if it lacks its `%` or has more after it.
    fn excuse(&mut self, token: Token) {
        let name = token.text(self.text).trim_start_matches('%');
        let start = token.span.end as usize - name.len();
        let name = start..start + name.bytes().take_while(|&byte| is_name_byte(byte)).count();
        if let Some(id) = self.ids.intern(name, token.span.start) {
            self.ids.excuse(id);
        }
    }
}

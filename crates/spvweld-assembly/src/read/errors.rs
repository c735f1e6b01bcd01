//! The wording of the reader's errors.

use spvweld_diagnostics::codes::syntax;
use spvweld_diagnostics::limits::MAX_SUGGESTIONS;
use spvweld_diagnostics::{Diagnostic, Edit, Fix, Span, closest};
use spvweld_spec::grammar::{self, Category, ExtendedSet, Kind, NOT_IN_GRAMMAR};
use spvweld_spec::spirv::Op;

use super::{Reader, Stop, is_specializable};
use crate::lexer::{Lexer, Token, TokenKind};
use crate::number::{NumberError, NumberType};

impl<'a> Reader<'a> {
    #[cold]
    pub(super) fn report(&mut self, error: Diagnostic) -> Stop {
        self.errors.push(error);
        Stop::Broken
    }

    #[cold]
    pub(super) fn unexpected(&mut self, place: Span, message: String, help: Option<&str>) -> Stop {
        self.report(
            Diagnostic::new(syntax::UNEXPECTED, place, message).with_help(help.map(String::from)),
        )
    }

    pub(super) fn may_search(&mut self) -> bool {
        self.searches_for_suggestions += 1;
        self.searches_for_suggestions <= MAX_SUGGESTIONS
    }

    /// Reports `error`, and offers to replace its place by `prefix` and the candidate nearest to `name`.
    fn report_misspelt<'b>(
        &mut self,
        error: Diagnostic,
        prefix: &str,
        name: &str,
        candidates: impl Iterator<Item = &'b str>,
    ) -> Stop {
        match self.may_search().then(|| closest(name, candidates)).flatten() {
            Some(found) => self.report(with_replacement(error, format!("{prefix}{found}"))),
            None => self.report(error),
        }
    }

    pub(super) fn token_at(&self, start: u32) -> Token {
        Lexer::at(self.text, start as usize).next_token()
    }

    /// Reports that the next token is not `what`, or that the instruction ends without it.
    #[cold]
    pub(super) fn expected(&mut self, what: &str) -> Stop {
        let found = self.token.text(self.text);
        if self.token.kind == TokenKind::UnclosedString {
            let message = "this string has no closing quote";
            return self.report(Diagnostic::new(syntax::UNCLOSED, self.token.span, message));
        }
        if self.token.kind == TokenKind::End || self.starts_line() && self.token.ends_operands() {
            let last = self.previous.text(self.text).lines().next().unwrap_or_default();
            return self.unexpected(
                self.previous.span,
                format!("expected {what} after `{last}`"),
                None,
            );
        }
        let help = (found == ",").then_some("operands are separated by spaces alone");
        let found = found.lines().next().unwrap_or_default();
        self.unexpected(self.token.span, format!("expected {what}, found `{found}`"), help)
    }

    #[cold]
    pub(super) fn expected_operand(&mut self, kind: Kind) -> Stop {
        let word = self.token.text(self.text);
        if kind == Kind::LiteralSpecConstantOpInteger
            && self.token.kind == TokenKind::Opcode
            && !self.starts_line()
        {
            let error = Diagnostic::new(
                syntax::UNEXPECTED,
                self.token.span,
                "this opcode is written without `Op`",
            );
            return self.report(with_replacement(error, word[2..].to_owned()));
        }
        self.expected(&match kind {
            Kind::IdResultType => "the id of the result type".into(),
            Kind::IdScope => "the id of a scope".into(),
            Kind::IdMemorySemantics => "the id of the memory semantics".into(),
            Kind::LiteralString => "a string in quotes".into(),
            Kind::LiteralContextDependentNumber => "a number".into(),
            Kind::LiteralExtInstInteger => "the name of an extended instruction".into(),
            Kind::LiteralSpecConstantOpInteger => "an opcode without `Op`".into(),
            _ if kind.category() == Category::Id => "an id".into(),
            _ => format!("an enumerant of `{}`", kind.name()),
        })
    }

    #[cold]
    pub(super) fn missing_opcode(&mut self) -> Stop {
        let token = self.token;
        let word = token.text(self.text);
        let is_own_line = self.starts_line() || self.previous.kind == TokenKind::End;
        if self.current.result.is_some() {
            if token.kind != TokenKind::Word {
                if is_own_line || token.kind == TokenKind::End {
                    self.current.opcode = Span::at(self.previous.span.end);
                }
                return self.expected("an opcode");
            }
        } else if self.lexer.clone().next_token().kind == TokenKind::Equals {
            self.excuse(token);
            return self.expected("an id before `=`");
        } else if token.kind == TokenKind::Id && is_own_line {
            self.current.result = Some(token);
            let message = "expected `=` after the result id, with a space on each side";
            return self.unexpected(token.span, message.into(), None);
        } else if !is_own_line {
            // The instruction before is complete, so what follows it defines nothing.
            let last =
                self.instruction_offsets.last().map(|&offset| self.words[offset as usize] & 0xffff);
            self.current.row = last.and_then(grammar::instruction);
            return self.expected("the end of the instruction");
        } else if token.kind != TokenKind::Word {
            return self.unexpected(
                token.span,
                format!(
                    "expected an instruction, found `{}`",
                    word.lines().next().unwrap_or_default()
                ),
                None,
            );
        }
        let error = Diagnostic::new(
            syntax::UNEXPECTED,
            token.span,
            format!("expected an opcode, found `{word}`"),
        );
        if grammar::instruction_named(word).is_some() {
            return self.report(with_replacement(error, format!("Op{word}")));
        }
        if word.starts_with("//") || word.starts_with('#') {
            return self.report(error.with_help("a comment starts with `;`".to_owned()));
        }
        self.report_misspelt_opcode(error)
    }

    #[cold]
    pub(super) fn unknown_opcode(&mut self) -> Stop {
        let message = format!("the opcode `{}` is {NOT_IN_GRAMMAR}", self.token.text(self.text));
        self.report_misspelt_opcode(Diagnostic::new(syntax::UNKNOWN_NAME, self.token.span, message))
    }

    fn report_misspelt_opcode(&mut self, error: Diagnostic) -> Stop {
        let word = self.token.text(self.text);
        let name = word.get(2..).filter(|_| word[..2].eq_ignore_ascii_case("op")).unwrap_or(word);
        match grammar::instruction_named(name) {
            Some(_) => self.report(with_replacement(error, format!("Op{name}"))),
            None => self.report_misspelt(
                error,
                "Op",
                name,
                grammar::instructions().iter().map(|row| row.name),
            ),
        }
    }

    #[cold]
    pub(super) fn wrong_result(&mut self) -> Stop {
        let opcode = self.token.text(self.text);
        match self.current.result {
            Some(result) => self.unexpected(result.span, format!("`{opcode}` has no result"), None),
            None => {
                let help = format!("write `%name = {opcode}`");
                self.unexpected(
                    self.token.span,
                    format!("`{opcode}` needs a result id"),
                    Some(&help),
                )
            }
        }
    }

    #[cold]
    pub(super) fn invalid_id(&mut self, token: Token) -> Stop {
        let message = format!("`{}` is not an id", token.text(self.text));
        self.unexpected(token.span, message, Some("an id is `%` and then letters, digits and `_`"))
    }

    #[cold]
    pub(super) fn bad_number(&mut self, number_type: NumberType, error: NumberError) -> Stop {
        if self.token.kind != TokenKind::Word {
            return self.expected(&number_type.to_string());
        }
        let literal = self.token.text(self.text);
        let (message, help) = match (error, number_type) {
            (NumberError::OutOfRange, _) => {
                (format!("`{literal}` does not fit in {number_type}"), None)
            }
            (NumberError::Malformed, NumberType::Float(_)) => (
                format!("`{literal}` is not {number_type}"),
                Some(
                    "write it as `1.5` or `0x1.8p+0`; with 32 bits, infinity is `0x1p+128` and NaN is `0x1.8p+128`",
                ),
            ),
            (NumberError::Malformed, _) => (format!("`{literal}` is not {number_type}"), None),
        };
        self.report(
            Diagnostic::new(syntax::LITERAL, self.token.span, message)
                .with_help(help.map(String::from)),
        )
    }

    #[cold]
    pub(super) fn unknown_enumerant(&mut self, kind: Kind, place: Span) -> Stop {
        let name = &self.text[place.range()];
        let error = |message| Diagnostic::new(syntax::UNKNOWN_ENUMERANT, place, message);
        if name.is_empty() {
            return self.unexpected(
                self.token.span,
                "a `|` needs a name on each side".into(),
                Some("write a mask without spaces"),
            );
        }
        if let Ok(value) = NumberType::U32.parse(name) {
            let error = error(format!(
                "an enumerant of `{}` is written by name, or as a `!` immediate",
                kind.name()
            ));
            let known = kind.enumerant(value as u32).map(|it| it.name.to_owned());
            return self
                .report(with_replacement(error, known.unwrap_or_else(|| format!("!{name}"))));
        }
        let mut error = error(format!("the {} `{name}` is {NOT_IN_GRAMMAR}", kind.name()));
        if kind == Kind::Capability {
            error.help = Some("write a newer capability as `!` and its number".into());
        }
        let names =
            kind.enumerants().iter().flat_map(|it| it.aliases.iter().copied().chain([it.name]));
        self.report_misspelt(error, "", name, names)
    }

    #[cold]
    pub(super) fn unknown_set(&mut self, name: &str) -> Stop {
        let message = format!("the extended instruction set `{name}` is {NOT_IN_GRAMMAR}");
        let Span { start, end } = self.previous.span;
        let error = Diagnostic::new(syntax::UNKNOWN_NAME, Span::new(start + 1, end - 1), message);
        self.report_misspelt(error, "", name, ExtendedSet::all().iter().map(|set| set.name))
    }

    #[cold]
    pub(super) fn unknown_extended_instruction(&mut self) -> Stop {
        let name = self.token.text(self.text);
        let Some(set) = self.current.set else {
            return self
                .expected("the instruction's number, since the grammar does not have this set");
        };
        let message = format!(
            "the instruction `{name}` of `{}` is {NOT_IN_GRAMMAR}",
            set.name.trim_end_matches('.')
        );
        let error = Diagnostic::new(syntax::UNKNOWN_NAME, self.token.span, message);
        self.report_misspelt(error, "", name, set.instructions().iter().map(|row| row.name))
    }

    #[cold]
    pub(super) fn unknown_specialized_opcode(&mut self) -> Stop {
        let name = self.token.text(self.text);
        let message = format!("`{name}` is not an operation of `OpSpecConstantOp`");
        let rows = grammar::instructions().iter().filter(|row| is_specializable(row));
        self.report_misspelt(
            Diagnostic::new(syntax::UNKNOWN_NAME, self.token.span, message),
            "",
            name,
            rows.map(|row| row.name),
        )
    }

    #[cold]
    pub(super) fn not_a_number_type(&mut self, word_offset: usize) -> Stop {
        let declaration = self.definition(self.words[word_offset]);
        match declaration.is_some_and(|it| it.is(Op::TypeInt) || it.is(Op::TypeFloat)) {
            true => {
                let message = "assembly has no literals for a type of this width and encoding";
                self.unexpected(
                    self.token.span,
                    message.into(),
                    Some("write each word of the value as a `!` immediate"),
                )
            }
            false => self.wrong_definition(word_offset, "an integer or floating-point type"),
        }
    }

    #[cold]
    pub(super) fn not_an_import(&mut self, word_offset: usize) -> Stop {
        self.wrong_definition(word_offset, "an `OpExtInstImport`")
    }

    /// Reports that the id at `word_offset` is not `what`, unless it has an error of its own.
    fn wrong_definition(&mut self, word_offset: usize, what: &str) -> Stop {
        let (id, token) = (self.words[word_offset], self.token_at(self.token_starts[word_offset]));
        let message =
            format!("`{}` is not {what} that comes before this instruction", token.text(self.text));
        self.errors_about_ids.push((id, Diagnostic::new(syntax::UNEXPECTED, token.span, message)));
        Stop::Broken
    }
}

/// Offers `replacement` for the place of `error`, as its help and as a fix.
pub(super) fn with_replacement(mut error: Diagnostic, replacement: String) -> Diagnostic {
    error.help = Some(format!("did you mean `{replacement}`?"));
    let title = format!("Replace with `{replacement}`");
    error.fixes.push(Fix { title, edits: vec![Edit { place: error.place, text: replacement }] });
    error
}

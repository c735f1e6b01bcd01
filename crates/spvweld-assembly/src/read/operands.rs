//! The operands of an instruction, as the grammar lists them.

use spvweld_binary::{Instruction, Writer, is_non_semantic, view};
use spvweld_diagnostics::codes::syntax;
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_spec::grammar::{self, Category, Enumerant, ExtendedSet, Kind, Operand, Quantifier};
use spvweld_spec::spirv::Op;

use super::{Reader, Step, Stop};
use crate::lexer::{Token, TokenKind};
use crate::number::NumberType;

const MORE_IDS: &[Operand] = &[Operand { kind: Kind::IdRef, quantifier: Quantifier::Any }];

impl Reader<'_> {
    pub(super) fn operands(&mut self, operands: &[Operand]) -> Step {
        for &operand in operands {
            match operand.quantifier {
                Quantifier::One if operand.kind == Kind::IdResult => self.result_id()?,
                Quantifier::One => self.required(operand.kind)?,
                Quantifier::Optional | Quantifier::Any => {
                    while self.has_optional(operand) {
                        self.operand(operand.kind)?;
                        if operand.quantifier == Quantifier::Optional {
                            break;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn required(&mut self, kind: Kind) -> Step {
        self.note_cursor(Operand { kind, quantifier: Quantifier::One });
        self.operand(kind)
    }

    #[inline(always)]
    fn has_optional(&mut self, operand: Operand) -> bool {
        self.note_cursor(operand);
        !(self.token.ends_operands()
            || self.starts_line() && self.is_mistyped_instruction(operand.kind))
    }

    /// A mistake at the start of a line belongs to that line, and not to the instruction before it.
    #[cold]
    fn is_mistyped_instruction(&self, kind: Kind) -> bool {
        match (self.token.kind, kind.category()) {
            (TokenKind::Word, Category::ValueEnum | Category::BitEnum) => {
                let name = self.token.text(self.text).split('|').next().unwrap_or_default();
                kind.enumerant_named(name).is_none()
            }
            (TokenKind::Word, _) => !self
                .token
                .text(self.text)
                .starts_with(|it: char| it.is_ascii_digit() || "+-.".contains(it)),
            // A valid text may have `%id OpNop` on one line, but not before an opcode that needs a result.
            (TokenKind::Id, _) => {
                let next = self.lexer.clone().next_token().text(self.text);
                let row = next.strip_prefix("Op").and_then(grammar::instruction_named);
                self.resembles_instruction()
                    && next != "OpUnknown"
                    && row.is_none_or(|row| {
                        row.has_result() || self.token.text(self.text).contains('=')
                    })
            }
            _ => false,
        }
    }

    #[inline]
    fn note_cursor(&mut self, operand: Operand) {
        if self.token.span.end >= self.cursor {
            self.current.operand_at_cursor.get_or_insert(operand);
        }
    }

    #[inline(always)]
    fn operand(&mut self, kind: Kind) -> Step {
        match (self.token.kind, kind.category()) {
            (TokenKind::Id, Category::Id) => self.id().map(drop),
            (TokenKind::Immediate, _) => Err(Stop::Immediate),
            _ => self.other_operand(kind),
        }
    }

    fn other_operand(&mut self, kind: Kind) -> Step {
        match (kind, kind.category(), self.token.kind) {
            (Kind::PairLiteralIntegerIdRef, ..) => {
                self.case_literal()?;
                self.required(Kind::IdRef)
            }
            (_, Category::Composite, _) => {
                kind.bases().iter().try_for_each(|&base| self.required(base))
            }
            (Kind::LiteralString, _, TokenKind::String) => {
                self.string();
                Ok(())
            }
            (Kind::LiteralInteger, ..) => self.literal(NumberType::U32),
            (Kind::LiteralFloat, ..) => self.literal(NumberType::F32),
            (Kind::LiteralContextDependentNumber, _, TokenKind::Word) => self.constant(),
            (Kind::LiteralExtInstInteger, ..) => self.extended_instruction(),
            (Kind::LiteralSpecConstantOpInteger, _, TokenKind::Word) => self.specialized_opcode(),
            (_, Category::ValueEnum, TokenKind::Word) => {
                let enumerant = self.enumerant(kind, self.token.span)?;
                self.take(enumerant.value);
                self.operands(enumerant.parameters)
            }
            (_, Category::BitEnum, TokenKind::Word) => self.mask(kind),
            _ => Err(self.expected_operand(kind)),
        }
    }

    /// Writes `word` for the next token, and moves past that.
    #[inline(always)]
    fn take(&mut self, word: u32) {
        let token = self.advance();
        self.push(word, token);
    }

    #[inline(always)]
    fn intern(&mut self, token: Token) -> Step<u32> {
        let name = token.span.start as usize + 1..token.span.end as usize;
        self.ids.intern(name, token.span.start).ok_or_else(|| self.invalid_id(token))
    }

    #[inline(always)]
    fn id(&mut self) -> Step<u32> {
        let id = self.intern(self.token)?;
        self.take(id);
        Ok(id)
    }

    /// Writes the result id, unless the instruction has none or it has been written.
    #[inline]
    fn result_id(&mut self) -> Step {
        if let (Some(result), None) = (self.current.result, self.current.result_id) {
            let id = self.intern(result)?;
            self.current.result_id = Some(id);
            self.push(id, result);
        }
        Ok(())
    }

    /// Reads a number without writing it.
    #[inline]
    pub(super) fn number(&mut self, number_type: NumberType) -> Step<u64> {
        let literal = self.token.text(self.text);
        let bits = number_type.parse(literal).map_err(|it| self.bad_number(number_type, it))?;
        self.advance();
        Ok(bits)
    }

    #[inline]
    fn literal(&mut self, number_type: NumberType) -> Step {
        let bits = self.number(number_type)?;
        self.push(bits as u32, self.previous);
        if number_type.word_count() == 2 {
            self.push((bits >> 32) as u32, self.previous);
        }
        Ok(())
    }

    /// Reads the value of `OpConstant` or `OpSpecConstant`.
    fn constant(&mut self) -> Step {
        let type_offset = self.current.offset + 1;
        match self.definition(self.words[type_offset]).and_then(NumberType::declared_by) {
            Some(number_type) => self.literal(number_type),
            None => Err(self.not_a_number_type(type_offset)),
        }
    }

    /// Reads a literal of `OpSwitch`, which has the type of the selector. A selector that is not
    /// an integer is left to the rules, which can tell where the mistake is.
    fn case_literal(&mut self) -> Step {
        let selector = self.definition(self.words[self.current.offset + view::Switch::SELECTOR]);
        let type_id = selector.and_then(Instruction::result_type);
        let declared = type_id.and_then(|id| self.definition(id)).and_then(NumberType::declared_by);
        let literal = self.token.text(self.text);
        match declared {
            Some(integer @ NumberType::Integer { .. }) => self.literal(integer),
            _ => {
                self.has_guessed = true;
                let wide = NumberType::Integer { width: 64, is_signed: literal.starts_with('-') };
                let bits = self.number(wide)?;
                self.push(bits as u32, self.previous);
                Ok(())
            }
        }
    }

    fn string(&mut self) {
        let token = self.advance();
        let quoted = token.text(self.text).as_bytes();
        let mut content = &quoted[1..quoted.len() - 1];
        if memchr::memchr2(b'\\', b'\r', content).is_some() {
            self.unescaped.clear();
            let mut is_escaped = false;
            for (index, &byte) in content.iter().enumerate() {
                if self.has_crlf && content[index..].starts_with(b"\r\n") {
                    continue;
                }
                is_escaped = byte == b'\\' && !is_escaped;
                if !is_escaped {
                    self.unescaped.push(byte);
                }
            }
            content = &self.unescaped;
        }
        self.words.string(content);
        self.token_starts.resize(self.words.len(), token.span.start);
    }

    fn enumerant(&mut self, kind: Kind, name: Span) -> Step<&'static Enumerant> {
        kind.enumerant_named(&self.text[name.range()])
            .ok_or_else(|| self.unknown_enumerant(kind, name))
    }

    /// Reads `A|B`, then the parameters of each bit from the lowest up.
    fn mask(&mut self, kind: Kind) -> Step {
        let mut bits = 0;
        let mut start = self.token.span.start;
        for name in self.token.text(self.text).as_bytes().split(|&byte| byte == b'|') {
            let end = start + name.len() as u32;
            bits |= self.enumerant(kind, Span::new(start, end))?.value;
            start = end + 1;
        }
        self.take(bits);
        while bits != 0 {
            self.operands(kind.parameters(1 << bits.trailing_zeros()).unwrap_or_default())?;
            bits &= bits - 1;
        }
        Ok(())
    }

    /// Checks that the `OpExtInstImport` just read names a set whose operands can be read.
    pub(super) fn check_import(&mut self) -> Step {
        let Some(import) = Instruction::at(&self.words, self.current.offset as u32) else {
            return Ok(());
        };
        let name = import.string(view::ExtInstImport::NAME).into_owned();
        let is_raw = self.previous.kind != TokenKind::String;
        match is_raw || is_non_semantic(&name) || ExtendedSet::named(&name).is_some() {
            true => Ok(()),
            false => Err(self.unknown_set(&name)),
        }
    }

    fn extended_instruction(&mut self) -> Step {
        let set_offset = self.words.len() - 1;
        let id = self.words[set_offset];
        if self.last_import.is_none_or(|(last, ..)| last != id) {
            let import = self.definition(id).filter(|it| it.is(Op::ExtInstImport));
            let name = import.map(|import| import.view::<view::ExtInstImport>().name());
            self.last_import =
                name.map(|name| (id, ExtendedSet::named(&name), is_non_semantic(&name)));
        }
        let Some((_, set, takes_any_ids)) = self.last_import else {
            return Err(self.not_an_import(set_offset));
        };
        self.current.set = set;
        if self.token.kind != TokenKind::Word {
            return Err(self.expected_operand(Kind::LiteralExtInstInteger));
        }
        let name = self.token.text(self.text);
        let number = NumberType::U32.parse(name).ok().map(|number| number as u32);
        let row = set.and_then(|set| match number {
            Some(number) => set.instruction(number),
            None => set.instruction_named(name),
        });
        self.current.nested_row = row;
        match (number, row) {
            (Some(number), _) if takes_any_ids => self.take(number),
            (_, Some(row)) => {
                self.take(row.opcode);
                self.operands(row.operands)?;
            }
            _ => return Err(self.unknown_extended_instruction()),
        }
        // A later revision of a non-semantic set may add operands, and all of them are ids.
        if takes_any_ids {
            self.operands(MORE_IDS)?;
        }
        Err(Stop::Finished)
    }

    /// Reads the opcode in `OpSpecConstantOp`. The rules say which ones a module may use there.
    fn specialized_opcode(&mut self) -> Step {
        let row = grammar::instruction_named(self.token.text(self.text));
        let Some(row) = row.filter(|row| is_specializable(row)) else {
            return Err(self.unknown_specialized_opcode());
        };
        self.current.nested_row = Some(row);
        self.take(row.opcode);
        self.operands(&row.operands[2..])
    }

    /// Reads a `!` immediate and all that follows it, up to the next instruction.
    #[cold]
    pub(super) fn raw_operands(&mut self) -> Step {
        self.has_guessed = true;
        self.raw_operand()?;
        // The immediate may have stood for the result type.
        self.result_id()?;
        while !self.token.ends_operands() {
            self.raw_operand()?;
        }
        Ok(())
    }

    pub(super) fn raw_operand(&mut self) -> Step {
        let word = self.token.text(self.text);
        match self.token.kind {
            TokenKind::Immediate => match NumberType::U32.parse(&word[1..]) {
                Ok(bits) => self.take(bits as u32),
                Err(_) => {
                    let message = format!("`{word}` is not a `!` and a 32-bit unsigned integer");
                    return Err(self.report(Diagnostic::new(
                        syntax::LITERAL,
                        self.token.span,
                        message,
                    )));
                }
            },
            TokenKind::Id => {
                let id = self.id()?;
                if self.current.row.is_none() {
                    self.ids.excuse(id);
                }
            }
            TokenKind::String => self.string(),
            TokenKind::Word if !word.starts_with(char::is_alphabetic) => {
                self.literal(NumberType::guessed_from(word))?;
            }
            _ => {
                return Err(
                    self.expected("a number, a string, an id or a `!` immediate among raw words")
                );
            }
        }
        Ok(())
    }
}

/// Whether `OpSpecConstantOp` can hold the instruction: it has a value, and its operands need no context.
pub(crate) fn is_specializable(row: &grammar::Instruction) -> bool {
    use Kind::{
        LiteralContextDependentNumber, LiteralExtInstInteger, LiteralSpecConstantOpInteger,
    };
    let needs_context = |operand: &Operand| {
        matches!(
            operand.kind,
            LiteralContextDependentNumber | LiteralExtInstInteger | LiteralSpecConstantOpInteger
        )
    };
    row.has_result_type() && !row.operands.iter().any(needs_context)
}

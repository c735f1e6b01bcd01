//! What an editor asks about a place in the text. The text need not be free of mistakes.

use spvweld_diagnostics::Span;
use spvweld_spec::grammar::{self, ExtendedSet, Kind, Quantifier};

use crate::lexer::{Lexer, Token, TokenKind, tokens};
use crate::read::{Reader, is_specializable};

/// What belongs at a cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    ResultId,
    /// An opcode, or at the start of an instruction also a result id.
    Opcode,
    /// A pair of ids or literals is given as a whole at its first half.
    Operand(grammar::Operand),
    /// The cursor is in a comment, past the last operand, or after a mistake or a `!` immediate.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AssemblyCursor {
    /// The token that the cursor is in or at either end of, unless that is a comment.
    pub token: Option<Token>,
    pub expected: Expected,
    /// The instruction that the cursor is in or continues.
    pub instruction: Option<Span>,
    /// The grammar of that instruction, if its opcode is known.
    pub row: Option<&'static grammar::Instruction>,
    /// The set that an `OpExtInst` uses.
    pub set: Option<&'static ExtendedSet>,
    /// The instruction that an `OpExtInst` or `OpSpecConstantOp` names.
    pub nested_row: Option<&'static grammar::Instruction>,
}

impl AssemblyCursor {
    /// The names from the grammar that fit here. Ids are not among them: see [`tokens`].
    pub fn completions(&self) -> Vec<String> {
        let rows = grammar::instructions().iter();
        let kind = match self.expected {
            Expected::Opcode => return rows.map(|row| format!("Op{}", row.name)).collect(),
            Expected::Operand(operand) => operand.kind,
            Expected::ResultId | Expected::Nothing => return Vec::new(),
        };
        match kind {
            Kind::LiteralExtInstInteger => self
                .set
                .iter()
                .flat_map(|set| set.instructions())
                .map(|row| row.name.into())
                .collect(),
            Kind::LiteralSpecConstantOpInteger => {
                rows.filter(|row| is_specializable(row)).map(|row| row.name.into()).collect()
            }
            _ => kind.enumerants().iter().map(|it| it.name.into()).collect(),
        }
    }
}

/// What is at the byte `offset` of `text`. This reads the text up to there.
pub fn cursor_at(text: &str, offset: u32) -> AssemblyCursor {
    let offset = text.floor_char_boundary(offset as usize) as u32;
    let mut reader = Reader::new(text, offset);
    reader.read_through(offset);
    let current = reader.current;
    let span = Span::new(current.start, reader.previous.span.end);

    let mut lexer = Lexer::at(text, span.start as usize);
    let own_tokens = std::iter::repeat_with(|| lexer.next_token());
    let last =
        own_tokens.take_while(|it| it.kind != TokenKind::End && it.span.start <= offset).last();
    let token = last.filter(|token| token.span.touches(offset));
    let gap = &text[last.map_or(0, |it| it.span.end.min(offset)) as usize..offset as usize];
    let is_in_comment = gap.rsplit('\n').next().is_some_and(|line| line.contains(';'));
    let needs_operand =
        current.operand_at_cursor.is_some_and(|it| it.quantifier == Quantifier::One);
    let is_between = last.is_none() || offset > span.end && gap.contains('\n') && !needs_operand;

    let expected = match current.operand_at_cursor {
        _ if is_in_comment => Expected::Nothing,
        _ if is_between => Expected::Opcode,
        _ if token.is_some_and(|it| it.kind == TokenKind::ResultId) => Expected::ResultId,
        _ if offset <= current.opcode.end || current.opcode.is_empty() => Expected::Opcode,
        Some(operand) => Expected::Operand(operand),
        None => Expected::Nothing,
    };
    let current = Some(current).filter(|_| !is_between);
    AssemblyCursor {
        token,
        expected,
        instruction: current.map(|_| span),
        row: current.and_then(|it| it.row),
        set: current.and_then(|it| it.set),
        nested_row: current.and_then(|it| it.nested_row),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occurrence {
    /// With the `%`.
    pub span: Span,
    pub is_definition: bool,
}

/// Every occurrence of the id `name`, given with its `%`, in the order of the text.
pub fn occurrences(text: &str, name: &str) -> Vec<Occurrence> {
    let ids = tokens(text).filter(|it| matches!(it.kind, TokenKind::Id | TokenKind::ResultId));
    ids.filter(|token| token.text(text) == name)
        .map(|it| Occurrence { span: it.span, is_definition: it.kind == TokenKind::ResultId })
        .collect()
}

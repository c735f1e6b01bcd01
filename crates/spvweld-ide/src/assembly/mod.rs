//! The editor features in SPIR-V assembly. They read its tokens, so they work in a broken file.

mod completion;
mod highlighting;
mod hover;
mod navigation;

use rustc_hash::FxHashMap;
use spvweld_assembly::{Token, TokenKind, tokens};
use spvweld_db::{Contents, Db, File};
use spvweld_diagnostics::Span;
use spvweld_spec::grammar::{self, Class, Properties};

pub use self::hover::assembly_form;
use crate::{HighlightKind, SymbolKind};

/// A file of assembly.
#[derive(Clone, Copy)]
pub(crate) struct AssemblyFile<'a> {
    db: &'a dyn Db,
    file: File,
    text: &'a str,
}

/// An instruction, as far as its tokens tell.
#[derive(Clone, Copy)]
struct Statement<'a> {
    span: Span,
    /// With its `%`.
    result: Option<Token>,
    /// Without `Op`. It is empty if it has not been typed yet.
    opcode: &'a str,
    /// The first id among the operands, which is the type if the instruction has one.
    first_id: Option<&'a str>,
}

/// The first instruction that defines each name.
type Definitions<'a> = FxHashMap<&'a str, Statement<'a>>;

impl<'a> AssemblyFile<'a> {
    /// Nothing, for a file that is not assembly.
    pub(crate) fn new(db: &'a dyn Db, file: File) -> Option<AssemblyFile<'a>> {
        let Contents::Assembly(text) = file.contents(db) else { return None };
        Some(AssemblyFile { db, file, text })
    }

    fn statements(self) -> Vec<Statement<'a>> {
        let mut all: Vec<Statement> = Vec::new();
        for token in tokens(self.text).filter(|it| it.kind != TokenKind::Comment) {
            let has_opcode = all.last().is_none_or(|it| !it.opcode.is_empty());
            let result = (token.kind == TokenKind::ResultId).then_some(token);
            if result.is_some() || token.kind == TokenKind::Opcode && has_opcode {
                all.push(Statement { span: token.span, result, opcode: "", first_id: None });
            }
            let Some(current) = all.last_mut() else { continue };
            current.span.end = token.span.end;
            match token.kind {
                TokenKind::Opcode => current.opcode = &token.text(self.text)["Op".len()..],
                TokenKind::Id => _ = current.first_id.get_or_insert(token.text(self.text)),
                _ => {}
            }
        }
        self.db.unwind_if_revision_cancelled();
        all
    }

    fn definitions(self) -> Definitions<'a> {
        let latest_first = self.statements().into_iter().rev();
        latest_first.filter_map(|it| Some((it.result?.text(self.text), it))).collect()
    }

    /// The id that `offset` is in or at either end of.
    fn id_at(self, offset: u32) -> Option<Token> {
        let mut earlier = tokens(self.text).take_while(|it| it.span.start <= offset);
        earlier.find(|it| is_id(it) && it.span.touches(offset))
    }
}

impl<'a> Statement<'a> {
    fn row(&self) -> Option<&'static grammar::Instruction> {
        grammar::instruction_named(self.opcode)
    }

    /// The name of the result's type.
    fn result_type(&self) -> Option<&'a str> {
        self.first_id.filter(|_| self.row().is_some_and(grammar::Instruction::has_result_type))
    }

    /// What sort of thing the result is.
    fn kind(&self) -> HighlightKind {
        match (self.opcode, self.row()) {
            ("Function", _) => HighlightKind::Symbol(SymbolKind::Function),
            ("Variable" | "UntypedVariableKHR", _) => HighlightKind::Symbol(SymbolKind::Variable),
            ("FunctionParameter", _) => HighlightKind::Parameter,
            ("Label", _) => HighlightKind::Block,
            (_, Some(row)) if row.properties.contains(Properties::DECLARES_TYPE) => {
                HighlightKind::Type
            }
            (_, Some(row)) if row.class == Class::ConstantCreation => {
                HighlightKind::Symbol(SymbolKind::Constant)
            }
            _ => HighlightKind::Value,
        }
    }
}

fn is_id(token: &Token) -> bool {
    matches!(token.kind, TokenKind::Id | TokenKind::ResultId)
}

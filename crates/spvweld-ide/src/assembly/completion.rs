//! What may be typed at the cursor in assembly.

use spvweld_assembly::{Expected, TokenKind, cursor_at};
use spvweld_diagnostics::Span;
use spvweld_spec::Extension;
use spvweld_spec::grammar::{self, Category, ExtendedSet, Kind};

use super::{AssemblyFile, Statement};
use crate::{Completion, CompletionKind, Completions, HighlightKind};

impl AssemblyFile<'_> {
    pub(crate) fn complete(self, offset: u32) -> Option<Completions> {
        let cursor = cursor_at(self.text, offset);
        let token = cursor.token.filter(|it| it.kind != TokenKind::Equals);
        let typed = &self.text[token.map_or(offset, |it| it.span.start) as usize..offset as usize];
        // A mask is completed one bit at a time, and a string within its quotes.
        let is_in_string = typed.starts_with('"');
        let typed = typed.rsplit(['|', '"']).next().unwrap_or_default();
        let words = |names: Vec<String>, kind| {
            names.into_iter().map(|it| Completion::new(it, kind)).collect()
        };
        let items = match (cursor.expected, cursor.row.map(|it| it.name)) {
            (Expected::Operand(_), Some("Extension")) if is_in_string => words(
                Extension::all().map(|it| it.to_string()).collect(),
                CompletionKind::Enumerant,
            ),
            (Expected::Operand(_), Some("ExtInstImport")) if is_in_string => words(
                ExtendedSet::all().iter().map(|it| it.name.into()).collect(),
                CompletionKind::Enumerant,
            ),
            (Expected::Operand(operand), _) if takes_id(operand) || typed.starts_with('%') => {
                self.ids(offset, operand.kind)
            }
            (Expected::Operand(_), _) => words(cursor.completions(), CompletionKind::Enumerant),
            (Expected::Opcode, _) if !typed.starts_with('%') => {
                words(cursor.completions(), CompletionKind::Op)
            }
            _ => return None,
        };
        Some(Completions::narrowed(Span::new(offset - typed.len() as u32, offset), typed, items))
    }

    /// The ids that an operand of `kind` at `offset` may name, the nearest earlier one first. Within
    /// a function, those of other functions are left out.
    fn ids(self, offset: u32, kind: Kind) -> Vec<Completion> {
        let statements = self.statements();
        let here = statements.partition_point(|it| it.span.start <= offset);
        let is_border = |it: &Statement| matches!(it.opcode, "Function" | "FunctionEnd");
        let first_function = statements.iter().position(is_border).unwrap_or(statements.len());
        let start = statements[..here].iter().rposition(is_border).unwrap_or(0);
        let end =
            statements[here..].iter().position(is_border).map_or(statements.len(), |it| here + it);
        // Names and decorations stand before the functions, and may be about any id.
        let is_annotation = statements[..here].last().and_then(Statement::row).is_some_and(|row| {
            matches!(row.class, grammar::Class::Annotation | grammar::Class::Debug)
        });
        let is_visible = |&index: &usize| {
            is_annotation
                || index < first_function
                || (start..end).contains(&index)
                || statements[index].opcode == "Function"
        };
        let order = (0..here.saturating_sub(1)).rev().chain(here..statements.len());
        let fitting = order.filter(is_visible).map(|index| statements[index]);
        let fitting =
            fitting.filter(|it| kind != Kind::IdResultType || it.kind() == HighlightKind::Type);
        let completion = |it: Statement| {
            let kind = match it.kind() {
                HighlightKind::Type => CompletionKind::Type,
                HighlightKind::Block => CompletionKind::Block,
                HighlightKind::Symbol(kind) => CompletionKind::Symbol(kind),
                _ => CompletionKind::Value,
            };
            let detail = it.result_type().map_or_else(|| format!("Op{}", it.opcode), str::to_owned);
            Some(Completion::new(it.result?.text(self.text), kind).with_detail(Some(detail)))
        };
        fitting.filter_map(completion).collect()
    }
}

fn takes_id(operand: grammar::Operand) -> bool {
    operand.kind.bases().first().unwrap_or(&operand.kind).category() == Category::Id
}

//! What the editor draws on the text: hovers, hints, colours and folds.

use std::sync::Arc;

use anyhow::Result;
use lsp_types::{self as lsp, SemanticTokenModifier, SemanticTokenType};
use spvweld_db::link::Combined;
use spvweld_db::{Db, File};
use spvweld_diagnostics::Span;
use spvweld_ide::{self as ide, FateNote, FoldKind, HighlightKind, SymbolKind};

use crate::lsp::snapshot::Snapshot;

const TOKEN_TYPES: [(HighlightKind, &str); 15] = [
    (HighlightKind::Op, "keyword"),
    (HighlightKind::Value, "variable"),
    (HighlightKind::Parameter, "parameter"),
    (HighlightKind::Block, "label"),
    (HighlightKind::Symbol(SymbolKind::Module), "namespace"),
    (HighlightKind::Symbol(SymbolKind::Function), "function"),
    (HighlightKind::Symbol(SymbolKind::Variable), "property"),
    (HighlightKind::Symbol(SymbolKind::Constant), "property"),
    (HighlightKind::Symbol(SymbolKind::Other), "function"),
    (HighlightKind::Type, "type"),
    (HighlightKind::Attribute, "decorator"),
    (HighlightKind::Enumerant, "enumMember"),
    (HighlightKind::String, "string"),
    (HighlightKind::Number, "number"),
    (HighlightKind::Comment, "comment"),
];

pub(in crate::lsp) fn hover(
    snapshot: &Snapshot,
    params: lsp::HoverParams,
) -> Result<Option<lsp::Hover>> {
    let Some(cursor) = snapshot.cursor(&params.text_document_position_params) else {
        return Ok(None);
    };
    let found = ide::hover(&snapshot.db, cursor, || {
        fate_notes(snapshot, cursor.file, |group| snapshot.quick_plan(group))
    });
    Ok(found.map(|it| lsp::Hover {
        contents: lsp::HoverContents::Markup(lsp::MarkupContent {
            kind: lsp::MarkupKind::Markdown,
            value: it.markdown,
        }),
        range: Some(snapshot.lines(cursor.file).range(it.span)),
    }))
}

pub(in crate::lsp) fn inlay_hints(
    snapshot: &Snapshot,
    params: lsp::InlayHintParams,
) -> Result<Option<Vec<lsp::InlayHint>>> {
    let Some(file) = snapshot.source(&params.text_document.uri) else { return Ok(None) };
    let lines = snapshot.lines(file);
    let range = lines.span(params.range);
    let hint = |note: FateNote| lsp::InlayHint {
        position: lines.position(note.span.end),
        label: note.label.into(),
        kind: None,
        text_edits: None,
        tooltip: Some(note.sentence.into()),
        padding_left: Some(true),
        padding_right: Some(true),
        data: None,
    };
    Ok(Some(
        fate_notes(snapshot, file, |group| Some(snapshot.plan(group)))
            .into_iter()
            .filter(|it| range.touches(it.span.end))
            .map(hint)
            .collect(),
    ))
}

fn fate_notes(
    snapshot: &Snapshot,
    file: File,
    plan: impl Fn(usize) -> Option<Arc<Combined>>,
) -> Vec<FateNote> {
    let projects = &snapshot.workspace.projects;
    let of_group = |&group: &usize| {
        Some(ide::fate_notes(
            &snapshot.db,
            file,
            &projects.groups[group].key.output,
            &*plan(group)?,
        ))
    };
    let mut notes: Vec<_> =
        projects.groups_of(file).iter().filter_map(of_group).flatten().collect();
    notes.sort_by(|a, b| (a.span, &a.label).cmp(&(b.span, &b.label)));
    notes.dedup_by(|a, b| (a.span, &a.label) == (b.span, &b.label));
    notes
}

pub(in crate::lsp) fn semantic_legend() -> lsp::SemanticTokensLegend {
    lsp::SemanticTokensLegend {
        token_types: TOKEN_TYPES.map(|(_, name)| SemanticTokenType::new(name)).into(),
        token_modifiers: vec![SemanticTokenModifier::DECLARATION],
    }
}

pub(in crate::lsp) fn semantic_tokens(
    snapshot: &Snapshot,
    params: lsp::SemanticTokensParams,
) -> Result<Option<lsp::SemanticTokensResult>> {
    let file = snapshot.source(&params.text_document.uri);
    Ok(file.map(|file| tokens(snapshot, file, (0..snapshot.lines(file).text.len()).into()).into()))
}

pub(in crate::lsp) fn semantic_tokens_in_range(
    snapshot: &Snapshot,
    params: lsp::SemanticTokensRangeParams,
) -> Result<Option<lsp::SemanticTokensRangeResult>> {
    let file = snapshot.source(&params.text_document.uri);
    Ok(file.map(|file| tokens(snapshot, file, snapshot.lines(file).span(params.range)).into()))
}

fn tokens(snapshot: &Snapshot, file: File, range: Span) -> lsp::SemanticTokens {
    let lines = snapshot.lines(file);
    let (origin, mut previous) = ((0, lines.position(0)), None);
    let token = |it: ide::Highlight| {
        snapshot.db.unwind_if_revision_cancelled();
        let start = lines.position_after(previous.unwrap_or(origin), it.span.start);
        let (_, before) = previous.replace((it.span.start, start)).unwrap_or_default();
        lsp::SemanticToken {
            delta_line: start.line - before.line,
            delta_start: start.character
                - if start.line == before.line { before.character } else { 0 },
            length: lines.width(it.span),
            token_type: TOKEN_TYPES.iter().take_while(|(kind, _)| *kind != it.kind).count() as u32,
            token_modifiers_bitset: it.is_definition.into(),
        }
    };
    lsp::SemanticTokens {
        result_id: None,
        data: ide::highlight(&snapshot.db, file, range).into_iter().map(token).collect(),
    }
}

pub(in crate::lsp) fn folding_ranges(
    snapshot: &Snapshot,
    params: lsp::FoldingRangeParams,
) -> Result<Option<Vec<lsp::FoldingRange>>> {
    let Some(file) = snapshot.source(&params.text_document.uri) else { return Ok(None) };
    let range = |fold: ide::Fold| lsp::FoldingRange {
        start_line: fold.first_line,
        end_line: fold.last_line,
        kind: (fold.kind == FoldKind::Comment).then_some(lsp::FoldingRangeKind::Comment),
        ..Default::default()
    };
    Ok(Some(ide::folds(&snapshot.db, file).into_iter().map(range).collect()))
}

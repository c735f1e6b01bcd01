//! The requests whose answers change text.

use anyhow::{Context, Result};
use lsp_types as lsp;
use spvweld_db::{File, Location, Position};
use spvweld_diagnostics::{Diagnostic, Fix};
use spvweld_ide::{self as ide, CompletionKind, SymbolKind};

use crate::lsp::snapshot::{Diagnostics, Snapshot, without_repeats};

pub(in crate::lsp) fn prepare_rename(
    snapshot: &Snapshot,
    params: lsp::TextDocumentPositionParams,
) -> Result<Option<lsp::PrepareRenameResponse>> {
    let Some(cursor) = snapshot.cursor(&params) else { return Ok(None) };
    Ok(ide::prepare_rename(&snapshot.db, cursor).map(|it| {
        lsp::PrepareRenameResponse::RangeWithPlaceholder {
            range: snapshot.lines(cursor.file).range(it.span),
            placeholder: it.name,
        }
    }))
}

pub(in crate::lsp) fn rename(
    snapshot: &Snapshot,
    params: lsp::RenameParams,
) -> Result<Option<lsp::WorkspaceEdit>> {
    let cursor =
        snapshot.cursor(&params.text_document_position).context("the document is not open")?;
    let edits = ide::rename(&snapshot.db, snapshot.members(), cursor, &params.new_name)?;
    Ok(Some(snapshot.workspace_edit(&edits)))
}

/// The fixes of the diagnostics on the lines of the range.
pub(in crate::lsp) fn code_actions(
    snapshot: &Snapshot,
    params: lsp::CodeActionParams,
) -> Result<Option<lsp::CodeActionResponse>> {
    let is_wanted = |kind: &lsp::CodeActionKind| {
        lsp::CodeActionKind::QUICKFIX.as_str().starts_with(kind.as_str())
    };
    let file = snapshot.source(&params.text_document.uri);
    let Some(file) =
        file.filter(|_| params.context.only.is_none_or(|kinds| kinds.iter().any(is_wanted)))
    else {
        return Ok(None);
    };
    let mut actions: Vec<lsp::CodeAction> = Vec::new();
    let mut offered = rustc_hash::FxHashSet::default();
    for found in diagnostics_of(snapshot, file) {
        let range = snapshot.range(&found.place);
        if range.start.line > params.range.end.line || range.end.line < params.range.start.line {
            continue;
        }
        for (rank, fix) in fixes(snapshot, &found)
            .into_iter()
            .enumerate()
            .filter(|(_, fix)| offered.insert(fix.clone()))
        {
            actions.push(lsp::CodeAction {
                edit: Some(snapshot.workspace_edit(&fix.edits)),
                title: capitalized(&fix.title),
                kind: Some(lsp::CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![snapshot.diagnostic(&found)]),
                is_preferred: Some(rank == 0),
                ..Default::default()
            });
        }
    }
    Ok(Some(actions.into_iter().map(Into::into).collect()))
}

fn diagnostics_of(snapshot: &Snapshot, file: File) -> Diagnostics {
    let mut found = snapshot.own_diagnostics(file);
    for &group in snapshot.workspace.projects.groups_of(file) {
        let plan = snapshot.quick_plan(group);
        let linked =
            plan.map_or_else(|| snapshot.conflicts(group), |plan| plan.diagnostics.clone());
        found.extend(linked.into_iter().filter(|it| it.place.file == file));
    }
    without_repeats(found)
}

fn fixes(snapshot: &Snapshot, found: &Diagnostic<Location>) -> Vec<Fix<Location>> {
    let rename = ide::rename_to_free_name(&snapshot.db, snapshot.members(), found);
    let is_text = |fix: &Fix<Location>| {
        fix.edits.iter().all(|it| matches!(it.place.position, Position::Text(_)))
    };
    found.fixes.iter().cloned().chain(rename).filter(is_text).collect()
}

fn capitalized(title: &str) -> String {
    let mut letters = title.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub(in crate::lsp) fn completion(
    snapshot: &Snapshot,
    params: lsp::CompletionParams,
) -> Result<Option<lsp::CompletionResponse>> {
    let Some(cursor) = snapshot.cursor(&params.text_document_position) else { return Ok(None) };
    let Some(found) = ide::complete(&snapshot.db, cursor) else { return Ok(None) };
    let range = snapshot.lines(cursor.file).range(found.span);
    let item = |(rank, it): (usize, ide::Completion)| lsp::CompletionItem {
        text_edit: Some(lsp::TextEdit::new(range, it.text.clone()).into()),
        sort_text: (it.kind == CompletionKind::Value).then(|| format!("{rank:06}")),
        label: it.text,
        detail: it.detail,
        kind: Some(match it.kind {
            CompletionKind::Op => lsp::CompletionItemKind::KEYWORD,
            CompletionKind::Value => lsp::CompletionItemKind::VARIABLE,
            CompletionKind::Block => lsp::CompletionItemKind::REFERENCE,
            CompletionKind::Symbol(SymbolKind::Function) => lsp::CompletionItemKind::FUNCTION,
            CompletionKind::Symbol(SymbolKind::Constant) => lsp::CompletionItemKind::CONSTANT,
            CompletionKind::Symbol(_) => lsp::CompletionItemKind::FIELD,
            CompletionKind::Type => lsp::CompletionItemKind::STRUCT,
            CompletionKind::Attribute => lsp::CompletionItemKind::PROPERTY,
            CompletionKind::Enumerant => lsp::CompletionItemKind::ENUM_MEMBER,
        }),
        ..Default::default()
    };
    Ok(Some(found.items.into_iter().enumerate().map(item).collect::<Vec<_>>().into()))
}

pub(in crate::lsp) fn formatting(
    snapshot: &Snapshot,
    params: lsp::DocumentFormattingParams,
) -> Result<Option<Vec<lsp::TextEdit>>> {
    let Some(file) = snapshot.source(&params.text_document.uri) else { return Ok(None) };
    let lines = snapshot.lines(file);
    let edits = ide::format(&snapshot.db, file).into_iter();
    Ok(Some(edits.map(|edit| lsp::TextEdit::new(lines.range(edit.place), edit.text)).collect()))
}

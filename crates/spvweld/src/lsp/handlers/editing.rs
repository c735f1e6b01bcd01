//! The requests whose answers change text.

use anyhow::{Context, Result, bail};
use lsp_types as lsp;
use spvweld_db::{File, Location, Position};
use spvweld_diagnostics::{Diagnostic, Fix, codes};
use spvweld_ide::{self as ide, CompletionKind, SymbolKind};

use crate::lsp::snapshot::{Diagnostics, Snapshot, without_repeats};

/// A selection or a long line may hold any number of diagnostics, and a fix can take a search of
/// the whole group.
const MAX_FIXED_DIAGNOSTICS: usize = 32;

pub(in crate::lsp) fn prepare_rename(
    snapshot: &Snapshot,
    params: lsp::TextDocumentPositionParams,
) -> Result<Option<lsp::PrepareRenameResponse>> {
    let Some(cursor) = snapshot.cursor(&params) else { return Ok(None) };
    Ok(ide::prepare_rename(&snapshot.db, cursor).map(|it| {
        lsp::PrepareRenameResponse::RangeWithPlaceholder {
            range: snapshot.text_range(cursor.file, it.span),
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
    if ide::is_linkage_at(&snapshot.db, cursor) {
        let (db, workspace) = (&snapshot.db, &snapshot.workspace);
        let paths =
            edits.iter().filter_map(|it| workspace.documents.get(&it.place.file)?.path.as_ref());
        if let Some(broken) = paths.flat_map(|it| workspace.broken_projects_reaching(db, it)).next()
        {
            let manifest = broken.file.path(db);
            bail!(
                "{manifest} has an error, which may hide files that link by this name; mend that first"
            );
        }
    }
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
    // Several diagnostics of one symbol offer to rename it, and the user is shown the first offer.
    let mut offered = rustc_hash::FxHashSet::default();
    for found in diagnostics_near(snapshot, file, params.range) {
        for (rank, fix) in fixes(snapshot, &found).into_iter().enumerate().filter(|(_, fix)| {
            offered.insert((fix.title.clone(), fix.edits.first().map(|it| it.place.clone())))
        }) {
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

/// Those on the lines of `range`, from the first that reaches it and then the ones before that.
fn diagnostics_near(snapshot: &Snapshot, file: File, range: lsp::Range) -> Diagnostics {
    let placed = diagnostics_of(snapshot, file).into_iter();
    let mut near: Vec<_> = placed.map(|found| (snapshot.range(&found.place), found)).collect();
    near.retain(|(at, _)| at.start.line <= range.end.line && range.start.line <= at.end.line);
    near.sort_by_key(|(at, found)| (at.end < range.start, at.start, repair_order(found)));
    near.into_iter().take(MAX_FIXED_DIAGNOSTICS).map(|(_, found)| found).collect()
}

/// Only the rename that a duplicate export offers takes the linkage name along, so it comes first.
fn repair_order(found: &Diagnostic<Location>) -> impl Ord + use<> {
    (found.code != codes::link::DUPLICATE_EXPORT, std::cmp::Reverse(found.severity))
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
    found
        .fixes
        .iter()
        .cloned()
        .chain(rename)
        .chain(ide::correct_types(&snapshot.db, found))
        .filter(is_text)
        .collect()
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
    let found = match params.context.and_then(|it| it.trigger_character).as_deref() {
        Some(" ") => Some(ide::complete_expected_types(&snapshot.db, cursor)),
        _ => ide::complete(&snapshot.db, cursor),
    };
    let Some(found) = found else { return Ok(None) };
    let range = snapshot.text_range(cursor.file, found.span);
    let item = |(rank, it): (usize, ide::Completion)| lsp::CompletionItem {
        text_edit: Some(lsp::TextEdit::new(range, it.text.clone()).into()),
        sort_text: matches!(
            it.kind,
            CompletionKind::Value | CompletionKind::ExpectedType | CompletionKind::Type
        )
        .then(|| format!("{rank:06}")),
        preselect: (rank == 0 && it.kind == CompletionKind::ExpectedType).then_some(true),
        label: it.text,
        detail: it.detail,
        kind: Some(match it.kind {
            CompletionKind::Op => lsp::CompletionItemKind::KEYWORD,
            CompletionKind::Value => lsp::CompletionItemKind::VARIABLE,
            CompletionKind::Block => lsp::CompletionItemKind::REFERENCE,
            CompletionKind::Symbol(SymbolKind::Function) => lsp::CompletionItemKind::FUNCTION,
            CompletionKind::Symbol(SymbolKind::Constant) => lsp::CompletionItemKind::CONSTANT,
            CompletionKind::Symbol(_) => lsp::CompletionItemKind::FIELD,
            CompletionKind::ExpectedType | CompletionKind::Type => lsp::CompletionItemKind::STRUCT,
            CompletionKind::Attribute => lsp::CompletionItemKind::PROPERTY,
            CompletionKind::Enumerant => lsp::CompletionItemKind::ENUM_MEMBER,
        }),
        ..Default::default()
    };
    let items: Vec<_> = found.items.into_iter().enumerate().map(item).collect();
    Ok(Some(match found.is_incomplete {
        true => lsp::CompletionList { is_incomplete: true, items }.into(),
        false => items.into(),
    }))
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

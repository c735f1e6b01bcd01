//! Definitions, references and symbols.

use anyhow::Result;
use lsp_types as lsp;
use spvweld_db::{File, Location, parallel_map};
use spvweld_ide::{self as ide, OutlineEntry, SymbolKind};

use crate::lsp::snapshot::Snapshot;

/// A list longer than this is of no use to anyone, and the client asks again as the query grows.
const MAX_WORKSPACE_SYMBOLS: usize = 1000;

pub(in crate::lsp) fn definition(
    snapshot: &Snapshot,
    params: lsp::GotoDefinitionParams,
) -> Result<Option<lsp::GotoDefinitionResponse>> {
    let Some(cursor) = snapshot.cursor(&params.text_document_position_params) else {
        return Ok(None);
    };
    let found = ide::definitions(&snapshot.db, snapshot.members(), cursor);
    Ok(Some(found.iter().map(|location| snapshot.location(location)).collect::<Vec<_>>().into()))
}

pub(in crate::lsp) fn references(
    snapshot: &Snapshot,
    params: lsp::ReferenceParams,
) -> Result<Option<Vec<lsp::Location>>> {
    let Some(cursor) = snapshot.cursor(&params.text_document_position) else { return Ok(None) };
    let found = ide::references(&snapshot.db, snapshot.members(), cursor);
    let wanted = found.iter().filter(|it| params.context.include_declaration || !it.is_definition);
    Ok(Some(wanted.map(|it| snapshot.location(&it.location)).collect()))
}

pub(in crate::lsp) fn document_highlights(
    snapshot: &Snapshot,
    params: lsp::DocumentHighlightParams,
) -> Result<Option<Vec<lsp::DocumentHighlight>>> {
    let Some(cursor) = snapshot.cursor(&params.text_document_position_params) else {
        return Ok(None);
    };
    let highlight = |it: ide::Reference| lsp::DocumentHighlight {
        range: snapshot.range(&it.location),
        kind: Some(if it.is_definition {
            lsp::DocumentHighlightKind::WRITE
        } else {
            lsp::DocumentHighlightKind::READ
        }),
    };
    Ok(Some(ide::references(&snapshot.db, &[], cursor).into_iter().map(highlight).collect()))
}

pub(in crate::lsp) fn document_symbols(
    snapshot: &Snapshot,
    params: lsp::DocumentSymbolParams,
) -> Result<Option<lsp::DocumentSymbolResponse>> {
    let Some(file) = snapshot.source(&params.text_document.uri) else { return Ok(None) };
    let parts = snapshot.parts(file).into_iter();
    let symbols =
        parts.flat_map(|it| nested(snapshot, it.file, ide::outline(&snapshot.db, it.file)));
    let symbols: Vec<_> = symbols.collect();
    Ok(Some(match snapshot.workspace.client.takes_nested_symbols {
        true => symbols.into(),
        false => flattened(&params.text_document.uri, None, symbols).into(),
    }))
}

#[expect(deprecated, reason = "the struct has to be given its `deprecated` field")]
fn flattened(
    uri: &lsp::Url,
    container: Option<&str>,
    symbols: Vec<lsp::DocumentSymbol>,
) -> Vec<lsp::SymbolInformation> {
    let with_children = |symbol: lsp::DocumentSymbol| {
        let children = flattened(uri, Some(&symbol.name), symbol.children.unwrap_or_default());
        let own = lsp::SymbolInformation {
            name: symbol.name,
            kind: symbol.kind,
            tags: None,
            deprecated: None,
            location: lsp::Location::new(uri.clone(), symbol.range),
            container_name: container.map(str::to_owned),
        };
        std::iter::once(own).chain(children)
    };
    symbols.into_iter().flat_map(with_children).collect()
}

#[expect(deprecated, reason = "the struct has to be given its `deprecated` field")]
fn nested(snapshot: &Snapshot, file: File, entries: Vec<OutlineEntry>) -> Vec<lsp::DocumentSymbol> {
    let symbol = |entry: OutlineEntry| lsp::DocumentSymbol {
        name: entry.name,
        detail: entry.detail,
        kind: symbol_kind(entry.kind),
        tags: None,
        deprecated: None,
        range: snapshot.text_range(file, entry.extent),
        selection_range: snapshot.text_range(file, entry.name_span),
        children: (!entry.children.is_empty()).then(|| nested(snapshot, file, entry.children)),
    };
    entries.into_iter().map(symbol).collect()
}

#[expect(deprecated, reason = "the struct has to be given its `deprecated` field")]
pub(in crate::lsp) fn workspace_symbols(
    snapshot: &Snapshot,
    params: lsp::WorkspaceSymbolParams,
) -> Result<Option<lsp::WorkspaceSymbolResponse>> {
    let sources = snapshot.workspace.documents.iter().filter(|(_, it)| !it.is_manifest());
    let mut files: Vec<File> = sources.map(|(&file, _)| file).collect();
    files.sort_by_key(|file| &snapshot.workspace.documents[file].uri);
    let parts = files.into_iter().flat_map(|file| snapshot.parts(file));
    let files: Vec<File> = parts.map(|part| part.file).collect();
    let found =
        parallel_map(&snapshot.db, &files, |db, &file| ide::search(db, file, &params.query));
    let mut found: Vec<_> = files
        .iter()
        .zip(found)
        .flat_map(|(&file, all)| all.into_iter().map(move |it| (file, it)))
        .collect();
    // Of all the names that have the query's letters, the shortest are the nearest to it.
    found.sort_by_key(|(_, entry)| entry.name.len());
    let symbol = |(file, entry): (File, OutlineEntry)| lsp::SymbolInformation {
        name: entry.name,
        kind: symbol_kind(entry.kind),
        tags: None,
        deprecated: None,
        location: snapshot.location(&Location::text(file, entry.name_span)),
        container_name: None,
    };
    Ok(Some(lsp::WorkspaceSymbolResponse::Flat(
        found.into_iter().take(MAX_WORKSPACE_SYMBOLS).map(symbol).collect(),
    )))
}

fn symbol_kind(kind: SymbolKind) -> lsp::SymbolKind {
    match kind {
        SymbolKind::Module => lsp::SymbolKind::MODULE,
        SymbolKind::Function => lsp::SymbolKind::FUNCTION,
        SymbolKind::Variable => lsp::SymbolKind::VARIABLE,
        SymbolKind::Constant => lsp::SymbolKind::CONSTANT,
        SymbolKind::Other => lsp::SymbolKind::OBJECT,
    }
}

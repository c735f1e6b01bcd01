//! Semantic tokens: the editor's colours.

use anyhow::Result;
use lsp_types::{self as lsp, SemanticTokenModifier, SemanticTokenType};
use spvweld_db::{File, parallel_map, text};
use spvweld_diagnostics::Span;
use spvweld_ide::{self as ide, Highlight, HighlightKind, SymbolKind};

use crate::lsp::snapshot::Snapshot;
use crate::parts::Part;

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

fn token_type(kind: HighlightKind) -> u32 {
    TOKEN_TYPES.iter().position(|(known, _)| *known == kind).expect("the table has each") as u32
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
    let Some(file) = snapshot.source(&params.text_document.uri) else { return Ok(None) };
    // The first request has every function to parse, which is most of its work.
    for part in snapshot.parts(file) {
        let functions = &text::items(&snapshot.db, part.file).functions;
        parallel_map(&snapshot.db, functions, |db, placed| _ = text::parse(db, placed.item));
    }
    Ok(Some(tokens(snapshot, file, (0..snapshot.lines(file).text.len()).into()).into()))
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
    let (mut last, mut before) = ((0, lines.position(0)), lsp::Position::default());
    let mut data = Vec::new();
    for part in snapshot.parts(file) {
        data.extend(highlights(snapshot, part, range).into_iter().map(|it| {
            let span = it.span.shifted(part.start);
            let start = lines.position_after(last, span.start);
            let delta_line = start.line - before.line;
            let delta_start = start.character - if delta_line == 0 { before.character } else { 0 };
            (last, before) = ((span.start, start), start);
            lsp::SemanticToken {
                delta_line,
                delta_start,
                length: lines.width(span),
                token_type: token_type(it.kind),
                token_modifiers_bitset: it.is_definition.into(),
            }
        }));
    }
    lsp::SemanticTokens { result_id: None, data }
}

/// Those of `part` that are in `range` of its document.
fn highlights(snapshot: &Snapshot, part: Part, range: Span) -> Vec<Highlight> {
    let length = part.file.source_text(&snapshot.db).map_or(0, |text| text.len() as u32);
    if range.end < part.start || part.start + length < range.start {
        return Vec::new();
    }
    let own = |offset: u32| offset.saturating_sub(part.start).min(length);
    ide::highlight(&snapshot.db, part.file, Span::new(own(range.start), own(range.end)))
}

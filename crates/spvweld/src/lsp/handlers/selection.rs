//! Expanding a selection.

use anyhow::Result;
use lsp_types as lsp;
use spvweld_diagnostics::Span;

use crate::lsp::snapshot::Snapshot;

pub(in crate::lsp) fn selection_ranges(
    snapshot: &Snapshot,
    params: lsp::SelectionRangeParams,
) -> Result<Option<Vec<lsp::SelectionRange>>> {
    let Some(file) = snapshot.source(&params.text_document.uri) else { return Ok(None) };
    let lines = snapshot.lines(file);
    let offsets: Vec<u32> = params.positions.iter().map(|&it| lines.offset(it)).collect();
    let nest = |spans: Vec<Span>| {
        spans.into_iter().rfold(None, |parent: Option<lsp::SelectionRange>, span| {
            Some(lsp::SelectionRange { range: lines.range(span), parent: parent.map(Box::new) })
        })
    };
    Ok(spvweld_ide::selections(&snapshot.db, file, &offsets).into_iter().map(nest).collect())
}

//! What the editor draws on the text: hovers, hints and folds.

use anyhow::Result;
use lsp_types as lsp;
use spvweld_db::File;
use spvweld_db::link::Combined;
use spvweld_ide::{self as ide, FateNote, FoldKind};

use crate::lsp::snapshot::Snapshot;

pub(in crate::lsp) fn hover(
    snapshot: &Snapshot,
    params: lsp::HoverParams,
) -> Result<Option<lsp::Hover>> {
    let Some(cursor) = snapshot.cursor(&params.text_document_position_params) else {
        return Ok(None);
    };
    let line_of = |span| snapshot.text_range(cursor.file, span).start.line + 1;
    let found = ide::hover(&snapshot.db, cursor, &line_of, || {
        fate_notes(snapshot, cursor.file, |group| snapshot.quick_plan(group))
    });
    Ok(found.map(|it| lsp::Hover {
        contents: lsp::HoverContents::Markup(match snapshot.workspace.client.takes_markdown {
            true => lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value: it.markdown },
            false => lsp::MarkupContent {
                kind: lsp::MarkupKind::PlainText,
                value: plain_text(&it.markdown),
            },
        }),
        range: Some(snapshot.text_range(cursor.file, it.span)),
    }))
}

/// A hover without its code fences and escapes. The rest of its Markdown reads well as it is.
fn plain_text(markdown: &str) -> String {
    let mut open_fence = None;
    let mut lines = Vec::new();
    for line in markdown.lines() {
        match open_fence {
            Some(fence) if line == fence => open_fence = None,
            Some(_) => lines.push(line.to_owned()),
            None if line.starts_with("```") => {
                open_fence = Some(line.trim_end_matches(|it| it != '`'))
            }
            None => {
                let mut letters = line.chars();
                let unescaped = || {
                    letters.next().and_then(|it| if it == '\\' { letters.next() } else { Some(it) })
                };
                lines.push(std::iter::from_fn(unescaped).collect());
            }
        }
    }
    lines.join("\n")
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

fn fate_notes<'a>(
    snapshot: &Snapshot,
    file: File,
    plan: impl Fn(usize) -> Option<&'a Combined>,
) -> Vec<FateNote> {
    let projects = &snapshot.workspace.projects;
    let of_group = |&group: &usize| {
        Some(ide::fate_notes(&snapshot.db, file, &projects.groups[group].key.output, plan(group)?))
    };
    let mut notes: Vec<_> =
        projects.groups_of(file).iter().filter_map(of_group).flatten().collect();
    notes.sort_by(|a, b| (a.span, &a.label).cmp(&(b.span, &b.label)));
    notes.dedup_by(|a, b| (a.span, &a.label) == (b.span, &b.label));
    notes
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
    let lines = snapshot.lines(file);
    let line_of = |offset| lines.position(offset).line;
    Ok(Some(ide::folds(&snapshot.db, file, &line_of).into_iter().map(range).collect()))
}

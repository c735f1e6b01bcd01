//! What an editor may fold: regions, dictionaries, labelled blocks and runs of comments.

use spvweld_db::{Db, File};
use spvweld_syntax::{SyntaxElement, SyntaxKind, SyntaxToken};

use crate::assembly::AssemblyFile;
use crate::source::Source;
use crate::tree::{labelled_blocks, span_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldKind {
    Code,
    Comment,
}

/// The first line stays in sight, and so does a closing brace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    pub first_line: u32,
    pub last_line: u32,
    pub kind: FoldKind,
}

/// `line_of` gives the line that an offset is on.
pub fn folds(db: &dyn Db, file: File, line_of: &dyn Fn(u32) -> u32) -> Vec<Fold> {
    if let Some(assembly) = AssemblyFile::new(db, file) {
        let lines =
            assembly.outline().into_iter().map(|it| [it.extent.start, it.extent.end].map(line_of));
        let fold = |[first_line, end]: [u32; 2]| {
            (first_line + 1 < end).then(|| Fold {
                first_line,
                last_line: end - 1,
                kind: FoldKind::Code,
            })
        };
        return lines.filter_map(fold).collect();
    }
    let Some(source) = Source::new(db, file) else { return Vec::new() };
    let code =
        |start, last_line| Fold { first_line: line_of(start), last_line, kind: FoldKind::Code };
    let mut folds: Vec<Fold> = Vec::new();
    for element in source.tree(|_| true).descendants_with_tokens() {
        let span = span_of(element.text_range());
        match (element.kind(), element) {
            (SyntaxKind::Region | SyntaxKind::Dictionary, SyntaxElement::Node(node)) => {
                db.unwind_if_revision_cancelled();
                let last = node.last_child_or_token();
                let is_closed = last.is_some_and(|it| it.kind() == SyntaxKind::RightBrace);
                folds.push(code(span.start, line_of(span.end).saturating_sub(is_closed.into())));
                folds.extend(
                    labelled_blocks(&node).iter().map(|it| code(it.start, line_of(it.end))),
                );
            }
            (SyntaxKind::Comment, SyntaxElement::Token(comment)) if starts_line(&comment) => {
                let (line, kind) = (line_of(span.start), FoldKind::Comment);
                match folds.last_mut() {
                    Some(run) if run.kind == kind && run.last_line + 1 == line => {
                        run.last_line = line
                    }
                    _ => folds.push(Fold { first_line: line, last_line: line, kind }),
                }
            }
            _ => {}
        }
    }
    folds.retain(|fold| fold.first_line < fold.last_line);
    folds.sort_by_key(|fold| fold.first_line);
    folds
}

fn starts_line(token: &SyntaxToken) -> bool {
    token.prev_token().is_none_or(|before| {
        before.kind() == SyntaxKind::Whitespace
            && (before.text().contains(['\n', '\r']) || before.prev_token().is_none())
    })
}

//! The steps by which an editor expands a selection.

use spvweld_db::{Db, File};
use spvweld_diagnostics::Span;
use spvweld_syntax::{SyntaxKind, SyntaxNode};

use crate::source::Source;
use crate::tree::{labelled_blocks, nesting, span_of, tokens_at};

/// The protocol nests each step in the one before, and an op with an error may have any number of
/// brackets within each other.
const MAX_STEPS: usize = 100;

/// For each of `offsets`, ever larger spans around it, from its token to the whole file.
pub fn selections(db: &dyn Db, file: File, offsets: &[u32]) -> Vec<Vec<Span>> {
    let root = Source::new(db, file)
        .map(|source| source.tree(|function| offsets.iter().any(|&it| function.touches(it))));
    let around = |&offset: &u32| root.as_ref().and_then(|root| spans_around(root, offset));
    offsets.iter().map(|offset| around(offset).unwrap_or(vec![Span::at(*offset)])).collect()
}

fn spans_around(root: &SyntaxNode, offset: u32) -> Option<Vec<Span>> {
    let token = tokens_at(root, offset).min_by_key(|token| {
        (token.kind() == SyntaxKind::Whitespace, !token.text().contains(char::is_alphanumeric))
    })?;
    let own = span_of(token.text_range());
    let mut spans =
        vec![if token.kind() == SyntaxKind::Whitespace { Span::at(offset) } else { own }];
    for node in token.parent_ancestors() {
        let within = labelled_blocks(&node).into_iter().chain(bracketed(&node));
        for span in within.chain([span_of(node.text_range())]) {
            let inner = spans[spans.len() - 1];
            if span != inner && span.start <= inner.start && inner.end <= span.end {
                spans.push(span);
            }
        }
    }
    spans.truncate(MAX_STEPS);
    Some(spans)
}

/// Each pair of brackets directly in `node`, inner ones first. A type within a type is no node of
/// its own, so angle brackets take the name before them along.
fn bracketed(node: &SyntaxNode) -> Vec<Span> {
    use SyntaxKind::*;
    let (mut open, mut pairs, mut name) = (Vec::new(), Vec::new(), None);
    for child in node.children_with_tokens() {
        let (kind, span) = (child.kind(), span_of(child.text_range()));
        match nesting(kind) {
            1 => open.push(name.filter(|_| kind == LeftAngle).unwrap_or(span.start)),
            -1 => pairs.extend(open.pop().map(|start| Span::new(start, span.end))),
            _ => {}
        }
        name = matches!(kind, Word | BangName | HashName).then_some(span.start);
    }
    pairs
}

//! Moving about the lossless tree.

use spvweld_diagnostics::Span;
use spvweld_syntax::{SyntaxKind, SyntaxNode, SyntaxToken};

pub(crate) fn span_of(range: impl Into<std::ops::Range<usize>>) -> Span {
    range.into().into()
}

pub(crate) fn is_op(node: &SyntaxNode) -> bool {
    matches!(node.kind(), SyntaxKind::Op | SyntaxKind::OpaqueOp)
}

/// The tokens that a cursor at `offset` touches: the one after it, then the one before it.
pub(crate) fn tokens_at(root: &SyntaxNode, offset: u32) -> impl Iterator<Item = SyntaxToken> {
    let is_within = span_of(root.text_range()).touches(offset);
    let touched = is_within.then(|| root.token_at_offset(offset.into()));
    let touched: Vec<_> = touched.into_iter().flatten().collect();
    touched.into_iter().rev()
}

/// The tokens that start before `offset` on its line, in order and without white space.
pub(crate) fn line_before(root: &SyntaxNode, offset: u32) -> Vec<SyntaxToken> {
    let last = tokens_at(root, offset).find(|token| span_of(token.text_range()).start < offset);
    let ends_line = |token: &SyntaxToken| {
        let length = offset - span_of(token.text_range()).start;
        token.text().bytes().take(length as usize).any(|byte| matches!(byte, b'\n' | b'\r'))
    };
    let mut tokens: Vec<_> = std::iter::successors(last, SyntaxToken::prev_token)
        .take_while(|token| !ends_line(token))
        .filter(|token| token.kind() != SyntaxKind::Whitespace)
        .collect();
    tokens.reverse();
    tokens
}

/// How a token changes the number of open brackets.
pub(crate) fn nesting(kind: SyntaxKind) -> i32 {
    use SyntaxKind::*;
    match kind {
        LeftAngle | LeftBrace | LeftParen | LeftSquare => 1,
        RightAngle | RightBrace | RightParen | RightSquare => -1,
        _ => 0,
    }
}

/// The text of each labelled block of `region`, from its label to its last op.
pub(crate) fn labelled_blocks(region: &SyntaxNode) -> Vec<Span> {
    let mut blocks: Vec<Span> = Vec::new();
    for child in region.children() {
        let span = span_of(child.text_range());
        match blocks.last_mut() {
            Some(block) if child.kind() != SyntaxKind::BlockHeader => block.end = span.end,
            _ => blocks.extend((child.kind() == SyntaxKind::BlockHeader).then_some(span)),
        }
    }
    blocks
}

//! The lossless tree, for the editor and the formatter. Batch work never builds one.

use rowan::{GreenNode, GreenNodeBuilder};
use spvweld_diagnostics::Span;

use crate::{SyntaxKind, lexer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mlir {}

impl rowan::Language for Mlir {
    type Kind = SyntaxKind;

    fn kind_from_raw(raw: rowan::SyntaxKind) -> SyntaxKind {
        SyntaxKind::ALL[usize::from(raw.0)]
    }

    fn kind_to_raw(kind: SyntaxKind) -> rowan::SyntaxKind {
        rowan::SyntaxKind(kind as u16)
    }
}

pub type SyntaxNode = rowan::SyntaxNode<Mlir>;
pub type SyntaxToken = rowan::SyntaxToken<Mlir>;
pub type SyntaxElement = rowan::SyntaxElement<Mlir>;

/// The extent of a node, as the parser reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub kind: SyntaxKind,
    pub span: Span,
}

/// Builds the tree of `text` from its `nodes`, which are in the order that they open. A token
/// goes to the innermost node that it starts in, so the tree spells the text whatever the nodes.
pub fn build_tree(text: &str, nodes: &[Node]) -> GreenNode {
    let raw = <Mlir as rowan::Language>::kind_to_raw;
    let mut builder = GreenNodeBuilder::new();
    let mut nodes = nodes.iter().peekable();
    let mut open_ends = Vec::new();
    builder.start_node(raw(SyntaxKind::Root));
    for token in lexer::tokens(text) {
        let start = token.span.start;
        while open_ends.pop_if(|end| *end <= start).is_some() {
            builder.finish_node();
        }
        while let Some(node) = nodes.next_if(|node| node.span.start <= start) {
            if node.span.end > start {
                builder.start_node(raw(node.kind));
                open_ends.push(node.span.end);
            }
        }
        builder.token(raw(token.kind), token.text(text));
    }
    for _ in 0..=open_ends.len() {
        builder.finish_node();
    }
    builder.finish()
}

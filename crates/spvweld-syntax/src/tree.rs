//! The lossless tree, for the editor and the formatter. Batch work never builds one.

use rowan::{GreenNode, GreenToken, Language, NodeOrToken};
use rustc_hash::FxHashMap;
use spvweld_diagnostics::Span;

use crate::{SyntaxKind, lexer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mlir {}

impl Language for Mlir {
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
pub struct NodeExtent {
    pub kind: SyntaxKind,
    pub span: Span,
}

/// Builds the tree of `text` from its `nodes`, which are in the order that they open. A token
/// goes to the innermost node that it starts in, so the tree spells the text whatever the nodes.
pub fn build_tree(text: &str, nodes: &[NodeExtent]) -> GreenNode {
    let mut builder = Builder::default();
    let mut nodes = nodes.iter().peekable();
    // rowan's own builder shares equal tokens too, but its hash is weak on names like `%v12345`.
    let mut shared = FxHashMap::default();
    for token in lexer::tokens(text) {
        let start = token.span.start;
        builder.close_up_to(start);
        while let Some(&node) = nodes.next_if(|node| node.span.start <= start) {
            if node.span.end > start {
                builder.open.push((node, builder.children.len()));
            }
        }
        let new = || GreenToken::new(Mlir::kind_to_raw(token.kind), token.text(text));
        builder.children.push(shared.entry(token.text(text)).or_insert_with(new).clone().into());
    }
    builder.close_up_to(u32::MAX);
    GreenNode::new(Mlir::kind_to_raw(SyntaxKind::Root), builder.children)
}

#[derive(Default)]
struct Builder {
    /// Each open node, with where its children start.
    open: Vec<(NodeExtent, usize)>,
    children: Vec<NodeOrToken<GreenNode, GreenToken>>,
}

impl Builder {
    fn close_up_to(&mut self, offset: u32) {
        while let Some((node, first)) = self.open.pop_if(|(node, _)| node.span.end <= offset) {
            let node = GreenNode::new(Mlir::kind_to_raw(node.kind), self.children.drain(first..));
            self.children.push(node.into());
        }
    }
}

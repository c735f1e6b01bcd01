//! What can be known of MLIR text without knowing any op: its tokens, where its functions begin
//! and end, and a lossless tree.
//!
//! Each op has a syntax of its own, so the parser lives with the op table in `spvweld-ir`. It
//! reports the extent of each node, and [`build_tree`] lays those over the tokens.

mod difference;
mod format;
mod items;
mod kind;
pub mod lexer;
mod parts;
mod tree;

pub use difference::Difference;
pub use format::format;
pub use items::{Items, SkeletonMap, split_items, unsplit_items};
pub use kind::SyntaxKind;
pub use lexer::Token;
pub use parts::{PART_MARKER, split_parts};
pub use tree::{Mlir, NodeExtent, SyntaxElement, SyntaxNode, SyntaxToken, build_tree};

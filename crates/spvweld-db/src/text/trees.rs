//! An item in full, for the editor. Batch work never asks for it.

use rowan::GreenNode;
use spvweld_ir::Body;
use spvweld_ir::parser::{self, Options, Record};
use spvweld_syntax::{SyntaxNode, build_tree};

use super::Item;
use crate::Db;

/// Spans are within the item.
#[derive(Debug, PartialEq, Eq)]
pub struct Parsed {
    green: GreenNode,
    /// With the names of its values and blocks.
    pub body: Body,
    pub record: Record,
}

impl Parsed {
    /// The lossless tree, which spells the item's text whatever its errors.
    pub fn tree(&self) -> SyntaxNode {
        SyntaxNode::new_root(self.green.clone())
    }
}

#[salsa::tracked]
pub fn parse<'db>(db: &'db dyn Db, item: Item<'db>) -> Parsed {
    let text = item.text(db);
    let parse = parser::parse(text, Options { record: true, keep_names: true, ..item.options(db) });
    Parsed { green: build_tree(text, &parse.record.nodes), body: parse.body, record: parse.record }
}

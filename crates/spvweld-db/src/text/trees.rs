//! An item in full, for the editor. Batch work never asks for it.

use spvweld_ir::Body;
use spvweld_ir::parser::{self, ParseOptions, ParseRecord};
use spvweld_syntax::{SyntaxNode, build_tree};

use super::Item;
use crate::Db;

/// Spans are within the item.
#[derive(Debug, PartialEq, Eq)]
pub struct Parsed {
    /// With the names of its values and blocks.
    pub body: Body,
    pub record: ParseRecord,
}

impl Item<'_> {
    /// The lossless tree, which spells the item's text whatever its errors. It is built when asked
    /// for, as most features need only the record.
    pub fn tree(self, db: &dyn Db) -> SyntaxNode {
        SyntaxNode::new_root(build_tree(self.text(db), &parse(db, self).record.nodes))
    }
}

#[salsa::tracked]
pub fn parse<'db>(db: &'db dyn Db, item: Item<'db>) -> Parsed {
    let text = item.text(db);
    let parse =
        parser::parse(text, ParseOptions { record: true, keep_names: true, ..item.options(db) });
    Parsed { body: parse.body, record: parse.record }
}

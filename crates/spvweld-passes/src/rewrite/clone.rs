//! Copies ops and regions, within one body or from one to another.

use rustc_hash::FxHashMap;
use spvweld_ir::{BlockId, Body, NewOp, OpId, OpRef, RegionId, ValueId};

/// Makes copies in `body`. A use in a copy leads to the copy of what the original used, or to what
/// [`Cloner::map`] named, or else to the same value. Uses are set by [`Cloner::finish`], since a
/// definition may be copied after its use.
pub struct Cloner<'a> {
    body: &'a mut Body,
    source: Option<&'a Body>,
    values: FxHashMap<ValueId, ValueId>,
    blocks: FxHashMap<BlockId, BlockId>,
    copies: Vec<OpId>,
    is_left_out: fn(OpRef<'_>) -> bool,
}

impl<'a> Cloner<'a> {
    /// The originals are in `body` too.
    pub fn within(body: &'a mut Body) -> Cloner<'a> {
        let (values, blocks) = (FxHashMap::default(), FxHashMap::default());
        Cloner { body, source: None, values, blocks, copies: Vec::new(), is_left_out: |_| false }
    }

    /// The originals are in `source`.
    pub fn between(source: &'a Body, body: &'a mut Body) -> Cloner<'a> {
        Cloner { source: Some(source), ..Cloner::within(body) }
    }

    fn source(&self) -> &Body {
        self.source.unwrap_or(self.body)
    }

    /// Makes room for copies of about `ops` ops.
    pub fn reserve(&mut self, ops: usize) {
        self.values.reserve(ops);
        self.copies.reserve(ops);
    }

    /// Has copies of blocks lack the ops that pass `test`, whose results nothing may use.
    pub fn leave_out(&mut self, test: fn(OpRef<'_>) -> bool) {
        self.is_left_out = test;
    }

    /// Has the copies use `new` for `old`. A block argument that is mapped is not copied.
    pub fn map(&mut self, old: ValueId, new: ValueId) {
        self.values.insert(old, new);
    }

    /// Appends to `block` a copy of `op`, with all that is inside it.
    pub fn op(&mut self, op: OpId, block: BlockId) -> OpId {
        let original = self.source().op(op);
        let results = original.results;
        let mut copy = NewOp {
            def: original.def,
            operands: original.operands.clone(),
            result_types: original.result_types().collect(),
            attributes: original.attributes.clone(),
            span: original.span,
            extras: original.extras().cloned().map(Box::new),
        };
        for region in copy.extras.iter_mut().flat_map(|extras| &mut extras.regions) {
            let from = std::mem::replace(region, self.body.add_region());
            self.blocks(from, *region);
        }
        let copy = self.body.append_op(block, copy);
        for (old, new) in results.iter().zip(self.body[copy].results.iter()) {
            self.define(old, new);
        }
        self.copies.push(copy);
        copy
    }

    /// Appends to the region `to` a copy of each block of `from`.
    pub fn blocks(&mut self, from: RegionId, to: RegionId) {
        for block in self.source()[from].blocks.clone() {
            let copy = self.body.append_block(to);
            if let Some(name) = self.source().block_names.get(&block).cloned() {
                self.body.block_names.insert(copy, name);
            }
            self.block_into(block, copy);
        }
    }

    /// Appends the arguments and the ops of `block` to those of `copy`.
    pub fn block_into(&mut self, block: BlockId, copy: BlockId) {
        self.blocks.insert(block, copy);
        for argument in self.source()[block].arguments.clone() {
            if !self.values.contains_key(&argument) {
                let new = self.body.add_argument(copy, self.source()[argument].ty);
                self.define(argument, new);
            }
        }
        for index in 0..self.source()[block].ops.len() {
            let op = self.source()[block].ops[index];
            if !(self.is_left_out)(self.source().op(op)) {
                self.op(op, copy);
            }
        }
    }

    fn define(&mut self, old: ValueId, new: ValueId) {
        self.values.insert(old, new);
        match self.source.map(|source| source.value_names.get(&old)) {
            None => self.body.value_names.inherit(old, new),
            Some(Some(name)) => self.body.value_names.insert(new, name.clone()),
            Some(None) => {}
        }
    }

    /// Points the copies at each other, and returns them all.
    pub fn finish(self) -> Vec<OpId> {
        let new_value = |value| *self.values.get(&value).unwrap_or(&value);
        let new_block = |block| *self.blocks.get(&block).unwrap_or(&block);
        for &copy in &self.copies {
            self.body[copy].map_references(new_value, new_block);
        }
        self.copies
    }
}

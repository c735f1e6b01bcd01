//! Empties and moves blocks.

use spvweld_ir::{BlockId, Body, OpId, OpRef, RegionId};

/// Empties `block`. Its ops stay readable, and [`super::Builder::place`] puts one back.
pub fn take_ops(body: &mut Body, block: BlockId) -> Vec<OpId> {
    let room = Vec::with_capacity(body[block].ops.len());
    std::mem::replace(&mut body[block].ops, room)
}

/// Erases the ops of `block` that `keep` does not want.
pub fn retain_ops(body: &mut Body, block: BlockId, mut keep: impl FnMut(OpRef<'_>) -> bool) {
    let mut ops = std::mem::take(&mut body[block].ops);
    ops.retain(|&op| keep(body.op(op)));
    body[block].ops = ops;
}

/// The last op of `block`.
pub fn terminator(body: &Body, block: BlockId) -> Option<OpRef<'_>> {
    body.ops_in(block).next_back()
}

/// A new region with the blocks that `from` had, for a new op to take.
pub fn take_region(body: &mut Body, from: RegionId) -> RegionId {
    let (region, blocks) = (body.add_region(), std::mem::take(&mut body[from].blocks));
    blocks.iter().for_each(|&block| body[block].parent = region);
    body[region].blocks = blocks;
    region
}

//! Empties, splits and moves blocks.

use smallvec::SmallVec;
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

/// Moves the ops from `index` on to a new block right after `block`.
pub fn split_block(body: &mut Body, block: BlockId, index: usize) -> BlockId {
    let region = body[block].parent;
    let tail = body.add_block(region);
    let position = body[region].blocks.iter().rposition(|&it| it == block);
    body[region].blocks.insert(position.expect("a block that its region lists") + 1, tail);
    let ops = body[block].ops.split_off(index);
    ops.iter().for_each(|&op| body[op].parent = tail);
    body[tail].ops = ops;
    tail
}

/// Moves all blocks of `from` to the end of `to`, and returns them.
pub fn move_blocks(body: &mut Body, from: RegionId, to: RegionId) -> SmallVec<[BlockId; 4]> {
    let blocks = std::mem::take(&mut body[from].blocks);
    blocks.iter().for_each(|&block| body[block].parent = to);
    body[to].blocks.extend_from_slice(&blocks);
    blocks
}

/// A new region with the blocks that `from` had, for a new op to take.
pub fn take_region(body: &mut Body, from: RegionId) -> RegionId {
    let region = body.add_region();
    move_blocks(body, from, region);
    region
}

/// The blocks of `op` and of every op inside it, each before those inside it.
pub fn blocks_within(op: OpRef<'_>) -> Vec<BlockId> {
    op.walk().flat_map(OpRef::blocks).collect()
}

//! Keeps images and samplers in the block that consumes them.
//!
//! SPIR-V 2.16.1 wants each `OpSampledImage`, and each load of an image or sampler, in the same
//! block as its consumers. Inlined control flow may come between them: within the caller, or on the
//! way from an argument to its use in the callee.

use rustc_hash::FxHashMap;
use spvweld_ir::ops::spirv;
use spvweld_ir::{BlockId, Body, OpId, OpRef, ValueId};
use spvweld_spec::spirv::StorageClass;

use crate::rewrite::{Cloner, is_construct, take_ops};
use crate::spelled::{is_image_or_sampler, repackages_operands};

/// The longest chain of copies that is followed, which keeps the growth linear.
const MAX_CHAIN: u32 = 16;

/// For each image or sampler, what stands for it in the current block of the binary.
type AtHand = FxHashMap<ValueId, ValueId>;

/// Repeats the ops that make an image or sampler in each other block of `owner` that uses it.
pub(super) fn repeat_in_consuming_blocks(body: &mut Body, owner: OpId) {
    for block in body.op(owner).blocks().collect::<Vec<_>>() {
        let mut at_hand = AtHand::default();
        for op in take_ops(body, block) {
            if is_construct(&body[op]) {
                repeat_in_consuming_blocks(body, op);
                // In a binary, what follows a construct is in its merge block.
                at_hand = AtHand::default();
            } else if !body[op].is(&spirv::MERGE) {
                bring_operands(body, op, block, &mut at_hand, 0);
                let made = body[op].results.iter().filter(|&it| is_image_or_sampler(body[it].ty));
                at_hand.extend(made.map(|value| (value, value)));
            }
            body[block].ops.push(op);
        }
    }
}

/// Appends to `block` what `user` takes and is not at hand. No block lists `user` meanwhile.
fn bring_operands(body: &mut Body, user: OpId, block: BlockId, at_hand: &mut AtHand, depth: u32) {
    for index in 0..body[user].operands.len() {
        let value = body[user].operands[index];
        if !is_image_or_sampler(body[value].ty) {
            continue;
        }
        let maker = body.defining_op(value).filter(|&op| depth < MAX_CHAIN && can_repeat(op));
        if let Some(maker) = maker.map(|op| op.id).filter(|_| !at_hand.contains_key(&value)) {
            let copy = Cloner::within(body).op(maker, block);
            body[block].ops.pop();
            bring_operands(body, copy, block, at_hand, depth + 1);
            body[block].ops.push(copy);
            let repeated = body.op(copy).result();
            at_hand.extend([(value, repeated), (repeated, repeated)]);
        }
        body[user].operands[index] = at_hand.get(&value).copied().unwrap_or(value);
    }
}

/// Whether `op` gives the same value later on. Nothing writes to `UniformConstant` memory.
fn can_repeat(op: OpRef<'_>) -> bool {
    repackages_operands(op)
        || op.is(&spirv::LOAD)
            && matches!(op.operand_type(0).as_pointer(), Some((_, StorageClass::UniformConstant)))
}

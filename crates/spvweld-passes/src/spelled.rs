//! The instructions in `spvweld.op`s that a pass has to know of.

use spvweld_ir::extension::ops::{OP, instruction};
use spvweld_ir::{Attribute, BlockId, Body, OpRef};

/// The string at `index` of the instruction. Its name is at 0.
fn word(op: OpRef<'_>, index: usize) -> Option<&str> {
    op.is(&OP).then(|| instruction(op).get(index).and_then(Attribute::as_string))?.map(|it| &**it)
}

/// Whether a merge instruction names `block`. Its function then has constructs that are no regions.
pub(crate) fn is_labelled(body: &Body, block: BlockId) -> bool {
    body.ops_in(block).next().is_some_and(|first| word(first, 0) == Some("Label"))
}

/// Such a value can only be used in the block that makes it.
pub(crate) fn makes_sampled_image(op: OpRef<'_>) -> bool {
    word(op, 0) == Some("SampledImage")
}

pub(crate) fn is_debug_info(op: OpRef<'_>) -> bool {
    word(op, 0) == Some("ExtInst")
        && op.results.is_empty()
        && word(op, 1).is_some_and(|set| set.contains("DebugInfo"))
}

//! The instructions in `spvweld.op`s that a pass has to know of.

use spvweld_ir::extension::ops::{OP, instruction};
use spvweld_ir::{Attribute, BlockId, Body, OpRef, Type, TypeKind};

/// The string at `index` of the instruction. Its name is at 0.
fn word(op: OpRef<'_>, index: usize) -> Option<&str> {
    op.is(&OP).then(|| instruction(op).get(index).and_then(Attribute::as_string))?.map(|it| &**it)
}

/// Whether a merge instruction names `block`. Its function then has constructs that are no regions.
pub(crate) fn is_labelled(body: &Body, block: BlockId) -> bool {
    body.ops_in(block).next().is_some_and(|first| word(first, 0) == Some("Label"))
}

/// Whether `op` only copies its operand, or joins or parts an image and a sampler.
pub(crate) fn repackages_operands(op: OpRef<'_>) -> bool {
    let name = word(op, 0).or(op.def.name.strip_prefix("spirv."));
    matches!(name, Some("SampledImage" | "CopyObject" | "Image"))
}

/// Whether `ty` is an image, a sampler or a sampled image.
pub(crate) fn is_image_or_sampler(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Image(_) | TypeKind::SampledImage(_) => true,
        TypeKind::Generic(generic) => {
            let name = generic.instruction.first().and_then(Attribute::as_string);
            name.is_some_and(|it| matches!(&**it, "TypeImage" | "TypeSampler" | "TypeSampledImage"))
        }
        _ => false,
    }
}

pub(crate) fn is_debug_info(op: OpRef<'_>) -> bool {
    word(op, 0) == Some("ExtInst")
        && op.results.is_empty()
        && word(op, 1).is_some_and(|set| set.contains("DebugInfo"))
}

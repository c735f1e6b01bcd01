//! Poison, which may be any value, and code that is never reached.

use spvweld_ir::ops::ub;

use super::prelude::*;

pub(super) static RULES: Rules =
    &[(&ub::POISON, lower_poison), (&ub::UNREACHABLE, lower_unreachable)];

fn lower_poison(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let ty = l.types.convert(l.op(op).result_type())?;
    if ty.as_pointer().is_some() && l.is_for_kernels() && !l.environment().is_opencl() {
        refuse!("a pointer of Vulkan cannot be undefined");
    }
    let value = l.poison(ty);
    l.give(op, &[value])
}

/// MLIR lets no function start with `spirv.Unreachable`. Returning is as right as anything else.
fn lower_unreachable(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (body, block) = (l.body(), l.out.block);
    if body[body[block].parent].blocks[0] != block {
        l.out.add(l.out.op(&spirv::UNREACHABLE));
        return Ok(());
    }
    let function = l.op(op).parent_op().filter(|it| it.is(&spirv::FUNC));
    let Some(signature) = function.and_then(|it| it.symbol_type()?.as_function()) else {
        refuse!("`spirv.Unreachable` cannot end the first block of a region");
    };
    let value = signature.results.first().map(|&ty| l.poison(ty));
    super::func::emit_return(l, value);
    Ok(())
}

//! Where an invocation is.

use spvweld_passes::ENTRY_POINT_ABI;
use spvweld_spec::spirv::BuiltIn;

use super::kernels::workgroup_size;
use crate::dialects::prelude::*;

fn axis_of(l: &Lowering<'_>, op: OpId) -> u32 {
    l.op(op).enumerant("dimension").expect("a verified dimension")
}

fn give_index(l: &mut Lowering<'_>, op: OpId, value: ValueId) -> Lowered {
    let index = l.convert_to(&spirv::U_CONVERT, value, l.types.convert(Type::INDEX)?);
    l.give(op, &[index])
}

/// Positions are as wide as an address in OpenCL, and 32 bits in Vulkan.
pub(super) fn position_type(l: &Lowering<'_>) -> Lowered<Type> {
    if l.environment().is_opencl() { l.types.convert(Type::INDEX) } else { Ok(Type::I32) }
}

pub(super) fn lower_axis(l: &mut Lowering<'_>, op: OpId, builtin: BuiltIn) -> Lowered {
    let all = l.builtin(builtin, Type::vector(3, position_type(l)?))?;
    let value = l.extract(all, axis_of(l, op));
    give_index(l, op, value)
}

pub(super) fn lower_scalar(l: &mut Lowering<'_>, op: OpId, builtin: BuiltIn) -> Lowered {
    let value = l.builtin(builtin, Type::I32)?;
    give_index(l, op, value)
}

/// The workgroup size where the current op runs: its kernel's, or else that of every kernel.
pub(super) fn known_workgroup_size(l: &Lowering<'_>) -> Lowered<[u64; 3]> {
    let owner = l.body().owner(l.out.block);
    let mut around = owner.into_iter().flat_map(|op| std::iter::once(op).chain(op.ancestors()));
    match around.find_map(workgroup_size).or(l.kernels.common_workgroup_size) {
        Some(size) => Ok(size),
        None => refuse!("it needs the workgroup size, and the kernels do not name a single one"),
    }
}

fn is_in_kernel(op: spvweld_ir::OpRef<'_>) -> bool {
    op.ancestors().any(|it| it.attribute(ENTRY_POINT_ABI).is_some())
}

/// A kernel that leaves its size open reads the builtin, which only OpenCL can then run.
pub(super) fn lower_workgroup_size(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let size = match known_workgroup_size(l) {
        Err(_) if l.environment().is_opencl() || is_in_kernel(l.op(op)) => {
            return lower_axis(l, op, BuiltIn::WorkgroupSize);
        }
        size => size?[axis_of(l, op) as usize],
    };
    let size = l.integer(l.types.convert(Type::INDEX)?, size as i64);
    l.give(op, &[size])
}

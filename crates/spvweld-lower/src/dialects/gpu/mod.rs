//! Kernels, and what their invocations know of each other and do together.

mod builtins;
mod exchanges;
mod kernels;
mod layouts;
mod matrices;
mod modules;
mod printf;
mod reductions;
mod uniformity;

use spvweld_ir::ops::gpu::*;
use spvweld_spec::spirv::{BuiltIn, MemorySemantics};

use super::prelude::*;
use builtins::{lower_axis, lower_scalar};
pub(crate) use kernels::workgroup_size;
pub(super) use matrices::RULES as MATRIX_RULES;
pub(crate) use modules::{KernelFacts, lower_gpu_modules, lower_kernel_modules};
pub(super) use reductions::arithmetic_of;

pub(super) static RULES: Rules = &[
    (&FUNC, kernels::lower),
    (&RETURN, super::func::lower_return),
    (&THREAD_ID, |l, op| lower_axis(l, op, BuiltIn::LocalInvocationId)),
    (&BLOCK_ID, |l, op| lower_axis(l, op, BuiltIn::WorkgroupId)),
    (&GRID_DIM, |l, op| lower_axis(l, op, BuiltIn::NumWorkgroups)),
    (&GLOBAL_ID, |l, op| lower_axis(l, op, BuiltIn::GlobalInvocationId)),
    (&BLOCK_DIM, builtins::lower_workgroup_size),
    (&LANE_ID, |l, op| lower_scalar(l, op, BuiltIn::SubgroupLocalInvocationId)),
    (&SUBGROUP_ID, |l, op| lower_scalar(l, op, BuiltIn::SubgroupId)),
    (&NUM_SUBGROUPS, |l, op| lower_scalar(l, op, BuiltIn::NumSubgroups)),
    (&SUBGROUP_SIZE, |l, op| lower_scalar(l, op, BuiltIn::SubgroupSize)),
    (&BARRIER, lower_barrier),
    (&ALL_REDUCE, reductions::lower_workgroup),
    (&SUBGROUP_REDUCE, reductions::lower_subgroup),
    (&SHUFFLE, exchanges::lower_shuffle),
    (&ROTATE, exchanges::lower_rotation),
    (&SUBGROUP_BROADCAST, exchanges::lower_broadcast),
    (&PRINTF, printf::lower),
];

/// A `gpu.barrier` makes all earlier writes visible to the workgroup, those to buffers too.
fn lower_barrier(l: &mut Lowering<'_>, _: OpId) -> Lowered {
    let buffers = match l.environment().is_opencl() {
        true => MemorySemantics::CROSS_WORKGROUP_MEMORY,
        false => MemorySemantics::UNIFORM_MEMORY,
    };
    l.barrier(MemorySemantics::WORKGROUP_MEMORY | buffers);
    Ok(())
}

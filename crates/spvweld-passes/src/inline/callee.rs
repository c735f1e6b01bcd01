//! Which functions can be inlined, and where.

use spvweld_diagnostics::limits::MAX_NESTING;
use spvweld_ir::ops::spirv;
use spvweld_ir::{OpRef, RegionId, extension};
use spvweld_spec::spirv::FunctionControl;

/// Leaves room for the modules around a function and the types inside it, so that the output can
/// be read again.
const MAX_CONSTRUCT_DEPTH: u32 = MAX_NESTING / 2;

/// A function that can be inlined.
#[derive(Clone, Copy)]
pub(super) struct Callee {
    pub(super) body: RegionId,
    /// The ops in it, and itself.
    pub(super) size: usize,
    pub(super) has_one_block: bool,
    /// How deep its constructs nest.
    depth: u32,
}

/// What the block of a call is to the constructs around it.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    pub(super) depth: u32,
    /// It may run more than once in one call of its function.
    pub(super) may_repeat: bool,
    /// A selection's header has to reach its branch with no control flow in between.
    pub(super) is_selection_header: bool,
    /// Several branches lead to a loop's continue block, so it has to stay one block.
    pub(super) is_shared_continue_block: bool,
}

impl Callee {
    pub(super) fn of(function: OpRef<'_>) -> Option<Callee> {
        let control = FunctionControl::from_bits_retain(function.enumerant("function_control")?);
        let blocks = function.blocks().count();
        if blocks == 0 || control.contains(FunctionControl::DONT_INLINE) {
            return None;
        }
        let body = function.regions()[0];
        let mut callee = Callee { body, size: 1, has_one_block: blocks == 1, depth: 0 };
        callee.measure(function, 0).map(|()| callee)
    }

    /// Fails on an op that has to stay in its function. A return cannot become a branch out of a
    /// construct, and a kill may not end up in a loop's continue block.
    fn measure(&mut self, owner: OpRef<'_>, depth: u32) -> Option<()> {
        self.depth = self.depth.max(depth);
        for op in owner.children() {
            let is_return = op.is(&spirv::RETURN) || op.is(&spirv::RETURN_VALUE);
            let ends_invocation =
                [&spirv::KILL, &spirv::EXT_EMIT_MESH_TASKS, &extension::ops::EXIT]
                    .contains(&op.def);
            if is_return && depth > 0 || ends_invocation || !op.def.is_spirv() {
                return None;
            }
            self.size += 1;
            if !op.regions().is_empty() {
                self.measure(op, depth + 1)?;
            }
        }
        Some(())
    }

    pub(super) fn fits(&self, site: Site) -> bool {
        let is_straight = self.has_one_block && self.depth == 0;
        (is_straight || !site.is_selection_header && site.depth + self.depth <= MAX_CONSTRUCT_DEPTH)
            && (self.has_one_block || !site.is_shared_continue_block)
    }
}

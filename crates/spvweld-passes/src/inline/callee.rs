//! Which functions can be inlined, and where.

use spvweld_diagnostics::limits::MAX_NESTING;
use spvweld_ir::ops::{Traits, spirv};
use spvweld_ir::{Attribute, OpRef, RegionId, Type, extension};
use spvweld_spec::spirv::{FunctionControl, LinkageType};

use crate::budget::cost_of;
use crate::rewrite::is_return;
use crate::spelled::{is_image_or_sampler, is_labelled};

/// Leaves room for the modules around a function and the types inside it, so that the output can
/// be read again.
const MAX_CONSTRUCT_DEPTH: u32 = MAX_NESTING / 2;

/// A function that can be inlined.
#[derive(Clone, Copy)]
pub(super) struct Callee {
    pub(super) body: RegionId,
    /// The ops in it, and itself.
    pub(super) size: usize,
    /// What a copy takes of the budget, and how much more if its constants are copied too.
    pub(super) cost: u64,
    pub(super) cost_of_constants: u64,
    pub(super) has_one_block: bool,
    /// How deep its constructs nest.
    depth: u32,
}

/// What the block of a call is to the constructs around it.
#[derive(Clone, Copy, Default)]
pub(super) struct CallSite {
    pub(super) depth: u32,
    /// It may run more than once in one call of its function.
    pub(super) may_repeat: bool,
    /// It may be a header, which has to reach its branch with no control flow in between.
    pub(super) has_to_stay_straight: bool,
    /// Several branches lead to a loop's continue block, so it has to stay one block.
    pub(super) is_shared_continue_block: bool,
}

impl Callee {
    pub(super) fn of(function: OpRef<'_>) -> Option<Callee> {
        let control = FunctionControl::from_bits_retain(function.enumerant("function_control")?);
        let blocks = function.blocks().count();
        if blocks == 0
            || control.contains(FunctionControl::DONT_INLINE)
            || may_be_replaced(function)
            || is_flat(function)
            || copies_an_argument(function)
            || returns_image_from_afar(function)
        {
            return None;
        }
        let body = function.regions()[0];
        let mut callee = Callee {
            body,
            size: 1,
            cost: 2 * (blocks as u64 - 1),
            cost_of_constants: 0,
            has_one_block: blocks == 1,
            depth: 0,
        };
        callee.measure(function, 0).map(|()| callee)
    }

    /// Fails on an op that has to stay in its function. A return cannot become a branch out of a
    /// construct, and a kill may not end up in a loop's continue block.
    fn measure(&mut self, owner: OpRef<'_>, depth: u32) -> Option<()> {
        self.depth = self.depth.max(depth);
        for op in owner.children() {
            let ends_invocation =
                [&spirv::KILL, &spirv::EXT_EMIT_MESH_TASKS, &extension::ops::EXIT]
                    .contains(&op.def)
                    || op.def.has_any(Traits::DERIVED) && op.def.has_any(Traits::TERMINATOR);
            if is_return(&op) && depth > 0 || ends_invocation || !op.def.is_spirv() {
                return None;
            }
            self.size += 1;
            self.cost += 1;
            let rest =
                if op.is(&spirv::CONSTANT) { &mut self.cost_of_constants } else { &mut self.cost };
            *rest += cost_of(op) - 1;
            if !op.regions().is_empty() {
                self.measure(op, depth + 1)?;
            }
        }
        Some(())
    }

    fn is_straight(&self) -> bool {
        self.has_one_block && self.depth == 0
    }

    pub(super) fn fits(&self, site: CallSite) -> bool {
        (self.is_straight()
            || !site.has_to_stay_straight && site.depth + self.depth <= MAX_CONSTRUCT_DEPTH)
            && (self.has_one_block || !site.is_shared_continue_block)
    }
}

/// Whether a later link may put another definition in the place of `function`.
fn may_be_replaced(function: OpRef<'_>) -> bool {
    spirv::linkage(&function.attributes).is_some_and(|(_, kind)| kind == LinkageType::WeakAMD)
}

/// Whether the constructs of `function` are merge instructions that name its blocks by number.
pub(super) fn is_flat(function: OpRef<'_>) -> bool {
    function.blocks().any(|block| is_labelled(function.body, block))
}

/// Whether the result of `function` would reach the caller as an `OpPhi` of images or samplers.
fn returns_image_from_afar(function: OpRef<'_>) -> bool {
    let signature = function.symbol_type().and_then(Type::as_function);
    function.blocks().nth(1).is_some()
        && signature.is_some_and(|it| it.results.iter().any(|&ty| is_image_or_sampler(ty)))
}

/// Whether a call makes a copy of what an argument points to, as `ByVal` has it do.
fn copies_an_argument(function: OpRef<'_>) -> bool {
    fn has_by_value(attribute: &Attribute) -> bool {
        match attribute {
            Attribute::Array(several) => several.iter().any(has_by_value),
            _ => attribute.as_string().is_some_and(|name| name == "ByVal"),
        }
    }
    let lists = function.attribute("arg_attrs").and_then(Attribute::as_array).unwrap_or_default();
    lists
        .iter()
        .filter_map(|it| it.as_dictionary()?.get("spvweld.func_param_attr"))
        .any(has_by_value)
}

//! Finds the ops that a pass is about, and the target environment that holds for them.

use std::sync::Arc;

use spvweld_ir::attributes::TargetEnv;
use spvweld_ir::ops::{Traits, spirv};
use spvweld_ir::{Attribute, BlockId, Body, Op, OpDef, OpId, OpRef};

/// The attribute of a module that says what its device has.
pub const TARGET_ENV: &str = "spirv.target_env";

/// The ops of the row `def`, at any depth, each before those inside it.
pub fn find_ops(body: &Body, def: &'static OpDef) -> Vec<OpId> {
    body.walk().filter(|op| op.is(def)).map(|op| op.id).collect()
}

/// The functions of every dialect.
pub(crate) fn find_functions(body: &Body) -> Vec<OpId> {
    body.walk().filter(|op| op.def.has_any(Traits::FUNCTION)).map(|op| op.id).collect()
}

pub fn is_construct(op: &Op) -> bool {
    op.is(&spirv::SELECTION) || op.is(&spirv::LOOP)
}

pub(crate) fn is_return(op: &Op) -> bool {
    op.is(&spirv::RETURN) || op.is(&spirv::RETURN_VALUE)
}

/// The one block of a module of any dialect.
pub fn module_block(body: &Body, module: OpId) -> BlockId {
    body.op(module).blocks().next().expect("a verified module has a block")
}

/// The `spirv.target_env` of the nearest module that has one, from `op` itself outward.
pub fn target_env(op: OpRef<'_>) -> Option<&Arc<TargetEnv>> {
    let around = std::iter::once(op).chain(op.ancestors());
    let mut modules =
        around.filter(|op| op.def.has_any(Traits::SYMBOL_TABLE) || op.def.is_foreign());
    modules.find_map(|module| match module.attribute(TARGET_ENV)? {
        Attribute::TargetEnv(environment) => Some(environment),
        _ => None,
    })
}

//! The ops that do nothing but compute their result, so that they can go once it is unused.

use std::sync::LazyLock;

use spvweld_encode::instructions::counterpart;
use spvweld_ir::OpDef;
use spvweld_ir::ops::{self, Traits, spirv};
use spvweld_spec::grammar::Properties;

use crate::rows::RowMap;

/// MLIR also removes these: ops that are no instruction, and some that read an image or a group.
#[rustfmt::skip]
static ALSO_PURE_IN_MLIR: &[&OpDef] = {
    use spirv::*;
    &[
        &ADDRESS_OF, &REFERENCE_OF, &SPEC_CONSTANT_OPERATION,
        &IMAGE, &IMAGE_DREF_GATHER, &IMAGE_QUERY_SIZE,
        &GROUP_BROADCAST, &GROUP_F_ADD, &GROUP_F_MAX, &GROUP_F_MIN, &GROUP_I_ADD,
        &GROUP_S_MAX, &GROUP_S_MIN, &GROUP_U_MAX, &GROUP_U_MIN, &KHR_GROUP_F_MUL, &KHR_GROUP_I_MUL,
        &GROUP_NON_UNIFORM_BROADCAST, &GROUP_NON_UNIFORM_ROTATE_KHR, &GROUP_NON_UNIFORM_SHUFFLE,
        &GROUP_NON_UNIFORM_SHUFFLE_DOWN, &GROUP_NON_UNIFORM_SHUFFLE_UP, &GROUP_NON_UNIFORM_SHUFFLE_XOR,
    ]
};

/// MLIR keeps these, although their instructions are pure.
static KEPT_BY_MLIR: &[&OpDef] = &[
    &spirv::CONVERT_PTR_TO_U,
    &spirv::CONVERT_U_TO_PTR,
    &spirv::INTEL_CONVERT_BF16_TO_F,
    &spirv::INTEL_CONVERT_F_TO_BF16,
    &spirv::INTEL_ROUND_F_TO_TF32,
];

#[inline]
pub(super) fn is_pure(def: &'static OpDef) -> bool {
    static ROWS: LazyLock<RowMap<()>> = LazyLock::new(|| {
        let is_removable = |&def: &&'static OpDef| {
            def.name.starts_with("spirv.")
                && !def.has_any(Traits::SYMBOL)
                && !KEPT_BY_MLIR.contains(&def)
                && has_pure_instruction(def)
        };
        let pure = ops::all().filter(is_removable).chain(ALSO_PURE_IN_MLIR.iter().copied());
        pure.map(|def| (def, ())).collect()
    });
    ROWS.get(def).is_some() || def.has_any(Traits::DERIVED) && has_pure_instruction(def)
}

fn has_pure_instruction(def: &'static OpDef) -> bool {
    counterpart(def).is_some_and(|it| it.instruction.properties.contains(Properties::PURE))
}

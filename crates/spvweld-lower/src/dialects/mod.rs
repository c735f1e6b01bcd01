//! The rules, a module for each source dialect.

mod affine;
mod arith;
mod cf;
mod dispatch;
mod func;
mod gpu;
mod index;
mod math;
mod memref;
mod scf;
mod ub;
mod vector;

use spvweld_ir::{OpDef, OpId};

use crate::lowering::Lowering;
use crate::refusal::Lowered;
pub(crate) use gpu::{KernelFacts, lower_gpu_modules, lower_kernel_modules, workgroup_size};
pub(crate) use memref::{Views, hand_on};

/// Lowers one op at the end of the current block. If it refuses, what it emitted is dropped.
pub(crate) type Rule = fn(&mut Lowering<'_>, OpId) -> Lowered;
type Rules = &'static [(&'static OpDef, Rule)];

pub(crate) struct Dialect {
    pub(crate) name: &'static str,
    pub(crate) rules: &'static [Rules],
}

pub(crate) static AFFINE: Dialect = Dialect { name: "affine", rules: &[affine::RULES] };
pub(crate) static ARITH: Dialect =
    Dialect { name: "arith", rules: &[arith::RULES, arith::CAST_RULES] };
pub(crate) static CF: Dialect = Dialect { name: "cf", rules: &[cf::RULES] };
pub(crate) static FUNC: Dialect = Dialect { name: "func", rules: &[func::RULES] };
pub(crate) static GPU: Dialect = Dialect { name: "gpu", rules: &[gpu::RULES, gpu::MATRIX_RULES] };
pub(crate) static INDEX: Dialect = Dialect { name: "index", rules: &[index::RULES] };
pub(crate) static MATH: Dialect = Dialect { name: "math", rules: &[math::RULES] };
pub(crate) static MEMREF: Dialect = Dialect { name: "memref", rules: &[memref::RULES] };
pub(crate) static SCF: Dialect = Dialect { name: "scf", rules: &[scf::RULES] };
pub(crate) static UB: Dialect = Dialect { name: "ub", rules: &[ub::RULES] };
pub(crate) static VECTOR: Dialect = Dialect { name: "vector", rules: &[vector::RULES] };

/// Whether each lane of a result of the row `def` depends only on that lane of the operands.
pub(crate) fn is_elementwise(def: &'static OpDef) -> bool {
    use spvweld_ir::ops::{arith, gpu, vector};
    let others = [
        &vector::FMA,
        &gpu::SUBGROUP_REDUCE,
        &gpu::SHUFFLE,
        &gpu::ROTATE,
        &gpu::SUBGROUP_BROADCAST,
    ];
    matches!(def.dialect(), "arith" | "math") && def != &arith::CONSTANT || others.contains(&def)
}

/// What every rule is written with.
mod prelude {
    pub(super) use spvweld_ir::attributes::enums;
    pub(super) use spvweld_ir::ops::spirv;
    pub(super) use spvweld_ir::{Attribute, OpDef, OpId, Type, TypeKind, ValueId};
    pub(super) use spvweld_spec::spirv::Capability;

    pub(super) use super::Rules;
    pub(super) use crate::lowering::{
        Guard, Index, Lane, Library, Lowering, Sign, Test, Values, lanes_in, pieces_of, with_enum,
    };
    pub(super) use crate::refusal::{Lowered, refuse};
    pub(super) use crate::types::{Number, scalar_width};
}

//! Reductions over a subgroup or a workgroup.

use spvweld_ir::attributes::kernel_enums::Reduction;
use spvweld_ir::ops::arith;
use spvweld_spec::spirv::{BuiltIn, GroupOperation, MemorySemantics, Scope, StorageClass};

use super::builtins::{known_workgroup_size, position_type};
use super::exchanges::by_scalars_in_opencl;
use crate::dialects::arith::{Pair, combine};
use crate::dialects::prelude::*;

/// The ways to do one reduction.
struct Method {
    /// Combines two values.
    arithmetic: &'static OpDef,
    /// For invocations that all take part.
    uniform: Option<&'static OpDef>,
    non_uniform: &'static OpDef,
    sign: Sign,
}

#[rustfmt::skip]
fn method(reduction: Reduction, number: Number) -> Method {
    use {Reduction::*, Sign::*, spirv::*};
    let (arithmetic, uniform, non_uniform, sign) = match reduction {
        Add if number.is_float() => (&arith::ADDF, Some(&GROUP_F_ADD), &GROUP_NON_UNIFORM_F_ADD, Either),
        Mul if number.is_float() => (&arith::MULF, Some(&KHR_GROUP_F_MUL), &GROUP_NON_UNIFORM_F_MUL, Either),
        Add => (&arith::ADDI, Some(&GROUP_I_ADD), &GROUP_NON_UNIFORM_I_ADD, Either),
        Mul => (&arith::MULI, Some(&KHR_GROUP_I_MUL), &GROUP_NON_UNIFORM_I_MUL, Either),
        MinUI => (&arith::MINUI, Some(&GROUP_U_MIN), &GROUP_NON_UNIFORM_U_MIN, Unsigned),
        MaxUI => (&arith::MAXUI, Some(&GROUP_U_MAX), &GROUP_NON_UNIFORM_U_MAX, Unsigned),
        MinSI => (&arith::MINSI, Some(&GROUP_S_MIN), &GROUP_NON_UNIFORM_S_MIN, Signed),
        MaxSI => (&arith::MAXSI, Some(&GROUP_S_MAX), &GROUP_NON_UNIFORM_S_MAX, Signed),
        MinNumF => (&arith::MINNUMF, Some(&GROUP_F_MIN), &GROUP_NON_UNIFORM_F_MIN, Either),
        MaxNumF => (&arith::MAXNUMF, Some(&GROUP_F_MAX), &GROUP_NON_UNIFORM_F_MAX, Either),
        MinimumF => (&arith::MINIMUMF, Some(&GROUP_F_MIN), &GROUP_NON_UNIFORM_F_MIN, Either),
        MaximumF => (&arith::MAXIMUMF, Some(&GROUP_F_MAX), &GROUP_NON_UNIFORM_F_MAX, Either),
        And => (&arith::ANDI, None, &GROUP_NON_UNIFORM_BITWISE_AND, Either),
        Or => (&arith::ORI, None, &GROUP_NON_UNIFORM_BITWISE_OR, Either),
        Xor => (&arith::XORI, None, &GROUP_NON_UNIFORM_BITWISE_XOR, Either),
    };
    Method { arithmetic, uniform, non_uniform, sign }
}

/// The `arith` op that combines two values as the `reduction` does.
pub(in crate::dialects) fn arithmetic_of(reduction: Reduction, number: Number) -> &'static OpDef {
    method(reduction, number).arithmetic
}

/// The invocations that a reduction is over.
#[derive(Clone, Copy)]
struct Group {
    scope: Scope,
    is_uniform: bool,
    cluster_size: Option<i64>,
}

impl Group {
    fn of(l: &Lowering<'_>, op: OpId, scope: Scope) -> Group {
        let op = l.op(op);
        Group {
            scope,
            is_uniform: scope == Scope::Workgroup || op.attribute("uniform").is_some(),
            cluster_size: op.integer("cluster_size"),
        }
    }

    fn reduce(
        self,
        l: &mut Lowering<'_>,
        reduction: Reduction,
        number: Number,
        value: ValueId,
    ) -> Lowered<ValueId> {
        let method = method(reduction, number);
        if number.is_float() {
            let result = self.reduce_floats(l, reduction, &method, value)?;
            return l.round(number, result);
        }
        let extended = match self.uniform_instruction(l, &method) {
            // The OpenCL environment has these for no integer of less than 32 bits.
            Some(_) => l.promote(number, value, method.sign),
            None => l.extend(number, value, method.sign),
        };
        let result = self.emit(l, &method, extended)?;
        Ok(l.truncate(number, result))
    }

    /// `minimumf` must give a NaN if any value is one, and `minnumf` only if all are. No instruction
    /// promises either, so a second reduction decides whether the result is a NaN.
    fn reduce_floats(
        self,
        l: &mut Lowering<'_>,
        reduction: Reduction,
        method: &Method,
        mut value: ValueId,
    ) -> Lowered<ValueId> {
        let (any_or_all, in_place_of_nan) = match reduction {
            Reduction::MinimumF | Reduction::MaximumF => (Reduction::MaxUI, None),
            Reduction::MinNumF => (Reduction::MinUI, Some(f64::INFINITY)),
            Reduction::MaxNumF => (Reduction::MinUI, Some(f64::NEG_INFINITY)),
            _ => return self.emit(l, method, value),
        };
        let (ty, is_nan) = (l.type_of(value), l.apply(&spirv::IS_NAN, &[value]));
        // `OpGroupFMin` need not pass over a NaN, and on PoCL it does not.
        if let Some(identity) = in_place_of_nan {
            let identity = l.float(ty, identity);
            value = l.select(is_nan, identity, value);
        }
        let result = self.emit(l, method, value)?;
        let bools = Number { source: Type::I1, ty: l.type_of(is_nan) };
        let gives_nan = self.reduce(l, any_or_all, bools, is_nan)?;
        let nan = l.float(ty, f64::NAN);
        Ok(l.select(gives_nan, nan, result))
    }

    /// The instruction for invocations that all take part, if they do and the target has it.
    fn uniform_instruction(self, l: &Lowering<'_>, method: &Method) -> Option<&'static OpDef> {
        let environment = l.environment();
        let may_be_uniform =
            self.is_uniform && self.cluster_size.is_none() && environment.is_opencl();
        method.uniform.filter(|&def| may_be_uniform && environment.require_op(def).is_ok())
    }

    /// Whether a reduction over a workgroup is best done by one instruction. Only OpenCL has any:
    /// the `OpGroupNonUniform` ones are for subgroups alone.
    fn has_instruction(self, l: &Lowering<'_>, reduction: Reduction, number: Number) -> bool {
        // A named target may have the extension for products, but few of its devices do.
        let optional = &l.environment().target.only_with_extension;
        let is_rare =
            reduction == Reduction::Mul && optional.contains(Capability::GroupUniformArithmeticKHR);
        self.uniform_instruction(l, &method(reduction, number)).is_some()
            && !(is_rare && known_workgroup_size(l).is_ok())
    }

    fn emit(self, l: &mut Lowering<'_>, method: &Method, value: ValueId) -> Lowered<ValueId> {
        let (environment, uniform) = (l.environment(), self.uniform_instruction(l, method));
        let (operation, capability) = match self.cluster_size {
            Some(_) => (GroupOperation::ClusteredReduce, Capability::GroupNonUniformClustered),
            None => (GroupOperation::Reduce, Capability::GroupNonUniformArithmetic),
        };
        if uniform.is_none() {
            environment.require("it", capability)?;
            environment.require_op(method.non_uniform)?;
        }
        let cluster_size = self.cluster_size.map(|size| l.integer(Type::I32, size));
        Ok(by_scalars_in_opencl(l, value, |l, value| {
            let op = l.out.op(uniform.unwrap_or(method.non_uniform));
            let op = op.operands([value]).operands(cluster_size);
            let op = with_enum(op, "execution_scope", &enums::SCOPE, self.scope as u32);
            let op = with_enum(op, "group_operation", &enums::GROUP_OPERATION, operation as u32);
            l.out.add_value(op.result(l.type_of(value)))
        }))
    }
}

/// The least of an unsigned `i32` over the active lanes.
pub(super) fn least_in_subgroup(l: &mut Lowering<'_>, value: ValueId) -> Lowered<ValueId> {
    let group = Group { scope: Scope::Subgroup, is_uniform: false, cluster_size: None };
    group.reduce(l, Reduction::MinUI, Number { source: Type::I32, ty: Type::I32 }, value)
}

pub(super) fn lower_subgroup(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    if l.op(op).integer("cluster_stride").is_some_and(|stride| stride != 1) {
        refuse!("a SPIR-V cluster is lanes in a row, so its stride is 1");
    }
    let (number, value) = (l.types.number(l.op(op).result_type())?, l.operand(op, 0)?);
    let reduction = l.op(op).attribute("op").and_then(Reduction::of).expect("a verified reduction");
    let result = Group::of(l, op, Scope::Subgroup).reduce(l, reduction, number, value)?;
    l.give(op, &[result])
}

/// Vulkan has no instruction over a whole workgroup, and no client has one for any body.
pub(super) fn lower_workgroup(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    if l.kernels.divergent_reductions.contains(&op) {
        refuse!(
            "all invocations of a workgroup have to reach it together, and here only some may; \
             move it out of the branch or loop, or write `uniform` if all or none do reach it"
        );
    }
    let (number, value) = (l.types.number(l.op(op).result_type())?, l.operand(op, 0)?);
    let group = Group::of(l, op, Scope::Workgroup);
    let result = match l.op(op).attribute("op").and_then(Reduction::of) {
        Some(reduction) if group.has_instruction(l, reduction, number) => {
            group.reduce(l, reduction, number, value)?
        }
        Some(reduction) => reduce_in_memory(l, value, |l, lhs, rhs| {
            combine(
                l,
                method(reduction, number).arithmetic,
                Pair { number, lhs, rhs, may_be_nan: true },
            )
        })?,
        None => reduce_in_memory(l, value, |l, lhs, rhs| {
            let blocks: Vec<_> = l.op(op).blocks().collect();
            let [body] = *blocks else { refuse!("its body has to be one block") };
            let results = crate::dialects::scf::inline(l, body, &[lhs, rhs])?;
            match *results {
                [result] if l.type_of(result) == number.ty => Ok(result),
                _ => refuse!("its body has to yield one value like those that it takes"),
            }
        })?,
    };
    l.give(op, &[result])
}

/// Each invocation puts its `value` in an array that the workgroup shares. In each round, half as
/// many as before combine their entry with the next that is left, until the first has it all.
fn reduce_in_memory(
    l: &mut Lowering<'_>,
    value: ValueId,
    mut combine: impl FnMut(&mut Lowering<'_>, ValueId, ValueId) -> Lowered<ValueId>,
) -> Lowered<ValueId> {
    let size = known_workgroup_size(l)?
        .into_iter()
        .try_fold(1u32, |all, size| all.checked_mul(size as u32));
    let Some(count @ 1..=0x4000_0000) = size else { refuse!("no workgroup has that size") };
    let (element, class) = (l.type_of(value), StorageClass::Workgroup);
    let own = l.builtin(BuiltIn::LocalInvocationIndex, position_type(l)?)?;
    let array = Type::new(TypeKind::Array { count, element, stride: 0 });
    let array = l.workgroup_variable(Type::pointer(array, class));
    let entry = |l: &mut Lowering<'_>, index| {
        l.out.value(&spirv::ACCESS_CHAIN, &[array, index], Type::pointer(element, class))
    };
    let own_entry = entry(l, own);
    l.store(own_entry, value);
    l.barrier(MemorySemantics::WORKGROUP_MEMORY);

    let test = |l: &mut Lowering<'_>, distance: &[ValueId]| {
        let goes_on = l.apply_integer(&spirv::U_LESS_THAN, distance[0], count.into());
        Ok(Test { goes_on, values: distance.into() })
    };
    let round = |l: &mut Lowering<'_>, distance: &[ValueId]| {
        let doubled = l.apply_integer(&spirv::I_MUL, distance[0], 2);
        let place = l.apply(&spirv::U_MOD, &[own, doubled]);
        let is_left = l.apply_integer(&spirv::I_EQUAL, place, 0);
        let partner = l.apply(&spirv::I_ADD, &[own, distance[0]]);
        let has_partner = l.apply_integer(&spirv::U_LESS_THAN, partner, count.into());
        let takes_part = l.apply(&spirv::LOGICAL_AND, &[is_left, has_partner]);
        l.choose(takes_part, 1, &[], |l, _| {
            let partner_entry = entry(l, partner);
            let (lhs, rhs) = (l.load(own_entry), l.load(partner_entry));
            let combined = combine(l, lhs, rhs)?;
            l.store(own_entry, combined);
            Ok(Values::new())
        })?;
        l.barrier(MemorySemantics::WORKGROUP_MEMORY);
        Ok(Values::from_slice(&[doubled]))
    };
    let first_distance = l.integer(l.type_of(own), 1);
    l.repeat(&[first_distance], &[], test, round)?;

    let first = l.integer(Type::I32, 0);
    let first_entry = entry(l, first);
    let result = l.load(first_entry);
    // In a loop, the array is written again as soon as one invocation gets ahead.
    l.barrier(MemorySemantics::WORKGROUP_MEMORY);
    Ok(result)
}

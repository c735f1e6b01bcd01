//! Values that go from one lane of a subgroup to another.

use spvweld_ir::attributes::kernel_enums::ShuffleMode;
use spvweld_spec::spirv::{BuiltIn, Scope};

use crate::dialects::prelude::*;
use crate::refusal::lacks;

/// Emits a subgroup instruction whose result is like its first operand.
fn in_subgroup(
    l: &mut Lowering<'_>,
    def: &'static OpDef,
    operands: &[ValueId],
) -> Lowered<ValueId> {
    l.environment().require_op(def)?;
    Ok(by_scalars_in_opencl(l, operands[0], |l, value| {
        let op = l.out.op(def).operands([value]).operands(operands[1..].iter().copied());
        let op = with_enum(op, "execution_scope", &enums::SCOPE, Scope::Subgroup as u32);
        l.out.add_value(op.result(l.type_of(value)))
    }))
}

/// The OpenCL environment has its reductions and shuffles only for scalars.
pub(super) fn by_scalars_in_opencl(
    l: &mut Lowering<'_>,
    value: ValueId,
    emit: impl Fn(&mut Lowering<'_>, ValueId) -> ValueId,
) -> ValueId {
    if l.environment().is_opencl() { l.map_lanes(value, emit) } else { emit(l, value) }
}

fn lane(l: &mut Lowering<'_>) -> Lowered<ValueId> {
    l.builtin(BuiltIn::SubgroupLocalInvocationId, Type::I32)
}

/// Whether `width` is known to take in the whole subgroup.
fn is_whole_subgroup(l: &Lowering<'_>, width: ValueId) -> Lowered<bool> {
    let Some(width) = l.body().constant_integer(width) else { return Ok(false) };
    let (environment, requested) = (l.environment(), &l.kernels.subgroup_sizes);
    if let Some(limit) = environment.target.limits.subgroup_size
        && width > limit.into()
        && requested.iter().all(|&size| width > size)
    {
        return Err(lacks(
            format_args!("a width of {width}"),
            format_args!("a `subgroup_size` above {limit}"),
        ));
    }
    Ok(environment.exact_subgroup_size == Some(width) && requested.iter().all(|&it| it == width))
}

/// The result is valid where this lane and the one that it reads are both below `width`.
pub(super) fn lower_shuffle(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let [value, offset, width] = [l.operand(op, 0)?, l.operand(op, 1)?, l.operand(op, 2)?];
    let mode = l.op(op).attribute("mode").and_then(ShuffleMode::of).expect("a verified mode");
    let (def, to_source) = match mode {
        ShuffleMode::Xor => (&spirv::GROUP_NON_UNIFORM_SHUFFLE_XOR, Some(&spirv::BITWISE_XOR)),
        ShuffleMode::Down => (&spirv::GROUP_NON_UNIFORM_SHUFFLE_DOWN, Some(&spirv::I_ADD)),
        ShuffleMode::Up => (&spirv::GROUP_NON_UNIFORM_SHUFFLE_UP, Some(&spirv::I_SUB)),
        ShuffleMode::Index => (&spirv::GROUP_NON_UNIFORM_SHUFFLE, None),
    };
    let is_whole = is_whole_subgroup(l, width)?;
    let result = in_subgroup(l, def, &[value, offset])?;
    if is_whole && matches!(mode, ShuffleMode::Xor | ShuffleMode::Index) {
        let valid = l.integer(Type::I1, 1);
        return l.give(op, &[result, valid]);
    }
    let lane = lane(l)?;
    let source = to_source.map_or(offset, |def| l.apply(def, &[lane, offset]));
    let mut valid = l.apply(&spirv::U_LESS_THAN, &[source, width]);
    if !is_whole {
        let takes_part = l.apply(&spirv::U_LESS_THAN, &[lane, width]);
        valid = l.apply(&spirv::LOGICAL_AND, &[takes_part, valid]);
    }
    l.give(op, &[result, valid])
}

pub(super) fn lower_rotation(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let value = l.operand(op, 0)?;
    let [offset, width] =
        ["offset", "width"].map(|name| l.integer(Type::I32, l.op(op).integer(name).unwrap_or(0)));
    let is_whole = is_whole_subgroup(l, width)?;
    let result = in_subgroup(l, &spirv::GROUP_NON_UNIFORM_ROTATE_KHR, &[value, offset, width])?;
    let valid = if is_whole {
        l.integer(Type::I1, 1)
    } else {
        let lane = lane(l)?;
        l.apply(&spirv::U_LESS_THAN, &[lane, width])
    };
    l.give(op, &[result, valid])
}

/// A shuffle, since a broadcast needs a constant lane before SPIR-V 1.5.
pub(super) fn lower_broadcast(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    l.types.bits(l.op(op).result_type())?;
    let mut operands = l.operands_from(op, 0)?;
    if operands.len() == 1 {
        let own = lane(l)?;
        operands.push(super::reductions::least_in_subgroup(l, own)?);
    }
    let result = in_subgroup(l, &spirv::GROUP_NON_UNIFORM_SHUFFLE, &operands)?;
    l.give(op, &[result])
}

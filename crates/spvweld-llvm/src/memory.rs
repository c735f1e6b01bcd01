//! Variables, loads, stores, atomics and the computing of pointers.

use spvweld_ir::ops::llvm::{self, *};
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, NewOp, OpDef, Type, ValueId};
use spvweld_spec::spirv::MemoryAccess;

use crate::emit::keyword;
use crate::pointers::boolean_lane;
use crate::{Lowered, Lowering, SourceOp, decorations};

fn pointee(l: &mut Lowering<'_>, pointer: Type) -> Lowered<Type> {
    l.types.convert(pointer.pointee().ok_or("the type of its pointer is not known")?)
}

pub(crate) fn variable(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let element = Attribute::Type(pointee(l, l.op(source).result_type())?);
    let start = l.builder.body[l.builder.block].ops.len();
    let count = l.i32(1);
    let mut alloca = l.new_op(&ALLOCA, &[count]).attribute("elem_type", element);
    let pointee = l.op(source).result_type().pointee();
    if let Some((bytes, pointee)) = decorations::alignment(l.op(source))?.zip(pointee) {
        alloca.set("alignment", l.types.alignment_of_variable(pointee, bytes)?);
    }
    let pointer = l.builder.add_value(alloca.result(source.ty));
    // In a loop it would take more of the stack on every turn.
    if l.may_repeat {
        l.hoisted.extend(l.builder.body[l.builder.block].ops.drain(start..));
    }
    if let Some(&initializer) = source.operands.first() {
        l.builder.add(l.new_op(&STORE, &[initializer, pointer]));
    }
    Ok(Some(pointer))
}

/// The names of the attributes that hold the flags and the alignment of an access.
type Access = [&'static str; 2];
const ONLY_ACCESS: Access = ["memory_access", "alignment"];
const SOURCE_ACCESS: Access = ["source_memory_access", "source_alignment"];

/// For an access through the operand at `position`. The other flags are about what other
/// invocations see, and there are none.
fn with_access(
    l: &Lowering<'_>,
    source: &SourceOp,
    position: usize,
    [flags, alignment]: Access,
    mut op: NewOp,
) -> NewOp {
    let mut flags = MemoryAccess::from_bits_retain(l.op(source).enumerant(flags).unwrap_or(0));
    if l.volatile.may_be(l.op(source).operand_type(position)) {
        flags |= MemoryAccess::VOLATILE;
    }
    for (flag, name) in
        [(MemoryAccess::VOLATILE, "volatile_"), (MemoryAccess::NONTEMPORAL, "nontemporal")]
    {
        if flags.contains(flag) {
            op.set(name, Attribute::Unit);
        }
    }
    let is_misaligned = l.misaligned.may_be(l.builder.body, l.op(source).operands[position]);
    let written = l.op(source).integer(alignment).filter(|&bytes| bytes > 0);
    if let Some(bytes) = is_misaligned.then_some(1).or(written) {
        op.set("alignment", Attribute::integer(bytes, Type::I64));
    }
    op
}

/// How many of the first operands of an op are pointers that it only loads or stores through.
pub(crate) fn accessed_operands(def: &'static OpDef) -> usize {
    match def {
        _ if def == &spirv::LOAD || def == &spirv::STORE => 1,
        _ if def == &spirv::COPY_MEMORY => 2,
        _ => 0,
    }
}

/// Loads the `ty` that the operand at `position` points to.
fn load_value(
    l: &mut Lowering<'_>,
    source: &SourceOp,
    position: usize,
    access: Access,
    ty: Type,
) -> ValueId {
    let load = l.new_op(&LOAD, &[source.operands[position]]).result(ty);
    l.builder.add_value(with_access(l, source, position, access, load))
}

/// The same, also if it is a lane of a vector of booleans.
fn load_part(
    l: &mut Lowering<'_>,
    source: &SourceOp,
    position: usize,
    access: Access,
    ty: Type,
) -> Lowered<ValueId> {
    let Some((vector, lane)) = boolean_lane(l.builder.body, source.operands[position]) else {
        return Ok(load_value(l, source, position, access, ty));
    };
    let operands = [load_value(l, source, position, access, vector), l.operand(lane)?];
    Ok(l.value(&EXTRACT_ELEMENT, &operands, ty))
}

pub(crate) fn load(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    load_part(l, source, 0, ONLY_ACCESS, source.ty).map(Some)
}

pub(crate) fn store(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    store_value(l, source, source.operands[1])
}

fn store_value(
    l: &mut Lowering<'_>,
    source: &SourceOp,
    mut value: ValueId,
) -> Lowered<Option<ValueId>> {
    if let Some((vector, lane)) = boolean_lane(l.builder.body, source.operands[0]) {
        let operands = [value, load_value(l, source, 0, ONLY_ACCESS, vector), l.operand(lane)?];
        value = l.value(&INSERT_ELEMENT, &operands, vector);
    }
    let store = l.new_op(&STORE, &[value, source.operands[0]]);
    l.builder.add(with_access(l, source, 0, ONLY_ACCESS, store));
    Ok(None)
}

/// One set of flags holds for both sides.
pub(crate) fn copy(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let ty = pointee(l, l.op(source).operand_type(1))?;
    let has_own = l.op(source).attribute(SOURCE_ACCESS[0]).is_some();
    let value = load_part(l, source, 1, if has_own { SOURCE_ACCESS } else { ONLY_ACCESS }, ty)?;
    store_value(l, source, value)
}

/// LLVM's first index steps over whole pointees, and an index into a struct is a literal. A chain to
/// a lane of a vector of booleans ends at the vector.
pub(crate) fn access_chain(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let base = l.op(source).operand_type(0);
    let element = Attribute::Type(pointee(l, base)?);
    let (first, rest) = match source.operands[1..] {
        [] => return Ok(Some(source.operands[0])),
        [step, ref rest @ ..] if source.def != &spirv::ACCESS_CHAIN => (step, rest),
        [model, ..] => (l.number_like(model, 0.0), &source.operands[1..]),
    };
    let mut op = l.new_op(&GET_ELEMENT_PTR, &[source.operands[0], first]);
    let (mut indices, mut ty) = (vec![DYNAMIC_INDEX], base.pointee());
    let ends_early = boolean_lane(l.builder.body, l.op(source).result()).is_some();
    for &index in &rest[..rest.len() - usize::from(ends_early)] {
        let member = ty.and_then(Type::as_struct).and(l.builder.body.constant_integer(index));
        indices.push(member.map_or(DYNAMIC_INDEX, |member| Attribute::i32(member as u32)));
        op.operands.extend(member.is_none().then_some(index));
        ty = ty.and_then(|ty| ty.member(member.unwrap_or(0) as u32));
    }
    let op = op.attribute("indices", Attribute::array(indices)).attribute("elem_type", element);
    Ok(l.finish(op, source.ty))
}

/// A cast that keeps the bits. LLVM's pointers differ only in their address space.
pub(crate) fn reinterpret(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let (value, op) = (source.operands[0], l.op(source));
    let is_pointer = [op.operand_type(0), op.result_type()].map(|ty| ty.pointee().is_some());
    Ok(Some(match is_pointer {
        [false, false] => return Ok(l.reuse(source, &BITCAST)),
        [true, true] if l.type_of(value) == source.ty => value,
        [true, true] => l.value(&ADDRSPACECAST, &[value], source.ty),
        _ => return Err("only one of its types is a pointer".into()),
    }))
}

/// Every atomic is sequentially consistent, which is at least what it asked for.
pub(crate) fn atomic_update(
    l: &mut Lowering<'_>,
    source: &SourceOp,
    kind: &'static str,
) -> ValueId {
    let value = source.operands.get(1).copied().unwrap_or_else(|| l.bits(1, source.ty));
    let op = l.new_op(&ATOMIC_RMW, &[source.operands[0], value]).attribute("bin_op", keyword(kind));
    l.builder.add_value(op.result(source.ty))
}

pub(crate) fn compare_exchange(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let outcome = l.value(&CMPXCHG, &[x[0], x[2], x[1]], llvm::structure(&[ty, Type::I1], false));
    l.member(outcome, &[0], ty)
}

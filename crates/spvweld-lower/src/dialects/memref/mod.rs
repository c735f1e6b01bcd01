//! Memory: allocation, and casts between views of it.
//!
//! A memref is lowered to the pointer that its memory was declared with. Its own type gives only
//! the strides and the offset, so a cast that keeps the memory needs no instruction. An offset that
//! is known only at run time is part of the pointer, which only OpenCL's pointers allow.

mod access;
mod atomics;

use spvweld_ir::ops::memref::*;
use spvweld_spec::spirv::StorageClass;

use super::prelude::*;
use crate::types::Strides;
pub(super) use access::decode;

pub(super) static RULES: Rules = &[
    (&ALLOC, lower_allocation),
    (&ALLOCA, lower_allocation),
    (&DEALLOC, lower_deallocation),
    (&LOAD, access::lower_load),
    (&STORE, access::lower_store),
    (&ATOMIC_RMW, atomics::lower),
    (&DIM, lower_dimension),
    (&CAST, lower_cast),
    (&REINTERPRET_CAST, lower_reinterpretation),
    (&MEMORY_SPACE_CAST, lower_space_cast),
    (&EXTRACT_ALIGNED_POINTER_AS_INDEX, lower_address),
];

/// The pointer to the memory of `memref`.
fn memory_of(l: &mut Lowering<'_>, memref: ValueId) -> Lowered<ValueId> {
    l.lowered(memref).map_or_else(|| l.value(memref), Ok)
}

fn class_of(l: &Lowering<'_>, pointer: ValueId) -> StorageClass {
    l.type_of(pointer).as_pointer().expect("a lowered memref is a pointer").1
}

/// The type of a variable for `memref`, of the class `Workgroup` or `Function`.
pub(super) fn variable_type(l: &Lowering<'_>, memref: Type, class: StorageClass) -> Lowered<Type> {
    let strides = Strides::of(memref)?;
    if memref.element_count().is_none()
        || strides.offset.is_none()
        || strides.strides.contains(&None)
    {
        refuse!("a variable needs a fixed size, and `{memref}` has none");
    }
    l.types.pointer(memref, class)
}

pub(super) fn allocate(l: &mut Lowering<'_>, pointer: Type) -> ValueId {
    match pointer.as_pointer().expect("the type of a variable") {
        (_, StorageClass::Workgroup) => l.workgroup_variable(pointer),
        (pointee, _) => l.variable(pointee),
    }
}

fn lower_allocation(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (memref, is_on_stack) = (l.op(op).result_type(), l.op(op).is(&ALLOCA));
    let class = match l.types.storage_class(memref)? {
        class @ (StorageClass::Workgroup | StorageClass::Function) => class,
        _ if is_on_stack && l.is_for_kernels() => StorageClass::Function,
        class => {
            refuse!("only `Workgroup` and `Function` memory can be allocated, not `{class:?}`")
        }
    };
    let pointer = allocate(l, variable_type(l, memref, class)?);
    l.give(op, &[pointer])
}

fn lower_deallocation(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let memref = l.op(op).operand_type(0);
    match l.types.storage_class(memref)? {
        class @ (StorageClass::Workgroup | StorageClass::Function) => {
            variable_type(l, memref, class).map(drop)
        }
        class => refuse!("`{class:?}` memory is the host's to free"),
    }
}

fn lower_dimension(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (memref, axis) = (l.op(op).operand_type(0), l.op(op).operands[1]);
    let axis = l
        .body()
        .defining_op(axis)
        .filter(|it| it.is(&spvweld_ir::ops::arith::CONSTANT) || it.is(&spirv::CONSTANT));
    let size =
        axis.and_then(|axis| memref.as_shaped()?.0.get(axis.integer("value")? as usize)?.fixed());
    let Some(size) = size else {
        refuse!("a kernel is not told the sizes of a memref, so this one has to be in its type");
    };
    let size = l.integer(l.types.convert(Type::INDEX)?, size as i64);
    l.give(op, &[size])
}

/// Ends the rule of a cast whose result is the memory at `pointer`.
fn give_view(l: &mut Lowering<'_>, op: OpId, mut pointer: ValueId) -> Lowered {
    if !l.is_for_kernels() {
        // A later pass knows the result only by its type.
        let ty = l.types.convert(l.op(op).result_type())?;
        if ty != l.type_of(pointer) {
            pointer = l.cast_pointer(pointer, ty)?;
        }
    }
    l.give(op, &[pointer])
}

/// `pointer` moved on by `offset` elements of the result of `op`.
fn advance(l: &mut Lowering<'_>, op: OpId, pointer: ValueId, offset: ValueId) -> Lowered<ValueId> {
    let element = l.op(op).result_type().as_shaped().expect("a memref with strides").1;
    let (cell, class) = (l.types.cell(element, class_of(l, pointer))?, class_of(l, pointer));
    if l.body().constant_integer(offset) == Some(0) {
        return Ok(pointer);
    } else if !l.environment().is_opencl() || cell.is_packed() {
        refuse!("an offset has to be in the type, as no pointer here can start within an array");
    }
    let ty = Type::pointer(cell.stored, class);
    let first = if l.type_of(pointer) == ty { pointer } else { l.cast_pointer(pointer, ty)? };
    Ok(l.out.value(&spirv::IN_BOUNDS_PTR_ACCESS_CHAIN, &[first, offset], ty))
}

fn lower_cast(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let [from, to] = [l.op(op).operand_type(0), l.op(op).result_type()].map(Strides::of);
    let mut pointer = memory_of(l, l.op(op).operands[0])?;
    match (from?.offset, to?.offset) {
        (Some(offset), None) if offset != 0 => {
            let offset = l.integer(l.types.convert(Type::INDEX)?, offset);
            pointer = advance(l, op, pointer, offset)?;
        }
        (None, Some(offset)) if offset != 0 => {
            refuse!("the offset of its operand is already in the pointer")
        }
        _ => {}
    }
    give_view(l, op, pointer)
}

fn lower_reinterpretation(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let [from, to] = [l.op(op).operand_type(0), l.op(op).result_type()].map(Strides::of);
    if from?.offset.is_none() {
        refuse!("the offset of its operand is already in the pointer");
    }
    let mut pointer = memory_of(l, l.op(op).operands[0])?;
    if to?.offset.is_none() {
        let offset = match (l.op(op).slot("offset"), l.op(op).attribute("static_offsets")) {
            (&[offset], _) => l.value(offset)?,
            (_, Some(Attribute::DenseArray(offsets))) => {
                let offset = offsets.bits[0] as i64;
                l.integer(l.types.convert(Type::INDEX)?, offset)
            }
            _ => unreachable!("a verified cast has an offset"),
        };
        pointer = advance(l, op, pointer, offset)?;
    }
    give_view(l, op, pointer)
}

fn lower_space_cast(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    use StorageClass::{CrossWorkgroup, Function, Generic, Workgroup};
    let mut pointer = memory_of(l, l.op(op).operands[0])?;
    let (from, to) = (class_of(l, pointer), l.types.storage_class(l.op(op).result_type())?);
    if from != to {
        l.environment().require("a change of storage class", Capability::GenericPointer)?;
        if [from, to]
            .iter()
            .any(|it| !matches!(it, CrossWorkgroup | Function | Generic | Workgroup))
        {
            refuse!("no pointer goes from `{from:?}` to `{to:?}`");
        }
        let pointee = l.type_of(pointer).pointee().expect("a pointer");
        if from != Generic {
            pointer = l.out.value(
                &spirv::PTR_CAST_TO_GENERIC,
                &[pointer],
                Type::pointer(pointee, Generic),
            );
        }
        if to != Generic {
            pointer =
                l.out.value(&spirv::GENERIC_CAST_TO_PTR, &[pointer], Type::pointer(pointee, to));
        }
    }
    give_view(l, op, pointer)
}

fn lower_address(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    if Strides::of(l.op(op).operand_type(0))?.offset.is_none() {
        refuse!("the offset of its operand is already in the pointer");
    }
    let pointer = memory_of(l, l.op(op).operands[0])?;
    l.environment().require_op(&spirv::CONVERT_PTR_TO_U)?;
    let address = l.out.value(&spirv::CONVERT_PTR_TO_U, &[pointer], l.types.convert(Type::INDEX)?);
    l.give(op, &[address])
}

//! Memory: allocation, access and views.
//!
//! A memref is lowered to the pointer that its memory was declared with.

mod access;
mod atomics;
mod bytes;
mod elements;
mod views;

use spvweld_ir::ops::memref::*;
use spvweld_spec::spirv::StorageClass;

use super::prelude::*;
use crate::types::Strides;
pub(super) use access::decode;
pub(super) use bytes::retype_viewed_allocations;
pub(super) use elements::Elements;
pub(super) use views::{View, lower_type_cast};
pub(crate) use views::{Views, hand_on};

pub(super) static RULES: Rules = &[
    (&ALLOC, lower_allocation),
    (&ALLOCA, lower_allocation),
    (&DEALLOC, lower_deallocation),
    (&LOAD, elements::lower_load),
    (&STORE, elements::lower_store),
    (&COPY, elements::lower_copy),
    (&ATOMIC_RMW, atomics::lower),
    (&DIM, lower_dimension),
    (&CAST, views::lower_cast),
    (&ASSUME_ALIGNMENT, views::lower_cast),
    (&REINTERPRET_CAST, views::lower_reinterpretation),
    (&SUBVIEW, views::lower_subview),
    (&VIEW_OF_BYTES, bytes::lower_view),
    (&COLLAPSE_SHAPE, views::lower_collapse),
    (&EXPAND_SHAPE, views::lower_expansion),
    (&EXTRACT_STRIDED_METADATA, views::lower_metadata),
    (&MEMORY_SPACE_CAST, lower_space_cast),
    (&EXTRACT_ALIGNED_POINTER_AS_INDEX, lower_address),
];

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

/// Each invocation of a kernel gets memory of its own from an allocation, unless it asks for the
/// workgroup's. So the default space is private there, too.
fn allocated_class(l: &Lowering<'_>, memref: Type, is_on_stack: bool) -> Lowered<StorageClass> {
    use StorageClass::{CrossWorkgroup, Function, StorageBuffer, Workgroup};
    match l.types.storage_class(memref)? {
        class @ (Workgroup | Function) => Ok(class),
        class
            if l.is_for_kernels()
                && (is_on_stack || matches!(class, StorageBuffer | CrossWorkgroup)) =>
        {
            Ok(Function)
        }
        class => {
            refuse!("only `Workgroup` and `Function` memory can be allocated, not `{class:?}`")
        }
    }
}

fn lower_allocation(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let memref = l.op(op).result_type();
    let class = allocated_class(l, memref, l.op(op).is(&ALLOCA))?;
    let pointer = allocate(l, variable_type(l, memref, class)?);
    l.give(op, &[pointer])
}

fn lower_deallocation(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let memref = l.op(op).operand_type(0);
    let class = match l.lowered(l.op(op).operands[0]) {
        Some(memory) if l.is_for_kernels() => class_of(l, memory),
        _ => l.types.storage_class(memref)?,
    };
    match class {
        StorageClass::Workgroup | StorageClass::Function => {
            variable_type(l, memref, class).map(drop)
        }
        class => refuse!("`{class:?}` memory is the host's to free"),
    }
}

fn lower_dimension(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (memref, axis) = (l.op(op).operands[0], l.op(op).operands[1]);
    let written = l.body().defining_op(axis).filter(|it| it.is(&spvweld_ir::ops::arith::CONSTANT));
    let axis = match written.and_then(|it| it.integer("value")) {
        None => l.index(axis)?.known(),
        written => written,
    };
    let Some(axis) = axis else { refuse!("the dimension that it asks for has to be a constant") };
    let in_type =
        l.type_of(memref).as_shaped().and_then(|(shape, _)| shape.get(axis as usize)?.fixed());
    let size = match in_type {
        Some(size) => Index::constant(size as i64),
        None => View::with_sizes(l, memref)?.size(axis as usize)?,
    };
    let size = l.index_value(size);
    l.give(op, &[size])
}

fn lower_space_cast(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    use StorageClass::{CrossWorkgroup, Function, Generic, Workgroup};
    let mut view = View::of_source(l, op)?;
    let mut pointer = view.memory;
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
    view.memory = pointer;
    view.give(l, op)
}

fn lower_address(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let view = View::of_source(l, op)?;
    view.require_start()?;
    l.environment().require_op(&spirv::CONVERT_PTR_TO_U)?;
    let address =
        l.out.value(&spirv::CONVERT_PTR_TO_U, &[view.memory], l.types.convert(Type::INDEX)?);
    l.give(op, &[address])
}

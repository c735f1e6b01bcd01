//! `memref.view`, with which Linalg's promotion of tiles gives a type to an allocation of bytes.
//!
//! Vulkan cannot read memory as another type than it was declared with. So an allocation that is
//! only ever viewed as one type is declared with that type.

use rustc_hash::FxHashMap;
use spvweld_ir::Body;
use spvweld_ir::ops::memref::{ALLOC, ALLOCA, DEALLOC, VIEW_OF_BYTES};
use spvweld_ir::types::Dimension;

use super::View;
use crate::dialects::prelude::*;

/// The bytes that MLIR gives a scalar in memory.
fn size_of(element: Type) -> Option<u64> {
    let width = if element == Type::INDEX { 64 } else { element.width()? };
    Some(width.div_ceil(8).next_power_of_two().into())
}

/// Gives each allocation of bytes in `module` the element type of its views, if those all agree and
/// nothing else reads or writes it.
pub(in crate::dialects) fn retype_viewed_allocations(body: &mut Body, module: OpId) {
    let element_of = |view: Type| view.as_shaped().map(|(_, element)| element);
    let views = body.op(module).walk().filter(|op| op.is(&VIEW_OF_BYTES));
    let mut elements: FxHashMap<ValueId, Type> =
        views.filter_map(|op| Some((op.operands[0], element_of(op.result_type())?))).collect();
    elements.retain(|&bytes, _| {
        body.defining_op(bytes).is_some_and(|it| it.is(&ALLOC) || it.is(&ALLOCA))
    });
    if elements.is_empty() {
        return;
    }
    for op in body.op(module).walk().filter(|op| !op.is(&DEALLOC)) {
        let viewed_as = op.is(&VIEW_OF_BYTES).then(|| element_of(op.result_type())).flatten();
        for value in op.uses() {
            if elements.get(&value).copied() != viewed_as {
                elements.remove(&value);
            }
        }
    }
    for (bytes, element) in elements {
        let ty = body[bytes].ty;
        if let TypeKind::MemRef { layout: None, space, .. } = ty.kind()
            && let Some((count, size)) = ty.element_count().zip(size_of(element))
        {
            let (shape, space) =
                (Some([Dimension::Fixed(count.div_ceil(size))].into()), space.clone());
            body[bytes].ty = Type::new(TypeKind::MemRef { shape, element, layout: None, space });
        }
    }
}

pub(super) fn lower_view(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (source, ty) = (View::of(l, l.op(op).operands[0])?, l.op(op).result_type());
    let (shape, element) = ty.as_shaped().expect("a verified view has a rank");
    let Some(size) = size_of(element).filter(|_| source.element_type() == element) else {
        refuse!(
            "memory keeps the type that it is declared with, so the kernel has to allocate these \
             bytes itself and use them only through views of one scalar type"
        );
    };
    let shift = l.index(l.op(op).operands[1])?;
    let distance = match shift.known() {
        Some(known) if known % size as i64 != 0 => refuse!("no `{element}` starts at byte {known}"),
        Some(known) => Index::constant(known / size as i64),
        None => {
            let shift = l.index_value(shift);
            Index::variable(l.apply_integer(&spirv::U_DIV, shift, size as i64))
        }
    };
    let mut open = Values::from_slice(l.op(op).slot("sizes")).into_iter();
    let index = |size: &Dimension| match size.fixed() {
        Some(size) => Ok(Index::constant(size as i64)),
        None => l.index(open.next().expect("a verified view has each open size")),
    };
    let sizes: Vec<_> = shape.iter().map(index).collect::<Lowered<_>>()?;
    source.dense(l, distance, &sizes)?.give(l, op)
}

//! Whole elements of a view, of which a large vector takes several cells, and copies of views.

use spvweld_ir::ops::vector;
use spvweld_spec::spirv::StorageClass;

use super::access::{Element, load, store};
use super::{View, class_of};
use crate::dialects::prelude::*;
use crate::types::{Cell, ElementLayout};

/// The elements in the memory of one view, as one op accesses them.
#[derive(Clone, Copy)]
pub(in crate::dialects) struct Elements {
    op: OpId,
    memory: ValueId,
    class: StorageClass,
    pub(in crate::dialects) cell: Cell,
    layout: ElementLayout,
    /// The type of an element, once it is lowered.
    pub(in crate::dialects) ty: Type,
    /// The element to which the op's `alignment` applies, if any.
    aligned: Option<Index>,
}

impl Elements {
    pub(in crate::dialects) fn of(l: &Lowering<'_>, op: OpId, view: &View) -> Lowered<Elements> {
        let (element, class) = (view.element_type(), class_of(l, view.memory));
        let layout = l.types.element_layout(element)?;
        let (cell, ty) = (l.types.cell(layout.part, class)?, l.types.convert(element)?);
        Ok(Elements { op, memory: view.memory, class, cell, layout, ty, aligned: None })
    }

    /// The memref in the slot `memref` of `op`, and where the element is that its `indices` name.
    pub(in crate::dialects) fn named_by(
        l: &mut Lowering<'_>,
        op: OpId,
    ) -> Lowered<(View, Elements, Index)> {
        let memref = l.op(op).slot("memref")[0];
        let has_bounds = [&vector::TRANSFER_READ, &vector::TRANSFER_WRITE].contains(&l.op(op).def);
        let view = if has_bounds { View::with_sizes(l, memref)? } else { View::of(l, memref)? };
        let place = view.place(l, &Values::from_slice(l.op(op).slot("indices")))?;
        let elements = Elements { aligned: Some(place), ..Elements::of(l, op, &view)? };
        Ok((view, elements, place))
    }

    /// The cell with the number `cell` among those of the element at `place`.
    pub(super) fn cell_at(self, l: &mut Lowering<'_>, place: Index, cell: usize) -> Element {
        let (row, column) = (cell / self.layout.row_length, cell % self.layout.row_length);
        let first = l.index_product(place, Index::constant(self.layout.cells() as i64));
        let index = l.index_value(first.plus((row * self.layout.row_stride() + column) as i64));
        let is_aligned = self.aligned == Some(place) && cell == 0;
        Element { memory: self.memory, class: self.class, cell: self.cell, index, is_aligned }
    }

    /// The pointer to the element at `place`, or to the word that holds it.
    pub(in crate::dialects) fn pointer(self, l: &mut Lowering<'_>, place: Index) -> ValueId {
        let element = self.cell_at(l, place, 0);
        if self.cell.is_packed() { element.field(l, 0).word } else { element.pointer(l) }
    }

    fn cell_count(self) -> usize {
        self.layout.rows * self.layout.row_length
    }

    pub(in crate::dialects) fn load(self, l: &mut Lowering<'_>, place: Index) -> Lowered<ValueId> {
        l.spend(self.cell_count())?;
        let part = |cell| {
            let element = self.cell_at(l, place, cell);
            load(l, self.op, element)
        };
        let parts: Values = (0..self.cell_count()).map(part).collect::<Lowered<_>>()?;
        let lanes = lanes_in(self.cell.number.ty);
        match *parts {
            [only] => Ok(only),
            _ => l.build_lanes(self.ty, |l, lane| l.lane(parts[lane / lanes], lane % lanes)),
        }
    }

    pub(in crate::dialects) fn store(
        self,
        l: &mut Lowering<'_>,
        place: Index,
        value: ValueId,
    ) -> Lowered {
        l.spend(self.cell_count())?;
        let ty = self.cell.number.ty;
        (0..self.cell_count()).try_for_each(|cell| {
            let part = match self.cell_count() {
                1 => value,
                _ => l.build_lanes(ty, |l, lane| l.lane(value, cell * lanes_in(ty) + lane))?,
            };
            let element = self.cell_at(l, place, cell);
            store(l, self.op, element, part)
        })
    }
}

pub(super) fn lower_load(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (_, elements, place) = Elements::named_by(l, op)?;
    let value = elements.load(l, place)?;
    l.give(op, &[value])
}

pub(super) fn lower_store(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let value = l.operand(op, 0)?;
    let (_, elements, place) = Elements::named_by(l, op)?;
    elements.store(l, place, value)
}

/// One loop of a copy: how often it goes round, and the strides of the source and the target.
type CopyLoop = (Index, [Index; 2]);

pub(super) fn lower_copy(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (from, to) = (View::of_source(l, op)?, View::with_sizes(l, l.op(op).operands[1])?);
    if from.element_type() != to.element_type() {
        refuse!("the elements of `{}` and `{}` differ", from.ty, to.ty);
    }
    let mut loops = Vec::new();
    for dimension in 0..from.rank() {
        let size = from.size(dimension).or_else(|_| to.size(dimension))?;
        if size.known() != Some(1) {
            loops.push((size, [from.stride(dimension)?, to.stride(dimension)?]));
        }
    }
    if loops.len() > spvweld_diagnostics::limits::MAX_DECODED_NESTING as usize {
        refuse!("it has too many dimensions to give each a loop");
    }
    let sides = [Elements::of(l, op, &from)?, Elements::of(l, op, &to)?];
    copy(l, sides, [from.offset()?, to.offset()?], &loops)
}

fn copy(
    l: &mut Lowering<'_>,
    sides: [Elements; 2],
    places: [Index; 2],
    loops: &[CopyLoop],
) -> Lowered {
    let Some((&(size, strides), inner)) = loops.split_first() else {
        let value = sides[0].load(l, places[0])?;
        return sides[1].store(l, places[1], value);
    };
    let size = l.index_value(size);
    l.count_to(size, |l, count| {
        let places =
            [0, 1].map(|it| l.index_after(places[it], Index::variable(count), strides[it]));
        copy(l, sides, places, inner)
    })
}

//! Views of memory: subviews, reshapes and casts.
//!
//! A view makes no pointer. Its offset, sizes and strides are noted beside the pointer that its
//! memory was declared with, and each access adds them to its index. Only a memref that is handed
//! on, as to a function, has to be told by its pointer and its type alone. An offset that the type
//! leaves open is then part of the pointer, which only OpenCL's pointers allow.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spvweld_ir::Definition;
use spvweld_ir::ops::lists::entries;
use spvweld_ir::ops::memref::{VIEW_LISTS, kept_dimensions, reassociation};
use spvweld_ir::ops::newer;
use spvweld_passes::ENTRY_POINT_ABI;
use spvweld_spec::spirv::StorageClass;

use super::class_of;
use crate::dialects::prelude::*;
use crate::types::Strides;

/// One entry for each dimension, which is `None` where the kernel is not told it.
type Extents = SmallVec<[Option<Index>; 4]>;

/// Where the elements of a memref are, counted in elements from `memory`.
#[derive(Clone)]
pub(in crate::dialects) struct View {
    pub(super) ty: Type,
    pub(super) memory: ValueId,
    /// Whether the offset in the type counts from somewhere else than `memory`.
    pub(super) is_displaced: bool,
    offset: Option<Index>,
    sizes: Extents,
    strides: Extents,
}

#[derive(Default)]
pub(crate) struct Views {
    /// By memref of the source.
    known: FxHashMap<ValueId, View>,
    /// The sizes, strides and offsets that the source names and the kernel is not told.
    withheld: FxHashSet<ValueId>,
}

impl Views {
    /// Whether only [`hand_on`] can make a SPIR-V value for `value`.
    #[inline]
    pub(crate) fn has(&self, value: ValueId) -> bool {
        self.known.contains_key(&value) || self.withheld.contains(&value)
    }
}

const IDENTITY_LAYOUT: &str = "give the arguments fixed shapes and no layout";

impl View {
    pub(in crate::dialects) fn of(l: &mut Lowering<'_>, memref: ValueId) -> Lowered<View> {
        if let Some(view) = l.views.known.get(&memref) {
            return Ok(view.clone());
        }
        let ty = l.type_of(memref);
        if matches!(ty.kind(), TypeKind::Tensor { .. }) {
            refuse!("`{ty}` is not in memory; `mlir-opt --one-shot-bufferize` makes it a memref");
        }
        let memory = l.lowered(memref).map_or_else(|| l.value(memref), Ok)?;
        let mut view = View::by_type(ty, memory)?;
        if view.offset.is_none() && l.environment().is_opencl() {
            (view.is_displaced, view.offset) = (true, Some(Index::ZERO));
        }
        Ok(view)
    }

    /// The same, for an op that may need the sizes. If only the first size of a Vulkan kernel's
    /// argument is open, it follows from the size of the buffer that is bound.
    pub(in crate::dialects) fn with_sizes(l: &mut Lowering<'_>, memref: ValueId) -> Lowered<View> {
        let mut view = View::of(l, memref)?;
        if let Some(cells) = view.cells_in_each_row_of_buffer(l, memref) {
            let def = newer::named("spirv.ArrayLength").expect("an instruction of the grammar");
            let op = l.out.op(def).operands([view.memory]).result(Type::I32);
            let mut rows =
                l.out.add_value(op.attribute(def.form.attributes[0].name, Attribute::i32(0)));
            if cells > 1 {
                l.scaffold(rows);
                let cells = l.integer(Type::I32, cells.into());
                let operands = [rows, l.scaffold(cells)];
                rows = l.apply(&spirv::U_DIV, &operands);
            }
            l.scaffold(rows);
            let rows = l.convert_to(&spirv::U_CONVERT, rows, l.types.options.index);
            view.sizes[0] = Some(Index::variable(l.scaffold(rows)));
        }
        Ok(view)
    }

    /// How many cells each index of the first dimension takes, if `memref` is such an argument.
    /// Hosts pad buffers to whole words, so the size of a buffer of narrower cells tells nothing.
    fn cells_in_each_row_of_buffer(&self, l: &Lowering<'_>, memref: ValueId) -> Option<u32> {
        let (Some(None), Definition::Argument(block)) =
            (self.sizes.first(), l.body()[memref].definition)
        else {
            return None;
        };
        let kernel = l.body().owner(block).filter(|it| it.attribute(ENTRY_POINT_ABI).is_some())?;
        let is_bound = l.is_for_kernels()
            && l.environment().is_shader()
            && kernel.blocks().next() == Some(block)
            && class_of(l, self.memory) == StorageClass::StorageBuffer
            && matches!(self.ty.kind(), TypeKind::MemRef { layout: None, .. });
        let layout = l.types.element_layout(self.element_type()).ok().filter(|_| is_bound)?;
        let cell = l.types.cell(layout.part, StorageClass::StorageBuffer).ok()?;
        let cells = self.strides[0]?.known()?.checked_mul(layout.cells() as i64)?;
        u32::try_from(cells).ok().filter(|_| cell.bits >= 32)
    }

    fn by_type(ty: Type, memory: ValueId) -> Lowered<View> {
        let Strides { strides, offset } = Strides::of(ty)?;
        let shape = ty.as_shaped().expect("a memref with strides has a rank").0;
        Ok(View {
            ty,
            memory,
            is_displaced: false,
            offset: offset.map(Index::constant),
            sizes: shape.iter().map(|size| Some(Index::constant(size.fixed()? as i64))).collect(),
            strides: strides.into_iter().map(|stride| stride.map(Index::constant)).collect(),
        })
    }

    pub(in crate::dialects) fn rank(&self) -> usize {
        self.sizes.len()
    }

    pub(in crate::dialects) fn element_type(&self) -> Type {
        self.ty.as_shaped().expect("a memref with a rank").1
    }

    fn told(&self, what: &str, index: Option<Index>) -> Lowered<Index> {
        let ty = self.ty;
        match index {
            Some(index) => Ok(index),
            None => refuse!(
                "a kernel is not told the {what} of a memref, and `{ty}` does not say; {IDENTITY_LAYOUT}"
            ),
        }
    }

    pub(in crate::dialects) fn size(&self, dimension: usize) -> Lowered<Index> {
        self.told("sizes", self.sizes.get(dimension).copied().flatten())
    }

    pub(in crate::dialects) fn stride(&self, dimension: usize) -> Lowered<Index> {
        self.told("strides", self.strides[dimension])
    }

    pub(super) fn offset(&self) -> Lowered<Index> {
        self.told("offset", self.offset)
    }

    /// Where the element with these `indices` of the source is.
    pub(in crate::dialects) fn place(
        &self,
        l: &mut Lowering<'_>,
        indices: &[ValueId],
    ) -> Lowered<Index> {
        if indices.len() != self.rank() {
            refuse!("`{}` needs {} indices", self.ty, self.rank());
        }
        let mut place = self.offset()?;
        for (dimension, &index) in indices.iter().enumerate() {
            let index = l.index(index)?;
            place = l.index_after(place, index, self.stride(dimension)?);
        }
        Ok(place)
    }

    /// The same view as a memref of the type `ty`, whose numbers need no computing.
    fn with_type(mut self, ty: Type) -> Lowered<View> {
        let written = View::by_type(ty, self.memory)?;
        for (own, written) in
            [(&mut self.sizes, written.sizes), (&mut self.strides, written.strides)]
        {
            *own = written.iter().zip(&*own).map(|(written, &own)| written.or(own)).collect();
        }
        let offset = written.offset.filter(|_| !self.is_displaced).or(self.offset);
        Ok(View { ty, offset, ..self })
    }

    /// The pointer that stands for the memref where only its type is known.
    fn pointer(&self, l: &mut Lowering<'_>) -> Lowered<ValueId> {
        let (ty, written) = (l.types.convert(self.ty)?, Strides::of(self.ty)?.offset);
        let distance =
            self.offset.map_or(Index::ZERO, |it| it.plus(written.unwrap_or(0).wrapping_neg()));
        let mut pointer = self.memory;
        if distance != Index::ZERO {
            let (class, layout) =
                (class_of(l, pointer), l.types.element_layout(self.element_type())?);
            let cell = l.types.cell(layout.part, class)?;
            if !l.environment().is_opencl() || cell.is_packed() {
                refuse!(
                    "no pointer here can start within an array, as `{}` does; \
                     `mlir-opt --inline --canonicalize` may keep it from being handed on",
                    self.ty
                );
            }
            let to_cell = Type::pointer(cell.stored, class);
            if l.type_of(pointer) != to_cell {
                pointer = l.cast_pointer(pointer, to_cell)?;
            }
            let distance = l.index_product(distance, Index::constant(layout.cells() as i64));
            let operands = [pointer, l.index_value(distance)];
            pointer = l.out.value(&spirv::IN_BOUNDS_PTR_ACCESS_CHAIN, &operands, to_cell);
        }
        if l.type_of(pointer) == ty { Ok(pointer) } else { l.cast_pointer(pointer, ty) }
    }

    /// Notes that `memref` of the source is this view.
    pub(in crate::dialects) fn define(self, l: &mut Lowering<'_>, memref: ValueId) -> Lowered {
        let view = self.with_type(l.type_of(memref))?;
        if l.is_for_kernels() {
            l.define(memref, view.memory);
            l.views.known.insert(memref, view);
        } else {
            // A later pass knows the memref only by its type.
            let pointer = view.pointer(l)?;
            l.define(memref, pointer);
        }
        Ok(())
    }

    /// Ends the rule of an op whose result is this view.
    pub(super) fn give(self, l: &mut Lowering<'_>, op: OpId) -> Lowered {
        self.define(l, l.op(op).result())
    }

    /// The same for a view whose layout follows from its source's, and so is no promise of the type.
    fn give_derived(self, l: &mut Lowering<'_>, op: OpId) -> Lowered {
        let written = View::by_type(l.op(op).result_type(), self.memory)?;
        let differ = |own: Option<Index>, written: Option<Index>| {
            own.and_then(Index::known).zip(written).is_some_and(|it| Index::constant(it.0) != it.1)
        };
        let mut long = (0..self.rank()).filter(|&it| self.sizes[it] != Some(Index::constant(1)));
        if differ(self.offset, written.offset) && !self.is_displaced
            || long.any(|it| differ(self.strides[it], written.strides[it]))
        {
            refuse!("`{}` is not the layout that it gives to `{}`", written.ty, self.ty);
        }
        self.give(l, op)
    }

    pub(super) fn of_source(l: &mut Lowering<'_>, op: OpId) -> Lowered<View> {
        View::with_sizes(l, l.op(op).operands[0])
    }

    /// A view of the same memory whose elements lie in one run, `distance` elements further on.
    pub(super) fn dense(
        self,
        l: &mut Lowering<'_>,
        distance: Index,
        sizes: &[Index],
    ) -> Lowered<View> {
        let offset = l.index_sum(self.offset()?, distance);
        let mut strides = Extents::from_elem(Some(Index::constant(1)), sizes.len());
        for dimension in (1..sizes.len()).rev() {
            strides[dimension - 1] = product(l, strides[dimension], Some(sizes[dimension]));
        }
        let (sizes, is_displaced) =
            (sizes.iter().copied().map(Some).collect(), offset != Index::ZERO);
        Ok(View { offset: Some(offset), sizes, strides, is_displaced, ..self })
    }

    /// Refuses a view that has lost the start of its allocation.
    pub(super) fn require_start(&self) -> Lowered {
        if self.is_displaced {
            refuse!("its operand does not start where its memory does, and that start is lost");
        }
        Ok(())
    }
}

/// The SPIR-V value for a `value` that the [`Views`] have.
#[cold]
pub(crate) fn hand_on(l: &mut Lowering<'_>, value: ValueId) -> Lowered<ValueId> {
    match l.views.known.get(&value).cloned() {
        Some(view) => view.pointer(l),
        None => refuse!("a kernel is not told the layout of a memref; {IDENTITY_LAYOUT}"),
    }
}

fn product(l: &mut Lowering<'_>, lhs: Option<Index>, rhs: Option<Index>) -> Option<Index> {
    Some(l.index_product(lhs?, rhs?))
}

fn list(l: &mut Lowering<'_>, op: OpId, (slot, attribute): (&str, &str)) -> Lowered<Extents> {
    let entries = entries(l.op(op), slot, attribute);
    entries.into_iter().map(|entry| l.index_of_entry(entry).map(Some)).collect()
}

/// The offsets, the sizes and the strides that `op` lists.
fn lists(l: &mut Lowering<'_>, op: OpId) -> Lowered<[Extents; 3]> {
    let [offsets, sizes, strides] = VIEW_LISTS.map(|names| list(l, op, names));
    Ok([offsets?, sizes?, strides?])
}

/// A cast or an assumption, which changes nothing but what the type says.
pub(super) fn lower_cast(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    View::of_source(l, op)?.give(l, op)
}

pub(super) fn lower_reinterpretation(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let source = View::of_source(l, op)?;
    source.require_start()?;
    let [offsets, sizes, strides] = lists(l, op)?;
    View { offset: offsets[0], sizes, strides, ..source }.give(l, op)
}

pub(super) fn lower_subview(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (source, [offsets, sizes, steps]) = (View::of_source(l, op)?, lists(l, op)?);
    let mut offset = source.offset;
    for (&first, &stride) in offsets.iter().zip(&source.strides) {
        let distance = if first == Some(Index::ZERO) { first } else { product(l, first, stride) };
        offset = offset.zip(distance).map(|(offset, distance)| l.index_sum(offset, distance));
    }
    let written = entries(l.op(op), "sizes", "static_sizes");
    let kept = kept_dimensions(&written, l.op(op).result_type()).expect("a verified subview");
    let strides = kept.iter().map(|&it| product(l, source.strides[it], steps[it])).collect();
    let sizes = kept.iter().map(|&it| sizes[it]).collect();
    View { offset, sizes, strides, ..source }.give_derived(l, op)
}

/// The dimensions of a group are contiguous, so it has the stride of its last one that is not 1.
pub(super) fn lower_collapse(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (source, one) = (View::of_source(l, op)?, Some(Index::constant(1)));
    let (mut sizes, mut strides) = (Extents::new(), Extents::new());
    for group in reassociation(l.op(op)) {
        // A size that nothing asks for must not keep the length of a buffer alive.
        let times = |all, &it: &usize| Some(l.index_product_if_used(all, source.sizes[it]?));
        sizes.push(group.iter().try_fold(Index::constant(1), times));
        let last = group.iter().rfind(|&&it| source.sizes[it] != one);
        strides.push(last.map_or(one, |&it| source.strides[it]));
    }
    View { sizes, strides, ..source }.give_derived(l, op)
}

pub(super) fn lower_expansion(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (source, sizes) = (View::of_source(l, op)?, list(l, op, ("sizes", "static_output_shape"))?);
    let mut strides = Extents::from_elem(Some(Index::constant(1)), sizes.len());
    for (group, &innermost) in reassociation(l.op(op)).iter().zip(&source.strides) {
        for &dimension in group.iter().rev() {
            strides[dimension] = match group.last() == Some(&dimension) {
                true => innermost,
                false => product(l, strides[dimension + 1], sizes[dimension + 1]),
            };
        }
    }
    View { sizes, strides, ..source }.give_derived(l, op)
}

pub(super) fn lower_metadata(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let source = View::of_source(l, op)?;
    source.require_start()?;
    let layout = [&[source.offset][..], &source.sizes, &source.strides].concat();
    if !l.is_for_kernels() {
        layout.iter().try_for_each(|&index| source.told("layout", index).map(drop))?;
    }
    View { offset: Some(Index::ZERO), ..source }.give(l, op)?;
    for (result, index) in l.op(op).results.iter().skip(1).zip(layout) {
        match index.map(|index| l.index_value(index)) {
            Some(value) => l.define(result, value),
            None => _ = l.views.withheld.insert(result),
        }
    }
    Ok(())
}

/// `vector.type_cast`, which moves dimensions between a memref and its element.
pub(in crate::dialects) fn lower_type_cast(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let source = View::of_source(l, op)?;
    let result = View::by_type(l.op(op).result_type(), source.memory)?;
    let cells = |view: &View| {
        let layout = l.types.element_layout(view.element_type())?;
        let count = view.ty.element_count().and_then(|it| it.checked_mul(layout.cells() as u64));
        Ok((l.types.convert(layout.part)?, count))
    };
    if source.offset != Some(Index::ZERO) || cells(&source)? != cells(&result)? {
        refuse!("`{}` and `{}` do not lie alike in an array", source.ty, result.ty);
    }
    result.give(l, op)
}

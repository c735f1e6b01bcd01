//! What a vector becomes.
//!
//! One that SPIR-V lacks is unrolled: its lanes, in row-major order, are cut into pieces of equal
//! length, and it becomes an array of those. The length depends on the shape alone, so the operands
//! of an elementwise op are cut alike.

use spvweld_diagnostics::limits::MAX_UNROLLED_LANES;
use spvweld_ir::ops::vector::shape_of;
use spvweld_ir::{Type, TypeKind};
use spvweld_spec::spirv::Capability;

use super::{TypeConverter, with_lanes};
use crate::refusal::{Lowered, refuse};

/// How one element of a memref is cut into the cells of an array.
#[derive(Clone, Copy)]
pub(crate) struct ElementLayout {
    /// What each cell holds, as a type of the source.
    pub(crate) part: Type,
    pub(crate) rows: usize,
    /// The cells of a row that are in use.
    pub(crate) row_length: usize,
}

impl ElementLayout {
    /// As in LLVM, a row has room for a power of two.
    pub(crate) fn row_stride(self) -> usize {
        self.row_length.next_power_of_two()
    }

    pub(crate) fn cells(self) -> usize {
        self.rows * self.row_stride()
    }
}

impl TypeConverter {
    /// Whether the target has a type for so many lanes. Only OpenCL's devices have `Vector16`.
    fn has_lanes(&self, lanes: u64) -> bool {
        let may_be_long = self.environment.is_opencl() || !self.options.is_for_kernels;
        lanes <= 4
            || matches!(lanes, 8 | 16) && may_be_long && self.environment.has(Capability::Vector16)
    }

    pub(super) fn vector(&self, ty: Type) -> Lowered<Type> {
        let count = lane_count(ty)?;
        if !self.options.unrolls && count > 1 {
            match ty.as_vector() {
                Some((2..=4, _)) => {}
                Some((8 | 16, _)) => {
                    self.environment.require(format_args!("`{ty}`"), Capability::Vector16)?
                }
                _ => refuse!("only `--convert-gpu-to-spirv` unrolls a `{ty}` in this op"),
            }
        }
        let mut sizes = shape_of(ty).iter().filter_map(|size| size.fixed());
        let row = sizes.rfind(|&size| size > 1).unwrap_or(1);
        let lanes = match self.has_lanes(row) {
            true => row,
            false => [4, 3, 2].into_iter().find(|lanes| row % lanes == 0).unwrap_or(1),
        };
        let element = with_lanes(lanes as u32, self.scalar(ty.scalar())?);
        Ok(match (count / lanes) as u32 {
            1 => element,
            count => Type::new(TypeKind::Array { count, element, stride: 0 }),
        })
    }

    /// Whether `ty` is a vector that becomes an array.
    #[inline]
    pub(crate) fn is_unrolled(&self, ty: Type) -> bool {
        match shape_of(ty) {
            [] => false,
            [size] if size.fixed().is_some_and(|size| size <= 4) => false,
            _ => self.convert(ty).is_ok_and(|it| matches!(it.kind(), TypeKind::Array { .. })),
        }
    }

    /// A cell holds a whole row if the target has a type for it, and otherwise one scalar.
    pub(crate) fn element_layout(&self, element: Type) -> Lowered<ElementLayout> {
        let Some(row) = shape_of(element).last() else {
            return Ok(ElementLayout { part: element, rows: 1, row_length: 1 });
        };
        self.convert(element)?;
        let (count, row) = (lane_count(element)?, row.fixed().unwrap_or(1));
        let (part, row_length) = match self.has_lanes(row) {
            true if shape_of(element).len() == 1 => (element, 1),
            true => (Type::vector(row as u32, element.scalar()), 1),
            false => (element.scalar(), row as usize),
        };
        Ok(ElementLayout { part, rows: (count / row) as usize, row_length })
    }
}

fn lane_count(vector: Type) -> Lowered<u64> {
    match vector.element_count() {
        Some(count @ 1..=MAX_UNROLLED_LANES) => Ok(count),
        _ if shape_of(vector).iter().any(|size| size.fixed().is_none()) => {
            refuse!("SPIR-V has no scalable vector like `{vector}`")
        }
        _ => refuse!("`{vector}` has more than {MAX_UNROLLED_LANES} lanes; tile the op first"),
    }
}

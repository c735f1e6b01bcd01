//! What a memref becomes: a pointer to its elements in one row, in a block for Vulkan.
//!
//! The bytes in memory are always those that the host sees. Where the target cannot address a
//! narrow element, several lie packed in each 32-bit word.

use spvweld_ir::types::{Dimension, StructMember, StructType};
use spvweld_ir::{Attribute, Type, TypeKind};
use spvweld_spec::Extension;
use spvweld_spec::spirv::{Capability, StorageClass};

use super::{Number, TypeConverter, scalar_width, signless, with_lanes};
use crate::refusal::{Lowered, refuse};
use crate::spaces;

/// How one element of a memref lies in memory.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub(crate) number: Number,
    /// What the array is made of.
    pub(crate) stored: Type,
    /// The bits of each scalar.
    pub(crate) bits: u32,
    /// The scalars that an element has room for. A vector of three has room for four.
    pub(crate) room: u32,
}

impl Cell {
    pub(crate) fn is_packed(self) -> bool {
        self.bits < scalar_width(self.stored)
    }
}

/// Where the elements of a memref are, counted in elements. `None` is known only at run time.
pub(crate) struct Strides {
    pub(crate) strides: Vec<Option<i64>>,
    pub(crate) offset: Option<i64>,
}

impl Strides {
    pub(crate) fn of(memref: Type) -> Lowered<Strides> {
        let TypeKind::MemRef { shape: Some(shape), layout, .. } = memref.kind() else {
            refuse!("`{memref}` has no rank");
        };
        let Some(layout) = layout else { return Ok(Strides::row_major(shape)) };
        match Strides::written(layout) {
            Some(strides) if strides.strides.len() == shape.len() => Ok(strides),
            _ => refuse!("the layout of `{memref}` is not `strided<...>`"),
        }
    }

    fn row_major(shape: &[Dimension]) -> Strides {
        let mut next = Some(1i64);
        let step = |size: &Dimension| {
            let after = (|| next?.checked_mul(size.fixed()?.try_into().ok()?))();
            std::mem::replace(&mut next, after)
        };
        let mut strides: Vec<_> = shape.iter().rev().map(step).collect();
        strides.reverse();
        Strides { strides, offset: Some(0) }
    }

    /// Reads `strided<[4, 1], offset: 8>`.
    fn written(layout: &Attribute) -> Option<Strides> {
        let text = layout.to_string().replace(char::is_whitespace, "");
        let (strides, rest) = text.strip_prefix("strided<[")?.strip_suffix('>')?.split_once(']')?;
        let number =
            |text: &str| if text == "?" { Some(None) } else { text.parse().ok().map(Some) };
        Some(Strides {
            strides: strides.split_terminator(',').map(number).collect::<Option<_>>()?,
            offset: number(rest.strip_prefix(",offset:").unwrap_or("0"))?,
        })
    }

    /// How many elements the memory of a memref with this `shape` spans, if that is known.
    fn span(&self, shape: &[Dimension]) -> Option<i128> {
        let (mut last, mut longest_row) = (0i128, 1);
        for (size, stride) in shape.iter().zip(&self.strides) {
            let (size, stride) = (i128::from(size.fixed()?), i128::from((*stride)?.max(0)));
            last = last.saturating_add((size - 1) * stride);
            longest_row = longest_row.max(size * stride);
        }
        Some(last.saturating_add(1).max(longest_row).saturating_add(self.offset?.into()))
    }
}

/// Whether memory of this class has offsets and strides.
fn is_laid_out(storage: StorageClass) -> bool {
    use StorageClass::*;
    matches!(storage, StorageBuffer | Uniform | PushConstant | PhysicalStorageBuffer)
}

impl TypeConverter {
    pub(crate) fn storage_class(&self, memref: Type) -> Lowered<StorageClass> {
        let TypeKind::MemRef { space, .. } = memref.kind() else {
            refuse!("`{memref}` is no memref")
        };
        let class = match self.options.is_for_kernels {
            true => spaces::mapped_class(space.as_ref(), self.environment.client()?),
            false => spaces::written_class(space.as_ref()),
        };
        match class {
            Some(StorageClass::Image) => refuse!("`{memref}` is an image"),
            Some(class) => Ok(class),
            None if self.options.is_for_kernels => {
                refuse!("the memory space of `{memref}` stands for no storage class")
            }
            None => refuse!(
                "`{memref}` has no storage class; `--map-memref-spirv-storage-class` gives it one"
            ),
        }
    }

    /// The pointer that stands for `memref` when its memory is of the class `storage`.
    pub(crate) fn pointer(&self, memref: Type, storage: StorageClass) -> Lowered<Type> {
        let strides = Strides::of(memref)?;
        let (shape, element) = memref.as_shaped().expect("a memref with strides has a rank");
        let layout = self.element_layout(element)?;
        let cell = self.cell(layout.part, storage)?;
        let cell_bits = if cell.is_packed() { 32 } else { cell.bits * cell.room };
        let stride = if is_laid_out(storage) { cell_bits / 8 } else { 0 };
        let cells = |span: i128| {
            let element_bits = u64::from(cell.bits * cell.room) * layout.cells() as u64;
            let bits = u64::try_from(span).ok()?.checked_mul(element_bits)?;
            u32::try_from(bits.div_ceil(cell_bits.into())).ok()
        };
        let array = match strides.span(shape).map(cells) {
            _ if shape.contains(&Dimension::Fixed(0)) => refuse!("`{memref}` has no elements"),
            Some(Some(count @ 1..)) => TypeKind::Array { count, element: cell.stored, stride },
            Some(_) => refuse!("`{memref}` has no size that an array can have"),
            None if self.environment.is_opencl() => return Ok(Type::pointer(cell.stored, storage)),
            None => TypeKind::RuntimeArray { element: cell.stored, stride },
        };
        let mut pointee = Type::new(array);
        if !self.environment.is_opencl() {
            let offset = is_laid_out(storage).then_some(0);
            let members =
                Box::new([StructMember { ty: pointee, offset, decorations: Box::new([]) }]);
            pointee = Type::new(TypeKind::Struct(StructType { members, ..StructType::default() }));
        }
        Ok(Type::pointer(pointee, storage))
    }

    pub(crate) fn cell(&self, element: Type, storage: StorageClass) -> Lowered<Cell> {
        let number = self.bits(element)?;
        let lanes = number.ty.member_count().unwrap_or(1);
        let written = match *element.kind() {
            TypeKind::Complex(part) => part,
            _ => element.scalar(),
        };
        let scalar = match self.carrier(written) {
            bool if bool == Type::I1 => signless(self.options.bool_bits),
            brain if brain == Type::BF16 => Type::I16,
            scalar => scalar,
        };
        let bits = scalar_width(scalar);
        let stored = match scalar.as_integer() {
            _ if bits >= 32 || self.can_address(scalar, storage) => with_lanes(lanes, scalar),
            _ if !self.options.widens => {
                refuse!("`{written}` would have to be packed in words, which is turned off")
            }
            Some((_, signedness)) => Type::integer(32, signedness),
            None => Type::I32,
        };
        Ok(Cell { number, stored, bits, room: lanes.next_power_of_two() })
    }

    /// Whether memory of the class `storage` can hold the narrow `scalar` as it is.
    fn can_address(&self, scalar: Type, storage: StorageClass) -> bool {
        use {Capability::*, StorageClass::*};
        const BYTES: Extension = Extension::of("SPV_KHR_8bit_storage");
        const HALVES: Extension = Extension::of("SPV_KHR_16bit_storage");
        let (capability, extension) = match (storage, scalar_width(scalar)) {
            (StorageBuffer | PhysicalStorageBuffer, 8) => (StorageBuffer8BitAccess, BYTES),
            (StorageBuffer | PhysicalStorageBuffer, 16) => (StorageBuffer16BitAccess, HALVES),
            (Uniform, 8) => (UniformAndStorageBuffer8BitAccess, BYTES),
            (Uniform, 16) => (UniformAndStorageBuffer16BitAccess, HALVES),
            (PushConstant, 8) => (StoragePushConstant8, BYTES),
            (PushConstant, 16) => (StoragePushConstant16, HALVES),
            (Input | Output, 16) => (StorageInputOutput16, HALVES),
            _ => return self.scalar(scalar).is_ok_and(|converted| converted == scalar),
        };
        self.environment.has(capability) && self.environment.has_extension(extension)
    }
}

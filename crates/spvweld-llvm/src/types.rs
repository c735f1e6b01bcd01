//! The LLVM type of each SPIR-V type.
//!
//! A host may share memory with the code, so a type with offsets or strides converts only if LLVM
//! lays it out the same way.

use rustc_hash::FxHashMap;
use spvweld_ir::ops::{llvm, spirv};
use spvweld_ir::types::{Signedness, StructMember, StructType};
use spvweld_ir::{Attribute, OpRef, Type, TypeKind};
use spvweld_passes::matrix_in;
use spvweld_spec::spirv::{Decoration, MemoryModel, StorageClass};

use crate::Lowered;
use crate::decorations::check_dropped;

pub(crate) struct Types {
    /// Whether storage classes are OpenCL's address spaces. If not, there is only one.
    is_opencl: bool,
    /// Whether a struct without offsets is laid out as in C, which the OpenCL environment demands.
    has_c_layout: bool,
    /// The key is a SPIR-V type and the value of `has_c_layout`.
    known: FxHashMap<(Type, bool), Converted>,
}

#[derive(Clone, Copy)]
struct Converted {
    ty: Type,
    /// The size includes the padding that the type has as an element of an array.
    size: u64,
    alignment: u64,
    /// The greatest alignment of a member. Only in a packed struct can it exceed the struct's.
    part_alignment: u64,
    /// Whether it is a packed struct whose members may lie where their types alone never would.
    misaligns: bool,
}

/// LLVM gives a variable of a packed struct this alignment.
const AGGREGATE_ALIGNMENT: u64 = 8;

impl Types {
    pub(crate) fn new(is_opencl: bool) -> Types {
        Types { is_opencl, has_c_layout: is_opencl, known: FxHashMap::default() }
    }

    /// Switches to the layout rules of the `spirv.module` that `op` is, or is in.
    pub(crate) fn lay_out_as_at(&mut self, op: Option<OpRef<'_>>) {
        let mut around = std::iter::successors(op, |op| op.parent_op());
        let model =
            around.find(|op| op.is(&spirv::MODULE)).and_then(|it| it.enumerant("memory_model"));
        self.has_c_layout = self.is_opencl || model == Some(MemoryModel::OpenCL as u32);
    }

    pub(crate) fn address_space(&self, storage: StorageClass) -> u32 {
        match storage {
            _ if !self.is_opencl => 0,
            StorageClass::Input | StorageClass::CrossWorkgroup => 1,
            StorageClass::UniformConstant => 2,
            StorageClass::Workgroup => 3,
            StorageClass::Generic => 4,
            // `DeviceOnlyINTEL` and `HostOnlyINTEL`, whose names differ between releases.
            _ if storage as u32 == 5936 => 5,
            _ if storage as u32 == 5937 => 6,
            _ => 0,
        }
    }

    /// A type that is already LLVM's stays as it is.
    #[inline]
    pub(crate) fn convert(&mut self, ty: Type) -> Lowered<Type> {
        match ty.kind() {
            TypeKind::Float(_)
            | TypeKind::Integer { signedness: Signedness::Signless, .. }
            | TypeKind::Opaque(_)
            | TypeKind::Unknown => Ok(ty),
            _ => Ok(self.with_layout(ty)?.ty),
        }
    }

    /// The alignment for a variable of `ty` that asks for `bytes`. It is never less than what loads
    /// and stores take for granted.
    pub(crate) fn alignment_of_variable(&mut self, ty: Type, bytes: i64) -> Lowered<Attribute> {
        let least = self.with_layout(ty)?.part_alignment as i64;
        Ok(Attribute::integer(bytes.max(least), Type::I64))
    }

    pub(crate) fn misaligns_members(&mut self, ty: Type) -> bool {
        ty.as_struct().is_some() && self.with_layout(ty).is_ok_and(|it| it.misaligns)
    }

    fn with_layout(&mut self, ty: Type) -> Lowered<Converted> {
        if let Some(&known) = self.known.get(&(ty, self.has_c_layout)) {
            return Ok(known);
        }
        let natural = |ty, size| Converted {
            ty,
            size,
            alignment: size,
            part_alignment: size,
            misaligns: false,
        };
        let converted = match *ty.kind() {
            TypeKind::Integer { width, .. } => {
                natural(Type::integer(width, Signedness::Signless), width.div_ceil(8).into())
            }
            TypeKind::Float(kind) => natural(ty, kind.width().div_ceil(8).into()),
            TypeKind::Vector { element, .. } if let Some((lanes, _)) = ty.as_vector() => {
                let element = self.with_layout(element)?;
                natural(
                    ty.with_scalar(element.ty),
                    (element.size * u64::from(lanes)).next_power_of_two(),
                )
            }
            TypeKind::Pointer { storage, .. } => {
                natural(llvm::pointer(self.address_space(storage)), 8)
            }
            TypeKind::Array { count, element, stride } => self.array(ty, count, element, stride)?,
            TypeKind::RuntimeArray { element, stride } => self.array(ty, 0, element, stride)?,
            TypeKind::Matrix { columns, column } => self.array(ty, columns, column, 0)?,
            TypeKind::Struct(ref structure) => self.structure(ty, structure)?,
            _ => return Err(format!("LLVM has no type for `{ty}`")),
        };
        self.known.insert((ty, self.has_c_layout), converted);
        Ok(converted)
    }

    fn array(&mut self, whole: Type, count: u32, element: Type, stride: u32) -> Lowered<Converted> {
        let part @ Converted { ty, size, .. } = self.with_layout(element)?;
        if stride != 0 && u64::from(stride) != size {
            return Err(format!("`{whole}` would have a stride of {size} in LLVM"));
        }
        Ok(Converted {
            ty: llvm::array(count, ty),
            size: size.saturating_mul(count.into()),
            misaligns: false,
            ..part
        })
    }

    /// A shader's struct without offsets has no layout that code could see. MLIR packs it.
    fn structure(&mut self, whole: Type, structure: &StructType) -> Lowered<Converted> {
        let mut is_packed =
            !self.has_c_layout && structure.members.iter().all(|member| member.offset.is_none());
        for decoration in &structure.decorations {
            match decoration.number == Decoration::CPacked as u32 {
                true => is_packed = true,
                false => check_dropped(decoration.number)?,
            }
        }
        let (mut members, mut end, mut alignment) = (Vec::new(), 0u64, 1);
        let (mut part_alignment, mut misaligns) = (1, false);
        let round_up = |bytes: u64, to| bytes.checked_next_multiple_of(to).unwrap_or(u64::MAX);
        for (index, member) in structure.members.iter().enumerate() {
            let part = self.with_layout(member.ty)?;
            self.check_decorations(member)?;
            if !is_packed {
                end = round_up(end, part.alignment);
                alignment = alignment.max(part.alignment);
            }
            if member.offset.is_some_and(|offset| u64::from(offset) != end) {
                return Err(format!(
                    "member {index} of `{whole}` would be at offset {end} in LLVM"
                ));
            }
            part_alignment = part_alignment.max(part.part_alignment);
            misaligns |= !end.is_multiple_of(part.part_alignment);
            end = end.saturating_add(part.size);
            members.push(part.ty);
        }
        let ty = llvm::structure(&members, is_packed);
        let size = round_up(end, alignment);
        misaligns |= !size.is_multiple_of(part_alignment) || part_alignment > AGGREGATE_ALIGNMENT;
        misaligns &= alignment < part_alignment;
        Ok(Converted { ty, size, alignment, part_alignment, misaligns })
    }

    fn check_decorations(&mut self, member: &StructMember) -> Lowered {
        for decoration in &member.decorations {
            let stride = decoration.value.as_ref().and_then(|it| it.as_integer());
            let is_kept = match matrix_in(member.ty).and_then(|it| it.member(0)) {
                Some(column) if decoration.number == Decoration::MatrixStride as u32 => {
                    stride == Some(self.with_layout(column)?.size as i64)
                }
                _ => false,
            };
            if !is_kept {
                check_dropped(decoration.number)?;
            }
        }
        Ok(())
    }
}

//! Vulkan's rules for offsets and strides: the base alignment, which GLSL calls std430.
//!
//! An offset or a stride that a type already has is a promise to the host, and stays.

use rustc_hash::FxHashMap;
use spvweld_binary::facts::AlignmentRule;
use spvweld_ir::types::{Decoration, StructMember, StructType};
use spvweld_ir::{Attribute, Type, TypeKind};
use spvweld_spec::spirv::{self, StorageClass};

/// Lays out types, each once. An `Err` says why a type has no layout.
#[derive(Default)]
pub(crate) struct VulkanLayout(FxHashMap<Type, LaidOut>);

#[derive(Clone, Copy)]
struct LaidOut {
    ty: Type,
    /// A runtime array counts as empty.
    size: u64,
    alignment: u64,
}

impl VulkanLayout {
    /// The type of a global variable, with the layout that its storage class calls for.
    pub(crate) fn variable(&mut self, pointer: Type) -> Result<Type, String> {
        use StorageClass::*;
        match pointer.as_pointer() {
            Some((
                pointee,
                storage @ (Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer),
            )) => Ok(Type::pointer(self.resource(pointee)?, storage)),
            _ => Ok(pointer),
        }
    }

    /// A block, or an array of them. Each is a buffer of its own, so the array has no stride.
    pub(crate) fn resource(&mut self, ty: Type) -> Result<Type, String> {
        match ty.kind() {
            TypeKind::Struct(structure) => match self.lay_out(ty) {
                // Whoever gave it offsets knew sizes that we do not.
                Err(_) if structure.members.iter().all(|it| it.offset.is_some()) => Ok(ty),
                laid_out => Ok(laid_out?.ty),
            },
            kind @ (TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. }) => {
                let element = self.resource(*element)?;
                Ok(Type::new(kind.map_children(|_| element)))
            }
            _ => Ok(ty),
        }
    }

    fn lay_out(&mut self, ty: Type) -> Result<LaidOut, String> {
        if let Some(&known) = self.0.get(&ty) {
            return Ok(known);
        }
        let laid_out = match *ty.kind() {
            _ if ty.is_spirv_scalar() || ty.is_spirv_vector() => scalar_or_vector(ty),
            TypeKind::Matrix { columns, column } => {
                let alignment = scalar_or_vector(column).alignment;
                LaidOut { ty, size: alignment * u64::from(columns), alignment }
            }
            TypeKind::Array { count, element, stride } => {
                self.array(element, count, stride, |element, stride| TypeKind::Array {
                    count,
                    element,
                    stride,
                })?
            }
            TypeKind::RuntimeArray { element, stride } => {
                self.array(element, 0, stride, |element, stride| TypeKind::RuntimeArray {
                    element,
                    stride,
                })?
            }
            TypeKind::Struct(ref structure) => self.structure(ty, structure)?,
            TypeKind::Pointer { pointee, storage: StorageClass::PhysicalStorageBuffer } => {
                let is_recursive = matches!(pointee.kind(), TypeKind::StructReference(_));
                let pointee = if is_recursive { pointee } else { self.lay_out(pointee)?.ty };
                let ty = Type::pointer(pointee, StorageClass::PhysicalStorageBuffer);
                LaidOut { ty, size: 8, alignment: 8 }
            }
            _ => return Err(format!("`{ty}` has no size in a buffer")),
        };
        self.0.insert(ty, laid_out);
        Ok(laid_out)
    }

    fn array(
        &mut self,
        element: Type,
        count: u32,
        given_stride: u32,
        make: impl Fn(Type, u32) -> TypeKind,
    ) -> Result<LaidOut, String> {
        let LaidOut { ty, size, alignment } = self.lay_out(element)?;
        let stride = match given_stride {
            0 => within_32_bits(size.next_multiple_of(alignment))?,
            given => given,
        };
        let size = u64::from(within_32_bits(u64::from(stride) * u64::from(count))?);
        Ok(LaidOut { ty: Type::new(make(ty, stride)), size, alignment })
    }

    fn structure(&mut self, ty: Type, structure: &StructType) -> Result<LaidOut, String> {
        let (mut end, mut alignment) = (0u64, 1);
        let mut members = Vec::with_capacity(structure.members.len());
        for (index, member) in structure.members.iter().enumerate() {
            let is_unsized = matches!(member.ty.kind(), TypeKind::RuntimeArray { .. });
            if is_unsized && index + 1 < structure.members.len() {
                return Err(format!("only the last member of `{ty}` can be a runtime array"));
            }
            let decorations = with_matrix_layout(member);
            let part = self.member(member.ty, &decorations)?;
            let offset = match member.offset {
                Some(given) => given,
                None => within_32_bits(end.next_multiple_of(part.alignment))?,
            };
            end = end.max(u64::from(offset) + part.size);
            alignment = alignment.max(part.alignment);
            members.push(StructMember { ty: part.ty, offset: Some(offset), decorations });
        }
        let members = members.into();
        let new = Type::new(TypeKind::Struct(StructType { members, ..structure.clone() }));
        match &structure.name {
            Some(name) if new != ty => Err(format!(
                "the struct `{name}` lacks offsets or strides, and a name stands for one type only"
            )),
            _ => Ok(LaidOut { ty: new, size: end.next_multiple_of(alignment), alignment }),
        }
    }

    /// The room of a matrix depends on the `decorations` of the member that it is in.
    fn member(&mut self, ty: Type, decorations: &[Decoration]) -> Result<LaidOut, String> {
        let Some(stride) = find(decorations, spirv::Decoration::MatrixStride) else {
            return self.lay_out(ty);
        };
        let (Some(matrix), Some(stride)) = (matrix_in(ty), stride.value.as_ref()) else {
            return self.lay_out(ty);
        };
        let (count, vector) = major_vectors(matrix, decorations);
        let size = u64::from(count) * u64::from(stride.as_integer().unwrap_or(0) as u32);
        let room = LaidOut { ty: matrix, size, alignment: scalar_or_vector(vector).alignment };
        VulkanLayout([(matrix, room)].into_iter().collect()).lay_out(ty)
    }
}

fn scalar_or_vector(ty: Type) -> LaidOut {
    let bytes = u64::from(ty.scalar().width().unwrap_or(8).div_ceil(8));
    let lanes = ty.as_vector().map_or(1, |(lanes, _)| lanes);
    LaidOut {
        ty,
        size: bytes * u64::from(lanes),
        alignment: AlignmentRule::Base.of_vector(bytes, lanes),
    }
}

fn within_32_bits(bytes: u64) -> Result<u32, String> {
    bytes.try_into().map_err(|_| format!("{bytes} bytes are more than an offset can count"))
}

fn find(decorations: &[Decoration], wanted: spirv::Decoration) -> Option<&Decoration> {
    decorations.iter().find(|it| it.number == wanted as u32)
}

/// The matrix that `ty` is, or is an array of.
pub fn matrix_in(ty: Type) -> Option<Type> {
    match *ty.kind() {
        TypeKind::Matrix { .. } => Some(ty),
        TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. } => {
            matrix_in(element)
        }
        _ => None,
    }
}

/// How many vectors of which type `matrix` is stored as.
fn major_vectors(matrix: Type, decorations: &[Decoration]) -> (u32, Type) {
    let (columns, column) =
        (matrix.member_count().unwrap_or(1), matrix.member(0).unwrap_or(matrix));
    match (find(decorations, spirv::Decoration::RowMajor), column.as_vector()) {
        (Some(_), Some((rows, element))) => (rows, Type::vector(columns, element)),
        _ => (columns, column),
    }
}

/// The decorations of `member`, with the order and the stride that a matrix needs.
fn with_matrix_layout(member: &StructMember) -> Box<[Decoration]> {
    use spirv::Decoration::{ColMajor, MatrixStride, RowMajor};
    let mut decorations = member.decorations.to_vec();
    if let Some(matrix) = matrix_in(member.ty) {
        if find(&decorations, RowMajor).or(find(&decorations, ColMajor)).is_none() {
            decorations.push(Decoration { number: ColMajor as u32, value: None });
        }
        if find(&decorations, MatrixStride).is_none() {
            let stride = scalar_or_vector(major_vectors(matrix, &decorations).1).alignment;
            let value = Some(Attribute::integer(stride as i64, Type::I64));
            decorations.push(Decoration { number: MatrixStride as u32, value });
        }
        decorations.sort_by_key(|it| it.number);
    }
    decorations.into()
}

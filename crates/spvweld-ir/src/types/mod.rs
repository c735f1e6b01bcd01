//! Types. A [`Type`] is interned, so it is copied and compared as one pointer.

mod interner;
mod recursion;
mod size;
mod text;

use smallvec::SmallVec;
use spvweld_spec::spirv::StorageClass;

use crate::extension::GenericType;
use crate::{Attribute, Name};
pub use interner::Type;
pub(crate) use text::write_function_type;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// The type of a value whose definition is foreign or broken. It passes every check, so that
    /// one error brings no others.
    Unknown,
    None,
    Index,
    Integer {
        width: u32,
        signedness: Signedness,
    },
    Float(FloatKind),
    Complex(Type),
    Tuple(Box<[Type]>),
    Function(FunctionType),
    Vector {
        shape: Box<[Dimension]>,
        element: Type,
    },
    /// A `shape` of `None` is unranked.
    Tensor {
        shape: Option<Box<[Dimension]>>,
        element: Type,
        encoding: Option<Attribute>,
    },
    MemRef {
        shape: Option<Box<[Dimension]>>,
        element: Type,
        layout: Option<Attribute>,
        space: Option<Attribute>,
    },
    /// A `stride` of zero is no stride.
    Array {
        count: u32,
        element: Type,
        stride: u32,
    },
    RuntimeArray {
        element: Type,
        stride: u32,
    },
    Pointer {
        pointee: Type,
        storage: StorageClass,
    },
    Struct(StructType),
    /// An enclosing struct, by name. [`Type::member`] writes it out, so it is only seen by code
    /// that reads [`StructType::members`] itself.
    StructReference(Name),
    Image(ImageType),
    SampledImage(Type),
    Matrix {
        columns: u32,
        column: Type,
    },
    CooperativeMatrix {
        rows: u32,
        columns: u32,
        element: Type,
        scope: u32,
        usage: u32,
    },
    ArmTensor {
        shape: Option<Box<[Dimension]>>,
        element: Type,
    },
    /// Any type of the Khronos grammar that the dialect cannot spell.
    Generic(GenericType),
    /// A type of another dialect, as it was written.
    Opaque(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    F16,
    BF16,
    F32,
    F64,
    /// One that MLIR has and its SPIR-V dialect does not.
    Other {
        name: &'static str,
        width: u32,
    },
}

impl FloatKind {
    pub fn width(self) -> u32 {
        match self {
            FloatKind::F16 | FloatKind::BF16 => 16,
            FloatKind::F32 => 32,
            FloatKind::F64 => 64,
            FloatKind::Other { width, .. } => width,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    Fixed(u64),
    /// `[4]` in a vector.
    Scalable(u64),
    /// `?`
    Dynamic,
}

impl Dimension {
    pub fn fixed(self) -> Option<u64> {
        match self {
            Dimension::Fixed(size) => Some(size),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub inputs: Box<[Type]>,
    pub results: Box<[Type]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StructType {
    pub name: Option<Name>,
    pub members: Box<[StructMember]>,
    /// In the order of their numbers, as are a member's.
    pub decorations: Box<[Decoration]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StructMember {
    pub ty: Type,
    pub offset: Option<u32>,
    pub decorations: Box<[Decoration]>,
}

/// `NonWritable` or `MatrixStride=16` in a struct type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decoration {
    pub number: u32,
    pub value: Option<Attribute>,
}

/// The fields after `element` hold the numbers that `OpTypeImage` has for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    pub element: Type,
    pub dim: u32,
    pub depth: u32,
    pub arrayed: u32,
    pub multisampled: u32,
    pub sampled: u32,
    pub format: u32,
}

/// Calls `visit` with a reference to each type directly inside `kind`, mutable if that one is.
macro_rules! visit_children {
    ($kind:expr, $visit:expr) => {{
        use TypeKind::*;
        match $kind {
            Unknown | None | Index | Integer { .. } | Float(_) | StructReference(_) | Opaque(_) => {
            }
            Complex(element)
            | SampledImage(element)
            | Vector { element, .. }
            | Tensor { element, .. }
            | MemRef { element, .. }
            | Array { element, .. }
            | RuntimeArray { element, .. }
            | Pointer { pointee: element, .. }
            | Image(ImageType { element, .. })
            | Matrix { column: element, .. }
            | CooperativeMatrix { element, .. }
            | ArmTensor { element, .. } => $visit(element),
            Generic(GenericType { instruction, .. }) => {
                for argument in instruction {
                    if let Attribute::Type(child) = argument {
                        $visit(child);
                    }
                }
            }
            Tuple(elements) => elements.into_iter().for_each($visit),
            Function(FunctionType { inputs, results }) => {
                inputs.into_iter().chain(results).for_each($visit)
            }
            Struct(StructType { members, .. }) => {
                members.into_iter().for_each(|StructMember { ty, .. }| $visit(ty))
            }
        }
    }};
}

impl TypeKind {
    /// The types directly inside it.
    pub fn children(&self) -> SmallVec<[Type; 8]> {
        let mut children = SmallVec::new();
        let mut add = |child: &Type| children.push(*child);
        visit_children!(self, add);
        children
    }

    /// The same type with each type directly inside it put through `map`.
    pub fn map_children(&self, mut map: impl FnMut(Type) -> Type) -> TypeKind {
        let mut kind = self.clone();
        let mut apply = |child: &mut Type| *child = map(*child);
        visit_children!(&mut kind, apply);
        kind
    }
}

/// Making types.
impl Type {
    pub fn integer(width: u32, signedness: Signedness) -> Type {
        Type::new(TypeKind::Integer { width, signedness })
    }

    pub fn vector(lanes: u32, element: Type) -> Type {
        Type::new(TypeKind::Vector { shape: Box::new([Dimension::Fixed(lanes.into())]), element })
    }

    pub fn pointer(pointee: Type, storage: StorageClass) -> Type {
        Type::new(TypeKind::Pointer { pointee, storage })
    }

    pub fn function(
        inputs: impl IntoIterator<Item = Type>,
        results: impl IntoIterator<Item = Type>,
    ) -> Type {
        let (inputs, results) = (inputs.into_iter().collect(), results.into_iter().collect());
        Type::new(TypeKind::Function(FunctionType { inputs, results }))
    }

    /// A cooperative matrix as a vector of its rows and columns, for `dense` elements to fill.
    pub(crate) fn with_plain_shape(self) -> Type {
        let TypeKind::CooperativeMatrix { rows, columns, element, .. } = *self.kind() else {
            return self;
        };
        let shape = [rows, columns].map(|size| Dimension::Fixed(size.into()));
        Type::new(TypeKind::Vector { shape: shape.into(), element })
    }

    /// `scalar`, as a vector of the same shape if this is a vector.
    pub fn with_scalar(self, scalar: Type) -> Type {
        match self.kind() {
            TypeKind::Vector { element, .. } if *element == scalar => self,
            vector @ TypeKind::Vector { .. } => Type::new(vector.map_children(|_| scalar)),
            _ => scalar,
        }
    }
}

/// Asking about types.
impl Type {
    #[inline]
    pub fn is_unknown(self) -> bool {
        self == Type::UNKNOWN
    }

    /// Whether the two may be one type. Foreign types have spellings that we cannot compare.
    #[inline]
    pub fn matches(self, other: Type) -> bool {
        self == other
            || self.is_unknown()
            || other.is_unknown()
            || (self.has_foreign_part() && other.has_foreign_part())
    }

    /// The width and signedness of an integer type, `i1` too.
    #[inline]
    pub fn as_integer(self) -> Option<(u32, Signedness)> {
        match *self.kind() {
            TypeKind::Integer { width, signedness } => Some((width, signedness)),
            _ => None,
        }
    }

    #[inline]
    pub fn as_float(self) -> Option<FloatKind> {
        match *self.kind() {
            TypeKind::Float(kind) => Some(kind),
            _ => None,
        }
    }

    #[inline]
    pub fn as_pointer(self) -> Option<(Type, StorageClass)> {
        match *self.kind() {
            TypeKind::Pointer { pointee, storage } => Some((pointee, storage)),
            _ => None,
        }
    }

    #[inline]
    pub fn pointee(self) -> Option<Type> {
        self.as_pointer().map(|(pointee, _)| pointee)
    }

    pub fn as_function(self) -> Option<&'static FunctionType> {
        match self.kind() {
            TypeKind::Function(function) => Some(function),
            _ => None,
        }
    }

    pub fn as_struct(self) -> Option<&'static StructType> {
        match self.kind() {
            TypeKind::Struct(structure) => Some(structure),
            _ => None,
        }
    }

    /// The lane count and element of a vector with one fixed dimension.
    #[inline]
    pub fn as_vector(self) -> Option<(u32, Type)> {
        match self.kind() {
            TypeKind::Vector { shape, element } => match **shape {
                [Dimension::Fixed(lanes)] => Some((lanes.try_into().ok()?, *element)),
                _ => None,
            },
            _ => None,
        }
    }

    /// The element of a vector, or else this type.
    #[inline]
    pub fn scalar(self) -> Type {
        match self.kind() {
            TypeKind::Vector { element, .. } => *element,
            _ => self,
        }
    }

    /// The shape and element of a ranked vector, tensor or memref.
    pub fn as_shaped(self) -> Option<(&'static [Dimension], Type)> {
        match self.kind() {
            TypeKind::Vector { shape, element }
            | TypeKind::Tensor { shape: Some(shape), element, .. }
            | TypeKind::MemRef { shape: Some(shape), element, .. }
            | TypeKind::ArmTensor { shape: Some(shape), element } => Some((shape, *element)),
            _ => None,
        }
    }

    /// The bits of an integer or float type. `index` literals have 64.
    pub fn width(self) -> Option<u32> {
        match *self.kind() {
            TypeKind::Integer { width, .. } => Some(width),
            TypeKind::Float(kind) => Some(kind.width()),
            TypeKind::Index => Some(64),
            _ => None,
        }
    }

    /// Whether this is a boolean, integer or float type that SPIR-V has.
    #[inline]
    pub fn is_spirv_scalar(self) -> bool {
        match *self.kind() {
            TypeKind::Integer { width, .. } => matches!(width, 1 | 8 | 16 | 32 | 64),
            TypeKind::Float(kind) => !matches!(kind, FloatKind::Other { .. }),
            _ => false,
        }
    }

    #[inline]
    pub fn is_spirv_vector(self) -> bool {
        matches!(self.as_vector(), Some((2 | 3 | 4 | 8 | 16, element)) if element.is_spirv_scalar())
    }

    pub fn is_composite(self) -> bool {
        use TypeKind::*;
        self.is_spirv_vector()
            || matches!(
                self.kind(),
                Array { .. }
                    | RuntimeArray { .. }
                    | Struct(_)
                    | Matrix { .. }
                    | CooperativeMatrix { .. }
                    | ArmTensor { .. }
            )
    }

    /// Whether this is one of the dialect's own `!spirv.*` types.
    pub fn is_dialect_type(self) -> bool {
        use TypeKind::*;
        match self.kind() {
            Pointer { .. } | Image(_) | SampledImage(_) | StructReference(_) | Generic(_) => true,
            Vector { .. } => false,
            _ => self.is_composite(),
        }
    }

    /// Whether a SPIR-V value can have this type.
    #[inline]
    pub fn is_spirv(self) -> bool {
        self.is_spirv_scalar() || self.is_spirv_vector() || self.is_dialect_type()
    }

    /// How many members a composite has, where that is known before it runs.
    pub fn member_count(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Array { count, .. } | TypeKind::Matrix { columns: count, .. } => Some(*count),
            TypeKind::Struct(structure) => Some(structure.members.len() as u32),
            TypeKind::ArmTensor { .. } => self.element_count()?.try_into().ok(),
            _ => self.as_vector().map(|(lanes, _)| lanes),
        }
    }

    /// How many scalars a vector, tensor or memref of a fixed shape has.
    pub fn element_count(self) -> Option<u64> {
        self.as_shaped()?.0.iter().try_fold(1u64, |count, size| count.checked_mul(size.fixed()?))
    }

    /// The type of a composite's member. Only a struct has a use for `index`.
    pub fn member(self, index: u32) -> Option<Type> {
        match self.kind() {
            TypeKind::Struct(StructType { name: Some(_), .. }) if self.is_recursive() => {
                self.members_alone().get(index as usize).copied()
            }
            TypeKind::Struct(structure) => Some(structure.members.get(index as usize)?.ty),
            TypeKind::Vector { element, .. }
            | TypeKind::Array { element, .. }
            | TypeKind::RuntimeArray { element, .. }
            | TypeKind::Matrix { column: element, .. }
            | TypeKind::CooperativeMatrix { element, .. }
            | TypeKind::ArmTensor { element, .. } => Some(*element),
            _ => None,
        }
    }
}

//! Types, the types of values, and the values of integer constants.

use std::ops::Deref;

use spvweld_diagnostics::limits::MAX_TYPE_NESTING;
use spvweld_spec::spirv::{Op, StorageClass};

use crate::view::{self, AnyArrayType, AnyScalarConstant, View};
use crate::{Definitions, Id, Instruction, Object};

/// Answers questions about the ids of a module or a fragment.
#[derive(Clone, Copy)]
pub struct Types<'a> {
    pub words: &'a [u32],
    pub definitions: &'a Definitions,
}

/// The declaration of a type. In an ill-typed module it may be any instruction. Where there is no
/// such type it is `OpNop`, so that questions can be chained and fail only at the end.
#[derive(Clone, Copy)]
pub struct DeclaredType<'a> {
    /// Zero if there is no such type.
    pub id: Id,
    declaration: Instruction<'a>,
    types: Types<'a>,
}

impl Object {
    #[inline]
    pub fn types(&self) -> Types<'_> {
        Types { words: self.words(), definitions: self.definitions() }
    }
}

impl<'a> Types<'a> {
    /// The instruction that defines `id`, or `OpNop` if there is none.
    #[inline]
    pub fn definition(self, id: Id) -> Instruction<'a> {
        self.definitions.get(self.words, id).unwrap_or(Instruction::NOP)
    }

    #[inline]
    pub fn get(self, id: Id) -> DeclaredType<'a> {
        DeclaredType { id, declaration: self.definition(id), types: self }
    }

    #[inline]
    pub fn of_result(self, instruction: Instruction<'_>) -> DeclaredType<'a> {
        self.get(instruction.result_type().unwrap_or(0))
    }

    #[inline]
    pub fn of_value(self, value: Id) -> DeclaredType<'a> {
        self.of_result(self.definition(value))
    }

    /// The low word of a constant that cannot be specialized.
    pub fn fixed_integer(self, id: Id) -> Option<u32> {
        match self.definition(id).op() {
            Op::Constant => self.default_integer(id),
            op => (op == Op::ConstantNull).then_some(0),
        }
    }

    /// The low 64 bits of a constant that cannot be specialized.
    pub fn fixed_wide_integer(self, id: Id) -> Option<u64> {
        let high = view::Constant::of(self.definition(id)).and_then(|it| it.value().get(1));
        Some(u64::from(self.fixed_integer(id)?) | u64::from(high.copied().unwrap_or(0)) << 32)
    }

    /// The low word of an `OpConstant`, or of the default of an `OpSpecConstant`.
    pub fn default_integer(self, id: Id) -> Option<u32> {
        AnyScalarConstant::of(self.definition(id))?.value().first().copied()
    }
}

impl<'a> Deref for DeclaredType<'a> {
    type Target = Instruction<'a>;

    #[inline]
    fn deref(&self) -> &Instruction<'a> {
        &self.declaration
    }
}

impl<'a> DeclaredType<'a> {
    /// The bits of an integer or floating-point type.
    #[inline]
    pub fn width(self) -> Option<u32> {
        let of_integer = view::TypeInt::of(*self).map(view::TypeInt::width);
        of_integer.or_else(|| view::TypeFloat::of(*self).map(view::TypeFloat::width))
    }

    /// Whether its scalar type is a signed integer.
    pub fn is_signed(self) -> bool {
        view::TypeInt::of(*self.scalar()).is_some_and(|it| it.signedness() != 0)
    }

    pub fn is_array(self) -> bool {
        AnyArrayType::of(*self).is_some()
    }

    /// Whether it is a typed or an untyped pointer.
    pub fn is_pointer(self) -> bool {
        view::AnyPointerType::of(*self).is_some()
    }

    /// The component of a vector or cooperative matrix, the column of a matrix, or the element of
    /// an array or tensor.
    pub fn element(self) -> DeclaredType<'a> {
        self.types.get(match self.op() {
            Op::TypeVector => self.view::<view::TypeVector>().component_type(),
            Op::TypeVectorIdEXT => self.view::<view::TypeVectorIdEXT>().component_type(),
            Op::TypeMatrix => self.view::<view::TypeMatrix>().column_type(),
            Op::TypeArray | Op::TypeRuntimeArray => self.view::<AnyArrayType>().element_type(),
            Op::TypeTensorARM => self.view::<view::TypeTensorARM>().element_type(),
            Op::TypeCooperativeMatrixKHR => {
                self.view::<view::TypeCooperativeMatrixKHR>().component_type()
            }
            Op::TypeCooperativeMatrixNV => {
                self.view::<view::TypeCooperativeMatrixNV>().component_type()
            }
            _ => 0,
        })
    }

    /// The component type of a vector, matrix or cooperative matrix, and otherwise the type itself.
    pub fn scalar(self) -> DeclaredType<'a> {
        let column = if self.is(Op::TypeMatrix) { self.element() } else { self };
        match column.op() {
            Op::TypeVector
            | Op::TypeVectorIdEXT
            | Op::TypeCooperativeMatrixKHR
            | Op::TypeCooperativeMatrixNV => column.element(),
            _ => column,
        }
    }

    /// The type inside any arrays. It is still an array if they nest beyond the limit.
    #[inline]
    pub fn without_arrays(mut self) -> DeclaredType<'a> {
        for _ in 0..=MAX_TYPE_NESTING {
            let Some(array) = AnyArrayType::of(*self) else { break };
            self = self.types.get(array.element_type());
        }
        self
    }

    pub fn vector_length(self) -> Option<u32> {
        view::TypeVector::of(*self).map(view::TypeVector::component_count)
    }

    pub fn column_count(self) -> Option<u32> {
        view::TypeMatrix::of(*self).map(view::TypeMatrix::column_count)
    }

    /// The constants that give the scope, rows and columns of a cooperative matrix.
    pub fn cooperative_matrix_shape(self) -> Option<[Id; 3]> {
        let khr = view::TypeCooperativeMatrixKHR::of(*self);
        let nv = view::TypeCooperativeMatrixNV::of(*self);
        let shape = khr.map(|it| [it.scope(), it.rows(), it.columns()]);
        shape.or(nv.map(|it| [it.execution(), it.rows(), it.columns()]))
    }

    /// The length of an array before any specialization.
    pub fn default_array_length(self) -> Option<u32> {
        self.types.default_integer(view::TypeArray::of(*self)?.length())
    }

    /// The length of an array, if an `OpConstant` gives it.
    pub fn fixed_array_length(self) -> Option<u32> {
        let length = self.types.definition(view::TypeArray::of(*self)?.length());
        self.default_array_length().filter(|_| length.is(Op::Constant))
    }

    /// The members of a struct. Any other type has none.
    pub fn member_types(self) -> &'a [Id] {
        view::TypeStruct::of(*self).map_or(&[], view::TypeStruct::member_types)
    }

    pub fn member(self, index: usize) -> DeclaredType<'a> {
        self.types.get(self.member_types().get(index).copied().unwrap_or(0))
    }

    /// The types that a struct, array, matrix or vector is directly made of.
    pub fn constituent_types(self) -> impl Iterator<Item = Id> + use<'a> {
        let has_element = self.is_array() || matches!(self.op(), Op::TypeVector | Op::TypeMatrix);
        self.member_types().iter().copied().chain(has_element.then(|| self.element().id))
    }

    /// The storage class of a typed pointer.
    #[inline]
    pub fn storage_class(self) -> Option<StorageClass> {
        view::TypePointer::of(*self).map(view::TypePointer::storage_class)
    }

    #[inline]
    pub fn pointee(self) -> DeclaredType<'a> {
        self.types.get(view::TypePointer::of(*self).map_or(0, view::TypePointer::pointee))
    }

    /// The image type that this is, or that this sampled image type holds.
    pub fn image(self) -> Option<view::TypeImage<'a>> {
        let sampled = view::TypeSampledImage::of(*self);
        View::of(sampled.map_or(*self, |it| self.types.definition(it.image_type())))
    }
}

//! What a slot asks of its type.

use super::Relation;
use crate::types::{FloatKind, Signedness};
use crate::{Type, TypeKind};

#[derive(Clone, Copy)]
pub struct Constraint {
    /// Completes "must be ...".
    pub description: &'static str,
    pub test: fn(Type) -> bool,
    /// The only type that passes, which the syntax may then leave out.
    pub fixed: Option<Type>,
}

pub const fn constraint(description: &'static str, test: fn(Type) -> bool) -> Constraint {
    Constraint { description, test, fixed: None }
}

impl Constraint {
    pub const fn fixed(self, ty: Type) -> Constraint {
        Constraint { fixed: Some(ty), ..self }
    }
}

#[inline]
pub fn is_bool(ty: Type) -> bool {
    ty == Type::I1
}

#[inline]
pub fn is_integer(ty: Type) -> bool {
    matches!(ty.as_integer(), Some((8 | 16 | 32 | 64, _)))
}

#[inline]
pub fn is_float(ty: Type) -> bool {
    matches!(ty.as_float(), Some(FloatKind::F16 | FloatKind::F32 | FloatKind::F64))
}

/// A float, or `bf16`, which only some ops take.
pub fn is_any_float(ty: Type) -> bool {
    ty.as_float().is_some() && ty.is_spirv_scalar()
}

pub fn is_integer32(ty: Type) -> bool {
    matches!(ty.as_integer(), Some((32, _)))
}

/// Signless or unsigned, which are one type in a binary.
pub fn is_unsigned(ty: Type) -> bool {
    is_integer(ty) && !matches!(ty.as_integer(), Some((_, Signedness::Signed)))
}

pub fn is_unsigned32(ty: Type) -> bool {
    is_unsigned(ty) && is_integer32(ty)
}

pub fn is_four_of(ty: Type, is_element: impl Fn(Type) -> bool) -> bool {
    matches!(ty.as_vector(), Some((4, element)) if is_element(element))
}

/// The lanes of a vector. Anything else has one.
pub fn lanes(ty: Type) -> u32 {
    ty.as_vector().map_or(1, |(lanes, _)| lanes)
}

/// The scalar of a vector or of any kind of matrix, or else the type itself.
pub fn element(ty: Type) -> Type {
    match *ty.kind() {
        TypeKind::Matrix { column: inner, .. }
        | TypeKind::CooperativeMatrix { element: inner, .. } => inner.scalar(),
        _ => ty.scalar(),
    }
}

/// The bits of a scalar or vector, and zero for any other type.
pub fn total_width(ty: Type) -> u64 {
    u64::from(lanes(ty)) * u64::from(ty.scalar().width().unwrap_or(0))
}

#[inline]
pub fn is_vector_of(ty: Type, is_element: impl Fn(Type) -> bool) -> bool {
    matches!(ty.as_vector(), Some((2 | 3 | 4 | 8 | 16, element)) if is_element(element))
}

#[inline]
pub fn is_scalar_or_vector_of(ty: Type, is_element: impl Fn(Type) -> bool) -> bool {
    is_element(ty) || is_vector_of(ty, is_element)
}

/// A scalar, a vector or a cooperative matrix.
#[inline]
pub fn is_elementwise(ty: Type, is_element: impl Fn(Type) -> bool) -> bool {
    match ty.kind() {
        TypeKind::CooperativeMatrix { element, .. } => is_element(*element),
        _ => is_scalar_or_vector_of(ty, is_element),
    }
}

pub const ANY: Constraint = constraint("any type", |_| true);
pub const SPIRV: Constraint =
    constraint("of a SPIR-V type", |ty| ty.is_spirv() || ty == Type::NONE);
pub const BOOL: Constraint = constraint("an `i1`", is_bool).fixed(Type::I1);
pub const I32: Constraint = constraint("an `i32`", |ty| ty == Type::I32).fixed(Type::I32);
pub const INTEGER: Constraint = constraint("an integer", is_integer);
pub const POINTER: Constraint = constraint("a pointer", |ty| ty.as_pointer().is_some());
pub const FLOAT: Constraint = constraint("a float", is_float);
pub const PLAIN_OR_POINTER: Constraint = constraint("a scalar, a vector or a pointer", |ty| {
    is_scalar_or_vector_of(ty, Type::is_spirv_scalar) || ty.as_pointer().is_some()
});
pub const COMPOSITE: Constraint =
    constraint("a vector, array, struct or matrix", Type::is_composite);
pub const BOOLS: Constraint =
    constraint("an `i1` or a vector of them", |ty| is_scalar_or_vector_of(ty, is_bool));
pub const INTEGERS: Constraint =
    constraint("an integer or a vector of them", |ty| is_scalar_or_vector_of(ty, is_integer));
pub const FLOATS: Constraint =
    constraint("a float or a vector of them", |ty| is_scalar_or_vector_of(ty, is_float));
pub const ELEMENTWISE_INTEGERS: Constraint =
    constraint("an integer, or a vector or cooperative matrix of them", |ty| {
        is_elementwise(ty, is_integer)
    });
pub const ELEMENTWISE_FLOATS: Constraint =
    constraint("a float, or a vector or cooperative matrix of them", |ty| {
        is_elementwise(ty, is_float)
    });

pub const POINTEE: Relation =
    Relation { description: "the pointee type of", derive: Type::pointee };
pub const BOOL_PER_LANE: Relation = Relation {
    description: "an `i1` for each lane of",
    derive: |ty| Some(ty.with_scalar(Type::I1)),
};
pub const ELEMENT: Relation =
    Relation { description: "the element type of", derive: |ty| Some(element(ty)) };

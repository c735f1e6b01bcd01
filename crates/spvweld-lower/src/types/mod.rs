//! The type converter: what each type becomes on the target.
//!
//! A narrow scalar that the target lacks is widened to 32 bits. Nothing is ever narrowed but
//! `index`, whose width is an option.

mod memory;
mod vectors;

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use spvweld_ir::ops::mma::MmaMatrix;
use spvweld_ir::types::{FloatKind, Signedness};
use spvweld_ir::{Type, TypeKind};
use spvweld_spec::spirv::{Capability, Scope};

use crate::environment::Environment;
use crate::refusal::{Lowered, refuse};
pub(crate) use memory::{Cell, Strides};
pub(crate) use vectors::ElementLayout;

#[derive(Clone, Copy)]
pub(crate) struct TypeOptions {
    pub(crate) index: Type,
    /// Whether a narrow scalar that the target lacks is emulated, or is an error.
    pub(crate) widens: bool,
    /// Whether an 8-bit float is carried as the integer with its bits.
    pub(crate) keeps_float_bits: bool,
    /// The room that an `i1` takes in memory.
    pub(crate) bool_bits: u32,
    /// Whether a vector that the target lacks is cut into pieces, or is refused.
    pub(crate) unrolls: bool,
    /// Whole kernels are lowered, so no earlier pass has to have chosen the storage classes.
    pub(crate) is_for_kernels: bool,
}

pub(crate) struct TypeConverter {
    pub(crate) environment: Environment,
    pub(crate) options: TypeOptions,
    known: RefCell<FxHashMap<Type, Type>>,
}

/// A scalar or vector type before and after conversion.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    /// The scalar as the source has it, with `index` given its width.
    pub(crate) source: Type,
    /// The scalar or vector in SPIR-V.
    pub(crate) ty: Type,
}

impl Number {
    /// The bits that carry meaning.
    pub(crate) fn width(self) -> u32 {
        scalar_width(self.source)
    }

    pub(crate) fn is_bool(self) -> bool {
        self.source == Type::I1
    }

    pub(crate) fn is_float(self) -> bool {
        self.source.as_float().is_some()
    }

    pub(crate) fn is_widened(self) -> bool {
        self.width() < scalar_width(self.ty)
    }

    /// Whether integer arithmetic on it happens in a wider type.
    pub(crate) fn is_emulated(self) -> bool {
        self.is_bool() || self.is_widened()
    }
}

/// The bits of a scalar, or of each lane of a vector.
pub(crate) fn scalar_width(ty: Type) -> u32 {
    ty.scalar().width().expect("a scalar or a vector")
}

pub(crate) fn signless(width: u32) -> Type {
    Type::integer(width, Signedness::Signless)
}

/// `scalar` itself for one lane, which SPIR-V has no vector for.
pub(crate) fn with_lanes(lanes: u32, scalar: Type) -> Type {
    if lanes == 1 { scalar } else { Type::vector(lanes, scalar) }
}

impl TypeConverter {
    pub(crate) fn new(environment: Environment, options: TypeOptions) -> TypeConverter {
        TypeConverter { environment, options, known: RefCell::default() }
    }

    #[inline]
    pub(crate) fn convert(&self, ty: Type) -> Lowered<Type> {
        if ty == Type::I32 || ty == Type::F32 || ty == Type::I1 {
            return Ok(ty);
        }
        if let Some(&converted) = self.known.borrow().get(&ty) {
            return Ok(converted);
        }
        let converted = match *ty.kind() {
            TypeKind::MemRef { .. } => self.pointer(ty, self.storage_class(ty)?)?,
            TypeKind::Tensor { element, .. } => match ty.element_count().map(u32::try_from) {
                Some(Ok(count @ 1..)) => {
                    Type::new(TypeKind::Array { count, element: self.scalar(element)?, stride: 0 })
                }
                _ => refuse!("`{ty}` has no size that an array can have"),
            },
            TypeKind::Vector { .. } => self.vector(ty)?,
            TypeKind::Complex(part) => Type::vector(2, self.scalar(part)?),
            _ if ty.is_dialect_type() => ty,
            _ => match MmaMatrix::of(ty) {
                Some(matrix) => self.matrix(matrix)?,
                None => self.scalar(ty)?,
            },
        };
        self.known.borrow_mut().insert(ty, converted);
        Ok(converted)
    }

    /// A scalar or vector, whose bits may be all that SPIR-V can do anything with.
    pub(crate) fn bits(&self, ty: Type) -> Lowered<Number> {
        let source = match *ty.kind() {
            TypeKind::Complex(part) => part,
            _ => ty.scalar(),
        };
        if self.is_unrolled(ty) {
            refuse!("it cannot be unrolled, and SPIR-V has no vector like `{ty}`");
        } else if source.width().is_none() {
            refuse!("SPIR-V computes on scalars and vectors, and `{ty}` is neither");
        }
        Ok(Number { source: self.carrier(source), ty: self.convert(ty)? })
    }

    /// A scalar or vector to compute with.
    pub(crate) fn number(&self, ty: Type) -> Lowered<Number> {
        if let Some(FloatKind::Other { name, .. }) = ty.scalar().as_float() {
            refuse!("SPIR-V has no arithmetic on `{name}`");
        }
        self.bits(ty)
    }

    /// A cooperative matrix holds its elements as they are, so none can be widened.
    fn matrix(&self, MmaMatrix { rows, columns, element, usage }: MmaMatrix) -> Lowered<Type> {
        self.environment.require("a `!gpu.mma_matrix`", Capability::CooperativeMatrixKHR)?;
        if self.scalar(element)? != element {
            let needed = if element == Type::F16 { Capability::Float16 } else { Capability::Int8 };
            self.environment.require(format_args!("a matrix of `{element}`"), needed)?;
        }
        let scope = Scope::Subgroup as u32;
        Ok(Type::new(TypeKind::CooperativeMatrix { rows, columns, element, scope, usage }))
    }

    /// The integer that stands for `index` or an 8-bit float. Any other scalar stands for itself.
    fn carrier(&self, scalar: Type) -> Type {
        match *scalar.kind() {
            TypeKind::Index => self.options.index,
            TypeKind::Float(FloatKind::Other { width: 8, .. }) if self.options.keeps_float_bits => {
                Type::I8
            }
            _ => scalar,
        }
    }

    fn scalar(&self, written: Type) -> Lowered<Type> {
        let (ty, environment) = (self.carrier(written), &self.environment);
        let (capability, wide) = match *ty.kind() {
            // A pass for one dialect takes the option's word for the width of `index`.
            _ if written == Type::INDEX && !self.options.is_for_kernels => return Ok(ty),
            TypeKind::Integer { width: 32, .. } | TypeKind::Float(FloatKind::F32) => return Ok(ty),
            _ if ty == Type::I1 => return Ok(ty),
            TypeKind::Integer { width: 64, .. } => (Some(Capability::Int64), None),
            TypeKind::Float(FloatKind::F64) => (Some(Capability::Float64), None),
            TypeKind::Integer { width: width @ (2 | 4 | 8 | 16), signedness } => {
                let capability = if width == 8 { Capability::Int8 } else { Capability::Int16 };
                ((width >= 8).then_some(capability), Some(Type::integer(32, signedness)))
            }
            // Rounding an `f32` to an `f16` takes an instruction that only shaders have.
            TypeKind::Float(FloatKind::F16) => {
                (Some(Capability::Float16), (!environment.is_opencl()).then_some(Type::F32))
            }
            // No target has arithmetic on it.
            TypeKind::Float(FloatKind::BF16) => (None, Some(Type::F32)),
            _ => refuse!("SPIR-V has no type like `{written}`"),
        };
        match (capability, wide) {
            (Some(capability), _) if environment.has(capability) => Ok(ty),
            (_, Some(wide)) if self.options.widens => Ok(wide),
            (Some(capability), None) => {
                environment.require(format_args!("`{written}`"), capability).map(|()| ty)
            }
            _ => refuse!("`{written}` would have to be emulated, which is turned off"),
        }
    }
}

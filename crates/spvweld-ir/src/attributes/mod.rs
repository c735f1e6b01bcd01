//! Attributes: the constant data of ops. They are plain values, cheap to clone.

pub mod affine;
pub mod enums;
pub mod floats;
pub mod kernel_enums;
mod known_to_mlir;
pub mod records;
pub mod text;

use std::sync::Arc;

use spvweld_spec::{Capability, Extension, Version};

use crate::types::Signedness;
use crate::{Name, Type};
pub use enums::EnumDef;
pub use known_to_mlir::is_extension_in_mlir;
pub use records::Record;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    Unit,
    /// An integer, boolean or float of at most 64 bits. Bits above the type's width are zero.
    Scalar {
        bits: u64,
        ty: Type,
    },
    String(Name),
    Symbol(Name),
    /// `@outer::@inner`
    SymbolPath(Arc<[Name]>),
    Type(Type),
    Array(Arc<[Attribute]>),
    Dictionary(Arc<Attributes>),
    /// `dense<[1, 2]> : vector<2xi32>`, of that type. A single element stands for them all.
    Dense(Arc<Elements>),
    /// `array<i32: 1, 2>`, where the type is that of each element.
    DenseArray(Arc<Elements>),
    Enum(&'static EnumDef, u32),
    /// `#spirv.entry_point_abi<workgroup_size = [1, 1, 1]>` and its like.
    Record(Arc<Record>),
    Vce(Arc<Vce>),
    TargetEnv(Arc<TargetEnv>),
    InterfaceVarAbi {
        set: u32,
        binding: u32,
        storage: Option<u32>,
    },
    Location(Arc<Location>),
    /// One that we have no need to look into, as it was written.
    Opaque(Arc<Opaque>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Elements {
    pub ty: Type,
    /// Each as in [`Attribute::Scalar`], in row-major order.
    pub bits: Vec<u64>,
}

impl Elements {
    /// The bits of the element at `index`, also when one stands for all.
    pub fn at(&self, index: usize) -> u64 {
        self.bits[if self.bits.len() == 1 { 0 } else { index }]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Opaque {
    pub text: String,
    pub ty: Option<Type>,
}

/// `#spirv.vce<v1.3, [Shader], []>`: a version, capabilities and extensions, as listed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Vce {
    pub version: Version,
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<Extension>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TargetEnv {
    pub vce: Vce,
    /// One of [`enums::CLIENT_API`].
    pub api: Option<u32>,
    pub vendor: Option<u32>,
    pub device_type: Option<u32>,
    pub device_id: Option<u32>,
    /// A [`records::RESOURCE_LIMITS`].
    pub limits: Arc<Record>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Unknown,
    File { path: Name, line: u32, column: Option<u32>, end: Option<(Option<u32>, u32)> },
    Named { name: Name, child: Option<Arc<Location>> },
    CallSite { callee: Arc<Location>, caller: Arc<Location> },
    Fused { metadata: Option<Attribute>, parts: Vec<Arc<Location>> },
}

impl Attribute {
    /// `value`, cut to the width of `ty`.
    pub fn integer(value: i64, ty: Type) -> Attribute {
        Attribute::Scalar { bits: value as u64 & mask(ty), ty }
    }

    pub fn i32(value: u32) -> Attribute {
        Attribute::Scalar { bits: value.into(), ty: Type::I32 }
    }

    pub fn boolean(value: bool) -> Attribute {
        Attribute::Scalar { bits: value.into(), ty: Type::I1 }
    }

    /// Dense elements in the one form that equal ones share.
    pub fn dense(ty: Type, mut bits: Vec<u64>) -> Attribute {
        if bits.windows(2).all(|pair| pair[0] == pair[1]) {
            bits.truncate(1);
        }
        Attribute::Dense(Arc::new(Elements { ty, bits }))
    }

    pub fn array(elements: impl IntoIterator<Item = Attribute>) -> Attribute {
        Attribute::Array(elements.into_iter().collect())
    }

    pub fn opaque(text: impl Into<String>, ty: Option<Type>) -> Attribute {
        Attribute::Opaque(Arc::new(Opaque { text: text.into(), ty }))
    }

    /// The type of the value that the attribute spells, if it spells one.
    pub fn ty(&self) -> Option<Type> {
        match self {
            Attribute::Scalar { ty, .. } => Some(*ty),
            Attribute::Dense(elements) => Some(elements.ty),
            Attribute::Opaque(opaque) => opaque.ty,
            _ => None,
        }
    }

    /// Puts each type that it is or holds through `map`. Those of its literals stay.
    pub fn map_types(&mut self, map: &mut impl FnMut(Type) -> Type) {
        match self {
            Attribute::Type(ty) => *ty = map(*ty),
            Attribute::Array(all) => Arc::make_mut(all).iter_mut().for_each(|it| it.map_types(map)),
            Attribute::Dictionary(all) => {
                Arc::make_mut(all).values_mut().for_each(|it| it.map_types(map))
            }
            _ => {}
        }
    }

    /// The value of an integer or boolean, sign-extended unless its type is unsigned.
    pub fn as_integer(&self) -> Option<i64> {
        match *self {
            Attribute::Scalar { bits, ty } if ty.as_float().is_none() => {
                Some(integer_value(bits, ty))
            }
            _ => None,
        }
    }

    pub fn as_enum(&self) -> Option<u32> {
        match *self {
            Attribute::Enum(_, value) => Some(value),
            _ => None,
        }
    }

    pub fn as_string(&self) -> Option<&Name> {
        match self {
            Attribute::String(string) => Some(string),
            _ => None,
        }
    }

    pub fn as_symbol(&self) -> Option<&Name> {
        match self {
            Attribute::Symbol(name) => Some(name),
            _ => None,
        }
    }

    pub fn as_type(&self) -> Option<Type> {
        match *self {
            Attribute::Type(ty) => Some(ty),
            _ => None,
        }
    }

    pub fn as_array(&self) -> Option<&[Attribute]> {
        match self {
            Attribute::Array(elements) => Some(elements),
            _ => None,
        }
    }

    pub fn as_dictionary(&self) -> Option<&Attributes> {
        match self {
            Attribute::Dictionary(entries) => Some(entries),
            _ => None,
        }
    }

    pub fn as_record(&self) -> Option<&Record> {
        match self {
            Attribute::Record(record) => Some(record),
            _ => None,
        }
    }
}

/// The bits that a scalar of type `ty` uses.
pub fn mask(ty: Type) -> u64 {
    1u64.checked_shl(ty.width().unwrap_or(64)).map_or(u64::MAX, |limit| limit - 1)
}

/// The low `width` of `bits`, from 1 to 64 of them, as a signed number.
#[inline]
pub fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits as i64) << (64 - width) >> (64 - width)
}

/// The `bits` of an integer of type `ty`, sign-extended unless it is unsigned or a boolean.
pub fn integer_value(bits: u64, ty: Type) -> i64 {
    match ty.as_integer() {
        Some((width @ 1..64, signedness))
            if signedness != Signedness::Unsigned && ty != Type::I1 =>
        {
            sign_extend(bits, width)
        }
        _ => bits as i64,
    }
}

/// Attributes by name, kept sorted so that equal sets are equal values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(Vec<(Name, Attribute)>);

impl Attributes {
    #[inline]
    pub(crate) fn with_capacity(count: usize) -> Attributes {
        Attributes(Vec::with_capacity(count))
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<&Attribute> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// Sets an attribute, and returns the value that it had.
    pub fn set(&mut self, name: impl Into<Name>, value: Attribute) -> Option<Attribute> {
        let name = name.into();
        if self.0.is_empty() {
            // Most ops that have an attribute have only one.
            self.0.reserve_exact(1);
            self.0.push((name, value));
            return None;
        }
        match self.0.binary_search_by(|(key, _)| key.cmp(&name)) {
            Ok(index) => Some(std::mem::replace(&mut self.0[index].1, value)),
            Err(index) => {
                self.0.insert(index, (name, value));
                None
            }
        }
    }

    pub fn remove(&mut self, name: &str) -> Option<Attribute> {
        let index = self.0.iter().position(|(key, _)| key == name)?;
        Some(self.0.remove(index).1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, &Attribute)> + Clone {
        self.0.iter().map(|(name, value)| (name, value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Attribute> {
        self.0.iter_mut().map(|(_, value)| value)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<N: Into<Name>> FromIterator<(N, Attribute)> for Attributes {
    /// Of entries with one name, the first stays.
    fn from_iter<I: IntoIterator<Item = (N, Attribute)>>(entries: I) -> Attributes {
        let mut entries: Vec<_> =
            entries.into_iter().map(|(name, value)| (name.into(), value)).collect();
        entries.sort_by(|a: &(Name, _), b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Attributes(entries)
    }
}

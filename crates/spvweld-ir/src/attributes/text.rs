//! How MLIR spells each attribute.

use std::fmt::{self, Display, Formatter, Write};

use spvweld_syntax::lexer::is_word;

use super::records::FieldKind;
use super::{Attribute, Elements, Location, Record, TargetEnv, Vce, enums, floats, integer_value};
use crate::printer::list;
use crate::types::{Dimension, Signedness};
use crate::{Name, Type};

impl Display for Attribute {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Untyped(self).fmt(f)?;
        match self.ty() {
            Some(ty) if ty == Type::I1 && matches!(self, Attribute::Scalar { .. }) => Ok(()),
            Some(ty) => write!(f, " : {ty}"),
            None => Ok(()),
        }
    }
}

impl Attribute {
    /// As an element of an array, where the type that a literal has anyway is left out.
    pub fn in_list(&self) -> impl Display {
        fmt::from_fn(move |f| match self {
            Attribute::Scalar { ty, .. } if *ty == Type::I64 => Untyped(self).fmt(f),
            _ => self.fmt(f),
        })
    }
}

/// An attribute without the `: type` that follows it.
pub struct Untyped<'a>(pub &'a Attribute);

impl Display for Untyped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Attribute::Unit => f.write_str("unit"),
            Attribute::Scalar { bits, ty } => scalar(*bits, *ty).fmt(f),
            Attribute::String(string) => quoted(string.as_bytes()).fmt(f),
            Attribute::Symbol(name) => symbol(name).fmt(f),
            Attribute::SymbolPath(names) => {
                names.iter().enumerate().try_for_each(|(index, name)| {
                    write!(f, "{}{}", if index == 0 { "" } else { "::" }, symbol(name))
                })
            }
            Attribute::Type(ty) => ty.fmt(f),
            Attribute::Array(elements) => {
                write!(f, "[{}]", list(elements.iter().map(Attribute::in_list)))
            }
            Attribute::Dictionary(entries) => dictionary(entries.iter()).fmt(f),
            Attribute::Dense(elements) => write_dense(f, elements),
            Attribute::DenseArray(elements) if elements.bits.is_empty() => {
                write!(f, "array<{}>", elements.ty)
            }
            Attribute::DenseArray(elements) => {
                write!(f, "array<{}: {}>", elements.ty, scalars(&elements.bits, elements.ty))
            }
            Attribute::Enum(def, value) => match def.name.split_once(' ') {
                Some((dialect, name)) => write!(f, "#{dialect}<{name} {}>", def.spell(*value)),
                None => write!(f, "#{}<{}>", def.name, def.spell(*value)),
            },
            Attribute::Record(record) => record.fmt(f),
            Attribute::Vce(vce) => vce.fmt(f),
            Attribute::TargetEnv(env) => env.fmt(f),
            Attribute::InterfaceVarAbi { set, binding, storage } => {
                write!(f, "#spirv.interface_var_abi<({set}, {binding})")?;
                storage
                    .iter()
                    .try_for_each(|&it| write!(f, ", {}", enums::STORAGE_CLASS.spell(it)))?;
                f.write_char('>')
            }
            Attribute::Location(location) => write!(f, "loc({location})"),
            Attribute::Opaque(opaque) => f.write_str(&opaque.text),
        }
    }
}

/// `bytes` as a string literal.
pub fn quoted(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for &byte in bytes {
            match byte {
                b'\\' => f.write_str("\\\\")?,
                b' '..=b'~' if byte != b'"' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    })
}

/// `@name`, in quotes if it needs them.
pub fn symbol(name: &str) -> impl Display {
    fmt::from_fn(move |f| write!(f, "@{}", word_or_string(name)))
}

pub(crate) fn word_or_string(name: &str) -> impl Display {
    fmt::from_fn(
        move |f| if is_word(name) { f.write_str(name) } else { quoted(name.as_bytes()).fmt(f) },
    )
}

pub fn dictionary<'a>(
    entries: impl Iterator<Item = (&'a Name, &'a Attribute)> + Clone,
) -> impl Display {
    let entry = |(name, value): (&'a Name, &'a Attribute)| {
        fmt::from_fn(move |f| match value {
            Attribute::Unit => word_or_string(name).fmt(f),
            _ => write!(f, "{} = {value}", word_or_string(name)),
        })
    };
    fmt::from_fn(move |f| write!(f, "{{{}}}", list(entries.clone().map(entry))))
}

/// The literal of one scalar.
pub fn scalar(bits: u64, ty: Type) -> impl Display {
    fmt::from_fn(move |f| match (ty.as_float(), ty.as_integer()) {
        (Some(kind), _) => f.write_str(&floats::literal(bits, kind)),
        _ if ty == Type::I1 => (bits != 0).fmt(f),
        (_, Some((_, Signedness::Unsigned))) => bits.fmt(f),
        _ => integer_value(bits, ty).fmt(f),
    })
}

fn scalars(bits: &[u64], ty: Type) -> impl Display {
    list(bits.iter().map(move |&bits| scalar(bits, ty)))
}

fn write_dense(f: &mut Formatter<'_>, elements: &Elements) -> fmt::Result {
    let ty = elements.ty.with_plain_shape();
    let (shape, element) = ty.as_shaped().unwrap_or((&[], ty));
    match &*elements.bits {
        [] => f.write_str("dense<>"),
        &[splat] => write!(f, "dense<{}>", scalar(splat, element)),
        bits => write!(f, "dense<{}>", nested(bits, shape, element)),
    }
}

fn nested<'a>(bits: &'a [u64], shape: &'a [Dimension], element: Type) -> Box<dyn Display + 'a> {
    Box::new(fmt::from_fn(move |f| match shape {
        [Dimension::Fixed(rows), inner @ ..] if !inner.is_empty() => {
            let rows = bits.chunks(bits.len() / *rows as usize);
            write!(f, "[{}]", list(rows.map(|row| nested(row, inner, element))))
        }
        _ => write!(f, "[{}]", scalars(bits, element)),
    }))
}

impl Display for Record {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let given = self
            .def
            .fields
            .iter()
            .zip(&self.values)
            .filter_map(|(field, value)| Some((field, value.as_ref()?)));
        let fields = given.map(|(field, value)| {
            fmt::from_fn(move |f| {
                write!(f, "{} = ", field.name)?;
                match (&field.kind, value) {
                    (FieldKind::Enum(_), Attribute::Enum(def, value)) => {
                        write!(f, "<{}>", def.spell(*value))
                    }
                    (FieldKind::BareEnum(_), Attribute::Enum(def, value)) => {
                        def.spell(*value).fmt(f)
                    }
                    (_, Attribute::DenseArray(it)) => write!(f, "[{}]", scalars(&it.bits, it.ty)),
                    _ => Untyped(value).fmt(f),
                }
            })
        });
        write!(f, "#{}<{}>", self.def.name, list(fields))
    }
}

impl Display for Vce {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let capabilities =
            list(self.capabilities.iter().map(|it| enums::CAPABILITY.spell(it.value())));
        let extensions = list(self.extensions.iter().map(|it| it.name()));
        let (major, minor) = (self.version.major, self.version.minor);
        write!(f, "#spirv.vce<v{major}.{minor}, [{capabilities}], [{extensions}]>")
    }
}

impl Display for TargetEnv {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "#spirv.target_env<{}", self.vce)?;
        self.api.iter().try_for_each(|&api| write!(f, ", api={}", enums::CLIENT_API.spell(api)))?;
        self.vendor
            .iter()
            .try_for_each(|&vendor| write!(f, ", {}", enums::VENDOR.spell(vendor)))?;
        self.device_type
            .iter()
            .try_for_each(|&it| write!(f, ":{}", enums::DEVICE_TYPE.spell(it)))?;
        self.device_id.iter().try_for_each(|id| write!(f, ":{id}"))?;
        write!(f, ", {}>", self.limits)
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Location::Unknown => f.write_str("unknown"),
            Location::File { path, line, column, end } => {
                write!(f, "{}:{line}", quoted(path.as_bytes()))?;
                column.iter().try_for_each(|column| write!(f, ":{column}"))?;
                match end {
                    Some((Some(line), column)) => write!(f, " to {line}:{column}"),
                    Some((None, column)) => write!(f, " to :{column}"),
                    None => Ok(()),
                }
            }
            Location::Named { name, child } => {
                quoted(name.as_bytes()).fmt(f)?;
                child.iter().try_for_each(|child| write!(f, "({child})"))
            }
            Location::CallSite { callee, caller } => write!(f, "callsite({callee} at {caller})"),
            Location::Fused { metadata, parts } => {
                f.write_str("fused")?;
                metadata.iter().try_for_each(|metadata| write!(f, "<{metadata}>"))?;
                write!(f, "[{}]", list(parts))
            }
        }
    }
}

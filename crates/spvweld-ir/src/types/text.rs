//! How MLIR spells each type.

use std::fmt::{self, Display, Formatter, Write};

use super::{
    Decoration, Dimension, FloatKind, ImageType, Signedness, StructMember, StructType, Type,
    TypeKind,
};
use crate::attributes::{enums, text::Untyped};
use crate::ops::retired::NO_USAGE;
use crate::printer::list;

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

/// A child is written through its kind, since keeping the text of each part of a deep type
/// would take quadratic space.
impl Display for TypeKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            TypeKind::Unknown => f.write_str("?"),
            TypeKind::None => f.write_str("none"),
            TypeKind::Index => f.write_str("index"),
            TypeKind::Integer { width, signedness: Signedness::Signless } => write!(f, "i{width}"),
            TypeKind::Integer { width, signedness: Signedness::Signed } => write!(f, "si{width}"),
            TypeKind::Integer { width, signedness: Signedness::Unsigned } => write!(f, "ui{width}"),
            TypeKind::Float(FloatKind::BF16) => f.write_str("bf16"),
            TypeKind::Float(FloatKind::Other { name, .. }) => f.write_str(name),
            TypeKind::Float(kind) => write!(f, "f{}", kind.width()),
            TypeKind::Complex(element) => write!(f, "complex<{}>", element.kind()),
            TypeKind::Tuple(elements) => write!(f, "tuple<{}>", kinds(elements)),
            TypeKind::Function(function) => {
                write_function_type(f, &function.inputs, &function.results)
            }
            TypeKind::Vector { shape, element } => {
                write!(f, "vector<{}>", shaped(Some(shape), *element))
            }
            TypeKind::Tensor { shape, element, encoding } => {
                write!(f, "tensor<{}", shaped(shape.as_deref(), *element))?;
                encoding.iter().try_for_each(|encoding| write!(f, ", {encoding}"))?;
                f.write_char('>')
            }
            TypeKind::MemRef { shape, element, layout, space } => {
                write!(f, "memref<{}", shaped(shape.as_deref(), *element))?;
                layout.iter().chain(space).try_for_each(|it| write!(f, ", {}", it.in_list()))?;
                f.write_char('>')
            }
            TypeKind::Array { count, element, stride } => {
                write!(f, "!spirv.array<{count} x {}{}>", element.kind(), strided(*stride))
            }
            TypeKind::RuntimeArray { element, stride } => {
                write!(f, "!spirv.rtarray<{}{}>", element.kind(), strided(*stride))
            }
            TypeKind::Pointer { pointee, storage } => {
                let storage = enums::STORAGE_CLASS.spell(*storage as u32);
                write!(f, "!spirv.ptr<{}, {storage}>", pointee.kind())
            }
            TypeKind::Struct(structure) => structure.fmt(f),
            TypeKind::StructReference(name) => write!(f, "!spirv.struct<{name}>"),
            TypeKind::Image(image) => image.fmt(f),
            TypeKind::SampledImage(image) => write!(f, "!spirv.sampled_image<{}>", image.kind()),
            TypeKind::Matrix { columns, column } => {
                write!(f, "!spirv.matrix<{columns} x {}>", column.kind())
            }
            TypeKind::CooperativeMatrix { rows, columns, element, scope, usage: NO_USAGE } => {
                write!(
                    f,
                    "!spv.coopmatrix<{rows}x{columns}x{}, {}>",
                    element.kind(),
                    enums::SCOPE.spell(*scope)
                )
            }
            TypeKind::CooperativeMatrix { rows, columns, element, scope, usage } => {
                let (scope, usage) =
                    (enums::SCOPE.spell(*scope), enums::COOPERATIVE_MATRIX_USE.spell(*usage));
                write!(
                    f,
                    "!spirv.coopmatrix<{rows}x{columns}x{}, {scope}, {usage}>",
                    element.kind()
                )
            }
            TypeKind::ArmTensor { shape, element } => {
                write!(f, "!spirv.arm.tensor<{}>", shaped(shape.as_deref(), *element))
            }
            TypeKind::Generic(generic) => crate::extension::spell_type(generic, f),
            TypeKind::Opaque(text) => f.write_str(text),
        }
    }
}

pub(crate) fn write_function_type(
    out: &mut impl Write,
    inputs: &[Type],
    results: &[Type],
) -> fmt::Result {
    write!(out, "({}) -> ", kinds(inputs))?;
    match results {
        [only] if only.as_function().is_none() => write!(out, "{}", only.kind()),
        _ => write!(out, "({})", kinds(results)),
    }
}

fn kinds(types: &[Type]) -> impl Display {
    list(types.iter().map(|ty| ty.kind()))
}

fn shaped(shape: Option<&[Dimension]>, element: Type) -> impl Display {
    fmt::from_fn(move |f| {
        let Some(shape) = shape else { return write!(f, "*x{}", element.kind()) };
        for dimension in shape {
            match dimension {
                Dimension::Fixed(size) => write!(f, "{size}x")?,
                Dimension::Scalable(size) => write!(f, "[{size}]x")?,
                Dimension::Dynamic => f.write_str("?x")?,
            }
        }
        element.kind().fmt(f)
    })
}

fn strided(stride: u32) -> impl Display {
    fmt::from_fn(move |f| if stride == 0 { Ok(()) } else { write!(f, ", stride={stride}") })
}

impl Display for StructType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("!spirv.struct<")?;
        self.name.iter().try_for_each(|name| write!(f, "{name}, "))?;
        write!(f, "({})", list(&self.members))?;
        self.decorations.iter().try_for_each(|decoration| write!(f, ", {decoration}"))?;
        f.write_char('>')
    }
}

impl Display for StructMember {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.ty.kind().fmt(f)?;
        match (self.offset, &*self.decorations) {
            (None, []) => Ok(()),
            (None, decorations) => write!(f, " [{}]", list(decorations)),
            (Some(offset), []) => write!(f, " [{offset}]"),
            (Some(offset), decorations) => write!(f, " [{offset}, {}]", list(decorations)),
        }
    }
}

impl Display for Decoration {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        enums::DECORATION.spell(self.number).fmt(f)?;
        match &self.value {
            Some(value) if value.ty() == Some(Type::I64) => write!(f, "={}", Untyped(value)),
            Some(value) => write!(f, "={value}"),
            None => Ok(()),
        }
    }
}

impl Display for ImageType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let values =
            [self.dim, self.depth, self.arrayed, self.multisampled, self.sampled, self.format];
        let words = enums::IMAGE_FIELDS.iter().zip(values).map(|(field, value)| field.spell(value));
        write!(f, "!spirv.image<{}, {}>", self.element.kind(), list(words))
    }
}

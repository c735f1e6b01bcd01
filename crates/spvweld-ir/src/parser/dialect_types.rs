//! The `!spirv.*` types.

use spvweld_diagnostics::codes::{syntax, verify};
use spvweld_diagnostics::limits::{MAX_NESTING, MAX_RECURSIVE_PARTS};
use spvweld_diagnostics::{Diagnostic, Span, did_you_mean};
use spvweld_spec::spirv::{Dim, StorageClass};
use spvweld_syntax::SyntaxKind;

use super::{Parsed, Parser};
use crate::attributes::enums;
use crate::extension::GenericType;
use crate::types::{Decoration, Dimension, ImageType, StructMember, StructType};
use crate::{Attribute, Type, TypeKind};

type ParseBody = fn(&mut Parser<'_>) -> Parsed<TypeKind>;

/// Each type's name, and the reader of what is between its angle brackets.
const TYPES: [(&str, ParseBody); 9] = [
    ("ptr", pointer),
    ("array", array),
    ("rtarray", runtime_array),
    ("struct", structure),
    ("matrix", matrix),
    ("image", image),
    ("sampled_image", sampled_image),
    ("coopmatrix", cooperative_matrix),
    ("arm.tensor", arm_tensor),
];

/// The types without parameters that MLIR has after release 22, each with its instruction.
const NEWER_TYPES: [(&str, &str); 2] =
    [("sampler", "TypeSampler"), ("named_barrier", "TypeNamedBarrier")];

/// What may follow `!spirv.`.
pub fn type_names() -> impl Iterator<Item = &'static str> {
    TYPES.iter().map(|&(name, _)| name).chain(NEWER_TYPES.map(|(name, _)| name))
}

impl Parser<'_> {
    pub(super) fn spirv_type(&mut self, name: &str, span: Span) -> Parsed<Type> {
        let Some(&(_, body)) = TYPES.iter().find(|(known, _)| *known == name) else {
            if let Some(&(name, instruction)) = NEWER_TYPES.iter().find(|it| it.0 == name) {
                return Ok(Type::new(TypeKind::Generic(GenericType {
                    instruction: [Attribute::String(instruction.into())].into(),
                    decorations: Box::default(),
                    dialect_name: Some(name),
                })));
            }
            let help = did_you_mean("!spirv.", name, type_names());
            let error = Diagnostic::new(
                syntax::UNKNOWN_NAME,
                span,
                format!("there is no type `!spirv.{name}`"),
            );
            return Err(self.report(error.with_help(help)));
        };
        self.refuse_space_before_angle()?;
        let ty = self.enclosed(SyntaxKind::LeftAngle, body).map(Type::new)?;
        let is_outermost = ty.as_struct().is_some() && self.enclosing_structs.is_empty();
        if ty.is_recursive() && is_outermost && !ty.is_recursion_within_limit() {
            let message = format!(
                "the structs here refer to each other in so many ways that, each written out \
                 alone, they have more than {MAX_RECURSIVE_PARTS} parts or {MAX_NESTING} levels"
            );
            return Err(self.fail(syntax::LIMIT, span, message));
        }
        Ok(ty)
    }

    pub(super) fn refuse_space_before_angle(&mut self) -> Parsed {
        match self.at(SyntaxKind::LeftAngle) && !self.at_angle_body() {
            true => Err(self.fail(
                syntax::UNEXPECTED,
                self.token.span,
                "no space can come between a name and its `<`",
            )),
            false => Ok(()),
        }
    }

    /// A type that a SPIR-V type can be made of.
    fn component(&mut self) -> Parsed<Type> {
        self.element_where("a type that SPIR-V has", |ty| match ty.kind() {
            TypeKind::Float(_) => true,
            TypeKind::Vector { shape, .. } => {
                matches!(**shape, [Dimension::Fixed(..=4) | Dimension::Scalable(..=4)])
            }
            _ => ty.is_spirv(),
        })
    }

    /// `N` sizes from `least` up, each followed by `x`.
    fn sizes<const N: usize>(&mut self, least: u32, what: &str) -> Parsed<[u32; N]> {
        let start = self.token.span.start;
        let shape = self.dimensions(false)?;
        let sizes: Option<Vec<u32>> = shape
            .iter()
            .map(|size| size.fixed()?.try_into().ok().filter(|&size| size >= least))
            .collect();
        let sizes = sizes.and_then(|sizes| sizes.try_into().ok());
        sizes.ok_or_else(|| {
            self.fail(verify::TYPE, self.span_from(start), format!("expected {what}"))
        })
    }

    /// `, stride=16`, or else zero.
    fn stride(&mut self) -> Parsed<u32> {
        if !self.eat(SyntaxKind::Comma) {
            return Ok(0);
        }
        self.expect_word("stride")?;
        self.expect(SyntaxKind::Equal)?;
        let span = self.token.span;
        match self.number()? {
            0 => Err(self.fail(verify::TYPE, span, "a stride must be greater than zero")),
            stride => Ok(stride),
        }
    }

    fn comma_enum(&mut self, def: &'static enums::EnumDef) -> Parsed<u32> {
        self.expect(SyntaxKind::Comma)?;
        self.bare_enum(def)
    }

    /// `value`, read at `span`, as a storage class.
    pub(crate) fn storage_class(&mut self, value: u32, span: Span) -> Parsed<StorageClass> {
        StorageClass::from_u32(value).ok_or_else(|| {
            self.fail(syntax::UNKNOWN_ENUMERANT, span, "a pointer cannot have this storage class")
        })
    }

    fn member(&mut self) -> Parsed<StructMember> {
        let ty = self.inner_type()?;
        let (mut offset, mut decorations) = (None, Vec::new());
        if self.eat(SyntaxKind::LeftSquare) {
            if self.at(SyntaxKind::Integer) {
                offset = Some(self.number()?);
            }
            if !self.at(SyntaxKind::RightSquare) {
                if offset.is_some() {
                    self.expect(SyntaxKind::Comma)?;
                }
                decorations = self.decorations()?;
            }
            self.expect(SyntaxKind::RightSquare)?;
        }
        Ok(StructMember { ty, offset, decorations: decorations.into() })
    }

    pub(crate) fn decorations(&mut self) -> Parsed<Vec<Decoration>> {
        let mut decorations = Vec::new();
        self.separated(|p| {
            let number = p.bare_enum(&enums::DECORATION)?;
            let value =
                if p.eat(SyntaxKind::Equal) { Some(p.inner_attribute(None)?) } else { None };
            decorations.push(Decoration { number, value });
            Ok(())
        })?;
        decorations.sort_by_key(|decoration| decoration.number);
        Ok(decorations)
    }

    fn struct_body(&mut self) -> Parsed<StructType> {
        let start = self.token.span.start;
        let members = self.list(SyntaxKind::LeftParen, Self::member)?;
        if members.windows(2).any(|pair| pair[0].offset.is_some() != pair[1].offset.is_some()) {
            return Err(self.fail(
                verify::TYPE,
                self.span_from(start),
                "either every member has an offset, or none has",
            ));
        }
        let decorations =
            if self.eat(SyntaxKind::Comma) { self.decorations()? } else { Vec::new() };
        Ok(StructType { name: None, members: members.into(), decorations: decorations.into() })
    }
}

fn pointer(p: &mut Parser<'_>) -> Parsed<TypeKind> {
    let pointee = p.component()?;
    let span = p.after(p.token).span;
    let storage = p.comma_enum(&enums::STORAGE_CLASS)?;
    Ok(TypeKind::Pointer { pointee, storage: p.storage_class(storage, span)? })
}

fn array(p: &mut Parser<'_>) -> Parsed<TypeKind> {
    let [count] = p.sizes(1, "one positive length, as in `4 x f32`")?;
    Ok(TypeKind::Array { count, element: p.component()?, stride: p.stride()? })
}

fn runtime_array(p: &mut Parser<'_>) -> Parsed<TypeKind> {
    Ok(TypeKind::RuntimeArray { element: p.component()?, stride: p.stride()? })
}

fn structure(p: &mut Parser<'_>) -> Parsed<TypeKind> {
    if !p.at(SyntaxKind::Word) {
        return p.struct_body().map(TypeKind::Struct);
    }
    let token = p.bump();
    let name = p.text_of(token);
    match (p.at(SyntaxKind::RightAngle), p.enclosing_structs.contains(&name)) {
        (true, true) => Ok(TypeKind::StructReference(name.into())),
        (true, false) => Err(p.fail(
            verify::UNDEFINED,
            token.span,
            format!("this is not inside a struct named `{name}`"),
        )),
        (false, true) => Err(p.fail(
            verify::REDEFINED,
            token.span,
            format!("this is already inside a struct named `{name}`"),
        )),
        (false, false) => {
            p.expect(SyntaxKind::Comma)?;
            p.enclosing_structs.push(name);
            let body = p.struct_body();
            p.enclosing_structs.pop();
            Ok(TypeKind::Struct(StructType { name: Some(name.into()), ..body? }))
        }
    }
}

fn matrix(p: &mut Parser<'_>) -> Parsed<TypeKind> {
    let span = p.token.span;
    let [columns] = p.sizes(0, "the number of columns, as in `3 x vector<3xf32>`")?;
    if !(2..=4).contains(&columns) {
        return Err(p.fail(
            verify::TYPE,
            span,
            format!("a matrix has 2, 3 or 4 columns, not {columns}"),
        ));
    }
    let is_column =
        |ty: Type| matches!(ty.as_vector(), Some((2..=4, element)) if element.as_float().is_some());
    Ok(TypeKind::Matrix {
        columns,
        column: p.element_where("a vector of 2, 3 or 4 floats", is_column)?,
    })
}

fn image(p: &mut Parser<'_>) -> Parsed<TypeKind> {
    let element = p.component()?;
    let mut fields = [0; 6];
    for (field, def) in fields.iter_mut().zip(enums::IMAGE_FIELDS) {
        *field = p.comma_enum(def)?;
    }
    let [dim, depth, arrayed, multisampled, sampled, format] = fields;
    Ok(TypeKind::Image(ImageType { element, dim, depth, arrayed, multisampled, sampled, format }))
}

fn sampled_image(p: &mut Parser<'_>) -> Parsed<TypeKind> {
    const UNSAMPLED: [u32; 2] = [Dim::DimBuffer as u32, Dim::DimSubpassData as u32];
    let allows =
        |ty: Type| matches!(ty.kind(), TypeKind::Image(image) if !UNSAMPLED.contains(&image.dim));
    p.element_where("an image that is neither `Buffer` nor `SubpassData`", allows)
        .map(TypeKind::SampledImage)
}

fn cooperative_matrix(p: &mut Parser<'_>) -> Parsed<TypeKind> {
    cooperative_matrix_with(p, |p| p.comma_enum(&enums::COOPERATIVE_MATRIX_USE))
}

pub(super) fn cooperative_matrix_with(
    p: &mut Parser<'_>,
    usage: fn(&mut Parser<'_>) -> Parsed<u32>,
) -> Parsed<TypeKind> {
    let [rows, columns] = p.sizes(0, "the numbers of rows and columns, as in `8x16xf32`")?;
    let (element, scope, usage) = (p.component()?, p.comma_enum(&enums::SCOPE)?, usage(p)?);
    Ok(TypeKind::CooperativeMatrix { rows, columns, element, scope, usage })
}

fn arm_tensor(p: &mut Parser<'_>) -> Parsed<TypeKind> {
    let start = p.token.span.start;
    let shape = p.ranked_or_not()?;
    let is_fixed = |size: &Dimension| size.fixed().is_some_and(|size| size > 0);
    let is_uniform = |shape: &[Dimension]| {
        shape.iter().all(is_fixed) || shape.iter().all(|size| *size == Dimension::Dynamic)
    };
    if shape.as_deref().is_some_and(|shape| shape.is_empty() || !is_uniform(shape)) {
        let message =
            "a tensor needs at least one size, and its sizes are either all positive or all `?`";
        return Err(p.fail(verify::TYPE, p.span_from(start), message));
    }
    Ok(TypeKind::ArmTensor { shape, element: p.component()? })
}

//! MLIR's builtin types.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvweld_diagnostics::codes::{syntax, verify};
use spvweld_diagnostics::{Diagnostic, did_you_mean};
use spvweld_syntax::SyntaxKind;

use super::{AliasValue, Parsed, Parser};
use crate::types::{Dimension, FloatKind, FunctionType, Signedness};
use crate::{Attribute, Type, TypeKind};

const OTHER_FLOATS: [(&str, u32); 14] = [
    ("f80", 80),
    ("f128", 128),
    ("tf32", 19),
    ("f8E5M2", 8),
    ("f8E4M3", 8),
    ("f8E4M3FN", 8),
    ("f8E5M2FNUZ", 8),
    ("f8E4M3FNUZ", 8),
    ("f8E4M3B11FNUZ", 8),
    ("f8E3M4", 8),
    ("f8E8M0FNU", 8),
    ("f6E2M3FN", 6),
    ("f6E3M2FN", 6),
    ("f4E2M1FN", 4),
];
const COMPOUND_TYPES: [&str; 5] = ["vector", "tensor", "memref", "complex", "tuple"];
const MAX_INTEGER_WIDTH: u32 = (1 << 24) - 1;

thread_local! {
    /// The types that this thread has read, by their text. The same few long ones fill most files.
    static BY_TEXT: RefCell<FxHashMap<Box<str>, Type>> = RefCell::default();
}
const MAX_REMEMBERED_TYPES: usize = 1 << 14;

impl Parser<'_> {
    pub(crate) fn ty(&mut self) -> Parsed<Type> {
        if self.at(SyntaxKind::Word)
            && !self.options.record
            && let Some(ty) = common_type(self.token.bytes(self.text))
        {
            self.bump();
            return Ok(ty);
        }
        self.uncommon_type()
    }

    #[inline(never)]
    fn uncommon_type(&mut self) -> Parsed<Type> {
        self.node(SyntaxKind::TypeSpelling, Self::remembered_type)
    }

    #[inline]
    pub(crate) fn colon_type(&mut self) -> Parsed<Type> {
        self.expect(SyntaxKind::Colon)?;
        self.ty()
    }

    /// One or more types with commas between.
    pub(crate) fn types(&mut self) -> Parsed<SmallVec<[Type; 4]>> {
        let mut types = SmallVec::new();
        self.separated(|p| p.ty().map(|ty| types.push(ty)))?;
        Ok(types)
    }

    /// What follows `->`: one type, or any number in parentheses.
    pub(crate) fn result_types(&mut self) -> Parsed<Vec<Type>> {
        if self.at(SyntaxKind::LeftParen) {
            self.list(SyntaxKind::LeftParen, Self::ty)
        } else {
            Ok(vec![self.ty()?])
        }
    }

    pub(crate) fn function_type(&mut self) -> Parsed<&'static FunctionType> {
        self.type_where("a function type", Type::as_function).map(|(_, function)| function)
    }

    /// A type that `view` has an answer for.
    pub(crate) fn type_where<T>(
        &mut self,
        what: &str,
        view: impl Fn(Type) -> Option<T>,
    ) -> Parsed<(Type, T)> {
        let start = self.token.span.start;
        let ty = self.ty()?;
        self.view_type(ty, start, what, view)
    }

    /// As [`Parser::type_where`], for a type within a type.
    pub(super) fn element_where(
        &mut self,
        what: &str,
        allows: impl Fn(Type) -> bool,
    ) -> Parsed<Type> {
        let start = self.token.span.start;
        let ty = self.inner_type()?;
        self.view_type(ty, start, what, |ty| allows(ty).then_some(())).map(|_| ty)
    }

    fn view_type<T>(
        &mut self,
        ty: Type,
        start: u32,
        what: &str,
        view: impl Fn(Type) -> Option<T>,
    ) -> Parsed<(Type, T)> {
        match view(ty) {
            Some(found) => Ok((ty, found)),
            None => Err(self.fail(
                verify::TYPE,
                self.span_from(start),
                format!("expected {what}, found `{ty}`"),
            )),
        }
    }

    fn remembered_type(&mut self) -> Parsed<Type> {
        let start = self.token.span.start;
        let end = angle_brackets_end(self.text.as_bytes(), self.token.span.end as usize);
        let Some(end) = end.filter(|_| self.enclosing_structs.is_empty() && !self.options.record)
        else {
            return self.inner_type();
        };
        let text = &self.text[start as usize..end];
        if let Some(ty) = BY_TEXT.with_borrow(|types| types.get(text).copied()) {
            // Which thread has read what must not decide whether a limit is passed.
            let parts = text.len() as u32 / 4;
            if self.depth + parts <= spvweld_diagnostics::limits::MAX_NESTING && self.depth > 0 {
                self.seek(end as u32);
                return Ok(ty);
            }
        }
        let before = self.expansion;
        let ty = self.inner_type()?;
        if self.expansion.aliases == before.aliases
            && self.previous_end as usize == end
            && !text.contains('@')
        {
            if self.depth > 0 {
                self.expansion.parts = before.parts;
            }
            BY_TEXT.with_borrow_mut(|types| {
                if types.len() >= MAX_REMEMBERED_TYPES {
                    types.clear();
                }
                types.insert(text.into(), ty);
            });
        }
        Ok(ty)
    }

    /// A type that is no node of its own.
    pub(super) fn inner_type(&mut self) -> Parsed<Type> {
        self.expansion.parts += 1;
        self.nested(|p| match p.token.kind {
            SyntaxKind::Word => p.builtin_type(),
            SyntaxKind::BangName => p.bang_type(),
            SyntaxKind::LeftParen => {
                let inputs = p.list(SyntaxKind::LeftParen, Self::ty)?;
                p.expect(SyntaxKind::Arrow)?;
                Ok(Type::function(inputs, p.result_types()?))
            }
            _ => Err(p.expected("a type")),
        })
    }

    pub(super) fn at_type(&self) -> bool {
        let word = self.text_of(self.token);
        match self.token.kind {
            SyntaxKind::Word => scalar_type(word).is_some() || COMPOUND_TYPES.contains(&word),
            kind => matches!(kind, SyntaxKind::BangName | SyntaxKind::LeftParen),
        }
    }

    fn bang_type(&mut self) -> Parsed<Type> {
        let token = self.bump();
        let name = self.text_of(token);
        if let Some(mnemonic) = name.strip_prefix("!spirv.") {
            return self.spirv_type(mnemonic, token.span);
        }
        if let Some(mnemonic) = name.strip_prefix("!spv.") {
            return self.old_type(mnemonic, token);
        }
        if name == "!spvweld.type" {
            return self
                .enclosed(SyntaxKind::LeftAngle, crate::extension::generic_type)
                .map(Type::new);
        }
        if name == "!spirv" && self.at_angle_body() {
            return self.enclosed(SyntaxKind::LeftAngle, |p| {
                let mnemonic = p.expect(SyntaxKind::Word)?;
                p.spirv_type(p.text_of(mnemonic), mnemonic.span)
            });
        }
        if name.contains('.') || self.at_angle_body() {
            return Ok(Type::new(TypeKind::Opaque(self.opaque_text(token)?.into())));
        }
        match self.alias(token)? {
            AliasValue::Type(ty) => Ok(ty),
            _ => unreachable!("an alias with `!` is a type"),
        }
    }

    fn builtin_type(&mut self) -> Parsed<Type> {
        let word = self.text_of(self.token);
        if let Some(ty) = scalar_type(word) {
            self.bump();
            return Ok(ty);
        }
        if !COMPOUND_TYPES.contains(&word) {
            if self.is_first_on_line() {
                return Err(self.expected("a type"));
            }
            let help =
                did_you_mean("", word, COMPOUND_TYPES.into_iter().chain(["index", "i32", "f32"]));
            let error = Diagnostic::new(
                syntax::UNKNOWN_NAME,
                self.token.span,
                format!("there is no type `{word}`"),
            );
            return Err(self.report(error.with_help(help)));
        }
        self.bump();
        if word == "tuple" {
            return Ok(Type::new(TypeKind::Tuple(
                self.list(SyntaxKind::LeftAngle, Self::inner_type)?.into(),
            )));
        }
        let kind = self.enclosed(SyntaxKind::LeftAngle, |p| match word {
            "vector" => p.vector_type(),
            "tensor" => p.tensor_type(),
            "memref" => p.memref_type(),
            _ => p
                .element_where("an integer or float", |ty| {
                    ty.width().is_some() && ty != Type::INDEX
                })
                .map(TypeKind::Complex),
        })?;
        Ok(Type::new(kind))
    }

    fn vector_type(&mut self) -> Parsed<TypeKind> {
        let start = self.token.span.start;
        let shape = self.dimensions(true)?;
        if shape.iter().any(|size| {
            matches!(size, Dimension::Dynamic | Dimension::Fixed(0) | Dimension::Scalable(0))
        }) {
            return Err(self.fail(
                verify::TYPE,
                self.span_from(start),
                "each size of a vector must be a positive number",
            ));
        }
        let element =
            self.element_where("an integer or float", |ty| ty.width().is_some() || is_opaque(ty))?;
        Ok(TypeKind::Vector { shape, element })
    }

    fn tensor_type(&mut self) -> Parsed<TypeKind> {
        let shape = self.ranked_or_not()?;
        let element = self.element_where("a type that a tensor can hold", |ty| {
            is_plain_element(ty) || ty.is_dialect_type()
        })?;
        let encoding = if shape.is_some() && self.eat(SyntaxKind::Comma) {
            Some(self.inner_attribute(None)?)
        } else {
            None
        };
        Ok(TypeKind::Tensor { shape, element, encoding })
    }

    fn memref_type(&mut self) -> Parsed<TypeKind> {
        let shape = self.ranked_or_not()?;
        let allows =
            |ty: Type| is_plain_element(ty) || matches!(ty.kind(), TypeKind::MemRef { .. });
        let element = self.element_where("a type that a memref can hold", allows)?;
        let (mut layout, mut space) = (None, None);
        while self.eat(SyntaxKind::Comma) {
            let start = self.token.span.start;
            let attribute = self.inner_attribute(None)?;
            let is_map = |text: &str| text.starts_with("strided") || text.starts_with("affine_map");
            let is_layout = matches!(&attribute, Attribute::Opaque(it) if is_map(&it.text));
            if space.is_some() {
                return Err(self.fail(
                    syntax::UNEXPECTED,
                    self.span_from(start),
                    "nothing can follow the memory space",
                ));
            }
            *(if is_layout { &mut layout } else { &mut space }) = Some(attribute);
        }
        let layout = layout.filter(|layout| !is_identity_map(layout));
        // Space 0 is the default one.
        let space = space.filter(|space| space.as_integer() != Some(0));
        Ok(TypeKind::MemRef { shape, element, layout, space })
    }

    /// `*x`, or dimensions.
    pub(super) fn ranked_or_not(&mut self) -> Parsed<Option<Box<[Dimension]>>> {
        if self.eat(SyntaxKind::Star) {
            self.dimension_separator().map(|()| None)
        } else {
            self.dimensions(false).map(Some)
        }
    }

    /// `4x?x`, up to the element type.
    pub(super) fn dimensions(&mut self, may_scale: bool) -> Parsed<Box<[Dimension]>> {
        let mut shape = Vec::new();
        loop {
            shape.push(match self.token.kind {
                SyntaxKind::Integer => Dimension::Fixed(self.dimension_size()?),
                SyntaxKind::LeftSquare if may_scale => Dimension::Scalable(
                    self.enclosed(SyntaxKind::LeftSquare, Self::dimension_size)?,
                ),
                SyntaxKind::Question => {
                    self.expect(SyntaxKind::Question).map(|_| Dimension::Dynamic)?
                }
                _ => return Ok(shape.into()),
            });
            self.reach_depth(shape.len() as u32)?;
            self.dimension_separator()?;
        }
    }

    fn dimension_size(&mut self) -> Parsed<u64> {
        // The lexer takes `0xf32` for a hexadecimal number.
        if self.text_of(self.token).starts_with("0x") {
            self.seek(self.token.span.start + 1);
            return Ok(0);
        }
        self.number::<i64>().map(|size| size as u64)
    }

    /// The `x` that the lexer has joined to what follows it.
    fn dimension_separator(&mut self) -> Parsed {
        if !self.at(SyntaxKind::Word) || !self.text_of(self.token).starts_with('x') {
            return Err(self.expected("`x` after the size"));
        }
        self.seek(self.token.span.start + 1);
        Ok(())
    }
}

#[inline(always)]
fn common_type(word: &[u8]) -> Option<Type> {
    Some(match word {
        b"i32" => Type::I32,
        b"f32" => Type::F32,
        b"i1" => Type::I1,
        b"i64" => Type::I64,
        b"f16" => Type::F16,
        b"f64" => Type::F64,
        b"bf16" => Type::BF16,
        b"index" => Type::INDEX,
        b"none" => Type::NONE,
        _ => return None,
    })
}

fn scalar_type(word: &str) -> Option<Type> {
    let prefixes =
        [("i", Signedness::Signless), ("si", Signedness::Signed), ("ui", Signedness::Unsigned)];
    let integer = |(prefix, signedness)| {
        let width =
            word.strip_prefix(prefix)?.parse().ok().filter(|&width| width <= MAX_INTEGER_WIDTH)?;
        Some(Type::integer(width, signedness))
    };
    common_type(word.as_bytes()).or_else(|| prefixes.into_iter().find_map(integer)).or_else(|| {
        let &(name, width) = OTHER_FLOATS.iter().find(|(name, _)| *name == word)?;
        Some(Type::new(TypeKind::Float(FloatKind::Other { name, width })))
    })
}

fn is_opaque(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Opaque(_))
}

fn is_plain_element(ty: Type) -> bool {
    ty.width().is_some()
        || is_opaque(ty)
        || matches!(ty.kind(), TypeKind::Vector { .. } | TypeKind::Complex(_))
}

/// The end of the `<...>` at `start`, if it is short and on one line.
#[inline]
fn angle_brackets_end(bytes: &[u8], start: usize) -> Option<usize> {
    let line = bytes[start..].strip_prefix(b"<")?;
    let (line, mut depth) = (&line[..line.len().min(800)], 1);
    for index in memchr::memchr3_iter(b'<', b'>', b'\n', line) {
        match line[index] {
            b'<' => depth += 1,
            b'>' if depth == 1 => return Some(start + index + 2),
            b'>' => depth -= 1,
            _ => break,
        }
    }
    None
}

/// Whether a layout is `affine_map<(d0, d1) -> (d0, d1)>`, which is the same as none.
fn is_identity_map(layout: &crate::Attribute) -> bool {
    let text = layout.to_string().replace(char::is_whitespace, "");
    let map =
        text.strip_prefix("affine_map<").and_then(|it| it.strip_suffix('>')?.split_once("->"));
    map.is_some_and(|(from, to)| from == to)
}

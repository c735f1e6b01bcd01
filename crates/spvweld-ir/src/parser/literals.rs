//! Numbers, and the dense attributes that are made of them.

use std::sync::Arc;

use spvweld_diagnostics::Span;
use spvweld_diagnostics::codes::syntax;
use spvweld_syntax::{SyntaxKind, Token};

use super::{Parsed, Parser};
use crate::attributes::{Elements, floats, mask};
use crate::types::{Dimension, FloatKind, Signedness};
use crate::{Attribute, Type, TypeKind};

/// A number or boolean whose type is not known yet.
#[derive(Clone, Copy)]
struct Literal {
    is_negative: bool,
    token: Token,
}

impl Parser<'_> {
    /// An integer without a sign that fits `T`.
    pub(crate) fn number<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        let token = self.expect(SyntaxKind::Integer)?;
        let value = magnitude(self.text_of(token)).and_then(|value| value.try_into().ok());
        value.ok_or_else(|| self.fail(syntax::LITERAL, token.span, "this number is too large"))
    }

    /// An integer of 32 bits, signed or not.
    pub(crate) fn word_number(&mut self) -> Parsed<u32> {
        let literal = self.literal()?;
        self.bits(literal, Type::I32).map(|bits| bits as u32)
    }

    /// An integer that fits 32 bits with its sign.
    pub(super) fn signed_word(&mut self) -> Parsed<u32> {
        self.scalar(Type::integer(32, Signedness::Signed)).map(|bits| bits as u32)
    }

    /// `(0, 1)`
    pub(crate) fn number_pair(&mut self) -> Parsed<(u32, u32)> {
        self.enclosed(SyntaxKind::LeftParen, |p| {
            let first = p.word_number()?;
            p.expect(SyntaxKind::Comma)?;
            Ok((first, p.word_number()?))
        })
    }

    /// The bits of a literal of type `ty`.
    #[inline]
    pub(crate) fn scalar(&mut self, ty: Type) -> Parsed<u64> {
        let literal = self.literal()?;
        self.bits(literal, ty)
    }

    pub(super) fn number_attribute(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        let start = self.token.span.start;
        let literal = self.literal()?;
        let text = &self.text[self.span_from(start).range()];
        let default = if literal.token.kind == SyntaxKind::Float { Type::F64 } else { Type::I64 };
        let ty = self.optional_type(ty)?.unwrap_or(default);
        let has_point = literal.token.kind == SyntaxKind::Float;
        if is_exotic(ty) && (has_point == ty.as_float().is_some() || text.starts_with("0x")) {
            return Ok(Attribute::opaque(text, Some(ty)));
        }
        Ok(Attribute::Scalar { bits: self.bits(literal, ty)?, ty })
    }

    #[inline]
    fn literal(&mut self) -> Parsed<Literal> {
        let is_negative = self.eat(SyntaxKind::Minus);
        match self.token.kind {
            SyntaxKind::Integer | SyntaxKind::Float => {
                Ok(Literal { is_negative, token: self.bump() })
            }
            _ if !is_negative && (self.at_word("true") || self.at_word("false")) => {
                Ok(Literal { is_negative, token: self.bump() })
            }
            _ => Err(self.expected("a number")),
        }
    }

    #[inline]
    fn bits(&mut self, literal: Literal, ty: Type) -> Parsed<u64> {
        let text = self.text_of(literal.token);
        let bits = match (literal.token.kind, ty.as_float()) {
            (SyntaxKind::Word, _) if ty == Type::I1 => Ok((text == "true").into()),
            (SyntaxKind::Word, _) => Err("is a boolean, so it cannot have type"),
            (SyntaxKind::Integer, None) => integer_bits(text, literal.is_negative, ty),
            (_, None) => Err("has a point, so it cannot have type"),
            (_, Some(kind)) => float_bits(text, literal, kind),
        };
        bits.map_err(|problem| {
            let sign = if literal.is_negative { "-" } else { "" };
            self.fail(
                syntax::LITERAL,
                literal.token.span,
                format!("`{sign}{text}` {problem} `{ty}`"),
            )
        })
    }

    /// `array<i32: 1, 2>`
    pub(super) fn dense_array(&mut self) -> Parsed<Attribute> {
        self.bump();
        self.enclosed(SyntaxKind::LeftAngle, |p| {
            let is_whole_bytes = |ty: Type| {
                ty.width().is_some_and(|width| width % 8 == 0 || width == 1) && !is_exotic(ty)
            };
            let ty = p.element_where("an integer or float type", is_whole_bytes)?;
            let mut bits = Vec::new();
            if p.eat(SyntaxKind::Colon) {
                p.separated(|p| p.scalar(ty).map(|element| bits.push(element)))?;
            }
            Ok(Attribute::DenseArray(Arc::new(Elements { ty, bits })))
        })
    }

    /// `dense<[1, 2]> : vector<2xi32>`. The type comes last and decides how the elements read, so
    /// they are passed over first and read once it is known.
    pub(super) fn dense_elements(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        use SyntaxKind::*;
        let keyword = self.bump();
        let elements_start = self.expect(LeftAngle)?.span.end;
        self.seek(elements_start + plain_elements_length(&self.text[elements_start as usize..]));
        while matches!(
            self.token.kind,
            Integer
                | Float
                | Comma
                | Minus
                | LeftSquare
                | RightSquare
                | Word
                | String
                | LeftParen
                | RightParen
        ) {
            self.bump();
        }
        let literal = Span::new(keyword.span.start, self.expect(RightAngle)?.span.end);
        let ty = match ty {
            Some(ty) => ty,
            None => self.colon_type()?,
        };
        let shaped = ty.with_plain_shape();
        let (Some((shape, element)), Some(count)) = (shaped.as_shaped(), fixed_count(shaped))
        else {
            return Err(self.fail(
                syntax::LITERAL,
                literal,
                format!("`dense` needs a vector or tensor of a fixed shape, not `{ty}`"),
            ));
        };
        if is_exotic(element) || element.width().is_none() {
            return Ok(Attribute::opaque(self.text[literal.range()].replace('\r', ""), Some(ty)));
        }
        let end = self.previous_end;
        self.seek(elements_start);
        let mut bits = Vec::with_capacity(count.min((literal.len() / 2).into()) as usize);
        match self.token.kind {
            RightAngle if count == 0 => {}
            String => bits = self.hex_elements(element, count)?,
            LeftSquare => self.element_rows(shape, element, ty, &mut bits)?,
            _ => bits.push(self.scalar(element)?),
        }
        self.expect(RightAngle)?;
        self.seek(end);
        Ok(Attribute::dense(ty, bits))
    }

    fn element_rows(
        &mut self,
        shape: &[Dimension],
        element: Type,
        whole: Type,
        bits: &mut Vec<u64>,
    ) -> Parsed {
        let start = self.token.span;
        let wrong_shape = |p: &mut Self| {
            p.fail(
                syntax::LITERAL,
                start,
                format!("these elements do not have the shape of `{whole}`"),
            )
        };
        match (shape, self.at(SyntaxKind::LeftSquare)) {
            ([Dimension::Fixed(size) | Dimension::Scalable(size), inner @ ..], true) => {
                let rows = self.list(SyntaxKind::LeftSquare, |p| {
                    match inner.is_empty() && !p.at(SyntaxKind::LeftSquare) {
                        true => p.scalar(element).map(|scalar| bits.push(scalar)),
                        false => p.element_rows(inner, element, whole, bits),
                    }
                })?;
                if rows.len() as u64 == *size { Ok(()) } else { Err(wrong_shape(self)) }
            }
            _ => Err(wrong_shape(self)),
        }
    }

    /// `"0x0100000002000000"`: the little-endian bytes of all elements, or of one for all.
    fn hex_elements(&mut self, element: Type, count: u64) -> Parsed<Vec<u64>> {
        let token = self.bump();
        let digits = self
            .text_of(token)
            .trim_matches('"')
            .strip_prefix("0x")
            .filter(|digits| digits.len() % 2 == 0);
        let byte = |pair: &[u8]| {
            Some((char::from(pair[0]).to_digit(16)? * 16 + char::from(pair[1]).to_digit(16)?) as u8)
        };
        let bytes: Option<Vec<u8>> =
            digits.and_then(|digits| digits.as_bytes().chunks(2).map(byte).collect());
        let Some(bytes) = bytes else {
            return Err(self.fail(
                syntax::LITERAL,
                token.span,
                "expected `0x` and pairs of hexadecimal digits",
            ));
        };
        let (length, size) =
            (bytes.len() as u64, element.width().unwrap_or(64).div_ceil(8).max(1) as usize);
        let little_endian = |bytes: &[u8]| {
            bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) & mask(element)
        };
        match bytes[..] {
            [splat @ (0 | 0xff)] if element == Type::I1 => Ok(vec![(splat != 0).into()]),
            // Booleans are packed eight to a byte.
            _ if element == Type::I1 && length == count.div_ceil(8) => Ok((0..count as usize)
                .map(|index| (bytes[index / 8] >> (index % 8) & 1).into())
                .collect()),
            _ if element != Type::I1
                && (bytes.len() == size || Some(length) == count.checked_mul(size as u64)) =>
            {
                Ok(bytes.chunks(size).map(little_endian).collect())
            }
            _ => Err(self.fail(
                syntax::LITERAL,
                token.span,
                format!("{length} bytes are not {count} elements of `{element}`"),
            )),
        }
    }
}

/// How far `text` is only decimal numbers and brackets, up to a comma. That needs no lexing to be
/// passed over, and may be megabytes long.
fn plain_elements_length(text: &str) -> u32 {
    let is_plain = |byte: &u8| {
        matches!(byte, b'0'..=b'9' | b',' | b' ' | b'[' | b']' | b'-' | b'+' | b'.' | b'e')
    };
    let chunks = text.as_bytes().as_chunks::<32>().0.iter();
    // Without an early exit, each chunk takes a few vector instructions.
    let count = chunks.take_while(|it| it.iter().fold(true, |all, it| all & is_plain(it))).count();
    text[..32 * count].rfind(',').unwrap_or(0) as u32
}

/// Whether values of `ty` are kept as text, since no SPIR-V op can use them.
fn is_exotic(ty: Type) -> bool {
    matches!(
        ty.kind(),
        TypeKind::Integer { width: 65.., .. } | TypeKind::Float(FloatKind::Other { .. })
    )
}

fn fixed_count(ty: Type) -> Option<u64> {
    ty.as_shaped()?.0.iter().try_fold(1u64, |count, size| match *size {
        Dimension::Fixed(size) | Dimension::Scalable(size) => count.checked_mul(size),
        Dimension::Dynamic => None,
    })
}

#[inline]
fn magnitude(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

/// A signless type takes the values of both the signed and the unsigned one.
#[inline]
fn integer_bits(text: &str, is_negative: bool, ty: Type) -> Result<u64, &'static str> {
    let signedness = match ty.as_integer() {
        Some((_, signedness)) => signedness,
        None if ty == Type::INDEX => Signedness::Signed,
        None => return Err("is a number, so it cannot have type"),
    };
    let all = mask(ty);
    let fits = |&value: &u64| match (is_negative, signedness) {
        (true, Signedness::Unsigned) => false,
        (true, _) => (1..=all / 2 + 1).contains(&value),
        (false, Signedness::Signed) => value <= all / 2,
        (false, _) => value <= all,
    };
    let value = magnitude(text).filter(fits).ok_or("is out of range for")?;
    Ok(if is_negative { value.wrapping_neg() & all } else { value })
}

fn float_bits(text: &str, literal: Literal, kind: FloatKind) -> Result<u64, &'static str> {
    if literal.token.kind == SyntaxKind::Float {
        let value: f64 = text.parse().map_err(|_| "is not a value of")?;
        return floats::to_bits(if literal.is_negative { -value } else { value }, kind)
            .ok_or("is not a value of");
    }
    if !text.starts_with("0x") {
        return Err("needs a point to be a value of");
    }
    let fits =
        |&bits: &u64| !literal.is_negative && bits.checked_shr(kind.width()).unwrap_or(0) == 0;
    magnitude(text).filter(fits).ok_or("is not the bits of a value of")
}

//! MLIR's builtin attributes, and dictionaries.

use std::sync::Arc;

use spvweld_diagnostics::codes::{syntax, verify};
use spvweld_syntax::lexer::unquote;
use spvweld_syntax::{SyntaxKind, Token};

use super::cursor::closing;
use super::{AliasValue, Parsed, Parser};
use crate::{Attribute, Attributes, Name, NewOp, Type};

/// The builtin attributes that are kept as text, each with whether a type follows it.
const OPAQUE_BUILTINS: [(&str, bool); 6] = [
    ("affine_map", false),
    ("affine_set", false),
    ("strided", false),
    ("distinct", false),
    ("sparse", true),
    ("dense_resource", true),
];

impl<'a> Parser<'a> {
    pub(crate) fn attribute(&mut self) -> Parsed<Attribute> {
        self.attribute_of_type(None)
    }

    /// With a type, a literal has that one and no `: type` follows it.
    pub(crate) fn attribute_of_type(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        self.node(SyntaxKind::AttributeValue, |p| p.inner_attribute(ty))
    }

    /// An attribute that is no node of its own.
    pub(super) fn inner_attribute(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        use SyntaxKind::*;
        self.expansion.parts += 1;
        self.nested(|p| match p.token.kind {
            Integer | Float | Minus => p.number_attribute(ty),
            String => p.string_attribute(ty),
            SymbolName => p.symbol_attribute(),
            LeftSquare => {
                Ok(Attribute::Array(p.list(LeftSquare, |p| p.inner_attribute(None))?.into()))
            }
            LeftBrace => Ok(Attribute::Dictionary(Arc::new(p.dictionary()?))),
            HashName => p.hash_attribute(ty),
            _ if p.at_type() => p.ty().map(Attribute::Type),
            Word => p.word_attribute(ty),
            _ => Err(p.expected("an attribute")),
        })
    }

    fn word_attribute(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        let token = self.token;
        let simple = match self.text_of(token) {
            "true" => Attribute::boolean(true),
            "false" => Attribute::boolean(false),
            "unit" => Attribute::Unit,
            "dense" => return self.dense_elements(ty),
            "array" => return self.dense_array(),
            "loc" => return self.location().map(Attribute::Location),
            word => {
                let Some(&(_, is_typed)) = OPAQUE_BUILTINS.iter().find(|(name, _)| *name == word)
                else {
                    return Err(self.expected("an attribute"));
                };
                self.bump();
                if word == "distinct" {
                    self.enclosed(SyntaxKind::LeftSquare, Self::number::<u64>)?;
                }
                self.skip_angle_body()?;
                let text = self.text_since(token);
                let ty = if is_typed && ty.is_none() { Some(self.colon_type()?) } else { ty };
                return Ok(Attribute::opaque(text, ty));
            }
        };
        self.bump();
        Ok(simple)
    }

    /// A string with a type, or that is not UTF-8, names nothing and is kept as it was written.
    fn string_attribute(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        let token = self.bump();
        let written = self.text_of(token);
        let ty = self.optional_type(ty)?.filter(|_| ty.is_none());
        Ok(match (str::from_utf8(&unquote(written)), ty) {
            (Ok(string), None) => Attribute::String(string.into()),
            _ => Attribute::opaque(written, ty),
        })
    }

    fn symbol_attribute(&mut self) -> Parsed<Attribute> {
        let first = self.symbol()?;
        let mut path = Vec::new();
        while self.at(SyntaxKind::Colon) && self.after(self.token).kind == SyntaxKind::Colon {
            self.bump();
            self.bump();
            path.push(self.symbol()?);
        }
        Ok(if path.is_empty() {
            Attribute::Symbol(first)
        } else {
            Attribute::SymbolPath([first].into_iter().chain(path).collect())
        })
    }

    fn hash_attribute(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        let token = self.bump();
        let renamed = self.old_prefix(token);
        let name = renamed.as_deref().unwrap_or(&self.text_of(token)[1..]);
        if let Some(attribute) = self.dialect_attribute(name, token.span)? {
            return Ok(attribute);
        }
        if name.contains('.') || self.at_angle_body() {
            let text = self.opaque_text(token)?;
            return Ok(Attribute::opaque(text, self.optional_type(ty)?));
        }
        match self.alias(token)? {
            AliasValue::Attribute(attribute) => Ok(attribute),
            _ => unreachable!("an alias with `#` is an attribute"),
        }
    }

    /// The type that is `given`, or else the one after a colon, if any.
    pub(super) fn optional_type(&mut self, given: Option<Type>) -> Parsed<Option<Type>> {
        if given.is_none() && self.eat(SyntaxKind::Colon) { self.ty().map(Some) } else { Ok(given) }
    }

    /// Whether `<` follows the last token with no space between, as a dialect's name needs.
    pub(super) fn at_angle_body(&self) -> bool {
        self.at(SyntaxKind::LeftAngle) && self.token.span.start == self.previous_end
    }

    /// The text of a foreign type or attribute whose `name` has been read.
    pub(super) fn opaque_text(&mut self, name: Token) -> Parsed<String> {
        if self.at_angle_body() {
            self.skip_angle_body()?;
        }
        Ok(self.text_since(name))
    }

    fn text_since(&self, first: Token) -> String {
        self.text[self.span_from(first.span.start).range()].replace('\r', "")
    }

    /// Skips a balanced `<...>`. Inside other brackets, `<` and `>` may be comparisons.
    fn skip_angle_body(&mut self) -> Parsed {
        self.node(SyntaxKind::Verbatim, Self::skip_balanced)
    }

    fn skip_balanced(&mut self) -> Parsed {
        use SyntaxKind::*;
        let mut open = vec![self.expect(LeftAngle)?];
        while let Some(&innermost) = open.last() {
            let token = self.token;
            let is_comparison = || self.text.as_bytes().get(token.span.end as usize) == Some(&b'=');
            match token.kind {
                LeftAngle | RightAngle if innermost.kind != LeftAngle && is_comparison() => {}
                LeftAngle | LeftParen | LeftSquare | LeftBrace => open.push(token),
                kind if kind == closing(innermost.kind) => _ = open.pop(),
                RightAngle | RightParen | RightSquare | RightBrace | End | BadString | Hole => {
                    let message = format!("this {} is never closed", innermost.kind.description());
                    return Err(self.fail(syntax::UNCLOSED, innermost.span, message));
                }
                HashName | BangName => self.keep_alias(token),
                _ => {}
            }
            self.bump();
        }
        Ok(())
    }

    /// `{name = value, flag}`
    pub(crate) fn dictionary(&mut self) -> Parsed<Attributes> {
        let mut entries = self.node(SyntaxKind::Dictionary, |p| {
            p.list(SyntaxKind::LeftBrace, Self::dictionary_entry)
        })?;
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        if let Some([_, (name, _, token)]) = entries.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(self.fail(
                verify::REDEFINED,
                token.span,
                format!("the dictionary already has `{name}`"),
            ));
        }
        Ok(entries.into_iter().map(|(name, value, _)| (name, value)).collect())
    }

    fn dictionary_entry(&mut self) -> Parsed<(Name, Attribute, Token)> {
        let token = self.token;
        let name = match token.kind {
            SyntaxKind::Word => Name::new(self.bump().text(self.text)),
            SyntaxKind::String if token.span.len() > 2 => self.string()?,
            _ => return Err(self.expected("the name of an attribute")),
        };
        let value = if self.eat(SyntaxKind::Equal) { self.attribute()? } else { Attribute::Unit };
        let (name, value) = self.old_entry(token, name, value);
        Ok((name, value, token))
    }

    /// Adds the attributes of a dictionary to `op`, if one comes next.
    #[inline]
    pub(crate) fn optional_dictionary(&mut self, op: &mut NewOp) -> Parsed {
        if self.at(SyntaxKind::LeftBrace) { self.add_dictionary(op) } else { Ok(()) }
    }

    /// The same, for a dictionary after the word `attributes`.
    pub(crate) fn keyword_dictionary(&mut self, op: &mut NewOp) -> Parsed {
        if self.eat_word("attributes") { self.add_dictionary(op) } else { Ok(()) }
    }

    fn add_dictionary(&mut self, op: &mut NewOp) -> Parsed {
        let start = self.token.span.start;
        let entries = self.dictionary()?;
        if let Some((name, _)) = op.attributes.iter().find(|(name, _)| entries.get(name).is_some())
        {
            let message = format!("the op's own syntax has already given `{name}`");
            return Err(self.fail(verify::REDEFINED, self.span_from(start), message));
        }
        op.attributes = op
            .attributes
            .iter()
            .chain(entries.iter())
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        Ok(())
    }

    pub(crate) fn string(&mut self) -> Parsed<Name> {
        let token = self.expect(SyntaxKind::String)?;
        self.string_contents(token.span)
    }

    pub(super) fn string_contents(&mut self, literal: spvweld_diagnostics::Span) -> Parsed<Name> {
        let text: &'a str = self.text;
        let string = str::from_utf8(&unquote(&text[literal.range()])).map(Name::new);
        string.map_err(|_| {
            self.fail(syntax::LITERAL, literal, "the escapes of this name are not UTF-8")
        })
    }
}

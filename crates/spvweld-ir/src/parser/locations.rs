//! `loc(...)`

use std::sync::Arc;

use spvweld_diagnostics::codes::verify;
use spvweld_syntax::{SyntaxKind, Token};

use super::{AliasValue, Parsed, Parser};
use crate::attributes::Location;
use crate::{Attribute, NewOp};

impl Parser<'_> {
    pub(super) fn location(&mut self) -> Parsed<Arc<Location>> {
        self.expect_word("loc")?;
        self.enclosed(SyntaxKind::LeftParen, Self::location_body)
    }

    /// The location after an op. It alone may be an alias that is defined further on, which is
    /// then returned.
    pub(super) fn trailing_location(&mut self, op: &mut NewOp) -> Parsed<Option<Token>> {
        self.resume = self.previous_end;
        self.node(SyntaxKind::Location, |p| {
            if p.after(p.after(p.token)).kind == SyntaxKind::HashName {
                p.bump();
                return p.enclosed(SyntaxKind::LeftParen, |p| Ok(Some(p.bump())));
            }
            op.extras_mut().location = Some(p.location()?);
            Ok(None)
        })
    }

    /// The location of an argument, if there is one. Nothing has a use for it.
    pub(crate) fn unused_location(&mut self) -> Parsed {
        match self.at_word("loc") {
            true => self.inner_location(&mut NewOp::new(&crate::ops::FOREIGN, self.token.span)),
            false => Ok(()),
        }
    }

    /// A location within the text of `op`, if there is one. It is the op's, unless it is an alias.
    pub(crate) fn inner_location(&mut self, op: &mut NewOp) -> Parsed {
        if self.at_word("loc") {
            let resume = self.resume;
            let alias = self.trailing_location(op);
            self.resume = resume;
            self.late_locations.extend(alias?.map(|alias| (None, alias)));
        }
        Ok(())
    }

    pub(super) fn finish_locations(&mut self) {
        for (op, alias) in std::mem::take(&mut self.late_locations) {
            self.expansion.start_op();
            if let (Ok(location), Some(op)) = (self.aliased_location(alias), op) {
                self.body[op].extras_mut().location = Some(location);
            }
        }
    }

    fn aliased_location(&mut self, alias: Token) -> Parsed<Arc<Location>> {
        match self.alias(alias)? {
            AliasValue::Attribute(Attribute::Location(location)) => Ok(location),
            _ => Err(self.fail(
                verify::ATTRIBUTE,
                alias.span,
                format!("`{}` is not a location", self.text_of(alias)),
            )),
        }
    }

    fn location_body(&mut self) -> Parsed<Arc<Location>> {
        self.expansion.parts += 1;
        self.nested(|p| {
            if p.at(SyntaxKind::HashName) {
                let alias = p.bump();
                return p.aliased_location(alias);
            }
            let location = if p.at(SyntaxKind::String) {
                p.string_location()?
            } else if p.eat_word("unknown") {
                Location::Unknown
            } else if p.eat_word("callsite") {
                p.enclosed(SyntaxKind::LeftParen, |p| {
                    let callee = p.location_body()?;
                    p.expect_word("at")?;
                    Ok(Location::CallSite { callee, caller: p.location_body()? })
                })?
            } else if p.eat_word("fused") {
                let metadata = p
                    .at(SyntaxKind::LeftAngle)
                    .then(|| p.enclosed(SyntaxKind::LeftAngle, Self::attribute))
                    .transpose()?;
                Location::Fused {
                    metadata,
                    parts: p.list(SyntaxKind::LeftSquare, Self::location_body)?,
                }
            } else {
                return Err(p.expected("a location"));
            };
            Ok(Arc::new(location))
        })
    }

    /// `"name"`, `"name"(location)` or `"file":1:2 to 3:4`.
    fn string_location(&mut self) -> Parsed<Location> {
        let name = self.string()?;
        if !self.eat(SyntaxKind::Colon) {
            let child = self
                .at(SyntaxKind::LeftParen)
                .then(|| self.enclosed(SyntaxKind::LeftParen, Self::location_body));
            return Ok(Location::Named { name, child: child.transpose()? });
        }
        let line = self.number()?;
        let column = self.eat(SyntaxKind::Colon).then(|| self.number()).transpose()?;
        let mut end = None;
        if column.is_some() && self.eat_word("to") {
            let end_line = self.at(SyntaxKind::Integer).then(|| self.number()).transpose()?;
            self.expect(SyntaxKind::Colon)?;
            end = Some((end_line, self.number()?));
        }
        Ok(Location::File { path: name, line, column, end })
    }
}

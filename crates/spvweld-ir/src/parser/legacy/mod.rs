//! The spelling of 2021 (MLIR 12 and 13), whose prefix is `spv.`.
//!
//! The parser comes here only when a name is not one of today's. What is read becomes today's IR,
//! and when recording, each old spelling leaves a [`Respelling`], from which [`upgrade`] rewrites
//! the text.

mod attributes;
mod table;
mod upgrade;

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use spvweld_diagnostics::Span;
use spvweld_diagnostics::codes::verify;
use spvweld_syntax::{SyntaxKind, Token};

use super::dialect_types::cooperative_matrix_with;
use super::{Parsed, Parser};
use crate::attributes::{EnumDef, Record, records, text};
use crate::ops::retired::NO_USAGE;
use crate::{Attribute, Name, NewOp, OpDef, Type, ops};
pub use upgrade::upgrade;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Respelling {
    Text(Span, String),
    /// The op whose name starts this span is to be printed anew.
    Op(Span),
    /// MLIR 22 has nothing that means the same.
    Lost(Span),
}

/// A row as it was, to parse by.
struct OldRow {
    def: OpDef,
    complete: fn(&mut crate::Body, &mut NewOp) -> Result<(), String>,
}

static OLD_ROWS: LazyLock<FxHashMap<&str, OldRow>> = LazyLock::new(|| {
    let old_row = |def: &'static OpDef| {
        let table::OldSyntax { format, complete } = table::syntax(def)?;
        Some((
            def.name,
            OldRow { def: OpDef::new(def.name, table::old_form(def.form, format)), complete },
        ))
    };
    ops::all().filter_map(old_row).collect()
});

pub(super) fn has_old_syntax(def: &OpDef) -> bool {
    OLD_ROWS.contains_key(def.name)
}

impl Parser<'_> {
    fn respell(&mut self, span: Span, text: impl FnOnce() -> String) {
        if self.options.record {
            self.record.respellings.push(Respelling::Text(span, text()));
        }
    }

    /// Whether the op being read has an old name.
    #[inline]
    pub(super) fn is_old(&self, op: &NewOp) -> bool {
        self.old_op == Some(op.span.start)
    }

    /// The row of an op of an old name, which has just been read.
    pub(super) fn old_op_named(
        &mut self,
        name: &str,
        span: Span,
        is_generic: bool,
    ) -> Option<&'static OpDef> {
        let def = table::row(name, self.context.is_in_old_op && !is_generic)?;
        self.old_op = Some(span.start);
        self.respell(
            span,
            || if is_generic { format!("\"{}\"", def.name) } else { def.name.into() },
        );
        Some(def)
    }

    /// Reads an old op whose syntax is not today's.
    pub(super) fn old_syntax(&mut self, op: &mut NewOp) -> Parsed {
        let old = &OLD_ROWS[op.def.name];
        let def = std::mem::replace(&mut op.def, &old.def);
        let read = self.formatted_op(op);
        op.def = def;
        if self.options.record {
            self.record.respellings.push(Respelling::Op(self.span_from(op.span.start)));
        }
        read?;
        (old.complete)(&mut self.body, op)
            .map_err(|message| self.fail(verify::TYPE, op.span, message))
    }

    /// `Device` or `"Acquire"`, where `<Device>` and `<Acquire>` stand today.
    pub(super) fn old_enum(&mut self, def: &'static EnumDef) -> Parsed<Attribute> {
        let start = self.token.span.start;
        let value =
            if self.at(SyntaxKind::String) { self.quoted_enum(def)? } else { self.bare_enum(def)? };
        self.respell(self.span_from(start), || format!("<{}>", def.spell(value)));
        Ok(Attribute::Enum(def, value))
    }

    /// Today's name for a type or attribute whose name starts with `spv.`.
    pub(super) fn old_prefix(&mut self, token: Token) -> Option<String> {
        let (sigil, name) = self.text_of(token).split_at(1);
        let name = format!("spirv.{}", name.strip_prefix("spv.")?);
        self.respell(token.span, || format!("{sigil}{name}"));
        Some(name)
    }

    /// The rest of the type `!spv.NAME`.
    pub(super) fn old_type(&mut self, name: &str, token: Token) -> Parsed<Type> {
        if name != "coopmatrix" {
            self.old_prefix(token);
            return self.spirv_type(name, token.span);
        }
        self.record.respellings.extend(self.options.record.then_some(Respelling::Lost(token.span)));
        self.enclosed(SyntaxKind::LeftAngle, |p| cooperative_matrix_with(p, |_| Ok(NO_USAGE)))
            .map(Type::new)
    }

    /// Whether an enumerant may have a name that MLIR has since changed to `name`.
    pub(super) fn takes_old_enumerant(&mut self, span: Span, name: &str) -> bool {
        let is_old = self.old_op.is_some();
        if is_old {
            self.respell(span, || name.into());
        }
        is_old
    }

    /// Today's form of a dictionary entry that has just been read, whose name is at `key`.
    pub(super) fn old_entry(
        &mut self,
        key: Token,
        name: Name,
        value: Attribute,
    ) -> (Name, Attribute) {
        let Some(old_name) = name.strip_prefix("spv.") else { return (name, value) };
        let name = Name::from(format!("spirv.{old_name}"));
        match attributes::entry_value(old_name, &value) {
            Some(value) => {
                self.respell(self.span_from(key.span.start), || format!("{name} = {value}"));
                (name, value)
            }
            None => {
                self.respell(key.span, || text::word_or_string(&name).to_string());
                (name, value)
            }
        }
    }

    /// The limits of a `#spv.target_env`, which were a dictionary.
    pub(super) fn old_limits(&mut self) -> Parsed<Arc<Record>> {
        let start = self.token.span.start;
        let limits = self.attribute_where("resource limits", |it| {
            attributes::record(&records::RESOURCE_LIMITS, it)?.as_record().cloned()
        })?;
        self.respell(self.span_from(start), || limits.to_string());
        Ok(Arc::new(limits))
    }

    /// Brings the dictionary of an old op in generic form, just read from `start`, up to date.
    pub(super) fn old_generic_dictionary(&mut self, op: &mut NewOp, start: u32) {
        let attributes = attributes::generic_dictionary(op.def, &op.attributes);
        if attributes != op.attributes {
            self.respell(self.span_from(start), || text::dictionary(attributes.iter()).to_string());
            op.attributes = attributes;
        }
    }
}

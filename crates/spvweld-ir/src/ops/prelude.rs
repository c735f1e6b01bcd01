//! The vocabulary that rows, their syntax and their rules are written in.

pub(crate) use spvweld_diagnostics::codes::verify::{ATTRIBUTE, STRUCTURE, TYPE};
pub(crate) use spvweld_syntax::SyntaxKind;

use super::Arity;
pub(crate) use super::constraints::*;
pub(crate) use super::shapes::*;
pub(crate) use super::{AttributeKind, AttributeSlot, Count, Form, Relation, Slot, Traits, ops};
pub(crate) use crate::attributes::{enums, records};
pub(crate) use crate::parser::{Parsed, Parser};
pub(crate) use crate::printer::{Printer, emit, list};
pub(crate) use crate::types::Signedness;
pub(crate) use crate::verifier::{ExpectedSymbol, Need, SymbolUse, Verdict, ensure, problem};
pub(crate) use crate::{Attribute, NewOp, OpRef, Type, TypeKind};

pub(crate) const fn one(name: &'static str, constraint: Constraint) -> Slot {
    Slot { name, arity: Arity::One, constraint, source: None, is_like_source: false }
}

pub(crate) const fn maybe(name: &'static str, constraint: Constraint) -> Slot {
    Slot { arity: Arity::Optional, ..one(name, constraint) }
}

pub(crate) const fn many(name: &'static str, constraint: Constraint) -> Slot {
    Slot { arity: Arity::Many, ..one(name, constraint) }
}

pub(crate) const fn required(name: &'static str, kind: AttributeKind) -> AttributeSlot {
    AttributeSlot { name, kind, is_required: true }
}

pub(crate) const fn optional(name: &'static str, kind: AttributeKind) -> AttributeSlot {
    AttributeSlot { name, kind, is_required: false }
}

pub(crate) const I32_VALUE: AttributeKind = AttributeKind::Integer(Type::I32);
pub(crate) const I32_VALUES: AttributeKind = AttributeKind::ArrayOf(&I32_VALUE);
pub(crate) const EXECUTION_SCOPE: AttributeSlot =
    required("execution_scope", AttributeKind::Enum(&enums::SCOPE));
pub(crate) const SYMBOL_NAME: AttributeSlot = required("sym_name", AttributeKind::String);

/// `const`-evaluates a list of slots, so that it lives as long as the table.
macro_rules! slots {
    ($($slot:expr),* $(,)?) => {
        const { &[$($slot),*] }
    };
}
pub(crate) use slots;

//! The columns of the op table.

use std::ops::Range;

use super::constraints::Constraint;
use crate::attributes::EnumDef;
use crate::attributes::records::RecordDef;
use crate::parser::{Parsed, Parser};
use crate::printer::Printer;
use crate::verifier::{Need, SymbolUse, Verdict};
use crate::{Attribute, NewOp, OpRef, Type};

#[derive(Clone, Copy)]
pub struct Form {
    pub operands: &'static [Slot],
    pub results: &'static [Slot],
    /// The op's own attributes. Those that are operands in a binary are in their order there.
    pub attributes: &'static [AttributeSlot],
    pub successors: Count,
    pub regions: Count,
    pub syntax: Syntax,
    pub traits: Traits,
    /// What the slots cannot say. It runs only once they all hold and every type is known.
    pub rule: Option<fn(OpRef<'_>) -> Verdict>,
    /// The symbols that the op needs, to be checked where they are known.
    pub uses: Option<ListUses>,
    /// What the op needs of its module, to be checked there.
    pub need: Option<fn(OpRef<'_>) -> Option<Need>>,
}

pub type ListUses = fn(OpRef<'_>, &mut dyn FnMut(SymbolUse));

#[derive(Clone, Copy)]
pub enum Syntax {
    /// Words that the parser and the printer both follow. `ops/format.rs` has the notation.
    Format(&'static str),
    /// `print` writes what follows the name, and leaves the dictionary to the [`Printer`].
    Custom {
        parse: fn(&mut Parser<'_>, &mut NewOp) -> Parsed,
        print: fn(&mut Printer<'_>, OpRef<'_>),
    },
}

impl Form {
    #[expect(clippy::new_without_default, reason = "the table needs a constant")]
    pub const fn new() -> Form {
        Form {
            operands: &[],
            results: &[],
            attributes: &[],
            successors: Count::Exactly(0),
            regions: Count::Exactly(0),
            syntax: Syntax::Format("attrs"),
            traits: Traits(0),
            rule: None,
            uses: None,
            need: None,
        }
    }

    pub const fn operands(self, operands: &'static [Slot]) -> Form {
        Form { operands, ..self }
    }

    pub const fn results(self, results: &'static [Slot]) -> Form {
        Form { results, ..self }
    }

    pub const fn attributes(self, attributes: &'static [AttributeSlot]) -> Form {
        Form { attributes, ..self }
    }

    pub const fn successors(self, successors: Count) -> Form {
        Form { successors, ..self }
    }

    pub const fn regions(self, count: u32) -> Form {
        Form { regions: Count::Exactly(count), ..self }
    }

    pub const fn format(self, format: &'static str) -> Form {
        Form { syntax: Syntax::Format(format), ..self }
    }

    pub const fn custom(
        self,
        parse: fn(&mut Parser<'_>, &mut NewOp) -> Parsed,
        print: fn(&mut Printer<'_>, OpRef<'_>),
    ) -> Form {
        Form { syntax: Syntax::Custom { parse, print }, ..self }
    }

    pub const fn with(self, traits: Traits) -> Form {
        Form { traits: self.traits.and(traits), ..self }
    }

    pub const fn rule(self, rule: fn(OpRef<'_>) -> Verdict) -> Form {
        Form { rule: Some(rule), ..self }
    }

    pub const fn uses(self, uses: ListUses) -> Form {
        Form { uses: Some(uses), ..self }
    }

    pub const fn need(self, need: fn(OpRef<'_>) -> Option<Need>) -> Form {
        Form { need: Some(need), ..self }
    }

    /// Slots are numbered with the operands first, then the results.
    #[inline]
    pub fn slot(&self, index: usize) -> &'static Slot {
        self.operands.get(index).unwrap_or_else(|| &self.results[index - self.operands.len()])
    }

    #[inline]
    pub fn slot_count(&self) -> usize {
        self.operands.len() + self.results.len()
    }

    /// Whether the number of operands alone does not tell which slot each is in.
    pub fn has_segments(&self) -> bool {
        self.operands.iter().filter(|slot| slot.arity != Arity::One).count() > 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Exactly(u32),
    AtLeast(u32),
}

impl Count {
    #[inline]
    pub fn allows(self, count: usize) -> bool {
        match self {
            Count::Exactly(wanted) => count == wanted as usize,
            Count::AtLeast(wanted) => count >= wanted as usize,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits(u32);

impl Traits {
    pub const TERMINATOR: Traits = Traits(1);
    /// Has a `sym_name`, which no other op of its symbol table may have.
    pub const SYMBOL: Traits = Traits(1 << 1);
    /// Has one block, with no arguments and no terminator, whose ops may be in any order.
    pub const SYMBOL_TABLE: Traits = Traits(1 << 2);
    /// Has a `function_type`, and a region with those arguments unless it is a declaration.
    pub const FUNCTION: Traits = Traits(1 << 3);
    /// Its regions use no value from outside.
    pub const ISOLATED: Traits = Traits(1 << 4);
    pub const IN_FUNCTION: Traits = Traits(1 << 5);
    /// Stands directly in a symbol table.
    pub const IN_MODULE: Traits = Traits(1 << 6);
    /// May be the op that a `spirv.SpecConstantOperation` wraps.
    pub const SPECIALIZABLE: Traits = Traits(1 << 7);
    /// Has no row in the table, but one that [`super::newer`] derives from the grammar.
    pub const DERIVED: Traits = Traits(1 << 15);

    pub const fn and(self, other: Traits) -> Traits {
        Traits(self.0 | other.0)
    }

    #[inline]
    pub const fn has_any(self, other: Traits) -> bool {
        self.0 & other.0 != 0
    }
}

/// A named place for operands or results.
#[derive(Clone, Copy)]
pub struct Slot {
    pub name: &'static str,
    pub arity: Arity,
    pub constraint: Constraint,
    /// The slot that this one's type follows from, and how. The parser infers the type that way,
    /// and the verifier checks it.
    pub source: Option<(&'static str, Relation)>,
    /// Whether its type is that of the source itself.
    pub is_like_source: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Many,
}

#[derive(Clone, Copy)]
pub struct Relation {
    /// Completes "must have ... `source`".
    pub description: &'static str,
    /// `None` if the source is of no use, which its own constraint reports.
    pub derive: fn(Type) -> Option<Type>,
}

impl Slot {
    pub const fn derived(self, source: &'static str, relation: Relation) -> Slot {
        Slot { source: Some((source, relation)), is_like_source: false, ..self }
    }

    /// Has the same type as the slot `source`.
    pub const fn like(self, source: &'static str) -> Slot {
        let same = Relation { description: "the type of", derive: Some };
        Slot { is_like_source: true, ..self.derived(source, same) }
    }
}

/// Where slot `index` lies among `total` values. Without `segments`, the first slot that is not
/// of exactly one value has all that the others leave.
#[inline]
pub(crate) fn slot_range(
    slots: &[Slot],
    total: usize,
    segments: &[u32],
    index: usize,
) -> Range<usize> {
    if !segments.is_empty() {
        let start = segments[..index].iter().sum::<u32>() as usize;
        return start..start + segments[index] as usize;
    }
    let mut spare =
        total.saturating_sub(slots.iter().filter(|slot| slot.arity == Arity::One).count());
    let mut range = 0..0;
    for slot in &slots[..=index] {
        let size = if slot.arity == Arity::One { 1 } else { std::mem::take(&mut spare) };
        range = range.end..range.end + size;
    }
    range
}

#[derive(Clone, Copy)]
pub struct AttributeSlot {
    pub name: &'static str,
    pub kind: AttributeKind,
    pub is_required: bool,
}

#[derive(Clone, Copy)]
pub enum AttributeKind {
    Any,
    Unit,
    /// An integer or boolean of this type, which the op's syntax leaves out.
    Integer(Type),
    String,
    Symbol,
    Type,
    Enum(&'static EnumDef),
    /// A case that the op's syntax writes as a bare word, and that is kept as an integer.
    Numbered(Type, &'static EnumDef),
    Record(&'static RecordDef),
    ArrayOf(&'static AttributeKind),
    Other {
        description: &'static str,
        test: fn(&Attribute) -> bool,
    },
}

impl AttributeKind {
    pub fn allows(&self, attribute: &Attribute) -> bool {
        match (self, attribute) {
            (AttributeKind::Any, _)
            | (AttributeKind::Unit, Attribute::Unit)
            | (AttributeKind::String, Attribute::String(_))
            | (AttributeKind::Symbol, Attribute::Symbol(_))
            | (AttributeKind::Type, Attribute::Type(_)) => true,
            (AttributeKind::Integer(wanted), Attribute::Scalar { ty, .. }) => wanted == ty,
            (AttributeKind::Enum(wanted), Attribute::Enum(def, _)) => wanted == def,
            (AttributeKind::Numbered(wanted, def), Attribute::Scalar { ty, bits }) => {
                wanted == ty && u32::try_from(*bits).is_ok_and(|value| def.case(value).is_some())
            }
            (AttributeKind::Record(wanted), Attribute::Record(record)) => {
                std::ptr::eq(*wanted, record.def)
            }
            (AttributeKind::ArrayOf(kind), Attribute::Array(elements)) => {
                elements.iter().all(|it| kind.allows(it))
            }
            (AttributeKind::Other { test, .. }, _) => test(attribute),
            _ => false,
        }
    }

    pub fn description(&self) -> String {
        match self {
            AttributeKind::Any => "an attribute".into(),
            AttributeKind::Unit => "a name without a value".into(),
            AttributeKind::Integer(ty) => format!("an integer of type `{ty}`"),
            AttributeKind::String => "a string".into(),
            AttributeKind::Symbol => "a symbol".into(),
            AttributeKind::Type => "a type".into(),
            AttributeKind::Enum(def) => format!("a `#{}`", def.name),
            AttributeKind::Numbered(ty, def) => format!("the number of a {}, as `{ty}`", def.noun),
            AttributeKind::Record(def) => format!("a `#{}`", def.name),
            AttributeKind::ArrayOf(kind) => {
                format!("an array, each element {}", kind.description())
            }
            AttributeKind::Other { description, .. } => (*description).into(),
        }
    }
}

//! The notation of [`Syntax::Format`], and its compiled form. A format is words apart by spaces:
//!
//! | word | stands for |
//! | --- | --- |
//! | `%slot` | the operands of a slot, with commas between |
//! | `type(slot)` | their types, or those of a result slot |
//! | `type(operands)` | the types of all operands |
//! | `signature` | `(operand types) -> result types` |
//! | `#name` | an attribute, less what its slot tells: `<Subgroup>`, `4`, `@f` |
//! | `"name"` | an enum attribute in quotes |
//! | `bare(name)` | an enum attribute as a bare word |
//! | `flag(name=word)` | the word, if the op has the unit attribute |
//! | `list(name)` | the numbers of an `array<i64>`, with commas between |
//! | `list(name=slot)` | the same, with the slot's operands in the places that the array leaves open |
//! | `~` | nothing, and no space is printed there |
//! | `^` | a successor with its arguments |
//! | `attrs` | the dictionary of the remaining attributes, if any |
//! | `{ ... }` | words that may be left out. The first tells whether they are there |
//! | anything else | itself |
//!
//! A type that the format does not mention comes from the slot's source or fixed constraint.

use spvweld_syntax::SyntaxKind;
use spvweld_syntax::lexer::next_token;

use super::{Arity, AttributeSlot, Form, OpDef, Relation, Syntax};
use crate::attributes::EnumDef;
use crate::ops::AttributeKind;

/// The most slots that a form with a format may have.
pub(crate) const MAX_SLOTS: usize = 8;

pub(crate) struct Compiled {
    pub elements: Vec<Element>,
    pub derivations: Vec<Derivation>,
    /// Whether each slot has exactly one value.
    pub is_fixed_arity: bool,
    /// The operand slot whose size varies, if exactly one does.
    pub only_varying: Option<usize>,
    /// Whether the op has single operands and one result, all of the one type that its text gives,
    /// and the format has nothing else but punctuation and the dictionary. Most arithmetic is so.
    pub is_uniform: bool,
}

/// A slot's source, by number. Each comes after the derivation of its own source.
pub(crate) struct Derivation {
    pub slot: usize,
    pub source: usize,
    pub relation: Relation,
}

pub(crate) enum Element {
    Punctuation(SyntaxKind, &'static str),
    Keyword(&'static str),
    Operands(usize),
    Types(usize),
    OperandTypes,
    Signature,
    Attribute(&'static AttributeSlot),
    QuotedEnum(&'static str, &'static EnumDef),
    BareEnum(&'static str, &'static EnumDef),
    Flag { name: &'static str, word: &'static str },
    List { name: &'static str, slot: Option<usize> },
    Glue,
    Successor,
    Dictionary,
    Optional(Vec<Element>),
}

/// Panics on a mistake in the table, which a test rules out for every row.
pub(super) fn compile(def: &OpDef) -> Compiled {
    let form = &def.form;
    let elements = match form.syntax {
        Syntax::Format(format) => {
            assert!(form.slot_count() <= MAX_SLOTS, "{} has too many slots", def.name);
            Compiler { def }.elements(&mut format.split_whitespace())
        }
        Syntax::Custom { .. } => Vec::new(),
    };
    let mut derivations: Vec<_> = (0..form.slot_count())
        .filter_map(|slot| {
            let (source, relation) = form.slot(slot).source?;
            Some(Derivation { slot, source: Compiler { def }.slot(source), relation })
        })
        .collect();
    derivations.sort_by_key(|it| source_depth(form, it.slot));
    let is_fixed_arity = (0..form.slot_count()).all(|slot| form.slot(slot).arity == Arity::One);
    let first_varying = form.operands.iter().position(|slot| slot.arity != Arity::One);
    let only_varying = first_varying.filter(|_| !form.has_segments());
    let is_uniform = is_fixed_arity && form.results.len() == 1 && has_one_type(form, &elements);
    Compiled { elements, derivations, is_fixed_arity, only_varying, is_uniform }
}

/// Whether `elements` have each operand, and otherwise only one type that all slots share.
fn has_one_type(form: &Form, elements: &[Element]) -> bool {
    let (mut operand_count, mut typed_slots) = (0, Vec::new());
    for element in elements {
        match *element {
            Element::Operands(_) => operand_count += 1,
            Element::Types(slot) => typed_slots.push(slot),
            Element::Punctuation(..) | Element::Dictionary => {}
            _ => return false,
        }
    }
    let [typed] = typed_slots[..] else { return false };
    let is_like_typed = |slot: usize| {
        let slot = form.slot(slot);
        slot.is_like_source && slot.source.is_some_and(|(name, _)| name == form.slot(typed).name)
    };
    operand_count == form.operands.len()
        && (0..form.slot_count()).all(|slot| slot == typed || is_like_typed(slot))
}

fn source_depth(form: &Form, slot: usize) -> usize {
    let source = |&slot: &usize| slot_named(form, form.slot(slot).source?.0);
    std::iter::successors(Some(slot), source).take(form.slot_count()).count()
}

fn slot_named(form: &Form, name: &str) -> Option<usize> {
    (0..form.slot_count()).find(|&slot| form.slot(slot).name == name)
}

struct Compiler<'a> {
    def: &'a OpDef,
}

impl Compiler<'_> {
    fn elements(&self, words: &mut dyn Iterator<Item = &'static str>) -> Vec<Element> {
        let mut elements = Vec::new();
        while let Some(word) = words.next().filter(|word| *word != "}") {
            elements.push(if word == "{" {
                Element::Optional(self.elements(words))
            } else {
                self.element(word)
            });
        }
        elements
    }

    fn element(&self, word: &'static str) -> Element {
        let inside = |open, close| word.strip_prefix(open)?.strip_suffix(close);
        if let Some(name) = inside("%", "") {
            Element::Operands(self.slot(name))
        } else if let Some(name) = inside("type(", ")") {
            if name == "operands" { Element::OperandTypes } else { Element::Types(self.slot(name)) }
        } else if let Some(name) = inside("#", "") {
            Element::Attribute(self.attribute(name))
        } else if let Some(name) = inside("\"", "\"") {
            Element::QuotedEnum(name, self.enumeration(name))
        } else if let Some(name) = inside("bare(", ")") {
            Element::BareEnum(name, self.enumeration(name))
        } else if let Some((name, word)) = inside("flag(", ")").and_then(|it| it.split_once('=')) {
            Element::Flag { name: self.attribute(name).name, word }
        } else if let Some(list) = inside("list(", ")") {
            let (name, slot) = list.split_once('=').map_or((list, None), |it| (it.0, Some(it.1)));
            Element::List { name: self.attribute(name).name, slot: slot.map(|it| self.slot(it)) }
        } else {
            match (word, next_token(word, 0).kind) {
                ("~", _) => Element::Glue,
                ("^", _) => Element::Successor,
                ("attrs", _) => Element::Dictionary,
                ("signature", _) => Element::Signature,
                (_, SyntaxKind::Word) => Element::Keyword(word),
                (_, kind) => Element::Punctuation(kind, word),
            }
        }
    }

    fn slot(&self, name: &str) -> usize {
        slot_named(&self.def.form, name)
            .unwrap_or_else(|| panic!("{} has no slot {name}", self.def.name))
    }

    fn attribute(&self, name: &str) -> &'static AttributeSlot {
        let found = self.def.form.attributes.iter().find(|slot| slot.name == name);
        found.unwrap_or_else(|| panic!("{} has no attribute {name}", self.def.name))
    }

    fn enumeration(&self, name: &str) -> &'static EnumDef {
        match self.attribute(name).kind {
            AttributeKind::Enum(def) => def,
            _ => panic!("{name} of {} is no enum", self.def.name),
        }
    }
}

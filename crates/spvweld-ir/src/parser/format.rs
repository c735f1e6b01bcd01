//! Reads an op by its format.

use smallvec::SmallVec;
use spvweld_diagnostics::codes::verify;
use spvweld_syntax::SyntaxKind;

use super::{Parsed, Parser, ValueUse};
use crate::ops::format::{Element, MAX_SLOTS};
use crate::ops::{Arity, AttributeKind, AttributeSlot};
use crate::{Attribute, NewOp, Type};

/// The values and types that the text has given so far. Operands wait here for their types.
#[derive(Default)]
struct Given {
    uses: SmallVec<[ValueUse; 4]>,
    types: SmallVec<[Type; 4]>,
    slots: [GivenSlot; MAX_SLOTS],
}

#[derive(Clone, Copy, Default)]
struct GivenSlot {
    uses: Run,
    types: Run,
    /// The one type of all the slot's values, when it follows from another slot's.
    derived: Option<Type>,
}

#[derive(Clone, Copy, Default)]
struct Run {
    start: u32,
    count: u32,
}

impl Run {
    #[inline]
    fn new(start: usize, end: usize) -> Run {
        Run { start: start as u32, count: (end - start) as u32 }
    }

    #[inline]
    fn of<T>(self, items: &[T]) -> &[T] {
        &items[self.start as usize..][..self.count as usize]
    }
}

impl Parser<'_> {
    pub(super) fn formatted_op(&mut self, op: &mut NewOp) -> Parsed {
        let (form, compiled) = (&op.def.form, op.def.compiled());
        let mut given = Given::default();
        self.elements(&compiled.elements, op, &mut given)?;
        for derivation in &compiled.derivations {
            let source = given.slots[derivation.source];
            let source_type = source.types.of(&given.types).first().copied().or(source.derived);
            given.slots[derivation.slot].derived = source_type.and_then(derivation.relation.derive);
        }
        for (index, slot) in given.slots[..form.slot_count()].iter().enumerate() {
            let (uses, types) = (slot.uses.of(&given.uses), slot.types.of(&given.types));
            let implied = || slot.derived.or(form.slot(index).constraint.fixed);
            match (index < form.operands.len(), types) {
                (true, [_, ..]) => {
                    self.expect_type_count(uses.len(), types.len(), op.span)?;
                    uses.iter()
                        .zip(types)
                        .for_each(|(&value, &ty)| self.add_operand(op, value, ty));
                }
                (true, []) if uses.is_empty() => {}
                (true, []) => {
                    let ty = self.implied_type(op, index, implied())?;
                    uses.iter().for_each(|&value| self.add_operand(op, value, ty));
                }
                (false, []) if form.slot(index).arity == Arity::One => {
                    let ty = self.implied_type(op, index, implied())?;
                    op.result_types.push(ty);
                }
                (false, types) => op.result_types.extend_from_slice(types),
            }
        }
        if !compiled.is_fixed_arity && form.has_segments() {
            op.extras_mut().segments =
                given.slots[..form.operands.len()].iter().map(|slot| slot.uses.count).collect();
        }
        Ok(())
    }

    #[inline]
    fn implied_type(&mut self, op: &NewOp, slot: usize, implied: Option<Type>) -> Parsed<Type> {
        implied.ok_or_else(|| {
            let slot = op.def.form.slot(slot);
            let mut slots = op.def.form.operands.iter().chain(op.def.form.results);
            let message =
                match slot.source.and_then(|(source, _)| slots.find(|it| it.name == source)) {
                    Some(source) => format!(
                        "`{}` of `{}` must be {}",
                        source.name, op.def.name, source.constraint.description
                    ),
                    None => format!("`{}` of `{}` needs a type", slot.name, op.def.name),
                };
            self.fail(verify::TYPE, op.span, message)
        })
    }

    fn elements(&mut self, elements: &[Element], op: &mut NewOp, given: &mut Given) -> Parsed {
        for element in elements {
            match *element {
                Element::Punctuation(kind, _) => _ = self.expect(kind)?,
                Element::Keyword(word) => self.expect_word(word)?,
                Element::Operands(slot) => {
                    let start = given.uses.len();
                    match op.def.form.slot(slot).arity {
                        Arity::One => given.uses.push(self.value_use()?),
                        _ if !self.at(SyntaxKind::ValueName) => {}
                        Arity::Optional => given.uses.push(self.value_use()?),
                        Arity::Many => given.uses.extend(self.value_uses()?),
                    }
                    given.slots[slot].uses = Run::new(start, given.uses.len());
                }
                Element::Types(slot) => {
                    let start = given.types.len();
                    match op.def.form.slot(slot).arity {
                        Arity::Many => given.types.extend(self.types()?),
                        _ => given.types.push(self.ty()?),
                    }
                    given.slots[slot].types = Run::new(start, given.types.len());
                }
                Element::OperandTypes => {
                    let types = self.types()?;
                    self.give_operand_types(&types, op, given)?;
                }
                Element::Signature => {
                    let signature = self.function_type()?;
                    self.give_operand_types(&signature.inputs, op, given)?;
                    let start = given.types.len();
                    given.types.extend_from_slice(&signature.results);
                    given.slots[op.def.form.operands.len()].types =
                        Run::new(start, given.types.len());
                }
                Element::Attribute(&AttributeSlot {
                    name, kind: AttributeKind::Enum(def), ..
                }) if self.is_old(op) => op.set(name, self.old_enum(def)?),
                Element::Attribute(slot) => op.set(slot.name, self.attribute_of_kind(&slot.kind)?),
                Element::QuotedEnum(name, def) => {
                    op.set(name, Attribute::Enum(def, self.quoted_enum(def)?))
                }
                Element::BareEnum(name, def) => {
                    op.set(name, Attribute::Enum(def, self.bare_enum(def)?))
                }
                Element::Flag { name, word } if self.eat_word(word) => {
                    op.set(name, Attribute::Unit)
                }
                Element::List { name, slot } => {
                    let start = given.uses.len();
                    op.set(name, self.list_entries(slot.map(|_| &mut given.uses))?);
                    if let Some(slot) = slot {
                        given.slots[slot].uses = Run::new(start, given.uses.len());
                    }
                }
                Element::Flag { .. } | Element::Glue => {}
                Element::Successor => self.successor(op)?,
                Element::Dictionary => self.optional_dictionary(op)?,
                Element::Optional(ref group) if self.starts_group(group) => {
                    self.elements(group, op, given)?
                }
                Element::Optional(_) => {}
            }
        }
        Ok(())
    }

    fn give_operand_types(&mut self, types: &[Type], op: &NewOp, given: &mut Given) -> Parsed {
        self.expect_type_count(given.uses.len(), types.len(), op.span)?;
        let mut start = given.types.len();
        given.types.extend_from_slice(types);
        for slot in &mut given.slots[..op.def.form.operands.len()] {
            slot.types = Run::new(start, start + slot.uses.count as usize);
            start += slot.uses.count as usize;
        }
        Ok(())
    }

    fn starts_group(&self, group: &[Element]) -> bool {
        self.starts_element(&group[usize::from(matches!(group[0], Element::Glue))])
    }

    fn starts_element(&self, element: &Element) -> bool {
        match *element {
            Element::Punctuation(kind, _) => self.at(kind),
            Element::Keyword(word) => self.at_word(word),
            Element::Operands(_) => self.at(SyntaxKind::ValueName),
            Element::QuotedEnum(..) => self.at(SyntaxKind::String),
            Element::BareEnum(_, def) => {
                self.at(SyntaxKind::Word) && def.value(self.text_of(self.token)).is_some()
            }
            Element::Attribute(slot) => match slot.kind {
                AttributeKind::Enum(_) => {
                    self.at(SyntaxKind::LeftAngle) || self.at(SyntaxKind::HashName)
                }
                AttributeKind::Numbered(_, def) => {
                    self.at(SyntaxKind::String) || def.value(self.text_of(self.token)).is_some()
                }
                AttributeKind::Symbol => self.at(SyntaxKind::SymbolName),
                AttributeKind::ArrayOf(_) => self.at(SyntaxKind::LeftSquare),
                _ => self.at(SyntaxKind::Integer),
            },
            _ => unreachable!("an optional group starts with something that one token tells"),
        }
    }

    /// An attribute without what `kind` already tells. The verifier checks that it is of that kind.
    pub(crate) fn attribute_of_kind(&mut self, kind: &AttributeKind) -> Parsed<Attribute> {
        match *kind {
            AttributeKind::Enum(def) if self.at(SyntaxKind::LeftAngle) => {
                Ok(Attribute::Enum(def, self.angled_enum(def)?))
            }
            AttributeKind::Enum(_) if !self.at(SyntaxKind::HashName) => Err(self.expected("`<`")),
            AttributeKind::Numbered(ty, def) => {
                let is_quoted = self.at(SyntaxKind::String);
                let value = if is_quoted { self.quoted_enum(def)? } else { self.bare_enum(def)? };
                Ok(Attribute::integer(value.into(), ty))
            }
            AttributeKind::Integer(ty) => self.attribute_of_type(Some(ty)),
            AttributeKind::Type => self.ty().map(Attribute::Type),
            AttributeKind::Symbol => self.symbol().map(Attribute::Symbol),
            _ => self.attribute(),
        }
    }
}

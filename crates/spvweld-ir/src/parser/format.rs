//! Reads an op by its format.

use spvweld_diagnostics::Span;
use spvweld_diagnostics::codes::verify;
use spvweld_syntax::SyntaxKind;

use super::{Failed, Parsed, Parser, ValueUse};
use crate::ops::format::{Compiled, Element, MAX_SLOTS};
use crate::ops::{Arity, AttributeKind, AttributeSlot};
use crate::{Attribute, NewOp, Type};

/// The values and types that the text of the current op has given so far. Operands wait here for
/// their types. No format holds another op, so the parser has only one of these.
#[derive(Default)]
pub(super) struct Given {
    uses: Vec<ValueUse>,
    types: Vec<Type>,
    slots: [GivenSlot; MAX_SLOTS],
}

#[derive(Clone, Copy, Default)]
struct GivenSlot {
    uses: Run,
    types: Run,
    /// The first of `types`, or else the type that follows from another slot's.
    ty: Option<Type>,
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
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.count) as usize
    }
}

impl Given {
    /// Gives `slot` the uses that have been added since there were `start`.
    #[inline]
    fn end_uses(&mut self, slot: usize, start: usize) {
        self.slots[slot].uses = Run::new(start, self.uses.len());
    }

    #[inline]
    fn set_types(&mut self, slot: usize, start: usize, end: usize) {
        self.slots[slot].types = Run::new(start, end);
        self.slots[slot].ty = self.types[start..end].first().copied();
    }
}

impl Parser<'_> {
    #[inline(always)]
    pub(super) fn formatted_op(&mut self, op: &mut NewOp) -> Parsed {
        match op.def.compiled() {
            compiled if compiled.is_uniform => self.uniform_op(&compiled.elements, op),
            compiled => self.op_by_slots(compiled, op),
        }
    }

    /// An op whose slots [all have one type](Compiled::is_uniform) needs none of [`Given`].
    #[inline(always)]
    fn uniform_op(&mut self, elements: &[Element], op: &mut NewOp) -> Parsed {
        let mut uses = [ValueUse { name: Span::default(), number: 0 }; MAX_SLOTS];
        let mut ty = Type::UNKNOWN;
        for element in elements {
            match *element {
                Element::Punctuation(kind, _) => _ = self.expect(kind)?,
                Element::Operands(slot) => uses[slot] = self.value_use()?,
                Element::Types(_) => ty = self.ty()?,
                _ => self.optional_dictionary(op)?,
            }
        }
        for &value in &uses[..op.def.form.operands.len()] {
            self.add_operand(op, value, ty);
        }
        op.result_types.push(ty);
        Ok(())
    }

    #[inline(never)]
    fn op_by_slots(&mut self, compiled: &Compiled, op: &mut NewOp) -> Parsed {
        let form = &op.def.form;
        self.given.uses.clear();
        self.given.types.clear();
        self.given.slots = Default::default();
        self.elements(&compiled.elements, op)?;
        let slots = &mut self.given.slots;
        for derivation in &compiled.derivations {
            let derived = || slots[derivation.source].ty.and_then(derivation.relation.derive);
            slots[derivation.slot].ty = slots[derivation.slot].ty.or_else(derived);
        }
        for index in 0..form.operands.len() {
            let GivenSlot { uses, types, .. } = self.given.slots[index];
            if uses.count == 1 && types.count <= 1 {
                let ty = self.type_of_slot(op, index)?;
                self.add_operand(op, self.given.uses[uses.start as usize], ty);
            } else {
                self.add_operands(op, index)?;
            }
        }
        for (index, slot) in (form.operands.len()..).zip(form.results) {
            let types = self.given.slots[index].types;
            match slot.arity == Arity::One && types.count <= 1 {
                true => op.result_types.push(self.type_of_slot(op, index)?),
                false => op.result_types.extend_from_slice(&self.given.types[types.range()]),
            }
        }
        if !compiled.is_fixed_arity && form.has_segments() {
            let slots = &self.given.slots[..form.operands.len()];
            op.extras_mut().segments = slots.iter().map(|slot| slot.uses.count).collect();
        }
        Ok(())
    }

    /// Adds the operands of a slot that has any number of them.
    #[inline(never)]
    fn add_operands(&mut self, op: &mut NewOp, slot: usize) -> Parsed {
        let GivenSlot { uses, types, .. } = self.given.slots[slot];
        if types.count > 0 {
            self.expect_type_count(uses.count as usize, types.count as usize, op.span)?;
        }
        let mut types = types.range();
        for index in uses.range() {
            let ty = match types.next() {
                Some(index) => self.given.types[index],
                None => self.type_of_slot(op, slot)?,
            };
            self.add_operand(op, self.given.uses[index], ty);
        }
        Ok(())
    }

    #[inline(always)]
    fn type_of_slot(&mut self, op: &NewOp, slot: usize) -> Parsed<Type> {
        let fixed = || op.def.form.slot(slot).constraint.fixed;
        self.given.slots[slot].ty.or_else(fixed).ok_or_else(|| self.untyped_slot(op, slot))
    }

    #[cold]
    fn untyped_slot(&mut self, op: &NewOp, slot: usize) -> Failed {
        let slot = op.def.form.slot(slot);
        let mut slots = op.def.form.operands.iter().chain(op.def.form.results);
        let message = match slot.source.and_then(|(source, _)| slots.find(|it| it.name == source)) {
            Some(source) => format!(
                "`{}` of `{}` must be {}",
                source.name, op.def.name, source.constraint.description
            ),
            None => format!("`{}` of `{}` needs a type", slot.name, op.def.name),
        };
        self.fail(verify::TYPE, op.span, message)
    }

    /// Reads the few elements that make up most formats itself, which keeps its loop small.
    #[inline(always)]
    fn elements(&mut self, elements: &[Element], op: &mut NewOp) -> Parsed {
        for element in elements {
            match *element {
                Element::Punctuation(kind, _) => _ = self.expect(kind)?,
                Element::Operands(slot) => {
                    let start = self.given.uses.len();
                    match op.def.form.slot(slot).arity {
                        Arity::Optional | Arity::Many if !self.at(SyntaxKind::ValueName) => {}
                        Arity::One | Arity::Optional => self.give_use()?,
                        Arity::Many => self.separated(Self::give_use)?,
                    }
                    self.given.end_uses(slot, start);
                }
                Element::Types(slot) => {
                    let start = self.given.types.len();
                    match op.def.form.slot(slot).arity {
                        Arity::Many => self.separated(Self::give_type)?,
                        _ => self.give_type()?,
                    }
                    self.given.set_types(slot, start, self.given.types.len());
                }
                Element::Dictionary => self.optional_dictionary(op)?,
                _ => self.rarer_element(element, op)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn rarer_element(&mut self, element: &Element, op: &mut NewOp) -> Parsed {
        match *element {
            Element::Keyword(word) => self.expect_word(word)?,
            Element::OperandTypes => {
                let types = self.types()?;
                self.give_operand_types(&types, op)?;
            }
            Element::Signature => {
                let signature = self.function_type()?;
                self.give_operand_types(&signature.inputs, op)?;
                let start = self.given.types.len();
                self.given.types.extend_from_slice(&signature.results);
                self.given.set_types(op.def.form.operands.len(), start, self.given.types.len());
            }
            Element::Attribute(&AttributeSlot { name, kind: AttributeKind::Enum(def), .. })
                if self.is_old(op) =>
            {
                op.set(name, self.old_enum(def)?)
            }
            Element::Attribute(slot) => op.set(slot.name, self.attribute_of_kind(&slot.kind)?),
            Element::QuotedEnum(name, def) => {
                op.set(name, Attribute::Enum(def, self.quoted_enum(def)?))
            }
            Element::BareEnum(name, def) => {
                op.set(name, Attribute::Enum(def, self.bare_enum(def)?))
            }
            Element::Flag { name, word } if self.eat_word(word) => op.set(name, Attribute::Unit),
            Element::List { name, slot } => {
                let (start, mut uses) = (self.given.uses.len(), Default::default());
                op.set(name, self.list_entries(slot.map(|_| &mut uses))?);
                self.given.uses.extend(uses);
                slot.inspect(|&slot| self.given.end_uses(slot, start));
            }
            Element::Successor => self.successor(op)?,
            Element::Optional(ref group) if self.starts_group(group) => self.elements(group, op)?,
            Element::Optional(_) | Element::Flag { .. } | Element::Glue => {}
            Element::Punctuation(..)
            | Element::Operands(_)
            | Element::Types(_)
            | Element::Dictionary => unreachable!("`elements` reads these"),
        }
        Ok(())
    }

    #[inline(always)]
    fn give_use(&mut self) -> Parsed {
        self.value_use().map(|value| self.given.uses.push(value))
    }

    #[inline(always)]
    fn give_type(&mut self) -> Parsed {
        self.ty().map(|ty| self.given.types.push(ty))
    }

    fn give_operand_types(&mut self, types: &[Type], op: &NewOp) -> Parsed {
        self.expect_type_count(self.given.uses.len(), types.len(), op.span)?;
        let mut start = self.given.types.len();
        self.given.types.extend_from_slice(types);
        for slot in 0..op.def.form.operands.len() {
            let end = start + self.given.slots[slot].uses.count as usize;
            self.given.set_types(slot, start, end);
            start = end;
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

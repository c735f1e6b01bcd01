//! Writes an op by its format.

use spvweld_syntax::SyntaxKind;

use super::{Printer, emit};
use crate::attributes::text::Untyped;
use crate::ops::AttributeKind;
use crate::ops::format::Element;
use crate::{Attribute, OpRef};

/// How far the op has been written.
#[derive(Default)]
struct Progress {
    successors: usize,
    /// Whether what was written last keeps the next word close, or a bracket close.
    is_open: bool,
    takes_bracket: bool,
}

impl Printer<'_> {
    pub(super) fn formatted(&mut self, op: OpRef<'_>) {
        let elements = &op.def.compiled().elements;
        let is_unwritten = |(name, _): (&crate::Name, _)| !writes(elements, name);
        if op.attributes.iter().any(is_unwritten)
            && !elements.iter().any(|it| matches!(it, Element::Dictionary))
        {
            self.needs_generic_form = true;
            return;
        }
        self.elements(elements, op, &mut Progress::default());
    }

    fn elements(&mut self, elements: &[Element], op: OpRef<'_>, progress: &mut Progress) {
        use SyntaxKind::*;
        for element in elements {
            match *element {
                Element::Optional(ref group) if is_present(group, op) => {
                    self.elements(group, op, progress)
                }
                Element::Optional(_) => {}
                Element::Glue => progress.is_open = true,
                Element::Flag { name, .. } if op.attribute(name).is_none() => {}
                Element::Dictionary => {
                    self.dictionary_after(" ", op, |name| writes(&op.def.compiled().elements, name))
                }
                Element::Operands(slot) if op.slot_range(slot).is_empty() => {}
                _ => {
                    let is_opener = matches!(
                        element,
                        Element::Punctuation(LeftParen | LeftSquare | LeftAngle, _)
                    );
                    let is_closer = matches!(
                        element,
                        Element::Punctuation(Comma | RightParen | RightSquare | RightAngle, _)
                    );
                    if !(progress.is_open || is_closer || is_opener && progress.takes_bracket) {
                        self.out.push(' ');
                    }
                    self.element(element, op, progress);
                    progress.is_open = is_opener;
                    progress.takes_bracket = matches!(
                        element,
                        Element::Operands(_) | Element::Keyword(_) | Element::Attribute(_)
                    );
                }
            }
        }
    }

    fn element(&mut self, element: &Element, op: OpRef<'_>, progress: &mut Progress) {
        let enumerant = |name| op.enumerant(name).unwrap_or_default();
        match *element {
            Element::Punctuation(_, text)
            | Element::Keyword(text)
            | Element::Flag { word: text, .. } => self.text(text),
            Element::Operands(slot) => self.values(op.slot_values(slot)),
            // A list of types cannot be empty.
            Element::Types(slot) if op.slot_range(slot).is_empty() => {
                self.needs_generic_form = true
            }
            Element::Types(slot) => self.types_of(op.slot_values(slot)),
            Element::OperandTypes => self.types_of(op.operands.iter().copied()),
            Element::Signature => self.signature(op.operands.iter().copied(), op),
            Element::Attribute(slot) => match (slot.kind, op.attribute(slot.name)) {
                (AttributeKind::Enum(_), Some(Attribute::Enum(def, value))) => {
                    emit!(self, "<{}>", def.spell(*value))
                }
                (AttributeKind::Numbered(_, def), Some(&Attribute::Scalar { bits, .. })) => {
                    emit!(self, "{}", def.spell(bits as u32))
                }
                (AttributeKind::Integer(_), Some(value)) => emit!(self, "{}", Untyped(value)),
                (_, Some(value)) => emit!(self, "{value}"),
                (_, None) => self.needs_generic_form = true,
            },
            Element::QuotedEnum(name, def) => emit!(self, "\"{}\"", def.spell(enumerant(name))),
            Element::BareEnum(name, def) => emit!(self, "{}", def.spell(enumerant(name))),
            Element::List { name, slot } => self.list_entries(op, slot, name),
            Element::Successor => {
                self.successor(&op.successors()[progress.successors]);
                progress.successors += 1;
            }
            Element::Dictionary | Element::Glue | Element::Optional(_) => {
                unreachable!("the caller writes these")
            }
        }
    }
}

/// Whether the op has what the first variable word of an optional `group` stands for.
fn is_present(group: &[Element], op: OpRef<'_>) -> bool {
    let presence = group.iter().find_map(|element| match *element {
        Element::Operands(slot) | Element::Types(slot) => Some(!op.slot_range(slot).is_empty()),
        _ => attribute_name(element).map(|name| op.attribute(name).is_some()),
    });
    presence.unwrap_or(false)
}

fn attribute_name(element: &Element) -> Option<&'static str> {
    match *element {
        Element::Attribute(slot) => Some(slot.name),
        Element::QuotedEnum(name, _)
        | Element::BareEnum(name, _)
        | Element::Flag { name, .. }
        | Element::List { name, .. } => Some(name),
        _ => None,
    }
}

/// Whether the format has a word of its own for the attribute `name`.
fn writes(elements: &[Element], name: &str) -> bool {
    elements.iter().any(|element| match element {
        Element::Optional(group) => writes(group, name),
        _ => attribute_name(element) == Some(name),
    })
}

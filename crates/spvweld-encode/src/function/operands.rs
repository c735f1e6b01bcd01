//! The operands of a regular op. The instruction's grammar says what comes next: an id is the
//! op's next operand, and anything else its next attribute, in the order of its row.

use spvweld_ir::attributes::enums;
use spvweld_ir::ops::{AttributeKind, AttributeSlot};
use spvweld_ir::{Attribute, OpRef, ValueId};
use spvweld_spec::grammar::{Category, Instruction, Kind, Quantifier};

use super::Encoder;
use crate::code::Word;
use crate::declarations::Global;
use crate::declarations::decorations::Words;
use crate::{Encoded, unencodable};

/// What an op has left to give.
struct Remaining<'a> {
    op: OpRef<'a>,
    values: &'a [ValueId],
    slots: &'static [AttributeSlot],
}

impl<'a> Remaining<'a> {
    fn next_attribute(&mut self) -> Option<&'a Attribute> {
        self.op.attribute(self.slots.split_off_first()?.name)
    }

    fn has_attributes(&self) -> bool {
        self.slots.iter().any(|slot| self.op.attribute(slot.name).is_some())
    }

    /// The layout of a cooperative matrix is an attribute that comes between two operands.
    fn is_at_layout(&self) -> bool {
        let is_layout = |slot: &AttributeSlot| match slot.kind {
            AttributeKind::Enum(def) => def == &enums::COOPERATIVE_MATRIX_LAYOUT,
            _ => false,
        };
        self.values.len() == 1 && self.slots.first().is_some_and(is_layout)
    }
}

impl Encoder<'_> {
    #[inline]
    pub(super) fn operands(
        &mut self,
        op: OpRef<'_>,
        instruction: &Instruction,
        words: &mut Words,
    ) -> Encoded {
        let mut rest = Remaining { op, values: &op.data().operands, slots: op.def.form.attributes };
        for operand in instruction.operands {
            match (operand.kind, operand.quantifier) {
                (Kind::IdResultType | Kind::IdResult, _) => {}
                (Kind::IdRef, Quantifier::Any) => self.take_values(&mut rest, words)?,
                (Kind::IdRef, _) if !rest.values.is_empty() && !rest.is_at_layout() => {
                    words.push(Word::Id(self.value(op, rest.values[0])?));
                    rest.values = &rest.values[1..];
                }
                (Kind::IdRef, Quantifier::Optional) => {}
                (kind, quantifier) => self.attribute_operand(&mut rest, kind, quantifier, words)?,
            }
        }
        match rest.values.is_empty() {
            true => Ok(()),
            false => Err(unencodable(format!(
                "`{}` has more operands than its instruction takes",
                op.name()
            ))),
        }
    }

    /// Adds all the values that are left.
    fn take_values(&mut self, rest: &mut Remaining<'_>, words: &mut Words) -> Encoded {
        for &value in std::mem::take(&mut rest.values) {
            words.push(Word::Id(self.value(rest.op, value)?));
        }
        Ok(())
    }

    #[inline(never)]
    fn attribute_operand(
        &mut self,
        rest: &mut Remaining<'_>,
        kind: Kind,
        quantifier: Quantifier,
        words: &mut Words,
    ) -> Encoded {
        let op = rest.op;
        let has_more = rest.has_attributes();
        match (rest.next_attribute(), kind.category()) {
            (Some(value), Category::Id) => words.push(Word::Id(self.global(Global::of(value)?)?)),
            (Some(Attribute::Enum(_, value)), _) => self.enumerant(rest, kind, *value, words)?,
            (Some(value), _) => {
                let numbers = value.as_array().unwrap_or(std::slice::from_ref(value));
                words.extend(
                    numbers
                        .iter()
                        .filter_map(Attribute::as_integer)
                        .map(|number| Word::Literal(number as u32)),
                );
            }
            // A later operand can only be there if this one is.
            (None, Category::BitEnum) if has_more || quantifier == Quantifier::One => {
                self.enumerant(rest, kind, 0, words)?
            }
            (None, _) if quantifier != Quantifier::One => {}
            (None, _) => match op
                .result_types()
                .next()
                .and_then(|ty| ty.as_pointer())
                .filter(|_| kind == Kind::StorageClass)
            {
                Some((_, storage)) => words.push(Word::Literal(storage as u32)),
                None => {
                    return Err(unencodable(format!(
                        "`{}` lacks the `{}` that its instruction takes",
                        op.name(),
                        kind.name()
                    )));
                }
            },
        }
        Ok(())
    }

    /// An enumerant and its parameters: the alignment of an access, or an image op's last operands.
    fn enumerant(
        &mut self,
        rest: &mut Remaining<'_>,
        kind: Kind,
        value: u32,
        words: &mut Words,
    ) -> Encoded {
        words.push(Word::Literal(value));
        let start = words.len();
        match kind {
            Kind::ImageOperands => self.take_values(rest, words)?,
            Kind::MemoryAccess => words.extend(
                rest.next_attribute()
                    .and_then(Attribute::as_integer)
                    .map(|it| Word::Literal(it as u32)),
            ),
            _ => {}
        }
        expect_parameters(kind, value, words.len() - start)
    }
}

/// Checks that the grammar gives the enumerant, or all of the flags, `found` parameters.
pub(super) fn expect_parameters(kind: Kind, value: u32, found: usize) -> Encoded {
    let is_set = |flag: u32| {
        if kind.category() == Category::BitEnum { value & flag != 0 } else { value == flag }
    };
    let with_parameters =
        || kind.enumerants().iter().filter(|it| !it.parameters.is_empty() && is_set(it.value));
    let wanted: usize = if value == 0 && kind.category() == Category::BitEnum {
        0
    } else {
        with_parameters().map(|it| it.parameters.len()).sum()
    };
    if wanted == found {
        return Ok(());
    }
    let names: Vec<_> = with_parameters().map(|it| it.name).collect();
    let names = if names.is_empty() { kind.name().into() } else { names.join("|") };
    Err(unencodable(format!("the number of values for `{names}` must be {wanted}, found {found}")))
}

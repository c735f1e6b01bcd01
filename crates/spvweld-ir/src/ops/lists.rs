//! Lists such as `[%i, 4]`, in which each entry is a number or an operand.
//!
//! An `array<i64>` attribute holds the numbers, with [`DYNAMIC`] in the place of each operand.

use std::sync::Arc;

use super::prelude::*;
use crate::ValueId;
use crate::attributes::Elements;
use crate::parser::ValueUse;

/// Among the numbers of a list, the place of an entry that an operand gives.
pub const DYNAMIC: u64 = 1 << 63;

pub(super) const NUMBERS: AttributeKind = AttributeKind::Other {
    description: "an `array<i64>`",
    test: |it| matches!(it, Attribute::DenseArray(it) if it.ty == Type::I64),
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Number(i64),
    Operand(ValueId),
}

impl Entry {
    pub fn number(self) -> Option<i64> {
        match self {
            Entry::Number(number) => Some(number),
            Entry::Operand(_) => None,
        }
    }
}

fn bits<'a>(op: OpRef<'a>, attribute: &str) -> &'a [u64] {
    match op.attribute(attribute) {
        Some(Attribute::DenseArray(numbers)) => &numbers.bits,
        _ => &[],
    }
}

/// The integers of an attribute that is an `array<i64>` or a `[1, 2]`.
pub fn numbers(op: OpRef<'_>, attribute: &str) -> Vec<i64> {
    match op.attribute(attribute).and_then(Attribute::as_array) {
        Some(elements) => elements.iter().filter_map(Attribute::as_integer).collect(),
        None => bits(op, attribute).iter().map(|&bits| bits as i64).collect(),
    }
}

/// The entries of the list whose operands are in `slot`, and whose numbers are in `attribute`.
pub fn entries(op: OpRef<'_>, slot: &str, attribute: &str) -> Vec<Entry> {
    merge(op.slot(slot).iter().copied(), bits(op, attribute)).collect()
}

fn merge(mut operands: impl Iterator<Item = ValueId>, bits: &[u64]) -> impl Iterator<Item = Entry> {
    bits.iter().map(move |&bits| match (bits == DYNAMIC).then(|| operands.next()).flatten() {
        Some(operand) => Entry::Operand(operand),
        None => Entry::Number(bits as i64),
    })
}

/// Checks that the list has an operand for each place that is left open, and gives its entries.
pub(super) fn verify_list(op: OpRef<'_>, slot: &str, attribute: &str) -> Verdict<Vec<Entry>> {
    let open = bits(op, attribute).iter().filter(|&&bits| bits == DYNAMIC).count();
    let given = op.slot(slot).len();
    ensure!(open == given, op, STRUCTURE, "`{attribute}` leaves {open} entries open, not {given}");
    Ok(entries(op, slot, attribute))
}

impl Parser<'_> {
    /// The entries of a list, up to its closing bracket. Without `uses`, all must be numbers.
    pub(crate) fn list_entries(
        &mut self,
        mut uses: Option<&mut smallvec::SmallVec<[ValueUse; 4]>>,
    ) -> Parsed<Attribute> {
        let mut bits = Vec::new();
        if !self.at(SyntaxKind::RightSquare) && !self.at(SyntaxKind::RightParen) {
            self.separated(|p| {
                bits.push(match &mut uses {
                    Some(uses) if p.at(SyntaxKind::ValueName) => {
                        uses.push(p.value_use()?);
                        DYNAMIC
                    }
                    _ => p.scalar(Type::I64)?,
                });
                Ok(())
            })?;
        }
        Ok(Attribute::DenseArray(Arc::new(Elements { ty: Type::I64, bits })))
    }
}

impl Printer<'_> {
    pub(crate) fn list_entries(&mut self, op: OpRef<'_>, slot: Option<usize>, attribute: &str) {
        let operands = slot.into_iter().flat_map(|slot| op.slot_values(slot));
        self.separated(merge(operands, bits(op, attribute)), |p, entry| match entry {
            Entry::Operand(value) => p.value(value),
            Entry::Number(number) => emit!(p, "{number}"),
        });
    }
}

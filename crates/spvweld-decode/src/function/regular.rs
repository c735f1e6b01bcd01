//! Filling a row of the op table from an instruction. This is the encoder's walk in reverse: an id
//! is the op's next operand, and anything else its next attribute.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use spvweld_binary::{Instruction, WalkedOperand};
use spvweld_encode::instructions::counterpart;
use spvweld_ir::attributes::enums;
use spvweld_ir::ops::{self, AttributeKind, AttributeSlot};
use spvweld_ir::{Attribute, NewOp, OpDef};
use spvweld_spec::grammar::{self, Category, ExtendedSet, Kind};
use spvweld_spec::spirv::{MemoryAccess, Op};

use crate::module::Decoder;
use crate::{Decoding, span_of};

struct Rows {
    by_opcode: Vec<Option<&'static OpDef>>,
    /// By the name of a set and the number in it.
    extended: FxHashMap<(&'static str, u32), &'static OpDef>,
}

static ROWS: LazyLock<Rows> = LazyLock::new(|| {
    let mut rows =
        Rows { by_opcode: vec![None; grammar::OPCODE_LIMIT], extended: FxHashMap::default() };
    for (def, found) in ops::all()
        .filter(|def| def.dialect() == "spirv")
        .filter_map(|def| Some((def, counterpart(def)?)))
    {
        match found.set {
            Some(set) => _ = rows.extended.insert((set.name, found.instruction.opcode), def),
            None => rows.by_opcode[found.instruction.opcode as usize] = Some(def),
        }
    }
    rows.by_opcode[Op::InBoundsAccessChain as usize] = Some(&ops::spirv::ACCESS_CHAIN);
    rows
});

#[inline]
pub(super) fn core_row(opcode: u32) -> Option<&'static OpDef> {
    *ROWS.by_opcode.get(opcode as usize)?
}

pub(super) fn extended_row(set: &ExtendedSet, number: u32) -> Option<&'static OpDef> {
    ROWS.extended.get(&(set.name, number)).copied()
}

impl Decoder<'_> {
    /// The op of the row `def`, short of its result, if the row has a place for each operand.
    /// `first` is the index of the first word that is one.
    #[inline]
    pub(super) fn regular_op(
        &mut self,
        def: &'static OpDef,
        instruction: Instruction<'_>,
        first: usize,
    ) -> Decoding<Option<NewOp>> {
        let mut offsets = instruction.offset + first as u32..instruction.end();
        if !offsets.all(|offset| self.object.is_id(offset))
            || def.form.attributes.iter().any(|slot| slot.is_required)
        {
            let operands = self.operands(instruction)?;
            return self.fill_row(
                def,
                instruction,
                &operands[operands.partition_point(|it| it.index < first)..],
            );
        }
        // Nearly every instruction takes this path, which needs no grammar.
        let mut op = NewOp::new(def, span_of(instruction));
        for &id in instruction.words_from(first) {
            if !self.is_value(id) {
                return Ok(None);
            }
            op.operands.push(self.value(id)?);
        }
        Ok(Some(op))
    }

    pub(super) fn fill_row(
        &mut self,
        def: &'static OpDef,
        instruction: Instruction<'_>,
        mut operands: &[WalkedOperand<'_>],
    ) -> Decoding<Option<NewOp>> {
        let mut op = NewOp::new(def, span_of(instruction));
        let mut slots = def.form.attributes;
        while let Some(&operand) = operands.first() {
            if operand.kind == Kind::IdRef
                && self.is_value(operand.value())
                && !is_at_layout(&op, slots)
            {
                op.operands.push(self.value(operand.value())?);
                operands = &operands[1..];
                continue;
            }
            // The type of the result says the same.
            if instruction.is(Op::GenericCastToPtrExplicit) && operand.kind == Kind::StorageClass {
                break;
            }
            let Some(slot) = slots.split_off_first() else { return Ok(None) };
            let Some(value) = self.slot_value(instruction, slot, &mut operands)? else {
                return Ok(None);
            };
            if operand.kind == Kind::MemoryAccess
                && operand.value() & MemoryAccess::ALIGNED.bits() == 0
            {
                slots.split_off_first();
            }
            op.set(slot.name, value);
        }
        Ok(Some(op))
    }

    /// The attribute for `slot`, made of the next of the `operands`.
    fn slot_value(
        &mut self,
        instruction: Instruction<'_>,
        slot: &AttributeSlot,
        operands: &mut &[WalkedOperand<'_>],
    ) -> Decoding<Option<Attribute>> {
        if let AttributeKind::ArrayOf(_) = slot.kind {
            let numbers = std::mem::take(operands).iter();
            return Ok(Some(Attribute::array(numbers.map(|it| Attribute::i32(it.value())))));
        }
        let Some(operand) = operands.split_off_first() else { return Ok(None) };
        let (value, category) = (operand.value(), operand.kind.category());
        Ok(match (slot.kind, category) {
            (AttributeKind::Enum(def), Category::Id | Category::ValueEnum | Category::BitEnum) => {
                let value =
                    if category == Category::Id { self.small_integer(value) } else { Some(value) };
                let is_own_kind = category == Category::Id
                    || def.cases.kind.is_none_or(|kind| kind == operand.kind);
                let value = value.filter(|&value| is_own_kind && is_spelled(def, value));
                value.map(|value| self.enumerant(instruction, def, value))
            }
            (AttributeKind::Integer(_), Category::Literal) => Some(Attribute::i32(value)),
            (_, Category::Id) if !self.is_value(value) => {
                Some(self.global_argument(instruction, value)?)
            }
            _ => None,
        })
    }
}

/// The layout of a cooperative matrix is an attribute that comes before the last operand.
fn is_at_layout(op: &NewOp, slots: &[AttributeSlot]) -> bool {
    let is_layout = |slot: &AttributeSlot| matches!(slot.kind, AttributeKind::Enum(def) if def == &enums::COOPERATIVE_MATRIX_LAYOUT);
    slots.first().is_some_and(is_layout) && op.operands.len() + 1 == op.def.form.operands.len()
}

fn is_spelled(def: &enums::EnumDef, value: u32) -> bool {
    match def.cases.are_flags {
        true => {
            (0..32).map(|bit| value & 1 << bit).all(|flag| flag == 0 || def.case(flag).is_some())
        }
        false => def.case(value).is_some(),
    }
}

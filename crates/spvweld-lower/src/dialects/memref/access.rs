//! Loads and stores, also of elements that lie packed in words.

use spvweld_ir::NewOp;
use spvweld_spec::spirv::{MemoryAccess, StorageClass};

use super::atomics::{atomic, scope_of};
use crate::dialects::prelude::*;
use crate::types::Cell;

/// One cell of an array: an element of a memref, or a part of one that is a large vector.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub(super) memory: ValueId,
    pub(super) class: StorageClass,
    pub(super) cell: Cell,
    /// Counted in cells from the start of the memory.
    pub(super) index: ValueId,
    /// Whether the `alignment` of the op that accesses it is about this cell.
    pub(super) is_aligned: bool,
}

/// One scalar within a word.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub(super) word: ValueId,
    /// The bits below it.
    shift: ValueId,
    bits: u32,
}

/// `def` of an index and a constant, done now where that can be.
fn fold(l: &mut Lowering<'_>, def: &'static OpDef, value: ValueId, constant: i64) -> ValueId {
    let (neutral, compute): (i64, fn(i64, i64) -> i64) = match def {
        _ if def == &spirv::I_ADD => (0, i64::wrapping_add),
        _ if def == &spirv::I_MUL => (1, i64::wrapping_mul),
        _ if def == &spirv::BITWISE_AND => (-1, |value, mask| value & mask),
        _ => (0, |value, amount| value >> amount),
    };
    match l.body().constant_integer(value) {
        _ if constant == neutral => value,
        Some(known) => l.integer(l.type_of(value), compute(known, constant)),
        None => l.apply_integer(def, value, constant),
    }
}

impl Element {
    /// The pointer to an element that is not packed.
    pub(super) fn pointer(self, l: &mut Lowering<'_>) -> ValueId {
        self.pointer_to(l, self.index)
    }

    fn pointer_to(self, l: &mut Lowering<'_>, index: ValueId) -> ValueId {
        let ty = Type::pointer(self.cell.stored, self.class);
        match l.type_of(self.memory).pointee().map(Type::kind) {
            Some(TypeKind::Struct(_)) => {
                let member = l.integer(Type::I32, 0);
                l.out.value(&spirv::ACCESS_CHAIN, &[self.memory, member, index], ty)
            }
            Some(TypeKind::Array { .. }) => {
                l.out.value(&spirv::ACCESS_CHAIN, &[self.memory, index], ty)
            }
            _ => l.out.value(&spirv::PTR_ACCESS_CHAIN, &[self.memory, index], ty),
        }
    }

    /// Where a lane of a packed element is.
    pub(super) fn field(self, l: &mut Lowering<'_>, lane: usize) -> Field {
        let (bits, per_word) = (self.cell.bits, 32 / self.cell.bits);
        let first = fold(l, &spirv::I_MUL, self.index, self.cell.room.into());
        let scalar = fold(l, &spirv::I_ADD, first, lane as i64);
        let word = fold(l, &spirv::SHIFT_RIGHT_LOGICAL, scalar, per_word.ilog2().into());
        let place = fold(l, &spirv::BITWISE_AND, scalar, (per_word - 1).into());
        let shift = fold(l, &spirv::I_MUL, place, bits.into());
        // SPIR-V lets a word be shifted by a 64-bit amount, but drivers built on LLVM fail on it.
        let shift = match l.body().constant_integer(shift) {
            Some(known) => l.integer(Type::I32, known),
            None => l.convert_to(&spirv::U_CONVERT, shift, Type::I32),
        };
        Field { word: self.pointer_to(l, word), shift, bits }
    }
}

impl Field {
    fn shifted(self, l: &mut Lowering<'_>, def: &'static OpDef, value: ValueId) -> ValueId {
        match l.body().constant_integer(self.shift) {
            Some(0) => value,
            _ => l.apply(def, &[value, self.shift]),
        }
    }

    /// The field of `word`, in the low bits.
    pub(super) fn read(self, l: &mut Lowering<'_>, word: ValueId) -> ValueId {
        self.shifted(l, &spirv::SHIFT_RIGHT_LOGICAL, word)
    }

    /// The mask that clears the field, and the low bits of `value` in its place.
    fn masks(self, l: &mut Lowering<'_>, value: ValueId) -> [ValueId; 2] {
        let stored = l.type_of(self.word).pointee().expect("a pointer");
        let (value, ones) =
            (l.convert_to(&spirv::BITCAST, value, stored), l.integer(stored, (1 << self.bits) - 1));
        let place = self.shifted(l, &spirv::SHIFT_LEFT_LOGICAL, ones);
        let value = l.apply(&spirv::BITWISE_AND, &[value, ones]);
        [l.apply(&spirv::NOT, &[place]), self.shifted(l, &spirv::SHIFT_LEFT_LOGICAL, value)]
    }

    /// `word` with the low bits of `value` in the field.
    pub(super) fn write(self, l: &mut Lowering<'_>, word: ValueId, value: ValueId) -> ValueId {
        let [others, placed] = self.masks(l, value);
        let cleared = l.apply(&spirv::BITWISE_AND, &[word, others]);
        l.apply(&spirv::BITWISE_OR, &[cleared, placed])
    }
}

/// A load or store at `pointer`, with the hints of `op`.
fn access(
    l: &Lowering<'_>,
    op: OpId,
    def: &'static OpDef,
    element: Element,
    pointer: ValueId,
) -> NewOp {
    let mut new = l.out.op(def).operands([pointer]);
    let mut flags = MemoryAccess::empty();
    flags.set(MemoryAccess::NONTEMPORAL, l.op(op).integer("nontemporal") == Some(1));
    let written =
        l.op(op).integer("alignment").filter(|_| element.is_aligned && !element.cell.is_packed());
    let needed = (element.class == StorageClass::PhysicalStorageBuffer)
        .then(|| scalar_width(element.cell.stored) / 8);
    if let Some(alignment) = written.map(|it| it.min(1 << 30) as u32).or(needed) {
        flags |= MemoryAccess::ALIGNED;
        new.set("alignment", Attribute::i32(alignment));
    }
    if flags.is_empty() {
        new
    } else {
        with_enum(new, "memory_access", &enums::MEMORY_ACCESS, flags.bits())
    }
}

pub(super) fn load_at(
    l: &mut Lowering<'_>,
    op: OpId,
    element: Element,
    pointer: ValueId,
) -> ValueId {
    l.out.add_value(access(l, op, &spirv::LOAD, element, pointer).result(element.cell.stored))
}

fn store_at(l: &mut Lowering<'_>, op: OpId, element: Element, pointer: ValueId, value: ValueId) {
    l.out.add(access(l, op, &spirv::STORE, element, pointer).operands([value]));
}

/// The value of an element, from what memory holds for it, or from words with it in the low bits.
pub(in crate::dialects) fn decode(
    l: &mut Lowering<'_>,
    cell: Cell,
    stored: ValueId,
) -> Lowered<ValueId> {
    let (number, ty) = (cell.number, l.type_of(stored));
    if ty.scalar().as_float().is_some() {
        return Ok(l.convert_to(&spirv::F_CONVERT, stored, number.ty));
    } else if ty == number.ty {
        return Ok(stored);
    } else if number.is_bool() && !cell.is_packed() && l.types.convert(ty).ok() == Some(ty) {
        return Ok(l.apply_integer(&spirv::I_NOT_EQUAL, stored, 0));
    }
    // A target may be able to load a narrow type, and to do nothing with it but widen it.
    let mut word = l.convert_to(&spirv::S_CONVERT, stored, Type::I32);
    l.known_extended(word, Sign::Signed, scalar_width(ty));
    if !number.is_bool() {
        return l.number_of(number, word);
    } else if cell.is_packed() {
        word = l.apply_integer(&spirv::BITWISE_AND, word, (1 << cell.bits) - 1);
    }
    Ok(l.apply_integer(&spirv::I_NOT_EQUAL, word, 0))
}

/// The inverse of [`decode`].
pub(super) fn encode(l: &mut Lowering<'_>, cell: Cell, value: ValueId) -> Lowered<ValueId> {
    if cell.stored.scalar().as_float().is_some() {
        return Ok(l.convert_to(&spirv::F_CONVERT, value, cell.stored));
    } else if cell.stored.scalar() == l.type_of(value).scalar() {
        return Ok(value);
    }
    let word = l.word_of(cell.number, value)?;
    Ok(l.convert_to(&spirv::S_CONVERT, word, cell.stored))
}

pub(super) fn load(l: &mut Lowering<'_>, op: OpId, element: Element) -> Lowered<ValueId> {
    let stored = if element.cell.is_packed() {
        let lanes = element.cell.number.ty.member_count().unwrap_or(1) as usize;
        let read = |lane| {
            let field = element.field(l, lane);
            let word = load_at(l, op, element, field.word);
            field.read(l, word)
        };
        let lanes: Values = (0..lanes).map(read).collect();
        l.join_lanes(&lanes)
    } else {
        let pointer = element.pointer(l);
        load_at(l, op, element, pointer)
    };
    decode(l, element.cell, stored)
}

pub(super) fn store(l: &mut Lowering<'_>, op: OpId, element: Element, value: ValueId) -> Lowered {
    let stored = encode(l, element.cell, value)?;
    if !element.cell.is_packed() {
        let pointer = element.pointer(l);
        store_at(l, op, element, pointer, stored);
        return Ok(());
    }
    for (lane, value) in l.split_lanes(stored).into_iter().enumerate() {
        let field = element.field(l, lane);
        if let Some(scope) = scope_of(element.class) {
            // Other invocations may be writing the rest of the word.
            for (def, mask) in
                [&spirv::ATOMIC_AND, &spirv::ATOMIC_OR].into_iter().zip(field.masks(l, value))
            {
                atomic(l, def, scope, &[field.word, mask]);
            }
        } else {
            let word = load_at(l, op, element, field.word);
            let word = field.write(l, word, value);
            store_at(l, op, element, field.word, word);
        }
    }
    Ok(())
}

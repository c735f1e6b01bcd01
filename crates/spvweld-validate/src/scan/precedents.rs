//! Spares the scan of an instruction that is like one that has passed.
//!
//! Most instructions of a function compute, load or store numbers. Their rules read only the opcode,
//! the literals and the types of the operands, and a module has few combinations of those. A rule that
//! reads more calls [`Scan::depends_on_more`], and the instruction then sets no precedent. A debug
//! build scans every instruction anyway, and asserts that a precedent has hidden nothing.

use spvweld_binary::view;
use spvweld_binary::{Instruction, Object};
use spvweld_diagnostics::limits::MAX_ID_BOUND;
use spvweld_spec::grammar::{self, Class};
use spvweld_spec::spirv::Op;

use super::{Scan, Traits};
use crate::typing::is_value;

/// A key has the opcode, the word count, and a field for each word but the result id.
type Key = u128;

const OPCODE_BITS: u32 = 9;
const WORD_COUNT_BITS: u32 = 3;
const FIELD_BITS: u32 = 23;
const MAX_FIELDS: usize = ((Key::BITS - OPCODE_BITS - WORD_COUNT_BITS) / FIELD_BITS) as usize;
/// Marks a field that has the id itself, since the id is no value and has no type.
const NO_VALUE: u32 = 1 << (FIELD_BITS - 1);
const _: () = assert!(MAX_ID_BOUND <= NO_VALUE);

const SLOT_BITS: u32 = 9;

/// The keys of instructions that have passed. A new one takes the place of any other in its slot.
pub(super) struct Precedents([Key; 1 << SLOT_BITS]);

static MAY_HAVE_PRECEDENT: [bool; 1 << OPCODE_BITS] = {
    use Class::*;
    let (mut table, mut rows) = ([false; 1 << OPCODE_BITS], grammar::instructions());
    while let [row, later_rows @ ..] = rows
        && (row.opcode as usize) < table.len()
    {
        table[row.opcode as usize] =
            matches!(row.class, Arithmetic | Bit | Composite | Conversion | RelationalAndLogical);
        rows = later_rows;
    }
    table[Op::Load as usize] = true;
    table[Op::Store as usize] = true;
    table[Op::ExtInst as usize] = true;
    table
};

impl Precedents {
    pub(super) fn new() -> Precedents {
        Precedents([0; 1 << SLOT_BITS])
    }

    #[inline]
    fn slot(&mut self, key: Key) -> &mut Key {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let folded = ((key >> 64) as u64).wrapping_mul(GOLDEN_RATIO) ^ key as u64;
        &mut self.0[(folded.wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - SLOT_BITS)) as usize]
    }
}

impl<'a> Scan<'a> {
    /// Scans an instruction in a function of `object`, unless it has a precedent.
    #[inline]
    pub(super) fn unless_settled(
        &mut self,
        object: &Object,
        instruction: Instruction<'a>,
        precedents: &mut Precedents,
    ) {
        let Some(key) = self.precedent_key(object, instruction) else {
            return self.instruction(instruction);
        };
        let slot = precedents.slot(key);
        if *slot == key {
            debug_assert!(
                self.passes_by_types(instruction) == Some(0),
                "a precedent has hidden a finding at word {}",
                instruction.offset
            );
        } else if self.passes_by_types(instruction).is_some() {
            *slot = key;
        }
    }

    /// Notes that the findings of the instruction may differ from those of another with its types.
    #[inline]
    pub(crate) fn depends_on_more(&self) {
        self.is_settled_by_types.set(false);
    }

    /// Scans the instruction. If any other with its key would pass too, gives the number of new needs.
    fn passes_by_types(&mut self, instruction: Instruction<'a>) -> Option<usize> {
        let known_needs = self.findings.needs.len();
        self.is_settled_by_types.set(true);
        self.instruction(instruction);
        let is_plain = instruction.result_type().is_none_or(|ty| self.summary(ty).is_plain_data());
        (is_plain && self.is_settled_by_types.get())
            .then(|| self.findings.needs.len() - known_needs)
    }

    #[inline]
    fn precedent_key(&self, object: &Object, instruction: Instruction<'_>) -> Option<Key> {
        let (opcode, words) = (instruction.opcode(), instruction.words);
        if !*MAY_HAVE_PRECEDENT.get(opcode as usize)?
            || !self.broken.is_empty()
            || !self.broken_declarations.is_empty()
            || self.sampled_images.is_some()
        {
            return None;
        }
        // What has made a pointer counts as well, and takes the first field.
        let maker_of = |index| self.types.definition(instruction.word(index)).opcode();
        let (mut key, mut traits, first_operand, field_count) = match instruction.op() {
            Op::Store => (maker_of(view::Store::POINTER).into(), Traits::NONE, 1, words.len()),
            op => {
                let [_, result_type, result, ..] = *words else { return None };
                let maker = if op == Op::Load { maker_of(view::Load::POINTER) } else { 0 };
                let key = Key::from(maker) << FIELD_BITS | Key::from(result_type);
                (key, self.traits.get(result), 3, words.len() - 2 + usize::from(op == Op::Load))
            }
        };
        if field_count > MAX_FIELDS {
            return None;
        }
        let mut all_fields = 0;
        for (offset, &word) in (instruction.offset..).zip(words).skip(first_operand) {
            let mut field = word;
            if object.is_id(offset) {
                let definition = &object.words()[object.definitions().offset(word)? as usize..];
                // The second word of a value's definition is its type.
                field =
                    if is_value(definition[0] & 0xffff) { definition[1] } else { word | NO_VALUE };
                traits = traits.or(self.traits.get(word));
            }
            all_fields |= field;
            key = key << FIELD_BITS | Key::from(field);
        }
        let head = (words.len() as u32) << OPCODE_BITS | opcode;
        // An id has traits of its own only if it is decorated.
        (all_fields >> FIELD_BITS == 0 && traits == Traits::NONE)
            .then_some(key << (WORD_COUNT_BITS + OPCODE_BITS) | Key::from(head))
    }
}

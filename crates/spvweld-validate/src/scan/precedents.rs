//! Spares the scan of an instruction that is like one that has passed.
//!
//! Most instructions of a function compute, load or store numbers. Their rules read only the opcode,
//! the literals and the types of the operands, and a module has few combinations of those. A rule that
//! reads more calls [`Scan::depends_on_more`], and the instruction then sets no precedent. A debug
//! build scans every instruction anyway, and asserts that a precedent has hidden nothing.
//!
//! The precedents of a binary hold for its other functions. Those of a text function hold for all
//! that its thread scans later. Each has ids and needs of its own, so there a key has
//! [`SharedNumbers`] in place of ids, and an instruction that needs anything sets no precedent.

use spvweld_binary::{Id, IdMap, Instruction, Object, WordMap, plain_id_bits, view};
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
    table[Op::FunctionParameter as usize] = true;
    table[Op::Constant as usize] = true;
    table
};

/// Numbers for the simple types and the imports, which mean the same in every fragment.
#[derive(Default)]
pub(super) struct SharedNumbers {
    by_declaration: WordMap<u32>,
    /// By each number less one, the last fragment that has declared it.
    declared_in: Vec<u64>,
    fragment: u64,
    /// The numbers in the current fragment. An id without one has zero.
    by_id: IdMap<u32>,
}

/// A language server may meet any number of types, and keeps only the first.
const MAX_SHARED_NUMBERS: usize = 1024;

/// How the words of an instruction become the fields of its key.
pub(super) trait KeyFields {
    /// A bit for each word of `instruction` that is an id, unless that is hard to tell.
    fn id_bits(&self, scan: &Scan<'_>, instruction: Instruction<'_>) -> Option<u64>;

    /// The field for a type or an import, if it has one.
    fn number(&self, id: Id) -> Option<u32>;
}

impl KeyFields for Object {
    #[inline(always)]
    fn id_bits(&self, _: &Scan<'_>, instruction: Instruction<'_>) -> Option<u64> {
        Some(self.id_bits_from(instruction.offset))
    }

    #[inline(always)]
    fn number(&self, id: Id) -> Option<u32> {
        Some(id)
    }
}

impl KeyFields for SharedNumbers {
    #[inline(always)]
    fn id_bits(&self, scan: &Scan<'_>, instruction: Instruction<'_>) -> Option<u64> {
        plain_id_bits(scan.types.words, scan.types.definitions, instruction)
    }

    #[inline(always)]
    fn number(&self, id: Id) -> Option<u32> {
        Some(self.by_id[id]).filter(|&number| number != 0)
    }
}

impl SharedNumbers {
    pub(super) fn start_fragment(&mut self, bound: u32, word_count: usize) {
        self.fragment += 1;
        self.by_id.reset(bound, word_count);
    }

    /// Numbers the result of `declaration`, which `scan` has just read.
    #[inline]
    pub(super) fn add(&mut self, scan: &Scan<'_>, declaration: Instruction<'_>) -> Option<()> {
        let inner_type = match declaration.op() {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::ExtInstImport => None,
            Op::TypeVector => Some(view::TypeVector::COMPONENT_TYPE),
            Op::TypePointer => Some(view::TypePointer::POINTEE),
            _ => return None,
        };
        let (id, mut buffer) = (declaration.result_id()?, [0; 8]);
        let key = buffer.get_mut(..declaration.words.len())?;
        key.copy_from_slice(declaration.words);
        // The traits take the place of the result id, and stand for its decorations.
        key[1] = scan.traits.get(id).bits();
        if let Some(index) = inner_type {
            key[index] = self.number(key[index])?;
        }
        let number = self.by_declaration.get(key).or_else(|| {
            (self.declared_in.len() < MAX_SHARED_NUMBERS).then(|| {
                self.declared_in.push(0);
                self.by_declaration.get_or_insert(key, self.declared_in.len() as u32)
            })
        })?;
        // Rules compare types by their ids, so two ids must not share a number.
        let last_fragment =
            std::mem::replace(&mut self.declared_in[number as usize - 1], self.fragment);
        (last_fragment != self.fragment).then(|| self.by_id[id] = number)
    }
}

impl Default for Precedents {
    fn default() -> Precedents {
        Precedents([0; 1 << SLOT_BITS])
    }
}

impl Precedents {
    #[inline]
    fn slot(&mut self, key: Key) -> &mut Key {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let folded = ((key >> 64) as u64).wrapping_mul(GOLDEN_RATIO) ^ key as u64;
        &mut self.0[(folded.wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - SLOT_BITS)) as usize]
    }
}

impl<'a> Scan<'a> {
    /// Scans a scalar constant or an instruction in a function, unless it has a precedent.
    #[inline(always)]
    pub(super) fn unless_settled(
        &mut self,
        fields: &impl KeyFields,
        instruction: Instruction<'a>,
        precedents: &mut Precedents,
    ) {
        let Some(key) = self.precedent_key(fields, instruction) else {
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

    #[inline(always)]
    fn precedent_key(&self, fields: &impl KeyFields, instruction: Instruction<'_>) -> Option<Key> {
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
                let key = Key::from(maker) << FIELD_BITS | Key::from(fields.number(result_type)?);
                // The value of a constant has no field, so a rule that reads it depends on more.
                let first_operand = if op == Op::Constant { words.len() } else { 3 };
                let field_count = words.len() - 2 + usize::from(op == Op::Load);
                (key, self.traits.get(result), first_operand, field_count)
            }
        };
        if field_count > MAX_FIELDS {
            return None;
        }
        let (mut all_fields, mut id_bits) =
            (0, fields.id_bits(self, instruction)? >> first_operand);
        for &word in &words[first_operand..] {
            let mut field = word;
            if id_bits & 1 != 0 {
                let definition = &self.types.words[self.types.definitions.offset(word)? as usize..];
                // The second word of a value's definition is its type.
                field = match is_value(definition[0] & 0xffff) {
                    true => fields.number(definition[1])?,
                    false => fields.number(word)? | NO_VALUE,
                };
                traits = traits.or(self.traits.get(word));
            }
            (all_fields, id_bits) = (all_fields | field, id_bits >> 1);
            key = key << FIELD_BITS | Key::from(field);
        }
        let head = (words.len() as u32) << OPCODE_BITS | opcode;
        // An id has traits of its own only if it is decorated.
        (all_fields >> FIELD_BITS == 0 && traits == Traits::NONE)
            .then_some(key << (WORD_COUNT_BITS + OPCODE_BITS) | Key::from(head))
    }
}

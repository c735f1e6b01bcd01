//! Where each id is defined.

use spvweld_diagnostics::limits::MAX_ID_BOUND;
use spvweld_spec::grammar::ExtendedSet;
use spvweld_spec::spirv::Op;

use crate::{Id, Instruction, instructions};

/// A table from ids to the instructions that define them. It borrows nothing, so one table can
/// serve many small word streams in turn; each lookup takes the words that were recorded.
///
/// Its size follows the highest id that it has seen, never a header's word.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Definitions {
    /// One more than each id's offset, and zero for an id without a definition.
    offsets: Vec<u32>,
    /// The imports of the extended sets that the grammar has, each under the first id.
    sets: Vec<(Id, &'static ExtendedSet)>,
}

impl Definitions {
    /// The definitions of all of `words`.
    pub fn of(words: &[u32]) -> Definitions {
        let mut definitions = Definitions::default();
        definitions.scan(words);
        definitions
    }

    /// Forgets everything, then records all of `words`.
    pub fn scan(&mut self, words: &[u32]) {
        self.clear();
        instructions(words).for_each(|instruction| self.record(instruction));
    }

    pub fn clear(&mut self) {
        self.offsets.clear();
        self.sets.clear();
    }

    /// Records the instruction's result, if it has one within the specification's limit.
    #[inline]
    pub fn record(&mut self, instruction: Instruction<'_>) {
        if let Some(id) = instruction.result_id().filter(|&id| id < MAX_ID_BOUND) {
            self.define(id, instruction);
        }
    }

    #[inline]
    pub(crate) fn define(&mut self, id: Id, instruction: Instruction<'_>) {
        if id as usize >= self.offsets.len() {
            self.grow(id as usize + 1);
        }
        self.offsets[id as usize] = instruction.offset + 1;
        if instruction.is(Op::ExtInstImport) {
            self.import(id, instruction);
        }
    }

    /// Makes room for ids below `bound`.
    pub(crate) fn grow(&mut self, bound: usize) {
        self.offsets.resize(bound.next_multiple_of(64), 0);
    }

    fn import(&mut self, id: Id, instruction: Instruction<'_>) {
        if let Some(set) = ExtendedSet::named(&instruction.string(2))
            && self.sets.iter().all(|&(_, known)| known.name != set.name)
        {
            self.sets.push((id, set));
        }
    }

    /// A number above every id that is defined.
    pub fn bound(&self) -> u32 {
        self.offsets.len() as u32
    }

    #[inline]
    pub fn offset(&self, id: Id) -> Option<u32> {
        self.offsets.get(id as usize)?.checked_sub(1)
    }

    #[inline]
    pub fn get<'a>(&self, words: &'a [u32], id: Id) -> Option<Instruction<'a>> {
        Instruction::at(words, self.offset(id)?)
    }

    /// The instruction that declares the type of the value `id`.
    #[inline]
    pub fn type_of<'a>(&self, words: &'a [u32], id: Id) -> Option<Instruction<'a>> {
        self.get(words, self.get(words, id)?.result_type()?)
    }

    /// The extended set that `id` imports, if the grammar has it.
    #[inline]
    pub fn extended_set(&self, words: &[u32], id: Id) -> Option<&'static ExtendedSet> {
        match self.sets.iter().find(|&&(import, _)| import == id) {
            Some(&(_, set)) => Some(set),
            None => {
                let import = self.get(words, id).filter(|it| it.is(Op::ExtInstImport))?;
                ExtendedSet::named(&import.string(2))
            }
        }
    }
}

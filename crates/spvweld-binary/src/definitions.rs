//! Where each id is defined.

use spvweld_diagnostics::limits::MAX_ID_BOUND;
use spvweld_spec::grammar::ExtendedSet;
use spvweld_spec::spirv::Op;

use crate::object::stored::{put_table, take_table};
use crate::view::{ExtInstImport, View};
use crate::{Id, IdMap, Instruction, instructions};

/// A table from ids to the instructions that define them. It borrows nothing, so one table can
/// serve many small word streams in turn; each lookup takes the words that were recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Definitions {
    /// One more than each id's offset, and zero for an id without a definition.
    offsets: IdMap<u32>,
    highest_id: Id,
    /// The imports of the extended sets that the grammar has, each under the first id.
    sets: Vec<(Id, &'static ExtendedSet)>,
}

impl Definitions {
    /// None yet, with room for those of a module.
    pub(crate) fn with_room(bound: u32, word_count: usize) -> Definitions {
        Definitions { offsets: IdMap::new(bound, word_count), ..Definitions::default() }
    }

    pub fn of(words: &[u32]) -> Definitions {
        let mut definitions = Definitions::default();
        definitions.scan(words);
        definitions
    }

    /// Forgets everything, then records each result of `words` within the specification's limit.
    pub fn scan(&mut self, words: &[u32]) {
        // An instruction with a result has at least two words.
        self.offsets.reset(words.len() as u32 / 2, words.len());
        self.highest_id = 0;
        self.sets.clear();
        for instruction in instructions(words) {
            if let Some(id) = instruction.result_id().filter(|&id| id < MAX_ID_BOUND) {
                self.define(id, instruction);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn define(&mut self, id: Id, instruction: Instruction<'_>) {
        self.offsets[id] = instruction.offset + 1;
        self.highest_id = self.highest_id.max(id);
        if instruction.is(Op::ExtInstImport) {
            self.import(id, instruction.view());
        }
    }

    #[cold]
    fn import(&mut self, id: Id, import: ExtInstImport<'_>) {
        if let Some(set) = ExtendedSet::named(&import.name())
            && self.sets.iter().all(|&(_, known)| known.name != set.name)
        {
            self.sets.push((id, set));
        }
    }

    pub(crate) fn store(&self, bytes: &mut Vec<u8>) {
        self.offsets.store(bytes);
        put_table(bytes, &[self.highest_id]);
        put_table(bytes, &Vec::from_iter(self.sets.iter().map(|&(import, _)| import)));
    }

    /// Takes from the front of `bytes` what [`Definitions::store`] wrote for these `words`.
    pub(crate) fn restore(bytes: &mut &[u8], words: &[u32]) -> Option<Definitions> {
        let (offsets, highest_id) = (IdMap::restore(bytes)?, take_table(bytes)?.pop()?);
        let mut restored = Definitions { offsets, highest_id, sets: Vec::new() };
        for import in take_table(bytes)? {
            restored.sets.push((import, restored.extended_set(words, import)?));
        }
        Some(restored)
    }

    /// A number above every id that is defined.
    pub fn bound(&self) -> u32 {
        self.highest_id + 1
    }

    #[inline]
    pub fn offset(&self, id: Id) -> Option<u32> {
        self.offsets[id].checked_sub(1)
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
            None => ExtendedSet::named(&ExtInstImport::of(self.get(words, id)?)?.name()),
        }
    }
}

//! A whole module with its index.
//!
//! In an [`Object`] every instruction follows the grammar, every id is defined exactly once,
//! functions are closed, no function mentions another's local ids, and there is one memory model.
//! Nothing else is promised: types are not checked here.

mod annotations;
mod index;
pub(crate) mod stored;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

use spvweld_spec::Version;

use self::annotations::Attachment;
pub use self::annotations::{AppliedDecoration, DebugName, Linkage};
use crate::view::{self, View};
use crate::{Definitions, Id, IdMap, Instruction, Instructions, Malformed, read_words};

/// The words of a module, and what one pass over them found. Equality is that of the words.
#[derive(Clone, Debug)]
pub struct Object {
    words: Vec<u32>,
    version: Version,
    /// One bit a word, set where the word is an id.
    id_bits: Vec<u64>,
    /// One bit a word, set where the word is a result id within a function.
    result_bits: Vec<u64>,
    definitions: Definitions,
    /// The offsets of the instructions of each section.
    sections: [Vec<u32>; Section::COUNT],
    functions: Vec<IndexedFunction>,
    mentions: Vec<Id>,
    calls: Vec<Call>,
    names: Vec<Attachment>,
    decorations: Vec<Attachment>,
    /// Whether any of them is `LinkageAttributes`, which no shader has.
    has_linkage: bool,
}

/// The parts of a module outside its functions, in the specification's order. An instruction
/// belongs to one by its opcode, wherever it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    /// `OpString` and the `OpSource` family.
    Sources,
    Names,
    Processes,
    Annotations,
    /// Types, constants, variables and whatever else precedes the first function.
    Globals,
    /// What stands between or after functions: reflection, and the entry points of graphs.
    Trailing,
}

impl Section {
    pub const COUNT: usize = Section::Trailing as usize + 1;

    /// Those that precede the functions, in their order.
    pub const LEADING: [Section; Section::Trailing as usize] = [
        Section::Capabilities,
        Section::Extensions,
        Section::Imports,
        Section::MemoryModel,
        Section::EntryPoints,
        Section::ExecutionModes,
        Section::Sources,
        Section::Names,
        Section::Processes,
        Section::Annotations,
        Section::Globals,
    ];
}

/// A function, with or without a body, or a graph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexedFunction {
    pub id: Id,
    /// Where its `OpFunction` or `OpGraphARM` is.
    pub offset: u32,
    /// Its words, from any `OpLine` just before it to its end instruction, inclusive.
    pub range: Range<u32>,
    pub has_body: bool,
    /// Whether an instruction other than `OpPhi` uses a value of the function before its definition.
    pub has_early_use: bool,
    /// How many ids are defined inside it, without its own.
    pub local_count: u32,
    mentions: Range<u32>,
    calls: Range<u32>,
}

/// An `OpFunctionCall`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub callee: Id,
    pub offset: u32,
}

/// An `OpEntryPoint`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint<'a> {
    pub offset: u32,
    pub model: u32,
    pub function: Id,
    pub name: Cow<'a, str>,
    pub interface: &'a [Id],
}

impl PartialEq for Object {
    fn eq(&self, other: &Object) -> bool {
        self.words == other.words
    }
}

impl Eq for Object {}

impl Object {
    pub fn from_bytes(bytes: &[u8]) -> Result<Object, Malformed> {
        Object::from_words(read_words(bytes)?)
    }

    /// Indexes a module, header included. The error is the first fault, since nothing after it
    /// can be trusted.
    pub fn from_words(words: Vec<u32>) -> Result<Object, Malformed> {
        index::index(words)
    }

    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    pub fn into_words(self) -> Vec<u32> {
        self.words
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// A number above every id. It is not the header's bound.
    pub fn bound(&self) -> u32 {
        self.definitions.bound()
    }

    /// A table with the default value for each id.
    pub fn id_map<T: Copy + Default>(&self) -> IdMap<T> {
        IdMap::new(self.bound(), self.words.len())
    }

    #[inline]
    pub fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    #[inline]
    pub fn definition(&self, id: Id) -> Option<Instruction<'_>> {
        self.definitions.get(&self.words, id)
    }

    /// The instruction that declares the type of the value `id`.
    #[inline]
    pub fn type_of(&self, id: Id) -> Option<Instruction<'_>> {
        self.definitions.type_of(&self.words, id)
    }

    /// The instruction at an offset that this object gave out.
    #[inline]
    pub fn instruction(&self, offset: u32) -> Instruction<'_> {
        Instruction::at(&self.words, offset).expect("an instruction starts at this offset")
    }

    pub fn instructions(&self) -> Instructions<'_> {
        crate::instructions(&self.words)
    }

    pub fn section(
        &self,
        section: Section,
    ) -> impl DoubleEndedIterator<Item = Instruction<'_>> + ExactSizeIterator + Clone {
        self.sections[section as usize].iter().map(|&offset| self.instruction(offset))
    }

    /// The offsets of the instructions of a section, in rising order.
    pub fn section_starts(&self, section: Section) -> &[u32] {
        &self.sections[section as usize]
    }

    /// The `OpMemoryModel`.
    pub fn memory_model(&self) -> Instruction<'_> {
        self.instruction(self.sections[Section::MemoryModel as usize][0])
    }

    /// The declared capabilities, in order.
    pub fn capabilities(&self) -> impl Iterator<Item = u32> {
        // The number is read as it is, since the grammar may not have it.
        let declarations = self.section(Section::Capabilities).filter_map(view::Capability::of);
        declarations.map(|it| it.word(view::Capability::CAPABILITY))
    }

    /// The declared extensions, in order.
    pub fn extensions(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.section(Section::Extensions).filter_map(view::Extension::of).map(|it| it.name())
    }

    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'_>> {
        self.section(Section::EntryPoints).filter_map(view::EntryPoint::of).map(|it| EntryPoint {
            offset: it.offset,
            model: it.execution_model() as u32,
            function: it.entry_point(),
            name: it.name(),
            interface: it.interface(),
        })
    }

    /// In the order of the words.
    pub fn functions(&self) -> &[IndexedFunction] {
        &self.functions
    }

    /// The index in [`Object::functions`] of the function that holds the word at `offset`.
    pub fn function_index_at(&self, offset: u32) -> Option<usize> {
        let index = self.functions.partition_point(|function| function.range.end <= offset);
        self.functions.get(index)?.range.contains(&offset).then_some(index)
    }

    /// The index in [`Object::functions`] of the function `id`.
    pub fn function_index(&self, id: Id) -> Option<usize> {
        let index = self.function_index_at(self.definitions.offset(id)?)?;
        (self.functions[index].id == id).then_some(index)
    }

    pub fn function(&self, id: Id) -> Option<&IndexedFunction> {
        Some(&self.functions[self.function_index(id)?])
    }

    /// All the instructions in the function's range.
    pub fn body(&self, function: &IndexedFunction) -> Instructions<'_> {
        Instructions::within(&self.words, function.range.clone())
    }

    /// Visits the ids that are defined inside the function, in order, without its own.
    #[inline]
    pub fn for_each_local(&self, function: &IndexedFunction, mut visit: impl FnMut(Id)) {
        let inside = self.instruction(function.offset).end()..function.range.end;
        for_each_bit(&self.result_bits, inside, |offset| visit(self.words[offset as usize]));
    }

    /// The module-level ids that the function mentions other than as a callee: types, constants,
    /// variables, strings, imports, and other functions by address. Each comes once, in the order
    /// of first mention.
    pub fn mentions(&self, function: &IndexedFunction) -> &[Id] {
        slice(&self.mentions, &function.mentions)
    }

    /// Every call in the function, in order. Each callee is a function.
    pub fn calls(&self, function: &IndexedFunction) -> &[Call] {
        slice(&self.calls, &function.calls)
    }

    /// Whether the word at `offset` is an id, as a result or as an operand.
    #[inline]
    pub fn is_id(&self, offset: u32) -> bool {
        self.id_bits[offset as usize / 64] >> (offset % 64) & 1 == 1
    }

    /// [`Object::is_id`] for the 64 words from `offset` on, as one bit each.
    #[inline]
    pub fn id_bits_from(&self, offset: u32) -> u64 {
        let chunks = &self.id_bits[offset as usize / 64..][..2];
        ((u128::from(chunks[1]) << 64 | u128::from(chunks[0])) >> (offset % 64)) as u64
    }

    /// Calls `visit` with the offset of every id in `range`, results included, in order. This
    /// reads a table, not the grammar.
    #[inline]
    pub fn for_each_id(&self, range: Range<u32>, visit: impl FnMut(u32)) {
        for_each_bit(&self.id_bits, range, visit);
    }

    /// The ids that an instruction of this object uses, its result type included.
    pub fn used_ids(&self, instruction: Instruction<'_>) -> impl Iterator<Item = Id> {
        let result = instruction.offset + instruction.result_index().unwrap_or(0) as u32;
        let offsets =
            instruction.range().filter(move |&offset| offset != result && self.is_id(offset));
        offsets.map(|offset| self.words[offset as usize])
    }
}

/// Visits the index of each bit in `range` that is set.
#[inline]
fn for_each_bit(all_bits: &[u64], range: Range<u32>, mut visit: impl FnMut(u32)) {
    let mut start = range.start;
    while start < range.end {
        let count = (64 - start % 64).min(range.end - start);
        let mut bits = all_bits[start as usize / 64] >> (start % 64) & u64::MAX >> (64 - count);
        while bits != 0 {
            visit(start + bits.trailing_zeros());
            bits &= bits - 1;
        }
        start += count;
    }
}

fn slice<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
}

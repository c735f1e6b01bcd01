//! A run of instructions that knows where its ids are, and what each instruction came from.

use spvweld_binary::{Id, Writer, continuation_of};
use spvweld_diagnostics::limits::MAX_INSTRUCTION_WORDS;
use spvweld_spec::spirv::Op;

use crate::{Encoded, unencodable};

/// The words that an instruction can have after its first.
pub(crate) const MAX_OPERAND_WORDS: usize = MAX_INSTRUCTION_WORDS - 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Code {
    pub words: Vec<u32>,
    /// A bit for each word that is an id.
    id_bits: Vec<u64>,
}

/// One operand word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Word {
    Id(Id),
    Literal(u32),
}

impl Word {
    pub(crate) fn value(self) -> u32 {
        let (Word::Id(value) | Word::Literal(value)) = self;
        value
    }
}

impl Code {
    pub(crate) fn with_capacity(words: usize) -> Code {
        Code { words: Vec::with_capacity(words), id_bits: Vec::with_capacity(words / 64 + 2) }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.words.len()
    }

    /// An instruction whose operands are all ids, and few.
    #[inline]
    pub(crate) fn with_ids(&mut self, op: Op, ids: &[Id]) {
        self.short(op, u64::MAX, ids);
    }

    /// An instruction of a few words. `id_bits` says which of its operands are ids.
    #[inline(always)]
    pub(crate) fn short(&mut self, op: Op, id_bits: u64, operands: &[u32]) {
        self.words.push(spvweld_binary::first_word(op as u32, operands.len() + 1));
        self.mark_ids(id_bits & ((1 << operands.len()) - 1));
        self.words.extend_from_slice(operands);
    }

    #[inline]
    pub(crate) fn instruction(&mut self, opcode: u32, operands: &[Word]) -> Encoded {
        if operands.len() > MAX_OPERAND_WORDS {
            return split(opcode, operands)?.try_for_each(|(op, part)| self.instruction(op, part));
        }
        self.words.push(spvweld_binary::first_word(opcode, operands.len() + 1));
        for run in operands.chunks(64) {
            let is_id = |word: &Word| u64::from(matches!(word, Word::Id(_)));
            self.mark_ids(run.iter().rfold(0, |bits, word| bits << 1 | is_id(word)));
            self.words.extend(run.iter().map(|word| word.value()));
        }
        Ok(())
    }

    /// `bits` says which of the next 64 words will be ids.
    #[inline(always)]
    fn mark_ids(&mut self, bits: u64) {
        let (chunk, bits) = (self.len() / 64, u128::from(bits) << (self.len() % 64));
        while self.id_bits.len() < chunk + 2 {
            self.id_bits.push(0);
        }
        self.id_bits[chunk] |= bits as u64;
        self.id_bits[chunk + 1] |= (bits >> 64) as u64;
    }

    /// Appends the words to `out`, with each id put through `renumber`.
    pub(crate) fn copy_to(&self, out: &mut Vec<u32>, mut renumber: impl FnMut(Id) -> Id) {
        let start = out.len();
        out.extend_from_slice(&self.words);
        for (words, &bits) in out[start..].chunks_mut(64).zip(&self.id_bits) {
            let mut bits = bits;
            while bits != 0 {
                let word = &mut words[bits.trailing_zeros() as usize];
                *word = renumber(*word);
                bits &= bits - 1;
            }
        }
    }
}

/// The opcode and operands of each instruction that stands for one that is too long. The
/// requirements rule then asks for `SPV_INTEL_long_composites`, as it does for any other use.
#[cold]
fn split<W>(opcode: u32, operands: &[W]) -> Encoded<impl Iterator<Item = (u32, &[W])>> {
    let continuation = Op::from_u32(opcode).and_then(continuation_of).ok_or_else(|| {
        unencodable(format!("this needs an instruction of more than {MAX_INSTRUCTION_WORDS} words"))
    })?;
    let opcodes = std::iter::once(opcode).chain(std::iter::repeat(continuation as u32));
    Ok(opcodes.zip(operands.chunks(MAX_OPERAND_WORDS)))
}

/// Whether a binary can hold `text` as a name or a path. These are only debug information, so one that
/// it cannot hold is left out.
pub(crate) fn fits_as_debug_text(text: &str) -> bool {
    // `OpMemberName` has the most operands before its string.
    !text.contains('\0') && text.len() / 4 < MAX_OPERAND_WORDS - 2
}

pub(crate) fn string_words(text: &str) -> Encoded<Vec<u32>> {
    if text.contains('\0') {
        return Err(unencodable("a string in a binary cannot hold a NUL"));
    }
    let mut words = Vec::with_capacity(text.len() / 4 + 1);
    words.string(text);
    Ok(words)
}

/// What the words at each offset came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origins<P> {
    /// By offset. Each holds up to the next.
    starts: Vec<(u32, P)>,
}

impl<P> Default for Origins<P> {
    fn default() -> Self {
        Origins { starts: Vec::new() }
    }
}

impl<P: Copy + PartialEq> Origins<P> {
    pub(crate) fn with_capacity(count: usize) -> Self {
        Origins { starts: Vec::with_capacity(count) }
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn at(&self, offset: u32) -> Option<P> {
        let after = self.starts.partition_point(|&(start, _)| start <= offset);
        self.starts.get(after.saturating_sub(1)).map(|&(_, origin)| origin)
    }

    #[inline]
    pub(crate) fn mark(&mut self, offset: usize, origin: P) {
        if self.starts.last().is_none_or(|&(_, last)| last != origin) {
            self.starts.push((offset as u32, origin));
        }
    }

    pub(crate) fn append(&mut self, other: &Origins<P>, shift: usize) {
        self.starts
            .extend(other.starts.iter().map(|&(offset, origin)| (offset + shift as u32, origin)));
    }
}

/// One section of a module, with final ids.
pub(crate) struct Section<P> {
    pub words: Vec<u32>,
    pub origins: Origins<P>,
}

impl<P> Default for Section<P> {
    fn default() -> Self {
        Section { words: Vec::new(), origins: Origins::default() }
    }
}

impl<P: Copy + PartialEq> Section<P> {
    pub(crate) fn with_capacity(words: usize, origins: usize) -> Self {
        Section { words: Vec::with_capacity(words), origins: Origins::with_capacity(origins) }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, origin: P, op: Op, parts: &[&[u32]]) -> Encoded {
        self.add_opcode(origin, op as u32, parts)
    }

    #[inline(always)]
    pub(crate) fn add_opcode(&mut self, origin: P, opcode: u32, parts: &[&[u32]]) -> Encoded {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        if length > MAX_OPERAND_WORDS {
            return self.add_continued(origin, opcode, &parts.concat());
        }
        self.mark(origin);
        self.words.push(spvweld_binary::first_word(opcode, length + 1));
        parts.iter().for_each(|part| self.words.extend_from_slice(part));
        Ok(())
    }

    #[cold]
    fn add_continued(&mut self, origin: P, opcode: u32, operands: &[u32]) -> Encoded {
        split(opcode, operands)?.try_for_each(|(op, part)| self.add_opcode(origin, op, &[part]))
    }

    #[inline]
    pub(crate) fn mark(&mut self, origin: P) {
        self.origins.mark(self.words.len(), origin);
    }

    /// For a whole module: see [`spvweld_binary::order_declarations`].
    pub(crate) fn order_declarations(&mut self) {
        let Some(ranges) = spvweld_binary::order_declarations(&mut self.words) else { return };
        let old = std::mem::take(&mut self.origins);
        let mut offset = 0;
        for range in ranges {
            let first = old.starts.partition_point(|&(start, _)| start <= range.start);
            let starts = old.starts[first.saturating_sub(1)..].iter();
            for &(start, origin) in starts.take_while(|&&(start, _)| start < range.end) {
                self.origins.mark(offset + start.saturating_sub(range.start) as usize, origin);
            }
            offset += range.len();
        }
    }

    /// Grows once, and by no more than it has to.
    pub(crate) fn append_all(&mut self, others: &[&Section<P>]) {
        self.words.reserve_exact(others.iter().map(|it| it.words.len()).sum());
        self.origins.starts.reserve_exact(others.iter().map(|it| it.origins.len()).sum());
        others.iter().for_each(|other| self.append(other));
    }

    #[inline]
    pub(crate) fn append(&mut self, other: &Section<P>) {
        if other.origins.starts.is_empty() && other.words.is_empty() {
            return;
        }
        self.origins.append(&other.origins, self.words.len());
        self.words.extend_from_slice(&other.words);
    }
}

//! Writing instructions.

use std::borrow::Cow;

use spvweld_diagnostics::limits::MAX_INSTRUCTION_WORDS;
use spvweld_spec::Version;
use spvweld_spec::spirv::{MAGIC_NUMBER, Op};

use crate::HEADER_WORDS;

/// The header of a module whose ids are all below `bound`. spvweld has no registered generator
/// number, and zero is the one reserved for such tools.
pub fn header(version: Version, bound: u32) -> [u32; HEADER_WORDS] {
    [MAGIC_NUMBER, version.word(), 0, bound, 0]
}

/// The first word of an instruction of `word_count` words, this one included.
#[inline]
pub const fn first_word(opcode: u32, word_count: usize) -> u32 {
    (word_count as u32) << 16 | opcode
}

/// The bytes of `words` in little-endian order, which is also how strings are packed.
pub fn words_as_bytes(words: &[u32]) -> Cow<'_, [u8]> {
    match cfg!(target_endian = "little") {
        true => Cow::Borrowed(bytemuck::cast_slice(words)),
        false => Cow::Owned(words.iter().flat_map(|word| word.to_le_bytes()).collect()),
    }
}

/// Appends instructions to a vector of words.
pub trait Writer {
    /// A whole instruction, whose operands are known to be few enough.
    fn instruction(&mut self, op: Op, operands: &[u32]);

    /// Starts an instruction whose operands are pushed next. The result is for [`Writer::end`].
    fn begin(&mut self, op: Op) -> usize;

    /// Fills in the length of the instruction that starts at `start`. One that is too long for
    /// SPIR-V is taken back, and the result is false.
    #[must_use]
    fn end(&mut self, start: usize) -> bool;

    /// A literal string operand, with its terminator.
    fn string(&mut self, text: impl AsRef<[u8]>);
}

impl Writer for Vec<u32> {
    #[inline]
    fn instruction(&mut self, op: Op, operands: &[u32]) {
        debug_assert!(operands.len() < MAX_INSTRUCTION_WORDS);
        self.push(first_word(op as u32, operands.len() + 1));
        self.extend_from_slice(operands);
    }

    #[inline]
    fn begin(&mut self, op: Op) -> usize {
        self.push(op as u32);
        self.len() - 1
    }

    #[inline]
    fn end(&mut self, start: usize) -> bool {
        let word_count = self.len() - start;
        let fits = word_count <= MAX_INSTRUCTION_WORDS;
        match fits {
            true => self[start] = first_word(self[start], word_count),
            false => self.truncate(start),
        }
        fits
    }

    fn string(&mut self, text: impl AsRef<[u8]>) {
        let (chunks, rest) = text.as_ref().as_chunks::<4>();
        self.extend(chunks.iter().map(|&chunk| u32::from_le_bytes(chunk)));
        let mut last = [0; 4];
        last[..rest.len()].copy_from_slice(rest);
        self.push(u32::from_le_bytes(last));
    }
}

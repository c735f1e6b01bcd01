//! A view of one instruction, and an iterator over many. Neither can panic on any words.

use std::borrow::Cow;
use std::ops::Range;

use spvweld_spec::grammar;
use spvweld_spec::spirv::{MAGIC_NUMBER, Op};

use crate::shape::Shape;
use crate::{HEADER_WORDS, Id, words_as_bytes};

/// One instruction. Indices count from its first word, as the specification's tables do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction<'a> {
    /// Where its first word is.
    pub offset: u32,
    /// All its words; never empty.
    pub words: &'a [u32],
}

impl<'a> Instruction<'a> {
    /// An `OpNop` that stands in where there is no instruction.
    pub const NOP: Instruction<'static> = Instruction { offset: 0, words: &[0] };

    /// The instruction that starts at `offset`, unless its length is zero or passes the end.
    #[inline]
    pub fn at(words: &'a [u32], offset: u32) -> Option<Instruction<'a>> {
        Instructions { rest: words.get(offset as usize..)?, offset }.next()
    }

    #[inline]
    pub fn opcode(self) -> u32 {
        self.words[0] & 0xffff
    }

    #[inline]
    pub fn op(self) -> Op {
        Op::of(self.opcode())
    }

    #[inline]
    pub fn is(self, op: Op) -> bool {
        self.opcode() == op as u32
    }

    /// The grammar's class of the opcode.
    #[inline]
    pub fn class(self) -> Option<grammar::Class> {
        grammar::instruction(self.opcode()).map(|row| row.class)
    }

    /// Whether it is a terminator that leads to other blocks.
    #[inline]
    pub fn is_branch(self) -> bool {
        matches!(self.op(), Op::Branch | Op::BranchConditional | Op::Switch)
    }

    /// Whether it ends in memory operands that give an alignment and nothing else, as nearly every
    /// load and store of a kernel does.
    #[inline]
    pub fn is_only_aligned(self) -> bool {
        Shape::of(self.opcode()).is_only_aligned(self.words)
    }

    /// The name in the grammar, without `Op`.
    pub fn name(self) -> &'static str {
        grammar::instruction(self.opcode()).map_or("Unknown", |it| it.name)
    }

    /// The word at `index`, or zero past the end.
    #[inline]
    pub fn word(self, index: usize) -> u32 {
        self.words.get(index).copied().unwrap_or(0)
    }

    /// The words from `index` on.
    #[inline]
    pub fn words_from(self, index: usize) -> &'a [u32] {
        self.words.get(index..).unwrap_or_default()
    }

    /// The offset of the next instruction.
    #[inline]
    pub fn end(self) -> u32 {
        self.offset + self.words.len() as u32
    }

    #[inline]
    pub fn range(self) -> Range<u32> {
        self.offset..self.end()
    }

    /// The index of the result id.
    #[inline]
    pub fn result_index(self) -> Option<usize> {
        Some(usize::from(Shape::of(self.opcode()).result_index)).filter(|&index| index != 0)
    }

    #[inline]
    pub fn result_id(self) -> Option<Id> {
        self.words.get(self.result_index()?).copied()
    }

    #[inline]
    pub fn result_type(self) -> Option<Id> {
        (self.result_index()? == 2).then(|| self.word(1))
    }

    /// The literal string that starts at `index`. Bytes that are not UTF-8 are replaced.
    pub fn string(self, index: usize) -> Cow<'a, str> {
        let length = |bytes: &[u8]| bytes.iter().take_while(|&&byte| byte != 0).count();
        match words_as_bytes(self.words_from(index)) {
            Cow::Borrowed(bytes) => String::from_utf8_lossy(&bytes[..length(bytes)]),
            Cow::Owned(bytes) => {
                String::from_utf8_lossy(&bytes[..length(&bytes)]).into_owned().into()
            }
        }
    }

    /// The index after the literal string that starts at `index`, if it has its terminator.
    pub fn string_end(self, index: usize) -> Option<usize> {
        let ends_string = |word: &u32| word.to_le_bytes().contains(&0);
        Some(index + self.words_from(index).iter().position(ends_string)? + 1)
    }
}

/// The instructions of `words`, after the header if there is one. Iteration stops early at an
/// instruction whose length is zero or passes the end.
pub fn instructions(words: &[u32]) -> Instructions<'_> {
    let start = if words.first() == Some(&MAGIC_NUMBER) { HEADER_WORDS } else { 0 };
    Instructions::within(words, start as u32..words.len() as u32)
}

#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    /// The words from `offset` on.
    rest: &'a [u32],
    offset: u32,
}

impl<'a> Instructions<'a> {
    /// The instructions in `range` of `words`, with offsets from the start of `words`.
    #[inline]
    pub fn within(words: &'a [u32], range: Range<u32>) -> Instructions<'a> {
        let rest = words.get(range.start as usize..words.len().min(range.end as usize));
        Instructions { rest: rest.unwrap_or_default(), offset: range.start }
    }

    /// Where the next instruction starts.
    pub fn offset(&self) -> u32 {
        self.offset
    }
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Instruction<'a>;

    #[inline]
    fn next(&mut self) -> Option<Instruction<'a>> {
        let word_count = (*self.rest.first()? >> 16) as usize;
        let (words, rest) = self.rest.split_at_checked(word_count).filter(|_| word_count != 0)?;
        let instruction = Instruction { offset: self.offset, words };
        *self = Instructions { rest, offset: instruction.end() };
        Some(instruction)
    }
}

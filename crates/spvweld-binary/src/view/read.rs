//! How each kind of operand is read from an instruction's words.

use std::borrow::Cow;

use spvweld_spec::spirv::{MaskKind, Op, each_bit};

use crate::Instruction;

/// The index of an operand that this member of a family does not have.
pub(super) const ABSENT: usize = usize::MAX / 2;

pub(super) trait Read<'a> {
    fn read(instruction: Instruction<'a>, index: usize) -> Self;
}

/// An enumerant with the operands that it brings, such as the decoration `Offset` with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameterized<'a, T> {
    pub kind: T,
    pub parameters: &'a [u32],
}

impl<T> Parameterized<'_, T> {
    /// The first word of the parameters, such as the value of an `Offset`.
    pub fn parameter(self) -> Option<u32> {
        self.parameters.first().copied()
    }
}

/// A bit mask, such as memory or image operands, with the operands that its bits bring. An absent
/// mask reads as one without bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask<'a, T> {
    pub flags: T,
    pub is_present: bool,
    /// The words after the mask, which start with the parameters of its lowest bit.
    following: &'a [u32],
}

impl<'a, T: MaskKind> Mask<'a, T> {
    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(self, flags: T) -> bool {
        self.flags.bits() & flags.bits() != 0
    }

    /// The operands that the one bit `flag` brings, which are none if it is not set.
    pub fn parameters(self, flag: T) -> &'a [u32] {
        let start = parameter_count::<T>(self.flags.bits() & flag.bits().wrapping_sub(1));
        let count = parameter_count::<T>(self.flags.bits() & flag.bits());
        self.following.get(start..start + count).unwrap_or_default()
    }

    /// The first of [`Mask::parameters`].
    pub fn parameter(self, flag: T) -> Option<u32> {
        self.parameters(flag).first().copied()
    }
}

/// How many words the parameters of these bits of a mask take. Each parameter is one word.
pub fn parameter_count<T: MaskKind>(bits: u32) -> usize {
    let parameters = each_bit(bits).filter_map(|bit| T::KIND.parameters(bit));
    parameters.map(<[_]>::len).sum()
}

pub(super) fn after_mask<T: MaskKind>(instruction: Instruction<'_>, index: usize) -> usize {
    index + 1 + parameter_count::<T>(u32::read(instruction, index))
}

pub(super) fn after_string(instruction: Instruction<'_>, index: usize) -> usize {
    instruction.string_end(index).unwrap_or(ABSENT)
}

/// Reads an id, a literal number, or an enumerant without parameters.
macro_rules! read_as_one_word {
    ($($ty:ty = $from_word:expr;)*) => {$(
        impl<'a> Read<'a> for $ty {
            #[inline]
            fn read(instruction: Instruction<'a>, index: usize) -> Self {
                $from_word(instruction.word(index))
            }
        }
    )*};
}
pub(super) use read_as_one_word;

read_as_one_word! {
    u32 = std::convert::identity;
    Op = Op::of;
}

impl<'a, T: Read<'a>> Read<'a> for Option<T> {
    #[inline]
    fn read(instruction: Instruction<'a>, index: usize) -> Option<T> {
        (index < instruction.words.len()).then(|| T::read(instruction, index))
    }
}

impl<'a> Read<'a> for &'a [u32] {
    #[inline]
    fn read(instruction: Instruction<'a>, index: usize) -> Self {
        instruction.words_from(index)
    }
}

impl<'a> Read<'a> for &'a [[u32; 2]] {
    #[inline]
    fn read(instruction: Instruction<'a>, index: usize) -> Self {
        instruction.words_from(index).as_chunks().0
    }
}

impl<'a> Read<'a> for Cow<'a, str> {
    #[inline]
    fn read(instruction: Instruction<'a>, index: usize) -> Self {
        instruction.string(index)
    }
}

impl<'a, T: Read<'a>> Read<'a> for Parameterized<'a, T> {
    #[inline]
    fn read(instruction: Instruction<'a>, index: usize) -> Self {
        Parameterized {
            kind: T::read(instruction, index),
            parameters: instruction.words_from(index + 1),
        }
    }
}

impl<'a, T: MaskKind> Read<'a> for Mask<'a, T> {
    #[inline]
    fn read(instruction: Instruction<'a>, index: usize) -> Self {
        Mask {
            flags: T::from_bits_retain(instruction.word(index)),
            is_present: index < instruction.words.len(),
            following: instruction.words_from(index + 1),
        }
    }
}

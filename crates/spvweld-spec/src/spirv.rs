//! The grammar's opcodes and enumerants as Rust enums and flags, for code that names them.

use crate::grammar::{self, Kind, OPCODE_LIMIT, Properties};

pub use crate::grammar::generated::names::*;

/// The first word of every binary.
pub const MAGIC_NUMBER: u32 = 0x0723_0203;

/// The flags of an operand kind whose enumerants are bits.
pub trait MaskKind: bitflags::Flags<Bits = u32> + Copy {
    const KIND: Kind;
}

/// Each bit of `mask` that is set, from the lowest.
pub fn each_bit(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = mask & mask.wrapping_neg();
        mask ^= lowest;
        (lowest != 0).then_some(lowest)
    })
}

/// The variant for each opcode. A `match` on the number would be a chain of comparisons.
static OP_OF_OPCODE: [Op; OPCODE_LIMIT] = {
    let mut ops = [Op::Unknown; OPCODE_LIMIT];
    let mut row = 0;
    while row < OPS.len() {
        ops[OPS[row] as usize] = OPS[row];
        row += 1;
    }
    ops
};

impl Op {
    /// The instruction with this opcode, or [`Op::Unknown`] if the grammar has none.
    #[inline]
    pub fn of(opcode: u32) -> Op {
        OP_OF_OPCODE.get(opcode as usize).copied().unwrap_or(Op::Unknown)
    }

    #[inline]
    pub fn from_u32(opcode: u32) -> Option<Op> {
        Some(Op::of(opcode)).filter(|&op| op != Op::Unknown)
    }

    #[inline]
    pub fn has(self, property: Properties) -> bool {
        grammar::instruction(self as u32).is_some_and(|row| row.properties.contains(property))
    }

    /// Whether it is a block termination instruction.
    #[inline]
    pub fn ends_block(self) -> bool {
        self.has(Properties::ENDS_BLOCK)
    }

    /// Whether it ends a block that has no successor, as `OpReturn` and `OpKill` do.
    #[inline]
    pub fn ends_function(self) -> bool {
        self.ends_block() && !matches!(self, Op::Branch | Op::BranchConditional | Op::Switch)
    }
}

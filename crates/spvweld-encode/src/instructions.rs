//! Which Khronos instruction each row of the op table is, told by its name.

use spvweld_ir::OpDef;
use spvweld_ir::ops::newer::NamedInstruction;
use spvweld_spec::grammar::{ExtendedSet, Instruction};
use spvweld_spec::spirv::Op;

#[derive(Clone, Copy)]
pub struct Counterpart {
    pub instruction: &'static Instruction,
    /// The extended set that the instruction is from.
    pub set: Option<&'static ExtendedSet>,
    /// The opcode to write, which is `ExtInst` for one of a set.
    pub op: Op,
}

impl Counterpart {
    #[inline]
    pub(crate) fn core(instruction: &'static Instruction) -> Option<Counterpart> {
        Some(Counterpart { instruction, set: None, op: Op::of(instruction.opcode) })
    }
}

#[inline]
pub fn counterpart(def: &'static OpDef) -> Option<Counterpart> {
    match def.instruction()? {
        NamedInstruction { instruction, set: None } => Counterpart::core(instruction),
        NamedInstruction { instruction, set } => {
            Some(Counterpart { instruction, set, op: Op::ExtInst })
        }
    }
}

//! Which Khronos instruction each row of the op table is, told by its name.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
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
    pub(crate) fn core(instruction: &'static Instruction) -> Option<Counterpart> {
        Some(Counterpart { instruction, set: None, op: Op::from_u32(instruction.opcode)? })
    }
}

#[inline]
pub fn counterpart(def: &'static OpDef) -> Option<Counterpart> {
    // Filled as rows are met, since finding all of them would be much of a short run.
    thread_local!(static BY_ROW: RefCell<FxHashMap<usize, Option<Counterpart>>> = RefCell::default());
    let row = std::ptr::from_ref(def).addr();
    BY_ROW.with_borrow_mut(|known| *known.entry(row).or_insert_with(|| find(def.name)))
}

fn find(row: &str) -> Option<Counterpart> {
    match NamedInstruction::of(row)? {
        NamedInstruction { instruction, set: None } => Counterpart::core(instruction),
        NamedInstruction { instruction, set } => {
            Some(Counterpart { instruction, set, op: Op::ExtInst })
        }
    }
}

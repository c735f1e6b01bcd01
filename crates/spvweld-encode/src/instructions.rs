//! Which Khronos instruction each row of the op table is, told by its name.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use spvweld_ir::OpDef;
use spvweld_spec::grammar::{self, ExtendedSet, Instruction};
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
    let name = row.strip_prefix("spirv.").or(row.strip_prefix("spv."))?;
    let core = |name: &str| Counterpart::core(grammar::instruction_named(name)?);
    let extended = |set: &str, name: &str| {
        let set = ExtendedSet::named(set)?;
        Some(Counterpart {
            instruction: set.instruction_named(name)?,
            set: Some(set),
            op: Op::ExtInst,
        })
    };
    match name.split_once('.') {
        Some(("GL", name)) => extended("GLSL.std.450", name),
        Some(("CL", name)) => extended("OpenCL.std", name),
        Some((vendor, name)) => core(&format!("{name}{vendor}")),
        None => core(name),
    }
}

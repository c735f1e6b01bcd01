//! Which Khronos instruction each row of the op table is, told by its name.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use spvweld_ir::{OpDef, ops};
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
    static BY_ROW: LazyLock<FxHashMap<usize, Counterpart>> = LazyLock::new(|| {
        ops::all()
            .filter_map(|def| Some((std::ptr::from_ref(def).addr(), find(def.name)?)))
            .collect()
    });
    BY_ROW.get(&std::ptr::from_ref(def).addr()).copied()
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

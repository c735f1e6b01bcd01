//! The row of each instruction, in one file for each family. [`crate::typing`] has the notation.

mod arithmetic;
mod composites;
mod constants;
mod control_flow;
mod conversions;
mod cooperative;
mod cooperative_vectors;
mod debug_info;
mod declarations;
mod extended;
mod graphs;
mod hit_objects;
mod images;
mod matrix_arrays;
mod memory;
mod mesh;
mod modes;
mod pipes;
mod ray_tracing;
mod reflection;
mod synchronization;
mod tensors;
mod vendors;

use std::sync::OnceLock;

use spvweld_spec::grammar::{self, ExtendedSet, OPCODE_LIMIT};

use crate::typing::{ExtendedRow, Row, Signature};

/// What a file of rows is written in.
mod prelude {
    pub(super) use spvweld_spec::spirv::Op;

    pub(super) use crate::Stages;
    pub(super) use crate::scan::Scan;
    pub(super) use crate::typing::vocabulary::*;
    pub(super) use crate::typing::{ExtendedRow, Row, extended_rows, rows};
}

pub(crate) const CORE_FAMILIES: &[&[Row]] = &[
    arithmetic::ROWS,
    composites::ROWS,
    constants::ROWS,
    control_flow::ROWS,
    conversions::ROWS,
    cooperative::ROWS,
    cooperative_vectors::ROWS,
    declarations::ROWS,
    graphs::ROWS,
    hit_objects::EXT_ROWS,
    hit_objects::NV_ROWS,
    images::ROWS,
    memory::ROWS,
    matrix_arrays::ROWS,
    mesh::ROWS,
    modes::ROWS,
    pipes::ROWS,
    ray_tracing::ROWS,
    synchronization::ROWS,
    tensors::ROWS,
    vendors::ROWS,
];

/// Each family has some sets, by their names in the grammar.
pub(crate) const EXTENDED_FAMILIES: &[&[(&str, &[ExtendedRow])]] =
    &[debug_info::SETS, extended::SETS, reflection::SETS];

static SIGNATURES: [Option<&Signature>; OPCODE_LIMIT] = {
    let mut signatures = [None; OPCODE_LIMIT];
    let mut families = CORE_FAMILIES;
    while let [family, later_families @ ..] = families {
        let mut rows = *family;
        while let [row, later_rows @ ..] = rows {
            let mut ops = row.keys;
            while let [op, later_ops @ ..] = ops {
                if signatures[*op as usize].is_some() {
                    panic!("{}", name_of(*op as u32)); // This instruction has two rows.
                }
                (signatures[*op as usize], ops) = (Some(&row.signature), later_ops);
            }
            rows = later_rows;
        }
        families = later_families;
    }
    signatures
};

const fn name_of(opcode: u32) -> &'static str {
    let mut index = 0;
    while grammar::instructions()[index].opcode != opcode {
        index += 1;
    }
    grammar::instructions()[index].name
}

#[inline]
pub(crate) fn signature(opcode: u32) -> Option<&'static Signature> {
    *SIGNATURES.get(opcode as usize)?
}

/// The rows of a set are matched with its instructions when a module first uses the set.
pub(crate) fn extended_signature(
    set: &'static ExtendedSet,
    instruction: &'static grammar::Instruction,
) -> Option<&'static Signature> {
    const MAX_SETS: usize = 32;
    static BY_NUMBER: [OnceLock<Vec<Option<&Signature>>>; MAX_SETS] =
        [const { OnceLock::new() }; MAX_SETS];
    let index = ExtendedSet::all().iter().position(|it| std::ptr::eq(it, set))?;
    let by_number = BY_NUMBER[index].get_or_init(|| {
        let sets = EXTENDED_FAMILIES.iter().copied().flatten();
        let rows = sets.filter(|(name, _)| *name == set.name).flat_map(|(_, rows)| *rows);
        let mut by_number = Vec::new();
        for row in rows {
            for known in row.keys.iter().filter_map(|name| set.instruction_named(name)) {
                by_number.resize(by_number.len().max(known.opcode as usize + 1), None);
                by_number[known.opcode as usize] = Some(&row.signature);
            }
        }
        by_number
    });
    *by_number.get(instruction.opcode as usize)?
}

//! What a host can learn of a binary, in words that do not depend on its ids or their order.

use std::collections::{BTreeMap, BTreeSet};

use crate::split_binary;

const NAME: u32 = 5;
const MEMBER_NAME: u32 = 6;
const ENTRY_POINT: u32 = 15;
const EXECUTION_MODE: u32 = 16;
const TYPE_ARRAY: u32 = 28;
const TYPE_STRUCT: u32 = 30;
const TYPE_POINTER: u32 = 32;
const CONSTANT: u32 = 43;
const FUNCTION: u32 = 54;
const VARIABLE: u32 = 59;
const DECORATE: u32 = 71;
const MEMBER_DECORATE: u32 = 72;
const GROUP_DECORATE: u32 = 74;
const EXECUTION_MODE_ID: u32 = 331;

/// How far a description goes into a type, which may be recursive.
const DEPTH: usize = 8;

/// One line for each entry point, execution mode, global variable and decorated constant. A line
/// has the whole type, with its layout and the names of its structs and members.
pub(crate) fn reflect(binary: &[u8]) -> BTreeSet<String> {
    let parts = split_binary(binary);
    let module = Module::read(&parts[1..]);
    let mut lines = BTreeSet::new();
    for &(opcode, operands) in &module.instructions {
        lines.extend(match (opcode, operands) {
            (ENTRY_POINT, [model, _, rest @ ..]) => {
                let (name, interface) = string(rest);
                let interface: Vec<_> =
                    interface.iter().map(|&id| module.describe(id, DEPTH)).collect();
                Some(format!("entry point {model} {name} {interface:?}"))
            }
            (EXECUTION_MODE, [function, rest @ ..]) => {
                Some(format!("mode {:?} {rest:?}", module.entry_names(*function)))
            }
            (EXECUTION_MODE_ID, [function, mode, ids @ ..]) => {
                let values: Vec<_> = ids.iter().map(|&id| module.describe(id, DEPTH)).collect();
                Some(format!("mode {:?} {mode} {values:?}", module.entry_names(*function)))
            }
            (VARIABLE, [_, id, ..]) => Some(module.describe(*id, DEPTH)),
            (41..=52, [_, id, ..]) if module.annotations.contains_key(id) => {
                Some(module.describe(*id, DEPTH))
            }
            _ => None,
        });
    }
    lines
}

#[derive(Default)]
struct Module<'a> {
    /// Up to the first function.
    instructions: Vec<(u32, &'a [u32])>,
    definitions: BTreeMap<u32, (u32, &'a [u32])>,
    annotations: BTreeMap<u32, BTreeSet<String>>,
    struct_names: BTreeMap<u32, String>,
}

impl<'a> Module<'a> {
    fn read(instructions: &'a [Vec<u32>]) -> Module<'a> {
        let mut module = Module::default();
        for words in instructions.iter().take_while(|words| words[0] & 0xffff != FUNCTION) {
            module.add(words[0] & 0xffff, &words[1..]);
        }
        module
    }

    fn add(&mut self, opcode: u32, operands: &'a [u32]) {
        self.instructions.push((opcode, operands));
        match (opcode, operands) {
            (NAME, [id, name @ ..]) => _ = self.struct_names.entry(*id).or_insert(string(name).0),
            // Of several names for one member, hosts see the last.
            (MEMBER_NAME, [id, member, name @ ..]) => {
                let (all, start) =
                    (self.annotations.entry(*id).or_default(), format!("member {member}:"));
                all.retain(|line| !line.starts_with(&start));
                all.insert(start + &string(name).0);
            }
            (DECORATE | MEMBER_DECORATE, [id, rest @ ..]) => {
                self.annotations.entry(*id).or_default().insert(format!("{opcode}{rest:?}"));
            }
            (GROUP_DECORATE, [group, targets @ ..]) => {
                let shared = self.annotations.get(group).cloned().unwrap_or_default();
                targets
                    .iter()
                    .for_each(|id| self.annotations.entry(*id).or_default().extend(shared.clone()));
            }
            (19..=38, [id, ..]) | (41..=52 | VARIABLE, [_, id, ..]) => {
                _ = self.definitions.insert(*id, (opcode, operands))
            }
            _ => {}
        }
    }

    fn entry_names(&self, function: u32) -> BTreeSet<String> {
        let entry_points = self
            .instructions
            .iter()
            .filter(|(opcode, it)| *opcode == ENTRY_POINT && it[1] == function);
        entry_points.map(|(_, operands)| string(&operands[2..]).0).collect()
    }

    fn describe(&self, id: u32, depth: usize) -> String {
        let Some(&(opcode, operands)) = self.definitions.get(&id).filter(|_| depth > 0) else {
            return "?".into();
        };
        let inner = |ids: &[u32]| {
            ids.iter().map(|&id| self.describe(id, depth - 1)).collect::<Vec<_>>().join(" ")
        };
        let parts = match (opcode, &operands[1..]) {
            (TYPE_POINTER, [storage, pointee]) => format!("{storage} {}", inner(&[*pointee])),
            (TYPE_STRUCT, members) => {
                format!("{:?} {}", self.struct_names.get(&id), inner(members))
            }
            (TYPE_ARRAY, [element, length]) => match self.definitions.get(length) {
                Some((CONSTANT, value)) => format!("{} {}", inner(&[*element]), value[2]),
                _ => inner(&[*element, *length]),
            },
            // Vectors, matrices, images and runtime arrays start with a type.
            (23..=29, [element, rest @ ..]) => format!("{} {rest:?}", inner(&[*element])),
            (19..=38, literals) => format!("{literals:?}"),
            (CONSTANT | 50, [_, value @ ..]) => format!("{} {value:?}", inner(&operands[..1])),
            (44 | 51, [_, constituents @ ..]) => inner(constituents),
            _ => inner(&operands[..1]),
        };
        format!("({opcode} {parts} {:?})", self.annotations.get(&id))
    }
}

/// The string that `words` start with, and the words after it.
fn string(words: &[u32]) -> (String, &[u32]) {
    let bytes: Vec<u8> =
        words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&it| it != 0).collect();
    (String::from_utf8_lossy(&bytes).into(), &words[bytes.len() / 4 + 1..])
}

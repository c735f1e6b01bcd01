//! The faults that a compiler makes, as seeded changes to a binary.

use std::collections::BTreeMap;

use fastrand::Rng;
use spvweld_spec::grammar::{self, Category, Class, Kind};
use spvweld_spec::spirv::Op;
use test_support::split_binary;

use super::bytes_of;

/// The index of the id bound in the header.
const BOUND: usize = 3;

#[derive(Clone, Copy, Debug)]
pub(super) enum Fault {
    Operand,
    Opcode,
    Deleted,
    Repeated,
    Moved,
    Decoration,
}

impl Fault {
    /// An operand comes more often, since there is most to get wrong about it.
    pub(super) const ALL: [Fault; 8] = {
        use Fault::*;
        [Operand, Operand, Operand, Opcode, Deleted, Repeated, Moved, Decoration]
    };
}

/// A well-formed binary, ready to be changed.
#[derive(Clone)]
pub(super) struct Original {
    header: Vec<u32>,
    instructions: Vec<Vec<u32>>,
}

fn row_of(instruction: &[u32]) -> &'static grammar::Instruction {
    grammar::instruction(instruction[0] & 0xffff).expect("a valid binary has known opcodes")
}

fn result_index(instruction: &[u32]) -> Option<usize> {
    let row = row_of(instruction);
    row.has_result().then(|| 1 + usize::from(row.has_result_type()))
}

impl Original {
    pub(super) fn new(binary: &[u8]) -> Original {
        let mut instructions = split_binary(binary);
        Original { header: instructions.remove(0), instructions }
    }

    /// The binary with `fault` in an instruction that has `opcode`. Without one, each opcode of the
    /// binary is as likely as another, so that the rare ones get their turn.
    pub(super) fn with(&self, fault: Fault, opcode: Option<u32>, random: &mut Rng) -> Vec<u8> {
        let mut by_opcode: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for (index, instruction) in self.instructions.iter().enumerate() {
            by_opcode.entry(row_of(instruction).opcode).or_default().push(index);
        }
        let chosen = opcode.and_then(|it| by_opcode.get(&it)?.last());
        let any = random.choice(by_opcode.values()).and_then(|it| random.choice(it));
        let mut changed = self.clone();
        changed.apply(fault, *chosen.or(any).expect("a module has instructions"), random);
        bytes_of(&[changed.header, changed.instructions.concat()].concat())
    }

    fn apply(&mut self, fault: Fault, index: usize, random: &mut Rng) {
        let mut instruction = self.instructions[index].clone();
        match fault {
            Fault::Operand if instruction.len() > 1 => {
                let result = result_index(&instruction).filter(|_| instruction.len() > 2);
                let operands = (1..instruction.len()).filter(|&it| Some(it) != result);
                let word = random.choice(Vec::from_iter(operands)).expect("there is an operand");
                self.instructions[index][word] = match random.u8(..6) {
                    0 => instruction[word].wrapping_add(1),
                    1 => random.u32(..8),
                    2 => instruction[word] ^ 1 << random.u32(..16),
                    _ => self.id_before(index, random),
                };
            }
            Fault::Operand | Fault::Opcode => {
                let own = row_of(&instruction);
                let is_alike = |it: &&grammar::Instruction| {
                    (it.has_result(), it.has_result_type(), it.operands.len())
                        == (own.has_result(), own.has_result_type(), own.operands.len())
                };
                let same_class = random.u8(..4) > 0;
                let others = grammar::instructions().iter().filter(is_alike);
                let others = others.filter(|it| !same_class || it.class == own.class);
                let other = random.choice(Vec::from_iter(others)).unwrap_or(own);
                self.instructions[index][0] = instruction[0] & !0xffff | other.opcode;
            }
            Fault::Deleted => _ = self.instructions.remove(index),
            Fault::Repeated => {
                // With its old id, every repeat would be the same fault.
                if let Some(result) = result_index(&instruction).filter(|_| random.u8(..8) > 0) {
                    instruction[result] = self.header[BOUND];
                    self.header[BOUND] += 1;
                }
                self.instructions.insert(index + 1, instruction);
            }
            Fault::Moved => {
                self.instructions.remove(index);
                let reach = if random.bool() { 6 } else { self.instructions.len() };
                let last = (index + reach).min(self.instructions.len());
                self.instructions
                    .insert(random.usize(index.saturating_sub(reach)..=last), instruction);
            }
            Fault::Decoration => self.decorate(index, random),
        }
    }

    /// Decorates the result at `index`, or an id near it: with any decoration, or as another id is.
    fn decorate(&mut self, index: usize, random: &mut Rng) {
        let own = result_index(&self.instructions[index]).map(|it| self.instructions[index][it]);
        let target = own.unwrap_or_else(|| self.id_before(index, random));
        let is_decoration = |it: &&Vec<u32>| row_of(it).opcode == Op::Decorate as u32;
        let present = random.choice(Vec::from_iter(self.instructions.iter().filter(is_decoration)));
        let operands = match present.filter(|_| random.bool()) {
            Some(present) => present[2..].to_vec(),
            None => {
                let all = Kind::Decoration.enumerants().iter();
                // Those of extensions are mostly refused for their capability, whatever their target.
                let is_core = random.u8(..4) > 0;
                let all = all.filter(|it| !is_core || it.availability.version.is_some());
                let kind = random.choice(Vec::from_iter(all)).expect("there are decorations");
                let parameters = kind.parameters.iter().map(|it| match it.kind.category() {
                    Category::Id => self.id_before(index, random),
                    _ => random.u32(..5),
                });
                [kind.value].into_iter().chain(parameters).collect()
            }
        };
        let first_word = (operands.len() as u32 + 2) << 16 | Op::Decorate as u32;
        let is_type = |it: &Vec<u32>| row_of(it).class == Class::TypeDeclaration;
        let place = self.instructions.iter().position(is_type).unwrap_or(index);
        self.instructions.insert(place, [&[first_word, target], &operands[..]].concat());
    }

    /// An id that is defined before `index`, and as often as not shortly before.
    fn id_before(&self, index: usize, random: &mut Rng) -> u32 {
        let start = if random.bool() { index.saturating_sub(12) } else { 0 };
        let ids =
            self.instructions[start..index].iter().filter_map(|it| Some(it[result_index(it)?]));
        random
            .choice(Vec::from_iter(ids))
            .unwrap_or_else(|| random.u32(1..self.header[BOUND].max(2)))
    }
}

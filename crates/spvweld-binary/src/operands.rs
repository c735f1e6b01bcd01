//! The walk of an instruction's operands, driven by the Khronos grammar.

use spvweld_spec::grammar::{self, Category, Kind, NOT_IN_GRAMMAR, Quantifier};
use spvweld_spec::spirv::Op;

use crate::shape::Shape;
use crate::view::{self, View};
use crate::{Definitions, Instruction, Malformed, malformed};

/// One operand of an instruction. A pair comes as its two halves, an enumerant is followed by
/// its parameters, and an extended or specialization instruction by the operands of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WalkedOperand<'a> {
    pub kind: Kind,
    /// The index of its first word in the instruction.
    pub index: usize,
    /// One word, except for strings and wide numbers.
    pub words: &'a [u32],
}

impl WalkedOperand<'_> {
    /// The first word.
    #[inline]
    pub fn value(self) -> u32 {
        self.words[0]
    }
}

/// Visits each operand in order, result type and result included, and checks the instruction
/// against the grammar on the way.
///
/// `definitions` are those of `words`, at least up to the instruction. They are read only for the
/// selector of `OpSwitch` and the set of `OpExtInst`.
#[inline]
pub fn walk_operands<'a>(
    words: &[u32],
    definitions: &Definitions,
    instruction: Instruction<'a>,
    visit: impl FnMut(WalkedOperand<'a>),
) -> Result<(), Malformed> {
    let Some(row) = grammar::instruction(instruction.opcode()) else {
        let message = format!("the opcode {} is {NOT_IN_GRAMMAR}", instruction.opcode());
        return Err(malformed(instruction.offset, message));
    };
    let mut walk = Walk { words, definitions, instruction, index: 1, visit };
    walk.operands(row.operands)?;
    walk.expect_end()
}

/// Like [`walk_operands`], for the indices of the ids alone, and faster.
#[inline]
pub fn walk_ids(
    words: &[u32],
    definitions: &Definitions,
    instruction: Instruction<'_>,
    mut visit: impl FnMut(usize),
) -> Result<(), Malformed> {
    if let Some(mut bits) = plain_id_bits(words, definitions, instruction) {
        while bits != 0 {
            visit(bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
        return Ok(());
    }
    if let Some(count) = Shape::of(instruction.opcode()).leading_ids(instruction.words) {
        (1..count + 1).for_each(visit);
        return Ok(());
    }
    walk_operands(words, definitions, instruction, |operand| {
        if operand.kind.category() == Category::Id {
            visit(operand.index);
        }
    })
}

/// A bit for each word that is an id, if the instruction is short, well formed, and simple enough to
/// need no walk. Nearly every instruction in a function is.
#[inline(always)]
pub fn plain_id_bits(
    words: &[u32],
    definitions: &Definitions,
    instruction: Instruction<'_>,
) -> Option<u64> {
    let after_first = |count: usize| (count < 64).then(|| ((1u64 << count) - 1) << 1);
    match Shape::of(instruction.opcode()).leading_ids(instruction.words) {
        Some(count) => after_first(count),
        None if is_plain_extended(words, definitions, instruction) => {
            Some(after_first(instruction.words.len() - 1)? & !(1 << view::ExtInst::INSTRUCTION))
        }
        None => None,
    }
}

/// Whether it is an `OpExtInst` with exactly the operands of its grammar, all of which are ids.
#[inline]
fn is_plain_extended(
    words: &[u32],
    definitions: &Definitions,
    instruction: Instruction<'_>,
) -> bool {
    let row = view::ExtInst::of(instruction).and_then(|call| {
        definitions.extended_set(words, call.set())?.instruction(call.instruction())
    });
    row.is_some_and(|row| {
        instruction.words.len() == view::ExtInst::INSTRUCTION + 1 + row.operands.len()
            && row.operands.iter().all(|it| it.kind == Kind::IdRef)
    })
}

struct Walk<'a, 'module, Visit> {
    words: &'module [u32],
    definitions: &'module Definitions,
    instruction: Instruction<'a>,
    index: usize,
    visit: Visit,
}

impl<'a, Visit: FnMut(WalkedOperand<'a>)> Walk<'a, '_, Visit> {
    fn remaining(&self) -> usize {
        self.instruction.words.len() - self.index
    }

    fn expect_end(&self) -> Result<(), Malformed> {
        match self.remaining() {
            0 => Ok(()),
            _ => Err(self.error("has more words than its operands take")),
        }
    }

    fn operands(&mut self, operands: &[grammar::Operand]) -> Result<(), Malformed> {
        for operand in operands {
            match operand.quantifier {
                Quantifier::One => self.operand(operand.kind)?,
                Quantifier::Optional if self.remaining() == 0 => {}
                Quantifier::Optional => self.operand(operand.kind)?,
                Quantifier::Any => self.repeated(operand.kind)?,
            }
        }
        Ok(())
    }

    fn repeated(&mut self, kind: Kind) -> Result<(), Malformed> {
        while self.remaining() > 0 {
            self.operand(kind)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn operand(&mut self, kind: Kind) -> Result<(), Malformed> {
        match kind.category() {
            Category::Id => self.take(kind, 1).map(drop),
            Category::Literal => self.literal(kind),
            Category::Composite => self.pair(kind),
            Category::ValueEnum => {
                let value = self.take(kind, 1)?;
                self.parameters(kind, value)
            }
            Category::BitEnum => {
                let mut bits = self.take(kind, 1)?;
                while bits != 0 {
                    self.parameters(kind, 1 << bits.trailing_zeros())?;
                    bits &= bits - 1;
                }
                Ok(())
            }
        }
    }

    /// Visits the next `count` words as one operand, and gives the first.
    #[inline(always)]
    fn take(&mut self, kind: Kind, count: usize) -> Result<u32, Malformed> {
        let Some(words) = self.instruction.words.get(self.index..self.index + count) else {
            return Err(self.missing(kind));
        };
        (self.visit)(WalkedOperand { kind, index: self.index, words });
        self.index += count;
        Ok(words[0])
    }

    fn parameters(&mut self, kind: Kind, value: u32) -> Result<(), Malformed> {
        match kind.parameters(value) {
            Some(parameters) => self.operands(parameters),
            None => Err(self.unknown(format_args!("the {} {value}", kind.name()))),
        }
    }

    fn literal(&mut self, kind: Kind) -> Result<(), Malformed> {
        match kind {
            Kind::LiteralString => match self.instruction.string_end(self.index) {
                Some(end) => self.take(kind, end - self.index).map(drop),
                None => Err(self.error("has a string without an end")),
            },
            Kind::LiteralContextDependentNumber => {
                self.take(kind, self.remaining().max(1)).map(drop)
            }
            Kind::LiteralExtInstInteger => {
                let number = self.take(kind, 1)?;
                self.extended(number)
            }
            Kind::LiteralSpecConstantOpInteger => {
                let opcode = self.take(kind, 1)?;
                self.specialized(opcode)
            }
            _ => self.take(kind, 1).map(drop),
        }
    }

    fn pair(&mut self, kind: Kind) -> Result<(), Malformed> {
        if self.instruction.is(Op::Switch) {
            let selector =
                self.definitions.type_of(self.words, self.instruction.word(view::Switch::SELECTOR));
            let bits = selector
                .filter(|it| it.is(Op::TypeInt))
                .map_or(32, |it| it.word(view::TypeInt::WIDTH));
            self.take(Kind::LiteralInteger, bits.div_ceil(32).max(1) as usize)?;
            return self.take(Kind::IdRef, 1).map(drop);
        }
        kind.bases().iter().try_for_each(|&base| self.take(base, 1).map(drop))
    }

    fn extended(&mut self, number: u32) -> Result<(), Malformed> {
        let import = self.instruction.word(view::ExtInst::SET);
        let set = self.definitions.extended_set(self.words, import);
        if let Some(set) = set.filter(|set| !is_non_semantic(set.name)) {
            let Some(row) = set.instruction(number) else {
                return Err(
                    self.unknown(format_args!("the instruction {number} of `{}`", set.name))
                );
            };
            self.operands(row.operands)?;
            return self.expect_end();
        }
        // Every operand of a non-semantic set is an id, whether or not its grammar is known.
        match self.definitions.get(self.words, import).and_then(view::ExtInstImport::of) {
            Some(it) if set.is_some() || is_non_semantic(&it.name()) => self.repeated(Kind::IdRef),
            Some(it) => Err(self.unknown(format_args!("the set `{}`", it.name()))),
            None => Err(self.error(&format!("takes %{import} as a set, but it is not an import"))),
        }
    }

    fn specialized(&mut self, opcode: u32) -> Result<(), Malformed> {
        let nests = [Op::SpecConstantOp, Op::ExtInst, Op::ExtInstWithForwardRefsKHR];
        match grammar::instruction(opcode) {
            Some(row) if row.has_result_type() && nests.iter().all(|&op| op as u32 != opcode) => {
                self.operands(&row.operands[2..])
            }
            Some(row) => {
                Err(self.error(&format!("has `Op{}`, which computes no constant", row.name)))
            }
            None => Err(self.unknown(format_args!("the opcode {opcode}"))),
        }
    }

    #[cold]
    fn unknown(&self, operand: std::fmt::Arguments<'_>) -> Malformed {
        self.error(&format!("has {operand}, which is {NOT_IN_GRAMMAR}"))
    }

    #[cold]
    fn missing(&self, kind: Kind) -> Malformed {
        self.error(&format!("ends before its {} operand", kind.name()))
    }

    #[cold]
    fn error(&self, fault: &str) -> Malformed {
        malformed(self.instruction.offset, format!("`Op{}` {fault}", self.instruction.name()))
    }
}

/// Whether an extended set of this name has no effect on what a module computes.
pub fn is_non_semantic(set_name: &str) -> bool {
    set_name.starts_with("NonSemantic.")
}

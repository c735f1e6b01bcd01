//! From words to text.

mod excerpts;
mod names;

use std::fmt::Write;
use std::ops::Range;

use rayon::prelude::*;
use spvweld_binary::{
    Definitions, HEADER_WORDS, Instruction, Instructions, Malformed, WalkedOperand, instructions,
    view, walk_operands, words_as_bytes,
};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::syntax;
use spvweld_spec::Version;
use spvweld_spec::grammar::{self, Category, Kind, NOT_IN_GRAMMAR, Quantifier};
use spvweld_spec::spirv::{MAGIC_NUMBER, Op};

pub use self::excerpts::{Disassembler, Excerpt};
use self::names::FriendlyNames;
use crate::indent;
use crate::number::NumberType;

/// The text of a module, laid out and with ids named as by spirv-dis.
///
/// An instruction that does not follow the grammar is an error. Assembling renumbers the ids, so
/// no text would keep the meaning of words that may or may not be ids.
pub fn disassemble(words: &[u32]) -> Result<String, Malformed> {
    let header = header_comments(words)?;
    let (definitions, names) = definitions_and_names(words);
    let module = NamedModule { words, definitions: &definitions, names: &names };
    Ok(header + &module.lines(HEADER_WORDS as u32..words.len() as u32)?)
}

/// Like [`disassemble`], in pieces that are written side by side and need not be joined.
pub fn disassemble_on_all_cores(words: &[u32]) -> Result<Vec<String>, Malformed> {
    let header = header_comments(words)?;
    let cut = || {
        let mut cuts = vec![HEADER_WORDS as u32];
        for instruction in instructions(words) {
            if instruction.offset - cuts[cuts.len() - 1] >= PIECE_WORDS {
                cuts.push(instruction.offset);
            }
        }
        cuts.push(words.len() as u32);
        cuts
    };
    let ((definitions, names), cuts) = rayon::join(|| definitions_and_names(words), cut);
    let module = NamedModule { words, definitions: &definitions, names: &names };
    let pieces: Vec<_> = cuts.par_windows(2).map(|it| module.lines(it[0]..it[1])).collect();
    [Ok(header)].into_iter().chain(pieces).collect()
}

/// How many words a worker turns into text at a time.
const PIECE_WORDS: u32 = 16 << 10;

fn definitions_and_names(words: &[u32]) -> (Definitions, FriendlyNames) {
    let definitions = Definitions::of(words);
    let names = FriendlyNames::of(words, &definitions);
    (definitions, names)
}

fn header_comments(words: &[u32]) -> Result<String, Malformed> {
    let &[MAGIC_NUMBER, version, generator, bound, schema, ..] = words else {
        return Err(malformed(0, "this does not start with the header of a SPIR-V module"));
    };
    // A reader would pass over the comment, and give the module another version.
    let version = Version::from_word(version)
        .ok_or_else(|| malformed(1, &format!("the version {version:#010x} is {NOT_IN_GRAMMAR}")))?;
    let (tool, tool_version) = (generator >> 16, generator & 0xffff);
    Ok(format!(
        "; SPIR-V\n; Version: {version}\n; Generator: {tool}; {tool_version}\n\
         ; Bound: {bound}\n; Schema: {schema}\n"
    ))
}

fn malformed(offset: u32, message: &str) -> Malformed {
    Box::new(Diagnostic::new(syntax::BINARY, offset, message))
}

/// Words, with all that it takes to write their instructions.
#[derive(Clone, Copy)]
struct NamedModule<'a> {
    words: &'a [u32],
    definitions: &'a Definitions,
    names: &'a FriendlyNames,
}

impl NamedModule<'_> {
    /// The text of the instructions that fill `range`.
    fn lines(&self, range: Range<u32>) -> Result<String, Malformed> {
        let mut text = String::with_capacity(12 * range.len());
        let mut end = range.start;
        for instruction in Instructions::within(self.words, range.clone()) {
            let result = instruction.result_id();
            indent(&mut text, result.map_or(0, |id| self.name_length(id) + " = ".len()));
            Line::new(self, instruction, &mut text).write(|_, _| {})?;
            text.push('\n');
            end = instruction.end();
        }
        let message = "this instruction's word count is zero or passes the end of the binary";
        if end == range.end { Ok(text) } else { Err(malformed(end, message)) }
    }

    fn name_length(&self, id: u32) -> usize {
        self.names.get(id).map_or_else(|| 2 + id.checked_ilog10().unwrap_or(0) as usize, str::len)
    }
}

/// Writes one instruction.
struct Line<'a> {
    module: &'a NamedModule<'a>,
    instruction: Instruction<'a>,
    text: &'a mut String,
    /// Whether a `!` immediate has been written, after which a reader no longer follows the grammar.
    is_raw: bool,
}

impl<'a> Line<'a> {
    fn new(
        module: &'a NamedModule<'a>,
        instruction: Instruction<'a>,
        text: &'a mut String,
    ) -> Line<'a> {
        Line { module, instruction, text, is_raw: false }
    }

    /// Tells `wrote` the word indices and the bytes of each operand. Every word is written, even
    /// if the result is an error.
    #[inline]
    fn write(
        &mut self,
        mut wrote: impl FnMut(Range<usize>, Range<usize>),
    ) -> Result<(), Malformed> {
        let instruction = self.instruction;
        if let (Some(index), Some(id)) = (instruction.result_index(), instruction.result_id()) {
            let start = self.text.len();
            self.id(id);
            wrote(index..index + 1, start..self.text.len());
            self.text.push_str(" = ");
        }
        match grammar::instruction(instruction.opcode()) {
            Some(row) => {
                self.text.push_str("Op");
                self.text.push_str(row.name);
            }
            None => {
                _ = write!(
                    self.text,
                    "OpUnknown({}, {})",
                    instruction.opcode(),
                    instruction.words[0] >> 16
                )
            }
        }
        let mut next_index = 1;
        let outcome =
            walk_operands(self.module.words, self.module.definitions, instruction, |operand| {
                next_index = operand.index + operand.words.len();
                if operand.kind != Kind::IdResult {
                    self.text.push(' ');
                    let start = self.text.len();
                    self.operand(operand);
                    wrote(operand.index..next_index, start..self.text.len());
                }
            });
        for index in next_index..instruction.words.len() {
            self.text.push(' ');
            let start = self.text.len();
            self.immediates(&instruction.words[index..=index]);
            wrote(index..index + 1, start..self.text.len());
        }
        outcome
    }

    #[inline]
    fn id(&mut self, id: u32) {
        match self.module.names.get(id) {
            Some(name) => self.text.push_str(name),
            None => {
                self.text.push('%');
                self.text.push_str(itoa::Buffer::new().format(id));
            }
        }
    }

    #[inline]
    fn operand(&mut self, operand: WalkedOperand<'_>) {
        if operand.kind.category() == Category::Id {
            self.id(operand.value());
        } else if self.is_raw || self.spelled(operand).is_none() {
            self.immediates(operand.words);
        }
    }

    #[cold]
    fn immediates(&mut self, words: &[u32]) {
        self.is_raw = true;
        for (index, word) in words.iter().enumerate() {
            let space = if index == 0 { "" } else { " " };
            _ = match word {
                0..=0xffff => write!(self.text, "{space}!{word}"),
                _ => write!(self.text, "{space}!{word:#010x}"),
            };
        }
    }

    /// Writes a literal or an enumerant, unless it has no spelling that reads back as the same words.
    fn spelled(&mut self, operand: WalkedOperand<'_>) -> Option<()> {
        let (kind, value) = (operand.kind, operand.value());
        let number_type = match kind {
            Kind::LiteralString => return self.string(operand.words),
            Kind::LiteralExtInstInteger => return self.extended_instruction(operand),
            Kind::LiteralSpecConstantOpInteger => {
                let row =
                    grammar::instruction(value).filter(|row| crate::read::is_specializable(row))?;
                self.text.push_str(row.name);
                return Some(());
            }
            Kind::LiteralContextDependentNumber => {
                self.number_type(self.instruction.result_type()?)?
            }
            Kind::LiteralInteger if self.instruction.is(Op::Switch) => {
                let switch: view::Switch = self.instruction.view();
                let selector = self.earlier_definition(switch.selector())?;
                self.number_type(selector.result_type()?)
                    .filter(|it| matches!(it, NumberType::Integer { .. }))?
            }
            Kind::LiteralInteger => NumberType::U32,
            Kind::LiteralFloat => NumberType::F32,
            _ if kind.category() == Category::BitEnum && value != 0 => {
                return self.mask(kind, value);
            }
            _ => {
                self.text.push_str(kind.enumerant(value)?.name);
                return Some(());
            }
        };
        number_type.write(operand.words, self.text).then_some(())
    }

    /// A reader makes one pass, so it knows only the definitions before this instruction.
    fn earlier_definition(&self, id: u32) -> Option<Instruction<'a>> {
        let definition = self.module.definitions.get(self.module.words, id)?;
        (definition.offset < self.instruction.offset).then_some(definition)
    }

    fn number_type(&self, id: u32) -> Option<NumberType> {
        NumberType::declared_by(self.earlier_definition(id)?)
    }

    fn mask(&mut self, kind: Kind, bits: u32) -> Option<()> {
        let start = self.text.len();
        let mut rest = bits;
        while rest != 0 {
            let Some(enumerant) = kind.enumerant(1 << rest.trailing_zeros()) else {
                self.text.truncate(start);
                return None;
            };
            if rest != bits {
                self.text.push('|');
            }
            self.text.push_str(enumerant.name);
            rest &= rest - 1;
        }
        Some(())
    }

    fn string(&mut self, words: &[u32]) -> Option<()> {
        let bytes = words_as_bytes(words);
        let mut rest = str::from_utf8(&bytes[..memchr::memchr(0, &bytes)?]).ok()?;
        self.text.push('"');
        while let Some(index) = memchr::memchr2(b'"', b'\\', rest.as_bytes()) {
            self.text.extend([&rest[..index], "\\", &rest[index..=index]]);
            rest = &rest[index + 1..];
        }
        self.text.extend([rest, "\""]);
        Some(())
    }

    fn extended_instruction(&mut self, operand: WalkedOperand<'_>) -> Option<()> {
        let import = self.instruction.word(operand.index - 1);
        self.earlier_definition(import)?;
        let set = self.module.definitions.extended_set(self.module.words, import);
        // spirv-as 2026.4 does not know the names of this set.
        let set = set.filter(|set| set.name != "NonSemantic.DebugBreak");
        // A non-semantic instruction may lack operands that its name would make a reader ask for.
        let operand_count = self.instruction.words.len() - operand.index - 1;
        let row = set.and_then(|set| set.instruction(operand.value())).filter(|row| {
            let required =
                row.operands.iter().filter(|it| it.quantifier == Quantifier::One).count();
            let has_pairs =
                row.operands.last().is_some_and(|it| it.kind.category() == Category::Composite);
            operand_count >= required
                && (!has_pairs || (operand_count - required).is_multiple_of(2))
        });
        match row {
            Some(row) => self.text.push_str(row.name),
            None => self.text.push_str(itoa::Buffer::new().format(operand.value())),
        }
        Some(())
    }
}

//! Single instructions of a binary as assembly, for diagnostics.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, OnceLock};

use spvweld_binary::facts::Types;
use spvweld_binary::{Definitions, Instruction, Instructions, Object, instructions};

use super::names::Namer;
use super::{Line, NamedModule};
use crate::assembly::replace_ids;

/// Quotes single instructions of a binary, which need not be well formed. It keeps what it has
/// learned of the words, so one should serve all the diagnostics of a binary.
pub struct Disassembler<'a> {
    words: &'a [u32],
    definitions: &'a Definitions,
    namer: Mutex<Namer>,
    /// Where every so many instructions start, from the first. Found on first use.
    offsets: OnceLock<Vec<u32>>,
}

/// One instruction as assembly, without indentation or a final line break.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// The word offset of the instruction.
    pub offset: u32,
    /// It has line breaks only where a string does.
    pub text: String,
    /// The bytes of `text` that stand for the word that was asked for. For the first word of an
    /// instruction, that is all of them.
    pub marked: Range<usize>,
}

impl<'a> Disassembler<'a> {
    pub fn new(words: &'a [u32], definitions: &'a Definitions) -> Disassembler<'a> {
        let namer = Mutex::new(Namer::new(Types { words, definitions }));
        Disassembler { words, definitions, namer, offsets: OnceLock::new() }
    }

    pub fn of_object(object: &'a Object) -> Disassembler<'a> {
        Disassembler::new(object.words(), object.definitions())
    }

    /// The instruction that has the word at `offset`, with that word's operand marked. Words that
    /// do not follow the grammar are shown as `!` immediates. There is none for the header, nor
    /// past the first word of an instruction whose word count is zero.
    pub fn excerpt(&self, offset: u32) -> Option<Excerpt> {
        let instruction = self.instruction_around(offset)?;
        let (index, mut namer) = ((offset - instruction.offset) as usize, self.namer());
        // Taking a literal for an id costs only time.
        let names = namer.names_for(self.module(), instruction.words);
        let module = NamedModule { words: self.words, definitions: self.definitions, names };
        let (mut text, mut marked) = (String::new(), None);
        _ = Line::new(&module, instruction, &mut text).write(|words, bytes| {
            if words.contains(&index) {
                marked = Some(bytes);
            }
        });
        Some(Excerpt { offset: instruction.offset, marked: marked.unwrap_or(0..text.len()), text })
    }

    /// The instruction that defines `id`, with its result id marked.
    pub fn definition(&self, id: u32) -> Option<Excerpt> {
        let instruction = self.definitions.get(self.words, id)?;
        self.excerpt(instruction.offset + instruction.result_index()? as u32)
    }

    /// `message` with each `%12` replaced by the name that the excerpts have for that id.
    pub fn with_names(&self, message: &str) -> String {
        let mut namer = self.namer();
        replace_ids(message, |id| namer.names_for(self.module(), &[id]).get(id).map(str::to_owned))
    }

    fn module(&self) -> Types<'a> {
        Types { words: self.words, definitions: self.definitions }
    }

    fn namer(&self) -> MutexGuard<'_, Namer> {
        self.namer.lock().expect("naming does not panic")
    }

    fn instruction_around(&self, offset: u32) -> Option<Instruction<'a>> {
        let offsets = self.offsets.get_or_init(|| {
            let all = instructions(self.words);
            [all.offset()].into_iter().chain(all.map(Instruction::end)).step_by(64).collect()
        });
        let near = offsets[offsets.partition_point(|&start| start <= offset).checked_sub(1)?];
        let ends = Instructions::within(self.words, near..u32::MAX).map(Instruction::end);
        let start = ends.take_while(|&end| end <= offset).last().unwrap_or(near);
        let rest = self.words.get(start as usize..)?;
        let word_count = ((*rest.first()? >> 16) as usize).clamp(1, rest.len());
        let instruction = Instruction { offset: start, words: &rest[..word_count] };
        (offset < instruction.end()).then_some(instruction)
    }
}

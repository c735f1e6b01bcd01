//! Says where in a binary's functions, and in the source that they came from, a word is.

use spvweld_binary::{Instruction, Instructions, Object};
use spvweld_spec::spirv::Op;

use crate::{Position, SourceLine, WordPosition};

/// Turns word offsets into positions. It is quickest when they come in rising order.
pub struct WordLocator<'a> {
    object: &'a Object,
    /// The next instruction to read for line information.
    cursor: u32,
    /// The `OpLine` or `DebugLine` in force at the cursor.
    line: Option<Instruction<'a>>,
}

impl<'a> WordLocator<'a> {
    pub fn new(object: &'a Object) -> WordLocator<'a> {
        WordLocator { object, cursor: u32::MAX, line: None }
    }

    pub fn position(&mut self, word: u32) -> Position {
        let object = self.object;
        let function = object.function_index_at(word).map(|index| &object.functions()[index]);
        let start = function.map_or(object.instructions().offset(), |it| it.range.start);
        let name = function.map(|it| match object.name(it.id).filter(|name| !name.is_empty()) {
            Some(name) => name.into_owned(),
            None => match object.entry_points().find(|entry| entry.function == it.id) {
                Some(entry) => entry.name.into_owned(),
                None => format!("%{}", it.id),
            },
        });
        let source = self.line_at(start, word).and_then(|line| self.source_line(line));
        Position::Word(Box::new(WordPosition { word, function: name, source }))
    }

    fn line_at(&mut self, start: u32, word: u32) -> Option<Instruction<'a>> {
        if !(start..=word).contains(&self.cursor) {
            (self.cursor, self.line) = (start, None);
        }
        let mut before = Instructions::within(self.object.words(), self.cursor..word);
        for instruction in &mut before {
            match (instruction.op(), self.debug_instruction(instruction)) {
                (Op::Line, _) | (_, Some("DebugLine")) => self.line = Some(instruction),
                // A line holds to the end of its block.
                (
                    Op::NoLine
                    | Op::Branch
                    | Op::BranchConditional
                    | Op::Switch
                    | Op::Return
                    | Op::ReturnValue,
                    _,
                )
                | (_, Some("DebugNoLine")) => self.line = None,
                _ => {}
            }
        }
        self.cursor = before.offset();
        self.line
    }

    fn debug_instruction(&self, instruction: Instruction<'a>) -> Option<&'static str> {
        let import = instruction.is(Op::ExtInst).then(|| instruction.word(3))?;
        let set = self.object.definitions().extended_set(self.object.words(), import)?;
        Some(set.instruction(instruction.word(4))?.name)
    }

    fn source_line(&self, line: Instruction<'a>) -> Option<SourceLine> {
        let definition = |id| self.object.definition(id);
        let (file, line) = match line.op() {
            Op::Line => (line.word(1), line.word(2)),
            _ => (definition(line.word(5))?.word(5), definition(line.word(6))?.word(3)),
        };
        let path = definition(file).filter(|it| it.is(Op::String))?.string(2).into_owned();
        Some(SourceLine { path, line })
    }
}

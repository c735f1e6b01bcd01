//! Says where a word is: in the text of assembly, or in a binary's functions and in the source that
//! they came from.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use spvweld_assembly::AssembledText;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instruction, Instructions, Object};
use spvweld_diagnostics::Diagnostic;
use spvweld_spec::spirv::Op;

use crate::{Position, SourceLine, WordPosition};

/// Turns word offsets into positions. It reads the module only as far as it is asked.
pub struct WordLocator<'a> {
    object: &'a Object,
    assembly: Option<&'a AssembledText>,
    index: Option<Index<'a>>,
}

struct Index<'a> {
    unread: Instructions<'a>,
    /// The first word of each instruction.
    starts: Vec<u32>,
    /// From each offset on, the `OpLine` or `DebugLine` that is in force.
    lines: Vec<(u32, Option<Instruction<'a>>)>,
    entry_names: FxHashMap<Id, Cow<'a, str>>,
}

impl<'a> WordLocator<'a> {
    /// `assembly` is what the object was made of, unless it is a binary.
    pub fn new(object: &'a Object, assembly: Option<&'a AssembledText>) -> WordLocator<'a> {
        WordLocator { object, assembly, index: None }
    }

    /// Places a diagnostic that knows the ids of this object by their numbers.
    pub fn locate(&mut self, found: Diagnostic<u32>) -> Diagnostic<Position> {
        match self.assembly {
            Some(assembly) => assembly.translate(found).map_places(Position::Text),
            None => found.map_places(|word| self.position(word)),
        }
    }

    /// The position of an operand's word, or of an instruction's first word.
    pub fn position(&mut self, operand: u32) -> Position {
        if let Some(assembly) = self.assembly {
            return Position::Text(assembly.span_of_word(operand));
        }
        let object = self.object;
        let mut index = self.index.take().unwrap_or_else(|| Index {
            unread: object.instructions(),
            starts: Vec::new(),
            lines: Vec::new(),
            entry_names: object.entry_points().map(|it| (it.function, it.name)).collect(),
        });
        self.read_through(operand, &mut index);
        let earlier = &index.starts[..index.starts.partition_point(|&start| start <= operand)];
        let word = earlier.last().copied().unwrap_or(operand);
        let function = object.function_index_at(word).map(|index| object.functions()[index].id);
        let function = function.map(|id| {
            let name = object.name(id).filter(|name| !name.is_empty());
            name.or_else(|| index.entry_names.get(&id).cloned())
                .map_or_else(|| format!("%{id}"), Cow::into_owned)
        });
        let before = &index.lines[..index.lines.partition_point(|(start, _)| *start <= word)];
        let source = before.last().and_then(|(_, line)| self.source_line((*line)?));
        self.index = Some(index);
        Position::Word(Box::new(WordPosition { word, operand, function, source, quotation: None }))
    }

    fn read_through(&self, word: u32, Index { unread, starts, lines, .. }: &mut Index<'a>) {
        while unread.offset() <= word
            && let Some(instruction) = unread.next()
        {
            starts.push(instruction.offset);
            let line = match (instruction.op(), self.debug_instruction(instruction)) {
                (Op::Line, _) | (_, Some("DebugLine")) => Some(instruction),
                // A line holds to the end of its block.
                (
                    Op::NoLine | Op::Branch | Op::BranchConditional | Op::Switch | Op::FunctionEnd,
                    _,
                )
                | (Op::Return | Op::ReturnValue, _)
                | (_, Some("DebugNoLine"))
                    if !lines.is_empty() =>
                {
                    None
                }
                _ => continue,
            };
            lines.push((instruction.end(), line));
        }
    }

    fn debug_instruction(&self, instruction: Instruction<'a>) -> Option<&'static str> {
        let extended = view::ExtInst::of(instruction)?;
        let set = self.object.definitions().extended_set(self.object.words(), extended.set())?;
        Some(set.instruction(extended.instruction())?.name)
    }

    fn source_line(&self, line: Instruction<'a>) -> Option<SourceLine> {
        let (file, line) = match view::Line::of(line) {
            Some(line) => (line.file(), line.line()),
            None => self.file_and_line_of_debug_line(line.view())?,
        };
        let path = view::String::of(self.object.definition(file)?)?.string().into_owned();
        Some(SourceLine { path, line })
    }

    fn file_and_line_of_debug_line(&self, debug_line: view::ExtInst<'a>) -> Option<(Id, u32)> {
        let &[source, line_start] = debug_line.operands().first_chunk()?;
        let &[file] =
            view::AnyExtInst::of(self.object.definition(source)?)?.operands().first_chunk()?;
        let line = view::AnyScalarConstant::of(self.object.definition(line_start)?);
        Some((file, line.and_then(|it| it.value().first().copied()).unwrap_or(0)))
    }
}

//! Lets a compiler that is written in Rust hand [`spvweld_db`] an [`rspirv::dr::Module`], and get
//! one back from a [`link()`].
//!
//! ```
#![doc = include_str!("../examples/relink.rs")]
//! ```

mod link;

use std::fmt;

pub use rspirv;
use rspirv::binary::{Assemble, Consumer, ParseAction, parse_words};
use rspirv::dr;
use spvweld_binary::{Instruction, Object, Section};
use spvweld_db::Contents;
pub use spvweld_spec::Target;
use spvweld_spec::spirv::Op;

pub use self::link::{LinkError, LinkedModule, NamedPlace, PrintableDiagnostic, link};

/// `module` as the contents of a file. If it is malformed, checking or linking the file says how.
pub fn contents_of(module: &dr::Module) -> Contents {
    Contents::from_words(module.assemble())
}

/// Why a binary has no form as a [`dr::Module`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unrepresentable(String);

impl fmt::Display for Unrepresentable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rspirv cannot hold this module: {}", self.0)
    }
}

impl std::error::Error for Unrepresentable {}

/// The module that `words` spell.
///
/// rspirv's own loader rejects valid modules that have `OpExecutionModeId`, a module-level
/// `OpExtInst` or an untyped variable. This function takes them.
///
/// A [`dr::Module`] has no place for a line instruction before an `OpFunction` or an `OpLabel`, so
/// that goes just after it. One that ends a function applies to nothing, and is left out. Any other
/// instruction without a place is an error, as is one that is newer than rspirv's grammar.
pub fn module_of(words: &[u32]) -> Result<dr::Module, Unrepresentable> {
    // rspirv's parser panics on some malformed input, which indexing refuses first.
    let object = Object::from_words(words.to_vec()).map_err(|it| Unrepresentable(it.message))?;
    let mut parsed = ParsedWords::default();
    parse_words(words, &mut parsed).map_err(|error| Unrepresentable(error.to_string()))?;
    let offsets: Vec<u32> = object.instructions().map(|it| it.offset).collect();
    let convert = |it: Instruction<'_>| {
        parsed.instructions[offsets.partition_point(|&offset| offset < it.offset)].clone()
    };
    let section = |section| object.section(section).map(convert).collect::<Vec<_>>();
    let no_place = |it: Instruction<'_>| {
        let (name, word) = (it.name(), it.offset);
        Unrepresentable(format!("it has no place for the `Op{name}` at word {word}"))
    };
    let is_line = |it: &Instruction<'_>| matches!(it.op(), Op::Line | Op::NoLine);
    let trailing = object.section(Section::Trailing).filter(|it| !is_line(it));
    if let Some(extra) = object.section(Section::MemoryModel).skip(1).chain(trailing).next() {
        return Err(no_place(extra));
    }

    let mut functions = Vec::new();
    for indexed in object.functions() {
        let (mut function, mut lines) = (dr::Function::new(), Vec::new());
        let mut is_in_block = false;
        for instruction in object.body(indexed) {
            let converted = convert(instruction);
            match (instruction.op(), function.blocks.last_mut()) {
                (Op::Function, _) => {
                    function.def = Some(converted);
                    function.parameters.append(&mut lines);
                }
                (Op::FunctionParameter, _) => {
                    function.parameters.extend(lines.drain(..).chain([converted]));
                }
                (Op::Label, _) => {
                    is_in_block = true;
                    let instructions = std::mem::take(&mut lines);
                    function.blocks.push(dr::Block { label: Some(converted), instructions });
                }
                (Op::FunctionEnd, _) => function.end = Some(converted),
                (op, Some(block)) if is_in_block => {
                    is_in_block = !op.ends_block();
                    block.instructions.push(converted);
                }
                _ if is_line(&instruction) => lines.push(converted),
                _ => return Err(no_place(instruction)),
            }
        }
        functions.push(function);
    }
    Ok(dr::Module {
        // rspirv's parser puts its own number in the place of the generator's.
        header: parsed.header.clone().map(|it| dr::ModuleHeader { generator: words[2], ..it }),
        capabilities: section(Section::Capabilities),
        extensions: section(Section::Extensions),
        ext_inst_imports: section(Section::Imports),
        memory_model: Some(convert(object.memory_model())),
        entry_points: section(Section::EntryPoints),
        execution_modes: section(Section::ExecutionModes),
        debug_string_source: section(Section::Sources),
        debug_names: section(Section::Names),
        debug_module_processed: section(Section::Processes),
        annotations: section(Section::Annotations),
        types_global_values: section(Section::Globals),
        functions,
    })
}

/// Collects what rspirv's parser reads, without judging where it stands.
#[derive(Default)]
struct ParsedWords {
    header: Option<dr::ModuleHeader>,
    instructions: Vec<dr::Instruction>,
}

impl Consumer for ParsedWords {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, header: dr::ModuleHeader) -> ParseAction {
        self.header = Some(header);
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: dr::Instruction) -> ParseAction {
        self.instructions.push(instruction);
        ParseAction::Continue
    }
}

#[cfg(test)]
mod tests;

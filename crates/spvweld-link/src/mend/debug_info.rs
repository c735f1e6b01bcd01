//! Puts debug information in order, and drops what is wrong in any other way.

use rustc_hash::FxHashSet;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Instruction, Object, Section};
use spvweld_diagnostics::Diagnostic;
use spvweld_spec::spirv::Op;
use spvweld_validate::{is_debug_info, is_debug_member};

use super::Repairs;
use crate::resolve::DEBUG_LINKAGE_NAME;

const USES_LATER: &str = "this debug instruction uses a later one";
const NO_LINKAGE_NAME: &str = "this debug type has no string for its linkage name";
const DEBUG_SECTIONS: [Section; 3] = [Section::Sources, Section::Names, Section::Processes];

/// Debug information that is dropped as a whole, since its parts refer to each other or a compiler
/// gets them all wrong alike.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DebugKind {
    Name,
    MemberName,
    Line,
    Source,
    Extended,
}

impl DebugKind {
    fn of(object: &Object, instruction: Instruction<'_>) -> Option<DebugKind> {
        match instruction.op() {
            Op::Name => Some(DebugKind::Name),
            Op::MemberName => Some(DebugKind::MemberName),
            Op::Line | Op::NoLine => Some(DebugKind::Line),
            Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed => {
                Some(DebugKind::Source)
            }
            _ => is_debug_info(object, instruction).then_some(DebugKind::Extended),
        }
    }

    fn description(self) -> &'static str {
        match self {
            DebugKind::Name => "names",
            DebugKind::MemberName => "names of members",
            DebugKind::Line => "line numbers",
            DebugKind::Source => "description of its source",
            DebugKind::Extended => "debug instructions",
        }
    }
}

impl<'a> Repairs<'a> {
    /// Moves strings, sources, names and processes to their places in the layout (SPIR-V 2.4).
    pub(super) fn order_debug_sections(&mut self) {
        let object = self.object;
        let debug: Vec<_> = DEBUG_SECTIONS.into_iter().flat_map(|it| object.section(it)).collect();
        let earlier = Section::LEADING.into_iter().take_while(|it| !DEBUG_SECTIONS.contains(it));
        let start = earlier.map(|it| object.section(it).len()).sum();
        let displaced = debug.iter().zip(&self.order[start..]).find(|(a, b)| a.offset != b.offset);
        if let Some((first, _)) = displaced {
            self.warn(&[first.offset], "debug information is out of order here", "moves it");
            self.take_out(&debug);
            self.order.splice(start..start, debug);
        }
    }

    /// Puts the extended instructions after the other globals, and each after those that it uses.
    pub(super) fn order_debug_instructions(&mut self) {
        let object = self.object;
        let is_extended = |it: &Instruction<'_>| view::AnyExtInst::of(*it).is_some();
        let extended: Vec<_> = object.section(Section::Globals).filter(is_extended).collect();
        let operands = |user: Instruction<'a>| {
            let ids = object.used_ids(user).filter(move |&id| {
                user.is(Op::ExtInst)
                    && object.function(id).is_none()
                    && !is_debug_member(object, user, id)
            });
            ids.filter_map(|id| object.definition(id))
        };
        let is_early = |it: &&Instruction<'a>| operands(**it).any(|used| used.offset > it.offset);
        let early: Vec<u32> = extended.iter().filter(is_early).map(|it| it.offset).collect();
        if early.is_empty() {
            return;
        }
        let mut unvisited: FxHashSet<u32> = extended.iter().map(|it| it.offset).collect();
        let mut stack: Vec<_> = extended.iter().rev().map(|&it| (it, false)).collect();
        let mut sorted = Vec::new();
        while let Some((instruction, follows_operands)) = stack.pop() {
            if follows_operands {
                sorted.push(instruction);
            } else if unvisited.remove(&instruction.offset) {
                stack.push((instruction, true));
                stack.extend(operands(instruction).map(|used| (used, false)));
            }
        }
        self.take_out(&extended);
        let code_start = object.functions().first().map(|it| it.range.start);
        let end = self.order.iter().position(|it| Some(it.offset) == code_start);
        let end = end.unwrap_or(self.order.len());
        self.order.splice(end..end, sorted);
        self.warn(&early, USES_LATER, "puts them in order");
    }

    /// llvm-spirv writes `DebugInfoNone` for the linkage name of a struct of C, where
    /// `OpenCL.DebugInfo.100` takes only a string.
    pub(super) fn spell_missing_linkage_names(&mut self) {
        let object = self.object;
        let name_of = |it: Instruction<'_>| {
            let call = view::ExtInst::of(it)?;
            let set = object.definitions().extended_set(object.words(), call.set())?;
            let row = set.instruction(call.instruction())?;
            (set.name == "OpenCL.DebugInfo.100").then_some(row.name)
        };
        let lacks_name = |it: &Instruction<'_>| {
            name_of(*it) == Some("DebugTypeComposite")
                && object.definition(it.word(DEBUG_LINKAGE_NAME)).and_then(name_of)
                    == Some("DebugInfoNone")
        };
        let lacking = object.section(Section::Globals).filter(lacks_name).map(|it| it.offset);
        let lacking = Vec::from_iter(lacking);
        self.emptied.extend(lacking.iter().map(|offset| offset + DEBUG_LINKAGE_NAME as u32));
        self.warn(&lacking, NO_LINKAGE_NAME, "gives it an empty one");
    }

    /// Drops each kind of debug information that has one of the errors, and says if there was any.
    pub(super) fn drop_broken_debug_info(&mut self, found: &[Diagnostic<u32>]) -> bool {
        let (object, mut dropped) = (self.object, Vec::new());
        let errors = found.iter().filter(|it| it.is_error());
        for error in errors.filter(|it| it.place as usize >= spvweld_binary::HEADER_WORDS) {
            let kind = DebugKind::of(object, object.instruction(error.place));
            let Some(kind) = kind.filter(|it| !dropped.contains(it)) else { continue };
            dropped.push(kind);
            for instruction in object.instructions() {
                if DebugKind::of(object, instruction) == Some(kind) {
                    self.remove(instruction);
                }
            }
            if kind == DebugKind::Extended {
                // The earlier repairs of these instructions go with them.
                let moot = [USES_LATER, NO_LINKAGE_NAME];
                self.warnings.retain(|it| !moot.iter().any(|fault| it.message.starts_with(fault)));
                self.emptied.clear();
            }
            let repair = format!("drops the input's {}", kind.description());
            self.warn(&[error.place], &error.message, &repair);
        }
        !dropped.is_empty()
    }

    fn take_out(&mut self, instructions: &[Instruction<'_>]) {
        let offsets: FxHashSet<u32> = instructions.iter().map(|it| it.offset).collect();
        self.order.retain(|it| !offsets.contains(&it.offset));
    }
}

//! Instructions that the text spells by their name and arguments, outside functions.

use spvweld_binary::Id;
use spvweld_ir::extension::ops::instruction;
use spvweld_ir::extension::{Argument, instruction_row, walk};
use spvweld_ir::{Attribute, OpRef, Type};
use spvweld_spec::grammar::{Class, Instruction, Operand};
use spvweld_spec::spirv::Op;

use super::decorations::Words;
use super::{Declarations, Global, SymbolState};
use crate::code::{Section, Word, string_words};
use crate::{Encoded, Unencodable, unencodable};

/// Adds the words of `arguments`, as the `operands` of the instruction or enumerant `name`.
pub(crate) fn argument_words(
    name: &str,
    operands: &[Operand],
    arguments: &[Attribute],
    id_of: &mut dyn FnMut(Argument<'_>) -> Encoded<Id>,
    words: &mut Words,
) -> Encoded {
    let mut written = Ok(());
    let mut write = |argument| {
        let outcome = match argument {
            Argument::Literal(number) | Argument::Enumerant(_, number) => {
                words.push(Word::Literal(number));
                Ok(())
            }
            Argument::String(text) => {
                string_words(text).map(|text| words.extend(text.into_iter().map(Word::Literal)))
            }
            _ => id_of(argument).map(|id| words.push(Word::Id(id))),
        };
        if written.is_ok() {
            written = outcome;
        }
    };
    walk(name, operands, arguments, &mut write).map_err(unencodable)?;
    written
}

impl Global {
    /// What an argument stands for where the grammar has an id.
    pub(crate) fn of_argument(argument: Argument<'_>) -> Encoded<Global> {
        match argument {
            Argument::Id(attribute) => Global::of(attribute),
            Argument::Import(set) => Ok(Global::Import(set.into())),
            _ => Err(unencodable("only an op in a function can use a value or a label")),
        }
    }
}

fn is_extended(row: &Instruction) -> bool {
    [Op::ExtInst as u32, Op::ExtInstWithForwardRefsKHR as u32].contains(&row.opcode)
}

impl<P: Copy + PartialEq> Declarations<'_, P> {
    pub(crate) fn argument_id(&mut self, argument: Argument<'_>) -> Encoded<Id> {
        self.global(&Global::of_argument(argument)?, |id| id)
    }

    pub(super) fn spelled_operands(
        &mut self,
        row: &Instruction,
        arguments: &[Attribute],
    ) -> Encoded<Vec<u32>> {
        Ok(self.spelled_words(row, arguments)?.iter().map(|word| word.value()).collect())
    }

    fn spelled_words(&mut self, row: &Instruction, arguments: &[Attribute]) -> Encoded<Words> {
        // Debug info may be a cycle, unless it is non-semantic and does not say so.
        let is_non_semantic = |set: &Attribute| {
            set.as_string().is_some_and(|set| spvweld_binary::is_non_semantic(set))
        };
        let may_look_ahead = is_extended(row)
            && (row.opcode != Op::ExtInst as u32
                || !arguments.first().is_some_and(is_non_semantic));
        let mut id_of = |argument: Argument<'_>| match argument {
            Argument::Id(Attribute::Symbol(name)) if may_look_ahead => {
                self.later_debug_info(name).map_or_else(|| self.argument_id(argument), Ok)
            }
            _ => self.argument_id(argument),
        };
        let mut words = Words::new();
        argument_words(row.name, row.operands, arguments, &mut id_of, &mut words)?;
        Ok(words)
    }

    /// The id of an extended instruction that will be declared in its own turn.
    fn later_debug_info(&self, name: &str) -> Option<Id> {
        let entry = self.symbol_entry(name).filter(|it| it.definition != SymbolState::Failed)?;
        instruction_row(instruction(entry.op)).is_ok_and(is_extended).then_some(entry.id)
    }

    /// A `spvweld.global`, which has `id` if it is a symbol.
    pub(crate) fn declare_spelled_op(&mut self, op: OpRef<'_>, id: Option<Id>) -> Encoded {
        let row = instruction_row(instruction(op)).map_err(|_| Unencodable::Reported)?;
        let declared = self.declare_row(op, row, id);
        if let (Err(_), Some(id), true) = (&declared, id, is_extended(row)) {
            // Another may have mentioned it already.
            let ty = self.ty(Type::NONE)?;
            self.declare(Op::Undef, &[&[ty, id]])?;
        }
        declared
    }

    fn declare_row(&mut self, op: OpRef<'_>, row: &Instruction, id: Option<Id>) -> Encoded {
        let mut result = Vec::new();
        if row.has_result_type() {
            result.push(self.ty(op.symbol_type().unwrap_or(Type::NONE))?);
        }
        let words = self.spelled_words(row, &instruction(op)[1..])?;
        if row.has_result() {
            result.push(id.unwrap_or_else(|| self.new_id()));
        }
        let operands: Vec<_> = words.iter().map(|word| word.value()).collect();
        let (parts, origin) = ([&result[..], &operands], self.origin);
        let is_late = |word: &Word| matches!(word, Word::Id(id) if self.late_ids.contains(id));
        let is_non_semantic = || {
            let set = instruction(op).get(1).and_then(Attribute::as_string);
            is_extended(row) && set.is_some_and(|set| spvweld_binary::is_non_semantic(set))
        };
        if words.iter().any(is_late) && is_non_semantic() {
            self.late_ids.extend(id);
            return self.trailing.add_opcode(origin, row.opcode, &parts);
        }
        match self.section_before_globals(row) {
            Some(section) => section.add_opcode(origin, row.opcode, &parts),
            None => self.with_line(op, |this| this.globals.add_opcode(origin, row.opcode, &parts)),
        }
    }

    /// One entry of a module's `spvweld.debug`.
    pub(crate) fn declare_debug(&mut self, instruction: &[Attribute]) -> Encoded {
        let row = instruction_row(instruction).map_err(unencodable)?;
        if let (true, [_, Attribute::String(text)]) = (row.opcode == Op::String as u32, instruction)
        {
            return self.text(Op::String, text).map(drop);
        }
        let (operands, origin) = (self.spelled_operands(row, &instruction[1..])?, self.origin);
        let is_debug = row.class == Class::Debug && !row.has_result();
        let section = self.section_before_globals(row).filter(|_| is_debug);
        let wrong = || unencodable(format!("`{}` does not describe a module's source", row.name));
        section.ok_or_else(wrong)?.add_opcode(origin, row.opcode, &[&operands])
    }

    fn section_before_globals(&mut self, row: &Instruction) -> Option<&mut Section<P>> {
        Some(match Op::from_u32(row.opcode)? {
            Op::Capability | Op::ConditionalCapabilityINTEL => &mut self.capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => &mut self.extensions,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => &mut self.entry_points,
            Op::ExecutionMode | Op::ExecutionModeId => &mut self.execution_modes,
            Op::String => &mut self.strings,
            Op::Source | Op::SourceContinued | Op::SourceExtension => &mut self.sources,
            Op::Name | Op::MemberName => &mut self.names,
            Op::ModuleProcessed => &mut self.processes,
            Op::SamplerImageAddressingModeNV => &mut self.entry_points,
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => {
                &mut self.annotations
            }
            _ if row.class == Class::Annotation => &mut self.annotations,
            _ => return None,
        })
    }
}

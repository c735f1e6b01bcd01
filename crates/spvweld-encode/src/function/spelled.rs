//! The ops and attributes of spvweld's extension within a function.

use spvweld_ir::extension::ops::instruction;
use spvweld_ir::extension::{self, Argument, instruction_row};
use spvweld_ir::{Attribute, BlockId, Body, OpRef};

use super::Encoder;
use crate::code::fits_as_debug_text;
use crate::declarations::Global;
use crate::declarations::decorations::{Words, argument_decorations};
use crate::declarations::spelled::argument_words;
use crate::{Encoded, Unencodable, unencodable};

fn name_of(op: OpRef<'_>) -> &str {
    instruction(op).first().and_then(Attribute::as_string).map_or("", |name| name)
}

pub(super) fn is_variable(op: OpRef<'_>) -> bool {
    matches!(name_of(op), "Variable" | "UntypedVariableKHR")
}

pub(super) fn is_merge_instruction(op: OpRef<'_>) -> bool {
    op.def.is_extension() && matches!(name_of(op), "SelectionMerge" | "LoopMerge")
}

/// The number that a `Label` gives to `block`.
pub(super) fn label_number(body: &Body, block: BlockId) -> Option<u32> {
    let first = body.ops_in(block).next().filter(|&op| op.def.is_extension())?;
    Some(instruction(first).get(1).filter(|_| name_of(first) == "Label")?.as_integer()? as u32)
}

impl Encoder<'_> {
    pub(super) fn spelled_op(&mut self, op: OpRef<'_>) -> Encoded {
        match name_of(op) {
            // Variables are at the start of the function already.
            _ if is_variable(op) => Ok(()),
            "Label" if op.body[op.parent].ops[0] == op.id => Ok(()),
            "Label" => Err(unencodable("a `Label` must be the first op of its block")),
            _ => {
                self.spelled_instruction(op)?;
                self.flow.follows_merge = is_merge_instruction(op);
                Ok(())
            }
        }
    }

    pub(super) fn spelled_instruction(&mut self, op: OpRef<'_>) -> Encoded {
        let row = instruction_row(instruction(op)).map_err(|_| Unencodable::Reported)?;
        if row.has_result() && !row.has_result_type() {
            return Err(unencodable(format!("`{}` cannot be inside a function", row.name)));
        }
        let mut words = if row.has_result_type() { self.result_words(op)? } else { Words::new() };
        let mut operands = op.operands.iter();
        let mut id_of = |argument: Argument<'_>| match argument {
            Argument::Value => self.value(op, *operands.next().ok_or(Unencodable::Reported)?),
            Argument::Label(number) => {
                let label = self.flow.numbered_labels.get(&number).copied();
                label.ok_or_else(|| {
                    unencodable(format!("no block of the function starts with `Label({number})`"))
                })
            }
            _ => self.global(Global::of_argument(argument)?),
        };
        argument_words(row.name, row.operands, &instruction(op)[1..], &mut id_of, &mut words)?;
        self.instruction(op, row.opcode, &words)
    }

    /// Gives the phis of `block` the names and decorations that its terminator has for them.
    pub(super) fn annotate_arguments(&mut self, body: &Body, block: BlockId) -> Encoded {
        let last = body.ops_in(block).next_back();
        let lists = last.and_then(|last| last.attribute(extension::BLOCK_ARGUMENTS)?.as_array());
        for (&argument, list) in body[block].arguments.iter().zip(lists.unwrap_or_default()) {
            let (Some(id), Some(list)) = (self.values.get(argument), list.as_dictionary()) else {
                continue;
            };
            let name = list.get(extension::NAME).and_then(Attribute::as_string);
            let name = name.filter(|it| fits_as_debug_text(it));
            self.names.extend(name.map(|name| (id, name.clone())));
            argument_decorations(list)
                .try_for_each(|(decoration, value)| self.add_decoration(id, decoration, value))?;
        }
        Ok(())
    }
}

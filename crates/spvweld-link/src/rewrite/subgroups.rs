//! In a SPIR-V 1.6 module Vulkan lets the size of subgroups vary, which older code that uses them
//! may not expect. No rewrite can undo that, so the user has to agree.

use spvweld_binary::Instruction;
use spvweld_binary::view::{self, View};
use spvweld_spec::grammar::{self, Kind};
use spvweld_spec::{Version, spirv};

use super::{Goal, code};
use crate::{Diagnostic, Form, InputPlace, LinkInput};

pub(super) fn report<'a>(
    inputs: impl Iterator<Item = (usize, &'a LinkInput)>,
    goal: &Goal<'_>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let is_raised =
        |input: &LinkInput| input.object.version() < Version::V1_6 && Version::V1_6 <= goal.version;
    for (index, input) in inputs.filter(|(_, input)| is_raised(input)) {
        if let Some(instruction) = first_use(input) {
            let place = InputPlace { input: index, word: instruction.offset };
            let reason = "it uses subgroups, whose size Vulkan then lets vary";
            let help = "pass `--use-highest-version` if the code works at any subgroup size";
            diagnostics.push(goal.refusal(input, place, reason).with_help(help.to_owned()));
        }
    }
}

fn first_use(input: &LinkInput) -> Option<Instruction<'_>> {
    let object = &*input.object;
    let is_of_subgroups =
        |kind: Kind, value| kind.enumerant(value).is_some_and(|it| names_subgroups(it.name));
    let mut capabilities =
        object.section(spvweld_binary::Section::Capabilities).filter_map(view::Capability::of);
    let declared =
        capabilities.find(|it| is_of_subgroups(Kind::Capability, it.capability() as u32))?;
    let builtin = object
        .all_decorations()
        .find(|it| it.is(spirv::Decoration::BuiltIn) && is_of_subgroups(Kind::BuiltIn, it.value()));
    let needs_subgroups = |it: &Instruction<'_>| {
        let needs =
            grammar::instruction(it.opcode()).map_or(&[][..], |row| row.availability.capabilities);
        needs.iter().any(|capability| names_subgroups(capability.name()))
    };
    let used = builtin.and_then(|it| object.definition(it.target));
    // An outline has no code to look at, so there the capability has to do.
    used.or_else(|| code(object).find(needs_subgroups))
        .or((input.form == Form::Outline).then_some(*declared))
}

/// Whether a capability or builtin of this name has to do with subgroups.
fn names_subgroups(name: &str) -> bool {
    name.starts_with("Group") || name.contains("Subgroup") || name.starts_with("CooperativeMatrix")
}

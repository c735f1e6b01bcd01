//! Instructions and types that a later version removed, and what says the same there.

use rustc_hash::FxHashSet;
use spvweld_binary::{Id, Instruction, Instructions, Section, Writer, first_word};
use spvweld_spec::spirv::{Capability, Dim, Op};

use super::{Edits, Refusal, code};

pub(super) fn rewrite_for_1_4(edits: &mut Edits<'_>) -> Result<(), Refusal> {
    if edits.object.capabilities().any(|it| it == Capability::Kernel as u32) {
        for weak in code(edits.object).filter(|it| it.is(Op::AtomicCompareExchangeWeak)) {
            change_op(edits, weak, Op::AtomicCompareExchange);
        }
    }
    Ok(())
}

pub(super) fn rewrite_for_1_6(edits: &mut Edits<'_>) -> Result<(), Refusal> {
    let sampled_buffers = unsample_buffer_types(edits);
    let object = edits.object;
    let is_sampled_buffer =
        |id| object.type_of(id).is_some_and(|it| sampled_buffers.contains(&it.word(1)));
    let (mut block, mut is_selection) = (0, false);
    for instruction in code(object) {
        let word = |index| instruction.word(index);
        match instruction.op() {
            Op::Label => (block, is_selection) = (word(1), false),
            Op::SelectionMerge => is_selection = true,
            Op::LessOrGreater => change_op(edits, instruction, Op::FOrdNotEqual),
            Op::BranchConditional if word(2) == word(3) && is_selection => {
                detour(edits, instruction, block);
            }
            Op::BranchConditional if word(2) == word(3) => {
                edits.replace(instruction).instruction(Op::Branch, &[word(2)]);
            }
            Op::Image | Op::SampledImage
                if is_sampled_buffer(word(3)) || is_sampled_buffer(word(2)) =>
            {
                edits.replace(instruction).instruction(Op::CopyObject, &instruction.words[1..4]);
            }
            _ => {}
        }
    }
    Ok(())
}

fn change_op(edits: &mut Edits<'_>, instruction: Instruction<'_>, op: Op) {
    edits.edit(instruction)[0] = first_word(op as u32, instruction.words.len());
}

/// A buffer image has no sampled type in 1.6. Each such type becomes a second declaration of
/// its image type, and the plan makes the two one.
fn unsample_buffer_types(edits: &mut Edits<'_>) -> FxHashSet<Id> {
    let object = edits.object;
    let mut changed = FxHashSet::default();
    for sampled in object.section(Section::Globals).filter(|it| it.is(Op::TypeSampledImage)) {
        let is_buffer =
            |it: &Instruction<'_>| it.is(Op::TypeImage) && it.word(3) == Dim::DimBuffer as u32;
        if let Some(image) = object.definition(sampled.word(2)).filter(is_buffer) {
            let words = edits.replace(sampled);
            words.extend(image.words);
            words[1] = sampled.word(1);
            changed.insert(sampled.word(1));
        }
    }
    changed
}

/// The two targets of a conditional branch must differ in 1.6. A selection has to keep its
/// branch, so one side goes through a new block.
fn detour(edits: &mut Edits<'_>, branch: Instruction<'_>, block: Id) {
    let (object, target, detour) = (edits.object, branch.word(2), edits.new_id());
    let words = edits.edit(branch);
    words[3] = detour;
    words.instruction(Op::Label, &[detour]);
    words.instruction(Op::Branch, &[target]);
    let after_label = object.definition(target).map_or(u32::MAX, Instruction::end);
    let start = Instructions::within(object.words(), after_label..u32::MAX);
    let start =
        start.take_while(|it| matches!(it.op(), Op::Phi | Op::Line | Op::NoLine | Op::ExtInst));
    for phi in start.filter(|it| it.is(Op::Phi)) {
        if let Some(incoming) = phi.words_from(3).chunks(2).find(|pair| pair[1] == block) {
            let words = edits.edit(phi);
            words.extend([incoming[0], detour]);
            words[0] = first_word(Op::Phi as u32, words.len());
        }
    }
}

//! Instructions and types that a later version removed, and what says the same there.

use rustc_hash::FxHashSet;
use spvweld_binary::view::{self, View};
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
    let is_sampled_buffer = |id| sampled_buffers.contains(&object.types().of_value(id).id);
    let (mut block, mut is_selection) = (0, false);
    for instruction in code(object) {
        match instruction.op() {
            Op::Label => {
                (block, is_selection) = (instruction.view::<view::Label>().result_id(), false)
            }
            Op::SelectionMerge => is_selection = true,
            Op::LessOrGreater => change_op(edits, instruction, Op::FOrdNotEqual),
            Op::BranchConditional => {
                let branch = instruction.view::<view::BranchConditional>();
                match branch.true_label() {
                    target if target != branch.false_label() => {}
                    _ if is_selection => detour(edits, branch, block),
                    target => edits.replace(instruction).instruction(Op::Branch, &[target]),
                }
            }
            Op::Image | Op::SampledImage => {
                // Both have their image where `OpCopyObject` has its operand.
                let copy =
                    [view::Image::RESULT_TYPE, view::Image::RESULT_ID, view::Image::SAMPLED_IMAGE];
                let copy @ [_, result, image] = copy.map(|index| instruction.word(index));
                if is_sampled_buffer(image) || is_sampled_buffer(result) {
                    edits.replace(instruction).instruction(Op::CopyObject, &copy);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn change_op(edits: &mut Edits<'_>, instruction: Instruction<'_>, op: Op) {
    edits.edit(instruction)[0] = first_word(op as u32, instruction.words.len());
}

/// A buffer image has no sampled type in 1.6. Each such type becomes a second declaration of
/// its image type, and the plan makes the two one.
fn unsample_buffer_types(edits: &mut Edits<'_>) -> FxHashSet<Id> {
    let object = edits.object;
    let mut changed = FxHashSet::default();
    for sampled in object.section(Section::Globals).filter_map(view::TypeSampledImage::of) {
        let image = object.types().get(sampled.result_id()).image();
        if let Some(image) = image.filter(|it| it.dim() == Dim::DimBuffer) {
            let words = edits.replace(*sampled);
            words.extend(image.words);
            words[view::TypeImage::RESULT_ID] = sampled.result_id();
            changed.insert(sampled.result_id());
        }
    }
    changed
}

/// The two targets of a conditional branch must differ in 1.6. A selection has to keep its
/// branch, so one side goes through a new block.
fn detour(edits: &mut Edits<'_>, branch: view::BranchConditional<'_>, block: Id) {
    let (object, target, detour) = (edits.object, branch.true_label(), edits.new_id());
    let words = edits.edit(*branch);
    words[view::BranchConditional::FALSE_LABEL] = detour;
    words.instruction(Op::Label, &[detour]);
    words.instruction(Op::Branch, &[target]);
    let after_label = object.definition(target).map_or(u32::MAX, Instruction::end);
    let start = Instructions::within(object.words(), after_label..u32::MAX);
    let start =
        start.take_while(|it| matches!(it.op(), Op::Phi | Op::Line | Op::NoLine | Op::ExtInst));
    for phi in start.filter_map(view::Phi::of) {
        if let Some(&[value, _]) =
            phi.values_and_parents().iter().find(|[_, parent]| *parent == block)
        {
            let words = edits.edit(*phi);
            words.extend([value, detour]);
            words[0] = first_word(Op::Phi as u32, words.len());
        }
    }
}

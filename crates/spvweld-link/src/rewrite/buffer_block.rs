//! SPIR-V 1.4 has no BufferBlock. Such a buffer becomes a Block in StorageBuffer, and so does
//! every pointer into it. Pointers into uniform blocks, which may share their types, stay.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::{Id, Instruction, Object, Section, Writer};
use spvweld_spec::spirv::{Decoration, Op, StorageClass};

use super::{Edits, Refusal, code};

const UNIFORM: u32 = StorageClass::Uniform as u32;
const STORAGE_BUFFER: u32 = StorageClass::StorageBuffer as u32;

pub(super) fn rewrite(edits: &mut Edits<'_>) -> Result<(), Refusal> {
    let object = edits.object;
    // Buffer blocks, arrays of them, and pointers to either.
    let mut buffer_types = FxHashSet::default();
    for decoration in object.all_decorations().filter(|it| it.is(Decoration::BufferBlock)) {
        edits.edit(decoration.instruction)[decoration.index] = Decoration::Block as u32;
        buffer_types.insert(decoration.target);
    }
    if buffer_types.is_empty() {
        return Ok(());
    }
    for global in object.section(Section::Globals) {
        let has_buffer_type = |index| buffer_types.contains(&global.word(index));
        match global.op() {
            Op::TypeArray | Op::TypeRuntimeArray if has_buffer_type(2) => {
                buffer_types.insert(global.word(1));
            }
            Op::TypePointer if global.word(2) == UNIFORM && has_buffer_type(3) => {
                edits.edit(global)[2] = STORAGE_BUFFER;
                buffer_types.insert(global.word(1));
            }
            Op::Variable if global.word(3) == UNIFORM && has_buffer_type(1) => {
                edits.edit(global)[3] = STORAGE_BUFFER;
            }
            _ => {}
        }
    }
    retype_derived_pointers(edits, &buffer_types)
}

fn retype_derived_pointers(
    edits: &mut Edits<'_>,
    buffer_types: &FxHashSet<Id>,
) -> Result<(), Refusal> {
    let object = edits.object;
    let mut derived = FxHashSet::default();
    let mut twins = FxHashMap::default();
    for instruction in code(object) {
        let base = instruction.word(3);
        let has_buffer_type =
            |id| object.type_of(id).is_some_and(|it| buffer_types.contains(&it.word(1)));
        if let Some(pointer) = derived_pointer_type(object, instruction) {
            if !buffer_types.contains(&pointer.word(1))
                && (derived.contains(&base) || has_buffer_type(base))
            {
                let twin =
                    *twins.entry(pointer.word(1)).or_insert_with(|| add_twin(edits, pointer));
                edits.edit(instruction)[1] = twin;
                derived.insert(instruction.word(2));
            }
        } else if matches!(
            instruction.op(),
            Op::FunctionCall | Op::Select | Op::Phi | Op::ReturnValue
        ) && let Some(id) = object.used_ids(instruction).find(|id| derived.contains(id))
        {
            let reason = "a pointer into a BufferBlock is passed on where a pointer into a \
                          uniform block could be";
            return Err(Refusal { id, reason });
        }
    }
    Ok(())
}

/// The result type of an instruction that makes a Uniform pointer from its first operand.
fn derived_pointer_type<'a>(
    object: &'a Object,
    instruction: Instruction<'_>,
) -> Option<Instruction<'a>> {
    let derives = matches!(
        instruction.op(),
        Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::RawAccessChainNV
            | Op::CopyObject
    );
    let result_type = derives.then(|| object.definition(instruction.word(1)))??;
    (result_type.is(Op::TypePointer) && result_type.word(2) == UNIFORM).then_some(result_type)
}

/// Declares the like of `pointer` in StorageBuffer.
fn add_twin(edits: &mut Edits<'_>, pointer: Instruction<'_>) -> Id {
    let stride = edits.object.decoration(pointer.word(1), Decoration::ArrayStride);
    let twin = edits.new_id();
    let words = edits.edit(pointer);
    words.instruction(Op::TypePointer, &[twin, STORAGE_BUFFER, pointer.word(3)]);
    if let Some(stride) = stride {
        words.instruction(Op::Decorate, &[twin, stride.kind(), stride.value()]);
    }
    twin
}

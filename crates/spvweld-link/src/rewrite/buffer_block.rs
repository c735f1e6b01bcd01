//! SPIR-V 1.4 has no BufferBlock. Such a buffer becomes a Block in StorageBuffer, and so does
//! every pointer into it. Pointers into uniform blocks, which may share their types, stay.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instruction, Object, Section, Writer};
use spvweld_spec::spirv::{Decoration, Op, StorageClass};

use super::{Edits, Refusal, code};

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
        if let Some(array) = view::AnyArrayType::of(global)
            && buffer_types.contains(&array.element_type())
        {
            buffer_types.insert(array.result_id());
        } else if let Some(pointer) = view::TypePointer::of(global)
            && pointer.storage_class() == StorageClass::Uniform
            && buffer_types.contains(&pointer.pointee())
        {
            edits.edit(global)[view::TypePointer::STORAGE_CLASS] = STORAGE_BUFFER;
            buffer_types.insert(pointer.result_id());
        } else if let Some(variable) = view::Variable::of(global)
            && variable.storage_class() == StorageClass::Uniform
            && buffer_types.contains(&variable.result_type())
        {
            edits.edit(global)[view::Variable::STORAGE_CLASS] = STORAGE_BUFFER;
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
        let has_buffer_type = |id| buffer_types.contains(&object.types().of_value(id).id);
        if let Some((base, pointer)) = uniform_derivation(object, instruction) {
            if !buffer_types.contains(&pointer.id)
                && (derived.contains(&base) || has_buffer_type(base))
            {
                let twin = *twins.entry(pointer.id).or_insert_with(|| add_twin(edits, pointer));
                edits.edit(instruction)[view::AccessChain::RESULT_TYPE] = twin;
                derived.extend(instruction.result_id());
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

/// The base and the result type of an instruction that makes a Uniform pointer from another.
fn uniform_derivation<'a>(
    object: &'a Object,
    instruction: Instruction<'_>,
) -> Option<(Id, DeclaredType<'a>)> {
    let base = match instruction.op() {
        Op::RawAccessChainNV => instruction.view::<view::RawAccessChainNV>().base(),
        Op::CopyObject => instruction.view::<view::CopyObject>().operand(),
        _ => view::AnyAccessChain::of(instruction)?.base(),
    };
    let pointer = object.types().of_result(instruction);
    (pointer.storage_class() == Some(StorageClass::Uniform)).then_some((base, pointer))
}

/// Declares a StorageBuffer pointer type with the pointee and stride of `pointer`.
fn add_twin(edits: &mut Edits<'_>, pointer: DeclaredType<'_>) -> Id {
    let stride = edits.object.decoration(pointer.id, Decoration::ArrayStride);
    let twin = edits.new_id();
    let words = edits.edit(*pointer);
    words.instruction(Op::TypePointer, &[twin, STORAGE_BUFFER, pointer.pointee().id]);
    if let Some(stride) = stride {
        words.instruction(Op::Decorate, &[twin, stride.kind(), stride.value()]);
    }
    twin
}

//! From SPIR-V 1.5 on, Vulkan forbids offsets and strides in Function and Private variables.
//! Such variables get a twin of their type without layout, and whole values are converted with
//! `OpCopyLogical` as they are loaded and stored.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instruction, Object, Section, Writer};
use spvweld_spec::spirv::{Decoration, MemoryModel, Op, StorageClass};

use super::{Edits, Refusal, code};
use crate::structure::push_with_target;

/// For each laid-out type or constant that needs one, its twin.
type Twins = FxHashMap<Id, Id>;

pub(super) fn rewrite(edits: &mut Edits<'_>) -> Result<(), Refusal> {
    let object = edits.object;
    if object.memory_model().view::<view::MemoryModel>().memory_model() == MemoryModel::OpenCL {
        return Ok(());
    }
    let laid_out = laid_out_types(object);
    let is_affected = |it: &view::TypePointer<'_>| {
        matches!(it.storage_class(), StorageClass::Function | StorageClass::Private)
            && laid_out.contains(&it.pointee())
    };
    let pointers = object.section(Section::Globals).filter_map(view::TypePointer::of);
    let pointers: Vec<_> = pointers.filter(is_affected).collect();
    if pointers.is_empty() {
        return Ok(());
    }
    let is_changed: FxHashSet<Id> = pointers.iter().map(|it| it.result_id()).collect();
    let all = object.section(Section::Globals).chain(code(object));
    let variables =
        all.filter_map(view::Variable::of).filter(|it| is_changed.contains(&it.result_type()));
    let initialized: Vec<_> = variables.filter_map(|it| Some((*it, it.initializer()?))).collect();
    let wanted = pointers.iter().map(|it| it.pointee()).chain(initialized.iter().map(|it| it.1));
    let twins = add_twins(edits, &laid_out, wanted.collect())?;
    let twin = |id| twins.get(&id).copied().unwrap_or(id);
    for pointer in pointers {
        edits.edit(*pointer)[view::TypePointer::POINTEE] = twin(pointer.pointee());
    }
    for (variable, initializer) in initialized {
        edits.edit(variable)[view::Variable::INITIALIZER] = twin(initializer);
    }
    let twin_behind = |pointer| {
        let of = object.types().of_value(pointer);
        is_changed.contains(&of.id).then(|| twin(of.pointee().id))
    };
    code(object).try_for_each(|instruction| convert_access(edits, instruction, twin_behind))
}

fn is_layout(decoration: spvweld_binary::AppliedDecoration<'_>) -> bool {
    use Decoration::{ArrayStride, Block, ColMajor, MatrixStride, Offset, RowMajor};
    matches!(
        Decoration::from_u32(decoration.kind()),
        Some(Block | Offset | ArrayStride | MatrixStride | RowMajor | ColMajor)
    )
}

/// The structs and arrays that have a layout, or a part with one.
fn laid_out_types(object: &Object) -> FxHashSet<Id> {
    let mut laid_out = FxHashSet::default();
    let is_aggregate = |it: &Instruction<'_>| matches!(it.op(), Op::TypeStruct | Op::TypeArray);
    for id in
        object.section(Section::Globals).filter(is_aggregate).filter_map(Instruction::result_id)
    {
        if object.decorations(id).any(is_layout)
            || object.types().get(id).constituent_types().any(|part| laid_out.contains(&part))
        {
            laid_out.insert(id);
        }
    }
    laid_out
}

/// Declares a twin after each wanted type or constant, and after each laid-out part of those.
fn add_twins(
    edits: &mut Edits<'_>,
    laid_out: &FxHashSet<Id>,
    mut wanted: FxHashSet<Id>,
) -> Result<Twins, Refusal> {
    let object = edits.object;
    let needs_twin =
        |id: &Id| laid_out.contains(id) || laid_out.contains(&object.types().of_value(*id).id);
    let mut originals = Vec::new();
    for global in object.section(Section::Globals).rev() {
        if global.result_id().is_some_and(|id| wanted.contains(&id)) {
            wanted.extend(object.used_ids(global).filter(needs_twin));
            originals.push(global);
        }
    }
    let mut twins = Twins::default();
    for original in originals.into_iter().rev() {
        let id = original.result_id().unwrap_or_default();
        if original.is(Op::SpecConstantOp) {
            return Err(Refusal {
                id,
                reason: "a variable with a layout has a computed initializer",
            });
        }
        let twin = edits.new_id();
        twins.insert(id, twin);
        let words = edits.edit(original);
        words.extend(original.range().zip(original.words).map(|(offset, word)| {
            *twins.get(word).filter(|_| object.is_id(offset)).unwrap_or(word)
        }));
        let decorations =
            object.decorations(id).filter(|&it| !is_layout(it)).map(|it| it.instruction);
        let direct = decorations.filter(|it| it.view::<view::AnyDecorate>().target() == id);
        for annotation in object.names(id).map(|name| name.instruction).chain(direct) {
            push_with_target(annotation, twin, words);
        }
    }
    Ok(twins)
}

fn convert_access(
    edits: &mut Edits<'_>,
    access: Instruction<'_>,
    twin_behind: impl Fn(Id) -> Option<Id>,
) -> Result<(), Refusal> {
    if let Some(load) = view::Load::of(access)
        && let Some(twin) = twin_behind(load.pointer())
    {
        let loaded = edits.new_id();
        let words = edits.edit(access);
        (words[view::Load::RESULT_TYPE], words[view::Load::RESULT_ID]) = (twin, loaded);
        words.instruction(Op::CopyLogical, &[load.result_type(), load.result_id(), loaded]);
    } else if let Some(store) = view::Store::of(access)
        && let Some(twin) = twin_behind(store.pointer())
    {
        let converted = edits.new_id();
        let words = edits.replace(access);
        words.instruction(Op::CopyLogical, &[twin, converted, store.object()]);
        let start = words.len();
        words.extend(access.words);
        words[start + view::Store::OBJECT] = converted;
    } else if let Some(copy) = view::CopyMemory::of(access)
        && let twins @ ([Some(_), None] | [None, Some(_)]) =
            [copy.target(), copy.source()].map(&twin_behind)
    {
        if !copy.memory_access().flags.is_empty() || copy.second_memory_access().is_present {
            let reason = "`OpCopyMemory` with memory operands copies a variable with a layout";
            return Err(Refusal { id: copy.target(), reason });
        }
        let original = edits.object.types().of_value(copy.target()).pointee().id;
        let [target_type, source_type] = twins.map(|twin| twin.unwrap_or(original));
        let (loaded, converted) = (edits.new_id(), edits.new_id());
        let words = edits.replace(access);
        words.instruction(Op::Load, &[source_type, loaded, copy.source()]);
        words.instruction(Op::CopyLogical, &[target_type, converted, loaded]);
        words.instruction(Op::Store, &[copy.target(), converted]);
    }
    Ok(())
}

//! From SPIR-V 1.5 on, Vulkan forbids offsets and strides in Function and Private variables.
//! Such variables get a twin of their type without layout, and whole values are converted with
//! `OpCopyLogical` as they are loaded and stored.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::{Id, Instruction, Object, Section, Writer};
use spvweld_spec::spirv::{Decoration, MemoryModel, Op, StorageClass};

use super::{Edits, Refusal, code};

/// For each laid-out type or constant that needs one, its twin.
type Twins = FxHashMap<Id, Id>;

pub(super) fn rewrite(edits: &mut Edits<'_>) -> Result<(), Refusal> {
    let object = edits.object;
    if object.memory_model().word(2) == MemoryModel::OpenCL as u32 {
        return Ok(());
    }
    let laid_out = laid_out_types(object);
    let is_affected =
        |it: &Instruction<'_>| is_private_pointer(*it) && laid_out.contains(&it.word(3));
    let pointers: Vec<_> = object.section(Section::Globals).filter(is_affected).collect();
    if pointers.is_empty() {
        return Ok(());
    }
    let is_changed: FxHashSet<Id> = pointers.iter().map(|it| it.word(1)).collect();
    let all = object.section(Section::Globals).chain(code(object));
    let initialized = all.filter(|it| it.is(Op::Variable) && it.words.len() > 4);
    let initialized: Vec<_> = initialized.filter(|it| is_changed.contains(&it.word(1))).collect();
    let wanted =
        pointers.iter().map(|it| it.word(3)).chain(initialized.iter().map(|it| it.word(4)));
    let twins = add_twins(edits, &laid_out, wanted.collect())?;
    let twin = |id| twins.get(&id).copied().unwrap_or(id);
    pointers.iter().for_each(|&pointer| edits.edit(pointer)[3] = twin(pointer.word(3)));
    initialized.iter().for_each(|&variable| edits.edit(variable)[4] = twin(variable.word(4)));
    let twin_behind = |pointer| {
        let of = object.type_of(pointer).filter(|it| is_changed.contains(&it.word(1)))?;
        Some(twin(of.word(3)))
    };
    code(object).try_for_each(|instruction| convert_access(edits, instruction, twin_behind))
}

fn is_private_pointer(global: Instruction<'_>) -> bool {
    let class = StorageClass::from_u32(global.word(2));
    global.is(Op::TypePointer)
        && matches!(class, Some(StorageClass::Function | StorageClass::Private))
}

fn is_layout(decoration: spvweld_binary::Decoration<'_>) -> bool {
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
    for aggregate in object.section(Section::Globals).filter(is_aggregate) {
        if object.decorations(aggregate.word(1)).any(is_layout)
            || aggregate.words_from(2).iter().any(|part| laid_out.contains(part))
        {
            laid_out.insert(aggregate.word(1));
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
    let needs_twin = |id: &Id| {
        laid_out.contains(id)
            || object.type_of(*id).is_some_and(|it| laid_out.contains(&it.word(1)))
    };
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
        let annotations = object.names(id).map(|name| name.instruction).chain(decorations);
        for annotation in annotations.filter(|it| it.word(1) == id) {
            words.extend([annotation.word(0), twin]);
            words.extend(annotation.words_from(2));
        }
    }
    Ok(twins)
}

fn convert_access(
    edits: &mut Edits<'_>,
    access: Instruction<'_>,
    twin_behind: impl Fn(Id) -> Option<Id>,
) -> Result<(), Refusal> {
    let word = |index| access.word(index);
    match access.op() {
        Op::Load => {
            if let Some(twin) = twin_behind(word(3)) {
                let loaded = edits.new_id();
                let words = edits.edit(access);
                (words[1], words[2]) = (twin, loaded);
                words.instruction(Op::CopyLogical, &[word(1), word(2), loaded]);
            }
        }
        Op::Store => {
            if let Some(twin) = twin_behind(word(1)) {
                let converted = edits.new_id();
                let words = edits.replace(access);
                words.instruction(Op::CopyLogical, &[twin, converted, word(2)]);
                words.extend([word(0), word(1), converted]);
                words.extend(access.words_from(3));
            }
        }
        Op::CopyMemory => match [twin_behind(word(1)), twin_behind(word(2))] {
            [Some(_), Some(_)] | [None, None] => {}
            _ if word(3) != 0 || access.words.len() > 4 => {
                let reason = "`OpCopyMemory` with memory operands copies a variable with a layout";
                return Err(Refusal { id: word(1), reason });
            }
            twins => {
                let original = edits.object.type_of(word(1)).map_or(0, |it| it.word(3));
                let [target_type, source_type] = twins.map(|twin| twin.unwrap_or(original));
                let (loaded, converted) = (edits.new_id(), edits.new_id());
                let words = edits.replace(access);
                words.instruction(Op::Load, &[source_type, loaded, word(2)]);
                words.instruction(Op::CopyLogical, &[target_type, converted, loaded]);
                words.instruction(Op::Store, &[word(1), converted]);
            }
        },
        _ => {}
    }
    Ok(())
}

//! Upgrades an input from the GLSL450 memory model to Vulkan's, in which each access says what
//! `Coherent` and `Volatile` said of its variable. The mapping is that of
//! `GL_KHR_memory_scope_semantics`, "Mapping to SPIR-V".

mod accesses;
mod qualifiers;
mod synchronization;

use rustc_hash::FxHashMap;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Object, Section, Writer};
use spvweld_spec::spirv::{
    Capability, Decoration, ExecutionModel, MemoryModel, MemorySemantics, Op,
};

use self::qualifiers::{PointerQualifiers, Qualifiers};
use super::{Edits, Refusal, code};
use crate::resolve::EntryPoint;

/// What the code of an input with `Linkage` may meet in the other inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct OtherInputs {
    /// Those of any memory that they hand to it.
    qualifiers: Qualifiers,
    /// Whether a tessellation control shader may call it.
    control_tessellation: bool,
}

impl OtherInputs {
    pub(super) fn new<'a>(
        upgraded: impl Iterator<Item = &'a Object>,
        entry_points: &[EntryPoint],
    ) -> OtherInputs {
        let sharing = upgraded.filter(|it| has_linkage(it));
        OtherInputs {
            qualifiers: Qualifiers::of_all(sharing.flat_map(Object::all_decorations)),
            control_tessellation: (entry_points.iter())
                .any(|it| it.model == ExecutionModel::TessellationControl as u32),
        }
    }
}

fn has_linkage(object: &Object) -> bool {
    object.capabilities().any(|it| it == Capability::Linkage as u32)
}

struct Upgrade<'e, 'a> {
    edits: &'e mut Edits<'a>,
    qualifiers: PointerQualifiers,
    /// The kinds of memory that a barrier or an atomic may put in order for this input's code.
    ordered_memory: MemorySemantics,
    /// Whether memory of the storage class `Uniform` may be written.
    has_buffer_blocks: bool,
    /// The type `u32` and the constants of it that have been added, by value.
    word_type: Option<Id>,
    constants: FxHashMap<u32, Id>,
}

pub(super) fn rewrite(edits: &mut Edits<'_>, others: OtherInputs) -> Result<(), Refusal> {
    let object = edits.object;
    edits.edit(object.memory_model())[view::MemoryModel::MEMORY_MODEL] = MemoryModel::Vulkan as u32;
    for annotation in object.section(Section::Annotations).filter_map(view::AnyDecorate::of) {
        if Qualifiers::of_decoration(annotation.decoration().kind as u32).is_any() {
            edits.replace(*annotation);
        }
    }
    let mut upgrade = Upgrade {
        edits,
        qualifiers: PointerQualifiers::of(object, others.qualifiers),
        // The barrier may be in another input.
        ordered_memory: match has_linkage(object) {
            true => MemorySemantics::all(),
            false => synchronization::ordered_memory(object),
        },
        has_buffer_blocks: object.all_decorations().any(|it| it.is(Decoration::BufferBlock)),
        word_type: None,
        constants: FxHashMap::default(),
    };
    let synchronizes_outputs = synchronization::may_control_tessellation(object)
        || others.control_tessellation && has_linkage(object);
    for instruction in code(object) {
        if let Some(atomic) = view::AnyAtomic::of(instruction) {
            upgrade.atomic(atomic)?;
        } else if let Some(barrier) = view::AnyBarrier::of(instruction) {
            upgrade.barrier(barrier, synchronizes_outputs);
        } else {
            upgrade.access(instruction)?;
        }
    }
    Ok(())
}

impl Upgrade<'_, '_> {
    /// A constant for a scope or for memory semantics. The plan merges it with any equal one.
    fn constant(&mut self, value: u32) -> Id {
        if let Some(&id) = self.constants.get(&value) {
            return id;
        }
        let (object, edits) = (self.edits.object, &mut *self.edits);
        let word_type = *self.word_type.get_or_insert_with(|| {
            let mut integers = object.section(Section::Globals).filter_map(view::TypeInt::of);
            let declared = integers.find(|it| it.width() == 32 && it.signedness() == 0);
            declared.map(view::TypeInt::result_id).unwrap_or_else(|| {
                let id = edits.new_id();
                edits.edit(object.memory_model()).instruction(Op::TypeInt, &[id, 32, 0]);
                id
            })
        });
        let (id, after) = (edits.new_id(), object.definition(word_type));
        let words = edits.edit(after.unwrap_or(object.memory_model()));
        words.instruction(Op::Constant, &[word_type, id, value]);
        self.constants.insert(value, id);
        id
    }
}

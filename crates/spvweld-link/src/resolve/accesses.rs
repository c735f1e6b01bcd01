//! Which global variables an input may read or write.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instruction, Object, Section};
use spvweld_spec::spirv::Op;

use crate::rewrite::code;

/// Any use that is not known to be only a read, or only a write, counts as both.
#[derive(Default)]
pub(super) struct Accesses {
    pub(super) read: FxHashSet<Id>,
    pub(super) written: FxHashSet<Id>,
}

impl Accesses {
    pub(super) fn of(object: &Object) -> Accesses {
        let globals = || object.section(Section::Globals);
        let variables =
            globals().filter_map(view::AnyVariable::of).map(view::AnyVariable::result_id);
        // The variable behind each pointer, and behind each image that is loaded through one.
        let mut roots: FxHashMap<Id, Id> = variables.map(|id| (id, id)).collect();
        for instruction in code(object) {
            if let Some(index) = derived_from(object, instruction)
                && let Some(&root) = roots.get(&instruction.word(index))
            {
                roots.extend(instruction.result_id().map(|id| (id, root)));
            }
        }
        let mut accesses = Accesses::default();
        // Debug information mentions variables, and an initializer may take the address of one.
        let initializers = globals().filter(|it| view::AnyExtInst::of(*it).is_none());
        for instruction in code(object).chain(initializers) {
            object.for_each_id(instruction.range(), |offset| {
                let index = (offset - instruction.offset) as usize;
                let Some(&root) = roots.get(&instruction.word(index)) else { return };
                let is_derivation = derived_from(object, instruction) == Some(index);
                let (reads, writes) = match (instruction.op(), index) {
                    _ if is_derivation || instruction.result_index() == Some(index) => return,
                    (Op::ArrayLength | Op::ImageQuerySize | Op::ImageQuerySamples, _) => return,
                    (Op::Load, view::Load::POINTER)
                    | (Op::AtomicLoad, view::AtomicLoad::POINTER)
                    | (Op::ImageRead | Op::ImageSparseRead, view::ImageRead::IMAGE)
                    | (Op::CopyMemory | Op::CopyMemorySized, view::CopyMemory::SOURCE)
                    | (Op::CooperativeMatrixLoadKHR, view::CooperativeMatrixLoadKHR::POINTER) => {
                        (true, false)
                    }
                    (Op::Store, view::Store::POINTER)
                    | (Op::AtomicStore, view::AtomicStore::POINTER)
                    | (Op::ImageWrite, view::ImageWrite::IMAGE)
                    | (Op::CopyMemory | Op::CopyMemorySized, view::CopyMemory::TARGET)
                    | (Op::CooperativeMatrixStoreKHR, view::CooperativeMatrixStoreKHR::POINTER) => {
                        (false, true)
                    }
                    _ => (true, true),
                };
                accesses.read.extend(reads.then_some(root));
                accesses.written.extend(writes.then_some(root));
            });
        }
        accesses
    }
}

/// The index of the operand whose variable the instruction's result also stands for.
fn derived_from(object: &Object, instruction: Instruction<'_>) -> Option<usize> {
    match instruction.op() {
        Op::AccessChain | Op::InBoundsAccessChain => Some(view::AccessChain::BASE),
        Op::CopyObject => Some(view::CopyObject::OPERAND),
        Op::Load if object.types().of_result(instruction).is(Op::TypeImage) => {
            Some(view::Load::POINTER)
        }
        _ => None,
    }
}

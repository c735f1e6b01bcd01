//! Which global variables an input may read or write.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::{Id, Object, Section};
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
        let variables = globals().filter(|it| it.is(Op::Variable) || it.is(Op::UntypedVariableKHR));
        // The variable behind each pointer, and behind each image that is loaded through one.
        let mut roots: FxHashMap<Id, Id> = variables.map(|it| (it.word(2), it.word(2))).collect();
        for instruction in code(object) {
            let derives = match instruction.op() {
                Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => true,
                Op::Load => {
                    object.definition(instruction.word(1)).is_some_and(|it| it.is(Op::TypeImage))
                }
                _ => false,
            };
            if derives && let Some(&root) = roots.get(&instruction.word(3)) {
                roots.insert(instruction.word(2), root);
            }
        }
        let mut accesses = Accesses::default();
        // Debug information mentions variables, and an initializer may take the address of one.
        let initializers = globals().filter(|it| !it.name().starts_with("ExtInst"));
        for instruction in code(object).chain(initializers) {
            object.for_each_id(instruction.range(), |offset| {
                let index = (offset - instruction.offset) as usize;
                let Some(&root) = roots.get(&instruction.word(index)) else { return };
                let is_derivation = index == 3
                    && instruction.result_id().is_some_and(|it| roots.get(&it) == Some(&root));
                let (reads, writes) = match (instruction.op(), index) {
                    _ if is_derivation || instruction.result_index() == Some(index) => return,
                    (Op::ArrayLength | Op::ImageQuerySize | Op::ImageQuerySamples, _) => return,
                    (Op::Load | Op::AtomicLoad | Op::ImageRead | Op::ImageSparseRead, 3)
                    | (Op::CopyMemory | Op::CopyMemorySized, 2)
                    | (Op::CooperativeMatrixLoadKHR, 3) => (true, false),
                    (Op::Store | Op::AtomicStore | Op::ImageWrite, 1)
                    | (Op::CopyMemory | Op::CopyMemorySized | Op::CooperativeMatrixStoreKHR, 1) => {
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

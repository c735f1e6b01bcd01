//! Joins each instruction with those that continue it under `SPV_INTEL_long_composites`. Text has no
//! limit on the length of a list, and the encoder splits a long one again.

use rustc_hash::FxHashMap;
use spvweld_binary::{Id, Instruction, Object};
use spvweld_spec::spirv::Capability;

/// By offset, the words of each continued instruction with all its operands. A continuation has
/// an empty entry.
#[derive(Default)]
pub(crate) struct Continued(FxHashMap<u32, Vec<u32>>);

impl Continued {
    pub(crate) fn of(object: &Object) -> Continued {
        let mut joined = FxHashMap::default();
        if object.capabilities().any(|it| it == Capability::LongCompositesINTEL as u32) {
            for first in object.instructions() {
                for next in object.continuations(first) {
                    let words = joined.entry(first.offset).or_insert_with(|| first.words.to_vec());
                    words.extend(object.used_ids(next));
                    joined.insert(next.offset, Vec::new());
                }
            }
        }
        Continued(joined)
    }

    /// `instruction` with the operands of its continuations, or `None` if it is one of those.
    #[inline]
    pub(crate) fn joined<'a>(&'a self, instruction: Instruction<'a>) -> Option<Instruction<'a>> {
        match self.0.get(&instruction.offset) {
            Some(words) => (!words.is_empty()).then_some(Instruction { words, ..instruction }),
            None => Some(instruction),
        }
    }
}

/// The ids that `instruction` and its continuations use. It may have been joined already.
pub(crate) fn used_ids(object: &Object, instruction: Instruction<'_>) -> impl Iterator<Item = Id> {
    let first = object.instruction(instruction.offset);
    let parts = std::iter::once(first).chain(object.continuations(first));
    parts.flat_map(|part| object.used_ids(part))
}

//! The instructions of `SPV_INTEL_long_composites`, which hold the members or constituents that the
//! instruction before them has no room for.

use spvweld_spec::spirv::Op;

use crate::{Instruction, Instructions, Object};

/// The instruction that may carry on the list of ids that `op` ends with.
#[inline]
pub fn continuation_of(op: Op) -> Option<Op> {
    match op {
        Op::TypeStruct => Some(Op::TypeStructContinuedINTEL),
        Op::ConstantComposite => Some(Op::ConstantCompositeContinuedINTEL),
        Op::SpecConstantComposite => Some(Op::SpecConstantCompositeContinuedINTEL),
        Op::CompositeConstruct => Some(Op::CompositeConstructContinuedINTEL),
        _ => None,
    }
}

impl Object {
    /// The instructions that carry on `first`. Every operand of theirs is an id.
    pub fn continuations(&self, first: Instruction<'_>) -> impl Iterator<Item = Instruction<'_>> {
        let continuation = continuation_of(first.op());
        Instructions::within(self.words(), first.end()..self.words().len() as u32)
            .take_while(move |next| Some(next.op()) == continuation)
    }
}

//! Which Khronos instruction each row of the op table is, told by its name.

use spvweld_ir::ops::newer::NamedInstruction;
use spvweld_ir::{OpDef, OpRef};
use spvweld_spec::grammar::{ExtendedSet, Instruction, Kind};
use spvweld_spec::spirv::Op;

#[derive(Clone, Copy)]
pub struct Counterpart {
    pub instruction: &'static Instruction,
    /// The extended set that the instruction is from.
    pub set: Option<&'static ExtendedSet>,
    /// The opcode to write, which is `ExtInst` for one of a set.
    pub op: Op,
}

impl Counterpart {
    /// Whether the instruction's operands are exactly the result and the operands of `op`.
    #[inline(always)]
    pub(crate) fn takes_only_values(self, op: OpRef<'_>) -> bool {
        let operands = match self.instruction.operands {
            all if self.set.is_some() => all,
            [result_type, _result, rest @ ..] if result_type.kind == Kind::IdResultType => rest,
            _ => return false,
        };
        (op.results.len(), op.operands.len()) == (1, operands.len())
            && operands.iter().all(|it| it.kind == Kind::IdRef)
    }
}

impl From<NamedInstruction> for Counterpart {
    #[inline]
    fn from(named: NamedInstruction) -> Counterpart {
        Counterpart { instruction: named.instruction, set: named.set, op: named.op() }
    }
}

#[inline]
pub fn counterpart(def: &'static OpDef) -> Option<Counterpart> {
    def.instruction().map(Counterpart::from)
}

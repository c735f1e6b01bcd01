//! What the invocations of a group do together: subgroup operations and cooperative matrices.

use spvweld_binary::view::{
    self, AnyConversion, AnyGroupReduction, AnyInvocationRead, AnyLoadOrStore, View,
};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::{CooperativeMatrixUse, GroupOperation, MemoryAccess, Op, StorageClass};

use super::Scan;
use crate::condition::When;
use crate::need::one_of;
use crate::{Need, OneOf, Reason, Strength};

impl Scan<'_> {
    pub(crate) fn non_uniform(&mut self, op: Op) {
        if let Some(reduction) = AnyGroupReduction::of(self.at) {
            return self.reduction(reduction);
        }
        let invocation = AnyInvocationRead::of(self.at).map_or(0, AnyInvocationRead::invocation);
        if op == Op::GroupNonUniformBroadcast {
            self.broadcast();
        }
        match op {
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast
                if !self.is_any_constant(invocation) =>
            {
                self.need(Need::new(
                    OneOf::since(Version::V1_5),
                    "a broadcast from an invocation that is not a constant",
                ));
            }
            Op::GroupNonUniformShuffle
            | Op::GroupNonUniformShuffleXor
            | Op::GroupNonUniformShuffleUp
            | Op::GroupNonUniformShuffleDown
            | Op::GroupNonUniformBroadcast
            | Op::GroupNonUniformRotateKHR => {
                self.forbid(
                    self.types.of_value(invocation).is_signed(),
                    When::ALWAYS,
                    codes::OPERAND,
                    "{op} names an invocation by an unsigned integer",
                );
            }
            Op::GroupNonUniformBallotBitCount => {
                let operation = self.at.view::<view::GroupNonUniformBallotBitCount>().operation();
                let is_other = operation as u32 > GroupOperation::ExclusiveScan as u32;
                self.forbid(
                    is_other,
                    When::VULKAN,
                    codes::OPERAND,
                    "in Vulkan, {op} is a `Reduce` or a scan",
                );
            }
            _ => {}
        }
    }

    fn reduction(&mut self, reduction: AnyGroupReduction<'_>) {
        let (op, operation) = (reduction.op(), reduction.operation() as u32);
        // A partitioned operation has its ballot in place of the cluster size.
        let cluster = reduction.cluster_size().unwrap_or(0);
        let has_size = self.is_any_constant(cluster) && !self.types.of_value(cluster).is_signed();
        let is_unsigned = matches!(op, Op::GroupNonUniformUMin | Op::GroupNonUniformUMax);
        let rules = [
            (
                operation == GroupOperation::ClusteredReduce as u32 && !has_size,
                "a clustered {op} needs a cluster size that is an unsigned constant",
            ),
            (
                operation > GroupOperation::ClusteredReduce as u32
                    && !self.types.of_value(cluster).is(Op::TypeVector),
                "a partitioned {op} needs a ballot",
            ),
            (
                self.types.of_value(reduction.value()).id != reduction.result_type(),
                "the result of {op} must have the type of its value",
            ),
        ];
        for (is_broken, message) in rules {
            self.forbid(is_broken, When::ALWAYS, codes::OPERAND, message);
        }
        // The grammar lets any one of three capabilities enable the instruction, but each stands
        // for the device's support of other group operations.
        if operation <= GroupOperation::ExclusiveScan as u32 {
            let reason = Reason::Instruction(op as u32);
            self.need(Need::new(one_of!(GroupNonUniformArithmetic), reason).unenforced());
        }
        if is_unsigned {
            self.unsigned_result();
        }
    }

    pub(crate) fn broadcast(&mut self) {
        let is_aggregate =
            matches!(self.result_type().op(), Op::TypeStruct | Op::TypeArray | Op::TypeMatrix);
        self.forbid(
            is_aggregate,
            When::ALWAYS,
            codes::OPERAND,
            "{op} takes only a scalar or a vector",
        );
    }

    /// A load or store of a cooperative matrix.
    pub(crate) fn matrix_access(&mut self, forbidden: MemoryAccess) {
        use StorageClass::*;
        let access: AnyLoadOrStore = self.at.view();
        let pointer = self.types.of_value(access.pointer());
        if pointer.storage_class() != Some(PhysicalStorageBuffer) {
            self.access_mask(pointer, access.memory_access(), forbidden);
        }
        if let Some(layout) = access.memory_layout().and_then(|id| self.types.fixed_integer(id)) {
            self.constant_enumerant(Kind::CooperativeMatrixLayout, layout, Strength::Required);
        }
        let is_other = pointer.storage_class().is_some_and(|class| {
            !matches!(class, Workgroup | StorageBuffer | PhysicalStorageBuffer)
        });
        let message = "in Vulkan, {op} works only on `Workgroup`, `StorageBuffer` and `PhysicalStorageBuffer` memory";
        self.forbid(is_other, When::VULKAN, codes::STORAGE_CLASS, message);
    }

    pub(crate) fn matrix_conversion(&mut self) {
        const ACCUMULATOR: u32 = CooperativeMatrixUse::MatrixAccumulatorKHR as u32;
        let operand = self.types.of_value(self.at.view::<AnyConversion>().operand());
        let uses = [operand, self.result_type()].map(|it| {
            self.types.fixed_integer(view::TypeCooperativeMatrixKHR::of(*it)?.matrix_use())
        });
        match uses {
            [Some(from), Some(to)] if from == to => {}
            [Some(ACCUMULATOR), Some(_)] => {
                let one_of =
                    one_of!(CooperativeMatrixConversionsEXT, CooperativeMatrixConversionsNV);
                self.need(Need::new(one_of, "converting an accumulator to another use"));
            }
            [Some(_), Some(ACCUMULATOR)] => {
                let one_of = one_of!(CooperativeMatrixConversionsEXT);
                self.need(Need::new(one_of, "converting a matrix to an accumulator"));
            }
            [Some(_), Some(_)] => {
                let message = "{op} can change the use of a cooperative matrix only to or from an accumulator";
                self.forbid(true, When::ALWAYS, codes::OPERAND, message);
            }
            _ => {}
        }
    }
}

//! The irregular rules of group and non-uniform instructions.

use spvweld_binary::view::{self, AnyGroupReduction, AnyInvocationRead};
use spvweld_spec::Version;
use spvweld_spec::spirv::{GroupOperation, StorageClass};

use super::Scan;
use crate::condition::When;
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::typing::vocabulary::{I32, I64, INTEGER};
use crate::{Need, OneOf, Reason};

fn is_of_whole_group(operation: GroupOperation) -> bool {
    use GroupOperation::*;
    matches!(operation, Reduce | InclusiveScan | ExclusiveScan)
}

impl Scan<'_> {
    pub(crate) fn broadcast(&mut self) {
        if !self.is_any_constant(self.at.view::<AnyInvocationRead>().invocation()) {
            let phrase = "a broadcast from an invocation that is not a constant";
            self.need(Need::new(OneOf::since(Version::V1_5), phrase));
        }
    }

    pub(crate) fn rotate(&mut self) {
        let cluster = self.at.view::<view::GroupNonUniformRotateKHR>().cluster_size();
        let Some((id, size)) = cluster.zip(cluster.and_then(|id| self.exact_integer(id))) else {
            return;
        };
        require!(
            self,
            size.count_ones() == 1,
            Rule::document("SPV_KHR_subgroup_rotate"),
            (self.at, id),
            "the Cluster Size of {} must be a power of two, but it is {size}",
            self.op_name()
        );
    }

    pub(crate) fn ballot_bit_count(&mut self) {
        let operation = self.at.view::<view::GroupNonUniformBallotBitCount>().operation();
        require!(
            self,
            is_of_whole_group(operation),
            Rule::vuid("StandaloneSpirv-OpGroupNonUniformBallotBitCount-04685"),
            self.at,
            "in Vulkan, {} is a `Reduce` or a scan, but this one is a `{operation:?}`",
            self.op_name()
        );
    }

    pub(crate) fn reduction(&mut self) {
        let reduction: AnyGroupReduction = self.at.view();
        let operation = reduction.operation();
        let is_whole = is_of_whole_group(operation);
        // A partitioned operation has its ballot in place of the cluster size.
        let (name, want) = if is_whole || operation == GroupOperation::ClusteredReduce {
            ("a cluster size", &const { INTEGER.unsigned().constant() })
        } else {
            ("a ballot", &const { INTEGER.vector(4) })
        };
        match reduction.cluster_size() {
            Some(id) => self.expect_that(id, Rule::INSTRUCTION, want),
            None => require!(
                self,
                is_whole,
                Rule::INSTRUCTION,
                self.at,
                "{} with `{operation:?}` needs {name}",
                self.op_name()
            ),
        };
        // The grammar lets any one of three capabilities enable the instruction, but to a client
        // API each stands for the device's support of other group operations.
        if is_whole {
            let reason = Reason::Instruction(self.at.opcode());
            let need = Need::new(one_of!(GroupNonUniformArithmetic), reason);
            self.need(need.when(When::GROUP_ARITHMETIC_APART).unenforced());
        }
    }

    pub(crate) fn async_copy(&mut self) {
        use StorageClass::{CrossWorkgroup, Workgroup};
        let copy: view::GroupAsyncCopy = self.at.view();
        let is_inward = self.class_of(copy.destination()) == Some(Workgroup);
        let class = if is_inward { CrossWorkgroup } else { Workgroup };
        self.expect(
            self.class_of(copy.source()) == Some(class),
            Rule::INSTRUCTION,
            copy.source(),
            format_args!("a pointer into `{class:?}`, for this Destination"),
        );
        for id in [copy.num_elements(), copy.stride()] {
            self.expect_that(id, Rule::INSTRUCTION.when(When::PHYSICAL_32), &I32);
            self.expect_that(id, Rule::INSTRUCTION.when(When::PHYSICAL_64), &I64);
        }
    }
}

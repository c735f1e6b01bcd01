//! Scopes, memory semantics, barriers and atomics.

use spvweld_binary::view::{self, AnyAtomic, View};
use spvweld_binary::{Id, WalkedOperand};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::grammar::{Class, Kind};
use spvweld_spec::spirv::{MemorySemantics as Semantics, Op, Scope, StorageClass, each_bit};

use super::{Found, Scan};
use crate::condition::When;
use crate::need::one_of;
use crate::{Need, OneOf, Stages, Strength};

const ORDERS: Semantics = Semantics::ACQUIRE
    .union(Semantics::RELEASE)
    .union(Semantics::ACQUIRE_RELEASE)
    .union(Semantics::SEQUENTIALLY_CONSISTENT);
const ACQUIRES: Semantics = Semantics::ACQUIRE.union(Semantics::ACQUIRE_RELEASE);
const RELEASES: Semantics = Semantics::RELEASE.union(Semantics::ACQUIRE_RELEASE);
const VULKAN_MEMORIES: Semantics = Semantics::UNIFORM_MEMORY
    .union(Semantics::WORKGROUP_MEMORY)
    .union(Semantics::IMAGE_MEMORY)
    .union(Semantics::OUTPUT_MEMORY);
const WITH_WORKGROUPS: Stages = Stages::WORKGROUPS.or(Stages::CONTROL);

impl Scan<'_> {
    fn class(&self) -> Option<Class> {
        // The grammar files this one under `Group`.
        if self.at.is(Op::GroupNonUniformRotateKHR) {
            Some(Class::NonUniform)
        } else {
            self.at.class()
        }
    }

    /// The value of a scope or semantics, which in a shader must be a constant.
    fn constant_operand(&mut self, id: Id) -> Option<u32> {
        let value = self.types.fixed_integer(id);
        if value.is_none()
            && matches!(self.class(), Some(Class::Atomic | Class::Barrier | Class::NonUniform))
        {
            let need = Need::new(
                one_of!(CooperativeMatrixNV),
                "a scope or memory semantics that is not an `OpConstant`",
            );
            self.need(need.when(When::SHADER));
        }
        value
    }

    pub(crate) fn scope(&mut self, operand: WalkedOperand<'_>) {
        let Some(value) = self.constant_operand(operand.value()) else { return };
        let Some(scope) = Scope::from_u32(value) else {
            return self.forbid(
                true,
                When::ALWAYS,
                codes::OPERAND,
                "{op} has a scope that SPIR-V lacks",
            );
        };
        self.constant_enumerant(Kind::Scope, value, Strength::Required);
        let is_control_barrier = matches!(
            self.at.op(),
            Op::ControlBarrier | Op::ControlBarrierArriveINTEL | Op::ControlBarrierWaitINTEL
        );
        match self.class() {
            _ if is_control_barrier && operand.index == view::ControlBarrier::EXECUTION => {
                self.execution_scope(scope)
            }
            Some(Class::NonUniform) => self.execution_scope(scope),
            Some(Class::Atomic | Class::Barrier | Class::Memory | Class::Image) => {
                self.memory_scope(scope)
            }
            _ => {}
        }
    }

    fn execution_scope(&mut self, scope: Scope) {
        let is_group = matches!(scope, Scope::Workgroup | Scope::Subgroup);
        if self.class() == Some(Class::NonUniform) {
            self.forbid(
                !is_group,
                When::ALWAYS,
                codes::OPERAND,
                "the scope of {op} must be `Subgroup` or `Workgroup`",
            );
            let message = "in Vulkan, the scope of {op} must be `Subgroup`";
            return self.forbid(scope == Scope::Workgroup, When::VULKAN, codes::OPERAND, message);
        }
        let message = "in Vulkan, the execution scope of {op} must be `Workgroup` or `Subgroup`";
        self.forbid(!is_group, When::VULKAN, codes::OPERAND, message);
        if scope == Scope::Workgroup {
            self.restrict(
                When::VULKAN,
                WITH_WORKGROUPS,
                "in Vulkan, the execution scope `Workgroup` is only for {stages}",
            );
        }
    }

    fn memory_scope(&mut self, scope: Scope) {
        match scope {
            Scope::Device => {
                let need = Need::new(
                    one_of!(VulkanMemoryModelDeviceScope),
                    "the scope `Device` in the Vulkan memory model",
                );
                self.need(need.when(When::VULKAN_MODEL));
            }
            Scope::Subgroup => {
                let need = Need::new(
                    one_of!(SubgroupBallotKHR, SubgroupVoteKHR),
                    "in Vulkan 1.0, the memory scope `Subgroup`",
                );
                self.need(need.when(When::VULKAN_1_0));
            }
            Scope::CrossDevice => {
                self.forbid(true, When::VULKAN, codes::OPERAND, "Vulkan has no scope `CrossDevice`")
            }
            Scope::Workgroup => {
                let message = "in Vulkan, the memory scope `Workgroup` is only for {stages}";
                self.restrict(When::VULKAN, WITH_WORKGROUPS, message);
                let message = "in Vulkan, tessellation control has the memory scope `Workgroup` only in the memory model `Vulkan`";
                self.bar(When::VULKAN.and(When::GLSL_MODEL), Stages::CONTROL, message);
            }
            Scope::ShaderCallKHR => self.restrict(
                When::VULKAN,
                Stages::RAY_TRACING,
                "the scope `ShaderCallKHR` is only for {stages}",
            ),
            _ => {}
        }
    }

    /// `previous` is the operand before these semantics. It is their scope, unless they are the
    /// `Unequal` semantics of a comparison, which follow the `Equal` ones.
    pub(crate) fn semantics(&mut self, operand: WalkedOperand<'_>, previous: Id) {
        let Some(value) = self.constant_operand(operand.value()) else { return };
        for bit in each_bit(value) {
            // glslang sets this bit in every full barrier, and never declares its capability.
            let is_idle = bit == Semantics::ATOMIC_COUNTER_MEMORY.bits();
            self.constant_enumerant(
                Kind::MemorySemantics,
                bit,
                if is_idle { Strength::Optional } else { Strength::Required },
            );
        }
        let (semantics, op) = (Semantics::from_bits_retain(value), self.at.op());
        let is_ordered = semantics.intersects(ORDERS);
        let is_unequal = matches!(op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak)
            && operand.index == view::AtomicCompareExchange::UNEQUAL;
        let equal = Semantics::from_bits_retain(self.types.fixed_integer(previous).unwrap_or(!0));
        let is_stronger = semantics.contains(Semantics::SEQUENTIALLY_CONSISTENT)
            && !equal.contains(Semantics::SEQUENTIALLY_CONSISTENT)
            || is_ordered && !equal.intersects(ORDERS);
        let is_wider = equal.bits() != !0
            && (!equal.contains(semantics & VULKAN_MEMORIES)
                || (equal ^ semantics).contains(Semantics::VOLATILE));
        let is_of_invocation = !is_unequal && equal.bits() == Scope::Invocation as u32;
        let vulkan = When::VULKAN_OR_ITS_MODEL;
        let rules = [
            (
                (semantics & ORDERS).bits().count_ones() > 1,
                When::ALWAYS,
                "memory semantics can have only one memory order",
            ),
            (
                matches!(op, Op::AtomicStore | Op::AtomicFlagClear)
                    && semantics.intersects(ACQUIRES),
                When::ALWAYS,
                "{op} cannot acquire",
            ),
            (
                op == Op::AtomicLoad && semantics.intersects(RELEASES),
                When::ALWAYS,
                "{op} cannot release",
            ),
            (
                is_unequal && (semantics.intersects(RELEASES) || is_stronger),
                When::ALWAYS,
                "the semantics for unequal values cannot release, or be stronger than those for equal ones",
            ),
            (
                semantics.contains(Semantics::MAKE_AVAILABLE) && !semantics.intersects(RELEASES),
                When::ALWAYS,
                "`MakeAvailable` needs `Release` or `AcquireRelease`",
            ),
            (
                semantics.contains(Semantics::MAKE_VISIBLE) && !semantics.intersects(ACQUIRES),
                When::ALWAYS,
                "`MakeVisible` needs `Acquire` or `AcquireRelease`",
            ),
            (
                semantics.contains(Semantics::VOLATILE) && self.class() != Some(Class::Atomic),
                When::ALWAYS,
                "`Volatile` semantics are only for atomics",
            ),
            (
                semantics.contains(Semantics::SEQUENTIALLY_CONSISTENT),
                vulkan,
                "Vulkan has no `SequentiallyConsistent` semantics",
            ),
            (
                op == Op::MemoryBarrier && !is_ordered,
                vulkan,
                "in Vulkan, {op} must acquire or release",
            ),
            (
                is_ordered != semantics.intersects(VULKAN_MEMORIES),
                vulkan,
                "in Vulkan, memory semantics have both a memory order and a kind of memory, such as `AcquireRelease|UniformMemory`, or neither",
            ),
            (
                is_ordered && is_of_invocation,
                vulkan,
                "in Vulkan, the scope `Invocation` takes no memory order",
            ),
            (
                is_unequal && is_wider,
                vulkan,
                "in Vulkan, the semantics for unequal values name no more kinds of memory than those for equal ones, and are as `Volatile`",
            ),
        ];
        if let Some((_, when, message)) = rules.into_iter().find(|rule| rule.0) {
            self.forbid(true, when, codes::OPERAND, message);
        }
    }

    pub(crate) fn control_barrier(&mut self) {
        let need = Need::new(OneOf::since(Version::V1_3), "`OpControlBarrier` in this stage");
        let stages = WITH_WORKGROUPS.or(Stages::KERNEL).others();
        self.findings.needs_of_stages.push(Found { place: self.at.offset, stages, what: need });
    }

    pub(crate) fn atomic(&mut self, op: Op) {
        use StorageClass::*;
        let Some(atomic) = AnyAtomic::of(self.at) else { return };
        let pointer = self.types.of_value(atomic.pointer());
        let value = atomic.result_type().map_or(pointer.pointee(), |id| self.types.get(id));
        let one_of = match (op, value.op(), value.width().unwrap_or(0)) {
            (_, Op::TypeInt, 64) => Some(one_of!(Int64Atomics)),
            (_, Op::TypeVector, _) => Some(one_of!(AtomicFloat16VectorNV)),
            (Op::AtomicFAddEXT, _, 16) => Some(one_of!(AtomicFloat16AddEXT)),
            (Op::AtomicFAddEXT, _, 32) => Some(one_of!(AtomicFloat32AddEXT)),
            (Op::AtomicFAddEXT, _, 64) => Some(one_of!(AtomicFloat64AddEXT)),
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, _, 16) => Some(one_of!(AtomicFloat16MinMaxEXT)),
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, _, 32) => Some(one_of!(AtomicFloat32MinMaxEXT)),
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, _, 64) => Some(one_of!(AtomicFloat64MinMaxEXT)),
            _ => None,
        };
        if let Some(one_of) = one_of {
            let phrase = if value.is(Op::TypeInt) {
                "an atomic operation on `i64`"
            } else {
                "an atomic operation on this type of float"
            };
            self.need(Need::new(one_of, phrase));
        }
        let Some(class) = pointer.storage_class() else { return };
        let is_of_vulkan = matches!(
            class,
            Uniform
                | StorageBuffer
                | PhysicalStorageBuffer
                | Workgroup
                | Image
                | TaskPayloadWorkgroupEXT
        );
        let when = match class {
            _ if is_of_vulkan => return,
            Function => When::SHADER,
            CrossWorkgroup | Generic | AtomicCounter => When::VULKAN,
            _ => When::ALWAYS,
        };
        self.forbid(
            true,
            when,
            codes::STORAGE_CLASS,
            "{op} does not work on memory of this storage class",
        );
    }
}

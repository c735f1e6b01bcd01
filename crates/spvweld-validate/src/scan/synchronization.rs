//! Scopes, barriers and atomics.

use spvweld_binary::view::{self, AnyAtomic, AnyBarrier, View};
use spvweld_binary::{Id, WalkedOperand};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::grammar::{Class, Kind};
use spvweld_spec::spirv::{Op, Scope, StorageClass};

use super::{Found, Scan};
use crate::condition::When;
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::typing::vocabulary::I32;
use crate::{Need, OneOf, Stages, Strength};

const WITH_WORKGROUPS: Stages = Stages::WORKGROUPS.or(Stages::CONTROL);

/// What the scope of an instruction is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ScopeRole {
    Memory,
    Barrier,
    NonUniform,
}

impl Scan<'_> {
    /// The value of a scope or of memory semantics, which in a shader must be a constant.
    pub(super) fn synchronization_constant(&mut self, id: Id) -> Option<u32> {
        if !self.expect_that(id, Rule::INSTRUCTION, &I32) {
            return None;
        }
        let value = self.types.fixed_integer(id);
        if value.is_some() {
            return value;
        }
        if self.is_any_constant(id) {
            let phrase = "a scope or memory semantics that is not an `OpConstant`";
            self.need(Need::new(one_of!(CooperativeMatrixNV), phrase).when(When::SHADER));
        } else {
            let rule = Rule::section("2.16.2").when(When::SHADER);
            self.expect(false, rule, id, "a constant in a shader");
        }
        None
    }

    pub(crate) fn scope(&mut self, operand: WalkedOperand<'_>) {
        let is_execution = AnyBarrier::of(self.at).is_some_and(|it| it.execution().is_some())
            && operand.index == view::ControlBarrier::EXECUTION;
        let role = match self.at.class() {
            _ if is_execution => Some(ScopeRole::Barrier),
            // The grammar files this one under `Group`.
            _ if self.at.is(Op::GroupNonUniformRotateKHR) => Some(ScopeRole::NonUniform),
            Some(Class::NonUniform) => Some(ScopeRole::NonUniform),
            Some(Class::Atomic | Class::Barrier | Class::Memory | Class::Image) => {
                Some(ScopeRole::Memory)
            }
            // The grammar files these under `Reserved`.
            _ if matches!(
                self.at.op(),
                Op::CooperativeMatrixLoadNV | Op::CooperativeMatrixStoreNV
            ) =>
            {
                Some(ScopeRole::Memory)
            }
            _ => None,
        };
        let (id, blame) = (operand.value(), self.at.offset + operand.index as u32);
        let value = match role {
            Some(_) => self.synchronization_constant(id),
            None => self.types.fixed_integer(id).filter(|_| self.is(id, &I32)),
        };
        let Some(value) = value else { return };
        let Some(scope) = Scope::from_u32(value) else {
            let is_of_group = role.is_none()
                && self.at.class() != Some(Class::TypeDeclaration)
                && !self.at.is(Op::ReadClockKHR);
            let rule = if is_of_group { Rule::INSTRUCTION.unenforced() } else { Rule::INSTRUCTION };
            let name = self.op_name();
            require!(self, false, rule, blame, "{name} has the scope {value}, which SPIR-V lacks");
            return;
        };
        let is_enforced = role.is_some() && scope != Scope::ShaderCallKHR;
        let strength = if is_enforced { Strength::Required } else { Strength::Unenforced };
        self.constant_enumerant(Kind::Scope, value, strength);
        match role {
            Some(ScopeRole::Memory) => self.memory_scope(scope, blame),
            Some(ScopeRole::Barrier) => self.barrier_scope(scope, blame),
            Some(ScopeRole::NonUniform) if scope != Scope::Subgroup => {
                self.wide_non_uniform_scope(scope, blame)
            }
            _ => {}
        }
    }

    fn wide_non_uniform_scope(&mut self, scope: Scope, blame: u32) {
        let name = self.op_name();
        let is_vulkans = scope == Scope::Workgroup && self.at.is(Op::GroupNonUniformRotateKHR);
        self.report_with_vuid(
            Rule::vuid("StandaloneSpirv-None-04642"),
            if is_vulkans { When::VULKAN } else { When::ALWAYS },
            blame,
            format_args!("the scope of {name} must be `Subgroup`, but it is `{scope:?}`"),
        );
    }

    fn barrier_scope(&mut self, scope: Scope, blame: u32) {
        let vuid = match self.at.op() {
            Op::ControlBarrier => "StandaloneSpirv-None-04636",
            _ => "StandaloneSpirv-OpControlBarrierArriveEXT-13553",
        };
        require!(
            self,
            matches!(scope, Scope::Workgroup | Scope::Subgroup),
            Rule::vuid(vuid),
            blame,
            "in Vulkan, the execution scope of {} must be `Workgroup` or `Subgroup`, but it is `{scope:?}`",
            self.op_name()
        );
        if scope == Scope::Workgroup {
            let message = "in Vulkan, the execution scope `Workgroup` is only for {stages}";
            self.restrict_by(Rule::vuid("StandaloneSpirv-None-04637"), WITH_WORKGROUPS, message);
        }
    }

    fn memory_scope(&mut self, scope: Scope, blame: u32) {
        match scope {
            Scope::Device => {
                let phrase = "the scope `Device` in the Vulkan memory model";
                let need = Need::new(one_of!(VulkanMemoryModelDeviceScope), phrase);
                self.need(need.when(When::VULKAN_MODEL));
            }
            // VUID-StandaloneSpirv-SubgroupVoteKHR-07951
            Scope::Subgroup => {
                let phrase = "in Vulkan 1.0, the memory scope `Subgroup`";
                let need = Need::new(one_of!(SubgroupBallotKHR, SubgroupVoteKHR), phrase);
                self.need(need.when(When::VULKAN_1_0));
            }
            Scope::CrossDevice => {
                let rule = Rule::vuid("StandaloneSpirv-None-04638");
                require!(self, false, rule, blame, "Vulkan has no scope `CrossDevice`");
            }
            Scope::Workgroup => {
                let rule = Rule::vuid("StandaloneSpirv-None-07321");
                let message = "in Vulkan, the memory scope `Workgroup` is only for {stages}";
                self.restrict_by(rule, WITH_WORKGROUPS, message);
                let rule = Rule::vuid("StandaloneSpirv-ExecutionModel-07320");
                let message = "in Vulkan, tessellation control has the memory scope `Workgroup` only in the memory model `Vulkan`";
                self.restrict_by(rule.when(When::GLSL_MODEL), Stages::CONTROL.others(), message);
            }
            Scope::ShaderCallKHR => self.restrict_by(
                Rule::vuid("StandaloneSpirv-None-04640"),
                Stages::RAY_TRACING,
                "the scope `ShaderCallKHR` is only for {stages}",
            ),
            _ => {}
        }
    }

    pub(crate) fn control_barrier(&mut self) {
        let need = Need::new(OneOf::since(Version::V1_3), "`OpControlBarrier` in this stage");
        let stages = WITH_WORKGROUPS.or(Stages::KERNEL).others();
        self.depends_on_more();
        self.findings.needs_of_stages.push(Found { place: self.at.offset, stages, what: need });
    }

    pub(crate) fn split_barrier(&mut self) {
        let vuid = Rule::vuid("StandaloneSpirv-SplitBarrierEXT-13552");
        for rule in vuid.and_elsewhere(When::ALWAYS) {
            let stages = Stages::COMPUTE.or(Stages::KERNEL);
            self.restrict_by(rule, stages, "{op} is only for {stages}");
        }
    }

    pub(crate) fn atomic(&mut self) {
        let atomic: AnyAtomic = self.at.view();
        let stored = atomic.value().map(|id| self.types.of_value(id));
        let value = stored.unwrap_or_else(|| self.result_type());
        let one_of = match (self.at.op(), value.op(), value.width().unwrap_or(0)) {
            (_, Op::TypeInt, 64) => Some(one_of!(Int64Atomics)),
            (_, Op::TypeVector | Op::TypeVectorIdEXT, _) => Some(one_of!(AtomicFloat16VectorNV)),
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
        if let Some(class) = self.class_of(atomic.pointer()) {
            self.atomic_class(atomic.pointer(), class);
        }
    }

    fn atomic_class(&mut self, pointer: Id, class: StorageClass) {
        use StorageClass::*;
        const VULKAN: Rule = Rule::vuid("StandaloneSpirv-None-04686");
        const OPENCL: Rule = Rule::document("OpenCL SPIR-V Environment").when(When::OPENCL);
        let rules: &[Rule] = match class {
            Workgroup => return,
            Uniform | StorageBuffer | PhysicalStorageBuffer | Image | TaskPayloadWorkgroupEXT => {
                &[OPENCL]
            }
            CrossWorkgroup | Generic => &[VULKAN],
            AtomicCounter => &[VULKAN, OPENCL],
            Function => &const { VULKAN.and_elsewhere(When::SHADER) },
            _ => &const { VULKAN.and_elsewhere(When::ALWAYS) },
        };
        for rule in rules {
            require!(
                self,
                false,
                rule.code(codes::STORAGE_CLASS),
                (self.at, pointer),
                "{} does not work on memory of the storage class `{class:?}`",
                self.op_name()
            );
        }
    }
}

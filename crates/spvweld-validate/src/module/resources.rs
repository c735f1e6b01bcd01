//! The memory that an entry point uses: its stages, its bindings and its size.

use spvweld_binary::facts::{TypeSizes, interface_lists};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::StorageClass::{self, *};
use spvweld_spec::spirv::{Capability, Decoration, Op};

use super::{CheckedEntryPoint, DeclaredVariable, Rules};
use crate::Stages;
use crate::condition::When;
use crate::rule::{Rule, require};

/// The stages that have a storage class, and the VUID that says so if there is one.
fn allowed_stages(class: StorageClass, is_vulkan: bool) -> Option<(Stages, Option<&'static str>)> {
    let (stages, vuid) = match class {
        Output if is_vulkan => (
            Stages::COMPUTE.or(Stages::RAY_TRACING).or(Stages::KERNEL).others(),
            "StandaloneSpirv-None-04644",
        ),
        Workgroup if is_vulkan => (Stages::WORKGROUPS, "StandaloneSpirv-None-04645"),
        RayPayloadKHR => (Stages::CASTING_RAYS, "StandaloneSpirv-RayPayloadKHR-04698"),
        CallableDataKHR => {
            (Stages::CASTING_RAYS.or(Stages::CALLABLE), "StandaloneSpirv-CallableDataKHR-04704")
        }
        IncomingCallableDataKHR => {
            (Stages::CALLABLE, "StandaloneSpirv-IncomingCallableDataKHR-04705")
        }
        IncomingRayPayloadKHR => {
            (Stages::ON_HIT.or(Stages::MISS), "StandaloneSpirv-IncomingRayPayloadKHR-04699")
        }
        HitAttributeKHR => {
            (Stages::ON_HIT.or(Stages::INTERSECTION), "StandaloneSpirv-HitAttributeKHR-04701")
        }
        ShaderRecordBufferKHR => {
            (Stages::RAY_TRACING, "StandaloneSpirv-ShaderRecordBufferKHR-07119")
        }
        TaskPayloadWorkgroupEXT => return Some((Stages::TASK_EXT.or(Stages::MESH_EXT), None)),
        HitObjectAttributeNV | HitObjectAttributeEXT => return Some((Stages::CASTING_RAYS, None)),
        _ => return None,
    };
    Some((stages, Some(vuid)))
}

/// The storage classes of which an entry point has at most one variable.
const SINGLE_VARIABLES: [(StorageClass, Rule); 5] = [
    (
        PushConstant,
        Rule::vuid("StandaloneSpirv-OpEntryPoint-06674")
            .only_if(|it| !it.has(Capability::PushConstantBanksNV)),
    ),
    (IncomingRayPayloadKHR, Rule::vuid("StandaloneSpirv-IncomingRayPayloadKHR-04700")),
    (HitAttributeKHR, Rule::vuid("StandaloneSpirv-HitAttributeKHR-04702")),
    (IncomingCallableDataKHR, Rule::vuid("StandaloneSpirv-IncomingCallableDataKHR-04706")),
    (TaskPayloadWorkgroupEXT, Rule::document("SPV_EXT_mesh_shader")),
];

impl<'a> Rules<'a> {
    pub(super) fn resources(&mut self, entry: &CheckedEntryPoint<'a>, sizes: &mut TypeSizes<'a>) {
        for variable in &entry.variables[..entry.used] {
            let (class, rule) = (variable.class, Rule::section("3.2.6"));
            let Some((allowed, vuid)) = allowed_stages(class, self.target.is_vulkan()) else {
                continue;
            };
            require!(
                self,
                allowed.meets(entry.stage),
                vuid.map_or(rule, |vuid| self.also_in_vulkan(rule, vuid)).code(codes::STAGE),
                entry.blame(variable),
                "a {} entry point uses {}, but `{class:?}` memory is only for {allowed}",
                entry.stage,
                self.names.name(variable.id)
            );
        }
        for (class, rule) in SINGLE_VARIABLES {
            let mut variables = entry.variables.iter().filter(|it| it.is(class));
            if let Some((first, second)) = variables.next().zip(variables.next()) {
                require!(
                    self,
                    false,
                    rule.code(codes::INTERFACE),
                    entry.point.offset,
                    "an entry point has one variable in `{class:?}` memory, but this one has {} and {}",
                    self.names.name(first.id),
                    self.names.name(second.id)
                );
            }
        }
        self.workgroup_blocks(entry);
        let limits = self.target.limits;
        self.memory_limit(entry, PushConstant, limits.push_constants, sizes);
        if entry.stage.meets(Stages::COMPUTE.or(Stages::KERNEL)) {
            self.memory_limit(entry, Workgroup, limits.workgroup_memory, sizes);
        }
    }

    fn is_block(&self, variable: &DeclaredVariable<'a>) -> bool {
        variable.pointee.is_some_and(|it| self.decorated.has(it.id, Decoration::Block))
    }

    /// The blocks of `Workgroup` memory all start at its first byte.
    fn workgroup_blocks(&mut self, entry: &CheckedEntryPoint<'a>) {
        let variables = entry.variables.iter().filter(|it| it.is(Workgroup));
        for variable in variables.clone() {
            require!(
                self,
                self.object.instruction(variable.offset).is(Op::Variable)
                    || variable.pointee.is_none()
                    || self.is_block(variable),
                Rule::document("SPV_KHR_untyped_pointers")
                    .code(codes::LAYOUT)
                    .when(When::SHADER)
                    // Outside Vulkan, spirv-val checks only the variables that an interface lists.
                    .only_if(
                        |it| it.target.is_vulkan() || interface_lists(it.triple.version, Workgroup)
                    ),
                variable.offset,
                "in a shader, the untyped variable {} in `Workgroup` memory must hold a `Block`",
                self.names.name(variable.id)
            );
        }
        let blocks = variables.clone().filter(|it| self.is_block(it)).count();
        if blocks == 0 || self.has(Capability::UntypedPointersKHR) {
            return;
        }
        for variable in variables {
            let rule = match self.is_block(variable) {
                false => "a block too",
                true if blocks > 1 && !self.decorated.has(variable.id, Decoration::Aliased) => {
                    "`Aliased`"
                }
                true => continue,
            };
            let name = self.name(variable.id);
            let message =
                format!("{name} shares `Workgroup` memory with a block, so it must be {rule}");
            let rule = Rule::document("SPV_KHR_workgroup_memory_explicit_layout");
            self.report_broken(rule.code(codes::LAYOUT), entry.blame(variable), message);
        }
    }

    /// Only the padding that the module declares is counted, so the limit is surely exceeded.
    fn memory_limit(
        &mut self,
        entry: &CheckedEntryPoint<'a>,
        class: StorageClass,
        limit: Option<u32>,
        sizes: &mut TypeSizes<'a>,
    ) {
        let Some(limit) = limit else { return };
        let variables = entry.variables[..entry.used].iter().filter(|it| it.is(class));
        // Blocks share their memory, so only the largest counts.
        let (blocks, others): (Vec<_>, Vec<_>) = variables.partition(|it| self.is_block(it));
        let mut size_of =
            |variable: &DeclaredVariable<'a>| variable.pointee.map_or(0, |it| sizes.of(it, None));
        let overlaid = blocks.into_iter().map(&mut size_of).max().unwrap_or(0);
        let bytes = others.into_iter().map(size_of).fold(overlaid, u64::saturating_add);
        if bytes > limit.into() {
            let (name, target) = (self.name(entry.point.function), &self.target.name);
            let message = format!(
                "{name} uses {bytes} bytes of `{class:?}` memory, but `{target}` has {limit}"
            );
            self.report(codes::LIMIT, entry.point.offset, message);
        }
    }
}

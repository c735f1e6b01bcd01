//! The memory that an entry point uses: its stages, its bindings and its size.

use spvweld_binary::facts::TypeSizes;
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::StorageClass::{self, *};
use spvweld_spec::spirv::{Capability, Decoration};

use super::{CheckedEntryPoint, DeclaredVariable, Rules};
use crate::Stages;

fn allowed_stages(class: StorageClass, is_vulkan: bool) -> Stages {
    match class {
        Output if is_vulkan => Stages::COMPUTE.or(Stages::RAY_TRACING).or(Stages::KERNEL).others(),
        Workgroup if is_vulkan => Stages::WORKGROUPS,
        RayPayloadKHR => Stages::CASTING_RAYS,
        CallableDataKHR => Stages::CASTING_RAYS.or(Stages::CALLABLE),
        IncomingCallableDataKHR => Stages::CALLABLE,
        IncomingRayPayloadKHR => Stages::ON_HIT.or(Stages::MISS),
        HitAttributeKHR => Stages::ON_HIT.or(Stages::INTERSECTION),
        ShaderRecordBufferKHR => Stages::RAY_TRACING,
        TaskPayloadWorkgroupEXT => Stages::TASK_EXT.or(Stages::MESH_EXT),
        _ => Stages::ALL,
    }
}

impl<'a> Rules<'a> {
    pub(super) fn resources(&mut self, entry: &CheckedEntryPoint<'a>, sizes: &mut TypeSizes<'a>) {
        let (used, is_vulkan) = (&entry.variables[..entry.used], self.target.is_vulkan());
        for variable in used {
            let class = variable.class;
            let allowed = allowed_stages(class, is_vulkan);
            if !allowed.meets(entry.stage) {
                let message = format!(
                    "a {} entry point uses {}, but `{class:?}` memory is only for {allowed}",
                    entry.stage,
                    self.name(variable.id)
                );
                self.report_in(entry, Diagnostic::new(codes::STAGE, variable.offset, message));
            }
        }
        let mut push_constants = used.iter().filter(|it| it.is(PushConstant));
        if is_vulkan
            && !self.has(Capability::PushConstantBanksNV)
            && let (Some(first), Some(second)) = (push_constants.next(), push_constants.next())
        {
            let (first, second) = (self.name(first.id), self.name(second.id));
            let message = format!(
                "in Vulkan, an entry point has one block of push constants, but this one uses {first} and {second}"
            );
            self.report(codes::INTERFACE, entry.point.offset, message);
        }
        self.workgroup_blocks(entry);
        let limits = self.target.limits;
        self.memory_limit(entry, PushConstant, limits.push_constants, sizes);
        if entry.stage.meets(Stages::COMPUTE.or(Stages::KERNEL)) {
            self.memory_limit(entry, Workgroup, limits.workgroup_memory, sizes);
        }
    }

    fn is_block(&self, variable: &DeclaredVariable<'a>) -> bool {
        variable.pointee.is_some_and(|it| self.decorated.blocks.contains(&it.id))
    }

    /// The blocks of `Workgroup` memory all start at its first byte.
    fn workgroup_blocks(&mut self, entry: &CheckedEntryPoint<'a>) {
        let variables = entry.variables.iter().filter(|it| it.is(Workgroup));
        let blocks = variables.clone().filter(|it| self.is_block(it)).count();
        if blocks == 0 || self.has(Capability::UntypedPointersKHR) {
            return;
        }
        for variable in variables {
            let rule = match self.is_block(variable) {
                false => "a block too",
                true if blocks > 1
                    && !self.object.is_decorated(variable.id, Decoration::Aliased) =>
                {
                    "`Aliased`"
                }
                true => continue,
            };
            let name = self.name(variable.id);
            let message =
                format!("{name} shares `Workgroup` memory with a block, so it must be {rule}");
            self.report_in(entry, Diagnostic::new(codes::LAYOUT, variable.offset, message));
        }
    }

    pub(super) fn report_in(&mut self, entry: &CheckedEntryPoint<'a>, diagnostic: Diagnostic<u32>) {
        self.push(diagnostic.with_related(entry.point.offset, "the entry point"));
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

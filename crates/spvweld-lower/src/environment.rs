//! What the target has, as the checker sees it.

use std::fmt::Display;

use spvweld_encode::instructions::counterpart;
use spvweld_ir::{OpDef, OpRef};
use spvweld_passes::rewrite::target_env;
use spvweld_passes::triples::{least_for_shaders, module_target};
use spvweld_spec::grammar::Availability;
use spvweld_spec::spirv::Capability;
use spvweld_spec::{Api, Extension, Limits, Target};

use crate::refusal::{Lowered, lacks};

#[derive(Clone)]
pub(crate) struct Environment {
    pub(crate) target: Target,
    /// The lanes of every subgroup, if a `spirv.target_env` says. A profile gives only a limit: it
    /// stands for many devices, and one device may vary the size from pipeline to pipeline.
    pub(crate) exact_subgroup_size: Option<i64>,
    is_opencl: bool,
}

/// The two kinds of SPIR-V, each with its own math library and its own way to address memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Client {
    Vulkan,
    OpenCl,
}

impl Environment {
    /// What holds at the top of a file: the `given` target, or else the least one for shaders.
    pub(crate) fn outermost(given: Option<&Target>) -> Environment {
        let least =
            || Target::from_target_env(&least_for_shaders(), Api::Universal, Limits::default());
        let target = given.cloned().unwrap_or_else(least);
        // A bare version of SPIR-V has every capability, and gets shaders.
        let is_opencl =
            target.has_capability(Capability::Kernel) && !target.has_capability(Capability::Shader);
        Environment { target, exact_subgroup_size: None, is_opencl }
    }

    /// What holds inside `module`, if a `spirv.target_env` has a say there.
    pub(crate) fn of(module: OpRef<'_>, given: Option<&Target>) -> Option<Environment> {
        let size = target_env(module)?.limits.get("subgroup_size").and_then(|it| it.as_integer());
        let of_profile = given.and_then(|it| it.limits.subgroup_size).map(i64::from);
        let exact_subgroup_size = size.filter(|&size| of_profile.is_none_or(|it| it == size));
        let target = module_target(module, given);
        Some(Environment {
            is_opencl: target.has_capability(Capability::Kernel),
            target,
            exact_subgroup_size,
        })
    }

    /// What holds inside `module`, wherever that comes from.
    pub(crate) fn within(module: OpRef<'_>, given: Option<&Target>) -> Environment {
        Environment::of(module, given).unwrap_or_else(|| Environment::outermost(given))
    }

    #[inline]
    pub(crate) fn has(&self, capability: Capability) -> bool {
        self.target.has_capability(capability)
    }

    /// An extension that the API's registry lacks does not count, as `check` would warn of it.
    pub(crate) fn has_extension(&self, extension: Extension) -> bool {
        self.target.has_extension(extension) && !self.target.unregistered.contains(extension)
    }

    pub(crate) fn is_opencl(&self) -> bool {
        self.is_opencl
    }

    pub(crate) fn is_shader(&self) -> bool {
        !self.is_opencl && self.has(Capability::Shader)
    }

    pub(crate) fn client(&self) -> Lowered<Client> {
        if self.is_opencl() {
            return Ok(Client::OpenCl);
        }
        self.require_one_of("it", &[Capability::Shader, Capability::Kernel])
            .map(|()| Client::Vulkan)
    }

    pub(crate) fn require(&self, subject: impl Display, capability: Capability) -> Lowered {
        self.require_one_of(subject, &[capability])
    }

    pub(crate) fn require_one_of(
        &self,
        subject: impl Display,
        capabilities: &[impl Into<spvweld_spec::Capability> + Copy],
    ) -> Lowered {
        if capabilities.is_empty() || capabilities.iter().any(|&it| self.target.has_capability(it))
        {
            return Ok(());
        }
        let names: Vec<_> = capabilities.iter().map(|&it| format!("`{}`", it.into())).collect();
        Err(lacks(subject, format_args!("the capability {}", names.join(" or "))))
    }

    pub(crate) fn require_available(&self, subject: impl Display, needs: &Availability) -> Lowered {
        self.require_one_of(&subject, needs.capabilities)?;
        let is_extended = needs.extensions.iter().any(|&it| self.has_extension(it));
        match needs.version {
            Some(version) if version > self.target.version() && !is_extended => {
                Err(lacks(subject, format_args!("SPIR-V {version}")))
            }
            _ => Ok(()),
        }
    }

    /// Checks what the Khronos grammar asks for the instruction of the row `def`.
    pub(crate) fn require_op(&self, def: &'static OpDef) -> Lowered {
        let Some(counterpart) = counterpart(def) else { return Ok(()) };
        self.require_available(
            format_args!("`{}`", def.name),
            &counterpart.instruction.availability,
        )
    }
}

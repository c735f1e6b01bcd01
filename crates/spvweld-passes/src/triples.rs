//! Between the attributes of the dialect and the triples and targets of the requirements rule.

use spvweld_ir::attributes::{TargetEnv, Vce, enums};
use spvweld_ir::{Attribute, OpRef};
use spvweld_spec::spirv::Capability;
use spvweld_spec::{Api, Limits, Target, Triple};

use crate::rewrite::target_env;

/// The attribute of a `spirv.module` that is written after `requires`.
pub const REQUIRES: &str = "vce_triple";

pub fn triple_of(vce: &Vce) -> Triple {
    Triple {
        version: vce.version,
        capabilities: vce.capabilities.iter().copied().collect(),
        extensions: vce.extensions.iter().copied().collect(),
    }
}

pub fn vce_of(triple: &Triple) -> Vce {
    Vce {
        version: triple.version,
        capabilities: triple.capabilities.iter().collect(),
        extensions: triple.extensions.iter().collect(),
    }
}

/// What kernels are lowered for if nothing names a target: SPIR-V 1.0 with `Shader`.
pub fn least_for_shaders() -> Triple {
    Triple { capabilities: [Capability::Shader.into()].into_iter().collect(), ..Triple::default() }
}

/// What a `spirv.module` says it requires, if it does.
pub fn declared_triple(module: OpRef<'_>) -> Option<Triple> {
    match module.attribute(REQUIRES)? {
        Attribute::Vce(vce) => Some(triple_of(vce)),
        _ => None,
    }
}

/// What `module` has to run on: both the `given` target and its `spirv.target_env`.
pub fn module_target(module: OpRef<'_>, given: Option<&Target>) -> Target {
    target_within(given, target_env(module).map(|environment| &**environment))
}

/// The target that takes only what both the `given` target and the `environment` take.
pub fn target_within(given: Option<&Target>, environment: Option<&TargetEnv>) -> Target {
    match (given, environment.map(target_of)) {
        (Some(given), Some(own)) => given.and(&own),
        (Some(given), None) => given.clone(),
        (None, own) => own.unwrap_or_else(Target::universal),
    }
}

/// Only the limits that are written count. MLIR's defaults describe no device in particular.
fn target_of(environment: &TargetEnv) -> Target {
    let number = |attribute: &Attribute| u32::try_from(attribute.as_integer()?).ok();
    let limit = |name| environment.limits.get(name);
    let sizes = limit("max_compute_workgroup_size").and_then(Attribute::as_array);
    let size = |sizes: &[Attribute], axis| sizes.get(axis).and_then(number).unwrap_or(u32::MAX);
    let limits = Limits {
        workgroup_invocations: limit("max_compute_workgroup_invocations").and_then(number),
        workgroup_size: sizes.map(|sizes| [0, 1, 2].map(|axis| size(sizes, axis))),
        workgroup_memory: limit("max_compute_shared_memory_size").and_then(number),
        push_constants: None,
        subgroup_size: limit("subgroup_size").and_then(number),
    };
    let api = match environment.api.and_then(|api| enums::CLIENT_API.case(api)) {
        Some("Vulkan") => Api::vulkan_for(environment.vce.version),
        Some("OpenCL") => Api::OpenCl,
        _ => Api::Universal,
    };
    let mut triple = triple_of(&environment.vce);
    // To MLIR, whose attribute this is, a device with these has the others too.
    for (listed, implied) in
        [(Capability::GraphARM, Capability::TensorsARM), (Capability::TensorsARM, Capability::Int8)]
    {
        if triple.capabilities.contains(listed) {
            triple.capabilities.insert(implied);
        }
    }
    Target::from_target_env(&triple, api, limits)
}

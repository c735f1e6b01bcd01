//! The environments that have names, spelled as spirv-val spells them.

use super::profile::Enable;
use super::{Api, Target};
use crate::grammar::generated::vulkan;
use crate::spirv::Capability::*;
use crate::{Capability, CapabilitySet, ExtensionSet, Version, spirv};

const ENVIRONMENTS: &[(&str, Api, Version)] = &[
    ("spv1.0", Api::Universal, Version::V1_0),
    ("spv1.1", Api::Universal, Version::V1_1),
    ("spv1.2", Api::Universal, Version::V1_2),
    ("spv1.3", Api::Universal, Version::V1_3),
    ("spv1.4", Api::Universal, Version::V1_4),
    ("spv1.5", Api::Universal, Version::V1_5),
    ("spv1.6", Api::Universal, Version::V1_6),
    ("vulkan1.0", Api::Vulkan { minor: 0 }, Version::V1_0),
    ("vulkan1.1", Api::Vulkan { minor: 1 }, Version::V1_3),
    ("vulkan1.1spv1.4", Api::Vulkan { minor: 1 }, Version::V1_4),
    ("vulkan1.2", Api::Vulkan { minor: 2 }, Version::V1_5),
    ("vulkan1.3", Api::Vulkan { minor: 3 }, Version::V1_6),
    ("vulkan1.4", Api::Vulkan { minor: 4 }, Version::V1_6),
    ("opencl1.2", Api::OpenCl, Version::V1_0),
    ("opencl1.2embedded", Api::OpenCl, Version::V1_0),
    ("opencl2.0", Api::OpenCl, Version::V1_0),
    ("opencl2.0embedded", Api::OpenCl, Version::V1_0),
    ("opencl2.1", Api::OpenCl, Version::V1_0),
    ("opencl2.1embedded", Api::OpenCl, Version::V1_0),
    ("opencl2.2", Api::OpenCl, Version::V1_2),
    ("opencl2.2embedded", Api::OpenCl, Version::V1_2),
    ("opencl3.0", Api::OpenCl, Version::V1_6),
    ("opencl3.0embedded", Api::OpenCl, Version::V1_6),
    ("opengl4.0", Api::OpenGl, Version::V1_0),
    ("opengl4.1", Api::OpenGl, Version::V1_0),
    ("opengl4.2", Api::OpenGl, Version::V1_0),
    ("opengl4.3", Api::OpenGl, Version::V1_0),
    ("opengl4.5", Api::OpenGl, Version::V1_0),
];

/// The capabilities that each release of OpenCL added, required or optional.
const OPENCL_CAPABILITIES: &[(&str, &[spirv::Capability])] = &[
    ("opencl1.2", &[Addresses, Float16Buffer, Int8, Int16, Int64, Kernel, Linkage, Vector16]),
    ("opencl1.2", &[Float16, Float64, ImageBasic, LiteralSampler]),
    ("opencl1.2", &[Sampled1D, Image1D, SampledBuffer, ImageBuffer]),
    ("opencl2.0", &[DeviceEnqueue, GenericPointer, Groups, Pipes, ImageReadWrite]),
    ("opencl2.2", &[SubgroupDispatch, PipeStorage]),
    ("opencl3.0", &[Int64Atomics, ImageMipmap, NamedBarrier, UniformDecoration]),
    ("opencl3.0", &[GroupNonUniform, GroupNonUniformVote, GroupNonUniformBallot]),
    ("opencl3.0", &[GroupNonUniformArithmetic, GroupNonUniformClustered]),
    ("opencl3.0", &[GroupNonUniformShuffle, GroupNonUniformShuffleRelative]),
    ("opencl3.0", &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked]),
];

impl Target {
    pub fn environment_names() -> impl Iterator<Item = &'static str> {
        ENVIRONMENTS.iter().map(|(name, ..)| *name)
    }

    /// The environment with a name such as `vulkan1.2`.
    pub fn named(name: &str) -> Option<Target> {
        let &(_, api, version) = ENVIRONMENTS.iter().find(|(known, ..)| *known == name)?;
        let mut target = Target::new(name.to_owned(), api, Target::universal().supported);
        target.supported.version = version;
        let core = match api {
            Api::Universal | Api::OpenGl => return Some(target),
            Api::OpenCl => opencl_capabilities(name),
            Api::Vulkan { minor } => {
                let registered = vulkan::EXTENSIONS.iter().map(|(extension, _)| *extension);
                target.unregistered = target.supported.extensions - registered.collect();
                vulkan_capabilities(minor)
            }
        };
        let of_extensions = Capability::all().filter(|it| !extensions_of(*it).is_empty());
        target.only_with_extension = of_extensions.collect::<CapabilitySet>() - core;
        target.supported.capabilities = core | target.only_with_extension;
        Some(target)
    }
}

fn extensions_of(capability: Capability) -> ExtensionSet {
    capability.enumerant().availability.extensions.iter().copied().collect()
}

fn opencl_capabilities(name: &str) -> CapabilitySet {
    let releases = OPENCL_CAPABILITIES.iter().filter(|(release, _)| *release <= name);
    let mut all: CapabilitySet = releases.flat_map(|(_, it)| *it).map(|it| (*it).into()).collect();
    if name.ends_with("embedded") {
        all.remove(Int64);
        all.remove(Int64Atomics);
    }
    all
}

/// What a device of Vulkan 1.`minor` may have without a SPIR-V extension.
fn vulkan_capabilities(minor: u8) -> CapabilitySet {
    let is_core = |enable: &Enable| matches!(enable, Enable::Version(since) if *since <= minor);
    let core = vulkan::EXTENSIONS.iter().filter(|(_, enables)| enables.iter().any(is_core));
    let core: ExtensionSet = core.map(|(extension, _)| *extension).collect();
    let registered = vulkan::CAPABILITIES.iter().map(|(capability, _)| *capability);
    registered
        .filter(|it| extensions_of(*it).is_empty() || !(extensions_of(*it) & core).is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_environment_has_what_its_api_may_have() {
        let vulkan = Target::named("vulkan1.1").unwrap();
        assert_eq!(vulkan.version(), Version::V1_3);
        assert!(vulkan.has_capability(Float64) && !vulkan.has_capability(Kernel));
        assert!(!vulkan.has_capability(Linkage));
        assert!(vulkan.only_with_extension.contains(StorageBuffer8BitAccess));
        assert!(!vulkan.only_with_extension.contains(StorageBuffer16BitAccess));

        let has = |name, capability| Target::named(name).unwrap().has_capability(capability);
        assert!(has("opencl2.1", Pipes) && !has("opencl1.2", Pipes) && !has("opencl2.2", Shader));
        assert!(has("opencl2.0", Int64) && !has("opencl2.0embedded", Int64));
        assert_eq!(Target::named("vulkan1.5"), None);
    }
}

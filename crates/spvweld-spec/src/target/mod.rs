//! Targets: what the consumer of a module can take.
//!
//! A named environment has everything that some device of its kind may have. A Vulkan profile or a
//! `spirv.target_env` has what it lists, and a profile also what its version of Vulkan makes mandatory.

mod environment;
mod features;
pub(crate) mod profile;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use self::features::{Features, UniversalLimits};
use crate::{Capability, CapabilitySet, Extension, ExtensionSet, Triple, Version};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// What messages call it.
    pub name: String,
    pub api: Api,
    /// The highest version, and every capability and extension that a module may declare.
    pub supported: Triple,
    /// Those capabilities that count only beside their extension, whatever the module's version.
    pub only_with_extension: CapabilitySet,
    /// Extensions that are let through, although the API's registry does not have them.
    pub unregistered: ExtensionSet,
    pub features: Features,
    /// Those of `features` that the user turned on, which hold beside any other target too.
    pub relaxations: Features,
    pub limits: Limits,
    /// For a Vulkan profile, the names of the extensions, features and properties that it has.
    pub offered: Option<Arc<BTreeSet<&'static str>>>,
}

/// The client API, which adds rules of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Api {
    /// SPIR-V's own rules alone.
    Universal,
    /// Vulkan 1.`minor`.
    Vulkan {
        minor: u8,
    },
    OpenCl,
    OpenGl,
}

/// Resource limits, where the target gives them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Limits {
    pub workgroup_invocations: Option<u32>,
    pub workgroup_size: Option<[u32; 3]>,
    /// In bytes.
    pub workgroup_memory: Option<u32>,
    /// In bytes.
    pub push_constants: Option<u32>,
    /// The most lanes that a subgroup is sure to be able to have.
    pub subgroup_size: Option<u32>,
}

impl Target {
    /// No particular consumer: every version, capability and extension.
    pub fn universal() -> Target {
        let supported = Triple {
            version: Version::LATEST,
            capabilities: CapabilitySet::ALL,
            extensions: ExtensionSet::ALL,
        };
        Target::new("SPIR-V".to_owned(), Api::Universal, supported)
    }

    /// The target of a `spirv.target_env`: the closure of its triple.
    pub fn from_target_env(triple: &Triple, api: Api, limits: Limits) -> Target {
        let name = "spirv.target_env".to_owned();
        Target { limits, ..Target::new(name, api, triple.closure()) }
    }

    fn new(name: String, api: Api, supported: Triple) -> Target {
        Target {
            name,
            api,
            supported,
            only_with_extension: CapabilitySet::EMPTY,
            unregistered: ExtensionSet::EMPTY,
            features: api.features(),
            relaxations: Features::default(),
            limits: Limits::default(),
            offered: None,
        }
    }

    /// SPIR-V's own rules, less those that the user has relaxed for this target, if there are any.
    pub fn relaxations_alone(&self) -> Option<Target> {
        let has_any = self.relaxations != Features::default();
        has_any.then(|| Target::universal().relaxed_by(self.relaxations))
    }

    /// The same target, with `relaxations` added to its features.
    pub fn relaxed_by(self, relaxations: Features) -> Target {
        Target { features: self.features.union(relaxations), relaxations, ..self }
    }

    /// The highest version that it takes.
    pub fn version(&self) -> Version {
        self.supported.version
    }

    pub fn has_capability(&self, capability: impl Into<Capability>) -> bool {
        self.supported.capabilities.contains(capability)
    }

    pub fn has_extension(&self, extension: Extension) -> bool {
        self.supported.extensions.contains(extension)
    }

    pub fn is_vulkan(&self) -> bool {
        matches!(self.api, Api::Vulkan { .. })
    }

    /// The target that takes what both take. The API and its features are the first one's.
    pub fn and(&self, other: &Target) -> Target {
        let with_api = if self.api == Api::Universal { other } else { self };
        Target {
            name: format!("{} with {}", self.name, other.name),
            api: with_api.api,
            supported: Triple {
                version: self.version().min(other.version()),
                capabilities: self.supported.capabilities & other.supported.capabilities,
                extensions: self.supported.extensions & other.supported.extensions,
            },
            only_with_extension: self.only_with_extension | other.only_with_extension,
            unregistered: self.unregistered | other.unregistered,
            features: with_api.features.union(self.relaxations),
            relaxations: self.relaxations,
            limits: self.limits.and(other.limits),
            offered: self.offered.clone().or_else(|| other.offered.clone()),
        }
    }
}

impl Api {
    /// The first Vulkan that takes this version of SPIR-V.
    pub fn vulkan_for(version: Version) -> Api {
        let minor = [Version::V1_0, Version::V1_4, Version::V1_5]
            .iter()
            .filter(|last| version > **last)
            .count();
        Api::Vulkan { minor: minor as u8 }
    }

    /// What every device of the API has.
    fn features(self) -> Features {
        match self {
            Api::Vulkan { minor } => {
                Features::of_device(|ways| ways.iter().any(|it| it.is_mandatory_in(minor)))
            }
            _ => {
                Features { relaxed_block_layout: true, local_size_id: true, ..Features::default() }
            }
        }
    }
}

impl Limits {
    fn and(self, other: Limits) -> Limits {
        let least = |left: Option<u32>, right: Option<u32>| left.into_iter().chain(right).min();
        let sizes = self.workgroup_size.into_iter().chain(other.workgroup_size);
        Limits {
            workgroup_invocations: least(self.workgroup_invocations, other.workgroup_invocations),
            workgroup_size: sizes.reduce(|left, right| [0, 1, 2].map(|i| left[i].min(right[i]))),
            workgroup_memory: least(self.workgroup_memory, other.workgroup_memory),
            push_constants: least(self.push_constants, other.push_constants),
            subgroup_size: least(self.subgroup_size, other.subgroup_size),
        }
    }
}

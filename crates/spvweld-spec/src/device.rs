//! What a host program enables on a Vulkan device so that the device takes some SPIR-V.
//!
//! The answer depends on the version of Vulkan. `shaderInt8`, for one, is a member of
//! `VkPhysicalDeviceVulkan12Features` from Vulkan 1.2, and before that it takes the extension
//! `VK_KHR_shader_float16_int8` and the structure of that extension.

use std::fmt;

use crate::grammar::generated::vulkan;
use crate::target::profile::Enable;
use crate::{Api, Capability, Extension, Target, Version};

const LATEST_MINOR: u8 = 4;
const STRUCTURE_PREFIX: &str = "VkPhysicalDevice";

/// One thing that a host program has to enable or to check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum DeviceRequirement {
    /// Vulkan 1.`minor`, since the version that was asked about has no way to do it.
    Version {
        minor: u8,
    },
    /// A name for `VkInstanceCreateInfo::ppEnabledExtensionNames`.
    InstanceExtension(&'static str),
    /// A name for `VkDeviceCreateInfo::ppEnabledExtensionNames`.
    Extension(&'static str),
    Feature(DeviceFeature),
    /// Nothing enables a property. The device must report it as true, or with `flag` set.
    Property {
        structure: &'static str,
        name: &'static str,
        flag: Option<&'static str>,
    },
}

/// A member of a structure of features, which has to be `VK_TRUE` when the device is created.
///
/// The structures that one version of Vulkan gives may all be in one `pNext` chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DeviceFeature {
    /// Such as `VkPhysicalDeviceVulkan12Features`.
    pub structure: &'static str,
    pub name: &'static str,
    /// The `sType` of the structure. For `VkPhysicalDeviceFeatures` it is that of
    /// `VkPhysicalDeviceFeatures2`, which has the same members after its `pNext`.
    pub structure_type: u32,
    /// After `sType` and `pNext`, the structure has `member_count` members of the type `VkBool32`,
    /// and the feature is the one at `index`.
    pub index: usize,
    pub member_count: usize,
}

/// All that is needed to get something in one particular way. It is empty if every device has it.
pub type Way = Vec<DeviceRequirement>;

/// Vulkan 1.`minor`, as the application asks for it in `VkApplicationInfo::apiVersion`.
///
/// Each question is answered with the alternative ways, in the order of the registry. There are none
/// if no version of Vulkan has the thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vulkan {
    pub minor: u8,
}

pub(crate) struct ExtensionRow {
    pub(crate) name: &'static str,
    pub(crate) is_of_instance: bool,
    pub(crate) core_since: Option<u8>,
    /// Alternatives, each a list of what must all be there.
    pub(crate) depends: &'static [&'static [Enable]],
}

/// A structure under one of its names, with the version or the extension that gives it that name.
pub(crate) struct StructureRow {
    pub(crate) name: &'static str,
    pub(crate) structure_type: u32,
    pub(crate) provider: Enable,
    /// Separated by spaces.
    pub(crate) members: &'static str,
}

impl Vulkan {
    pub fn all() -> impl Iterator<Item = Vulkan> {
        (0..=LATEST_MINOR).map(|minor| Vulkan { minor })
    }

    /// The extensions of Vulkan that a shader can call for, and those that they depend on.
    pub fn extension_names() -> impl Iterator<Item = &'static str> {
        vulkan::VULKAN_EXTENSIONS.iter().map(|row| row.name)
    }

    pub fn of(api: Api) -> Option<Vulkan> {
        if let Api::Vulkan { minor } = api { Some(Vulkan { minor }) } else { None }
    }

    pub fn ways_to_version(self, version: Version) -> Vec<Way> {
        let Some(Vulkan { minor }) = Vulkan::of(Api::vulkan_for(version)) else {
            return Vec::new();
        };
        match version {
            Version::V1_4 => self.ways(&[Enable::Extension("VK_KHR_spirv_1_4")], true),
            _ => self.ways(&[Enable::Version(minor)], true),
        }
    }

    pub fn ways_to_capability(self, capability: Capability) -> Vec<Way> {
        let row = vulkan::CAPABILITIES.iter().find(|(it, _)| *it == capability);
        row.map_or(Vec::new(), |(_, enables)| self.ways(enables, false))
    }

    pub fn ways_to_extension(self, extension: Extension) -> Vec<Way> {
        let row = vulkan::EXTENSIONS.iter().find(|(it, _)| *it == extension);
        row.map_or(Vec::new(), |(_, enables)| self.ways(enables, false))
    }

    /// `name` is that of an extension of Vulkan, which takes nothing once it is in the core.
    pub fn ways_to_vulkan_extension(self, name: &'static str) -> Vec<Way> {
        self.ways(&[Enable::Extension(name)], true)
    }

    /// `name` is that of a feature or a property. Where the extensions of several vendors have
    /// one of that name, each is a way.
    pub fn ways_to_member(self, name: &str) -> Vec<Way> {
        let members = vulkan::STRUCTURES.iter().filter_map(|row| {
            let (_, member) = row.member(name)?;
            Some(Enable::True(&row.name[STRUCTURE_PREFIX.len()..], member))
        });
        self.ways(&members.collect::<Vec<_>>(), false)
    }

    /// Where the registry lists an extension for some SPIR-V, it means the extension itself, and
    /// lists a version too if that will do. Elsewhere an extension `counts_when_promoted`.
    fn ways(self, enables: &[Enable], counts_when_promoted: bool) -> Vec<Way> {
        let ways_in = |vulkan: Vulkan| {
            let mut ways = Vec::new();
            for way in enables.iter().filter_map(|it| vulkan.way(it, counts_when_promoted)) {
                if !ways.contains(&way) {
                    ways.push(way);
                }
            }
            ways
        };
        let ways = ways_in(self);
        if !ways.is_empty() {
            return ways;
        }
        let later = Vulkan::all().find(|it| it.minor > self.minor && !ways_in(*it).is_empty());
        Vec::from_iter(later.map(|Vulkan { minor }| vec![DeviceRequirement::Version { minor }]))
    }

    fn way(self, enable: &Enable, counts_when_promoted: bool) -> Option<Way> {
        match *enable {
            Enable::Version(since) => (since <= self.minor).then(Vec::new),
            Enable::Extension(name) => self.extension(name, counts_when_promoted),
            Enable::True(structure, member) => self.member(structure, member),
            Enable::Flag(flag) => {
                let (structure, name) = match self.minor {
                    0 => return None,
                    1 => ("VkPhysicalDeviceSubgroupProperties", "supportedOperations"),
                    _ => ("VkPhysicalDeviceVulkan11Properties", "subgroupSupportedOperations"),
                };
                Some(vec![DeviceRequirement::Property { structure, name, flag: Some(flag) }])
            }
        }
    }

    /// The extension, and then all that it depends on.
    fn extension(self, name: &str, counts_when_promoted: bool) -> Option<Way> {
        let row = vulkan::VULKAN_EXTENSIONS.iter().find(|row| row.name == name)?;
        if counts_when_promoted && row.core_since.is_some_and(|since| since <= self.minor) {
            return Some(Vec::new());
        }
        let all_of = |enables: &&[Enable]| {
            let ways: Option<Vec<Way>> = enables.iter().map(|it| self.way(it, true)).collect();
            ways.map(|it| it.concat())
        };
        // Of two alternatives the registry lists the older one last, and more devices have that.
        let dependencies = row.depends.iter().rev().filter_map(all_of).min_by_key(Vec::len)?;
        let mut way = vec![match row.is_of_instance {
            true => DeviceRequirement::InstanceExtension(row.name),
            false => DeviceRequirement::Extension(row.name),
        }];
        for dependency in dependencies {
            if !way.contains(&dependency) {
                way.push(dependency);
            }
        }
        Some(way)
    }

    /// The member in the structure that this version has it in, and the extensions for that.
    fn member(self, structure: &str, member: &str) -> Option<Way> {
        let is_named = |row: &StructureRow| row.name[STRUCTURE_PREFIX.len()..] == *structure;
        let named = vulkan::STRUCTURES.iter().find(|row| is_named(row))?;
        let is_same = |row: &&StructureRow| {
            row.member(member).is_some()
                && (row.structure_type == named.structure_type
                    || row.is_promoted() && named.is_promoted())
        };
        let rows = vulkan::STRUCTURES.iter().filter(is_same);
        let usable = rows.filter_map(|row| Some((row, self.way(&row.provider, false)?)));
        // A chain with the structure of a whole version must not have the structures that it sums
        // up, by VUID-VkDeviceCreateInfo-pNext-02829 and those after it.
        let (row, extensions) = usable.min_by_key(|(row, extensions)| {
            (!row.name.contains("Vulkan1"), !extensions.is_empty(), !is_named(row))
        })?;
        let (structure, (index, name)) = (row.name, row.member(member)?);
        let member = match structure.contains("Properties") {
            true => DeviceRequirement::Property { structure, name, flag: None },
            false => DeviceRequirement::Feature(DeviceFeature {
                structure,
                name,
                structure_type: row.structure_type,
                index,
                member_count: row.members.split(' ').count(),
            }),
        };
        Some([member].into_iter().chain(extensions).collect())
    }
}

/// Each extension, feature and property that a [`DeviceRequirement`] can name, after that name.
pub(crate) fn nameable() -> impl Iterator<Item = (&'static str, Enable)> {
    let members = vulkan::STRUCTURES.iter().flat_map(|row| {
        let structure = &row.name[STRUCTURE_PREFIX.len()..];
        row.members.split(' ').map(move |member| (member, Enable::True(structure, member)))
    });
    Vulkan::extension_names().map(|name| (name, Enable::Extension(name))).chain(members)
}

impl StructureRow {
    fn member(&self, name: &str) -> Option<(usize, &'static str)> {
        let members = self.members.contains(name).then_some(self.members)?;
        members.split(' ').enumerate().find(|(_, member)| *member == name)
    }

    /// Whether some version has the structure in its core, under any name.
    fn is_promoted(&self) -> bool {
        let is_core = |row: &&StructureRow| matches!(row.provider, Enable::Version(_));
        let mut core = vulkan::STRUCTURES.iter().take_while(is_core);
        core.any(|row| row.structure_type == self.structure_type)
    }
}

impl DeviceRequirement {
    pub fn kind(&self) -> &'static str {
        match self {
            DeviceRequirement::Version { .. } => "version",
            DeviceRequirement::InstanceExtension(_) => "instance extension",
            DeviceRequirement::Extension(_) => "extension",
            DeviceRequirement::Feature(_) => "feature",
            DeviceRequirement::Property { .. } => "property",
        }
    }

    /// Whether `target` is a profile that does not have it. A profile need not list the extensions
    /// of the instance, and its version and subgroup operations leave no choice.
    pub fn is_lacking_in(&self, target: &Target) -> bool {
        let name = match *self {
            DeviceRequirement::Extension(name)
            | DeviceRequirement::Feature(DeviceFeature { name, .. })
            | DeviceRequirement::Property { name, flag: None, .. } => name,
            _ => return false,
        };
        target.offered.as_ref().is_some_and(|it| !it.contains(name))
    }

    pub fn is_extension(&self) -> bool {
        matches!(self, DeviceRequirement::InstanceExtension(_) | DeviceRequirement::Extension(_))
    }
}

/// As the Vulkan specification writes it, such as `VkPhysicalDeviceFeatures::shaderInt64`.
impl fmt::Display for DeviceRequirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            DeviceRequirement::Version { minor } => write!(f, "Vulkan 1.{minor}"),
            DeviceRequirement::InstanceExtension(name) | DeviceRequirement::Extension(name) => {
                f.write_str(name)
            }
            DeviceRequirement::Feature(it) => write!(f, "{}::{}", it.structure, it.name),
            DeviceRequirement::Property { structure, name, flag } => {
                write!(f, "{structure}::{name}")?;
                flag.iter().try_for_each(|flag| write!(f, " with {flag}"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spirv::Capability::*;

    fn first_way(minor: u8, capability: crate::spirv::Capability) -> String {
        let ways = Vulkan { minor }.ways_to_capability(capability.into());
        ways[0].iter().map(|it| it.to_string()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_promoted_feature_is_named_as_each_version_has_it() {
        let of_extension = "VkPhysicalDeviceShaderFloat16Int8FeaturesKHR::shaderInt8";
        assert_eq!(first_way(1, Int8), format!("{of_extension} VK_KHR_shader_float16_int8"));
        assert!(first_way(0, Int8).ends_with(" VK_KHR_get_physical_device_properties2"));
        assert_eq!(first_way(2, Int8), "VkPhysicalDeviceVulkan12Features::shaderInt8");
        assert_eq!(first_way(0, DrawParameters), "VK_KHR_shader_draw_parameters");
        assert_eq!(first_way(1, MultiView), "VkPhysicalDeviceMultiviewFeatures::multiview");
        assert_eq!(first_way(4, MultiView), "VkPhysicalDeviceVulkan11Features::multiview");
        assert_eq!(first_way(1, ShaderLayer), "Vulkan 1.2");
    }

    #[test]
    fn an_extension_comes_with_all_that_it_depends_on() {
        let own = "VkPhysicalDeviceRayQueryFeaturesKHR::rayQuery VK_KHR_ray_query";
        let dependencies = "VK_KHR_acceleration_structure VK_KHR_deferred_host_operations";
        assert_eq!(first_way(2, RayQueryKHR), format!("{own} {dependencies}"));
        assert!(
            first_way(1, RayQueryKHR).contains("VK_KHR_spirv_1_4 VK_KHR_shader_float_controls")
        );
        assert_eq!(first_way(0, RayQueryKHR), "Vulkan 1.1");
    }

    #[test]
    fn every_entry_of_the_registry_can_be_met_in_the_latest_version() {
        let latest = Vulkan { minor: LATEST_MINOR };
        let capabilities = vulkan::CAPABILITIES.iter().map(|(it, ways)| (it.name(), ways));
        let extensions = vulkan::EXTENSIONS.iter().map(|(it, ways)| (it.name(), ways));
        for (name, enables) in capabilities.chain(extensions) {
            assert!(enables.iter().all(|it| latest.way(it, false).is_some()), "{name}");
        }
    }

    #[test]
    fn a_feature_says_where_it_is_in_its_structure() {
        let place = |name| match (Vulkan { minor: 2 }).ways_to_member(name)[0][0] {
            DeviceRequirement::Feature(it) => (it.structure_type, it.index, it.member_count),
            other => panic!("{other}"),
        };
        assert_eq!(place("shaderInt64"), (1_000_059_000, 40, 55));
        assert_eq!(place("shaderInt8"), (51, 8, 47));
    }
}

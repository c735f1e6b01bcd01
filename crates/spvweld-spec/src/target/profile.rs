//! Targets from Vulkan Profiles JSON, such as `vulkaninfo --json` writes.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use spvweld_diagnostics::did_you_mean;

use super::{Api, Features, Limits, Target};
use crate::device::nameable;
use crate::grammar::generated::vulkan;
use crate::{Triple, Version};

/// One way in which a device can have a capability or an extension, by the Vulkan registry.
pub(crate) enum Enable {
    /// Vulkan 1.this or later.
    Version(u8),
    Extension(&'static str),
    /// A structure, without `VkPhysicalDevice`, and a member of it that is true.
    True(&'static str, &'static str),
    /// A bit of the supported subgroup operations.
    Flag(&'static str),
}

/// The properties that versions of Vulkan make mandatory, by its chapter "Limits". The registry has
/// only the mandatory features.
const MANDATORY_PROPERTIES: &[(u8, Enable)] = &[
    (1, Enable::Flag("VK_SUBGROUP_FEATURE_BASIC_BIT")),
    (4, Enable::True("Vulkan12Properties", "shaderSignedZeroInfNanPreserveFloat16")),
    (4, Enable::True("Vulkan12Properties", "shaderSignedZeroInfNanPreserveFloat32")),
];

impl Enable {
    /// Whether every device of Vulkan 1.`minor` has it.
    pub(super) fn is_mandatory_in(&self, minor: u8) -> bool {
        let mut mandatory = vulkan::MANDATORY_FEATURES.iter().chain(MANDATORY_PROPERTIES);
        let is_same = |other: &Enable| match (self, other) {
            (Enable::True(structure, member), Enable::True(other_structure, other_member)) => {
                member == other_member && may_be_same(structure, other_structure)
            }
            (Enable::Flag(flag), Enable::Flag(other)) => flag == other,
            _ => false,
        };
        matches!(self, Enable::Version(since) if *since <= minor)
            || mandatory.any(|(since, other)| *since <= minor && is_same(other))
    }
}

#[derive(Deserialize)]
struct File {
    capabilities: BTreeMap<String, Block>,
    profiles: BTreeMap<String, Profile>,
}

#[derive(Deserialize)]
struct Profile {
    #[serde(rename = "api-version")]
    api_version: String,
    capabilities: Vec<BlockChoice>,
    /// The profiles that this one includes.
    #[serde(default)]
    profiles: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum BlockChoice {
    One(String),
    OneOf(Vec<String>),
}

/// What the format calls a capability: a named group of facts about a device.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    extensions: BTreeMap<String, Value>,
    features: BTreeMap<String, BTreeMap<String, Value>>,
    properties: BTreeMap<String, BTreeMap<String, Value>>,
}

/// A device that has at least one block of each group.
struct Device<'a> {
    minor: u8,
    groups: Vec<Vec<&'a Block>>,
}

impl Target {
    /// The target of the profile `name`, which may be left out if `json` has just one. For a profile
    /// that is required and is in another file, `find_file` gives the text of that file.
    pub fn from_profile(
        json: &str,
        name: Option<&str>,
        mut find_file: impl FnMut(&str) -> Option<String>,
    ) -> Result<Target, String> {
        let file = File::parse(json)?;
        let names: Vec<&str> = file.profiles.keys().map(String::as_str).collect();
        let name = match (name, &names[..]) {
            (Some(name), _) | (None, &[name]) => name,
            (None, []) => return Err("the file has no profile".to_owned()),
            (None, _) => {
                let names = names.join("`, `");
                return Err(format!("add `#NAME` to the path, to choose a profile of `{names}`"));
            }
        };
        let name = name.to_owned();
        find(&file.profiles, "profile", &name)?;
        let mut files = vec![file];
        // Each profile, after the index of its file. The list grows as it is read.
        let (mut required, mut next) = (vec![(0, name.clone())], 0);
        while let Some((index, requiring)) = required.get(next).cloned() {
            for name in files[index].profiles[&requiring].profiles.clone() {
                if required.iter().any(|(_, known)| *known == name) {
                    continue;
                }
                let has_it = |file: &File| file.profiles.contains_key(&name);
                if !files.iter().any(has_it) {
                    files.extend(find_file(&name).as_deref().map(File::parse).transpose()?);
                }
                let index = files.iter().position(has_it).ok_or_else(|| {
                    format!("`{requiring}` requires the profile `{name}`, which no JSON file of its folder has")
                })?;
                required.push((index, name));
            }
            next += 1;
        }
        let profiles = required.iter().map(|(index, name)| (&files[*index], name.as_str()));
        Ok(Device::of(profiles)?.target(&name))
    }

    /// Whether `json` is a Vulkan Profiles file that defines the profile `name`.
    pub fn has_profile(json: &str, name: &str) -> bool {
        json.contains(name) && File::parse(json).is_ok_and(|it| it.profiles.contains_key(name))
    }
}

impl File {
    fn parse(json: &str) -> Result<File, String> {
        serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("not a Vulkan Profiles file: {error}"))
    }
}

impl<'a> Device<'a> {
    /// The device that has each of these profiles. A file's blocks are its own, whatever their names.
    fn of(profiles: impl Iterator<Item = (&'a File, &'a str)>) -> Result<Device<'a>, String> {
        let mut device = Device { minor: 0, groups: Vec::new() };
        for (file, name) in profiles {
            let profile = &file.profiles[name];
            let version = &profile.api_version;
            let minor =
                version.strip_prefix("1.").and_then(|it| it.split('.').next()?.parse().ok());
            let minor = minor.ok_or_else(|| format!("`{version}` is not a version of Vulkan"))?;
            device.minor = device.minor.max(minor);
            for choice in &profile.capabilities {
                let names = match choice {
                    BlockChoice::One(name) => std::slice::from_ref(name),
                    BlockChoice::OneOf(names) => names,
                };
                let blocks = names.iter().map(|name| find(&file.capabilities, "capability", name));
                device.groups.push(blocks.collect::<Result<_, _>>()?);
            }
        }
        device.groups.retain(|group| !group.is_empty());
        Ok(device)
    }
}

fn find<'a, T>(entries: &'a BTreeMap<String, T>, what: &str, name: &str) -> Result<&'a T, String> {
    entries.get(name).ok_or_else(|| {
        let hint = did_you_mean("", name, entries.keys().map(String::as_str));
        let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
        format!("the file has no {what} `{name}`{hint}")
    })
}

impl Device<'_> {
    fn target(&self, name: &str) -> Target {
        let version = match self.minor {
            0 => Version::V1_0,
            1 if self.has(&[Enable::Extension("VK_KHR_spirv_1_4")]) => Version::V1_4,
            1 => Version::V1_3,
            2 => Version::V1_5,
            _ => Version::V1_6,
        };
        let capabilities = vulkan::CAPABILITIES.iter().filter(|(_, ways)| self.has(ways));
        let extensions = vulkan::EXTENSIONS.iter().filter(|(_, ways)| self.has(ways));
        let supported = Triple {
            version,
            capabilities: capabilities.map(|(it, _)| *it).collect(),
            extensions: extensions.map(|(it, _)| *it).collect(),
        };
        let offered = nameable().filter(|(_, way)| self.has(std::slice::from_ref(way)));
        let target = Target::new(name.to_owned(), Api::Vulkan { minor: self.minor }, supported);
        Target {
            features: Features::of_device(|ways| self.has(ways)),
            limits: self.limits(),
            offered: Some(Arc::new(offered.map(|(name, _)| name).collect())),
            ..target
        }
    }

    fn has(&self, ways: &[Enable]) -> bool {
        let block_has = |block: &&Block| ways.iter().any(|way| block.has(way));
        ways.iter().any(|way| way.is_mandatory_in(self.minor))
            || self.groups.iter().any(|group| group.iter().all(block_has))
    }

    fn limits(&self) -> Limits {
        let size = [0, 1, 2].map(|axis| self.limit(&format!("/maxComputeWorkGroupSize/{axis}")));
        Limits {
            workgroup_invocations: self.limit("/maxComputeWorkGroupInvocations"),
            workgroup_size: size[0].zip(size[1]).zip(size[2]).map(|((x, y), z)| [x, y, z]),
            workgroup_memory: self.limit("/maxComputeSharedMemorySize"),
            push_constants: self.limit("/maxPushConstantsSize"),
            subgroup_size: self.guaranteed(|block| {
                let sizes = block.properties.values().flat_map(|members| {
                    ["subgroupSize", "maxSubgroupSize"].map(|name| members.get(name)?.as_u64())
                });
                sizes.flatten().max()
            }),
        }
    }

    /// The most that the device is sure to have of the limit at a JSON pointer.
    fn limit(&self, pointer: &str) -> Option<u32> {
        self.guaranteed(|block| {
            let limits = block.properties.get("VkPhysicalDeviceProperties")?.get("limits")?;
            limits.pointer(pointer)?.as_u64()
        })
    }

    /// The most that the device is sure to have of the number that `read` finds in a block.
    fn guaranteed(&self, read: impl Fn(&Block) -> Option<u64>) -> Option<u32> {
        let of_block = |block: &&Block| u32::try_from(read(block)?).ok();
        self.groups.iter().filter_map(|group| group.iter().map(of_block).min()?).max()
    }
}

impl Block {
    fn has(&self, way: &Enable) -> bool {
        let mut structures = self.features.iter().chain(&self.properties);
        match *way {
            Enable::Version(_) => false,
            Enable::Extension(name) => self.extensions.contains_key(name),
            Enable::True(structure, member) => structures.any(|(name, members)| {
                members.get(member) == Some(&Value::Bool(true)) && may_be_same(structure, name)
            }),
            Enable::Flag(flag) => structures.any(|(_, members)| {
                let names = ["subgroupSupportedOperations", "supportedOperations"];
                let lists = names.iter().filter_map(|name| members.get(*name)?.as_array());
                lists.flatten().any(|listed| listed == flag)
            }),
        }
    }
}

/// Whether members of one name mean the same in both structures. Promotion to the core drops the
/// suffix of a structure, and copies its members to the one of that release.
fn may_be_same(registered: &str, written: &str) -> bool {
    let written = written.trim_start_matches("VkPhysicalDevice");
    let [left, right] =
        [registered, written].map(|name| name.trim_end_matches("KHR").trim_end_matches("EXT"));
    left == right || left.starts_with("Vulkan1") || right.starts_with("Vulkan1")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Extension;
    use crate::spirv::Capability::*;

    const PROFILES: &str = r#"{
      "capabilities": {
        "base": {
          "extensions": { "VK_KHR_8bit_storage": 1, "VK_NV_cooperative_matrix": 1 },
          "features": {
            "VkPhysicalDeviceFeatures": { "shaderInt64": true, "shaderFloat64": false },
            "VkPhysicalDevice8BitStorageFeaturesKHR": { "storageBuffer8BitAccess": true },
            "VkPhysicalDeviceCooperativeMatrixFeaturesNV": { "cooperativeMatrix": true }
          },
          "properties": {
            "VkPhysicalDeviceProperties": { "limits": { "maxComputeWorkGroupSize": [256, 128, 64] } },
            "VkPhysicalDeviceSubgroupProperties": {
              "supportedOperations": ["VK_SUBGROUP_FEATURE_VOTE_BIT"]
            }
          }
        },
        "a": { "features": { "VkPhysicalDeviceFeatures": { "shaderInt16": true, "geometryShader": true } } },
        "b": { "features": { "VkPhysicalDeviceFeatures": { "shaderInt16": true } } }
      },
      "profiles": {
        "small": { "api-version": "1.1.108", "capabilities": ["base"] },
        "large": { "api-version": "1.2.0", "capabilities": [["a", "b"]], "profiles": ["small", "large"] }
      }
    }"#;

    #[test]
    fn a_profile_has_what_it_lists_and_no_more() {
        let target = Target::from_profile(PROFILES, Some("small"), |_| None).unwrap();
        assert_eq!(target.version(), Version::V1_3);
        for has in
            [Shader, Int64, StorageBuffer8BitAccess, GroupNonUniformVote, CooperativeMatrixNV]
        {
            assert!(target.has_capability(has), "{has:?}");
        }
        for lacks in [Float64, Int16, GroupNonUniformQuad, CooperativeMatrixKHR] {
            assert!(!target.has_capability(lacks), "{lacks:?}");
        }
        assert!(target.has_extension(Extension::of("SPV_KHR_8bit_storage")));
        assert_eq!(target.limits.workgroup_size, Some([256, 128, 64]));
    }

    #[test]
    fn included_profiles_add_and_alternatives_give_what_they_share() {
        let target = Target::from_profile(PROFILES, Some("large"), |_| None).unwrap();
        assert!(target.has_capability(Int64) && target.has_capability(Int16));
        assert!(!target.has_capability(Geometry));
    }

    #[test]
    fn a_file_that_cannot_be_used_says_why() {
        let error = |json, name| Target::from_profile(json, name, |_| None).unwrap_err();
        assert!(error(PROFILES, None).ends_with("`large`, `small`"));
        assert!(error(PROFILES, Some("smal")).contains("`small`"));
        assert!(error("{}", None).starts_with("not a Vulkan Profiles file"));
    }
}

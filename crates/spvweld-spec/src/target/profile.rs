//! Targets from Vulkan Profiles JSON, such as `vulkaninfo --json` writes.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;
use spvweld_diagnostics::did_you_mean;

use super::{Api, Limits, Target};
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
    /// The target of the profile `name`, which may be left out if `json` has just one.
    pub fn from_profile(json: &str, name: Option<&str>) -> Result<Target, String> {
        let file: File = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("not a Vulkan Profiles file: {error}"))?;
        let names: Vec<&str> = file.profiles.keys().map(String::as_str).collect();
        let name = match (name, &names[..]) {
            (Some(name), _) | (None, &[name]) => name,
            (None, []) => return Err("the file has no profile".to_owned()),
            (None, _) => {
                let names = names.join("`, `");
                return Err(format!("add `#NAME` to the path, to choose a profile of `{names}`"));
            }
        };
        Ok(file.device(name)?.target(name))
    }
}

impl File {
    fn device(&self, name: &str) -> Result<Device<'_>, String> {
        let mut device = Device { minor: 0, groups: Vec::new() };
        let (mut pending, mut seen) = (vec![name], BTreeSet::from([name]));
        while let Some(name) = pending.pop() {
            let profile = find(&self.profiles, "profile", name)?;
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
                let blocks = names.iter().map(|name| find(&self.capabilities, "capability", name));
                device.groups.push(blocks.collect::<Result<_, _>>()?);
            }
            pending
                .extend(profile.profiles.iter().map(String::as_str).filter(|it| seen.insert(it)));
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
        let mut target = Target::new(name.to_owned(), Api::Vulkan { minor: self.minor }, supported);
        let has = |structure, member| self.has(&[Enable::True(structure, member)]);
        let features = &mut target.features;
        features.relaxed_block_layout |=
            self.has(&[Enable::Extension("VK_KHR_relaxed_block_layout")]);
        features.scalar_block_layout = has("Vulkan12Features", "scalarBlockLayout");
        features.uniform_buffer_standard_layout =
            has("Vulkan12Features", "uniformBufferStandardLayout");
        features.local_size_id |= has("Vulkan13Features", "maintenance4");
        features.bitwise_of_any_width = has("Maintenance9Features", "maintenance9");
        Target { limits: self.limits(), ..target }
    }

    fn has(&self, ways: &[Enable]) -> bool {
        let block_has = |block: &&Block| ways.iter().any(|way| block.has(way));
        ways.iter().any(|way| matches!(way, Enable::Version(since) if *since <= self.minor))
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
        let target = Target::from_profile(PROFILES, Some("small")).unwrap();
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
        let target = Target::from_profile(PROFILES, Some("large")).unwrap();
        assert!(target.has_capability(Int64) && target.has_capability(Int16));
        assert!(!target.has_capability(Geometry));
    }

    #[test]
    fn a_file_that_cannot_be_used_says_why() {
        let error = |json, name| Target::from_profile(json, name).unwrap_err();
        assert!(error(PROFILES, None).ends_with("`large`, `small`"));
        assert!(error(PROFILES, Some("smal")).contains("`small`"));
        assert!(error("{}", None).starts_with("not a Vulkan Profiles file"));
    }
}

//! What a kernel needs of a device, in the text that a host program embeds.
//!
//! Each line is one need, then a tab, then the words that a message names it with. The numbers come
//! from the Vulkan registry through the compiler, so the runtime has no table of features.
//!
//! | need | means |
//! | --- | --- |
//! | `version MINOR` | Vulkan 1.`MINOR` |
//! | `extension NAME` | an extension of the device |
//! | `feature TYPE INDEX` | the member at `INDEX` of the structure of features with that `sType` |
//! | `property NAME` | a float control, or a `VK_SUBGROUP_FEATURE_*_BIT` |

use std::ffi::CString;
use std::str::FromStr;

use anyhow::{Context, Error, Result};
use ash::vk;

/// What to ask of a device. The default is nothing.
#[derive(Default)]
pub struct Needs {
    /// Each with its words for a message.
    pub(crate) listed: Vec<(Need, String)>,
    /// Whether to enable every feature of the core versions that the device has, too.
    pub(crate) wants_core_features: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Need {
    Version { minor: u32 },
    Extension(CString),
    Feature { structure: vk::StructureType, index: u8 },
    Property(String),
}

impl Needs {
    /// For a device on which kernels will run whose needs are not known.
    pub fn all_core_features() -> Needs {
        Needs { wants_core_features: true, ..Needs::default() }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Need> {
        self.listed.iter().map(|(need, _)| need)
    }
}

impl FromStr for Needs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Needs> {
        let read = |line: &str| {
            let (need, words) = line.split_once('\t').unwrap_or((line, line));
            let need =
                Need::parse(need).with_context(|| format!("the runtime cannot provide {words}"))?;
            Ok((need, words.to_owned()))
        };
        Ok(Needs { listed: text.lines().map(read).collect::<Result<_>>()?, ..Needs::default() })
    }
}

impl Need {
    fn parse(text: &str) -> Option<Need> {
        Some(match text.split(' ').collect::<Vec<_>>()[..] {
            ["version", minor] => Need::Version { minor: minor.parse().ok()? },
            ["extension", name] => Need::Extension(CString::new(name).ok()?),
            ["feature", structure, index] => Need::Feature {
                structure: vk::StructureType::from_raw(structure.parse().ok()?),
                index: index.parse().ok()?,
            },
            ["property", name] => Need::Property(name.to_owned()),
            _ => return None,
        })
    }
}

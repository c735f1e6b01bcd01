//! A version with capabilities and extensions: what a module declares or needs.

use std::fmt;

use crate::{CapabilitySet, Extension, ExtensionSet, Version};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Triple {
    pub version: Version,
    pub capabilities: CapabilitySet,
    pub extensions: ExtensionSet,
}

impl Triple {
    /// With the capabilities that these imply, and the extensions that the version absorbed.
    pub fn closure(&self) -> Triple {
        Triple {
            version: self.version,
            capabilities: self.capabilities.closure(),
            extensions: self.extensions | Extension::absorbed_by(self.version),
        }
    }

    /// The higher version, and the members of both.
    pub fn union(&self, other: &Triple) -> Triple {
        Triple {
            version: self.version.max(other.version),
            capabilities: self.capabilities | other.capabilities,
            extensions: self.extensions | other.extensions,
        }
    }
}

/// As between the brackets of `#spirv.vce<…>`, with the names of the specification.
impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}, {:?}, {:?}", self.version, self.capabilities, self.extensions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Capability;

    #[test]
    fn the_closure_is_recursive_and_has_absorbed_extensions() {
        let capabilities = [Capability::named("GeometryPointSize").unwrap()].into_iter().collect();
        let triple = Triple { version: Version::V1_3, capabilities, ..Triple::default() }.closure();
        let names = format!("{:?}", triple.capabilities);
        assert_eq!(names, "[Matrix, Shader, Geometry, GeometryPointSize]");
        assert!(triple.extensions.contains(Extension::of("SPV_KHR_16bit_storage")));
        assert!(!triple.extensions.contains(Extension::of("SPV_KHR_8bit_storage")));
    }

    #[test]
    fn aliases_are_one_capability() {
        let name = Capability::named("StorageUniform16").unwrap().name();
        assert_eq!(name, "UniformAndStorageBuffer16BitAccess");
    }
}

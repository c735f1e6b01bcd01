//! Raises a module of SPIR-V 1.4 that declares a capability of 1.5, as Slang writes for a geometry
//! shader that sets its layer or viewport. Every device with such a capability takes 1.5.

use spvweld_binary::view::{self, View};
use spvweld_binary::{Object, Section};
use spvweld_spec::Version;
use spvweld_spec::spirv::Capability::{ShaderLayer, ShaderViewportIndex};

use super::Repairs;

/// The version that the code of an input may have been written for. The repair changes only the
/// header, so the link still has to rewrite such code for 1.5. That leaves other code as it is.
pub(crate) fn version_of_code(object: &Object) -> Version {
    match object.version() {
        Version::V1_5 if capabilities_of_1_5(object).next().is_some() => Version::V1_4,
        version => version,
    }
}

/// The offset of each declaration of a capability that no extension gives before SPIR-V 1.5.
fn capabilities_of_1_5(object: &Object) -> impl Iterator<Item = u32> {
    let declared = object.section(Section::Capabilities).filter_map(view::Capability::of);
    let later = declared.filter(|it| matches!(it.capability(), ShaderLayer | ShaderViewportIndex));
    later.map(|it| it.offset)
}

impl Repairs<'_> {
    pub(super) fn raise_version(&mut self) {
        let offsets: Vec<u32> = capabilities_of_1_5(self.object).collect();
        if self.version == Version::V1_4 && !offsets.is_empty() {
            self.version = Version::V1_5;
            self.warn(&offsets, "this capability needs SPIR-V 1.5", "raises the input from 1.4");
        }
    }
}

//! Extensions of SPIR-V.

use std::fmt;

use crate::grammar::generated::extensions::NAMES;
use crate::{ExtensionSet, Version};

/// An extension that the grammar has. They are ordered by name.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Extension(pub(crate) u16);

/// What each version took into the core, by the appendix "Changes" of the specification.
const ABSORBED: &[(Version, &[Extension])] = &[
    (
        Version::V1_3,
        &[
            Extension::of("SPV_KHR_16bit_storage"),
            Extension::of("SPV_KHR_device_group"),
            Extension::of("SPV_KHR_multiview"),
            Extension::of("SPV_KHR_shader_draw_parameters"),
            Extension::of("SPV_KHR_storage_buffer_storage_class"),
            Extension::of("SPV_KHR_variable_pointers"),
        ],
    ),
    (
        Version::V1_4,
        &[
            Extension::of("SPV_GOOGLE_decorate_string"),
            Extension::of("SPV_GOOGLE_hlsl_functionality1"),
            Extension::of("SPV_KHR_float_controls"),
            Extension::of("SPV_KHR_no_integer_wrap_decoration"),
        ],
    ),
    (
        Version::V1_5,
        &[
            Extension::of("SPV_EXT_descriptor_indexing"),
            Extension::of("SPV_EXT_physical_storage_buffer"),
            Extension::of("SPV_EXT_shader_viewport_index_layer"),
            Extension::of("SPV_KHR_8bit_storage"),
            Extension::of("SPV_KHR_physical_storage_buffer"),
            Extension::of("SPV_KHR_vulkan_memory_model"),
        ],
    ),
    (
        Version::V1_6,
        &[
            Extension::of("SPV_EXT_demote_to_helper_invocation"),
            Extension::of("SPV_KHR_integer_dot_product"),
            Extension::of("SPV_KHR_non_semantic_info"),
            Extension::of("SPV_KHR_terminate_invocation"),
        ],
    ),
];

/// Extensions whose own specification asks for more than SPIR-V 1.0.
const LEAST_VERSIONS: &[(Version, &[Extension])] = &[
    (
        Version::V1_3,
        &[
            Extension::of("SPV_KHR_vulkan_memory_model"),
            Extension::of("SPV_QCOM_cooperative_matrix_conversion"),
        ],
    ),
    (
        Version::V1_4,
        &[
            Extension::of("SPV_EXT_mesh_shader"),
            Extension::of("SPV_EXT_shader_invocation_reorder"),
            Extension::of("SPV_KHR_opacity_micromap"),
            Extension::of("SPV_KHR_workgroup_memory_explicit_layout"),
            Extension::of("SPV_NV_cluster_acceleration_structure"),
            Extension::of("SPV_NV_linear_swept_spheres"),
            Extension::of("SPV_NV_shader_invocation_reorder"),
            Extension::of("SPV_QCOM_image_processing"),
            Extension::of("SPV_QCOM_image_processing2"),
        ],
    ),
];

impl Extension {
    /// What allows `NoSignedWrap` and `NoUnsignedWrap` before SPIR-V 1.4.
    pub const NO_INTEGER_WRAP: Extension = Extension::of("SPV_KHR_no_integer_wrap_decoration");

    pub(crate) const COUNT: usize = NAMES.len();

    /// [`Extension::named`] for constants, where a wrong name fails the build.
    pub const fn of(name: &str) -> Extension {
        let mut index = 0;
        while !NAMES[index].eq_ignore_ascii_case(name) {
            index += 1;
        }
        Extension(index as u16)
    }

    /// The version that took this extension into the core.
    pub fn absorbed_in(self) -> Option<Version> {
        self.listed_in(ABSORBED)
    }

    /// All that `version` has in its core.
    pub(crate) fn absorbed_by(version: Version) -> ExtensionSet {
        let lists = ABSORBED.iter().filter(|(since, _)| *since <= version);
        lists.flat_map(|(_, list)| *list).copied().collect()
    }

    /// The first version whose modules may declare it.
    pub fn least_version(self) -> Version {
        self.listed_in(LEAST_VERSIONS).unwrap_or_default()
    }

    fn listed_in(self, lists: &[(Version, &[Extension])]) -> Option<Version> {
        lists.iter().find(|(_, list)| list.contains(&self)).map(|(version, _)| *version)
    }

    pub fn all() -> impl Iterator<Item = Extension> {
        (0..NAMES.len() as u16).map(Extension)
    }

    pub fn named(name: &str) -> Option<Extension> {
        NAMES.binary_search(&name).ok().map(|index| Extension(index as u16))
    }

    pub fn name(self) -> &'static str {
        NAMES[usize::from(self.0)]
    }
}

impl fmt::Display for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

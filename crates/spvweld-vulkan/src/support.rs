//! Whether a physical device meets some needs, and the logical device on which they are enabled.

use std::ffi::c_void;

use anyhow::{Result, bail};
use ash::vk;

use crate::needs::Need;
use crate::{Called, Needs};

/// Far more than the largest structure has, and as many as a need can number.
const MOST_MEMBERS: usize = 256;

/// Any structure of features, with room to spare. `VkPhysicalDeviceFeatures2` is laid out so too.
#[repr(C)]
struct Features {
    structure: vk::StructureType,
    next: *mut c_void,
    members: [vk::Bool32; MOST_MEMBERS],
}

/// The structures of a `pNext` chain. The first is `VkPhysicalDeviceFeatures2`.
struct Chain(Vec<Features>);

impl Chain {
    fn new() -> Chain {
        let mut chain = Chain(Vec::new());
        chain.members(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2);
        chain
    }

    /// The members of `structure`, which is added if the chain lacks it.
    fn members(&mut self, structure: vk::StructureType) -> &mut [vk::Bool32] {
        let index = self.0.iter().position(|it| it.structure == structure).unwrap_or_else(|| {
            let (next, members) = (std::ptr::null_mut(), [vk::FALSE; MOST_MEMBERS]);
            self.0.push(Features { structure, next, members });
            self.0.len() - 1
        });
        &mut self.0[index].members
    }

    /// Links the structures, and returns the first. It is good until the chain is next used.
    unsafe fn link(&mut self) -> *mut vk::PhysicalDeviceFeatures2<'static> {
        let first = self.0.as_mut_ptr();
        (1..self.0.len()).for_each(|index| (*first.add(index - 1)).next = first.add(index).cast());
        first.cast()
    }
}

/// A physical device of Vulkan 1.2 or later.
pub(crate) struct Candidate {
    pub(crate) instance: &'static ash::Instance,
    pub(crate) physical: vk::PhysicalDevice,
    pub(crate) minor: u32,
}

impl Candidate {
    /// Creates a logical device with `needs` enabled. The error names all that the device lacks.
    pub(crate) unsafe fn create_device(
        &self,
        needs: &Needs,
        queue_family: u32,
    ) -> Result<ash::Device> {
        let Candidate { instance, physical, minor } = *self;
        let mut supported = self.features(needs);
        let all = instance.enumerate_device_extension_properties(physical);
        let all = all.called("vkEnumerateDeviceExtensionProperties")?;
        let (mut enabled, mut extensions, mut lacking) = (Chain::new(), Vec::new(), Vec::new());
        for (need, words) in &needs.listed {
            let is_met = match *need {
                Need::Version { minor: wanted } => wanted <= minor,
                Need::Extension(ref name) => {
                    extensions.push(name.as_ptr());
                    all.iter().any(|it| it.extension_name_as_c_str() == Ok(name))
                }
                Need::Feature { structure, index } => {
                    enabled.members(structure)[usize::from(index)] = vk::TRUE;
                    supported.members(structure)[usize::from(index)] == vk::TRUE
                }
                Need::Property(ref name) => self.has_property(name),
            };
            lacking.extend((!is_met).then_some(words.as_str()));
        }
        if !lacking.is_empty() {
            bail!("it lacks {}", lacking.join("; "));
        }
        // `robustBufferAccess`, which keeps a kernel that indexes out of bounds within its buffers.
        enabled.0[0].members[0] = supported.0[0].members[0];
        let mut enabled = if needs.wants_core_features { supported } else { enabled };

        let queue = vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family);
        let queues = [queue.queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo { p_next: enabled.link().cast(), ..Default::default() };
        let info = info.queue_create_infos(&queues).enabled_extension_names(&extensions);
        instance.create_device(physical, &info, None).called("vkCreateDevice")
    }

    /// What the device has of the structures that `needs` is about. A driver passes over one that it
    /// does not know, which then stays false.
    unsafe fn features(&self, needs: &Needs) -> Chain {
        let mut chain = Chain::new();
        for need in needs.iter() {
            if let Need::Feature { structure, .. } = *need {
                chain.members(structure);
            }
        }
        if needs.wants_core_features {
            chain.members(vk::StructureType::PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
            chain.members(vk::StructureType::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
            if self.minor >= 3 {
                chain.members(vk::StructureType::PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
            }
        }
        (self.instance.fp_v1_1().get_physical_device_features2)(self.physical, chain.link());
        chain
    }

    unsafe fn has_property(&self, name: &str) -> bool {
        use vk::SubgroupFeatureFlags as Subgroup;
        let mut groups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
        let head = vk::PhysicalDeviceProperties2::default().push_next(&mut groups);
        self.instance
            .get_physical_device_properties2(self.physical, &mut head.push_next(&mut floats));
        let has = |flag| groups.supported_operations.contains(flag).into();
        let value: vk::Bool32 = match name {
            "VK_SUBGROUP_FEATURE_BASIC_BIT" => has(Subgroup::BASIC),
            "VK_SUBGROUP_FEATURE_VOTE_BIT" => has(Subgroup::VOTE),
            "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT" => has(Subgroup::ARITHMETIC),
            "VK_SUBGROUP_FEATURE_BALLOT_BIT" => has(Subgroup::BALLOT),
            "VK_SUBGROUP_FEATURE_SHUFFLE_BIT" => has(Subgroup::SHUFFLE),
            "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT" => has(Subgroup::SHUFFLE_RELATIVE),
            "VK_SUBGROUP_FEATURE_CLUSTERED_BIT" => has(Subgroup::CLUSTERED),
            "VK_SUBGROUP_FEATURE_QUAD_BIT" => has(Subgroup::QUAD),
            "VK_SUBGROUP_FEATURE_PARTITIONED_BIT_NV" => has(Subgroup::PARTITIONED_NV),
            "shaderSignedZeroInfNanPreserveFloat16" => {
                floats.shader_signed_zero_inf_nan_preserve_float16
            }
            "shaderSignedZeroInfNanPreserveFloat32" => {
                floats.shader_signed_zero_inf_nan_preserve_float32
            }
            "shaderSignedZeroInfNanPreserveFloat64" => {
                floats.shader_signed_zero_inf_nan_preserve_float64
            }
            "shaderDenormPreserveFloat16" => floats.shader_denorm_preserve_float16,
            "shaderDenormPreserveFloat32" => floats.shader_denorm_preserve_float32,
            "shaderDenormPreserveFloat64" => floats.shader_denorm_preserve_float64,
            "shaderDenormFlushToZeroFloat16" => floats.shader_denorm_flush_to_zero_float16,
            "shaderDenormFlushToZeroFloat32" => floats.shader_denorm_flush_to_zero_float32,
            "shaderDenormFlushToZeroFloat64" => floats.shader_denorm_flush_to_zero_float64,
            "shaderRoundingModeRTEFloat16" => floats.shader_rounding_mode_rte_float16,
            "shaderRoundingModeRTEFloat32" => floats.shader_rounding_mode_rte_float32,
            "shaderRoundingModeRTEFloat64" => floats.shader_rounding_mode_rte_float64,
            "shaderRoundingModeRTZFloat16" => floats.shader_rounding_mode_rtz_float16,
            "shaderRoundingModeRTZFloat32" => floats.shader_rounding_mode_rtz_float32,
            "shaderRoundingModeRTZFloat64" => floats.shader_rounding_mode_rtz_float64,
            _ => vk::FALSE,
        };
        value == vk::TRUE
    }
}

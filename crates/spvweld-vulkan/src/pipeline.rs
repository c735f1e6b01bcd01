//! Compiles an entry point for a device.

use std::ffi::CStr;

use anyhow::Result;
use ash::vk;

use crate::{Binding, Called, Device, Owned};

/// Every device has at least this room for push constants.
const PUSH_CONSTANT_BYTES: u32 = 128;

/// A compute entry point of a SPIR-V binary.
pub struct Shader<'a> {
    pub code: &'a [u32],
    pub entry_point: &'a CStr,
    /// Values for 32-bit specialization constants, each after its id.
    pub specializations: &'a [[u32; 2]],
}

pub struct Pipeline {
    pub(crate) pipeline: Owned<vk::Pipeline>,
    pub(crate) layout: Owned<vk::PipelineLayout>,
    /// One for each set up to the last that is bound.
    pub(crate) set_layouts: Vec<Owned<vk::DescriptorSetLayout>>,
}

impl Device {
    /// Compiles `shader` for dispatches with the sets, numbers and kinds of `bindings`.
    ///
    /// # Safety
    /// A driver trusts its input. The shader has to be valid for this device, and may use no other
    /// resources than `bindings`.
    pub unsafe fn compile(&self, shader: &Shader<'_>, bindings: &[Binding]) -> Result<Pipeline> {
        let api = self.api();
        let set_layouts = self.set_layouts(bindings)?;
        let handles: Vec<_> = set_layouts.iter().map(|it| it.handle).collect();
        let range = vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE);
        let ranges = [range.size(PUSH_CONSTANT_BYTES)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&handles);
        let layout = api.create_pipeline_layout(&info.push_constant_ranges(&ranges), None);
        let layout = layout.called("vkCreatePipelineLayout")?;
        let layout = self.own(layout, ash::Device::destroy_pipeline_layout);

        let info = vk::ShaderModuleCreateInfo::default().code(shader.code);
        let module = api.create_shader_module(&info, None).called("vkCreateShaderModule")?;
        let module = self.own(module, ash::Device::destroy_shader_module);
        let entries = (0..).zip(shader.specializations).map(|(index, &[constant_id, _])| {
            vk::SpecializationMapEntry { constant_id, offset: index * 8 + 4, size: 4 }
        });
        let entries: Vec<_> = entries.collect();
        let specialization = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::cast_slice(shader.specializations));
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module.handle)
            .name(shader.entry_point)
            .specialization_info(&specialization);
        let infos = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout.handle)];
        let pipelines = api.create_compute_pipelines(vk::PipelineCache::null(), &infos, None);
        let pipelines = pipelines.map_err(|(_, code)| code).called("vkCreateComputePipelines")?;
        let pipeline = self.own(pipelines[0], ash::Device::destroy_pipeline);
        Ok(Pipeline { pipeline, layout, set_layouts })
    }

    unsafe fn set_layouts(
        &self,
        bindings: &[Binding],
    ) -> Result<Vec<Owned<vk::DescriptorSetLayout>>> {
        let limits = &self.0.limits;
        let sets = bindings.iter().map(|it| u64::from(it.set) + 1).max().unwrap_or(0);
        let most = limits.max_bound_descriptor_sets;
        self.check_limit("the number of descriptor sets", sets, "maxBoundDescriptorSets", most)?;
        for (is_uniform, limit, most) in [
            (
                false,
                "maxPerStageDescriptorStorageBuffers",
                limits.max_per_stage_descriptor_storage_buffers,
            ),
            (
                true,
                "maxPerStageDescriptorUniformBuffers",
                limits.max_per_stage_descriptor_uniform_buffers,
            ),
        ] {
            let count = bindings.iter().filter(|it| it.is_uniform == is_uniform).count();
            self.check_limit("the number of buffers", count as u64, limit, most)?;
        }
        let layout = |set: u32| {
            let entries = bindings.iter().filter(|it| it.set == set).map(|it| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(it.binding)
                    .descriptor_type(it.descriptor_type())
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::COMPUTE)
            });
            let entries: Vec<_> = entries.collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
            let layout = self.api().create_descriptor_set_layout(&info, None);
            let layout = layout.called("vkCreateDescriptorSetLayout")?;
            Ok(self.own(layout, ash::Device::destroy_descriptor_set_layout))
        };
        (0..sets as u32).map(layout).collect()
    }
}

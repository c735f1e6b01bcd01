//! Runs a pipeline once, and waits for it.

use std::time::Duration;

use anyhow::Result;
use ash::vk;

use crate::buffers::Buffers;
use crate::{Binding, Called, Device, Owned, Pipeline};

pub struct Dispatch<'a> {
    pub workgroups: [u32; 3],
    pub bindings: &'a [Binding],
    /// At most 32 words.
    pub push_constants: &'a [u32],
    pub timeout: Option<Duration>,
}

impl Pipeline {
    pub(crate) fn device(&self) -> &Device {
        &self.pipeline.device
    }

    /// Runs the kernel. Afterwards the memory of the bindings holds what it wrote.
    ///
    /// # Safety
    /// The bindings have to be those that the pipeline was compiled for, but for their memory.
    /// That has to be readable, and writable where the kernel writes, and no other thread may write it.
    pub unsafe fn run(&self, dispatch: &Dispatch<'_>) -> Result<()> {
        let device = self.device();
        let most = device.0.limits.max_compute_work_group_count;
        for ((axis, count), most) in "xyz".chars().zip(dispatch.workgroups).zip(most) {
            let what = format!("the number of workgroups in {axis}");
            device.check_limit(&what, count.into(), "maxComputeWorkGroupCount", most)?;
        }
        let buffers = Buffers::upload(device, dispatch.bindings)?;
        let (descriptor_pool, sets) = self.descriptor_sets(&buffers, dispatch.bindings.len())?;
        let (command_pool, commands) = self.record(dispatch, &sets)?;

        let api = device.api();
        let done = api.create_fence(&Default::default(), None).called("vkCreateFence")?;
        let done = device.own(done, ash::Device::destroy_fence);
        let submission = vk::SubmitInfo::default().command_buffers(&commands);
        let queue = device.0.queue.lock().expect("no holder panics");
        api.queue_submit(*queue, &[submission], done.handle).called("vkQueueSubmit")?;
        drop(queue);
        let timeout = dispatch.timeout.map_or(u64::MAX, |it| it.as_nanos() as u64);
        if let Err(error) =
            api.wait_for_fences(&[done.handle], true, timeout).called("vkWaitForFences")
        {
            // The kernel may still be running, so nothing that it uses can be destroyed.
            std::mem::forget((buffers, descriptor_pool, command_pool, done));
            return Err(error);
        }
        buffers.download()
    }

    unsafe fn descriptor_sets(
        &self,
        buffers: &Buffers<'_>,
        count: usize,
    ) -> Result<(Owned<vk::DescriptorPool>, Vec<vk::DescriptorSet>)> {
        let api = self.device().api();
        let layouts: Vec<_> = self.set_layouts.iter().map(|it| it.handle).collect();
        let sizes = [vk::DescriptorType::STORAGE_BUFFER, vk::DescriptorType::UNIFORM_BUFFER]
            .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: count.max(1) as u32 });
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len().max(1) as u32);
        let pool = api.create_descriptor_pool(&info.pool_sizes(&sizes), None);
        let pool = pool.called("vkCreateDescriptorPool")?;
        let pool = self.device().own(pool, ash::Device::destroy_descriptor_pool);
        if layouts.is_empty() {
            return Ok((pool, Vec::new()));
        }
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.handle);
        let sets = api.allocate_descriptor_sets(&info.set_layouts(&layouts));
        let sets = sets.called("vkAllocateDescriptorSets")?;
        for (binding, buffer) in buffers.descriptors() {
            let write = vk::WriteDescriptorSet::default()
                .dst_set(sets[binding.set as usize])
                .dst_binding(binding.binding)
                .descriptor_type(binding.descriptor_type())
                .buffer_info(std::slice::from_ref(&buffer));
            api.update_descriptor_sets(&[write], &[]);
        }
        Ok((pool, sets))
    }

    unsafe fn record(
        &self,
        dispatch: &Dispatch<'_>,
        sets: &[vk::DescriptorSet],
    ) -> Result<(Owned<vk::CommandPool>, [vk::CommandBuffer; 1])> {
        let (device, layout) = (self.device(), self.layout.handle);
        let api = device.api();
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.0.queue_family);
        let pool = api.create_command_pool(&info, None).called("vkCreateCommandPool")?;
        let pool = device.own(pool, ash::Device::destroy_command_pool);
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool.handle);
        let commands = api.allocate_command_buffers(&info.command_buffer_count(1));
        let commands = commands.called("vkAllocateCommandBuffers")?[0];
        api.begin_command_buffer(commands, &Default::default()).called("vkBeginCommandBuffer")?;
        let compute = vk::PipelineBindPoint::COMPUTE;
        api.cmd_bind_pipeline(commands, compute, self.pipeline.handle);
        if !sets.is_empty() {
            api.cmd_bind_descriptor_sets(commands, compute, layout, 0, sets, &[]);
        }
        if !dispatch.push_constants.is_empty() {
            let bytes = bytemuck::cast_slice(dispatch.push_constants);
            api.cmd_push_constants(commands, layout, vk::ShaderStageFlags::COMPUTE, 0, bytes);
        }
        let [x, y, z] = dispatch.workgroups;
        api.cmd_dispatch(commands, x, y, z);
        // A fence alone does not make the kernel's writes visible to the host.
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (from, to) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
        api.cmd_pipeline_barrier(commands, from, to, Default::default(), &[barrier], &[], &[]);
        api.end_command_buffer(commands).called("vkEndCommandBuffer")?;
        Ok((pool, [commands]))
    }
}

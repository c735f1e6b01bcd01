//! Runs a compute entry point on lavapipe, Mesa's Vulkan driver for the CPU.
//!
//! A driver trusts its input, so give it only what spirv-val has passed.

#![allow(unsafe_code, reason = "Vulkan is a C API")]

use std::ffi::CString;
use std::io::Cursor;
use std::sync::{LazyLock, Mutex};

use anyhow::{Context, Result};
use ash::vk;

const TIMEOUT_NANOSECONDS: u64 = 120_000_000_000;

/// One dispatch of a kernel whose storage buffers are in descriptor set 0.
pub struct Dispatch<'a> {
    pub binary: &'a [u8],
    pub entry_point: &'a str,
    pub workgroups: [u32; 3],
    pub push_constants: &'a [u32],
    /// Values for 32-bit specialization constants, each after its id.
    pub specializations: &'a [[u32; 2]],
}

impl<'a> Dispatch<'a> {
    /// One workgroup, with no constants.
    pub fn new(binary: &'a [u8], entry_point: &'a str) -> Dispatch<'a> {
        let workgroups = [1, 1, 1];
        Dispatch { binary, entry_point, workgroups, push_constants: &[], specializations: &[] }
    }

    /// Binds each of `buffers` at its index, and returns what they hold afterwards.
    ///
    /// # Panics
    /// If lavapipe is missing, or refuses the kernel.
    #[track_caller]
    pub fn run(&self, buffers: &[Vec<u32>]) -> Vec<Vec<u32>> {
        static DRIVER: LazyLock<Driver> = LazyLock::new(|| {
            // SAFETY: the system's Vulkan loader is a well-behaved library.
            let driver = unsafe { Driver::open() };
            driver.expect("lavapipe is installed (mesa-vulkan-drivers and libvulkan1)")
        });
        // SAFETY: every handle is made, used and destroyed within the call, on one device.
        unsafe { DRIVER.run(self, buffers) }.expect("lavapipe runs the kernel")
    }
}

struct Driver {
    device: ash::Device,
    queue: Mutex<vk::Queue>,
    /// Keeps the library loaded.
    _entry: ash::Entry,
}

/// lavapipe has one queue family, which computes, and one memory type, which the host sees.
const QUEUE_FAMILY: u32 = 0;
const MEMORY_TYPE: u32 = 0;

struct Buffer {
    handle: vk::Buffer,
    memory: vk::DeviceMemory,
    words: *mut [u32],
}

struct Pipeline {
    handle: vk::Pipeline,
    layout: vk::PipelineLayout,
    set_layout: vk::DescriptorSetLayout,
}

#[allow(unsafe_op_in_unsafe_fn, reason = "nearly every line is a call of Vulkan")]
impl Driver {
    /// Opens the device with every core feature that it has.
    unsafe fn open() -> Result<Driver> {
        let entry = ash::Entry::load()?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = entry.create_instance(&info, None)?;
        let is_lavapipe = |&device: &vk::PhysicalDevice| {
            let properties = instance.get_physical_device_properties(device);
            properties.device_name_as_c_str().is_ok_and(|it| it.to_bytes().starts_with(b"llvmpipe"))
        };
        let physical = instance.enumerate_physical_devices()?.into_iter().find(is_lavapipe);
        let physical = physical.context("no Vulkan device is lavapipe")?;
        let mut features_11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut features_12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut features_13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut features = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut features_11)
            .push_next(&mut features_12)
            .push_next(&mut features_13);
        instance.get_physical_device_features2(physical, &mut features);
        let queue = vk::DeviceQueueCreateInfo::default().queue_family_index(QUEUE_FAMILY);
        let queues = [queue.queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = instance.create_device(physical, &info.push_next(&mut features), None)?;
        let queue = Mutex::new(device.get_device_queue(QUEUE_FAMILY, 0));
        Ok(Driver { device, queue, _entry: entry })
    }

    unsafe fn run(&self, dispatch: &Dispatch, contents: &[Vec<u32>]) -> Result<Vec<Vec<u32>>> {
        let device = &self.device;
        let buffers =
            contents.iter().map(|words| self.buffer(words)).collect::<Result<Vec<_>>>()?;
        let pipeline = self.pipeline(dispatch, buffers.len() as u32)?;
        let size = vk::DescriptorPoolSize::default().ty(vk::DescriptorType::STORAGE_BUFFER);
        let sizes = [size.descriptor_count(buffers.len() as u32)];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = device.create_descriptor_pool(&info, None)?;
        self.submit(dispatch, &pipeline, self.descriptor_set(pool, &pipeline, &buffers)?)?;

        let results = buffers.iter().map(|buffer| (*buffer.words).to_vec()).collect();
        device.destroy_descriptor_pool(pool, None);
        device.destroy_pipeline(pipeline.handle, None);
        device.destroy_pipeline_layout(pipeline.layout, None);
        device.destroy_descriptor_set_layout(pipeline.set_layout, None);
        for buffer in buffers {
            device.destroy_buffer(buffer.handle, None);
            device.free_memory(buffer.memory, None);
        }
        Ok(results)
    }

    unsafe fn buffer(&self, contents: &[u32]) -> Result<Buffer> {
        let device = &self.device;
        let info = vk::BufferCreateInfo::default().usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        let handle = device.create_buffer(&info.size(size_of_val(contents) as u64), None)?;
        let size = device.get_buffer_memory_requirements(handle).size;
        let info = vk::MemoryAllocateInfo::default().memory_type_index(MEMORY_TYPE);
        let memory = device.allocate_memory(&info.allocation_size(size), None)?;
        device.bind_buffer_memory(handle, memory, 0)?;
        let start = device.map_memory(memory, 0, size, vk::MemoryMapFlags::empty())?;
        let words = std::ptr::slice_from_raw_parts_mut(start.cast::<u32>(), contents.len());
        (*words).copy_from_slice(contents);
        Ok(Buffer { handle, memory, words })
    }

    unsafe fn pipeline(&self, dispatch: &Dispatch, buffer_count: u32) -> Result<Pipeline> {
        let device = &self.device;
        let binding = vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::COMPUTE);
        let bindings: Vec<_> = (0..buffer_count).map(|index| binding.binding(index)).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let set_layouts = [device.create_descriptor_set_layout(&info, None)?];
        let range = vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE);
        let ranges = [range.size(128)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
        let layout = device.create_pipeline_layout(&info.push_constant_ranges(&ranges), None)?;

        let entries = (0..).zip(dispatch.specializations).map(|(index, &[constant_id, _])| {
            vk::SpecializationMapEntry { constant_id, offset: index * 8 + 4, size: 4 }
        });
        let entries: Vec<_> = entries.collect();
        let specialization = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::cast_slice(dispatch.specializations));
        let code = ash::util::read_spv(&mut Cursor::new(dispatch.binary))?;
        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        let module = device.create_shader_module(&info, None)?;
        let name = CString::new(dispatch.entry_point)?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(&name)
            .specialization_info(&specialization);
        let infos = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)];
        let handles = device.create_compute_pipelines(vk::PipelineCache::null(), &infos, None);
        device.destroy_shader_module(module, None);
        let handle = handles.map_err(|(_, error)| error)?[0];
        Ok(Pipeline { handle, layout, set_layout: set_layouts[0] })
    }

    unsafe fn descriptor_set(
        &self,
        pool: vk::DescriptorPool,
        pipeline: &Pipeline,
        buffers: &[Buffer],
    ) -> Result<vk::DescriptorSet> {
        let layouts = [pipeline.set_layout];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool);
        let set = self.device.allocate_descriptor_sets(&info.set_layouts(&layouts))?[0];
        for (binding, buffer) in (0..).zip(buffers) {
            let whole = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
            let infos = [whole.buffer(buffer.handle)];
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(binding)
                .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
                .buffer_info(&infos);
            self.device.update_descriptor_sets(&[write], &[]);
        }
        Ok(set)
    }

    /// Records the dispatch, runs it and waits for it.
    unsafe fn submit(
        &self,
        dispatch: &Dispatch,
        pipeline: &Pipeline,
        set: vk::DescriptorSet,
    ) -> Result<()> {
        let device = &self.device;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(QUEUE_FAMILY);
        let pool = device.create_command_pool(&info, None)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
        let commands = device.allocate_command_buffers(&info.command_buffer_count(1))?[0];
        let compute = vk::PipelineBindPoint::COMPUTE;
        device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
        device.cmd_bind_pipeline(commands, compute, pipeline.handle);
        device.cmd_bind_descriptor_sets(commands, compute, pipeline.layout, 0, &[set], &[]);
        if !dispatch.push_constants.is_empty() {
            let bytes = bytemuck::cast_slice(dispatch.push_constants);
            let stage = vk::ShaderStageFlags::COMPUTE;
            device.cmd_push_constants(commands, pipeline.layout, stage, 0, bytes);
        }
        let [x, y, z] = dispatch.workgroups;
        device.cmd_dispatch(commands, x, y, z);
        device.end_command_buffer(commands)?;

        let done = device.create_fence(&vk::FenceCreateInfo::default(), None)?;
        let all_commands = [commands];
        let submission = vk::SubmitInfo::default().command_buffers(&all_commands);
        device.queue_submit(*self.queue.lock().expect("no holder panics"), &[submission], done)?;
        device.wait_for_fences(&[done], true, TIMEOUT_NANOSECONDS)?;
        device.destroy_fence(done, None);
        device.destroy_command_pool(pool, None);
        Ok(())
    }
}

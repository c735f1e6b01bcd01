//! The copies on the device of the host's memory.
//!
//! Bindings whose memory overlaps share one buffer, so that a kernel reads through one what it wrote
//! through another. A descriptor can only start at a multiple of the device's alignment, so a
//! binding at another distance gets a copy of its own. That is right as long as the kernel leaves
//! the bytes alone that are in both copies, and an error if it does not.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use ash::vk;

use crate::{Called, Device, Owned};

/// Memory of the host, and the descriptor that a kernel knows it by.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Binding {
    pub data: *mut u8,
    /// In bytes.
    pub size: u64,
    pub set: u32,
    pub binding: u32,
    /// Whether it is a uniform buffer, and not a storage buffer.
    pub is_uniform: bool,
}

impl Binding {
    pub(crate) fn descriptor_type(&self) -> vk::DescriptorType {
        match self.is_uniform {
            true => vk::DescriptorType::UNIFORM_BUFFER,
            false => vk::DescriptorType::STORAGE_BUFFER,
        }
    }

    fn addresses(&self) -> Range<usize> {
        self.data.addr()..self.data.addr() + self.size as usize
    }
}

/// A range of the host's addresses that has one buffer.
#[derive(Debug, PartialEq)]
struct Region {
    addresses: Range<usize>,
    /// The indices of its bindings. The first starts where the region does.
    bindings: Vec<usize>,
}

/// Groups the `ranges` that overlap and start a multiple of `alignment` apart.
fn regions(ranges: &[Range<usize>], alignment: usize) -> Vec<Region> {
    let mut order: Vec<_> = (0..ranges.len()).collect();
    order.sort_by_key(|&index| ranges[index].start);
    let mut regions: Vec<Region> = Vec::new();
    for index in order {
        let Range { start, end } = ranges[index];
        let takes_it = |it: &&mut Region| {
            start < it.addresses.end && (start - it.addresses.start).is_multiple_of(alignment)
        };
        match regions.iter_mut().find(takes_it) {
            Some(region) => {
                region.addresses.end = region.addresses.end.max(end);
                region.bindings.push(index);
            }
            None => regions.push(Region { addresses: start..end, bindings: vec![index] }),
        }
    }
    regions
}

/// A kernel reaches narrow elements through whole words, and Vulkan has no empty buffer.
fn padded(size: u64) -> u64 {
    size.max(1).next_multiple_of(4)
}

struct Buffer {
    region: Region,
    host: *mut u8,
    mapped: *mut u8,
    buffer: Owned<vk::Buffer>,
    _memory: Owned<vk::DeviceMemory>,
}

impl Buffer {
    /// Whether the device's copy differs from the host's memory at `addresses`.
    unsafe fn has_changed(&self, addresses: Range<usize>) -> bool {
        let offset = addresses.start - self.region.addresses.start;
        let bytes = |start: *mut u8| std::slice::from_raw_parts(start.add(offset), addresses.len());
        !addresses.is_empty() && bytes(self.mapped) != bytes(self.host)
    }
}

/// The buffers of one dispatch.
pub(crate) struct Buffers<'a> {
    bindings: &'a [Binding],
    buffers: Vec<Buffer>,
}

impl<'a> Buffers<'a> {
    /// Copies the memory of `bindings` to `device`.
    pub(crate) unsafe fn upload(device: &Device, bindings: &'a [Binding]) -> Result<Buffers<'a>> {
        let limits = &device.0.limits;
        let mut alignment = limits.min_storage_buffer_offset_alignment.max(4);
        for it in bindings {
            let (limit, most) = match it.is_uniform {
                true => ("maxUniformBufferRange", limits.max_uniform_buffer_range),
                false => ("maxStorageBufferRange", limits.max_storage_buffer_range),
            };
            device.check_limit(
                &format!("the size of binding {}", it.binding),
                it.size,
                limit,
                most,
            )?;
            if it.is_uniform {
                alignment = alignment.max(limits.min_uniform_buffer_offset_alignment);
            }
        }
        let ranges: Vec<_> = bindings.iter().map(Binding::addresses).collect();
        let upload = |region: Region| device.upload(bindings[region.bindings[0]].data, region);
        let buffers = regions(&ranges, alignment as usize).into_iter().map(upload);
        Ok(Buffers { bindings, buffers: buffers.collect::<Result<_>>()? })
    }

    /// Each binding, with its part of a buffer.
    pub(crate) fn descriptors(&self) -> impl Iterator<Item = (&Binding, vk::DescriptorBufferInfo)> {
        self.buffers.iter().flat_map(move |it| {
            it.region.bindings.iter().map(move |&index| {
                let binding = &self.bindings[index];
                let offset = (binding.data.addr() - it.region.addresses.start) as u64;
                let (buffer, range) = (it.buffer.handle, padded(binding.size));
                (binding, vk::DescriptorBufferInfo { buffer, offset, range })
            })
        })
    }

    /// Copies back what the kernel changed. Other memory is not written, since it may be constant.
    pub(crate) unsafe fn download(self) -> Result<()> {
        for (index, later) in self.buffers.iter().enumerate() {
            for earlier in &self.buffers[..index] {
                let [first, second] = [earlier, later].map(|it| &it.region.addresses);
                let shared = second.start..first.end.min(second.end);
                if !shared.is_empty()
                    && (earlier.has_changed(shared.clone()) || later.has_changed(shared))
                {
                    let [one, other] =
                        [earlier, later].map(|it| self.bindings[it.region.bindings[0]].binding);
                    bail!(
                        "the kernel wrote memory that bindings {one} and {other} share, but they start \
                         {} bytes apart, which is no multiple of the device's \
                         minStorageBufferOffsetAlignment",
                        second.start - first.start
                    );
                }
            }
        }
        // The bytes that two copies share are unchanged in both, so the order does not matter.
        for it in self.buffers.iter().filter(|it| it.has_changed(it.region.addresses.clone())) {
            it.host.copy_from_nonoverlapping(it.mapped, it.region.addresses.len());
        }
        Ok(())
    }
}

impl Device {
    unsafe fn upload(&self, host: *mut u8, region: Region) -> Result<Buffer> {
        let (api, length) = (self.api(), region.addresses.len());
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::UNIFORM_BUFFER;
        let info = vk::BufferCreateInfo::default().usage(usage).size(padded(length as u64));
        let buffer = api.create_buffer(&info, None).called("vkCreateBuffer")?;
        let buffer = self.own(buffer, ash::Device::destroy_buffer);
        let needed = api.get_buffer_memory_requirements(buffer.handle);
        let info = vk::MemoryAllocateInfo::default()
            .memory_type_index(self.memory_type(needed.memory_type_bits)?)
            .allocation_size(needed.size);
        let memory = api.allocate_memory(&info, None).called("vkAllocateMemory")?;
        let memory = self.own(memory, ash::Device::free_memory);
        api.bind_buffer_memory(buffer.handle, memory.handle, 0).called("vkBindBufferMemory")?;
        let mapped = api.map_memory(memory.handle, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty());
        let mapped = mapped.called("vkMapMemory")?.cast::<u8>();
        mapped.copy_from_nonoverlapping(host, length);
        mapped.add(length).write_bytes(0, padded(length as u64) as usize - length);
        Ok(Buffer { region, host, mapped, buffer, _memory: memory })
    }

    /// One of the `allowed` types that the host sees. Reading back is slow unless it is cached.
    fn memory_type(&self, allowed: u32) -> Result<u32> {
        use vk::MemoryPropertyFlags as Flags;
        let find = |wanted: Flags| {
            let mut types = (0..).zip(self.0.memory.memory_types_as_slice());
            types
                .find(|(index, it)| allowed >> index & 1 == 1 && it.property_flags.contains(wanted))
        };
        let visible = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let found = find(visible | Flags::HOST_CACHED).or_else(|| find(visible));
        Ok(found.context("the device has no memory that the host can map")?.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_share_a_region_if_they_overlap_at_an_aligned_distance() {
        let region =
            |addresses, bindings: &[usize]| Region { addresses, bindings: bindings.into() };
        assert_eq!(
            regions(&[132..200, 100..140, 104..120, 200..208, 100..140, 300..300], 16),
            [
                region(100..200, &[1, 4, 0]),
                region(104..120, &[2]),
                region(200..208, &[3]),
                region(300..300, &[5])
            ]
        );
    }
}

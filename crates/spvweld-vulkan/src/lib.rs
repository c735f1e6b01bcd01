//! Runs compute kernels on a Vulkan device.
//!
//! As a shared library, it has the one function that `--convert-gpu-launch-to-vulkan-launch` calls,
//! [`spvweld_vulkan_launch`]. As a Rust library, it has the [`Device`] under that function. It
//! does not read SPIR-V: the caller says what a kernel binds and needs.
//!
//! A dispatch is synchronous. It copies its buffers to the device, and copies back what changed.

#![allow(unsafe_code, unsafe_op_in_unsafe_fn, reason = "nearly every line is a call of Vulkan")]

mod buffers;
mod device;
mod dispatch;
mod launch;
mod needs;
mod pipeline;
mod support;

pub use buffers::Binding;
pub use device::Device;
pub use dispatch::Dispatch;
pub use launch::{Kernel, spvweld_vulkan_launch};
pub use needs::Needs;
pub use pipeline::{Pipeline, Shader};

/// Names the Vulkan command in the error of a failed call.
trait Called<T> {
    fn called(self, command: &str) -> anyhow::Result<T>;
}

impl<T> Called<T> for ash::prelude::VkResult<T> {
    fn called(self, command: &str) -> anyhow::Result<T> {
        self.map_err(|code| anyhow::anyhow!("{command} failed with VK_{code:?}"))
    }
}

/// A Vulkan object that is destroyed when it is dropped.
struct Owned<T: Copy> {
    handle: T,
    device: Device,
    destroy: unsafe fn(&ash::Device, T, Option<&ash::vk::AllocationCallbacks<'_>>),
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `Device::own` was given the object with its own destructor, and no command that
        // uses it outlives a dispatch.
        unsafe { (self.destroy)(self.device.api(), self.handle, None) }
    }
}

//! Runs a compute entry point on lavapipe, Mesa's Vulkan driver for the CPU.
//!
//! A driver trusts its input, so give it only what spirv-val has passed.

#![allow(unsafe_code, reason = "a driver trusts its input")]

use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::sync::LazyLock;
use std::time::Duration;

use spvweld_vulkan::{Binding, Device, Needs, Shader};

const TIMEOUT: Duration = Duration::from_secs(120);

/// A part of the name of lavapipe's device.
pub(crate) const DEVICE_NAME: &str = "llvmpipe";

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
        static DEVICE: LazyLock<Device> = LazyLock::new(|| {
            let device = Device::open(DEVICE_NAME, &Needs::all_core_features());
            device.expect("lavapipe is installed (mesa-vulkan-drivers and libvulkan1)")
        });
        let mut results = buffers.to_vec();
        let bind = |(binding, words): (u32, &mut Vec<u32>)| {
            let (size, data) = (size_of_val(&words[..]) as u64, words.as_mut_ptr().cast());
            Binding { data, size, set: 0, binding, is_uniform: false }
        };
        let bindings: Vec<_> = (0..).zip(&mut results).map(bind).collect();
        let shader = Shader {
            code: &words_of(self.binary),
            entry_point: &CString::new(self.entry_point).expect("the name has no NUL"),
            specializations: self.specializations,
        };
        let dispatch = spvweld_vulkan::Dispatch {
            workgroups: self.workgroups,
            bindings: &bindings,
            push_constants: self.push_constants,
            timeout: Some(TIMEOUT),
        };
        // SAFETY: the caller has validated the binary, and each binding is a vector of `results`.
        unsafe {
            let pipeline = DEVICE.compile(&shader, &bindings).expect("lavapipe takes the kernel");
            // After a timeout the kernel still runs, so the panic must not destroy the pipeline.
            let pipeline = ManuallyDrop::new(pipeline);
            pipeline.run(&dispatch).expect("lavapipe runs the kernel");
            drop(ManuallyDrop::into_inner(pipeline));
        }
        results
    }
}

/// The words of a binary of either byte order.
fn words_of(binary: &[u8]) -> Vec<u32> {
    let read = if binary.first() == Some(&7) { u32::from_be_bytes } else { u32::from_le_bytes };
    binary.as_chunks().0.iter().copied().map(read).collect()
}

//! Runs a kernel on PoCL, an OpenCL driver for the CPU.
//!
//! `OPENCL_DYLIB_PATH` names the OpenCL loader that knows of PoCL, as `.ci/run` sets it. A driver
//! trusts its input, so give it only what spirv-val has passed.

#![allow(unsafe_code, reason = "OpenCL is a C API")]

use std::ptr::null_mut;
use std::sync::Mutex;

use anyhow::{Context as _, Result, anyhow};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

/// An argument that the host hands to a kernel by value.
pub enum Scalar {
    Byte(u8),
    Short(u16),
}

/// One launch of a kernel with 64-bit addresses, in one dimension.
pub struct Launch<'a> {
    pub binary: &'a [u8],
    pub entry_point: &'a str,
    pub workgroups: usize,
    pub workgroup_size: usize,
}

impl Launch<'_> {
    /// Passes the `scalars` and then the `buffers`, and returns what those hold afterwards.
    ///
    /// # Panics
    /// If PoCL is missing, or refuses the kernel.
    #[track_caller]
    pub fn run(&self, scalars: &[Scalar], buffers: &[Vec<u32>]) -> Vec<Vec<u32>> {
        // The tests share the driver's compiler and its cache, so they take turns.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let turn = ONE_AT_A_TIME.lock();
        let outcome = self.try_run(scalars, buffers);
        drop(turn);
        outcome.expect("PoCL runs the kernel; .ci/run shows how to install it")
    }

    fn try_run(&self, scalars: &[Scalar], contents: &[Vec<u32>]) -> Result<Vec<Vec<u32>>> {
        let mut platforms = get_platforms()?.into_iter();
        let pocl = platforms.find(|it| it.name().is_ok_and(|it| it.starts_with("Portable")));
        let devices =
            pocl.context("no OpenCL platform is PoCL")?.get_devices(CL_DEVICE_TYPE_CPU)?;
        let context = Context::from_device(&Device::new(*devices.first().context("no CPU")?))?;
        let queue = CommandQueue::create_default(&context, 0)?;
        let mut program = Program::create_from_il(&context, self.binary)?;
        if let Err(error) = program.build(context.devices(), "") {
            return Err(anyhow!("{error}: {}", program.get_build_log(context.devices()[0])?));
        }
        let kernel = Kernel::create(&program, self.entry_point)?;
        let (mut launch, mut buffers) = (ExecuteKernel::new(&kernel), Vec::new());
        // SAFETY: no buffer uses the host's memory, each transfer blocks and is of the buffer's own
        // length, and the driver compares the size of each argument with its parameter's.
        unsafe {
            for scalar in scalars {
                match scalar {
                    Scalar::Byte(byte) => launch.set_arg(byte),
                    Scalar::Short(short) => launch.set_arg(short),
                };
            }
            for words in contents {
                let mut buffer =
                    Buffer::create(&context, CL_MEM_READ_WRITE, words.len(), null_mut())?;
                queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, words, &[])?;
                launch.set_arg(&buffer);
                buffers.push((buffer, words.clone()));
            }
            launch.set_global_work_size(self.workgroups * self.workgroup_size);
            launch.set_local_work_size(self.workgroup_size).enqueue_nd_range(&queue)?.wait()?;
            for (buffer, words) in &mut buffers {
                queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, words, &[])?;
            }
        }
        Ok(buffers.into_iter().map(|(_, words)| words).collect())
    }
}

//! The function that lowered host programs call. `spvweld-llvm` writes the other side of it.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char};
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::Result;

use crate::{Binding, Device, Dispatch, Needs, Pipeline, Shader};

/// Only a device whose name contains the value of this variable is used.
const DEVICE_VARIABLE: &str = "SPVWELD_VULKAN_DEVICE";

/// A kernel, as a host program embeds it.
#[repr(C)]
pub struct Kernel {
    pub code: *const u32,
    pub word_count: u64,
    pub entry_point: *const c_char,
    /// The text of its [`Needs`].
    pub needs: *const c_char,
    pub workgroup_size: [u32; 3],
}

/// The devices and pipelines of earlier launches.
#[derive(Default)]
struct Cache {
    devices: Vec<Device>,
    /// The key is the code and the entry point. An address would not do, since a JIT reuses those.
    pipelines: HashMap<(Vec<u32>, CString), Arc<Pipeline>>,
}

/// Runs `x` by `y` by `z` workgroups of `kernel`, and waits for them. If that fails, it says why on
/// standard error and ends the process with status 1.
///
/// # Safety
/// `kernel` and the `binding_count` `bindings` have to point to what their types say, and to meet
/// the conditions of [`Device::compile`] and [`Pipeline::run`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvweld_vulkan_launch(
    kernel: &Kernel,
    x: u32,
    y: u32,
    z: u32,
    bindings: *const Binding,
    binding_count: u32,
) {
    static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
    let bindings = std::slice::from_raw_parts(bindings, binding_count as usize);
    let dispatch = Dispatch { workgroups: [x, y, z], bindings, push_constants: &[], timeout: None };
    let pipeline = CACHE.lock().expect("no holder panics").pipeline(kernel, bindings);
    let is_empty = dispatch.workgroups.contains(&0);
    if let Err(error) = pipeline.and_then(|it| if is_empty { Ok(()) } else { it.run(&dispatch) }) {
        let name = CStr::from_ptr(kernel.entry_point).to_string_lossy();
        eprintln!("spvweld-vulkan: cannot launch `{name}`: {error:#}");
        std::process::exit(1);
    }
}

impl Cache {
    unsafe fn pipeline(&mut self, kernel: &Kernel, bindings: &[Binding]) -> Result<Arc<Pipeline>> {
        let code = std::slice::from_raw_parts(kernel.code, kernel.word_count as usize);
        let entry_point = CStr::from_ptr(kernel.entry_point);
        let key = (code.to_vec(), entry_point.to_owned());
        if let Some(known) = self.pipelines.get(&key) {
            return Ok(known.clone());
        }
        let device = self.device(&CStr::from_ptr(kernel.needs).to_str()?.parse()?)?;
        check_workgroup_size(&device, kernel.workgroup_size)?;
        let pipeline =
            device.compile(&Shader { code, entry_point, specializations: &[] }, bindings)?;
        Ok(self.pipelines.entry(key).or_insert(Arc::new(pipeline)).clone())
    }

    /// No memory stays on a device between launches, so each kernel may have another.
    fn device(&mut self, needs: &Needs) -> Result<Device> {
        if let Some(open) = self.devices.iter().find(|it| it.meets(needs)) {
            return Ok(open.clone());
        }
        let device = Device::open(&std::env::var(DEVICE_VARIABLE).unwrap_or_default(), needs)?;
        self.devices.push(device.clone());
        Ok(device)
    }
}

fn check_workgroup_size(device: &Device, size: [u32; 3]) -> Result<()> {
    let limits = &device.0.limits;
    for ((axis, size), most) in "xyz".chars().zip(size).zip(limits.max_compute_work_group_size) {
        let what = format!("the workgroup size in {axis}");
        device.check_limit(&what, size.into(), "maxComputeWorkGroupSize", most)?;
    }
    let invocations = size.into_iter().map(u64::from).fold(1, u64::saturating_mul);
    let most = limits.max_compute_work_group_invocations;
    device.check_limit("the workgroup size", invocations, "maxComputeWorkGroupInvocations", most)
}

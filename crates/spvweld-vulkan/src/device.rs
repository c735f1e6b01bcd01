//! Chooses and opens a device.

use std::sync::{Arc, LazyLock, Mutex};

use anyhow::{Context, Result, anyhow, bail};
use ash::vk;

use crate::needs::Need;
use crate::support::Candidate;
use crate::{Called, Needs, Owned};

/// The minor versions of Vulkan that the runtime needs at least, and that it uses at most.
const LEAST_VERSION: u32 = 2;
const LATEST_VERSION: u32 = 4;

/// The kinds of device, in the order in which they are tried.
const KINDS: [vk::PhysicalDeviceType; 4] = [
    vk::PhysicalDeviceType::DISCRETE_GPU,
    vk::PhysicalDeviceType::INTEGRATED_GPU,
    vk::PhysicalDeviceType::VIRTUAL_GPU,
    vk::PhysicalDeviceType::CPU,
];

/// A logical device with one queue that computes. Any thread may use it, and clones share it.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<OpenDevice>);

pub(crate) struct OpenDevice {
    api: ash::Device,
    pub(crate) name: String,
    enabled: Vec<Need>,
    pub(crate) limits: vk::PhysicalDeviceLimits,
    pub(crate) memory: vk::PhysicalDeviceMemoryProperties,
    pub(crate) queue_family: u32,
    pub(crate) queue: Mutex<vk::Queue>,
}

impl Drop for OpenDevice {
    fn drop(&mut self) {
        // SAFETY: each object of the device holds it alive, so none is left.
        unsafe { self.api.destroy_device(None) }
    }
}

/// The instance of the process. It is never destroyed, and its library is never unloaded.
fn instance() -> Result<&'static ash::Instance> {
    static INSTANCE: LazyLock<Result<(ash::Entry, ash::Instance)>> = LazyLock::new(|| {
        // SAFETY: the system's Vulkan loader is a well-behaved library.
        let entry = unsafe { ash::Entry::load() }.context("cannot load the Vulkan loader")?;
        let version = vk::make_api_version(0, 1, LATEST_VERSION, 0);
        let application = vk::ApplicationInfo::default().api_version(version);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: `info` is complete, and `entry` is kept for as long as the instance.
        let instance = unsafe { entry.create_instance(&info, None) }.called("vkCreateInstance")?;
        Ok((entry, instance))
    });
    INSTANCE.as_ref().map(|it| &it.1).map_err(|error| anyhow!("{error:#}"))
}

impl Device {
    /// Opens the best device whose name contains `wanted`, and that meets `needs`. The error says
    /// what is wrong with each device.
    pub fn open(wanted: &str, needs: &Needs) -> Result<Device> {
        const NO_DEVICE: &str = "there is no Vulkan device";
        let instance = instance().context(NO_DEVICE)?;
        // SAFETY: every handle in this block comes from `instance`.
        unsafe {
            let all = instance.enumerate_physical_devices().called("vkEnumeratePhysicalDevices");
            let all = all.context(NO_DEVICE)?.into_iter();
            let mut all: Vec<_> =
                all.map(|it| (it, instance.get_physical_device_properties(it))).collect();
            let rank = |kind| KINDS.iter().position(|&it| it == kind).unwrap_or(KINDS.len());
            all.sort_by_key(|(_, properties)| rank(properties.device_type));
            let mut reasons = Vec::new();
            for (physical, properties) in all {
                match OpenDevice::open(instance, physical, &properties, wanted, needs) {
                    Ok(device) => return Ok(Device(Arc::new(device))),
                    Err(reason) => reasons.push(format!("`{}`: {reason}", name_of(&properties))),
                }
            }
            match reasons.is_empty() {
                true => bail!(NO_DEVICE),
                false => bail!("no Vulkan device will do\n  {}", reasons.join("\n  ")),
            }
        }
    }

    pub(crate) fn meets(&self, needs: &Needs) -> bool {
        needs.iter().all(|need| self.0.enabled.contains(need))
    }

    pub(crate) fn api(&self) -> &ash::Device {
        &self.0.api
    }

    /// Takes charge of an object of this device, which `destroy` destroys.
    pub(crate) unsafe fn own<T: Copy>(
        &self,
        handle: T,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>),
    ) -> Owned<T> {
        Owned { handle, device: self.clone(), destroy }
    }

    /// Fails if `wanted` is more than `most`, the value of the limit `name`.
    pub(crate) fn check_limit(&self, what: &str, wanted: u64, name: &str, most: u32) -> Result<()> {
        if wanted > most.into() {
            bail!("{what} is {wanted}, but the {name} of `{}` is {most}", self.0.name);
        }
        Ok(())
    }
}

fn name_of(properties: &vk::PhysicalDeviceProperties) -> String {
    properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
}

impl OpenDevice {
    unsafe fn open(
        instance: &'static ash::Instance,
        physical: vk::PhysicalDevice,
        properties: &vk::PhysicalDeviceProperties,
        wanted: &str,
        needs: &Needs,
    ) -> Result<OpenDevice> {
        let name = name_of(properties);
        let minor = vk::api_version_minor(properties.api_version).min(LATEST_VERSION);
        if !name.contains(wanted) {
            bail!("its name does not contain `{wanted}`");
        } else if minor < LEAST_VERSION {
            bail!("it has Vulkan 1.{minor}, and the runtime needs 1.{LEAST_VERSION}");
        }
        let families = instance.get_physical_device_queue_family_properties(physical);
        let computes =
            |it: &vk::QueueFamilyProperties| it.queue_flags.contains(vk::QueueFlags::COMPUTE);
        let queue_family =
            families.iter().position(computes).context("it has no compute queue")? as u32;
        let api = Candidate { instance, physical, minor }.create_device(needs, queue_family)?;
        Ok(OpenDevice {
            queue: Mutex::new(api.get_device_queue(queue_family, 0)),
            memory: instance.get_physical_device_memory_properties(physical),
            limits: properties.limits,
            api,
            name,
            enabled: needs.iter().cloned().collect(),
            queue_family,
        })
    }
}

//! The executor `radv`: Mesa's compiler for AMD's GPUs, on a device that only compiles. wgpu cannot
//! open such a device, so this speaks Vulkan itself.
#![expect(unsafe_code, reason = "this is Vulkan's own interface")]

mod pipeline;

use ash::vk;

use super::Adapter;
use super::features::{Opened, Physical};
use super::support::Abilities;
use crate::Stop;
use crate::executor::Device;
use isoshade_scene::{Command, Outputs, Scene, Vertices};
use isoshade_tools::system;

/// RADV's null device, of the family that `RADV_FORCE_FAMILY` names. It lives as long as its worker.
pub struct RadvDevice {
    /// What it is.
    adapter: Adapter,
    device: ash::Device,
    abilities: Abilities,
    limits: vk::PhysicalDeviceLimits,
    /// Keeps the loader in memory.
    _entry: ash::Entry,
}

impl RadvDevice {
    /// Opens it. The caller has set the variables that choose the driver and the family.
    pub fn open(is_robust: bool) -> Result<Self, String> {
        let advice = system::install_advice("libvulkan1 mesa-vulkan-drivers", "mesa");
        let missing =
            || format!("no RADV here has a null device of that family; to get one: {advice}");
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: the loader is the system's, and each handle is used with what it came from.
        unsafe {
            let entry = ash::Entry::load().map_err(|_| missing())?;
            let instance = entry.create_instance(&info, None).map_err(|_| missing())?;
            let all = instance.enumerate_physical_devices().map_err(|_| missing())?;
            let instance_version = vk::API_VERSION_1_3;
            let mut all = all.into_iter().map(|device| Physical {
                instance: &instance,
                instance_version,
                device,
            });
            let (physical, adapter) =
                all.find_map(|it| Some((it, adapter(it)?))).ok_or_else(missing)?;
            let Opened { device, abilities, .. } =
                (physical.open(Default::default(), Vec::new(), is_robust))
                    .map_err(|error| format!("{} does not open: {error}", adapter.name))?;
            Ok(Self {
                adapter,
                device,
                abilities,
                limits: physical.properties().limits,
                _entry: entry,
            })
        }
    }
}

impl Device for RadvDevice {
    fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    fn version(&self) -> String {
        "compiles only".to_owned()
    }

    fn run(&mut self, scene: &Scene) -> Result<Option<Outputs>, Stop> {
        self.abilities.check_requirements(scene)?;
        let mut done = Vec::new();
        for command in &scene.commands {
            let (pipeline, has_attributes) = match *command {
                Command::Draw { pipeline, vertices } => {
                    (pipeline, matches!(vertices, Vertices::Array { .. }))
                }
                Command::Dispatch { pipeline, .. } => (pipeline, false),
                _ => continue,
            };
            if !done.contains(&(pipeline, has_attributes)) {
                done.push((pipeline, has_attributes));
                pipeline::compile(self, scene, &scene[pipeline], has_attributes)?;
            }
        }
        Ok(None)
    }
}

/// What a device is, if it is RADV's.
fn adapter(physical: Physical) -> Option<Adapter> {
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut query = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
    (physical.minor() >= 2).then_some(())?;
    // SAFETY: Vulkan 1.2 has the structure.
    unsafe { physical.instance.get_physical_device_properties2(physical.device, &mut query) };
    let name = query.properties.device_name_as_c_str().ok()?.to_string_lossy().into_owned();
    let version = driver.driver_info_as_c_str().ok()?.to_string_lossy();
    let adapter = Adapter {
        name,
        driver: format!("radv {version}"),
        is_software: true,
        has_other_widths: true,
        has_one_subgroup_size: false,
    };
    (driver.driver_id == vk::DriverId::MESA_RADV).then_some(adapter)
}

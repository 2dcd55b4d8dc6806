//! A Vulkan device that compiles a scene's pipelines, and is given nothing to run. wgpu cannot open a
//! device that has no GPU behind it, so this speaks Vulkan itself.
#![expect(unsafe_code, reason = "this is Vulkan's own interface")]

mod pipeline;

use ash::vk;

use super::Adapter;
use super::features::{Opened, Physical};
use super::support::Abilities;
use crate::executor::Device;
use crate::{Driver, Fault, Stop};
use isoshade_scene::{Command, Outputs, Scene, Vertices};

/// What RADV's compiler prints when its own validation fails. A build without assertions then goes on.
const ACO_ERROR: &str = "ACO ERROR:";

/// The open device. It lives as long as its worker.
pub struct CompileOnlyDevice {
    /// What it is.
    adapter: Adapter,
    device: ash::Device,
    abilities: Abilities,
    limits: vk::PhysicalDeviceLimits,
    /// Keeps the loader in memory.
    _entry: ash::Entry,
}

impl CompileOnlyDevice {
    /// Opens the first adapter that `driver` allows and that has `id`, if one is given. The caller has set the
    /// variables that choose the driver.
    pub fn open(driver: &Driver, id: Option<vk::DriverId>) -> Result<Self, String> {
        let missing = || match driver.manifest() {
            Some(path) => format!("{} gives no such adapter", path.display()),
            None => "no driver gives such an adapter".to_owned(),
        };
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let is_wanted = |(adapter, own_id): &(Adapter, vk::DriverId)| {
            id.is_none_or(|it| it == *own_id)
                && driver.adapter().is_none_or(|it| adapter.is_called(it))
        };
        // SAFETY: the loader is the system's, and each handle is used with what it came from.
        unsafe {
            let entry = ash::Entry::load().map_err(|_| "there is no Vulkan loader")?;
            let instance = entry.create_instance(&info, None).map_err(|_| missing())?;
            let all = instance.enumerate_physical_devices().map_err(|_| missing())?;
            let instance_version = vk::API_VERSION_1_3;
            let mut all = all.into_iter().map(|device| Physical {
                instance: &instance,
                instance_version,
                device,
            });
            let (physical, adapter) = all
                .find_map(|it| Some((it, describe(it).filter(is_wanted)?.0)))
                .ok_or_else(missing)?;
            let Opened { device, abilities, .. } =
                (physical.open(Default::default(), Vec::new(), driver.has_robust_access()))
                    .map_err(|error| format!("{} does not open: {error}", adapter.name))?;
            let has_other_widths =
                ["shaderInt16", "shaderInt64", "shaderFloat64"].iter().all(|it| abilities.has(it));
            Ok(Self {
                adapter: Adapter { has_other_widths, ..adapter },
                device,
                abilities,
                limits: physical.properties().limits,
                _entry: entry,
            })
        }
    }
}

impl Device for CompileOnlyDevice {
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

/// The crash that `log` tells of, though the driver that printed it has made its pipelines.
pub fn failed_validation(log: String) -> Option<Stop> {
    let mut said = log.split_once(ACO_ERROR)?.1.lines().map(str::trim);
    let line = said.find(|it| !it.is_empty() && !it.starts_with("In file "));
    // The instruction at fault follows a colon.
    let rule = line.and_then(|it| it.split(": ").next()).unwrap_or_default();
    Some(Stop { fault: Fault::Crash, message: format!("{ACO_ERROR} {rule}"), log })
}

/// What a device of Vulkan 1.1 or later is, and whose driver it has.
fn describe(physical: Physical) -> Option<(Adapter, vk::DriverId)> {
    (physical.minor() >= 1).then_some(())?;
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    if physical.minor() >= 2 {
        let mut query = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        // SAFETY: Vulkan 1.2 has the structure.
        unsafe { physical.instance.get_physical_device_properties2(physical.device, &mut query) };
    }
    let (name, info) = (driver.driver_name_as_c_str().ok()?, driver.driver_info_as_c_str().ok()?);
    let properties = physical.properties();
    let adapter = Adapter {
        name: properties.device_name_as_c_str().ok()?.to_string_lossy().trim().to_owned(),
        driver: match info.is_empty() {
            true => super::vulkan::dotted(properties.driver_version),
            false => format!("{} {}", name.to_string_lossy(), info.to_string_lossy()),
        },
        // A compiler that hangs takes no GPU down.
        is_software: true,
        has_other_widths: false,
        has_one_subgroup_size: false,
    };
    Some((adapter, driver.driver_id))
}

//! Choosing an adapter, and opening its device.

use std::sync::{Arc, Mutex, PoisonError};

use pollster::block_on;
use serde::{Deserialize, Serialize};
use wgpu::{Backends, Features, InstanceFlags};

use super::run::LastRun;
use super::support::{self, Abilities};
use super::vulkan;
use crate::compiler::naga;
use crate::{Driver, Fault, Stop};
use isoshade_scene::{Shader, Text};
use isoshade_spirv::Version;
use isoshade_tools::{causes, system};

/// What scenes may use, beside the features that capabilities need.
const WANTED: [Features; 23] = [
    Features::IMMEDIATES,
    Features::VERTEX_WRITABLE_STORAGE,
    Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES,
    Features::TEXTURE_FORMAT_16BIT_NORM,
    Features::TEXTURE_ATOMIC,
    Features::SHADER_FLOAT32_ATOMIC,
    Features::FLOAT32_FILTERABLE,
    Features::SHADER_EARLY_DEPTH_TEST,
    Features::ADDRESS_MODE_CLAMP_TO_BORDER,
    Features::BGRA8UNORM_STORAGE,
    Features::DEPTH_CLIP_CONTROL,
    Features::DEPTH32FLOAT_STENCIL8,
    Features::DUAL_SOURCE_BLENDING,
    Features::FLOAT32_BLENDABLE,
    Features::POLYGON_MODE_LINE,
    Features::POLYGON_MODE_POINT,
    Features::RG11B10UFLOAT_RENDERABLE,
    Features::BUFFER_BINDING_ARRAY,
    Features::STORAGE_RESOURCE_BINDING_ARRAY,
    Features::TEXTURE_BINDING_ARRAY,
    Features::UNIFORM_BUFFER_BINDING_ARRAYS,
    Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
    Features::STORAGE_TEXTURE_ARRAY_NON_UNIFORM_INDEXING,
];

/// What is known of an adapter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adapter {
    /// Its own name.
    pub name: String,
    /// The name and version of its driver.
    pub driver: String,
    /// Whether it runs on the processor.
    pub is_software: bool,
    /// Whether shaders may compute with numbers of 16 and 64 bits.
    pub has_other_widths: bool,
    /// Whether it is known to give every shader subgroups of one size.
    pub has_one_subgroup_size: bool,
}

impl Adapter {
    fn of(adapter: &wgpu::Adapter) -> Self {
        let mut info = adapter.get_info();
        if info.driver_info.is_empty() {
            info.driver_info = vulkan::driver_version(adapter).unwrap_or_default();
        }
        let driver = format!("{} {} on {}", info.driver, info.driver_info, info.backend);
        let is_software = info.device_type == wgpu::DeviceType::Cpu;
        let widths =
            wgpu::Features::SHADER_I16 | wgpu::Features::SHADER_INT64 | wgpu::Features::SHADER_F64;
        let has_other_widths = adapter.features().contains(widths);
        let has_one_subgroup_size = info.subgroup_min_size == info.subgroup_max_size;
        Self {
            name: info.name,
            driver: driver.trim().to_owned(),
            is_software,
            has_other_widths,
            has_one_subgroup_size,
        }
    }

    /// The shortest option of `vulkan:` that picks it.
    pub fn short_name(&self) -> String {
        let name = self.name.to_lowercase();
        match name.split_whitespace().next() {
            Some("llvmpipe") => "lavapipe".to_owned(),
            Some("swiftshader") => "swiftshader".to_owned(),
            _ => self.name.clone(),
        }
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        let names = format!("{} {} {}", self.name, self.driver, self.short_name());
        names.to_lowercase().contains(&name.to_lowercase())
    }
}

fn enumerate(backends: Backends) -> Vec<wgpu::Adapter> {
    let flags = InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER;
    let descriptor = wgpu::InstanceDescriptor {
        backends,
        flags,
        memory_budget_thresholds: Default::default(),
        backend_options: Default::default(),
        display: None,
    };
    block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends))
}

/// The Vulkan adapters of this machine. Looking loads every driver into this process.
pub fn adapters() -> Vec<Adapter> {
    enumerate(Backends::VULKAN).iter().map(Adapter::of).collect()
}

/// An open device.
#[derive(Debug)]
pub struct Gpu {
    /// What it is.
    pub adapter: Adapter,
    pub(super) last_run: LastRun,
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    /// Whether the driver gets our words, and not naga's.
    pub(super) is_passthrough: bool,
    pub(super) abilities: Abilities,
    /// The first thing that wgpu has complained of since the last [`Self::check`].
    complaint: Arc<Mutex<Option<Stop>>>,
}

impl Gpu {
    /// Opens a device whose driver gets our words. The caller has put the driver's manifest in
    /// `VK_DRIVER_FILES`.
    pub fn passthrough(driver: &Driver) -> Result<Self, String> {
        Self::open(Backends::VULKAN, driver, true)
    }

    /// The same for a device whose driver gets what naga writes.
    pub(crate) fn through_naga(backends: Backends, driver: &Driver) -> Result<Self, String> {
        Self::open(backends, driver, false)
    }

    /// The same on OpenGL.
    pub fn open_gl() -> Result<Self, String> {
        Self::through_naga(Backends::GL, &Driver::Any)
    }

    fn open(backends: Backends, driver: &Driver, is_passthrough: bool) -> Result<Self, String> {
        let adapter = choose(backends, driver)?;
        let optional = WANTED
            .into_iter()
            .chain(support::features())
            .fold(Features::empty(), |all, one| all | one);
        let mut required_features = adapter.features() & optional;
        required_features.set(Features::PASSTHROUGH_SHADERS, is_passthrough);
        let descriptor = wgpu::DeviceDescriptor {
            required_features,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let is_robust = driver.has_robust_access();
        let opened = if is_passthrough || !is_robust {
            vulkan::open(&adapter, &descriptor, is_robust).map(|(both, all)| (both, Some(all)))
        } else {
            let both = block_on(adapter.request_device(&descriptor));
            both.map(|both| (both, None)).map_err(|error| causes(&error))
        };
        let ((device, queue), abilities) =
            opened.map_err(|why| format!("{} does not open: {why}", adapter.get_info().name))?;

        let abilities = abilities.filter(|_| is_passthrough).unwrap_or_else(|| {
            let newest = vulkan::newest_version(&adapter).unwrap_or(Version::V1_6);
            Abilities::through_naga(required_features, newest)
        });

        let complaint = Arc::new(Mutex::new(None));
        let complain = {
            let complaint = Arc::clone(&complaint);
            move |stop| {
                _ = complaint.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(stop)
            }
        };
        let on_loss = complain.clone();
        device.set_device_lost_callback(move |_, why| on_loss(Fault::DeviceLost.because(why)));
        device.on_uncaptured_error(Arc::new(move |error| complain(classify(&error))));

        Ok(Self {
            adapter: Adapter::of(&adapter),
            last_run: LastRun::default(),
            device,
            queue,
            is_passthrough,
            abilities,
            complaint,
        })
    }

    /// The text of `shader`, if that is what this device gets.
    pub(super) fn text_of<'s>(&self, shader: &'s Shader) -> Option<&'s Text> {
        shader.source.as_ref().filter(|_| !self.is_passthrough)
    }

    /// Hands WGSL to wgpu. A refusal is `unsupported` only if it names what naga or the device lacks.
    pub(super) fn read(&self, text: &Text) -> Result<wgpu::ShaderModule, Stop> {
        let source = wgpu::ShaderSource::Wgsl(text.as_str());
        let module =
            self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        // If naga takes the text with every capability, the device lacks one.
        self.check()
            .map(|()| module)
            .map_err(|own| naga::read_wgsl(&text.as_str()).err().unwrap_or(own))
    }

    /// [`Self::check`] after compiling. wgpu gives up the device whenever a driver fails to compile.
    pub(super) fn check_compiled(&self) -> Result<(), Stop> {
        self.check().map_err(|stop| match stop.fault {
            Fault::DeviceLost => Fault::Rejected
                .because(format!("the driver fails to create the pipeline\n{}", stop.log)),
            _ => stop,
        })
    }

    /// Fails if wgpu has complained since the last call.
    pub(super) fn check(&self) -> Result<(), Stop> {
        self.complaint.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }
}

fn choose(backends: Backends, driver: &Driver) -> Result<wgpu::Adapter, String> {
    let all = enumerate(backends);
    let found: Vec<Adapter> = all.iter().map(Adapter::of).collect();
    let chosen = match driver.adapter() {
        Some(name) => found.iter().position(|adapter| adapter.is_called(name)),
        _ => Some(found.iter().position(|adapter| adapter.is_software).unwrap_or(0)),
    };
    chosen.and_then(|at| all.into_iter().nth(at)).ok_or_else(|| {
        let names: Vec<_> = found.iter().map(Adapter::short_name).collect();
        let advice =
            |debian| format!("to get one: {}", system::install_advice(debian, "molten-vk"));
        match backends.contains(Backends::VULKAN).then(|| driver.manifest()) {
            _ if !names.is_empty() => {
                format!("no adapter has that name; there are: {}", names.join(", "))
            }
            Some(Some(path)) => format!("{} gives no adapter", path.display()),
            Some(_) => format!("there is no Vulkan driver; {}", advice("mesa-vulkan-drivers")),
            None if backends == Backends::GL => {
                format!("there is no OpenGL driver; {}", advice("libegl1"))
            }
            None => "this system does not have that API".to_owned(),
        }
    })
}

/// wgpu's validation speaks of what wgpu allows. Only an internal error, and one of evaluating
/// overrides, comes from a compiler.
fn classify(error: &wgpu::Error) -> Stop {
    let text = error.to_string();
    let lines = text.lines().map(str::trim);
    let lines = lines.filter(|line| !matches!(*line, "" | "Validation Error" | "Caused by:"));
    let fault = match error {
        wgpu::Error::Validation { .. } if text.contains("Pipeline constant error") => {
            Fault::Rejected
        }
        wgpu::Error::Validation { .. } => Fault::Unsupported,
        wgpu::Error::Internal { .. } => Fault::Rejected,
        wgpu::Error::OutOfMemory { .. } => Fault::DeviceLost,
    };
    Stop { fault, message: format!("wgpu: {}", lines.collect::<Vec<_>>().join(": ")), log: text }
}

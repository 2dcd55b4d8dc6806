//! One worker, with its scratch folder and its device.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{fs, io};

use tempfile::TempDir;

use super::step::{Hop, Made, Text};
use super::worker::{Opened, Reply, Request, Worker};
use super::{Executor, Fault, Limits, Stop, Target};
use crate::scene::interface::Interface;
use crate::scene::{Outputs, Scene, Shader};
use crate::spirv::Binary;

/// The least time that opening a device gets, however short the limit on a test is.
const OPENING_TIME: Duration = Duration::from_secs(60);

/// The name by which the Vulkan loader knows the Khronos validation layer.
pub const LAYER: &str = "VK_LAYER_KHRONOS_validation";

/// The file of the scratch folder in which that layer complains.
const LAYER_LOG: &str = "layer.log";

/// What a layer says when wgpu asks a newer driver about something that the layer has not heard of.
const NEWER_THAN_THE_LAYER: &str =
    "VUID-VkPhysicalDeviceProperties2-pNext-pNext,VUID-VkPhysicalDeviceFeatures2-pNext-pNext";

/// What a layer says, by either name, of a module whose specialisation constants its own spirv-opt
/// has folded wrongly. No pipeline is given values for them, so it has nothing else to find.
const SPECIALISED: &str = "VUID-VkPipelineShaderStageCreateInfo-pSpecializationInfo-06719,\
    VUID-VkPipelineShaderStageCreateInfo-pSpecializationInfo-06849";

#[derive(Debug)]
pub struct Session {
    worker: Worker,
    /// Dropped after the worker, which may be writing there.
    scratch: TempDir,
    is_open: bool,
}

impl Session {
    pub fn start(target: &Target) -> io::Result<Self> {
        Self::with(&target.environment(), TempDir::with_prefix("isoshade-")?)
    }

    /// Starts one under the validation layer. That writes to a file, which outlives a crash.
    pub fn start_validated(target: &Target) -> io::Result<Self> {
        let scratch = TempDir::with_prefix("isoshade-")?;
        let settings = scratch.path().join("vk_layer_settings.txt");
        let text = format!(
            "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n\
             khronos_validation.report_flags = error\n\
             khronos_validation.check_shaders_caching = false\n\
             khronos_validation.message_id_filter = {NEWER_THAN_THE_LAYER},{SPECIALISED}\n\
             khronos_validation.log_filename = {}\n",
            scratch.path().join(LAYER_LOG).display()
        );
        fs::write(&settings, text)?;
        let mut environment = target.environment();
        environment.insert("VK_INSTANCE_LAYERS".to_owned(), LAYER.to_owned());
        environment.insert("VK_LAYER_SETTINGS_PATH".to_owned(), settings.display().to_string());
        Self::with(&environment, scratch)
    }

    fn with(environment: &BTreeMap<String, String>, scratch: TempDir) -> io::Result<Self> {
        Ok(Self { worker: Worker::spawn(environment)?, scratch, is_open: false })
    }

    pub fn is_alive(&self) -> bool {
        self.worker.is_alive()
    }

    /// What the validation layer has complained of.
    pub fn complaints(&self) -> String {
        let log = fs::read(self.scratch.path().join(LAYER_LOG)).unwrap_or_default();
        String::from_utf8_lossy(&log).trim().to_owned()
    }

    pub fn open(&mut self, executor: &Executor, limits: Limits) -> Result<Opened, Stop> {
        let limits = Limits { time: limits.time.max(OPENING_TIME), ..limits };
        match self.worker.ask(&Request::Open(executor.clone()), limits) {
            Ok(Reply::Opened(opened)) => {
                self.is_open = true;
                Ok(opened)
            }
            Ok(other) => Err(confused(&other)),
            Err(stop) => Err(Stop { fault: Fault::Environment, ..stop }),
        }
    }

    /// Puts `text`, or else `shader`'s module, through one hop.
    pub fn compile(
        &mut self,
        hop: &Hop,
        shader: &Shader,
        text: Option<&Text>,
        limits: Limits,
    ) -> Result<Made, Stop> {
        let request = Request::Compile {
            hop: hop.clone(),
            shader: shader.clone(),
            text: text.cloned(),
            scratch: self.scratch.path().into(),
        };
        match self.worker.ask(&request, limits)? {
            Reply::Compiled(made) => {
                if let Made::Module(binary) = &made {
                    fits(shader, binary).map_err(|why| Fault::InvalidOutput.because(why))?;
                }
                Ok(made)
            }
            other => Err(confused(&other)),
        }
    }

    /// The outputs, unless the executor only compiles.
    pub fn execute(
        &mut self,
        executor: &Executor,
        scene: &Scene,
        limits: Limits,
    ) -> Result<Option<Outputs>, Stop> {
        if !self.is_open {
            self.open(executor, limits)?;
        }
        match self.worker.ask(&Request::Run(scene.clone()), limits)? {
            Reply::Ran(outputs) => Ok(outputs),
            other => Err(confused(&other)),
        }
    }
}

fn confused(reply: &Reply) -> Stop {
    Fault::Ours.because(format!("a worker answered another request: {reply:?}"))
}

/// Says why `product` cannot take the place of `shader` in its scene, if it cannot.
fn fits(shader: &Shader, product: &Binary) -> Result<(), String> {
    let descriptors = |binary: &Binary| {
        let module = binary.decode().map_err(|error| error.cause)?;
        Interface::of_shader(&module, shader).map(|interface| interface.descriptors())
    };
    let (before, after) = (descriptors(&shader.binary)?, descriptors(product)?);
    match after.iter().find(|new| new.is_used && before.iter().all(|old| old.slot != new.slot)) {
        Some(new) => Err(format!("it uses {}, which its input does not have", new.slot)),
        None => Ok(()),
    }
}

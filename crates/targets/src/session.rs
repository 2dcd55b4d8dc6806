//! One worker, with its scratch folder and its device.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{fs, io};

use tempfile::TempDir;

use super::step::{Hop, Made, Text, Tool};
use super::worker::{Opened, Reply, Request, Worker};
use super::{Executor, Fault, Limits, Stop, Target};
use isoshade_scene::interface::Interface;
use isoshade_scene::{Outputs, Scene, Shader};
use isoshade_spirv::Binary;
use isoshade_tools::{Library, Validity};

/// The number of scenes after which a worker is replaced, since drivers leak.
const WORKER_LIFE: usize = 500;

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

/// What does the work of `spirv-opt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Means {
    /// The program, as in a report.
    Program,
    /// Its [library](Library), where a worker can use that. A failure must then be confirmed.
    Library,
}

#[derive(Debug)]
pub struct Session {
    worker: Worker,
    /// Dropped after the worker, which may be writing there.
    scratch: TempDir,
    is_open: bool,
    /// The number of scenes that it has begun.
    scenes: usize,
    /// The number of the first scene for which it may use libraries, if it ever may.
    libraries_from: Option<usize>,
    /// The number of workers in a row that a library has killed.
    deaths: usize,
}

impl Session {
    pub fn start(target: &Target) -> io::Result<Self> {
        let environment = target.environment();
        // A driver may need another C++ runtime, and variables may choose other programs.
        let is_plain = !target.executor.has_device() && environment.is_empty();
        // The first scene is left to programs, since a fresh worker is what confirms a failure.
        let libraries_from = is_plain.then_some(2);
        Ok(Self { libraries_from, ..Self::with(&environment, TempDir::with_prefix("isoshade-")?)? })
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
        let worker = Worker::spawn(environment)?;
        Ok(Self { worker, scratch, is_open: false, scenes: 0, libraries_from: None, deaths: 0 })
    }

    pub fn begin_scene(&mut self) {
        self.scenes += 1;
    }

    /// Whether it can take another scene.
    pub fn is_fit(&self) -> bool {
        self.worker.is_alive() && self.scenes < WORKER_LIFE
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
        (limits, means): (Limits, Means),
    ) -> Result<Made, Stop> {
        let made = match self.optimise(hop, shader, (limits, means))? {
            Some(binary) => Made::Module(binary),
            None => self.run_hop(hop, shader, text, limits)?,
        };
        if let Made::Module(binary) = &made {
            fits(shader, binary).map_err(|why| Fault::InvalidOutput.because(why))?;
        }
        Ok(made)
    }

    fn run_hop(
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
            Reply::Compiled(made) => Ok(made),
            other => Err(confused(&other)),
        }
    }

    /// What the library of `spirv-opt` makes of `shader`, if `hop` is its work and it succeeds. Any
    /// failure but a hang is left for the program to put into words.
    fn optimise(
        &mut self,
        hop: &Hop,
        shader: &Shader,
        (limits, means): (Limits, Means),
    ) -> Result<Option<Binary>, Stop> {
        let (Tool::SpirvOpt(passes), None, Means::Library) = (&hop.tool, &hop.own, means) else {
            return Ok(None);
        };
        let request = || {
            let (library, module) = (Library::optimiser()?.clone(), shader.binary.clone());
            Some(Request::Optimise { library, module, flags: passes.flags() })
        };
        match self.ask_library(request, limits)? {
            Some(Reply::Optimised(made)) => Ok(made),
            Some(other) => Err(confused(&other)),
            None => Ok(None),
        }
    }

    /// What the library of `spirv-val` says of `module`, if it can be asked.
    pub fn validate(&mut self, module: &Binary, limits: Limits) -> Option<Validity> {
        let request = || {
            let library = Library::validator()?.clone();
            Some(Request::Validate { library, module: module.clone() })
        };
        match self.ask_library(request, limits) {
            Ok(Some(Reply::Validated(validity))) => validity,
            _ => None,
        }
    }

    /// The reply, unless libraries may not be used, or one kills the worker, which is then replaced.
    fn ask_library(
        &mut self,
        request: impl FnOnce() -> Option<Request>,
        limits: Limits,
    ) -> Result<Option<Reply>, Stop> {
        let may = self.libraries_from.is_some_and(|first| self.scenes >= first);
        let Some(request) = may.then(request).flatten() else { return Ok(None) };
        match self.worker.ask(&request, limits) {
            Err(stop) if stop.fault == Fault::Crash => {
                // Where most scenes crash, each would otherwise cost a new worker.
                self.deaths += 1;
                self.libraries_from = Some(self.scenes + self.deaths.pow(2));
                self.worker = Worker::spawn(&BTreeMap::new()).map_err(|error| {
                    Fault::Environment.because(format!("cannot start a worker: {error}"))
                })?;
                Ok(None)
            }
            reply => {
                self.deaths = 0;
                reply.map(Some)
            }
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

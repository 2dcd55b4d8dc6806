//! One worker, with its scratch folder and its device.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{fs, io};

use isoshade_scene::interface::Interface;
use isoshade_scene::{Outputs, Scene, Shader, Text, load};
use isoshade_spirv::Binary;
use isoshade_tools::{Library, Limits, Validity};
use tempfile::TempDir;

use crate::compiler::Code;
use crate::worker::{Local, Opened, Reply, Request, Worker};
use crate::{Fault, Hop, Stop, Target};

/// The number of scenes after which a worker is replaced, since drivers leak.
const WORKER_LIFE: usize = 500;

/// The least time that opening a device gets, however short the limit on a test is.
const OPENING_TIME: Duration = Duration::from_secs(60);

/// The name by which the Vulkan loader knows the Khronos validation layer.
pub const LAYER: &str = "VK_LAYER_KHRONOS_validation";

/// The file of the scratch folder in which that layer complains.
const LAYER_LOG: &str = "layer.log";

/// What a layer says when a newer driver is asked about, or for, something that the layer has not heard of.
const NEWER_THAN_THE_LAYER: &str = "VUID-VkPhysicalDeviceProperties2-pNext-pNext,\
    VUID-VkPhysicalDeviceFeatures2-pNext-pNext,VUID-VkDeviceCreateInfo-pNext-pNext";

/// What a layer says, by either name, of a module whose specialisation constants its own spirv-opt
/// has folded wrongly. No pipeline is given values for them, so it has nothing else to find.
const SPECIALISED: &str = "VUID-VkPipelineShaderStageCreateInfo-pSpecializationInfo-06719,\
    VUID-VkPipelineShaderStageCreateInfo-pSpecializationInfo-06849";

/// The most bytes of the layer's complaints that are read.
const MAX_COMPLAINTS: u64 = 256 << 10;

/// What does the work of a compiler that is both a program and a library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Means {
    /// The program, as in a report.
    Program,
    /// Its [library](Library), where a worker can use that. A failure must then be confirmed.
    Library,
    /// The library only of a compiler that is slow to start.
    LibraryIfSlow,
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
    pub fn start(target: &Target) -> Result<Self, Stop> {
        let environment = target.environment();
        // A driver may need another C++ runtime, and variables may choose other programs.
        let is_plain = !target.executor.work().has_device() && environment.is_empty();
        // The first scene is left to programs, since a fresh worker is what confirms a failure.
        let libraries_from = is_plain.then_some(2);
        Ok(Self { libraries_from, ..Self::with(&environment, scratch()?)? })
    }

    /// Starts a session under the validation layer, which writes to a file that outlives a crash.
    pub fn start_validated(target: &Target) -> Result<Self, Stop> {
        let scratch = scratch()?;
        let settings = scratch.path().join("vk_layer_settings.txt");
        let text = format!(
            "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n\
             khronos_validation.report_flags = error\n\
             khronos_validation.check_shaders_caching = false\n\
             khronos_validation.message_id_filter = {NEWER_THAN_THE_LAYER},{SPECIALISED}\n\
             khronos_validation.log_filename = {}\n",
            scratch.path().join(LAYER_LOG).display()
        );
        fs::write(&settings, text).map_err(cannot_start)?;
        let mut environment = target.environment();
        environment.insert("VK_INSTANCE_LAYERS".to_owned(), LAYER.to_owned());
        environment.insert("VK_LAYER_SETTINGS_PATH".to_owned(), settings.display().to_string());
        Self::with(&environment, scratch)
    }

    fn with(environment: &BTreeMap<String, String>, scratch: TempDir) -> Result<Self, Stop> {
        let worker = Worker::start(&Local, environment).map_err(cannot_start)?;
        Ok(Self { worker, scratch, is_open: false, scenes: 1, libraries_from: None, deaths: 0 })
    }

    /// Counts another scene, and says whether the worker can take it.
    pub fn begin_scene(&mut self) -> bool {
        self.scenes += 1;
        self.is_alive() && self.scenes <= WORKER_LIFE
    }

    pub fn is_alive(&self) -> bool {
        self.worker.is_alive()
    }

    /// What the validation layer has complained of.
    pub fn complaints(&self) -> String {
        let log = load::read_start(&self.scratch.path().join(LAYER_LOG), MAX_COMPLAINTS);
        String::from_utf8_lossy(&log.unwrap_or_default()).trim().to_owned()
    }

    pub fn open(&mut self, target: &Target, limits: Limits) -> Result<Opened, Stop> {
        let limits = Limits { time: limits.time.max(OPENING_TIME), ..limits };
        let request = Request::Open(target.executor.clone(), target.driver.clone());
        match self.worker.ask(&request, limits) {
            Ok(Reply::Opened(opened)) => {
                self.is_open = true;
                Ok(opened)
            }
            Ok(other) => Err(confused(&other)),
            Err(stop) if stop.fault == Fault::Stopped => Err(stop),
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
        means: Means,
    ) -> Result<Code, Stop> {
        let scratch = self.scratch.path().to_owned();
        let request = |is_for_library| Request::Compile {
            hop: hop.clone(),
            shader: Box::new(shader.clone()),
            text: text.cloned().map(Box::new),
            scratch: scratch.clone(),
            is_for_library,
        };
        let is_wanted = means == Means::Library
            || means == Means::LibraryIfSlow && hop.compiler.is_slow_to_start();
        let mut reply = None;
        if is_wanted && self.may_use_libraries() && hop.compiler.has_library() {
            reply = self.ask_library(&request(true), limits)?;
        }
        match reply.map_or_else(|| self.worker.ask(&request(false), limits), Ok)? {
            Reply::Compiled(Code::Module(binary)) => match fits(shader, &binary) {
                Ok(()) => Ok(Code::Module(binary)),
                Err(why) => Err(Fault::InvalidOutput.because(why)),
            },
            Reply::Compiled(code) => Ok(code),
            other => Err(confused(&other)),
        }
    }

    /// What the library of `spirv-val` says of `module`, if it can be asked.
    pub fn validate(&mut self, module: &Binary, limits: Limits) -> Option<Validity> {
        let library = self.may_use_libraries().then(Library::validator)??.clone();
        match self.ask_library(&Request::Validate(library, module.clone()), limits) {
            Ok(Some(Reply::Validated(validity))) => Some(validity),
            _ => None,
        }
    }

    fn may_use_libraries(&self) -> bool {
        self.libraries_from.is_some_and(|first| self.scenes >= first)
    }

    /// The reply, unless the library has none or kills the worker, which is then replaced. Such a
    /// death is left for the program to put into words.
    fn ask_library(&mut self, request: &Request, limits: Limits) -> Result<Option<Reply>, Stop> {
        match self.worker.ask(request, limits) {
            Err(stop) if stop.fault == Fault::Crash && !self.is_alive() => {
                // Where most scenes crash, each would otherwise cost a new worker.
                self.deaths += 1;
                self.libraries_from = Some(self.scenes + self.deaths.pow(2));
                self.worker = Worker::start(&Local, &BTreeMap::new()).map_err(cannot_start)?;
                Ok(None)
            }
            reply => {
                self.deaths = 0;
                Ok(Some(reply?).filter(|it| !matches!(it, Reply::AskTheProgram)))
            }
        }
    }

    /// The outputs, unless the executor only compiles.
    pub fn execute(
        &mut self,
        target: &Target,
        scene: &Scene,
        limits: Limits,
    ) -> Result<Option<Outputs>, Stop> {
        if !self.is_open {
            self.open(target, limits)?;
        }
        match self.worker.ask(&Request::Run(scene.clone()), limits)? {
            Reply::Ran(outputs) => Ok(outputs),
            other => Err(confused(&other)),
        }
    }
}

fn scratch() -> Result<TempDir, Stop> {
    TempDir::with_prefix("isoshade-").map_err(cannot_start)
}

fn cannot_start(error: io::Error) -> Stop {
    Fault::Environment.because(format!("cannot start a worker: {error}"))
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
    // An input that isoshade cannot read says nothing of what the product may use.
    let Ok(before) = descriptors(&shader.binary) else { return Ok(()) };
    let after = descriptors(product)?;
    match after.iter().find(|new| new.is_used && before.iter().all(|old| old.slot != new.slot)) {
        Some(new) => Err(format!("it uses {}, which its input does not have", new.slot)),
        None => Ok(()),
    }
}

//! One worker, with its device.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use isoshade_scene::interface::Interface;
use isoshade_scene::{Outputs, Scene, Shader, Text};
use isoshade_spirv::Binary;
use isoshade_tools::{Library, Limits, Validity};

use crate::compiler::Code;
use crate::place::Place;
use crate::worker::{Launch, Local, Opened, Reply, Request, Transport, Worker};
use crate::{Fault, Hop, Stop, Target};

/// The number of scenes after which a worker is replaced, since drivers leak.
const WORKER_LIFE: usize = 500;

/// The limits on work that is no test. Opening a device gets this time, however short the limit on a test is.
const PREPARING: Limits = Limits { time: Duration::from_secs(60), memory: 4 << 30 };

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
    worker: Box<dyn Worker>,
    is_open: bool,
    /// The number of scenes that it has begun.
    scenes: usize,
    /// The number of the first scene for which it may use libraries, if it ever may.
    libraries_from: Option<usize>,
    /// The number of workers in a row that a library has killed.
    deaths: usize,
}

impl Session {
    pub fn start(target: &Target, place: Place) -> Result<Self, Stop> {
        // A driver may need another C++ runtime, and variables may choose other programs.
        let has_device = target.executor.work().has_device() && target.place_of_executor() == place;
        let is_plain =
            place == Place::Host && !has_device && target.environment_at(place).is_empty();
        // The first scene is left to programs, since a fresh worker is what confirms a failure.
        let libraries_from = is_plain.then_some(2);
        Ok(Self { libraries_from, ..Self::launch(target, place, false)? })
    }

    /// Starts a session for the executor, under the validation layer.
    pub fn start_validated(target: &Target) -> Result<Self, Stop> {
        Self::launch(target, target.place_of_executor(), true)
    }

    fn launch(target: &Target, place: Place, is_validated: bool) -> Result<Self, Stop> {
        let transport = target.launcher_at(place).map_or(&Local as &dyn Transport, |it| it);
        let worker =
            transport.start(Launch { environment: target.environment_at(place), is_validated })?;
        Ok(Self { worker, is_open: false, scenes: 1, libraries_from: None, deaths: 0 })
    }

    /// Counts another scene, and says whether the worker can take it.
    pub fn begin_scene(&mut self) -> bool {
        self.scenes += 1;
        self.is_alive() && self.scenes <= WORKER_LIFE
    }

    pub fn is_alive(&self) -> bool {
        self.worker.is_alive()
    }

    /// Whether its connection has dropped while it worked on a scene, since the last call.
    pub fn take_dropped(&mut self) -> bool {
        self.worker.take_dropped()
    }

    /// What the validation layer has complained of.
    pub fn complaints(&mut self) -> Result<String, Stop> {
        match self.worker.ask(&Request::Complaints, PREPARING)? {
            Reply::Complaints(text) => Ok(text),
            other => Err(confused(&other)),
        }
    }

    /// The version of a hop's compiler, where the worker runs.
    pub fn version(&mut self, hop: &Hop) -> Result<String, Stop> {
        match self.worker.ask(&Request::Version(hop.clone()), PREPARING)? {
            Reply::Version(version) => Ok(version),
            other => Err(confused(&other)),
        }
    }

    /// The hashes of the files of `hops` and of `libraries`, where the worker runs.
    pub fn hashes(
        &mut self,
        hops: Vec<Hop>,
        libraries: &[PathBuf],
    ) -> Result<BTreeMap<PathBuf, String>, Stop> {
        match self.worker.ask(&Request::Hash(hops, libraries.to_vec()), PREPARING)? {
            Reply::Hashes(all) => Ok(all),
            other => Err(confused(&other)),
        }
    }

    pub fn open(&mut self, target: &Target, limits: Limits) -> Result<Opened, Stop> {
        let limits = Limits { time: limits.time.max(PREPARING.time), ..limits };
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
        let request = |is_for_library| Request::Compile {
            hop: hop.clone(),
            shader: Box::new(shader.clone()),
            text: text.cloned().map(Box::new),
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
                self.worker = Local.start(Launch::default())?;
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
            Reply::Ran(outputs) => {
                Ok(outputs.map(|all| all.into_iter().map(|(id, it)| (id, it.into_vec())).collect()))
            }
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
        let module = binary.module().map_err(|error| error.cause)?;
        Interface::of_shader(module, shader).map(|interface| interface.descriptors())
    };
    // An input that isoshade cannot read says nothing of what the product may use.
    let Ok(before) = descriptors(&shader.binary) else { return Ok(()) };
    let after = descriptors(product)?;
    match after.iter().find(|new| new.is_used && before.iter().all(|old| old.slot != new.slot)) {
        Some(new) => Err(format!("it uses {}, which its input does not have", new.slot)),
        None => Ok(()),
    }
}

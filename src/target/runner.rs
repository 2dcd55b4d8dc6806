//! Putting scenes through one target, in a worker that is replaced when it dies.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;

use super::gpu::Adapter;
use super::worker::{Reply, Request, Worker};
use super::{Executor, Fault, Outcome, Phase, Step, Stop, Target, Unavailable, step};
use crate::scene::interface::Interface;
use crate::scene::{Outputs, Scene, Shader, ShaderId};
use crate::spirv::Binary;

/// The number of scenes after which a worker is replaced, since drivers leak.
const WORKER_LIFE: usize = 500;

/// The least time that opening a device gets, however short the limit on a test is.
const OPENING_TIME: Duration = Duration::from_secs(60);

/// The variables that change which driver runs, or the code that it generates.
const DRIVER_VARIABLES: [&str; 8] = [
    "ACO_DEBUG",
    "GALLIUM_DRIVER",
    "GALLIVM_PERF",
    "LP_NATIVE_VECTOR_WIDTH",
    "NIR_DEBUG",
    "RADV_DEBUG",
    "VK_DRIVER_FILES",
    "VK_ICD_FILENAMES",
];

/// What one phase of one test may take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// By the clock on the wall.
    pub time: Duration,
    /// Resident bytes, of the worker and all that it started.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(10), memory: 4 << 30 }
    }
}

/// How much of a target a scene goes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The steps alone.
    Steps,
    /// The steps and the executor.
    Whole,
}

/// What exactly a target runs on this machine.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The target.
    pub target: Target,
    /// The version of each step and of the executor, by name.
    pub versions: BTreeMap<String, String>,
    /// The variables in the environment that bear on the result.
    pub environment: BTreeMap<String, String>,
    /// The executor's adapter, if it has one.
    pub adapter: Option<Adapter>,
}

impl Setup {
    /// Checks that `target` can run, and finds out on what.
    pub fn probe(target: Target) -> Result<Self, Unavailable> {
        let cannot = |why| Unavailable(format!("the target {target} cannot start: {why}"));
        let (mut versions, mut environment) = (BTreeMap::new(), BTreeMap::new());
        for step in &target.steps {
            versions.insert(step.to_string(), step.version().map_err(cannot)?);
        }
        let mut adapter = None;
        if target.executor.has_device() {
            let mut worker = Worker::spawn(target.executor.driver())?;
            let opened = open(&mut worker, &target.executor, Limits::default());
            let Adapter { name, driver, .. } =
                adapter.insert(opened.map_err(|it| cannot(it.message))?);
            let version = format!("{name}; {driver}; through wgpu {}", step::naga::VERSION);
            versions.insert(target.executor.to_string(), version);

            environment.extend(DRIVER_VARIABLES.into_iter().filter_map(variable));
        }
        Ok(Self { target, versions, environment, adapter })
    }
}

/// A variable of the environment, with a value that holds in any folder.
fn variable(name: &str) -> Option<(String, String)> {
    let mut value = std::env::var_os(name)?;
    if name.starts_with("VK_") {
        let absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
        value = std::env::join_paths(std::env::split_paths(&value).map(absolute)).ok()?;
    }
    Some((name.to_owned(), value.to_string_lossy().into_owned()))
}

fn open(worker: &mut Worker, executor: &Executor, limits: Limits) -> Result<Adapter, Stop> {
    let limits = Limits { time: limits.time.max(OPENING_TIME), ..limits };
    match worker.ask(&Request::Open(executor.clone()), limits) {
        Ok(Reply::Opened(adapter)) => Ok(adapter),
        Ok(other) => Err(confused(&other)),
        Err(stop) => Err(Stop { fault: Fault::Environment, ..stop }),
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

/// Runs scenes on one target.
#[derive(Debug)]
pub struct Runner {
    target: Target,
    limits: Limits,
    session: Option<Session>,
}

#[derive(Debug)]
struct Session {
    worker: Worker,
    /// Dropped after the worker, which may be writing there.
    scratch: TempDir,
    is_open: bool,
    scenes: usize,
}

impl Runner {
    /// A runner that starts its first worker when it needs one.
    pub fn new(target: Target, limits: Limits) -> Self {
        Self { target, limits, session: None }
    }

    /// Puts `scene` through the target. The executors `none` and `interp` run nothing here.
    pub fn run(&mut self, scene: &Scene, extent: Extent) -> Result<Outcome, Unavailable> {
        let mut outcome = Outcome::default();
        let runs_device = extent == Extent::Whole && self.target.executor.has_device();
        if self.target.steps.is_empty() && !runs_device {
            return Ok(outcome);
        }
        let mut session = match self.session.take() {
            Some(session) => session,
            None => Session::start(&self.target.executor)
                .map_err(|error| Unavailable(format!("cannot start a worker: {error}")))?,
        };
        for (index, step) in self.target.steps.iter().enumerate() {
            match session.compile(step, outcome.products.last().unwrap_or(scene), self.limits) {
                Ok(product) => outcome.products.push(product),
                Err((shader, stop)) => {
                    outcome.culprit = Some(shader);
                    outcome.stop = Some((Phase::Step(index), stop));
                    break;
                }
            }
        }
        if runs_device && outcome.stop.is_none() {
            let product = outcome.products.last().unwrap_or(scene);
            match session.execute(&self.target.executor, product, self.limits) {
                Ok(outputs) => outcome.outputs = Some(outputs),
                Err(stop) => outcome.stop = Some((Phase::Executor, stop)),
            }
        }
        let is_device_sound = match &outcome.stop {
            Some((_, Stop { fault: Fault::Environment, message, .. })) => {
                return Err(Unavailable(format!(
                    "the target {} cannot run: {message}",
                    self.target
                )));
            }
            Some((Phase::Executor, stop)) => {
                matches!(stop.fault, Fault::Unsupported | Fault::Rejected)
            }
            _ => true,
        };
        session.scenes += 1;
        if is_device_sound && session.worker.is_alive() && session.scenes < WORKER_LIFE {
            self.session = Some(session);
        }
        Ok(outcome)
    }
}

impl Session {
    fn start(executor: &Executor) -> std::io::Result<Self> {
        let scratch = TempDir::with_prefix("isoshade-")?;
        Ok(Self { worker: Worker::spawn(executor.driver())?, scratch, is_open: false, scenes: 0 })
    }

    fn compile(
        &mut self,
        step: &Step,
        scene: &Scene,
        limits: Limits,
    ) -> Result<Scene, (ShaderId, Stop)> {
        let mut product = scene.clone();
        for id in scene.subjects() {
            let (step, shader, scratch) =
                (step.clone(), scene[id].clone(), self.scratch.path().into());
            let compiled =
                match self.worker.ask(&Request::Compile { step, shader, scratch }, limits) {
                    Ok(Reply::Compiled(binary)) => fits(&scene[id], &binary)
                        .map(|()| binary)
                        .map_err(|why| Fault::InvalidOutput.because(why)),
                    Ok(other) => Err(confused(&other)),
                    Err(stop) => Err(stop),
                };
            product[id].binary = compiled.map_err(|stop| (id, stop))?;
        }
        Ok(product)
    }

    fn execute(
        &mut self,
        executor: &Executor,
        scene: &Scene,
        limits: Limits,
    ) -> Result<Outputs, Stop> {
        if !self.is_open {
            open(&mut self.worker, executor, limits)?;
            self.is_open = true;
        }
        match self.worker.ask(&Request::Run(scene.clone()), limits)? {
            Reply::Ran(outputs) => Ok(outputs),
            other => Err(confused(&other)),
        }
    }
}

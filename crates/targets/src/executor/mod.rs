//! Executors: the ways to run a scene.

mod dawn;
mod gl;
mod interp;
mod mesa;
mod metal_cpu;
mod none;
mod vulkan;
mod wgpu;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use isoshade_scene::{Api, Language, Outputs, Scene};
use serde::{Deserialize, Serialize};

pub(crate) use self::dawn::usual_driver as driver_for_dawn;
pub use self::interp::interp;
pub use self::none::none;
pub use self::vulkan::vulkan;
use crate::gpu::Adapter;
use crate::worker::Launcher;
use crate::{Driver, Step, Stop};

/// The executors. A new one is a file in this folder and a line here.
pub(crate) const BUILT_IN: &[BuiltIn] = &[
    none::EXECUTOR,
    interp::EXECUTOR,
    vulkan::EXECUTOR,
    wgpu::EXECUTOR,
    dawn::EXECUTOR,
    gl::EXECUTOR,
    mesa::RADV,
    mesa::NVK,
    mesa::TURNIP,
    mesa::HONEYKRISP,
    metal_cpu::EXECUTOR,
];

/// An executor, and the part of its option that names a driver.
type Parsed<'o> = Option<(Arc<dyn Executor>, Option<&'o str>)>;

/// An executor as users name it.
pub(crate) struct BuiltIn {
    /// Its name, without an option.
    pub name: &'static str,
    /// Reads what follows the first colon.
    pub parse: fn(Option<&str>) -> Parsed,
    /// The names under which `isoshade targets` lists it.
    pub listed: &'static [&'static str],
}

/// What an executor does with a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Work {
    /// Nothing.
    Nothing,
    /// It leaves the scene to the judge.
    Judging,
    /// A device compiles the scene's pipelines, and gives no outputs.
    Compiling,
    /// A device runs the scene.
    Running,
}

impl Work {
    /// Whether it takes a device.
    pub fn has_device(self) -> bool {
        matches!(self, Self::Compiling | Self::Running)
    }

    /// Whether it says anything about outputs.
    pub fn checks_outputs(self) -> bool {
        matches!(self, Self::Judging | Self::Running)
    }
}

/// A way to run a scene.
///
/// An executor is plain data, which is sent to a worker. Only there is [`Self::open`] called.
#[typetag::serde]
pub trait Executor: Debug + Send + Sync {
    /// Its name, without a driver.
    fn name(&self) -> String;

    /// What it does with a scene.
    fn work(&self) -> Work;

    /// Opens its device, or says how to get what is missing. The worker has the variables that choose
    /// the driver.
    fn open(&self, _driver: &Driver) -> Result<Box<dyn Device>, String> {
        Err(format!("{} has no device", self.name()))
    }

    /// The language that it reads, if it reads any.
    fn input(&self) -> Option<Language> {
        Some(Language::Spv)
    }

    /// Whether it takes a shader in `language` as that is, where no step comes before it.
    fn reads(&self, language: Language) -> bool {
        self.input() == Some(language)
    }

    /// The API for which a program is printed, where no step comes before it.
    fn api(&self) -> Api {
        Api::Vulkan
    }

    /// Whether `scene` is of a kind that it runs at all. A campaign makes no others for it.
    fn suits(&self, _scene: &Scene) -> bool {
        true
    }

    /// Whether it takes a scene whose buffers hold device addresses.
    fn gives_addresses(&self) -> bool {
        self.work() == Work::Compiling
    }

    /// Whether it stands for its language and is not under test, so that a wrong output is held against
    /// the writer of the text.
    fn is_reference(&self) -> bool {
        false
    }

    /// What the reader of a report must know about it.
    fn remark(&self) -> Option<&'static str> {
        None
    }

    /// Whether it runs on a Vulkan driver, which users can choose.
    fn takes_driver(&self) -> bool {
        self.work().has_device()
    }

    /// The variables that its workers need.
    fn environment(&self, _driver: &Driver) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    /// What its workers must be started through on this machine.
    fn launcher(&self, _driver: &Driver) -> Option<&'static Launcher> {
        None
    }

    /// The same executor for a driver that must be given nothing to run, if there is one.
    fn compile_only(&self) -> Option<Arc<dyn Executor>> {
        None
    }

    /// The compilers inside it that isoshade can also run alone, the simplest first.
    fn inner_steps(&self) -> Vec<Step> {
        Vec::new()
    }

    /// The command that runs a script of WebGPU, which follows it, as this executor would.
    fn script_runner(&self) -> Option<&'static str> {
        None
    }

    /// The command that runs a report's script as this executor does, without isoshade. An executor
    /// that has one gives the driver our words unchanged, so a misuse of Vulkan is isoshade's own.
    fn command(&self, _script: &Path, _vulkan_minor: u32) -> Option<Command> {
        None
    }
}

/// An open executor, in a worker.
pub trait Device {
    /// What it runs on.
    fn adapter(&self) -> &Adapter;

    /// What stands between isoshade and the driver, with its version.
    fn version(&self) -> String;

    /// The process that holds the driver.
    fn process(&self) -> u32 {
        std::process::id()
    }

    /// The outputs of `scene`, unless the device only compiles. It may never return.
    fn run(&mut self, scene: &Scene) -> Result<Option<Outputs>, Stop>;
}

//! What a target is made of, and how it is written: `step+step+executor`.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::step::{Language, Step};
use super::{Conditions, OwnDriver};
use isoshade_spirv::Avoid;
use isoshade_tools::CommandLine;

/// Which Vulkan driver.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Driver {
    /// A software adapter if there is one, since a hang on hardware can reset the display.
    Any,
    /// The first adapter with this in its name or its driver's, in either case.
    Named(String),
    /// The driver that this manifest file describes.
    Manifest(PathBuf),
    /// One that is configured, or that the set-up script has installed.
    Own(Arc<OwnDriver>),
}

/// The API under wgpu's ordinary route.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Backend {
    /// The system's own; with a driver named, Vulkan.
    Native(Driver),
    /// OpenGL.
    Gl,
    /// Metal.
    Metal,
    /// Direct3D 12.
    Dx12,
}

/// What runs a scene.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Executor {
    /// Nothing runs.
    None,
    /// The judge.
    Interp,
    /// wgpu with SPIR-V passthrough: the driver sees our words.
    Vulkan(Driver),
    /// wgpu's ordinary route, through naga.
    Wgpu(Backend),
    /// Tint and Dawn, in Node.js.
    Dawn(Driver),
    /// Mesa's compiler for a family of AMD's GPUs, with no GPU to run on.
    Radv {
        /// As `RADV_FORCE_FAMILY` has it.
        family: String,
        /// Which build of Mesa.
        driver: Driver,
    },
}

/// Zero or more steps and an executor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// In the order in which they run.
    pub steps: Vec<Step>,
    /// What runs their product.
    pub executor: Executor,
    /// The name that the configuration gives to the whole.
    pub alias: Option<String>,
    /// What the configuration sets for all of its parts.
    pub conditions: Conditions,
}

impl Target {
    /// A target with no name or conditions of its own.
    pub fn new(steps: Vec<Step>, executor: Executor) -> Self {
        Self { steps, executor, alias: None, conditions: Conditions::default() }
    }

    /// The command of the step `cmd`, if there is one.
    pub fn compiler(&self) -> Option<&CommandLine> {
        self.steps.iter().find_map(Step::compiler)
    }

    /// This target as it must be written in another folder.
    pub fn anchored(&self) -> Self {
        let mut target = self.clone();
        target.steps.iter_mut().for_each(Step::anchor);
        if let Executor::Vulkan(Driver::Manifest(path))
        | Executor::Wgpu(Backend::Native(Driver::Manifest(path)))
        | Executor::Dawn(Driver::Manifest(path))
        | Executor::Radv { driver: Driver::Manifest(path), .. } = &mut target.executor
        {
            *path = std::path::absolute(&path).unwrap_or_else(|_| path.clone());
        }
        target
    }

    /// Whether its name means something only with the configuration.
    pub fn is_configured(&self) -> bool {
        self.alias.is_some()
            || self.steps.iter().any(|it| it.own().is_some() && it.compiler().is_none())
            || self.executor.own_driver().is_some()
    }

    /// What variants must leave out for this target to take them.
    pub fn avoid(&self) -> Avoid {
        let inside = match self.executor {
            Executor::Wgpu(Backend::Gl) => Avoid::naga_to_text(),
            Executor::Wgpu(_) => Avoid::naga(),
            _ => Avoid::default(),
        };
        self.route().iter().flatten().fold(inside, |all, hop| all.with(&hop.avoid()))
    }
}

impl Driver {
    /// The manifest that the loader is to read in place of the system's.
    pub fn manifest(&self) -> Option<&PathBuf> {
        match self {
            Self::Manifest(path) => Some(path),
            Self::Own(own) => own.manifest.as_ref(),
            Self::Any | Self::Named(_) => None,
        }
    }

    /// What the adapter must have in its name.
    pub fn adapter(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            Self::Own(own) => own.adapter.as_deref(),
            Self::Any | Self::Manifest(_) => None,
        }
    }
}

impl Executor {
    /// The Vulkan driver that it asks for, if it may use one.
    pub fn driver(&self) -> Option<&Driver> {
        match self {
            Self::Vulkan(driver)
            | Self::Wgpu(Backend::Native(driver))
            | Self::Dawn(driver)
            | Self::Radv { driver, .. } => Some(driver),
            _ => None,
        }
    }

    /// Its driver, if that has settings of its own.
    pub fn own_driver(&self) -> Option<&OwnDriver> {
        match self.driver()? {
            Driver::Own(own) => Some(own),
            _ => None,
        }
    }

    /// Whether it opens a device.
    pub fn has_device(&self) -> bool {
        !matches!(self, Self::None | Self::Interp)
    }

    /// Whether it gives outputs, and does not merely compile.
    pub fn gives_outputs(&self) -> bool {
        !matches!(self, Self::None | Self::Radv { .. })
    }

    /// Whether its device keeps accesses within their buffers and images.
    pub fn has_robust_access(&self) -> bool {
        self.own_driver().is_none_or(|own| own.has_robust_access)
    }

    /// The language that it reads, if it reads any.
    pub fn input(&self) -> Option<Language> {
        match self {
            Self::None => None,
            Self::Dawn(_) => Some(Language::Wgsl),
            _ => Some(Language::Spv),
        }
    }

    /// Its name without a driver.
    pub fn stem(&self) -> String {
        match self {
            Self::None => "none",
            Self::Interp => "interp",
            Self::Vulkan(_) => "vulkan",
            Self::Wgpu(Backend::Native(_)) => "wgpu",
            Self::Wgpu(Backend::Gl) => "wgpu:gl",
            Self::Wgpu(Backend::Metal) => "wgpu:metal",
            Self::Wgpu(Backend::Dx12) => "wgpu:dx12",
            Self::Dawn(_) => "dawn",
            Self::Radv { family, .. } => return format!("radv:{family}"),
        }
        .to_owned()
    }
}

impl fmt::Display for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.stem())?;
        match self.driver() {
            Some(Driver::Named(name)) => write!(f, ":{name}"),
            Some(Driver::Manifest(path)) => write!(f, ":{}", path.display()),
            Some(Driver::Own(own)) => write!(f, ":{}", own.name),
            Some(Driver::Any) | None => Ok(()),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(alias) = &self.alias {
            return f.write_str(alias);
        }
        self.steps.iter().try_for_each(|step| write!(f, "{step}+"))?;
        self.executor.fmt(f)
    }
}

//! Which Vulkan driver an executor runs on.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Conditions;
use crate::worker::Launcher;

/// Which Vulkan driver.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Driver {
    /// A software adapter if there is one, since a hang on hardware can reset the display.
    #[default]
    Any,
    /// The first adapter with this in its name or its driver's, in either case.
    Named(String),
    /// The driver that this manifest file describes.
    Manifest(PathBuf),
    /// A driver that is configured, or that the set-up script has installed.
    Own(Arc<OwnDriver>),
}

/// A driver that the configuration describes, or that the set-up script has installed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnDriver {
    /// As it is written after `vulkan:`.
    pub name: String,
    /// Its manifest, unless it is one of the system's.
    pub manifest: Option<PathBuf>,
    /// What the adapter has in its name.
    pub adapter: Option<String>,
    /// The build of Dawn that `dawn:` loads.
    pub dawn: Option<PathBuf>,
    /// Whether the set-up script has installed it, and so it runs on the processor.
    pub is_from_kit: bool,
    /// Whether the device keeps accesses within their buffers and images.
    pub has_robust_access: bool,
    /// Whether it is given pipelines to compile, and nothing to run.
    pub is_compile_only: bool,
    /// What starts its workers, unless they are children of the host. A worker is not told.
    #[serde(skip)]
    pub launcher: Option<Launcher>,
    /// What it runs under.
    pub conditions: Conditions,
}

impl Driver {
    /// Its settings, if it has any.
    pub fn own(&self) -> Option<&OwnDriver> {
        if let Self::Own(own) = self { Some(own) } else { None }
    }

    /// The manifest that the loader is to read in place of the system's.
    pub fn manifest(&self) -> Option<&PathBuf> {
        if let Self::Manifest(path) = self { Some(path) } else { self.own()?.manifest.as_ref() }
    }

    /// What starts its workers, unless they are children of the host.
    pub fn launcher(&self) -> Option<&Launcher> {
        self.own()?.launcher.as_ref()
    }

    /// What the adapter must have in its name.
    pub fn adapter(&self) -> Option<&str> {
        if let Self::Named(name) = self { Some(name) } else { self.own()?.adapter.as_deref() }
    }

    /// Whether its device keeps accesses within their buffers and images.
    pub fn has_robust_access(&self) -> bool {
        self.own().is_none_or(|own| own.has_robust_access)
    }

    /// What follows an executor's name, with its colon.
    pub fn suffix(&self) -> String {
        match self {
            Self::Any => String::new(),
            Self::Named(name) => format!(":{name}"),
            Self::Manifest(path) => format!(":{}", path.display()),
            Self::Own(own) => format!(":{}", own.name),
        }
    }
}

/// The variables with which users tell the Vulkan loader which drivers to take.
pub const CHOOSING_VARIABLES: [&str; 2] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];

/// Whether the user has set one of those.
pub fn are_drivers_chosen() -> bool {
    CHOOSING_VARIABLES.into_iter().any(|name| std::env::var_os(name).is_some())
}

/// The variables that change the code that a driver generates.
pub const CODE_VARIABLES: [&str; 6] = [
    "ACO_DEBUG",
    "GALLIUM_DRIVER",
    "GALLIVM_PERF",
    "LP_NATIVE_VECTOR_WIDTH",
    "NIR_DEBUG",
    "RADV_DEBUG",
];

/// Those of both kinds that this process has.
pub fn variables() -> BTreeMap<String, String> {
    CODE_VARIABLES.into_iter().chain(CHOOSING_VARIABLES).filter_map(variable).collect()
}

/// A variable of the environment, with a value that holds in any folder.
fn variable(name: &str) -> Option<(String, String)> {
    let mut value = std::env::var_os(name)?;
    if CHOOSING_VARIABLES.contains(&name) {
        let absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
        value = std::env::join_paths(std::env::split_paths(&value).map(absolute)).ok()?;
    }
    Some((name.to_owned(), value.to_string_lossy().into_owned()))
}

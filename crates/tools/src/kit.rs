//! The folder into which `scripts/setup` puts drivers and tools.

use std::env;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// What the folder is called, unless the user names another.
const FOLDER_NAME: &str = ".drivers";

/// The folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kit(PathBuf);

impl Kit {
    /// The variable that names another folder; or none, if it is empty.
    pub const VARIABLE: &str = "ISOSHADE_DRIVERS";

    /// How to fill it.
    pub const ADVICE: &str = "run scripts/setup of isoshade's sources";

    /// The nearest one at or above `folder`, or else above this program, that is no stranger's.
    pub fn find(folder: &Path) -> Option<Self> {
        if let Some(named) = env::var_os(Self::VARIABLE) {
            return std::path::absolute(named).ok().map(Self);
        }
        let (folder, program) = (std::path::absolute(folder).ok(), super::system::own_path().ok());
        // The owner of this program decides what runs in any case.
        let installer = program.as_ref().and_then(|it| super::system::owner(&it.metadata().ok()?));
        let is_above =
            |start: &Option<PathBuf>, it| start.as_ref().is_some_and(|at| at.starts_with(it));
        let above_folder = folder.iter().flat_map(|start| start.ancestors());
        let above_program = program.iter().flat_map(|start| start.ancestors());
        let mut above = above_folder.chain(above_program.filter(|it| !is_above(&folder, *it)));
        above.find_map(|above| {
            let (found, allow) = (above.join(FOLDER_NAME), format!("{}=", Self::VARIABLE));
            let installer = installer.filter(|_| is_above(&program, above));
            (found.is_dir() && super::is_trusted(&found, installer, &allow)).then_some(Self(found))
        })
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// This one, with a relative path taken to start from `folder`.
    pub(super) fn within(&self, folder: &Path) -> Self {
        Self(folder.join(&self.0))
    }

    fn existing(&self, path: &str) -> Option<PathBuf> {
        Some(self.0.join(path)).filter(|path| path.exists())
    }

    /// The name and the manifest of each Vulkan driver in it, with the quickest compiler last.
    pub fn drivers(&self) -> impl Iterator<Item = (&'static str, PathBuf)> {
        let lavapipe = format!("lavapipe/share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH);
        let all = [
            ("lavapipe-current", self.existing(&lavapipe)),
            ("swiftshader", self.existing("swiftshader/vk_swiftshader_icd.json")),
        ];
        all.into_iter().filter_map(|(name, manifest)| Some((name, manifest?)))
    }

    /// A program in it.
    pub(super) fn program(&self, name: &str) -> Option<PathBuf> {
        let parts = ["tools", "slang", "tint", "spirv-cross"];
        parts.into_iter().find_map(|part| self.existing(&format!("{part}/bin/{name}")))
    }

    /// The manifest of one of the current Mesa's drivers, and the script that runs a program beside that
    /// Mesa's libraries and one of its drm-shims.
    pub fn mesa(&self, driver: &str) -> Option<(PathBuf, PathBuf)> {
        self.existing(&format!("mesa/{driver}_icd.json")).zip(self.existing("mesa/bin/with-shim"))
    }

    /// Dawn's module for Node.js.
    pub fn dawn(&self) -> Option<PathBuf> {
        self.existing("dawn/node_modules/webgpu")
    }
}

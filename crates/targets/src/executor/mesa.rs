//! The executors `radv`, `nvk`, `turnip` and `honeykrisp`: Mesa's compilers for GPUs that are not there. A
//! drm-shim answers in the kernel's place, and nothing is run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use ash::vk::DriverId;
use isoshade_tools::{CommandLine, Kit, Tools};
use serde::{Deserialize, Serialize};

use super::{BuiltIn, Device, Executor, Parsed, Work};
use crate::Driver;
use crate::catalogue::{is_plain_name, split};
use crate::driver::are_drivers_chosen;
use crate::gpu::CompileOnlyDevice;
use crate::worker::Launcher;

pub const RADV: BuiltIn = BuiltIn {
    name: "radv",
    parse: |option| {
        let (family, driver) = split(option.unwrap_or("navi21"));
        let chip = Some(family.to_owned());
        is_plain_name(family).then(|| (Arc::new(Mesa { kind: Kind::Radv, chip }) as _, driver))
    },
    listed: &["radv:navi21", "radv:navi21:radv"],
};

pub const NVK: BuiltIn =
    BuiltIn { name: "nvk", parse: |option| parse(Kind::Nvk, option), listed: &["nvk"] };

pub const TURNIP: BuiltIn =
    BuiltIn { name: "turnip", parse: |option| parse(Kind::Turnip, option), listed: &["turnip"] };

pub const HONEYKRISP: BuiltIn = BuiltIn {
    name: "honeykrisp",
    parse: |driver| Some((Arc::new(Mesa { kind: Kind::Honeykrisp, chip: None }), driver)),
    listed: &["honeykrisp"],
};

/// Reads a chip's number, a driver, or both.
fn parse(kind: Kind, option: Option<&str>) -> Parsed<'_> {
    let is_number = |it: &str| it.starts_with(|c: char| c.is_ascii_digit()) && is_plain_name(it);
    let (chip, driver) = match option.map(split) {
        Some((chip, driver)) if is_number(chip) => (Some(chip.to_owned()), driver),
        _ => (None, option),
    };
    Some((Arc::new(Mesa { kind, chip }), driver))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Kind {
    Radv,
    Nvk,
    Turnip,
    Honeykrisp,
}

/// What Mesa calls the parts of one driver.
struct Names {
    executor: &'static str,
    id: DriverId,
    manifest: &'static str,
    shim: &'static str,
    /// The variable that chooses the shim's chip, and the usual chip.
    chip: Option<(&'static str, &'static str)>,
}

impl Kind {
    fn names(self) -> Names {
        let (executor, id, manifest, shim, chip) = match self {
            Self::Radv => {
                ("radv", DriverId::MESA_RADV, "radeon", "amdgpu", Some(("AMDGPU_GPU_ID", "navi21")))
            }
            Self::Nvk => {
                ("nvk", DriverId::MESA_NVK, "nouveau", "nouveau", Some(("NOUVEAU_CHIPSET", "192")))
            }
            Self::Turnip => (
                "turnip",
                DriverId::MESA_TURNIP,
                "freedreno",
                "freedreno",
                Some(("FD_GPU_ID", "740")),
            ),
            // ash has this id under the driver's first name.
            Self::Honeykrisp => ("honeykrisp", DriverId::MESA_AGXV, "asahi", "asahi", None),
        };
        Names { executor, id, manifest, shim, chip }
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct Mesa {
    kind: Kind,
    chip: Option<String>,
}

impl Mesa {
    /// The set-up script's manifest and launcher, unless the user has chosen a driver.
    fn in_kit(&self, driver: &Driver) -> Option<(PathBuf, PathBuf)> {
        let kit =
            Tools::installed().kit().filter(|_| *driver == Driver::Any && !are_drivers_chosen());
        kit?.mesa(self.kind.names().manifest)
    }
}

#[typetag::serde]
impl Executor for Mesa {
    fn name(&self) -> String {
        let name = self.kind.names().executor;
        self.chip.as_ref().map_or(name.to_owned(), |chip| format!("{name}:{chip}"))
    }

    fn work(&self) -> Work {
        Work::Compiling
    }

    fn open(&self, driver: &Driver) -> Result<Box<dyn Device>, String> {
        let device = CompileOnlyDevice::open(driver, Some(self.kind.names().id))
            .map_err(|why| format!("{why}; to get {}: {}", self.name(), Kit::ADVICE))?;
        Ok(Box::new(device))
    }

    fn environment(&self, driver: &Driver) -> BTreeMap<String, String> {
        let (mut all, in_kit) = (Vec::new(), self.in_kit(driver));
        let mut chip = self.chip.as_deref();
        if self.kind == Kind::Radv {
            let checks = std::env::var("ACO_DEBUG").unwrap_or("validateir,validatera".to_owned());
            all.push(("ACO_DEBUG", checks));
            // An older RADV has a device of its own that only compiles, and another name for one family.
            all.extend(
                chip.filter(|_| in_kit.is_none()).map(|it| ("RADV_FORCE_FAMILY", it.to_owned())),
            );
            chip = chip.map(|it| if it == "gfx1100" { "navi31" } else { it });
        }
        let chosen =
            self.kind.names().chip.map(|(name, usual)| (name, chip.unwrap_or(usual).to_owned()));
        all.extend(chosen);
        all.extend(in_kit.map(|(manifest, _)| ("VK_DRIVER_FILES", manifest.display().to_string())));
        all.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    fn launcher(&self, driver: &Driver) -> Option<&'static Launcher> {
        static LAUNCHERS: [OnceLock<Launcher>; 4] = [const { OnceLock::new() }; _];
        let (script, Names { executor, shim, .. }) = (self.in_kit(driver)?.1, self.kind.names());
        let words = CommandLine::of_words(&[script.display().to_string(), shim.to_owned()]).ok()?;
        Some(
            LAUNCHERS[self.kind as usize]
                .get_or_init(|| Launcher::new(executor, &[words], None, None)),
        )
    }

    fn command(&self, script: &Path, vulkan_minor: u32) -> Option<Command> {
        super::vulkan().command(script, vulkan_minor)
    }
}

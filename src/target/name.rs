//! What a target is made of, and how it is written: `step+step+executor`.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::tool::CommandLine;

/// A compiler from SPIR-V to SPIR-V.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// naga's reader, validator and writer.
    Naga,
    /// `spirv-opt -O`.
    SpirvOpt,
    /// `spirv-opt -Os`.
    SpirvOptSize,
    /// The user's own compiler.
    Command(CommandLine),
}

/// Which Vulkan driver.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Driver {
    /// A software adapter if there is one, since a hang on hardware can reset the display.
    Any,
    /// The first adapter with this in its name or its driver's, in either case.
    Named(String),
    /// The driver that this manifest file describes.
    Manifest(PathBuf),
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
}

/// Zero or more steps and an executor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// In the order in which they run.
    pub steps: Vec<Step>,
    /// What runs their product.
    pub executor: Executor,
}

impl Target {
    /// Reads a target's name. `compiler` is what the step `cmd` stands for.
    pub fn parse(name: &str, compiler: Option<&CommandLine>) -> Result<Self, String> {
        let mut steps = Vec::new();
        let mut rest = name;
        // The executor's option may be a path with a `+` in it.
        let executor = loop {
            if let Some(executor) = Executor::parse(rest) {
                break executor;
            }
            let (first, later) = rest.split_once('+').unwrap_or((rest, ""));
            steps.push(match first {
                "naga" => Step::Naga,
                "spirv-opt" => Step::SpirvOpt,
                "spirv-opt:size" => Step::SpirvOptSize,
                "cmd" => Step::Command(
                    compiler
                        .cloned()
                        .ok_or("the step `cmd` needs --compiler 'PROGRAM {in} {out}'")?,
                ),
                _ if Executor::parse(first).is_some() => {
                    return Err(format!("the executor `{first}` must come last in `{name}`"));
                }
                _ => {
                    return Err(format!(
                        "`{first}` is no step or executor; `isoshade targets` lists them"
                    ));
                }
            });
            if later.is_empty() {
                let name = name.trim_end_matches('+');
                return Err(format!(
                    "`{name}` lacks an executor, as in `{name}+interp` or `{name}+vulkan`"
                ));
            }
            rest = later;
        };
        let target = Self { steps, executor };
        match target.compiler() {
            Some(line) if !line.mentions("{in}") => {
                Err("--compiler does not mention {in}".to_owned())
            }
            Some(line) if !line.mentions("{out}") && target.executor != Executor::None => {
                Err("--compiler does not mention {out}, so only `cmd+none` can use it".to_owned())
            }
            _ => Ok(target),
        }
    }

    /// The command of the step `cmd`, if there is one.
    pub fn compiler(&self) -> Option<&CommandLine> {
        self.steps.iter().find_map(|step| match step {
            Step::Command(line) => Some(line),
            _ => None,
        })
    }

    /// This target as it must be written in another folder.
    pub fn anchored(&self) -> Self {
        let mut target = self.clone();
        for step in &mut target.steps {
            if let Step::Command(line) = step {
                *line = line.anchored();
            }
        }
        if let Executor::Vulkan(Driver::Manifest(path))
        | Executor::Wgpu(Backend::Native(Driver::Manifest(path))) = &mut target.executor
        {
            *path = std::path::absolute(&path).unwrap_or_else(|_| path.clone());
        }
        target
    }

    /// Whether modules pass through naga, as a step or inside wgpu.
    pub fn uses_naga(&self) -> bool {
        self.steps.contains(&Step::Naga) || matches!(self.executor, Executor::Wgpu(_))
    }
}

impl Executor {
    fn parse(name: &str) -> Option<Self> {
        let driver = |option: &str| match option {
            _ if option.ends_with(".json") => Some(Driver::Manifest(option.into())),
            _ if option.is_empty() || option.contains('+') => None,
            _ => Some(Driver::Named(option.to_owned())),
        };
        Some(match name.split_once(':').map_or((name, None), |(name, it)| (name, Some(it))) {
            ("none", None) => Self::None,
            ("interp", None) => Self::Interp,
            ("vulkan", None) => Self::Vulkan(Driver::Any),
            ("vulkan", Some(option)) => Self::Vulkan(driver(option)?),
            ("wgpu", None) => Self::Wgpu(Backend::Native(Driver::Any)),
            ("wgpu", Some("gl")) => Self::Wgpu(Backend::Gl),
            ("wgpu", Some("metal")) => Self::Wgpu(Backend::Metal),
            ("wgpu", Some("dx12")) => Self::Wgpu(Backend::Dx12),
            ("wgpu", Some(option)) => Self::Wgpu(Backend::Native(driver(option)?)),
            _ => return None,
        })
    }

    /// The Vulkan driver that it asks for, if it may use one.
    pub fn driver(&self) -> Option<&Driver> {
        match self {
            Self::Vulkan(driver) | Self::Wgpu(Backend::Native(driver)) => Some(driver),
            _ => None,
        }
    }

    /// Whether it opens a device.
    pub fn has_device(&self) -> bool {
        matches!(self, Self::Vulkan(_) | Self::Wgpu(_))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Naga => "naga",
            Self::SpirvOpt => "spirv-opt",
            Self::SpirvOptSize => "spirv-opt:size",
            Self::Command(_) => "cmd",
        })
    }
}

impl fmt::Display for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "none",
            Self::Interp => "interp",
            Self::Vulkan(_) => "vulkan",
            Self::Wgpu(Backend::Native(_)) => "wgpu",
            Self::Wgpu(Backend::Gl) => "wgpu:gl",
            Self::Wgpu(Backend::Metal) => "wgpu:metal",
            Self::Wgpu(Backend::Dx12) => "wgpu:dx12",
        })?;
        match self.driver() {
            Some(Driver::Named(name)) => write!(f, ":{name}"),
            Some(Driver::Manifest(path)) => write!(f, ":{}", path.display()),
            Some(Driver::Any) | None => Ok(()),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().try_for_each(|step| write!(f, "{step}+"))?;
        self.executor.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_written_as_it_was_read() {
        let compiler = "cc {in} {out}".parse().unwrap();
        for name in [
            "none",
            "spirv-opt+naga+vulkan",
            "cmd+wgpu:gl",
            "naga+vulkan:/c++/icd.json",
            "wgpu:llvmpipe",
        ] {
            assert_eq!(Target::parse(name, Some(&compiler)).unwrap().to_string(), name);
        }
    }

    #[test]
    fn an_anchored_target_has_no_relative_paths() {
        let here = std::env::current_dir().unwrap();
        let anchored = |line: &str| {
            Target::parse("cmd+vulkan:icd.json", Some(&line.parse().unwrap())).unwrap().anchored()
        };
        let target = anchored("build/cc {in} {out}");
        assert_eq!(target.executor, Executor::Vulkan(Driver::Manifest(here.join("icd.json"))));
        assert_eq!(
            target.compiler().unwrap().command(&[]).get_program(),
            here.join("build").join("cc")
        );
        assert_eq!(anchored("cc {in} {out}").compiler().unwrap().command(&[]).get_program(), "cc");
    }

    #[test]
    fn a_wrong_name_says_what_is_wrong() {
        let error = |name| Target::parse(name, None).unwrap_err();
        assert_eq!(error("naga"), "`naga` lacks an executor, as in `naga+interp` or `naga+vulkan`");
        assert_eq!(error("vulkan+naga"), "the executor `vulkan` must come last in `vulkan+naga`");
        assert!(error("nagga+none").starts_with("`nagga` is no step or executor"));
        assert!(error("cmd+none").contains("needs --compiler"));
    }
}

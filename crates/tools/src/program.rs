//! The outside programs that isoshade knows by name.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::{Kit, system};

/// `[tools]` of the configuration: the programs that are not to be looked for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    spirv_val: Option<PathBuf>,
    spirv_opt: Option<PathBuf>,
    glslang: Option<PathBuf>,
    spirv_cross: Option<PathBuf>,
    node: Option<PathBuf>,
    slang: Option<PathBuf>,
    dxc: Option<PathBuf>,
    tint: Option<PathBuf>,
    clang: Option<PathBuf>,
    /// The folder of `scripts/setup`.
    folder: Option<Kit>,
}

static TOOLS: OnceLock<Tools> = OnceLock::new();

impl Tools {
    /// These with their paths starting from `folder`, and with the set-up script's folder found.
    pub fn located(&self, folder: &Path) -> Self {
        let anchor = |path: &Option<PathBuf>| {
            path.as_ref()
                .map(|it| if it.components().count() > 1 { folder.join(it) } else { it.clone() })
        };
        Self {
            spirv_val: anchor(&self.spirv_val),
            spirv_opt: anchor(&self.spirv_opt),
            glslang: anchor(&self.glslang),
            spirv_cross: anchor(&self.spirv_cross),
            node: anchor(&self.node),
            slang: anchor(&self.slang),
            dxc: anchor(&self.dxc),
            tint: anchor(&self.tint),
            clang: anchor(&self.clang),
            folder: self
                .folder
                .as_ref()
                .map(|kit| kit.within(folder))
                .or_else(|| Kit::find(folder)),
        }
    }

    /// Has this process use them. Only the first call counts, and it comes before any is run.
    pub fn install(self) {
        TOOLS.get_or_init(|| self);
    }

    /// Those that this process uses.
    pub fn installed() -> &'static Self {
        TOOLS.get_or_init(Self::default)
    }

    /// Whether any is named.
    pub fn names_any(&self) -> bool {
        let Self {
            spirv_val,
            spirv_opt,
            glslang,
            spirv_cross,
            node,
            slang,
            dxc,
            tint,
            clang,
            folder: _,
        } = self;
        [spirv_val, spirv_opt, glslang, spirv_cross, node, slang, dxc, tint, clang]
            .iter()
            .any(|path| path.is_some())
    }

    /// The set-up script's folder.
    pub fn kit(&self) -> Option<&Kit> {
        self.folder.as_ref()
    }
}

/// A program that is named in the configuration, or else looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Program {
    /// The validator of SPIRV-Tools.
    SpirvVal,
    /// The optimiser of SPIRV-Tools.
    SpirvOpt,
    /// The reference front end for GLSL.
    Glslang,
    /// The translator from SPIR-V to GLSL, HLSL and MSL.
    SpirvCross,
    /// Node.js, in which Dawn runs.
    Node,
    /// Slang's compiler, which reads most HLSL.
    Slang,
    /// The reference compiler for HLSL.
    Dxc,
    /// Dawn's compiler, as a program.
    Tint,
    /// The compiler that runs MSL as C++.
    Clang,
}

/// A program is not installed.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub struct Missing(pub Program);

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, advice) = (self.0.name(), self.0.advice());
        match self.0.configured() {
            Some(path) => {
                write!(f, "{}, which [tools] names as {name}, does not run", path.display())
            }
            None => write!(f, "{name} is not on PATH; to get it: {advice}"),
        }
    }
}

impl Program {
    pub(super) const COUNT: usize = Self::Clang as usize + 1;

    /// The name of the executable.
    pub fn name(self) -> &'static str {
        match self {
            Self::SpirvVal => "spirv-val",
            Self::SpirvOpt => "spirv-opt",
            Self::Glslang => "glslangValidator",
            Self::SpirvCross => "spirv-cross",
            Self::Node => "node",
            Self::Slang => "slangc",
            Self::Dxc => "dxc",
            Self::Tint => "tint",
            Self::Clang => "clang",
        }
    }

    fn advice(self) -> String {
        match self {
            Self::SpirvVal | Self::SpirvOpt => system::install_advice("spirv-tools", "spirv-tools"),
            Self::Glslang => system::install_advice("glslang-tools", "glslang"),
            Self::SpirvCross => system::install_advice("spirv-cross", "spirv-cross"),
            Self::Node if cfg!(windows) => "winget install OpenJS.NodeJS".to_owned(),
            Self::Node => system::install_advice("nodejs", "node"),
            Self::Slang | Self::Tint => Kit::ADVICE.to_owned(),
            Self::Dxc => {
                "install the Vulkan SDK, or a release of Microsoft's DirectXShaderCompiler"
                    .to_owned()
            }
            Self::Clang => system::install_advice("clang", "llvm"),
        }
    }

    fn configured(self) -> Option<&'static PathBuf> {
        let tools = Tools::installed();
        match self {
            Self::SpirvVal => &tools.spirv_val,
            Self::SpirvOpt => &tools.spirv_opt,
            Self::Glslang => &tools.glslang,
            Self::SpirvCross => &tools.spirv_cross,
            Self::Node => &tools.node,
            Self::Slang => &tools.slang,
            Self::Dxc => &tools.dxc,
            Self::Tint => &tools.tint,
            Self::Clang => &tools.clang,
        }
        .as_ref()
    }

    pub(super) fn path(self) -> Option<&'static PathBuf> {
        static FOUND: [OnceLock<Option<PathBuf>>; Program::COUNT] = [const { OnceLock::new() }; _];
        FOUND[self as usize].get_or_init(|| self.find()).as_ref()
    }

    /// A command that runs it.
    pub fn command(self) -> Result<Command, Missing> {
        self.path().map(Command::new).ok_or(Missing(self))
    }

    /// A command that runs it, by its name alone if that would find the same one.
    pub fn as_typed(self) -> Command {
        static TYPED: [OnceLock<PathBuf>; Program::COUNT] = [const { OnceLock::new() }; _];
        Command::new(TYPED[self as usize].get_or_init(|| match self.path() {
            Some(path) if !which::which(self.name()).is_ok_and(|it| it == *path) => path.clone(),
            _ => PathBuf::from(self.name()),
        }))
    }

    /// The first line that it prints when asked for its version.
    pub fn version(self) -> Result<String, Missing> {
        static KNOWN: [OnceLock<Option<String>>; Program::COUNT] = [const { OnceLock::new() }; _];
        let version = KNOWN[self as usize].get_or_init(|| self.version_of(self.command().ok()?));
        version.clone().ok_or(Missing(self))
    }

    fn version_of(self, mut command: Command) -> Option<String> {
        command.arg(match self {
            Self::SpirvCross => "--revision",
            Self::Slang => "-v",
            _ => "--version",
        });
        let answer = super::ask(command).ok()?;
        if self == Self::Tint && !answer.status.success() {
            return Some("a build that does not tell its version".to_owned());
        }
        let line = answer.log.lines().next()?.trim().to_owned();
        // Debian's build says no more than that.
        let package = (line == "(Debian package)").then(|| {
            let mut query = Command::new("dpkg-query");
            query.args(["--show", "--showformat=${Package} ${Version}", self.name()]);
            first_line(query)
        });
        Some(package.flatten().unwrap_or(line))
    }

    /// The validator is the newest there is, since it decides what counts as valid, and Tint is
    /// the build with the most writers. Any other compiler is the user's own choice on `PATH`, then the set-up script's, and then the system's.
    fn find(self) -> Option<PathBuf> {
        if let Some(path) = self.configured() {
            return which::which(path).ok();
        }
        let mut all: Vec<PathBuf> = which::which_all(self.name()).into_iter().flatten().collect();
        // Where /bin is a link to /usr/bin, one program is found twice.
        all.dedup_by_key(|it| it.canonicalize().unwrap_or_else(|_| it.clone()));
        if let Some(path) = Tools::installed().kit().and_then(|kit| kit.program(self.name())) {
            all.insert(all.iter().take_while(|it| !system::is_from_system(it)).count(), path);
        }
        if self == Self::SpirvVal && all.len() > 1 {
            let release = |path: &PathBuf| release_of(&self.version_of(Command::new(path))?);
            all.sort_by_cached_key(|path| std::cmp::Reverse(release(path)));
        }
        if self == Self::Tint && all.len() > 1 {
            all.sort_by_cached_key(|path| {
                std::cmp::Reverse(tint_formats(Command::new(path)).len())
            });
        }
        all.into_iter().next()
    }
}

/// The values that a build of Tint takes for `--format`. Each of its writers may be left out.
pub fn tint_formats(mut tint: Command) -> Vec<String> {
    tint.arg("--help");
    let help = super::ask(tint).map(|it| it.log).unwrap_or_default();
    let list = help.split_once("--format <").and_then(|it| it.1.split_once('>'));
    list.into_iter().flat_map(|it| it.0.split('|')).map(str::to_owned).collect()
}

/// The first line that a command prints, if it succeeds.
pub fn first_line(command: Command) -> Option<String> {
    let finished = super::ask(command).ok().filter(|it| it.status.success())?;
    Some(finished.log.trim().lines().next()?.trim().to_owned())
}

/// Whether a version of SPIRV-Tools is an earlier release than `other`.
pub fn is_older(version: &str, other: &str) -> bool {
    release_of(version) < release_of(other)
}

/// The year and number in `SPIRV-Tools v2023.1 unknown hash`.
fn release_of(line: &str) -> Option<(u32, u32)> {
    let mut numbers = line.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn releases_are_read_as_numbers() {
        let line = "SPIRV-Tools v2023.1 unknown hash, 2023-01-26T16:53:10";
        assert_eq!(super::release_of(line), Some((2023, 1)));
        assert_eq!(super::release_of("SPIRV-Tools v2026.10-dev"), Some((2026, 10)));
        assert_eq!(super::release_of("SPIRV-Tools 2026.4 2026.4, 0"), Some((2026, 4)));
    }
}

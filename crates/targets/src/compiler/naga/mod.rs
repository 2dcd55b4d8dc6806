//! naga: the steps `naga` and `naga:LANGUAGE`, and the bridges to WGSL and MSL and back from WGSL.

mod library;
mod wgsl;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use isoshade_scene::{Language, Shader};
use isoshade_tools::CommandLine;
use serde::{Deserialize, Serialize};

pub use self::library::*;
pub(crate) use self::wgsl::for_any_reader;
use super::glslang::Glslang;
use super::{BuiltIn, Code, Compiler, Job, program};
use crate::{Fault, StepSettings, Stop};

pub(super) const STEP: BuiltIn =
    BuiltIn { plain: || writer(Language::Spv), options: &["wgsl", "glsl", "hlsl", "msl"] };

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Naga {
    /// naga's command-line program. Without it, the built-in library does the work.
    program: Option<CommandLine>,
    from: Language,
    to: Language,
}

/// The built-in naga, from SPIR-V to `language`.
pub fn writer(language: Language) -> Arc<dyn Compiler> {
    configured(None, language)
}

/// The same, or else the user's build of naga's program.
pub(crate) fn configured(program: Option<CommandLine>, language: Language) -> Arc<dyn Compiler> {
    Arc::new(Naga { program, from: Language::Spv, to: language })
}

/// The built-in naga, from WGSL to SPIR-V.
pub(super) fn wgsl_reader() -> Arc<dyn Compiler> {
    Arc::new(Naga { program: None, from: Language::Wgsl, to: Language::Spv })
}

impl Naga {
    fn translate(&self, job: &Job) -> Result<Code, Stop> {
        if self.program.is_none() {
            return translate(job.shader, job.text, self.to);
        }
        program::compile(self, job, &job.settings.patterns).map_err(|stop| {
            match stop.log.contains("No bind target was defined for the immediates") {
                true => Fault::Unsupported.because("push constants in HLSL, from naga's program"),
                false => stop,
            }
        })
    }
}

#[typetag::serde]
impl Compiler for Naga {
    fn name(&self) -> &str {
        "naga"
    }

    fn version(&self, settings: &StepSettings) -> Result<String, String> {
        let Some(line) = &self.program else { return Ok(format!("naga {VERSION}")) };
        line.locate()?;
        let mut command = line.command(&[]);
        command.arg("--version");
        Ok(match &settings.version {
            Some(version) => format!("{} ({line})", settings.first_line(version.command(&[]))?),
            None => format!("naga {} ({line})", settings.first_line(command)?),
        })
    }

    fn input(&self) -> Language {
        self.from
    }

    fn output(&self) -> Language {
        self.to
    }

    fn command(&self, shader: &Shader, entry: &str, input: &Path, output: &Path) -> Command {
        let mut command = self.program.as_ref().map_or(Command::new("naga"), |it| it.command(&[]));
        let version = shader.binary.version().map_or("1.0".to_owned(), |it| it.to_string());
        command.args(arguments(self.from, self.to, entry, &version)).arg(input).arg(output);
        command
    }

    fn files(&self) -> Vec<PathBuf> {
        self.program.iter().flat_map(CommandLine::files).collect()
    }

    fn compile(&self, job: &Job) -> Result<Code, Stop> {
        match job.text {
            Some(text) => {
                wgsl::read(text, |text| self.translate(&Job { text: Some(text), ..*job }))
            }
            None => self.translate(job),
        }
    }

    fn option(&self) -> Option<String> {
        (self.to != Language::Spv).then(|| self.to.key().to_owned())
    }

    fn with_option(&self, option: &str) -> Result<Arc<dyn Compiler>, String> {
        let to = Language::TEXTS.into_iter().find(|it| it.key() == option);
        Ok(configured(
            self.program.clone(),
            to.ok_or("naga's writers are wgsl, glsl, hlsl and msl")?,
        ))
    }

    fn reader(&self) -> Option<Arc<dyn Compiler>> {
        match self.to {
            Language::Wgsl => Some(Arc::new(Self { from: self.to, to: self.from, ..self.clone() })),
            Language::Glsl => Some(Arc::new(Glslang::OpenGl)),
            _ => None,
        }
    }

    /// naga's own form of a shader is WGSL's.
    fn loosens_floats(&self) -> bool {
        true
    }

    fn validates_input(&self) -> bool {
        true
    }

    fn simpler(&self) -> Option<Arc<dyn Compiler>> {
        (self.to != Language::Spv).then(|| configured(self.program.clone(), Language::Spv))
    }
}

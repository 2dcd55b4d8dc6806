//! naga: the steps `naga` and `naga:OPTIONS`, and the bridges to WGSL and MSL.

mod checks;
mod library;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use isoshade_choices::Choices;
use isoshade_scene::{Language, Shader, Text};
use isoshade_source::Feature;
use isoshade_source::print::Idiom;
use isoshade_tools::{CommandLine, pattern};
use regex::Regex;
use serde::{Deserialize, Serialize};

use self::checks::Check;
pub use self::checks::Checks;
pub use self::library::*;
use super::glslang::Glslang;
use super::opengl::Writer;
use super::{BuiltIn, Code, Compiler, Job, program, reader_of};
use crate::{Fault, StepSettings, Stop};

pub(super) const STEP: BuiltIn =
    BuiltIn { plain: || writer(Language::Spv), options: &["wgsl", "glsl", "hlsl", "msl"] };

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Naga {
    /// naga's command-line program. Without it, the built-in library does the work.
    program: Option<CommandLine>,
    from: Language,
    to: Language,
    checks: Checks,
}

/// The built-in naga, from SPIR-V to `language`.
pub fn writer(language: Language) -> Arc<dyn Compiler> {
    configured(None, language)
}

/// The same, or else the user's build of naga's program.
pub(crate) fn configured(program: Option<CommandLine>, language: Language) -> Arc<dyn Compiler> {
    Arc::new(Naga { program, from: Language::Spv, to: language, checks: Checks::default() })
}

impl Naga {
    /// Whether the program has `option`. Older ones lack some, and do without.
    fn takes(&self, option: &str) -> bool {
        static HELP: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
        let Some(line) = &self.program else { return true };
        let mut all = HELP.lock().unwrap_or_else(PoisonError::into_inner);
        let help = all.entry(line.to_string()).or_insert_with(|| {
            let mut command = line.command(&[]);
            command.arg("--help");
            isoshade_tools::run(command).map(|it| it.log).unwrap_or_default()
        });
        // A wrapper that has no help of its own is taken for today's program.
        help.contains(option) || !help.contains("--keep-coordinate-space")
    }

    /// The options with which the program does what the library does.
    fn arguments(&self, shader: &Shader, entry: &str) -> Vec<String> {
        let spirv = shader.binary.version().map_or("1.0".to_owned(), |it| it.to_string());
        let source = shader.source.as_ref().filter(|_| self.from != Language::Spv);
        let mut options = vec![];
        if source.is_none() {
            options.push(["--validate".to_owned(), CHECKS.bits().to_string()]);
        }
        if self.from == Language::Glsl {
            options.push(["--input-kind", "glsl"].map(str::to_owned));
            let stage = shader.stage.extension().replace("comp", "compute");
            options.push(["--shader-stage".to_owned(), stage]);
        }
        if source.is_some() || self.to == Language::Glsl {
            options.push(["--entry-point", entry].map(str::to_owned));
        }
        options.extend(
            match self.to {
                Language::Spv => Some(["--spirv-version", &spirv]),
                Language::Glsl => Some(["--profile", "core450"]),
                Language::Hlsl => Some(["--shader-model", "60"]),
                Language::Msl => Some(["--metal-version", "3.1"]),
                _ => None,
            }
            .map(|it| it.map(str::to_owned)),
        );
        let overrides =
            source.iter().filter(|_| self.from == Language::Wgsl).flat_map(|it| &it.overrides);
        options.extend(
            overrides.map(|it| ["--override".to_owned(), format!("{}={}", it.key(), it.value)]),
        );
        let options = options.into_iter().filter(|[name, _]| self.takes(name)).flatten();
        ["--keep-coordinate-space".to_owned()]
            .into_iter()
            .chain(options)
            .chain(self.checks.for_input(source.is_some()).arguments())
            .collect()
    }
}

/// A failure of naga's program, where its last words are not the telling ones.
fn reworded(stop: Stop) -> Stop {
    static REASONS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^\w.* is invalid: ?(?:\n\t.*)+"));
    if stop.log.contains("No bind target was defined for the immediates") {
        return Fault::Unsupported.because("push constants in HLSL, from naga's program");
    }
    // Old versions list their validator's reasons below an empty `error:`.
    let Some(reasons) = REASONS.find(&stop.log).filter(|_| stop.fault.is_refusal()) else {
        return stop;
    };
    let each = reasons.as_str().lines().map(|it| it.trim().trim_end_matches(':'));
    Stop { message: format!("naga's validator: {}", Vec::from_iter(each).join(": ")), ..stop }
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

    fn reading(&self, language: Language) -> Option<Arc<dyn Compiler>> {
        let from = Some(language)
            .filter(|it| matches!(it, Language::Spv | Language::Wgsl | Language::Glsl))?;
        Some(Arc::new(Self { from, ..self.clone() }))
    }

    fn command(&self, shader: &Shader, entry: &str, input: &Path, output: &Path) -> Command {
        let mut command = self.program.as_ref().map_or(Command::new("naga"), |it| it.command(&[]));
        // With no output, the program only validates.
        match shader.error() {
            Some(_) => command.arg(input),
            None => command.args(self.arguments(shader, entry)).arg(input).arg(output),
        };
        command
    }

    fn script_runner(&self) -> Option<&'static str> {
        (self.program.is_none() && self.to == Language::Spv).then_some(crate::gpu::ON_WGPU)
    }

    fn files(&self) -> Vec<PathBuf> {
        self.program.iter().flat_map(CommandLine::files).collect()
    }

    fn compile(&self, job: &Job) -> Result<Code, Stop> {
        if self.program.is_none() {
            return translate(job.shader, job.text, self.to, &self.checks);
        }
        let mut settings = job.settings.clone();
        if job.text.is_some() {
            // Its validator logs each step towards an error, with the time.
            settings
                .conditions
                .environment
                .entry("RUST_LOG".to_owned())
                .or_insert("off".to_owned());
        }
        program::compile(self, &Job { settings: &settings, ..*job }, &settings.patterns)
            .map_err(reworded)
    }

    /// Its preprocessor has no `##`.
    fn lacked_idioms(&self) -> &'static [Idiom] {
        &[Idiom::TokenPasting]
    }

    /// Its reader of GLSL lacks these functions.
    fn lacked_features(&self) -> &'static [Feature] {
        &[Feature::Atomics, Feature::SplitFloats]
    }

    fn takes_overrides(&self, text: &Text) -> bool {
        text.overrides.is_empty() || self.takes("--override")
    }

    fn option(&self) -> Option<String> {
        let language = (self.to != Language::Spv).then(|| self.to.key());
        let words =
            Vec::from_iter(language.into_iter().chain(self.checks.0.iter().map(|it| it.word())));
        (!words.is_empty()).then(|| words.join(","))
    }

    fn with_option(&self, option: &str) -> Result<Arc<dyn Compiler>, String> {
        let mut this = Self { checks: Checks::default(), ..self.clone() };
        for word in option.split(',') {
            let language = Language::TEXTS.into_iter().find(|it| it.key() == word);
            match (language, Check::ALL.into_iter().find(|it| it.word() == word)) {
                (Some(language), _) => this.to = language,
                (_, Some(check)) if self.program.is_none() || check.is_in_program() => {
                    this.checks.0.push(check)
                }
                (_, Some(_)) => return Err(format!("naga's program has no option for `{word}`")),
                (None, None) => {
                    let checks = Check::ALL.map(Check::word).join(", ");
                    return Err(format!(
                        "naga's writers are wgsl, glsl, hlsl and msl; its options are {checks}"
                    ));
                }
            }
        }
        this.checks.0.sort();
        Ok(Arc::new(this))
    }

    fn reader(&self) -> Option<Arc<dyn Compiler>> {
        if self.to == Language::Glsl {
            Some(Arc::new(Glslang::OpenGl(Writer::Naga)))
        } else {
            reader_of(self.to)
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
        let to = if self.checks.0.is_empty() { Language::Spv } else { self.to };
        self.option().map(|_| configured(self.program.clone(), to))
    }

    fn varied(
        &self,
        choices: &mut Choices,
        relies_on_zeroes: &dyn Fn() -> bool,
    ) -> Option<Arc<dyn Compiler>> {
        let is_allowed = |check: Check| match check {
            _ if self.to == Language::Wgsl || self.program.is_some() && !check.is_in_program() => {
                false
            }
            Check::NativeZero => self.to == Language::Spv,
            Check::NoZero => !relies_on_zeroes(),
            _ => true,
        };
        let checks =
            Some(Checks::draw(choices, is_allowed)).filter(|_| self.checks.0.is_empty())?;
        Some(Arc::new(Self { checks, ..self.clone() }))
    }

    fn zeroes_workgroup_memory(&self) -> bool {
        !self.checks.has(Check::NoZero)
    }
}

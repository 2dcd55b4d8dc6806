//! The step `spirv-opt`: the optimiser of SPIRV-Tools.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use isoshade_choices::Choices;
use isoshade_scene::{Language, Shader, load};
use isoshade_spirv::Binary;
use isoshade_tools::{Library, Loader, Program};
use serde::{Deserialize, Serialize};

use super::{BuiltIn, Code, Compiler, Job, Passes, Patterns, program};
use crate::{Fault, StepSettings, Stop};

pub const STEP: BuiltIn =
    BuiltIn { plain: || Arc::new(SpirvOpt::Performance), options: &["size", "random"] };

/// What it says of a pass that it does not have.
const WRONG_FLAG: &str = "Unknown flag|is not a valid flag|Invalid argument for --";

/// How `merge-return` says that it takes no unreachable blocks.
const ADMISSION: &str = "Run dead branch elimination before";

/// The passes that keep any module's meaning and its interface, in every release since 2022.
const SOUND: [&str; 39] = [
    "ccp",
    "cfg-cleanup",
    "code-sink",
    "combine-access-chains",
    "compact-ids",
    "convert-local-access-chains",
    "copy-propagate-arrays",
    "eliminate-dead-branches",
    "eliminate-dead-code-aggressive",
    "eliminate-dead-const",
    "eliminate-dead-functions",
    "eliminate-dead-inserts",
    "eliminate-dead-members",
    "eliminate-dead-variables",
    "eliminate-local-single-block",
    "eliminate-local-single-store",
    "fold-spec-const-op-composite",
    "freeze-spec-const",
    "if-conversion",
    "inline-entry-points-exhaustive",
    "local-redundancy-elimination",
    "loop-invariant-code-motion",
    "loop-unroll",
    "loop-unroll-partial=2",
    "loop-unswitch",
    "merge-blocks",
    "merge-return",
    "private-to-local",
    "reduce-load-size",
    "redundancy-elimination",
    "remove-duplicates",
    "scalar-replacement=0",
    "scalar-replacement=100",
    "simplify-instructions",
    "ssa-rewrite",
    "strength-reduction",
    "unify-const",
    "vector-dce",
    "wrap-opkill",
];

/// A sound pass that crashes on every other module, and would hide the rest if it came as often.
const FRAIL: &str = "loop-peeling";

/// The most passes that are drawn.
const MAX_DRAWN: usize = 30;

/// `spirv-opt`, by its passes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum SpirvOpt {
    /// `-O`.
    Performance,
    /// `-Os`.
    Size,
    /// A list that is drawn for each test.
    Random,
    /// These, without their dashes.
    List(Vec<String>),
}

#[typetag::serde]
impl Compiler for SpirvOpt {
    fn name(&self) -> &str {
        "spirv-opt"
    }

    fn version(&self, _: &StepSettings) -> Result<String, String> {
        Program::SpirvOpt.version().map_err(|missing| missing.to_string())
    }

    fn input(&self) -> Language {
        Language::Spv
    }

    fn output(&self) -> Language {
        Language::Spv
    }

    fn command(&self, shader: &Shader, _: &str, input: &Path, output: &Path) -> Command {
        let mut command = Program::SpirvOpt.as_typed();
        command.args(self.flags());
        command.args(load::has_scalar_layout(&shader.binary).then_some("--scalar-block-layout"));
        command.arg(format!("--target-env=vulkan1.{}", shader.binary.vulkan_minor()));
        command.arg(input).arg("-o").arg(output);
        command
    }

    fn takes_any_stage(&self) -> bool {
        true
    }

    fn files(&self) -> Vec<PathBuf> {
        program::file_of(Program::SpirvOpt)
    }

    fn compile(&self, job: &Job) -> Result<Code, Stop> {
        let patterns = [(Fault::Environment, WRONG_FLAG), (Fault::Unsupported, ADMISSION)];
        program::compile(self, job, &Patterns::of(&patterns))
    }

    fn compile_in_library(&self, job: &Job, loader: &mut Loader) -> Option<Result<Code, Stop>> {
        let (library, module) = (loader.load(Library::optimiser()?.clone())?, &job.shader.binary);
        let words = library.optimise(module.words(), module.vulkan_minor(), &self.flags())?;
        Some(Ok(Code::Module(Binary::from(words))))
    }

    fn has_library(&self) -> bool {
        Library::optimiser().is_some()
    }

    fn option(&self) -> Option<String> {
        Some(match self {
            Self::Performance => return None,
            Self::Size => "size".to_owned(),
            Self::Random => "random".to_owned(),
            Self::List(names) if names.is_empty() => "none".to_owned(),
            Self::List(names) => names.join(","),
        })
    }

    fn with_option(&self, option: &str) -> Result<Arc<dyn Compiler>, String> {
        let pass = |name: &str| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-=.".contains(c);
            (name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(is_plain))
                .then(|| name.to_owned())
                .ok_or(format!(
                    "`{name}` is not the name of a pass, as in spirv-opt:ccp,vector-dce"
                ))
        };
        Ok(Arc::new(match option {
            "size" => Self::Size,
            "random" => Self::Random,
            "none" => Self::List(Vec::new()),
            _ => Self::List(option.split(',').map(pass).collect::<Result<_, _>>()?),
        }))
    }

    fn validates_input(&self) -> bool {
        true
    }

    fn passes(&self) -> Option<Passes> {
        static HELP: LazyLock<Option<String>> = LazyLock::new(|| {
            let mut command = Program::SpirvOpt.command().ok()?;
            command.arg("--help");
            Some(isoshade_tools::ask(command).ok()?.log)
        });
        let names = match self {
            Self::Performance => listed_under(HELP.as_ref()?, "-O")?,
            Self::Size => listed_under(HELP.as_ref()?, "-Os")?,
            // Outside a test, it stands for one list that is always the same.
            Self::Random => draw(&mut Choices::seeded("passes", &[])),
            Self::List(names) => names.clone(),
        };
        Some(Passes { names, is_preset: matches!(self, Self::Performance | Self::Size) })
    }

    fn drawn(&self, choices: &mut Choices) -> Option<Arc<dyn Compiler>> {
        (*self == Self::Random).then(|| Arc::new(Self::List(draw(choices))) as _)
    }
}

impl SpirvOpt {
    fn flags(&self) -> Vec<String> {
        match self {
            Self::Performance => vec!["-O".to_owned()],
            Self::Size => vec!["-Os".to_owned()],
            _ => {
                self.passes().iter().flat_map(|it| &it.names).map(|it| format!("--{it}")).collect()
            }
        }
    }
}

/// A random list.
fn draw(choices: &mut Choices) -> Vec<String> {
    let mut names = Vec::new();
    for _ in 0..choices.between(1, MAX_DRAWN) {
        let name = if choices.chance(1, 16 * MAX_DRAWN) { FRAIL } else { choices.one_of(SOUND) };
        // It refuses a module with unreachable blocks.
        names.extend((name == "merge-return").then_some("eliminate-dead-branches"));
        names.push(name);
    }
    names.into_iter().map(str::to_owned).collect()
}

/// The passes that the help lists for `flag`, each on a line that starts with a tab.
fn listed_under(help: &str, flag: &str) -> Option<Vec<String>> {
    let lines = help.lines().skip_while(|line| line.trim() != flag).skip(1);
    let entry = lines.take_while(|line| !line.starts_with("  -"));
    let names: Vec<_> =
        entry.filter(|line| line.contains('\t')).map(|line| line.trim().to_owned()).collect();
    (!names.is_empty()).then_some(names)
}

#[cfg(test)]
mod tests {
    use isoshade_scene::corpus::corpus;
    use isoshade_scene::load::Input;

    use super::*;

    #[test]
    fn a_preset_and_its_list_give_the_same_module_and_every_drawn_pass_exists() {
        let Some(_) = isoshade_testing::program("spirv-opt") else { return };
        let Input::Bare(shader) = &corpus().unwrap()[0].input else { panic!("it is a script") };
        let (scratch, settings) = (tempfile::tempdir().unwrap(), &StepSettings::default());
        let job = Job { shader, text: None, settings, scratch: scratch.path() };
        let optimised = |step: SpirvOpt| match step.compile(&job) {
            Ok(Code::Module(binary)) => binary,
            other => panic!("{other:?}"),
        };
        for preset in [SpirvOpt::Performance, SpirvOpt::Size] {
            assert!(optimised(SpirvOpt::List(preset.passes().unwrap().names)) == optimised(preset));
        }
        optimised(SpirvOpt::List(SOUND.map(str::to_owned).into()));
    }
}

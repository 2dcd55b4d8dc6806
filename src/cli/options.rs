//! The options that several subcommands have.

use std::num::NonZeroUsize;
use std::sync::Arc;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::config;
use super::status::Error;
use crate::investigate::Testers;
use crate::language::LANGUAGES;
use isoshade_choices::Choices;
use isoshade_mutate::generate::Settings;
use isoshade_mutate::transform::Kind;
use isoshade_scene::Language;
pub use isoshade_targets::positive_duration;
use isoshade_targets::{Catalogue, Setup, Step, Target, executor};
use isoshade_tools::CommandLine;
use isoshade_tools::Limits;

/// How often a hardware device may be reset, unless the user says otherwise.
pub const MAX_RESETS: u32 = 20;

/// What is tested, and within which limits.
#[derive(Debug, Args)]
#[command(next_help_heading = "Targets")]
pub struct Targets {
    /// Steps and an executor, such as spirv-opt+vulkan; may be repeated [default: each software
    /// adapter, and `interp`, which for `fuzz` is `naga+interp`]
    #[arg(long = "target", short = 't', value_name = "T")]
    names: Vec<String>,
    /// Your compiler, which is the step `cmd`: 'PROGRAM ARGS {in} {out}'. No shell runs it
    #[arg(long, value_name = "COMMAND")]
    compiler: Option<CommandLine>,
}

impl Targets {
    /// Whether `--target` is given.
    pub fn are_named(&self) -> bool {
        !self.names.is_empty()
    }

    /// Whether `--compiler` is given.
    pub fn has_compiler(&self) -> bool {
        self.compiler.is_some()
    }

    /// Whether the user has said what is tested, by either option.
    pub fn are_given(&self) -> bool {
        self.are_named() || self.has_compiler()
    }

    pub fn limits(&self) -> Limits {
        Limits::installed().unwrap_or_default()
    }

    /// The targets that `--target` names.
    pub fn parsed(&self) -> Result<Vec<Target>, Error> {
        self.names.iter().map(|name| self.parse(name)).collect()
    }

    /// The targets, each checked to be there. With none named, the interpreter gets `default_steps`.
    pub fn probe(&self, default_steps: &[Step]) -> Result<Vec<Arc<Setup>>, Error> {
        let parse = |name: &str| parse(name, self.compiler.as_ref());
        let mut targets = self.parsed()?;
        match &self.compiler {
            Some(line) if targets.is_empty() => {
                targets.push(parse(if line.mentions("{out}") {
                    "cmd+interp"
                } else {
                    "cmd+none"
                })?);
            }
            Some(_) if targets.iter().all(|target| target.compiler().is_none()) => {
                return Err(Error::Usage(
                    "no target uses --compiler; name it as in cmd+vulkan".to_owned(),
                ));
            }
            None if targets.is_empty() => {
                let (adapters, advice) = config().catalogue.software_adapters();
                advice.iter().for_each(|line| isoshade_tools::note(line));
                targets.push(Target::new(default_steps.to_vec(), executor::interp()));
                targets.extend(adapters);
            }
            _ => {}
        }
        targets.into_iter().map(|target| self.setup(target)).collect()
    }

    /// Reads a target's name, in which `cmd` stands for `--compiler`.
    pub fn parse(&self, name: &str) -> Result<Target, Error> {
        parse(name, self.compiler.as_ref())
    }

    /// One target, checked to be there.
    pub fn named(&self, name: &str) -> Result<Arc<Setup>, Error> {
        self.setup(self.parse(name)?)
    }

    /// The built-in compilers that are there, each on its own, without hardware adapters.
    pub fn available(&self) -> Vec<Arc<Setup>> {
        let steps = Catalogue::built_in_steps().map(|it| format!("{it}+interp"));
        let named = steps.chain(["radv", "dawn"].map(str::to_owned));
        let adapters = config().catalogue.software_adapters().0;
        let targets = named.filter_map(|name| parse(&name, None).ok()).chain(adapters);
        targets.filter_map(|target| self.setup(target).ok()).collect()
    }

    pub fn setup(&self, target: Target) -> Result<Arc<Setup>, Error> {
        let is_configured = target.is_configured() || config().tools.names_any();
        let config = config().file.clone().filter(|_| is_configured);
        Ok(Arc::new(Setup::probe(target)?.with_config(config)))
    }

    /// The targets for single runs. `spirv-opt:random` is one list, which the verdicts name.
    pub fn drawn(&self) -> Result<Vec<Arc<Setup>>, Error> {
        Ok(self
            .probe(&[])?
            .iter()
            .map(|it| it.drawn(&mut Choices::seeded("passes", &[])))
            .collect())
    }

    /// What runs cases outside a campaign.
    pub fn testers(&self) -> Testers {
        Testers::new(self.limits(), MAX_RESETS, None)
    }
}

/// Reads a target's name, with the configuration.
pub fn parse(name: &str, compiler: Option<&CommandLine>) -> Result<Target, Error> {
    config().catalogue.target(name, compiler).map_err(Error::Usage)
}

/// Reads the value of `--language`.
pub fn language() -> impl TypedValueParser<Value = Language> {
    let named =
        |key: String| LANGUAGES.into_iter().find(|it| it.key() == key).ok_or("no such language");
    PossibleValuesParser::new(LANGUAGES.map(Language::key)).try_map(named)
}

/// The number of jobs that is `given`, or else one for each core.
pub fn jobs(given: Option<NonZeroUsize>) -> usize {
    given.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
}

/// How variants are made.
#[derive(Debug, Args)]
#[command(next_help_heading = "Variants")]
pub struct Variants {
    /// The most transformations in one variant
    #[arg(long, value_name = "N", default_value_t = Settings::default().transformations)]
    transformations: usize,
    /// Use only these kinds of transformation
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    only: Option<Vec<Kind>>,
}

impl Variants {
    /// Refuses a list of kinds that has none for one of `languages`.
    pub fn check(&self, languages: &[Language]) -> Result<(), Error> {
        let is_left_out = |language: &&Language| {
            self.only
                .as_ref()
                .is_some_and(|it| it.iter().all(|it| it.language() != language.edited_as()))
        };
        languages.iter().find(is_left_out).map_or(Ok(()), |it| {
            Err(Error::Usage(format!("--only names no kind that transforms {it}; see --language, and `isoshade transformations`")))
        })
    }

    pub fn settings(&self) -> Settings {
        Settings {
            transformations: self.transformations,
            only: self.only.clone(),
            ..Settings::default()
        }
    }
}

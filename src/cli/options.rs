//! The options that several subcommands have.

use std::sync::Arc;
use std::time::Duration;

use clap::{Args, value_parser};

use super::status::Error;
use crate::generate::Settings;
use crate::oracle::Examiner;
use crate::target::{self, Executor, Limits, Setup, Step, Target};
use crate::tool::{self, CommandLine};
use crate::transform::Kind;

/// What is tested, and within which limits.
#[derive(Debug, Args)]
#[command(next_help_heading = "Targets")]
pub struct Targets {
    /// Steps and an executor, such as spirv-opt+vulkan; may be repeated [default: the interpreter,
    /// and each software adapter]
    #[arg(long = "target", short = 't', value_name = "T")]
    names: Vec<String>,
    /// Your compiler, which is the step `cmd`: 'PROGRAM ARGS {in} {out}'. No shell runs it
    #[arg(long, value_name = "COMMAND")]
    compiler: Option<CommandLine>,
    /// The time that one step or one run may take
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = positive_duration)]
    timeout: Duration,
    /// The resident memory that a worker and its children may take, in MiB
    #[arg(long, value_name = "MIB", default_value_t = 4096, value_parser = value_parser!(u32).range(1..))]
    memory: u32,
}

impl Targets {
    pub fn limits(&self) -> Limits {
        Limits { time: self.timeout, memory: u64::from(self.memory) << 20 }
    }

    /// The targets, each checked to be there. With none named, the interpreter gets `default_steps`.
    pub fn probe(&self, default_steps: &[Step]) -> Result<Vec<Arc<Setup>>, Error> {
        let parse = |name: &str| Target::parse(name, self.compiler.as_ref()).map_err(Error::Usage);
        let mut targets =
            self.names.iter().map(|name| parse(name)).collect::<Result<Vec<_>, _>>()?;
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
                let (adapters, advice) = target::software_adapters();
                advice.iter().for_each(|line| tool::note(line));
                targets.push(Target { steps: default_steps.to_vec(), executor: Executor::Interp });
                targets.extend(
                    adapters.into_iter().map(|executor| Target { steps: Vec::new(), executor }),
                );
            }
            _ => {}
        }
        targets.into_iter().map(|target| Ok(Arc::new(Setup::probe(target)?))).collect()
    }

    /// An examiner for each target.
    pub fn examiners(&self) -> Result<Vec<Examiner>, Error> {
        Ok(self.probe(&[])?.into_iter().map(|setup| Examiner::new(setup, self.limits())).collect())
    }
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
    pub fn settings(&self) -> Settings {
        Settings {
            transformations: self.transformations,
            only: self.only.clone(),
            ..Settings::default()
        }
    }
}

/// Reads a time such as `90s` or `8h`.
pub fn positive_duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(Duration::ZERO) => Err("it must be more than zero".to_owned()),
        other => other.map_err(|error| format!("{error}; write it as in 90s, 10m or 8h")),
    }
}

//! The sections of `isoshade.toml` that name steps, drivers and targets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use isoshade_scene::Language;
use isoshade_tools::CommandLine;
use serde::Deserialize;

use crate::compiler::{Patterns, UserCommand, naga};
use crate::worker::Launcher;
use crate::{Compiler, Conditions, OwnDriver, Step, StepSettings};

type Variables = BTreeMap<String, String>;

/// `[steps.NAME]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StepSection {
    command: Option<CommandLine>,
    naga: Option<CommandLine>,
    input: Option<Language>,
    output: Option<Language>,
    validate: Option<CommandLine>,
    version: Option<CommandLine>,
    crash: Option<String>,
    rejected: Option<String>,
    unsupported: Option<String>,
    #[serde(default)]
    env: Variables,
    timeout: Option<String>,
}

/// `[drivers.NAME]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DriverSection {
    manifest: Option<PathBuf>,
    adapter: Option<String>,
    dawn: Option<PathBuf>,
    robust_access: Option<bool>,
    #[serde(default)]
    compile_only: bool,
    launcher: Option<CommandLine>,
    launchers: Option<Vec<CommandLine>>,
    worker: Option<String>,
    #[serde(default)]
    env: Variables,
    timeout: Option<String>,
}

/// `[targets.NAME]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetSection {
    pipeline: String,
    launcher: Option<CommandLine>,
    launchers: Option<Vec<CommandLine>>,
    worker: Option<String>,
    #[serde(default)]
    env: Variables,
    timeout: Option<String>,
}

impl StepSection {
    /// The step, with its paths starting from `folder`.
    pub(super) fn resolve(&self, name: &str, folder: &Path) -> Result<Step, String> {
        let anchor = |line: &Option<CommandLine>| line.as_ref().map(|it| it.anchored_in(folder));
        let output = self.output.unwrap_or(Language::Spv);
        let compiler: Arc<dyn Compiler> = match (anchor(&self.command), anchor(&self.naga)) {
            (Some(_), Some(_)) => return Err("it has both `command` and `naga`".to_owned()),
            (Some(line), None) if !line.mentions("{in}") => {
                return Err("its `command` does not mention {in}".to_owned());
            }
            (Some(line), None) if !line.mentions("{out}") && self.output.is_some() => {
                return Err("it has an `output`, but its `command` has no {out}".to_owned());
            }
            (Some(line), None) => {
                Arc::new(UserCommand::new(line, self.input.unwrap_or(Language::Spv), output))
            }
            (None, _) if self.input.is_some() => {
                return Err("`input` goes only with `command`".to_owned());
            }
            (None, _) if output == Language::Opaque => {
                return Err("naga has no writer for `opaque`".to_owned());
            }
            (None, None) if self.output.is_none() => {
                return Err("it needs a `command`, a `naga`, or an `output` for the built-in naga"
                    .to_owned());
            }
            (None, program) => naga::configured(program, output),
        };
        if self.validate.as_ref().is_some_and(|line| !line.mentions("{in}")) {
            return Err("its `validate` does not mention {in}".to_owned());
        }
        let settings = Arc::new(StepSettings {
            validate: anchor(&self.validate),
            version: anchor(&self.version),
            patterns: Patterns::new(&self.crash, &self.rejected, &self.unsupported)?,
            conditions: conditions(&self.env, self.timeout.as_deref(), folder)?,
        });
        let (name, implied_option) = (name.to_owned(), compiler.option());
        Ok(Step { name, compiler, settings, is_configured: true, implied_option })
    }
}

impl DriverSection {
    /// The driver, with its paths starting from `folder`.
    pub(super) fn resolve(&self, name: &str, folder: &Path) -> Result<OwnDriver, String> {
        let launcher = launcher(name, (&self.launcher, &self.launchers), &self.worker, folder)?;
        // A launcher runs in the folder, and may lead to a machine that has no such folder.
        let anchor =
            |path: &PathBuf| if launcher.is_some() { path.clone() } else { folder.join(path) };
        Ok(OwnDriver {
            name: name.to_owned(),
            manifest: self.manifest.as_ref().map(anchor),
            adapter: self.adapter.clone(),
            dawn: self.dawn.as_ref().map(anchor),
            is_from_kit: false,
            has_robust_access: self.robust_access.unwrap_or(true),
            is_compile_only: self.compile_only,
            launcher,
            conditions: conditions(&self.env, self.timeout.as_deref(), folder)?,
        })
    }
}

/// A configured target, whose pipeline is read when it is named.
#[derive(Clone, Debug)]
pub(super) struct OwnTarget {
    pub pipeline: String,
    pub conditions: Conditions,
    pub launcher: Option<Launcher>,
}

impl TargetSection {
    /// The target, with its paths starting from `folder`.
    pub(super) fn resolve(&self, name: &str, folder: &Path) -> Result<OwnTarget, String> {
        Ok(OwnTarget {
            pipeline: self.pipeline.clone(),
            conditions: conditions(&self.env, self.timeout.as_deref(), folder)?,
            launcher: launcher(name, (&self.launcher, &self.launchers), &self.worker, folder)?,
        })
    }
}

/// What the keys `launcher`, `launchers` and `worker` say.
fn launcher(
    name: &str,
    lines: (&Option<CommandLine>, &Option<Vec<CommandLine>>),
    worker: &Option<String>,
    folder: &Path,
) -> Result<Option<Launcher>, String> {
    let lines = match lines {
        (Some(_), Some(_)) => Err("it has both `launcher` and `launchers`"),
        (None, None) if worker.is_none() => return Ok(None),
        (None, None) => Err("`worker` goes only with `launcher`"),
        (None, Some(all)) if all.is_empty() => Err("`launchers` is empty"),
        (None, Some(all)) => Ok(&all[..]),
        (Some(one), None) => Ok(std::slice::from_ref(one)),
    }?;
    if worker.as_ref().is_some_and(|it| it.is_empty() || it.starts_with(['-', '~'])) {
        return Err("`worker` must be a path; no shell expands it, and a relative one starts where the launcher does".to_owned());
    }
    let worker = worker.as_ref().map(|it| it.replace("{folder}", &folder.display().to_string()));
    Ok(Some(Launcher::new(name, lines, worker.as_deref(), Some(folder))))
}

fn conditions(env: &Variables, time: Option<&str>, folder: &Path) -> Result<Conditions, String> {
    let is_wrong = |(name, value): &(&String, &String)| {
        name.is_empty() || name.contains(['=', '\0']) || value.contains('\0')
    };
    if let Some((name, _)) = env.iter().find(is_wrong) {
        return Err(format!("{name:?} cannot be a variable of the environment"));
    }
    let time =
        time.map(positive_duration).transpose().map_err(|why| format!("`timeout`: {why}"))?;
    let folder = folder.display().to_string();
    let filled = env.iter().map(|(name, value)| (name.clone(), value.replace("{folder}", &folder)));
    Ok(Conditions { environment: filled.collect(), time })
}

/// Reads a time such as `90s` or `8h`.
pub fn positive_duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(Duration::ZERO) => Err("it must be more than zero".to_owned()),
        other => other.map_err(|error| format!("{error}; write it as in 90s, 10m or 8h")),
    }
}

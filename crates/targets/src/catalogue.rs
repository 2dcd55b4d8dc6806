//! From names to targets: the built-in steps and executors, and those that are configured.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use isoshade_tools::{CommandLine, Kit};

use crate::sections::{DriverSection, OwnTarget, StepSection, TargetSection};
use crate::step::CMD;
use crate::{Conditions, Driver, OwnDriver, Step, Target, Work, compiler, executor};

/// The names that no step or target may take. Every other is the user's, so a new executor is not added here.
const RESERVED: [&str; 6] = ["none", "interp", "vulkan", "wgpu", "dawn", "radv"];

/// The names that are known beside the built-in ones.
#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    pub(super) steps: BTreeMap<String, Step>,
    pub(super) drivers: BTreeMap<String, Arc<OwnDriver>>,
    pub(super) targets: BTreeMap<String, OwnTarget>,
}

impl Catalogue {
    /// Checks the sections of a configuration, whose paths start from `folder`.
    pub fn new(
        steps: &BTreeMap<String, StepSection>,
        drivers: &BTreeMap<String, DriverSection>,
        targets: &BTreeMap<String, TargetSection>,
        folder: &Path,
    ) -> Result<Self, String> {
        let mut this = Self::default();
        for (name, section) in steps {
            // A step may take the place of a built-in one, as the user's own build of it does.
            let step = check_name(name, &[&RESERVED[..], &[CMD]].concat())
                .and_then(|()| section.resolve(name, folder));
            this.steps.insert(name.clone(), step.map_err(|why| format!("[steps.{name}]: {why}"))?);
        }
        for (name, section) in drivers {
            let driver = check_name(name, &["gl", "metal", "dx12"])
                .and_then(|()| section.resolve(name, folder))
                .map_err(|why| format!("[drivers.{name}]: {why}"))?;
            this.drivers.insert(name.clone(), Arc::new(driver));
        }
        let any_compiler = "cc {in} {out}".parse().ok();
        for (name, section) in targets {
            let own = check_name(name, &RESERVED)
                .and_then(|()| section.resolve(name, folder))
                .and_then(|own| this.pipeline(&own.pipeline, any_compiler.as_ref()).map(|_| own))
                .map_err(|why| format!("[targets.{name}]: {why}"))?;
            this.targets.insert(name.clone(), own);
        }
        Ok(this)
    }

    /// Adds the drivers of `kit`, under the names that are still free.
    pub fn add_drivers(&mut self, kit: &Kit) {
        for (name, manifest) in kit.drivers() {
            self.drivers.entry(name.to_owned()).or_insert(Arc::new(OwnDriver {
                name: name.to_owned(),
                manifest: Some(manifest),
                adapter: None,
                dawn: None,
                is_from_kit: true,
                has_robust_access: true,
                is_compile_only: false,
                launcher: None,
                conditions: Conditions::default(),
            }));
        }
    }

    /// Whether one of its drivers has the manifest at `path`.
    pub fn has_manifest(&self, path: &Path) -> bool {
        self.drivers.values().any(|driver| driver.manifest.as_deref() == Some(path))
    }

    /// Reads a target's name. `compiler` is what the step `cmd` stands for.
    pub fn target(&self, name: &str, compiler: Option<&CommandLine>) -> Result<Target, String> {
        let borrowed = name.rsplit_once('@').and_then(|(pipeline, name)| {
            Some((pipeline, None, self.targets.get(name).filter(|it| it.launcher.is_some())?))
        });
        let whole = self.targets.get(name).map(|it| (&*it.pipeline, Some(name.to_owned()), it));
        let Some((pipeline, alias, own)) = whole.or(borrowed) else {
            return self.pipeline(name, compiler);
        };
        let OwnTarget { conditions, launcher, .. } = own.clone();
        Ok(Target { alias, conditions, launcher, ..self.pipeline(pipeline, compiler)? })
    }

    fn pipeline(&self, name: &str, compiler: Option<&CommandLine>) -> Result<Target, String> {
        let mut steps = Vec::new();
        let mut rest = name;
        // The executor's option may be a path with a `+` in it.
        let mut target = loop {
            if let Some(target) = self.executor(rest) {
                break target;
            }
            let (first, later) = rest.split_once('+').unwrap_or((rest, ""));
            let is_step =
                Self::built_in_step(first).is_some() || self.steps.contains_key(split(first).0);
            if self.executor(first).is_some() && !is_step {
                return Err(format!("the executor `{first}` must come last in `{name}`"));
            }
            let step = self.step(first, compiler)?;
            if later.is_empty() {
                let name = name.trim_end_matches('+');
                let examples = match step.compiler.output().has_reader() {
                    true => format!("`{name}+interp` or `{name}+vulkan`"),
                    false if step.compiler.output() == isoshade_scene::Language::Msl => {
                        format!("`{name}+metal-cpu` or `{name}+none`")
                    }
                    false => format!("`{name}+none`"),
                };
                return Err(format!("`{name}` lacks an executor, as in {examples}"));
            }
            steps.push(step);
            rest = later;
        };
        target.steps = steps;
        if let Some(own) = target.driver.own().filter(|it| it.is_compile_only)
            && target.executor.work() != Work::Compiling
        {
            let refusal = || format!("the driver {0} only compiles, as in `vulkan:{0}`", own.name);
            target.executor = target.executor.compile_only().ok_or_else(refusal)?;
        }
        match target.compiler() {
            Some(line) if !line.mentions("{in}") => {
                Err("--compiler does not mention {in}".to_owned())
            }
            Some(line) if !line.mentions("{out}") && target.route().is_err() => {
                Err("--compiler does not mention {out}, so only `cmd+none` can use it".to_owned())
            }
            _ => target.route().map(|_| target),
        }
    }

    /// Reads a step's name.
    pub fn step(&self, name: &str, compiler: Option<&CommandLine>) -> Result<Step, String> {
        let (stem, option) = split(name);
        let step = match self.steps.get(stem) {
            Some(configured) => configured.clone(),
            None if stem == CMD => Step::of_command(
                compiler.ok_or("the step `cmd` needs --compiler 'PROGRAM {in} {out}'")?.clone(),
            ),
            None => Self::built_in_step(stem).ok_or_else(|| self.unknown(name))?,
        };
        let Some(option) = option else { return Ok(step) };
        Ok(step.with(step.compiler.with_option(option).map_err(|why| format!("`{name}`: {why}"))?))
    }

    /// Each built-in compiler, with no option and no settings.
    pub fn built_in_steps() -> impl Iterator<Item = Step> {
        compiler::BUILT_IN.iter().map(|it| Step::new((it.plain)()))
    }

    fn built_in_step(name: &str) -> Option<Step> {
        Self::built_in_steps().find(|step| step.name == name)
    }

    /// The target that has only the executor `name`.
    fn executor(&self, name: &str) -> Option<Target> {
        let (stem, option) = split(name);
        let built_in = executor::BUILT_IN.iter().find(|it| it.name == stem)?;
        let (executor, driver) = (built_in.parse)(option)?;
        let driver = match driver {
            None => Driver::Any,
            Some(_) if !executor.takes_driver() => return None,
            Some(path) if path.ends_with(".json") => Driver::Manifest(path.into()),
            Some(name) if name.is_empty() || name.contains('+') => return None,
            Some(name) => (self.drivers.get(name).cloned())
                .map_or_else(|| Driver::Named(name.to_owned()), Driver::Own),
        };
        Some(Target { driver, ..Target::new(Vec::new(), executor) })
    }

    fn unknown(&self, name: &str) -> String {
        let steps = Vec::from_iter(Self::built_in_steps().map(|step| step.name));
        let own = self.steps.keys().chain(self.targets.keys()).chain(&steps).map(String::as_str);
        let distance = |it: &&str| strsim::damerau_levenshtein(split(name).0, it);
        let nearest = own
            .chain([CMD])
            .chain(executor::BUILT_IN.iter().map(|it| it.name))
            .min_by_key(distance);
        let hint = nearest.filter(|it| (1..=2).contains(&distance(it)));
        let hint = hint.map(|it| format!("the nearest is `{it}`, and ")).unwrap_or_default();
        format!("`{name}` is no step or executor; {hint}`isoshade targets` lists them")
    }
}

/// A name, and the option that follows its first colon.
pub(crate) fn split(name: &str) -> (&str, Option<&str>) {
    name.split_once(':').map_or((name, None), |(stem, option)| (stem, Some(option)))
}

/// Whether `name` can be that of a step, a driver or a target.
pub(crate) fn is_plain_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    !name.is_empty() && name.chars().all(is_plain) && !name.ends_with(".json")
}

fn check_name(name: &str, taken: &[&str]) -> Result<(), String> {
    match () {
        () if !is_plain_name(name) => {
            Err("a name is made of letters, digits, `-`, `_` and `.`, and is not a .json file's"
                .to_owned())
        }
        () if taken.contains(&name) => Err("that name is built in".to_owned()),
        () => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(name: &str, compiler: &str) -> Result<Target, String> {
        Catalogue::default().target(name, compiler.parse().ok().as_ref())
    }

    #[test]
    fn a_name_is_written_as_it_was_read() {
        for name in [
            "none",
            "spirv-opt+naga+vulkan",
            "spirv-opt:ccp,scalar-replacement=100+spirv-opt:none+spirv-opt:random+interp",
            "spirv-cross+naga:wgsl+naga:msl+none",
            "cmd+wgpu:gl",
            "naga+vulkan:/c++/icd.json",
            "wgpu:llvmpipe",
            "dawn:swiftshader",
            "radv:vega10:build/icd.json",
            "nvk:162:mine",
            "turnip:mine",
            "honeykrisp",
        ] {
            assert_eq!(parse(name, "cc {in} {out}").unwrap().to_string(), name);
        }
    }

    #[test]
    fn an_anchored_target_has_no_relative_paths() {
        let here = std::env::current_dir().unwrap();
        let anchored = |line: &str| parse("cmd+vulkan:icd.json", line).unwrap().anchored();
        let target = anchored("build/cc Cargo.toml src {in} {out}");
        assert_eq!(target.driver, Driver::Manifest(here.join("icd.json")));
        let command = target.compiler().unwrap().command(&[]);
        assert_eq!(command.get_program(), here.join("build").join("cc"));
        assert!(command.get_args().take(2).eq([here.join("Cargo.toml"), "src".into()].iter()));
        assert_eq!(anchored("cc {in} {out}").compiler().unwrap().command(&[]).get_program(), "cc");
    }

    #[test]
    fn a_users_step_or_target_keeps_a_name_that_an_executor_has_too() {
        let steps = toml::from_str("metal-cpu.command = 'cc {in} {out}'").unwrap();
        let targets = toml::from_str("gl.pipeline = 'metal-cpu+wgpu:gl'").unwrap();
        let catalogue = Catalogue::new(&steps, &BTreeMap::new(), &targets, Path::new("")).unwrap();
        let target = catalogue.target("gl", None).unwrap();
        assert_eq!((&*target.steps[0].name, &*target.executor.name()), ("metal-cpu", "wgpu:gl"));
    }

    #[test]
    fn a_wrong_name_says_what_is_wrong() {
        let error = |name| parse(name, "").unwrap_err();
        assert_eq!(error("naga"), "`naga` lacks an executor, as in `naga+interp` or `naga+vulkan`");
        assert_eq!(
            error("naga:msl"),
            "`naga:msl` lacks an executor, as in `naga:msl+metal-cpu` or `naga:msl+none`"
        );
        assert_eq!(error("vulkan+naga"), "the executor `vulkan` must come last in `vulkan+naga`");
        assert!(
            error("nagga+none")
                .starts_with("`nagga` is no step or executor; the nearest is `naga`")
        );
        assert!(error("cmd+none").contains("needs --compiler"));
        assert!(error("naga:msl+interp").contains("nothing leads back from the MSL"));
        assert!(error("spirv-opt:--ccp+none").contains("is not the name of a pass"));
    }
}

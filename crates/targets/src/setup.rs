//! What exactly a target is on this machine.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use isoshade_choices::Choices;
use isoshade_scene::{Language, Scene};
use isoshade_tools::{Limits, Unavailable};

use crate::driver::CODE_VARIABLES;
use crate::gpu::Adapter;
use crate::place::Place;
use crate::session::Session;
use crate::{Driver, Executor, Hop, Part, Role, Step, Target, Work};

/// A target that is known to start, and all that a report must say of it.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The target.
    pub target: Target,
    /// The version of each step, each bridge and the executor, by name.
    pub versions: BTreeMap<String, String>,
    /// The variables in the environment of its workers that bear on the result.
    pub environment: BTreeMap<String, String>,
    /// What else bears on the result, such as `robust_access`.
    pub settings: BTreeMap<String, String>,
    /// The executor's adapter, if it has one.
    pub adapter: Option<Adapter>,
    /// The version of the Khronos validation layer, if findings can be confirmed under it.
    pub validation_layer: Option<String>,
    /// The configuration, if it gives the target's name its meaning or names a tool.
    pub config: Option<PathBuf>,
    /// `--timeout`. A run with a longer or shorter limit scales the configured ones alike.
    pub usual_time: Duration,
    /// The shared libraries that the executor's device has loaded.
    pub(crate) device_libraries: Vec<PathBuf>,
}

impl Setup {
    /// Checks that `target` can run, and finds out on what.
    pub fn probe(target: Target) -> Result<Self, Unavailable> {
        Self::try_probe(&target)
            .map_err(|why| Unavailable(format!("the target {target} cannot start: {why}")))
    }

    /// `target`, of which nothing is known, not even that it is there.
    pub fn unprobed(target: Target) -> Self {
        Self {
            target,
            versions: BTreeMap::new(),
            environment: BTreeMap::new(),
            settings: BTreeMap::new(),
            adapter: None,
            validation_layer: None,
            config: None,
            usual_time: Limits::installed().unwrap_or_default().time,
            device_libraries: Vec::new(),
        }
    }

    /// Each device of a launcher is asked, since all of them must be alike.
    pub(crate) fn try_probe(target: &Target) -> Result<Self, String> {
        let mut first: Option<Self> = None;
        for one in target.on_each_device() {
            let own = Self::probe_one(&one)?;
            let known = first.get_or_insert_with(|| own.clone());
            let mut pairs = known.versions.iter().zip(own.versions.values());
            if let Some(((part, known), own)) = pairs.find(|((_, known), own)| known != own) {
                return Err(format!(
                    "its devices are not alike: {part} is `{known}` on one, and `{own}` on another"
                ));
            }
        }
        first
            .map_or_else(|| Self::probe_one(target), |it| Ok(Self { target: target.clone(), ..it }))
    }

    fn probe_one(target: &Target) -> Result<Self, String> {
        let mut this = Self::unprobed(target.clone());
        let mut hops = target.route()?;
        // A missing step is named before its missing bridge.
        hops.sort_by_key(|it| it.role != Role::Step);
        for hop in hops {
            let version = match target.place_of(&hop) {
                Place::Host => hop.compiler.version(&hop.settings)?,
                far => (Session::start(target, far).and_then(|mut it| it.version(&hop)))
                    .map_err(|stop| stop.message)?,
            };
            this.versions.extend(version_name(&hop).map(|name| (name, version)));
        }
        for Step { name: step, settings, .. } in &target.steps {
            let variables = settings.conditions.environment.iter();
            this.settings
                .extend(variables.map(|(name, it)| (format!("{name} in {step}"), it.clone())));
        }
        let place = target.place_of_executor();
        let environment = target.environment_at(place);
        if target.executor.work().has_device() {
            let opened =
                Session::start(target, place).and_then(|mut it| it.open(target, Limits::default()));
            let opened = opened.map_err(|stop| stop.message)?;
            let Adapter { name, driver, .. } = &opened.adapter;
            let version = format!("{name}; {driver}; {}", opened.route);
            this.versions.insert(target.executor_name(), version);
            (this.adapter, this.validation_layer) = (Some(opened.adapter), opened.validation_layer);
            this.device_libraries = opened.libraries;
            this.environment = opened.variables;
            if environment.contains_key("VK_DRIVER_FILES") {
                this.environment.remove("VK_ICD_FILENAMES");
            }
        }
        if target.executor.takes_driver() {
            let is_robust = target.driver.has_robust_access();
            this.settings.insert("robust_access".to_owned(), is_robust.to_string());
        }
        this.environment.extend(environment);
        Ok(this)
    }

    /// The name of its adapter, unless that is software.
    pub fn hardware(&self) -> Option<&str> {
        self.adapter.as_ref().filter(|it| !it.is_software).map(|it| &*it.name)
    }

    /// What its executor is blamed as, which is the same on every machine.
    pub fn blamed_executor(&self) -> String {
        let Target { executor, driver, .. } = &self.target;
        match &self.adapter {
            _ if driver.own().is_some() => self.target.executor_name(),
            Some(adapter) if executor.takes_driver() && executor.work() == Work::Running => {
                format!("{}:{}", executor.name(), adapter.short_name())
            }
            _ => executor.name(),
        }
    }

    /// Whether one of the compilers that `blame` names is among its own.
    pub fn has_any_of(&self, blame: &str) -> bool {
        let mut names = self.target.compilers().map(|it| it.0).chain([self.blamed_executor()]);
        names.any(|name| blame.split('+').any(|blamed| blamed == name))
    }

    /// The version of the compiler of one of its hops.
    pub fn version_of(&self, hop: &Hop) -> &str {
        let version = self.versions.get(&hop.name);
        version.or_else(|| self.versions.get(&bridge_name(hop))).map_or("", String::as_str)
    }

    /// This setup with other steps, whose tools are among its own.
    pub fn with_steps(&self, steps: Vec<Step>) -> Self {
        Self { target: Target { steps, alias: None, ..self.target.clone() }, ..self.clone() }
            .pruned()
    }

    /// This setup, whose first part gets the source of `scene` if it reads that.
    pub fn for_scene(self: &Arc<Self>, scene: &Scene) -> Arc<Self> {
        let language =
            Some(scene.language()).filter(|&it| self.target.reads(it)).unwrap_or(Language::Spv);
        if language == self.target.language {
            return Arc::clone(self);
        }
        Arc::new(
            Self { target: Target { language, ..self.target.clone() }, ..Self::clone(self) }
                .pruned(),
        )
    }

    /// This setup, whose name or tools come from `config`.
    pub fn with_config(self, config: Option<PathBuf>) -> Self {
        Self { config, ..self }
    }

    /// This setup, in which each step that has no option, or stands for a random choice, has the option
    /// that it has in the name of another target.
    pub fn with_options_of(&self, name: &str) -> Self {
        let chosen = |step: &Step| {
            let choices = &mut Choices::seeded("passes", &[]);
            let is_open =
                step.compiler.option().is_none() || step.compiler.drawn(choices).is_some();
            is_open.then_some(())?;
            let option =
                name.split('+').find_map(|it| it.strip_prefix(&step.name)?.strip_prefix(':'));
            let compiler = step.compiler.with_option(option?).ok()?;
            (compiler.output() == step.compiler.output()).then(|| step.with(compiler))
        };
        let steps = self.target.steps.iter().map(|step| chosen(step).unwrap_or(step.clone()));
        self.with_steps(steps.collect())
    }

    /// This setup with an executor that has no device.
    pub fn with_executor(&self, executor: Arc<dyn Executor>) -> Self {
        let target = Target { executor, driver: Driver::Any, alias: None, ..self.target.clone() };
        Self { target, adapter: None, validation_layer: None, ..self.clone() }.pruned()
    }

    /// This setup with nothing but `part`, and the judge after a step.
    pub fn only(&self, part: Part) -> Self {
        let Part::Step(index) = part else { return self.with_steps(Vec::new()) };
        let Target { steps, executor, .. } =
            Target::judging(vec![self.target.steps[index].clone()]);
        self.with_executor(executor).with_steps(steps)
    }

    fn pruned(mut self) -> Self {
        let hops = self.target.route().unwrap_or_default();
        let names = hops.iter().filter_map(version_name);
        let names = Vec::from_iter(names.chain([self.target.executor_name()]));
        self.versions.retain(|name, _| names.contains(name));
        self
    }

    /// Those of a report's `recorded` variables that change a driver's code, and that this setup lacks.
    pub fn lacking_of(&self, recorded: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        let mut lacking = recorded.clone();
        lacking
            .retain(|it, _| CODE_VARIABLES.contains(&&**it) && !self.environment.contains_key(it));
        lacking
    }

    /// This setup for one test: each step that stands for a random choice has made it.
    pub fn drawn(self: &Arc<Self>, choices: &mut Choices) -> Arc<Self> {
        let (mut steps, mut is_changed) = (self.target.steps.clone(), false);
        for step in &mut steps {
            if let Some(compiler) = step.compiler.drawn(choices) {
                (*step, is_changed) = (step.with(compiler), true);
            }
        }
        if is_changed { Arc::new(self.with_steps(steps)) } else { Arc::clone(self) }
    }

    /// This setup for one test of source text, with the options of the step that reads it varied.
    pub fn varied(
        self: Arc<Self>,
        choices: &mut Choices,
        relies_on_zeroes: &dyn Fn() -> bool,
    ) -> Arc<Self> {
        let mut steps = self.target.steps.clone();
        let first = steps.first_mut().filter(|_| self.target.language != Language::Spv);
        match first.and_then(|it| Some((it.compiler.varied(choices, relies_on_zeroes)?, it))) {
            Some((compiler, step)) if compiler.option() != step.compiler.option() => {
                *step = step.with(compiler)
            }
            _ => return self,
        }
        Arc::new(self.with_steps(steps))
    }
}

/// The name under which the version of a hop's compiler is recorded, unless it is a validator.
fn version_name(hop: &Hop) -> Option<String> {
    match hop.role {
        Role::Step => Some(hop.name.clone()),
        Role::Validate => None,
        Role::Bridge | Role::Check | Role::Return => Some(bridge_name(hop)),
    }
}

fn bridge_name(hop: &Hop) -> String {
    format!("{} (bridge)", hop.name)
}

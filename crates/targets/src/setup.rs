//! What exactly a target is on this machine.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::gpu::Adapter;
use super::session::Session;
use super::step::{Hop, Passes, Role, Step, Tool};
use super::{Backend, Driver, Executor, Limits, Phase, Target, Unavailable};
use isoshade_choices::Choices;
use isoshade_spirv::Avoid;
use isoshade_spirv::Feature;
use isoshade_tools::Tools;

/// The variables that change which driver runs, or the code that it generates.
const DRIVER_VARIABLES: [&str; 8] = [
    "ACO_DEBUG",
    "GALLIUM_DRIVER",
    "GALLIVM_PERF",
    "LP_NATIVE_VECTOR_WIDTH",
    "NIR_DEBUG",
    "RADV_DEBUG",
    "VK_DRIVER_FILES",
    "VK_ICD_FILENAMES",
];

/// A target that is known to start, and all that a report must say of it.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The target.
    pub target: Target,
    /// The version of each step, each bridge and the executor, by name.
    pub versions: BTreeMap<String, String>,
    /// The variables in the environment of its workers that bear on the result.
    pub environment: BTreeMap<String, String>,
    /// What else bears on it, such as `robust_access`.
    pub settings: BTreeMap<String, String>,
    /// The executor's adapter, if it has one.
    pub adapter: Option<Adapter>,
    /// The version of the Khronos validation layer, if findings can be confirmed under it.
    pub validation_layer: Option<String>,
    /// The configuration, if it gives the target's name its meaning or names a tool.
    pub config: Option<PathBuf>,
    /// `--timeout`. A run with a longer or shorter limit scales the configured ones alike.
    pub usual_time: Duration,
}

impl Setup {
    /// Checks that `target` can run, and finds out on what.
    pub fn probe(target: Target) -> Result<Self, Unavailable> {
        Self::try_probe(&target)
            .map_err(|why| Unavailable(format!("the target {target} cannot start: {why}")))
    }

    pub(super) fn try_probe(target: &Target) -> Result<Self, String> {
        let (mut versions, mut settings) = (BTreeMap::new(), BTreeMap::new());
        for hop in target.route()? {
            let version =
                hop.tool.version(hop.own.as_deref().filter(|_| hop.role != Role::Validate))?;
            if let Some(name) = version_name(target, &hop) {
                versions.insert(name, version);
            }
        }
        for own in target.steps.iter().filter_map(Step::own) {
            let variables = own.conditions.environment.iter();
            settings.extend(
                variables.map(|(name, it)| (format!("{name} in {}", own.name), it.clone())),
            );
        }
        let (executor, mut environment) = (&target.executor, BTreeMap::new());
        let (mut adapter, mut validation_layer) = (None, None);
        if executor.has_device() {
            let mut session = Session::start(target).map_err(|error| error.to_string())?;
            let opened = session.open(executor, Limits::default()).map_err(|it| it.message)?;
            let Adapter { name, driver, .. } = &opened.adapter;
            versions.insert(executor.to_string(), format!("{name}; {driver}; {}", opened.route));
            (adapter, validation_layer) = (Some(opened.adapter), opened.validation_layer);
            environment.extend(DRIVER_VARIABLES.into_iter().filter_map(variable));
            if executor.driver().is_some_and(|driver| driver.manifest().is_some()) {
                environment.remove("VK_ICD_FILENAMES");
            }
        }
        if executor.driver().is_some() {
            settings.insert("robust_access".to_owned(), executor.has_robust_access().to_string());
        }
        environment.extend(target.environment());
        let (target, usual_time) = (target.clone(), Limits::default().time);
        Ok(Self {
            target,
            versions,
            environment,
            settings,
            adapter,
            validation_layer,
            config: None,
            usual_time,
        })
    }

    /// The name of its adapter, unless that is software.
    pub fn hardware(&self) -> Option<&str> {
        self.adapter.as_ref().filter(|it| !it.is_software).map(|it| &*it.name)
    }

    /// What variants must leave out for the target to take them, and for its adapter.
    pub fn avoid(&self) -> Avoid {
        let is_narrow = self.adapter.as_ref().is_some_and(|it| !it.has_other_widths);
        let lacking = is_narrow.then_some(Feature::OtherWidths);
        self.target.avoid().with(&Avoid::without(lacking.as_slice()))
    }

    /// This one with other steps, whose tools are among its own.
    pub fn with_steps(&self, steps: Vec<Step>) -> Self {
        let target = Target { steps, alias: None, ..self.target.clone() };
        let hops = target.route().unwrap_or_default();
        let mut names: Vec<_> = hops.iter().filter_map(|hop| version_name(&target, hop)).collect();
        names.push(target.executor.to_string());
        let mut versions = self.versions.clone();
        versions.retain(|name, _| names.contains(name));
        Self { target, versions, ..self.clone() }
    }

    /// This one with those of the `recorded` variables that change a driver's code and are not set.
    /// Those that choose a driver are left out, since their paths are another machine's.
    pub fn under(&self, recorded: &BTreeMap<String, String>) -> Self {
        let mut setup = self.clone();
        for name in DRIVER_VARIABLES.into_iter().filter(|it| !it.starts_with("VK_")) {
            if let Some(value) = recorded.get(name).filter(|_| !self.environment.contains_key(name))
            {
                setup.target.conditions.environment.insert(name.to_owned(), value.clone());
            }
        }
        setup
    }

    /// This one for one test: each `spirv-opt:random` has become a list of passes.
    pub fn drawn(self: &Arc<Self>, choices: &mut Choices) -> Arc<Self> {
        let (random, steps) = (Step::SpirvOpt(Passes::Random), &self.target.steps);
        if !steps.contains(&random) {
            return Arc::clone(self);
        }
        let mut draw = |step: &Step| match *step == random {
            true => Step::with_passes(Passes::draw(choices)),
            false => step.clone(),
        };
        Arc::new(self.with_steps(steps.iter().map(&mut draw).collect()))
    }
}

/// The name under which the version of a hop's tool is recorded, unless another hop's says it.
fn version_name(target: &Target, hop: &Hop) -> Option<String> {
    match (hop.role, hop.phase) {
        (Role::Step, Phase::Step(index)) => Some(target.steps[index].name().to_owned()),
        (Role::Bridge | Role::Return, _) => Some(format!("{} (bridge)", hop.tool.name())),
        _ => None,
    }
}

impl Target {
    /// The files that the user's own commands in it name: programs, and scripts that they run.
    pub fn own_files(&self) -> Vec<PathBuf> {
        let hops = self.route().unwrap_or_default();
        let lines = hops.iter().filter_map(|hop| match &hop.tool {
            Tool::Naga { program: Some(line), .. } | Tool::Command { line, .. } => Some(line),
            _ => None,
        });
        lines.flat_map(|line| line.files()).collect()
    }

    /// The variables that its workers get, over those of this process.
    pub(super) fn environment(&self) -> BTreeMap<String, String> {
        let mut all = BTreeMap::new();
        let named = self.executor.driver().and_then(Driver::manifest).cloned();
        // The lavapipe of many systems is too old for Dawn.
        let is_free = self.executor == Executor::Dawn(Driver::Any) && !are_drivers_chosen();
        let usual =
            || Tools::installed().kit().filter(|_| is_free)?.drivers().last().map(|it| it.1);
        if let Some(path) = named.or_else(usual) {
            let path = std::path::absolute(&path).unwrap_or(path);
            all.insert("VK_DRIVER_FILES".to_owned(), path.display().to_string());
        }
        if let Executor::Radv { family, .. } = &self.executor {
            all.insert("RADV_FORCE_FAMILY".to_owned(), family.clone());
            let checks = std::env::var("ACO_DEBUG").unwrap_or("validateir,validatera".to_owned());
            all.insert("ACO_DEBUG".to_owned(), checks);
        }
        if self.executor == Executor::Wgpu(Backend::Gl) {
            // Every desktop OpenGL draws to floats, but wgpu believes it only of one that names this.
            let name = "MESA_EXTENSION_OVERRIDE";
            let more = std::env::var(name).unwrap_or("+GL_ARB_color_buffer_float".to_owned());
            all.insert(name.to_owned(), more);
        }
        let driver = self.executor.own_driver().map(|own| &own.conditions);
        all.extend(
            driver.into_iter().chain([&self.conditions]).flat_map(|it| it.environment.clone()),
        );
        all
    }
}

/// Whether the user has told the Vulkan loader which drivers to take.
pub(super) fn are_drivers_chosen() -> bool {
    ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].into_iter().any(|name| variable(name).is_some())
}

/// A variable of the environment, with a value that holds in any folder.
fn variable(name: &str) -> Option<(String, String)> {
    let mut value = std::env::var_os(name)?;
    if name.starts_with("VK_") {
        let absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
        value = std::env::join_paths(std::env::split_paths(&value).map(absolute)).ok()?;
    }
    Some((name.to_owned(), value.to_string_lossy().into_owned()))
}

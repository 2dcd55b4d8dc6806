//! What a target is made of, and how it is written: `step+step+executor`, and `@TARGET` after that for
//! the launcher of a configured target.

use std::fmt;
use std::sync::Arc;

use isoshade_scene::Language;
use isoshade_tools::CommandLine;

use crate::worker::Launcher;
use crate::{Conditions, Driver, Executor, Step, executor};

/// Zero or more steps and an executor.
#[derive(Clone, Debug)]
pub struct Target {
    /// In the order in which they run.
    pub steps: Vec<Step>,
    /// What runs their product.
    pub executor: Arc<dyn Executor>,
    /// What the executor runs on, if it [takes a driver](Executor::takes_driver).
    pub driver: Driver,
    /// The name that the configuration gives to the whole.
    pub alias: Option<String>,
    /// What the configuration sets for all of its parts.
    pub conditions: Conditions,
    /// What starts the workers of its steps and of its executor, unless they are children of the host.
    pub launcher: Option<Launcher>,
    /// The form in which shaders reach its first part, which reads that.
    pub language: Language,
}

impl Target {
    /// A target with no name, driver or conditions of its own.
    pub fn new(steps: Vec<Step>, executor: Arc<dyn Executor>) -> Self {
        Self {
            steps,
            executor,
            driver: Driver::Any,
            alias: None,
            conditions: Default::default(),
            launcher: None,
            language: Language::Spv,
        }
    }

    /// `steps` before the judge; or before nothing, if no way leads back from their text.
    pub fn judging(steps: Vec<Step>) -> Self {
        let judged = Self::new(steps, executor::interp());
        if judged.route().is_ok() { judged } else { Self::new(judged.steps, executor::none()) }
    }

    /// Whether its first part reads `language`, with no bridge.
    pub fn reads(&self, language: Language) -> bool {
        match self.steps.first() {
            Some(Step { compiler, .. }) => {
                compiler.input() == language || compiler.reading(language).is_some()
            }
            None => self.executor.reads(language),
        }
    }

    /// The command of the step `cmd`, if there is one.
    pub fn compiler(&self) -> Option<&CommandLine> {
        self.steps.iter().find_map(Step::given_command)
    }

    /// The executor's name, with its driver.
    pub fn executor_name(&self) -> String {
        self.executor.name() + &self.driver.suffix()
    }

    /// This target as it must be written in another folder.
    pub fn anchored(&self) -> Self {
        let mut target = self.clone();
        if self.launcher.is_some() {
            return target;
        }
        for step in &mut target.steps {
            if let Some(line) = step.given_command() {
                *step = Step::of_command(line.anchored());
            }
        }
        if let Driver::Manifest(path) = &mut target.driver {
            *path = std::path::absolute(&path).unwrap_or_else(|_| path.clone());
        }
        target
    }

    /// Whether its name means something only with the configuration.
    pub fn is_configured(&self) -> bool {
        self.alias.is_some()
            || self.launcher.is_some()
            || self.steps.iter().any(|step| step.is_configured)
            || self.driver.own().is_some()
    }

    /// Whether floats pass through a form that keeps less than SPIR-V does.
    pub fn loosens_floats(&self) -> bool {
        let inner = self.executor.inner_steps();
        self.language != Language::Spv
            || self.steps.iter().chain(&inner).any(|step| step.compiler.loosens_floats())
            || self.executor.input().is_some_and(|it| it != Language::Spv)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(alias) = &self.alias {
            return f.write_str(alias);
        }
        self.steps.iter().try_for_each(|step| write!(f, "{step}+"))?;
        f.write_str(&self.executor_name())?;
        self.launcher.iter().try_for_each(|it| write!(f, "@{}", it.name))
    }
}

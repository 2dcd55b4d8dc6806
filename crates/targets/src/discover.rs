//! What can be tested on this machine.

use rayon::prelude::*;

use isoshade_tools::{Limits, system};

use crate::gpu::Adapter;
use crate::worker::{Launch, Local, Reply, Request, Transport};
use crate::{Catalogue, Driver, Setup, Target, Work, compiler, executor};

/// Whether one step, executor or configured target can be used.
#[derive(Clone, Debug)]
pub struct Availability {
    /// As it is written in a target.
    pub name: String,
    /// `step`, `executor` or `target`.
    pub kind: &'static str,
    /// What it is, or how to get it.
    pub detail: Result<String, String>,
}

/// The system's Vulkan adapters. A driver that fails while they are listed hides them all.
fn adapters() -> Vec<Adapter> {
    let worker = Local.start(Launch::default());
    match worker.map(|mut worker| worker.ask(&Request::Adapters, Limits::default())) {
        Ok(Ok(Reply::Adapters(adapters))) => adapters,
        _ => Vec::new(),
    }
}

fn on_vulkan(driver: Driver) -> Target {
    Target { driver, ..Target::new(Vec::new(), executor::vulkan()) }
}

fn executor_of(adapter: &Adapter) -> Target {
    on_vulkan(Driver::Named(adapter.short_name()))
}

impl Catalogue {
    /// The executors of the software adapters, and advice on what else there is or could be.
    pub fn software_adapters(&self) -> (Vec<Target>, Vec<String>) {
        let (mut executors, mut advice) = (Vec::<Target>::new(), Vec::new());
        for adapter in adapters() {
            let executor = executor_of(&adapter);
            if !adapter.is_software {
                let option = shell_words::quote(&executor.to_string()).into_owned();
                advice.push(format!(
                    "hardware runs only when named, since a hang can reset it: --target {option}"
                ));
            } else if executors.iter().all(|it| it.driver != executor.driver) {
                executors.push(executor);
            }
        }
        // Whoever has chosen the loader's drivers wants no others.
        let is_chosen = crate::driver::are_drivers_chosen();
        for own in self.drivers.values().filter(|own| own.is_from_kit && !is_chosen) {
            let executor = on_vulkan(Driver::Own(own.clone()));
            executors.retain(|it| it.to_string() != executor.to_string());
            executors.push(executor);
        }
        if executors.is_empty() {
            let install = system::install_advice("mesa-vulkan-drivers", "mesa");
            advice.push(format!("no software Vulkan driver was found; to test one too: {install}"));
        }
        (executors, advice)
    }

    /// Every step, executor and configured target.
    pub fn survey(&self) -> Vec<Availability> {
        let mut steps = Vec::new();
        for (step, listed) in Self::built_in_steps().zip(compiler::BUILT_IN) {
            steps.push(step.name.clone());
            steps.extend(listed.options.iter().map(|option| format!("{}:{option}", step.name)));
        }
        steps.extend(Vec::from_iter(self.steps.keys().filter(|it| !steps.contains(it)).cloned()));
        let steps = steps.into_iter().map(|name| ("step", name));
        let drivers = self.drivers.values().map(|own| {
            format!("{}:{}", if own.dawn.is_some() { "dawn" } else { "vulkan" }, own.name)
        });
        let executors = executor::BUILT_IN
            .iter()
            .flat_map(|it| it.listed)
            .map(|&it| it.to_owned())
            .chain(drivers);
        let names: Vec<_> = (steps.chain(executors.map(|name| ("executor", name))))
            .chain(self.targets.keys().map(|name| ("target", name.clone())))
            .collect();
        let probe = |(kind, name): (&'static str, String)| Availability {
            detail: self.describe(kind, &name),
            name,
            kind,
        };
        let mut all: Vec<_> = names.into_par_iter().map(probe).collect();

        let detail = Ok("your compiler: --compiler 'PROGRAM {in} {out}'".to_owned());
        all.push(Availability { name: crate::step::CMD.to_owned(), kind: "step", detail });
        // Hardware adapters are listed without being opened by name.
        for adapter in adapters() {
            let kind = if adapter.is_software { "software" } else { "hardware" };
            let detail = Ok(format!("{}; {}; {kind}", adapter.name, adapter.driver));
            all.push(Availability {
                name: executor_of(&adapter).to_string(),
                kind: "executor",
                detail,
            });
        }
        for name in ["vulkan:lavapipe-current", "vulkan:swiftshader"] {
            if all.iter().all(|it| it.name != name) {
                let detail = Err(format!("to get it: {}", isoshade_tools::Kit::ADVICE));
                all.push(Availability { name: name.to_owned(), kind: "executor", detail });
            }
        }
        all.sort_by_key(|it| {
            ["step", "executor", "target"].iter().position(|kind| *kind == it.kind)
        });
        all
    }

    fn describe(&self, kind: &str, name: &str) -> Result<String, String> {
        let target = match kind {
            "step" => Target::new(vec![self.step(name, None)?], executor::none()),
            _ => self.target(name, None)?,
        };
        // A step that reads `opaque` has no route of its own.
        if let (Err(_), [step]) = (target.route(), &target.steps[..]) {
            return step.compiler.version(&step.settings);
        }
        let mut versions = Setup::try_probe(&target)?.versions;
        let first = match kind {
            "step" => versions.remove(&target.steps[0].name),
            "executor" => match target.executor.work() {
                Work::Nothing => Some("runs nothing; checks the steps".to_owned()),
                Work::Judging => Some("isoshade's own interpreter".to_owned()),
                Work::Compiling | Work::Running => versions.remove(&target.executor_name()),
            },
            _ => Some(Target { alias: None, ..target }.to_string()),
        };
        let others = versions.into_iter().map(|(name, version)| format!("{name}: {version}"));
        Ok(first.into_iter().chain(others).collect::<Vec<_>>().join("; "))
    }
}

//! What can be tested on this machine.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::gpu::Adapter;
use super::worker::{Reply, Request, Worker};
use super::{Catalogue, Driver, Executor, Limits, Setup, Target};
use isoshade_tools::system;

/// The built-in steps, as they are listed.
const STEPS: [&str; 9] = [
    "naga",
    "naga:wgsl",
    "naga:glsl",
    "naga:hlsl",
    "naga:msl",
    "spirv-opt",
    "spirv-opt:size",
    "spirv-opt:random",
    "spirv-cross",
];

/// The built-in executors that open a device, as they are listed.
const EXECUTORS: [&str; 7] =
    ["vulkan", "wgpu", "wgpu:gl", "wgpu:metal", "wgpu:dx12", "dawn", "radv:navi21"];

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
    let worker = Worker::spawn(&BTreeMap::new());
    match worker.map(|mut worker| worker.ask(&Request::Adapters, Limits::default())) {
        Ok(Ok(Reply::Adapters(adapters))) => adapters,
        _ => Vec::new(),
    }
}

fn executor_of(adapter: &Adapter) -> Executor {
    Executor::Vulkan(Driver::Named(adapter.short_name()))
}

impl Catalogue {
    /// The executors of the software adapters, and advice on what else there is or could be.
    pub fn software_adapters(&self) -> (Vec<Executor>, Vec<String>) {
        let (mut executors, mut advice) = (Vec::new(), Vec::new());
        for adapter in adapters() {
            let executor = executor_of(&adapter);
            if !adapter.is_software {
                let option = shell_words::quote(&executor.to_string()).into_owned();
                advice.push(format!(
                    "hardware runs only when named, since a hang can reset it: --target {option}"
                ));
            } else if !executors.contains(&executor) {
                executors.push(executor);
            }
        }
        // Whoever has chosen the loader's drivers wants no others.
        let is_chosen = super::setup::are_drivers_chosen();
        for own in self.drivers.values().filter(|own| own.is_from_kit && !is_chosen) {
            let executor = Executor::Vulkan(Driver::Own(own.clone()));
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
        let own_steps = self.steps.keys().map(String::as_str).filter(|it| !STEPS.contains(it));
        let steps = STEPS.into_iter().chain(own_steps).map(|name| ("step", name.to_owned()));
        let drivers = self.drivers.values().map(|own| {
            format!("{}:{}", if own.dawn.is_some() { "dawn" } else { "vulkan" }, own.name)
        });
        let executors = EXECUTORS.map(str::to_owned).into_iter().chain(drivers);
        let names: Vec<_> = (steps.chain(executors.map(|name| ("executor", name))))
            .chain(self.targets.keys().map(|name| ("target", name.clone())))
            .collect();
        let probe = |(kind, name): (&'static str, String)| Availability {
            detail: self.describe(kind, &name),
            name,
            kind,
        };
        let mut all: Vec<_> = names.into_par_iter().map(probe).collect();

        let fixed = [
            ("step", "cmd", "your compiler: --compiler 'PROGRAM {in} {out}'"),
            ("executor", "none", "runs nothing; checks the steps"),
            ("executor", "interp", "isoshade's own interpreter"),
        ];
        all.extend(fixed.map(|(kind, name, detail)| Availability {
            name: name.to_owned(),
            kind,
            detail: Ok(detail.to_owned()),
        }));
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
            "step" => Target::new(vec![self.step(name, None)?], Executor::None),
            _ => self.target(name, None)?,
        };
        // A step that reads `opaque` has no route of its own.
        if let (Err(_), [step]) = (target.route(), &target.steps[..]) {
            return step.tool().version(step.own().map(|own| &**own));
        }
        let mut versions = Setup::try_probe(&target)?.versions;
        let first = match kind {
            "step" => versions.remove(target.steps[0].name()),
            "executor" => versions.remove(&target.executor.to_string()),
            _ => Some(Target { alias: None, ..target }.to_string()),
        };
        let others = versions.into_iter().map(|(name, version)| format!("{name}: {version}"));
        Ok(first.into_iter().chain(others).collect::<Vec<_>>().join("; "))
    }
}

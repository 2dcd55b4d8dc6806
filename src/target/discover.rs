//! What can be tested on this machine.

use super::gpu::Adapter;
use super::worker::{Reply, Request, Worker};
use super::{Backend, Driver, Executor, Limits, Setup, Step, Target};

/// Whether one step or executor can be used.
#[derive(Clone, Debug)]
pub struct Availability {
    /// As it is written in a target.
    pub name: String,
    /// Whether it is a step and not an executor.
    pub is_step: bool,
    /// What it is, or how to get it.
    pub detail: Result<String, String>,
}

/// The Vulkan adapters. A driver that fails while they are listed hides them all.
fn adapters() -> Vec<Adapter> {
    let reply =
        Worker::spawn(None).map(|mut worker| worker.ask(&Request::Adapters, Limits::default()));
    match reply {
        Ok(Ok(Reply::Adapters(adapters))) => adapters,
        _ => Vec::new(),
    }
}

fn executor_of(adapter: &Adapter) -> Executor {
    Executor::Vulkan(Driver::Named(adapter.short_name()))
}

/// The executors of the software adapters, and advice on what else there is or could be.
pub fn software_adapters() -> (Vec<Executor>, Vec<String>) {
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
    if executors.is_empty() {
        let install = crate::tool::system::install_advice("mesa-vulkan-drivers", "mesa");
        advice.push(format!("no software Vulkan driver was found; to test one too: {install}"));
    }
    (executors, advice)
}

/// Every step and executor. Hardware adapters are listed without being opened by name.
pub fn survey() -> Vec<Availability> {
    let step = |name: String, detail| Availability { name, is_step: true, detail };
    let executor =
        |it: &Executor, detail| Availability { name: it.to_string(), is_step: false, detail };
    let steps = [Step::Naga, Step::SpirvOpt, Step::SpirvOptSize];
    let mut all = Vec::from(steps.map(|it| step(it.to_string(), it.version())));
    all.push(step(
        "cmd".to_owned(),
        Ok("your compiler: --compiler 'PROGRAM {in} {out}'".to_owned()),
    ));
    all.push(executor(&Executor::None, Ok("runs nothing; checks the steps".to_owned())));
    all.push(executor(&Executor::Interp, Ok("isoshade's own interpreter".to_owned())));
    let backends = [Backend::Native(Driver::Any), Backend::Gl, Backend::Metal, Backend::Dx12];
    for it in backends.map(Executor::Wgpu).into_iter().chain([Executor::Vulkan(Driver::Any)]) {
        let detail = match Setup::probe(Target { steps: Vec::new(), executor: it.clone() }) {
            Ok(setup) => Ok(setup.versions.into_values().collect()),
            Err(why) => {
                Err(why.0.split_once("cannot start: ").map_or(&*why.0, |(_, why)| why).to_owned())
            }
        };
        all.push(executor(&it, detail));
    }
    for adapter in adapters() {
        let kind = if adapter.is_software { "software" } else { "hardware" };
        all.push(executor(
            &executor_of(&adapter),
            Ok(format!("{}; {}; {kind}", adapter.name, adapter.driver)),
        ));
    }
    all
}

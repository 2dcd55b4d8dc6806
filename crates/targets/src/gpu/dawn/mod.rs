//! The executor `dawn`: Tint and Dawn, in a Node.js process that lives as long as its worker.

mod job;
mod resources;

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use serde::Deserialize;
use serde_json::{Value, json};

use super::Adapter;
use crate::{Driver, Executor, Fault, Stop, step};
use isoshade_scene::{Outputs, Scene};
use isoshade_spirv::Op;
use isoshade_tools::{Kit, Log, Program, Tools, system};

/// What runs in Node.js.
const SCRIPT: &str = include_str!("server.mjs");

/// Starts each line of an answer, since Dawn and the drivers print too.
const MARK: &str = "\u{1e}";

/// An answer of [`SCRIPT`].
#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Opened {
        name: String,
        driver: String,
        is_software: bool,
    },
    Outputs(Vec<Vec<u8>>),
    /// Tint does not take the WGSL.
    Refused(String),
    /// WebGPU does not allow what was asked.
    Invalid(String),
    /// Dawn could not do what WebGPU allows.
    Internal(String),
    Lost(String),
    /// The script itself has failed.
    Thrown(String),
}

/// Dawn's open device.
pub struct Dawn {
    node: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
    log: Log,
}

impl Dawn {
    /// Opens it, and says on what and which Dawn it is. The caller has chosen the Vulkan driver.
    pub fn open(executor: &Executor) -> Result<(Self, Adapter, String), String> {
        let own = executor.own_driver().and_then(|own| own.dawn.clone());
        let module = own.or_else(|| Tools::installed().kit()?.dawn());
        let module = module.ok_or(format!("Dawn is not installed; to get it: {}", Kit::ADVICE))?;
        let mut command = Program::Node.command().map_err(|missing| missing.to_string())?;
        command.args(["--input-type=module", "--eval", SCRIPT]);
        let mut this = Self::start(command).map_err(|error| format!("cannot run node: {error}"))?;

        let request = json!({ "module": entry_file(&module)?, "flags": flags(executor) });
        match this.ask(&request).map_err(|stop| stop.message)? {
            Answer::Opened { name, driver, is_software } => {
                // Dawn writes the name in lower case, with dashes.
                let name = name.replace('-', " ").trim().to_owned();
                let adapter = Adapter { name, driver, is_software, has_other_widths: false };
                Ok((this, adapter, version(&module)))
            }
            Answer::Lost(why) => {
                Err(format!("{why}; to get a driver that it takes: {}", Kit::ADVICE))
            }
            other => Err(this.failure(other).message),
        }
    }

    fn start(mut command: std::process::Command) -> std::io::Result<Self> {
        let mut node =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(requests), Some(answers), Some(log)) =
            (node.stdin.take(), node.stdout.take(), node.stderr.take())
        else {
            return Err(std::io::Error::other("it has no pipes"));
        };
        Ok(Self { node, requests, answers: BufReader::new(answers), log: Log::collect(log)? })
    }

    /// Runs `scene`, which may never end.
    pub fn run(&mut self, scene: &Scene) -> Result<Outputs, Stop> {
        match self.ask(&job::describe(scene)?)? {
            Answer::Outputs(contents) => Ok(scene.outputs().into_iter().zip(contents).collect()),
            // WGSL forbids an expression of overrides to overflow, which shows only in a pipeline.
            Answer::Invalid(why) if points_into_source(&why) && has_overrides(scene) => {
                Err(self.failure(Answer::Refused(why)))
            }
            other => Err(self.failure(other)),
        }
    }

    fn ask(&mut self, request: &Value) -> Result<Answer, Stop> {
        let mut printed = String::new();
        self.log.take();
        // If it is dead, the read below finds out.
        let _ = self.requests.write_all(format!("{request}\n").as_bytes());
        for line in (&mut self.answers).split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line);
            match line.split_once(MARK) {
                Some((_, answer)) => {
                    return serde_json::from_str(answer)
                        .map_err(|it| Fault::Ours.because(it.to_string()));
                }
                None => printed += &format!("{line}\n"),
            }
        }
        let exit = self.node.wait().map_or("a broken pipe".to_owned(), system::describe_exit);
        let log = printed + &self.log.finish();
        let message = step::gist(&log).map_or(exit.clone(), |line| format!("{exit}: {line}"));
        Err(Stop { fault: Fault::Crash, message, log })
    }

    fn failure(&self, answer: Answer) -> Stop {
        let stop = match answer {
            Answer::Refused(why)
            | Answer::Invalid(why)
            | Answer::Internal(why)
            | Answer::Lost(why)
                if why.contains("internal compiler error") =>
            {
                Fault::Crash.because(why)
            }
            // Tint is the reference for WGSL, so it is the bridge that is wrong.
            Answer::Refused(why) => {
                Fault::Unsupported.because(format!("Tint, on the bridge's WGSL: {why}"))
            }
            // Dawn words a failure of Tint's writers as if the caller were at fault.
            Answer::Invalid(why) if !why.contains("while generating") => {
                Fault::Unsupported.because(format!("Dawn: {why}"))
            }
            Answer::Invalid(why) | Answer::Internal(why) => {
                Fault::Rejected.because(format!("Dawn: {why}"))
            }
            Answer::Lost(why) => Fault::DeviceLost.because(why),
            Answer::Thrown(why) => Fault::Ours.because(format!("in Node.js: {why}")),
            other => Fault::Ours.because(format!("Node.js answered another request: {other:?}")),
        };
        Stop { log: self.log.take() + &stop.log, ..stop }
    }
}

/// Whether a message has a line such as `:5:16 error: …`.
fn points_into_source(message: &str) -> bool {
    message.lines().any(|line| line.starts_with(':') && line.contains(" error: "))
}

fn has_overrides(scene: &Scene) -> bool {
    use Op::{SpecConstant, SpecConstantFalse, SpecConstantTrue};
    let mut all = scene.modules().flat_map(|module| module.instructions);
    all.any(|it| matches!(it.op, SpecConstant | SpecConstantTrue | SpecConstantFalse))
}

/// The file to load, given the folder of Dawn's package or a `dawn.node`.
fn entry_file(module: &Path) -> Result<PathBuf, String> {
    let file = if module.is_dir() { module.join("index.js") } else { module.to_owned() };
    file.is_file().then(|| file.clone()).ok_or(format!("there is no {}", file.display()))
}

fn version(module: &Path) -> String {
    let package = std::fs::read(module.join("package.json")).unwrap_or_default();
    let package: Value = serde_json::from_slice(&package).unwrap_or_default();
    match (package["name"].as_str(), package["version"].as_str()) {
        (Some(name), Some(version)) => format!("through Dawn of the npm package {name} {version}"),
        _ => format!("through Dawn of {}", module.display()),
    }
}

/// What Dawn's `create` is given.
fn flags(executor: &Executor) -> Vec<String> {
    let driver = executor.driver().unwrap_or(&Driver::Any);
    let robustness = if executor.has_robust_access() { "" } else { ",disable_robustness" };
    let mut flags = vec![format!("enable-dawn-features=allow_unsafe_apis{robustness}")];
    if driver.manifest().is_some() || cfg!(target_os = "linux") {
        flags.push("backend=vulkan".to_owned());
    }
    flags.extend(driver.adapter().map(|name| match name {
        "lavapipe" => "adapter=llvmpipe".to_owned(),
        "swiftshader" => "adapter=SwiftShader".to_owned(),
        name => format!("adapter={name}"),
    }));
    flags
}

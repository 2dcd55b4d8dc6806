//! The executor `dawn`: Tint and Dawn, in a Node.js process that lives as long as its worker.

mod job;
mod resources;
pub(super) mod script;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Adapter;
use crate::executor::Device;
use crate::{Driver, Fault, Stop};
use isoshade_scene::{Outputs, Scene};
use isoshade_tools::{Kit, Log, Program, Tools, pattern, system};

/// What runs in Node.js.
const SCRIPT: &str = include_str!("server.mjs");

/// Starts each line of an answer, since Dawn and the drivers print too.
const MARK: &str = "\u{1e}";

/// The line before each module that Dawn prints.
const DUMP: &str = "/* Dumped SPIRV disassembly */";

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
pub struct DawnDevice {
    adapter: Adapter,
    version: String,
    node: Node,
    /// Whether [`Self::dumps`] has left it of no more use.
    pub is_lost: bool,
}

/// The process that runs [`SCRIPT`].
struct Node {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
    log: Log,
    /// What it has printed since the last request, other than the answer.
    printed: String,
}

impl DawnDevice {
    /// Opens Dawn's device. The caller has chosen the Vulkan driver.
    pub fn open(driver: &Driver) -> Result<Self, String> {
        Self::start(driver, BTreeMap::new(), flags(driver, ""))
    }

    /// Opens the device of Dawn's back end for OpenGL ES, which has WebGPU's compatibility mode.
    pub fn on_opengl() -> Result<Self, String> {
        let flags = ["enable-dawn-features=allow_unsafe_apis", "backend=opengles"];
        Self::start(&Driver::Any, BTreeMap::new(), flags.map(str::to_owned).into())
    }

    /// Opens a device that prints the SPIR-V of each pipeline.
    pub fn for_dumps() -> Result<Self, String> {
        Self::start(
            &Driver::Any,
            crate::executor::driver_for_dawn(),
            flags(&Driver::Any, ",dump_shaders,disable_symbol_renaming,disable_blob_cache"),
        )
    }

    /// The assembly of each module that Dawn makes for `scene`, which is not run. What the driver then does
    /// with a module is not Dawn's doing.
    pub fn dumps(&mut self, scene: &Scene) -> Result<Vec<String>, Stop> {
        if scene.invalid_shader().is_some() {
            return self.run(scene).map(|_| Vec::new());
        }
        let answer = self.node.ask(&json!({ "pipelines": job::describe(scene)? }));
        let is_code = |line: &&str| line.starts_with([';', ' ', '%']);
        let each = self
            .node
            .printed
            .split(DUMP)
            .skip(1)
            .map(|it| Vec::from_iter(it.lines().skip(1).take_while(is_code)).join("\n"));
        let dumps = Vec::from_iter(each);
        self.is_lost =
            !matches!(answer, Ok(Answer::Outputs(_) | Answer::Refused(_) | Answer::Invalid(_)));
        match answer {
            Err(_) if !dumps.is_empty() => {
                Err(Fault::Unsupported.because("a module on which the driver under Dawn dies"))
            }
            Err(stop) => Err(stop),
            Ok(Answer::Outputs(_)) => Ok(dumps),
            Ok(Answer::Lost(why)) if is_of_compiling(&why) => {
                Err(Fault::Unsupported.because("a module that the driver under Dawn refuses"))
            }
            Ok(other) => Err(self.node.failure(other)),
        }
    }

    fn start(
        driver: &Driver,
        environment: BTreeMap<String, String>,
        flags: Vec<String>,
    ) -> Result<Self, String> {
        let own = driver.own().and_then(|own| own.dawn.clone());
        let module = own.or_else(|| Tools::installed().kit()?.dawn());
        let module = module.ok_or(format!("Dawn is not installed; to get it: {}", Kit::ADVICE))?;
        let mut command = Program::Node.command().map_err(|missing| missing.to_string())?;
        command.args(["--input-type=module", "--eval", SCRIPT]).envs(environment);
        let mut node = Node::start(command).map_err(|error| format!("cannot run node: {error}"))?;
        let request = json!({ "module": entry_file(&module)?, "flags": flags });
        match node.ask(&request).map_err(|stop| stop.message)? {
            Answer::Opened { name, driver, is_software } => {
                // Dawn writes the name in lower case, with dashes.
                let name = name.replace('-', " ").trim().to_owned();
                let adapter = Adapter {
                    name,
                    driver,
                    is_software,
                    has_other_widths: false,
                    has_one_subgroup_size: false,
                };
                Ok(Self { adapter, version: version(&module), node, is_lost: false })
            }
            Answer::Lost(why) => {
                Err(format!("{why}; to get a driver that it takes: {}", Kit::ADVICE))
            }
            other => Err(node.failure(other).message),
        }
    }
}

impl Device for DawnDevice {
    fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    fn version(&self) -> String {
        self.version.clone()
    }

    fn process(&self) -> u32 {
        self.node.child.id()
    }

    fn run(&mut self, scene: &Scene) -> Result<Option<Outputs>, Stop> {
        if let Some(text) = scene.invalid_shader().and_then(|it| it.source.as_ref()) {
            return Err(match self.node.ask(&json!({ "code": text.as_str() }))? {
                Answer::Outputs(_) => {
                    Fault::Accepted.because(text.error.clone().unwrap_or_default())
                }
                other => self.node.failure(other),
            });
        }
        let run = |scene: &Scene| match self.node.ask(&job::describe(scene)?)? {
            Answer::Outputs(all) => Ok(scene.outputs().into_iter().zip(all).collect()),
            other => Err(self.node.failure(other)),
        };
        super::upright::run(scene, |it| it.source.is_some(), run).map(Some)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Node {
    fn start(mut command: std::process::Command) -> std::io::Result<Self> {
        let mut node =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(requests), Some(answers), Some(log)) =
            (node.stdin.take(), node.stdout.take(), node.stderr.take())
        else {
            return Err(std::io::Error::other("it has no pipes"));
        };
        Ok(Self {
            child: node,
            requests,
            answers: BufReader::new(answers),
            log: Log::collect(log)?,
            printed: String::new(),
        })
    }

    fn ask(&mut self, request: &Value) -> Result<Answer, Stop> {
        self.printed.clear();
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
                None => self.printed += &format!("{line}\n"),
            }
        }
        let exit = self.child.wait().map_or("a broken pipe".to_owned(), system::describe_exit);
        let log = self.printed.split("// Dumped").next().unwrap_or_default().to_owned()
            + &self.log.finish();
        let message =
            isoshade_tools::gist(&log).map_or(exit.clone(), |line| format!("{exit}: {line}"));
        Err(Stop { fault: Fault::Crash, message, log })
    }

    fn failure(&self, answer: Answer) -> Stop {
        let stop = answer.into_stop();
        Stop { log: self.log.take() + &stop.log, ..stop }
    }
}

impl Answer {
    /// What an answer other than the expected one means.
    fn into_stop(self) -> Stop {
        match self {
            Self::Refused(why) | Self::Invalid(why) | Self::Internal(why) | Self::Lost(why)
                if why.contains("internal compiler error") =>
            {
                Fault::Crash.because(why)
            }
            Self::Invalid(why) | Self::Internal(why) | Self::Lost(why)
                if why.contains("Produced invalid SPIRV") =>
            {
                Fault::InvalidOutput.because(why)
            }
            // Tint is the reference for WGSL.
            Self::Refused(why) => Fault::InvalidInput.because(format!("Tint: {why}")),
            // An expression of overrides is evaluated only in a pipeline.
            Self::Invalid(ref why) if let Some(error) = error_in_source(why) => {
                Stop { log: why.clone(), ..Fault::InvalidInput.because(format!("Tint: {error}")) }
            }
            // Dawn words a failure of Tint's writers as if the caller were at fault.
            Self::Invalid(why) if !why.contains("while generating") => {
                Fault::Unsupported.because(format!("Dawn: {why}"))
            }
            Self::Invalid(why) | Self::Internal(why) => {
                Fault::Rejected.because(format!("Dawn: {why}"))
            }
            // Dawn gives up the device whenever a driver fails to compile.
            Self::Lost(why) if is_of_compiling(&why) => {
                Fault::Rejected.because(format!("the driver fails to create the pipeline\n{why}"))
            }
            Self::Lost(why) => Fault::DeviceLost.because(why),
            Self::Thrown(why) => Fault::Ours.because(format!("in Node.js: {why}")),
            other => Fault::Ours.because(format!("Node.js answered another request: {other:?}")),
        }
    }
}

/// The error of a message that has a line such as `:5:16 error: …`.
fn error_in_source(message: &str) -> Option<&str> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(?:^| ):\d+:\d+ error: (.*)"));
    Some(ERROR.captures(message)?.get(1)?.as_str())
}

fn is_of_compiling(loss: &str) -> bool {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"Create(?:ShaderModule|\w+Pipelines?) failed"));
    CALL.is_match(loss) && !loss.contains("DEVICE_LOST")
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
fn flags(driver: &Driver, toggles: &str) -> Vec<String> {
    let robustness = if driver.has_robust_access() { "" } else { ",disable_robustness" };
    let mut flags = vec![format!("enable-dawn-features=allow_unsafe_apis{robustness}{toggles}")];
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_of_tints_is_never_unsupported() {
        for (answer, fault) in [
            (
                Answer::Invalid("Produced invalid SPIRV. Please file a bug".into()),
                Fault::InvalidOutput,
            ),
            (Answer::Invalid("internal compiler error: unsupported type".into()), Fault::Crash),
            (Answer::Internal("an error while generating SPIR-V".into()), Fault::Rejected),
        ] {
            assert_eq!(answer.into_stop().fault, fault);
        }
    }
}

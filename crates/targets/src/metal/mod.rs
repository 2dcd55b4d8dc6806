//! Compute MSL on the processor: clang compiles it as C++, with a header of our own.

mod cpp;
mod kernel;

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use isoshade_scene::{Language, Outputs, Pipeline, PipelineId, ResourceId, Scene};
use isoshade_tools::{Finished, Program, system};
use rustc_hash::FxHashMap;
use tempfile::TempDir;

use self::cpp::Build;
use self::kernel::Argument;
use crate::declared::{self, Declared};
use crate::executor::Device;
use crate::gpu::Adapter;
use crate::{Fault, Stop};

/// What each memory starts at a multiple of, in the file of a dispatch.
const ALIGNMENT: usize = 64;

/// The exit statuses of `runtime.cpp`, for behaviour that MSL leaves undefined and for what cannot be run.
const UNDEFINED: i32 = 10;
const UNSPECIFIED: i32 = 11;

/// What `runtime.cpp` says of a signed overflow.
const OVERFLOW: &str = "a signed integer overflows";

/// clang, with a folder for its files.
pub struct MetalCpu {
    adapter: Adapter,
    scratch: TempDir,
    wraps: bool,
}

/// A pipeline that has been compiled.
struct Kernel {
    workgroup_size: [u32; 3],
    /// The memories that follow the scene's resources.
    tables: Vec<Vec<u8>>,
}

fn unsupported(what: impl Into<String>) -> Stop {
    Fault::Unsupported.because(what)
}

fn unwritable(error: std::io::Error) -> Stop {
    Fault::Environment.because(format!("cannot use a temporary file: {error}"))
}

impl MetalCpu {
    pub fn open(wraps: bool) -> Result<Self, String> {
        let driver = Program::Clang.version().map_err(|missing| missing.to_string())?;
        let adapter = Adapter {
            name: "the processor".to_owned(),
            driver,
            is_software: true,
            has_other_widths: false,
            has_one_subgroup_size: false,
        };
        Ok(Self {
            adapter,
            wraps,
            scratch: TempDir::with_prefix("isoshade-").map_err(|it| unwritable(it).message)?,
        })
    }

    fn outputs(&self, scene: &Scene, build: Build) -> Result<Outputs, Stop> {
        let mut memories = Vec::from_iter(scene.resources.iter().map(|it| it.data.clone()));
        let mut kernels = FxHashMap::<PipelineId, Kernel>::default();
        for command in &scene.commands {
            match *command {
                isoshade_scene::Command::Dispatch { pipeline, groups } => {
                    let executable = self.scratch.path().join(format!("kernel{}", pipeline.0));
                    let kernel = kernels.remove(&pipeline).map_or_else(
                        || self.compile(scene, &scene[pipeline], build, &executable),
                        Ok,
                    )?;
                    self.dispatch((&kernel, &executable), groups, &mut memories)?;
                    kernels.insert(pipeline, kernel);
                }
                isoshade_scene::Command::Copy { from, to } => {
                    memories[to.0] = memories[from.0].clone()
                }
                _ => return Err(unsupported("a vertex or a fragment shader")),
            }
        }
        Ok(scene
            .outputs()
            .into_iter()
            .map(|id| (id, std::mem::take(&mut memories[id.0])))
            .collect())
    }

    /// Compiles the shader of `pipeline` into the program `executable`.
    fn compile(
        &self,
        scene: &Scene,
        pipeline: &Pipeline,
        build: Build,
        executable: &Path,
    ) -> Result<Kernel, Stop> {
        let shader = &scene[pipeline.shaders()[0]];
        let text = shader.source.as_ref().filter(|it| it.language == Language::Msl);
        let text = text.ok_or_else(|| unsupported("a shader that is not there as MSL"))?;
        let interface = shader.interface().map_err(|it| Fault::Ours.because(it))?;
        let workgroup_size =
            interface.workgroup_size().ok_or_else(|| unsupported("a workgroup of unknown size"))?;
        let (msl, resources) = (text.as_str(), declared::resources(&interface, text));
        let bytes_of = |at: usize| bound(scene, pipeline, &resources[at]);
        let (mut arguments, mut tables) = (Vec::new(), Vec::new());
        for (parameter, argument) in
            kernel::parameters(&msl, &text.entry, &resources).map_err(unsupported)?
        {
            let kind = if parameter.is_pointer() { "Pointer" } else { "Reference" };
            arguments.push(match argument {
                Argument::Input(name) => format!("it.{name}"),
                Argument::Shared => format!("Shared{kind}<{}>{{it}}", arguments.len()),
                Argument::Buffer(at) => bytes_of(at)
                    .map(|(id, bytes)| format!("{kind}{{memory({}, {})}}", id.0, bytes.start))?,
                Argument::Sizes(words) => {
                    let size = |it: Option<usize>| {
                        it.map_or(Ok(0), |at| bytes_of(at).map(|it| it.1.len() as u32))
                    };
                    let words = words.into_iter().map(size).collect::<Result<Vec<_>, _>>()?;
                    tables.push(words.into_iter().flat_map(u32::to_le_bytes).collect());
                    format!("{kind}{{memory({}, 0)}}", scene.resources.len() + tables.len() - 1)
                }
            });
        }
        let source = self.scratch.path().join("kernel.cpp");
        fs::write(
            &source,
            cpp::program(&msl, &format!("{}({})", text.entry, arguments.join(", "))),
        )
        .map_err(unwritable)?;
        let mut command = Program::Clang.as_typed();
        command.arg(source).args(build.options()).arg("-o").arg(executable);
        let Finished { status, log } = run(command)?;
        if status.success() {
            Ok(Kernel { workgroup_size, tables })
        } else {
            Err(cpp::refusal(log))
        }
    }

    /// Runs `groups` workgroups of a kernel on `memories`.
    fn dispatch(
        &self,
        (kernel, executable): (&Kernel, &Path),
        groups: [u32; 3],
        memories: &mut [Vec<u8>],
    ) -> Result<(), Stop> {
        let all = || memories.iter().chain(&kernel.tables);
        let words = groups.into_iter().chain(kernel.workgroup_size).chain([all().count() as u32]);
        let mut bytes =
            Vec::from_iter(words.chain(all().map(|it| it.len() as u32)).flat_map(u32::to_le_bytes));
        let mut starts = Vec::new();
        for memory in all().chain([&Vec::new()]) {
            bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
            starts.push(bytes.len());
            bytes.extend(memory);
        }
        let (file, mut command) = (self.scratch.path().join("dispatch"), Command::new(executable));
        fs::write(&file, bytes).map_err(unwritable)?;
        command.arg(&file);
        let Finished { status, log } = run(command)?;
        let undefined = |what: &str| {
            Fault::InvalidInput.because(format!("the MSL has undefined behaviour: {what}"))
        };
        match status.code() {
            Some(0) => {}
            Some(UNDEFINED) => return Err(undefined(log.trim())),
            Some(UNSPECIFIED) => return Err(unsupported(log)),
            Some(_) => return Err(Fault::Environment.because(log)),
            None => return Err(undefined(&system::describe_exit(status))),
        }
        let bytes = fs::read(file).map_err(unwritable)?;
        for (memory, start) in memories.iter_mut().zip(starts) {
            *memory = bytes[start..][..memory.len()].to_vec();
        }
        Ok(())
    }
}

fn run(command: Command) -> Result<Finished, Stop> {
    let line = isoshade_tools::quote(&command);
    isoshade_tools::run(command)
        .map_err(|error| Fault::Environment.because(format!("cannot run `{line}`: {error}")))
}

/// The buffer that `pipeline` has for `resource`, and the bytes of it that are seen.
fn bound(
    scene: &Scene,
    pipeline: &Pipeline,
    resource: &Declared,
) -> Result<(ResourceId, Range<usize>), Stop> {
    let found = match resource.slot {
        None => pipeline.push_constants.map(|id| (id, 0..scene[id].data.len())),
        Some(slot) => declared::only(pipeline.bound_at(slot))
            .and_then(|it| it.bound.resource().map(|id| (id, it.view.bytes(&scene[id])))),
    };
    found.ok_or_else(|| unsupported("a binding that does not have one buffer"))
}

impl Device for MetalCpu {
    fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    fn version(&self) -> String {
        "as C++ with isoshade's header, and not by Apple's compiler".to_owned()
    }

    fn run(&mut self, scene: &Scene) -> Result<Option<Outputs>, Stop> {
        if !self.wraps {
            match self.outputs(scene, Build::Checked) {
                // SPIR-V may compute with values that are not set, and an overflow of those is no fault.
                Err(stop) if stop.message.ends_with(OVERFLOW) => {
                    _ = self.outputs(scene, Build::Zeroed)?
                }
                other => return other.map(Some),
            }
        }
        self.outputs(scene, Build::Wrapping).map(Some)
    }
}

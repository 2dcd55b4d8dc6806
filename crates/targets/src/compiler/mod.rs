//! Compilers: the steps of a target, and the bridges between its parts.

mod command;
pub(crate) mod dawn;
mod glslang;
mod hlsl;
pub mod naga;
mod opengl;
mod program;
pub mod spirv_cross;
mod spirv_opt;
mod tint;
mod wgsl_reader;

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use isoshade_choices::Choices;
use isoshade_scene::{Language, Scene, Shader, Text};
use isoshade_source::Feature;
use isoshade_source::print::Idiom;
use isoshade_spirv::Binary;
use isoshade_tools::{CommandLine, Loader};
use serde::{Deserialize, Serialize};

pub(crate) use self::command::UserCommand;
pub use self::program::Patterns;
pub(crate) use self::program::TRACING;
pub(crate) use self::wgsl_reader::for_any_reader;
use crate::{StepSettings, Stop};

/// The built-in steps. A new one is a file in this folder and a line here.
pub(crate) const BUILT_IN: &[BuiltIn] = &[
    naga::STEP,
    spirv_opt::STEP,
    spirv_cross::STEP,
    glslang::STEP,
    hlsl::SLANG,
    hlsl::DXC,
    tint::STEP,
    dawn::STEP,
];

/// A compiler as users name it.
pub(crate) struct BuiltIn {
    /// The compiler that its name alone stands for.
    pub plain: fn() -> Arc<dyn Compiler>,
    /// The options with which `isoshade targets` lists it too.
    pub options: &'static [&'static str],
}

/// A program or a library that reads one language and writes one.
///
/// A compiler is plain data, which is sent to a worker. Only there is [`Self::compile`] called.
#[typetag::serde]
pub trait Compiler: Debug + Send + Sync {
    /// The project that gets its reports, and under which the [quirks](crate::quirks) list it.
    fn name(&self) -> &str;

    /// What exactly it is on this machine, or how to get it.
    fn version(&self, settings: &StepSettings) -> Result<String, String>;

    /// The language that it reads.
    fn input(&self) -> Language;

    /// The language that it writes.
    fn output(&self) -> Language;

    /// The same compiler as one that reads `language`, if it reads several.
    fn reading(&self, _language: Language) -> Option<Arc<dyn Compiler>> {
        None
    }

    /// The same compiler as one whose text a writer has made for another API than Vulkan, if that differs.
    fn after_writer(&self) -> Option<Arc<dyn Compiler>> {
        None
    }

    /// Whether `scene` is of a kind that it reads at all. A campaign makes no others for it.
    fn suits(&self, _scene: &Scene) -> bool {
        true
    }

    /// Whether it is given the shaders of the stages that are only compiled.
    fn takes_any_stage(&self) -> bool {
        false
    }

    /// The idioms that are left out of a program which is printed for it.
    fn lacked_idioms(&self) -> &'static [Idiom] {
        &[]
    }

    /// The features that are left out of the programs which are synthesised to be printed for it.
    fn lacked_features(&self) -> &'static [Feature] {
        &[]
    }

    /// Whether it can be told the values that `text` has for its overrides.
    fn takes_overrides(&self, text: &Text) -> bool {
        text.overrides.is_empty()
    }

    /// The command that does its work without isoshade. `entry` is the name in what it reads.
    fn command(&self, shader: &Shader, entry: &str, input: &Path, output: &Path) -> Command;

    /// The programs and scripts that it runs. A compiler that is linked into isoshade has none.
    fn files(&self) -> Vec<PathBuf>;

    /// Compiles one shader. A refusal is [`Fault::Unsupported`](crate::Fault) only if it names a feature.
    fn compile(&self, job: &Job) -> Result<Code, Stop> {
        program::compile(self, job, &job.settings.patterns)
    }

    /// What [`Self::compile`] would give, if a shared library gives that sooner.
    fn compile_in_library(&self, _job: &Job, _loader: &mut Loader) -> Option<Result<Code, Stop>> {
        None
    }

    /// Whether [`Self::compile_in_library`] is worth asking.
    fn has_library(&self) -> bool {
        false
    }

    /// Whether its program takes so long to start that its library does all but confirm a failure.
    fn is_slow_to_start(&self) -> bool {
        false
    }

    /// What follows the colon in its name.
    fn option(&self) -> Option<String> {
        None
    }

    /// This compiler with `option` after the colon of its name.
    fn with_option(&self, _option: &str) -> Result<Arc<dyn Compiler>, String> {
        Err("that step has no options".to_owned())
    }

    /// The compiler that turns its text back into SPIR-V.
    fn reader(&self) -> Option<Arc<dyn Compiler>> {
        reader_of(self.output())
    }

    /// Whether its reading of its input language is the standard one, so that what it gets wrong is
    /// held against the writer of the text.
    fn is_reference(&self) -> bool {
        false
    }

    /// Whether floats pass through a form that keeps less than SPIR-V does, as any text is.
    fn loosens_floats(&self) -> bool {
        [self.input(), self.output()] != [Language::Spv; 2]
    }

    /// Whether it refuses a module that is not valid, and does not go on to misbehave.
    fn validates_input(&self) -> bool {
        false
    }

    /// The same compiler with less to do, against which a failure is held if it has that too.
    fn simpler(&self) -> Option<Arc<dyn Compiler>> {
        None
    }

    /// Its passes, if it can be told to run others by [`Self::with_option`].
    fn passes(&self) -> Option<Passes> {
        None
    }

    /// The compiler for one test, if it stands for a random choice.
    fn drawn(&self, _choices: &mut Choices) -> Option<Arc<dyn Compiler>> {
        None
    }

    /// The compiler with other options for one test of source text, if it has any that change no result.
    /// It leaves workgroup memory unset only for a test that never `relies_on_zeroes`.
    fn varied(
        &self,
        _choices: &mut Choices,
        _relies_on_zeroes: &dyn Fn() -> bool,
    ) -> Option<Arc<dyn Compiler>> {
        None
    }

    /// Whether it gives workgroup memory the zeros that source text promises.
    fn zeroes_workgroup_memory(&self) -> bool {
        true
    }

    /// The user's command, if it is nothing but that.
    fn command_line(&self) -> Option<&CommandLine> {
        None
    }

    /// The command that runs a script of WebGPU, which follows it, with this compiler inside.
    fn script_runner(&self) -> Option<&'static str> {
        None
    }

    /// What the reader of a report must know about its [command](Self::command).
    fn remark(&self) -> Option<String> {
        None
    }
}

/// The passes of a compiler.
#[derive(Clone, Debug)]
pub struct Passes {
    /// In the order in which they run. Joined by commas, they are an option of the compiler.
    pub names: Vec<String>,
    /// Whether one word stands for them all, as `-O` does.
    pub is_preset: bool,
}

/// One shader to compile.
#[derive(Clone, Copy)]
pub struct Job<'j> {
    /// The shader. A compiler that reads SPIR-V reads its module.
    pub shader: &'j Shader,
    /// What any other compiler reads.
    pub text: Option<&'j Text>,
    /// What the user has set for the step.
    pub settings: &'j StepSettings,
    /// A folder for files.
    pub scratch: &'j Path,
}

/// What a compiler has written.
#[derive(Debug, Serialize, Deserialize)]
pub enum Code {
    /// SPIR-V.
    Module(Binary),
    /// Another language.
    Text(Text),
}

/// The bridge from SPIR-V to `language`.
pub(crate) fn writer_of(language: Language) -> Option<Arc<dyn Compiler>> {
    match language {
        Language::Glsl => Some(Arc::new(spirv_cross::SpirvCross::Vulkan)),
        Language::Hlsl => Some(Arc::new(spirv_cross::SpirvCross::Hlsl)),
        Language::Wgsl | Language::Msl => Some(naga::writer(language)),
        Language::Spv | Language::Opaque => None,
    }
}

/// The bridge to SPIR-V from what any compiler writes in `language`.
fn reader_of(language: Language) -> Option<Arc<dyn Compiler>> {
    match language {
        Language::Wgsl => Some(Arc::new(wgsl_reader::WgslReader)),
        Language::Glsl => Some(Arc::new(glslang::Glslang::Vulkan)),
        Language::Hlsl => Some(hlsl::reader()),
        _ => None,
    }
}

/// What checks the bridge to `language` where its usual reader is not installed.
pub(crate) fn spare_reader_of(language: Language) -> Option<Arc<dyn Compiler>> {
    (language == Language::Hlsl).then(|| Arc::new(glslang::Glslang::Hlsl) as _)
}

/// A writer of the language that `writer` writes, which shares no code with it.
pub fn other_writer(writer: &dyn Compiler) -> Option<Arc<dyn Compiler>> {
    let language = writer.output();
    [writer_of(language)?, naga::writer(language)].into_iter().find(|it| it.name() != writer.name())
}

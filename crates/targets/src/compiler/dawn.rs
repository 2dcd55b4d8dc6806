//! The step `dawn`: the SPIR-V that Dawn hands to its driver, which it prints when asked to.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use isoshade_scene::{Language, Shader, Stage, wgsl};
use isoshade_spirv::{Decoration, Definitions, Id, Module, Op, Operand, text};
use isoshade_tools::Program;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{BuiltIn, Code, Compiler, Job, program};
use crate::executor::Device;
use crate::gpu::DawnDevice;
use crate::{Fault, StepSettings, Stop};

pub const STEP: BuiltIn = BuiltIn { plain: || Arc::new(Dawn), options: &[] };

/// This worker's Dawn, which is slow to start.
static DEVICE: Mutex<Option<DawnDevice>> = Mutex::new(None);

#[derive(Debug, Serialize, Deserialize)]
struct Dawn;

#[typetag::serde(name = "DawnStep")]
impl Compiler for Dawn {
    fn name(&self) -> &str {
        "dawn"
    }

    fn version(&self, _: &StepSettings) -> Result<String, String> {
        DawnDevice::for_dumps().map(|it| it.version().replace("through ", ""))
    }

    fn input(&self) -> Language {
        Language::Wgsl
    }

    fn output(&self) -> Language {
        Language::Spv
    }

    fn command(&self, _: &Shader, entry: &str, input: &Path, output: &Path) -> Command {
        let mut command = Command::new("tint");
        command.arg(input).args(["--format", "spirv", "--entry-point", entry, "-o"]).arg(output);
        command
    }

    fn remark(&self) -> Option<String> {
        Some(
            "isoshade took the module from Dawn's toggle `dump_shaders`, and `tint` may have other options.".to_owned(),
        )
    }

    fn script_runner(&self) -> Option<&'static str> {
        Some(crate::gpu::ON_DAWN)
    }

    fn files(&self) -> Vec<PathBuf> {
        program::file_of(Program::Node)
    }

    fn takes_overrides(&self, _: &isoshade_scene::Text) -> bool {
        true
    }

    fn compile(&self, &Job { shader, text, .. }: &Job) -> Result<Code, Stop> {
        let text = text.ok_or_else(|| Fault::Ours.because("there is no WGSL to compile"))?;
        let mut own =
            Shader { entry: text.entry.clone(), source: Some(text.clone()), ..shader.clone() };
        if shader.source.as_ref() != Some(text) {
            own = own.with_text(&text.as_str()).map_err(|it| {
                Fault::Unsupported.because(wgsl::problem(&text.as_str(), &it).to_string())
            })?;
        }
        let scene =
            isoshade_scene::reflect(&own, 0).map_err(|what| Fault::Unsupported.because(what))?;
        let mut slot = DEVICE.lock().unwrap_or_else(PoisonError::into_inner);
        let mut device = slot
            .take()
            .map_or_else(DawnDevice::for_dumps, Ok)
            .map_err(|why| Fault::Environment.because(why))?;
        let dumps = device.dumps(&scene);
        *slot = Some(device).filter(|it| {
            !it.is_lost && dumps.as_ref().err().is_none_or(|it| it.fault != Fault::Crash)
        });
        let is_own =
            |it: &Module| it.entry_points().any(|it| Stage::of(it.model) == Some(shader.stage));
        let modules = dumps?
            .into_iter()
            .map(|it| text::assemble(&it, None).map_err(|it| Fault::Ours.because(it.to_string())));
        let module = modules.collect::<Result<Vec<_>, _>>()?.into_iter().find(is_own);
        let module = module
            .ok_or_else(|| Fault::Environment.because("this Dawn does not print its SPIR-V"))?;
        let source = own.binary.module().map_err(|it| Fault::Ours.because(it.cause))?;
        let module = with_bindings_of(module, source)
            .ok_or_else(|| Fault::Unsupported.because("a resource that Dawn has renamed"))?;
        Ok(Code::Module(module.encode()))
    }
}

/// The variables that have a binding, each with its name in the source. Tint names a buffer's type after it.
fn resources(module: &Module) -> Vec<(Id, Option<String>, u32)> {
    let definitions = Definitions::of(module);
    let names = FxHashMap::from_iter(
        module.all(Op::Name).filter_map(|it| Some((it.id_at(0)?, it.string_at(1).0))),
    );
    let of_type =
        |id| Some(names.get(&definitions.pointee(id)?.1)?.rsplit_once("_block")?.0.to_owned());
    let each = |id: Id| {
        Some((
            id,
            names.get(&id).cloned().or_else(|| of_type(id)),
            definitions.decoration(id, Decoration::Binding)?,
        ))
    };
    module.all(Op::Variable).filter_map(|it| each(it.id?)).collect()
}

/// Dawn numbers bindings in its own way. This gives each resource the number that it has in `source`.
fn with_bindings_of(mut module: Module, source: &Module) -> Option<Module> {
    let (mut originals, mut numbers) = (resources(source), FxHashMap::default());
    for (id, name, _) in resources(&module) {
        let at = originals.iter().position(|it| it.1 == name)?;
        numbers.insert(id, originals.swap_remove(at).2);
    }
    for inst in module
        .instructions
        .iter_mut()
        .filter(|it| it.op == Op::Decorate && it.word_at(1) == Some(Decoration::Binding as u32))
    {
        inst.operands[2] = Operand::Word(*numbers.get(&inst.id_at(0)?)?);
    }
    Some(module)
}

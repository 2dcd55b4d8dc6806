//! The naga that is linked into isoshade.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::error::Error;
use std::sync::LazyLock;

use naga::back::{glsl, hlsl, msl, pipeline_constants, spv, wgsl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use regex::Regex;

use crate::compiler::Code;
use crate::{Fault, Stop};
use isoshade_scene::{Language, Text};
use isoshade_scene::{Shader, Slot, Stage};
use isoshade_spirv::Binary;
use isoshade_tools::causes;

/// The version that Cargo.toml pins, for wgpu too.
pub const VERSION: &str = "31.0.1";

/// Uniformity is a rule of WGSL, which a valid SPIR-V module need not follow.
const CHECKS: ValidationFlags =
    ValidationFlags::all().difference(ValidationFlags::CONTROL_FLOW_UNIFORMITY);

/// The options with which naga's command-line program does what [`translate`] does.
pub(super) fn arguments(from: Language, to: Language, entry: &str, spirv: &str) -> Vec<String> {
    let checks = CHECKS.bits().to_string();
    let writer: &[&str] = match to {
        Language::Spv => &["--spirv-version", spirv],
        Language::Glsl => &["--profile", "core450", "--entry-point", entry],
        Language::Hlsl => &["--shader-model", "60"],
        Language::Msl => &["--metal-version", "3.1"],
        _ => &[],
    };
    let reader: &[&str] = if from == Language::Wgsl { &["--entry-point", entry] } else { &[] };
    let all = [&["--keep-coordinate-space", "--validate", &checks], reader, writer];
    all.concat().into_iter().map(str::to_owned).collect()
}

// naga's reader and two of its writers are generic, so they are compiled in the crate that calls
// them. `#[inline]`, all the way down to those calls, makes that the fuzz target, which is
// instrumented where isoshade is not.

/// Reads and validates a module.
#[inline]
pub fn read(binary: &Binary) -> Result<(naga::Module, ModuleInfo), Stop> {
    let options = naga::front::spv::Options {
        // A scene keeps Vulkan's coordinates throughout.
        adjust_coordinate_space: false,
        strict_capabilities: true,
        block_ctx_dump_prefix: None,
    };
    let parse =
        |it: &Binary| naga::front::spv::Frontend::new(it.words().iter().copied(), &options).parse();
    // It refuses most debug information, which changes nothing that a module does.
    let module = parse(binary).or_else(|error| {
        match binary.decode().ok().and_then(|it| it.without_debug_info()) {
            Some(plain) => parse(&plain.encode()),
            None => Err(error),
        }
    });
    validated(module.map_err(|error| refusal("reader", &error))?)
}

fn validated(module: naga::Module) -> Result<(naga::Module, ModuleInfo), Stop> {
    let info = (Validator::new(CHECKS, Capabilities::all()).validate(&module))
        .map_err(|error| refusal("validator", error.as_inner()))?;
    Ok((module, info))
}

/// Reads `text`, which is WGSL, or else `shader`'s module; validates it; and writes it.
pub fn translate(shader: &Shader, text: Option<&Text>, to: Language) -> Result<Code, Stop> {
    let read = match text {
        None => read(&shader.binary)?,
        Some(text) => {
            validated(naga::front::wgsl::parse_str(&text.as_str()).map_err(|error| {
                let (message, place) = (error.message(), error.emit_to_string(&text.as_str()));
                Fault::Rejected.because(format!("naga's WGSL reader: {message}\n{place}"))
            })?)?
        }
    };
    write(&read, shader, text, to)
}

/// Writes what was read from `text`, or else from `shader`.
#[inline]
pub fn write(
    (module, info): &(naga::Module, ModuleInfo),
    shader: &Shader,
    text: Option<&Text>,
    to: Language,
) -> Result<Code, Stop> {
    let entry = (stage(shader.stage), text.map_or(&*shader.entry, |text| &text.entry));
    let only = (text.is_some() || to == Language::Glsl).then_some(entry);
    // Only WGSL keeps specialisation constants.
    let (module, info) = match to {
        Language::Wgsl => (Cow::Borrowed(module), Cow::Borrowed(info)),
        _ => specialised(module, info, only)?,
    };
    let source = match to {
        Language::Spv => return write_spirv(&module, &info, &shader.binary).map(Code::Module),
        Language::Wgsl => write_wgsl(&module, &info)?,
        Language::Glsl => {
            write_glsl(&module, &info, entry).map_err(|it| refusal("GLSL writer", &it))?
        }
        Language::Hlsl => write_hlsl(&module, &info).map_err(|it| refusal("HLSL writer", &it))?,
        Language::Msl | Language::Opaque => {
            let options = msl::Options { lang_version: (3, 1), ..Default::default() };
            let written = msl::write_string(&module, &info, &options, &Default::default());
            written.map_err(|error| refusal("MSL writer", &error))?.0
        }
    };
    let entry = to.entry_name(source.as_bytes(), shader.stage);
    let entry = entry.unwrap_or_else(|| shader.entry.clone());
    Ok(Code::Text(Text { language: to, bytes: source.into_bytes(), entry }))
}

/// Reads, validates and writes a module.
#[inline]
pub fn round_trip(binary: &Binary) -> Result<Binary, Stop> {
    let (module, info) = read(binary)?;
    let (module, info) = specialised(&module, &info, None)?;
    write_spirv(&module, &info, binary)
}

/// A module with each specialisation constant at its default, and with `only` one entry point.
fn specialised<'m>(
    module: &'m naga::Module,
    info: &'m ModuleInfo,
    only: Option<(naga::ShaderStage, &str)>,
) -> Result<(Cow<'m, naga::Module>, Cow<'m, ModuleInfo>), Stop> {
    pipeline_constants::process_overrides(module, info, only, &Default::default())
        .map_err(|error| refusal("constant evaluator", &error))
}

/// A module as SPIR-V of the version of `original`.
fn write_spirv(
    module: &naga::Module,
    info: &ModuleInfo,
    original: &Binary,
) -> Result<Binary, Stop> {
    let options = spv::Options {
        lang_version: (1, original.version().map_or(0, |version| version.minor())),
        // The defaults would flip Y and clamp the depth.
        flags: spv::WriterFlags::LABEL_VARYINGS,
        ..spv::Options::default()
    };
    (spv::write_vec(module, info, &options, None).map(Binary::from))
        .map_err(|error| refusal("writer", &error))
}

/// A module as WGSL.
pub fn write_wgsl(module: &naga::Module, info: &ModuleInfo) -> Result<String, Stop> {
    wgsl::write_string(module, info, wgsl::WriterFlags::empty())
        .map_err(|error| refusal("WGSL writer", &error))
}

#[inline]
fn write_glsl(
    module: &naga::Module,
    info: &ModuleInfo,
    (shader_stage, entry): (naga::ShaderStage, &str),
) -> Result<String, glsl::Error> {
    let (version, writer_flags) = (glsl::Version::Desktop(450), glsl::WriterFlags::empty());
    let options = glsl::Options { version, writer_flags, ..Default::default() };
    let only =
        glsl::PipelineOptions { shader_stage, entry_point: entry.to_owned(), multiview: None };
    let mut source = String::new();
    glsl::Writer::new(&mut source, module, info, &options, &only, Default::default())?.write()?;
    Ok(source)
}

#[inline]
fn write_hlsl(module: &naga::Module, info: &ModuleInfo) -> Result<String, hlsl::Error> {
    let options = hlsl::Options {
        shader_model: hlsl::ShaderModel::V6_0,
        // Without a place for push constants the writer panics, as it says that it will.
        immediates_target: Some(hlsl::BindTarget { space: 255, ..Default::default() }),
        ..Default::default()
    };
    let mut source = String::new();
    hlsl::Writer::new(&mut source, &options, &Default::default()).write(module, info, None)?;
    Ok(source)
}

/// The sampler of each image that `shader` samples.
pub fn samplers(shader: &Shader) -> Result<BTreeMap<Slot, Slot>, Stop> {
    let (module, info) = read(&shader.binary)?;
    let slot = |variable| slot(module.global_variables.try_get(variable).ok()?);
    let entries = module.entry_points.iter().enumerate().filter(|(_, it)| it.name == shader.entry);
    let pairs = entries.flat_map(|(at, _)| &info.get_entry_point(at).sampling_set);
    Ok(pairs.filter_map(|pair| slot(pair.image).zip(slot(pair.sampler))).collect())
}

/// The storage buffers that naga lets a shader write, which may be more than its module does.
pub fn writable_buffers(module: &naga::Module) -> Vec<Slot> {
    let is_writable = |it: &&naga::GlobalVariable| matches!(it.space, naga::AddressSpace::Storage { access } if access.contains(naga::StorageAccess::STORE));
    module.global_variables.iter().map(|(_, it)| it).filter(is_writable).filter_map(slot).collect()
}

/// Forbids writing to the storage buffer at `place`, if there is one.
pub fn make_read_only(module: &mut naga::Module, place: Slot) {
    for (_, variable) in
        module.global_variables.iter_mut().filter(|(_, it)| slot(it) == Some(place))
    {
        if let naga::AddressSpace::Storage { access } = &mut variable.space {
            *access = naga::StorageAccess::LOAD;
        }
    }
}

fn slot(variable: &naga::GlobalVariable) -> Option<Slot> {
    variable.binding.map(|it| Slot { set: it.group, binding: it.binding })
}

fn stage(stage: Stage) -> naga::ShaderStage {
    match stage {
        Stage::Vertex => naga::ShaderStage::Vertex,
        Stage::Fragment => naga::ShaderStage::Fragment,
        Stage::Compute => naga::ShaderStage::Compute,
    }
}

/// naga's error as a stop. Its types tell where it names something that it lacks.
fn refusal(part: &str, error: &dyn Error) -> Stop {
    static ADMISSION: LazyLock<Regex> = LazyLock::new(|| {
        isoshade_tools::pattern(
            r#"(?x) "(?:[^"\\]|\\.)*" | (?<variant> Unsupported | NotSupported | NotImplemented
            | Unimplemented | MissingCapabilit | MissingFeatures | MultipleSamplers | UnknownInstruction )"#,
        )
    });
    let variants = format!("{error:?}");
    let is_admission = ADMISSION.captures_iter(&variants).any(|it| it.name("variant").is_some());
    let fault = if is_admission { Fault::Unsupported } else { Fault::Rejected };
    fault.because(format!("naga's {part}: {}\n{error:#?}", causes(error)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_stated_version_is_the_pinned_one() {
        for name in ["naga", "wgpu"] {
            let pin = format!("{name} = {{ version = \"={}\"", super::VERSION);
            assert!(include_str!("../../../../../Cargo.toml").contains(&pin), "{pin}");
        }
    }
}

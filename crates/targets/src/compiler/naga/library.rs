//! The naga that is linked into isoshade.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::error::Error;
use std::sync::LazyLock;

use naga::back::{glsl, hlsl, msl, pipeline_constants, spv, wgsl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use regex::Regex;

use super::checks::{Check, Checks};
use crate::compiler::Code;
use crate::{Fault, Stop};
use isoshade_scene::{Language, Override, Text};
use isoshade_scene::{Shader, Slot, Stage};
use isoshade_spirv::Binary;
use isoshade_tools::causes;

/// The version that Cargo.toml pins, for wgpu too.
pub const VERSION: &str = "31.0.1";

/// Uniformity is a rule of WGSL, which a valid SPIR-V module need not follow.
pub(super) const CHECKS: ValidationFlags =
    ValidationFlags::all().difference(ValidationFlags::CONTROL_FLOW_UNIFORMITY);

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
    validated(module.map_err(|error| refusal("reader", &error))?, CHECKS)
}

/// Reads and validates WGSL.
#[inline]
pub fn read_wgsl(source: &str) -> Result<(naga::Module, ModuleInfo), Stop> {
    let module = naga::front::wgsl::parse_str(source).map_err(|error| {
        let labels = error.labels().map(|it| it.1).chain(error.notes()).filter(|it| !it.is_empty());
        let message =
            Vec::from_iter([error.message()].into_iter().chain(labels.take(1))).join(": ");
        let words = message.to_lowercase().replace(" yet", "");
        let is_admission = ["not implemented", "not supported", "unimplemented"]
            .iter()
            .any(|it| words.contains(it));
        let fault = if is_admission { Fault::Unsupported } else { Fault::Rejected };
        fault.because(format!("naga's WGSL reader: {message}\n{}", error.emit_to_string(source)))
    })?;
    validated(module, ValidationFlags::all())
}

/// Reads and validates GLSL. Its reader knows only some of the built-in functions and qualifiers.
fn read_glsl(source: &str, own: Stage) -> Result<(naga::Module, ModuleInfo), Stop> {
    use naga::front::glsl::{ErrorKind, Frontend};
    let module = Frontend::default().parse(&stage(own).into(), source).map_err(|errors| {
        let first = errors.errors.first().map(|it| &it.kind);
        let is_admission = match first {
            Some(ErrorKind::SemanticError(why)) => why.starts_with("Unknown function"),
            Some(ErrorKind::UnknownVariable(name)) => name == "demote",
            other => matches!(
                other,
                Some(
                    ErrorKind::NotImplemented(_)
                        | ErrorKind::UnknownLayoutQualifier(_)
                        | ErrorKind::UnsupportedMatrixWithTwoRowsInStd140 { .. }
                )
            ),
        };
        let (fault, message) = (
            if is_admission { Fault::Unsupported } else { Fault::Rejected },
            first.map(ToString::to_string),
        );
        fault.because(format!(
            "naga's GLSL reader: {}\n{}",
            message.unwrap_or_default(),
            errors.emit_to_string(source)
        ))
    })?;
    validated(module, CHECKS)
}

fn validated(
    module: naga::Module,
    checks: ValidationFlags,
) -> Result<(naga::Module, ModuleInfo), Stop> {
    let info = (Validator::new(checks, Capabilities::all()).validate(&module))
        .map_err(|error| refusal("validator", error.as_inner()))?;
    Ok((module, info))
}

/// Reads `text`, or else `shader`'s module; validates it; and writes it.
pub(super) fn translate(
    shader: &Shader,
    text: Option<&Text>,
    to: Language,
    checks: &Checks,
) -> Result<Code, Stop> {
    let read = match text {
        Some(it) if it.language == Language::Glsl => read_glsl(&it.as_str(), shader.stage),
        Some(it) => read_wgsl(&it.as_str()),
        None => read(&shader.binary),
    }?;
    match text.and_then(|it| it.error.as_deref()) {
        Some(error) => Err(Fault::Accepted.because(error)),
        None => write(&read, shader, text, to, checks),
    }
}

/// Writes what was read from `text`, or else from `shader`.
#[inline]
pub fn write(
    (module, info): &(naga::Module, ModuleInfo),
    shader: &Shader,
    text: Option<&Text>,
    to: Language,
    checks: &Checks,
) -> Result<Code, Stop> {
    let entry = (stage(shader.stage), text.map_or(&*shader.entry, |text| &text.entry));
    let only = (text.is_some() || to == Language::Glsl).then_some(entry);
    let checks = &checks.for_input(text.is_some());
    let overrides = text.map_or(&[][..], |it| &it.overrides);
    ensure_writable(module, to)?;
    // Only WGSL keeps specialisation constants.
    let (module, info) = match to {
        Language::Wgsl if overrides.is_empty() => (Cow::Borrowed(module), Cow::Borrowed(info)),
        _ => specialised(module, info, only, overrides)?,
    };
    let source = match to {
        Language::Spv => {
            return write_spirv(&module, &info, &shader.binary, checks).map(Code::Module);
        }
        Language::Wgsl => write_wgsl(&module, &info)?,
        Language::Glsl => {
            write_glsl(&module, &info, entry, checks).map_err(|it| refusal("GLSL writer", &it))?
        }
        Language::Hlsl => {
            write_hlsl(&module, &info, checks).map_err(|it| refusal("HLSL writer", &it))?
        }
        Language::Msl | Language::Opaque => {
            let options = msl::Options {
                lang_version: (3, 1),
                bounds_check_policies: checks.bounds(),
                zero_initialize_workgroup_memory: !checks.has(Check::NoZero),
                force_loop_bounding: !checks.has(Check::UnboundedLoops),
                ..Default::default()
            };
            let written = msl::write_string(&module, &info, &options, &Default::default());
            written.map_err(|error| refusal("MSL writer", &error))?.0
        }
    };
    let name = to.entry_name(source.as_bytes(), shader.stage, entry.1);
    Ok(Code::Text(Text::new(to, source.into_bytes(), name.as_deref().unwrap_or(entry.1))))
}

/// A writer of text may do anything with a capability that it does not list.
fn ensure_writable(module: &naga::Module, to: Language) -> Result<(), Stop> {
    let own = match to {
        Language::Spv | Language::Wgsl => return Ok(()),
        Language::Glsl => glsl::supported_capabilities(),
        Language::Hlsl => hlsl::supported_capabilities(),
        Language::Msl | Language::Opaque => msl::supported_capabilities(),
    };
    Validator::new(CHECKS, own).validate(module).map(drop).map_err(|error| Stop {
        fault: Fault::Unsupported,
        ..refusal(&format!("{to} writer"), error.as_inner())
    })
}

/// Reads, validates and writes a module.
#[inline]
pub fn round_trip(binary: &Binary) -> Result<Binary, Stop> {
    let (module, info) = read(binary)?;
    let (module, info) = specialised(&module, &info, None, &[])?;
    write_spirv(&module, &info, binary, &Checks::default())
}

/// A module with each specialisation constant at its default unless it is among `overrides`, and with `only` one entry point.
fn specialised<'m>(
    module: &'m naga::Module,
    info: &'m ModuleInfo,
    only: Option<(naga::ShaderStage, &str)>,
    overrides: &[Override],
) -> Result<(Cow<'m, naga::Module>, Cow<'m, ModuleInfo>), Stop> {
    let constants = overrides.iter().map(|it| (it.key(), it.value)).collect();
    pipeline_constants::process_overrides(module, info, only, &constants)
        .map_err(|error| refusal("constant evaluator", &error))
}

/// A module as SPIR-V of the version of `original`.
fn write_spirv(
    module: &naga::Module,
    info: &ModuleInfo,
    original: &Binary,
    checks: &Checks,
) -> Result<Binary, Stop> {
    let options = spv::Options {
        lang_version: (1, original.version().map_or(0, |version| version.minor())),
        // The defaults would flip Y and clamp the depth.
        flags: spv::WriterFlags::LABEL_VARYINGS,
        bounds_check_policies: checks.bounds(),
        zero_initialize_workgroup_memory: checks.zeroing(),
        force_loop_bounding: !checks.has(Check::UnboundedLoops),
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
    checks: &Checks,
) -> Result<String, glsl::Error> {
    let (version, writer_flags) = (glsl::Version::Desktop(450), glsl::WriterFlags::empty());
    let options = glsl::Options {
        version,
        writer_flags,
        zero_initialize_workgroup_memory: !checks.has(Check::NoZero),
        ..Default::default()
    };
    let only =
        glsl::PipelineOptions { shader_stage, entry_point: entry.to_owned(), multiview: None };
    let mut source = String::new();
    glsl::Writer::new(&mut source, module, info, &options, &only, checks.bounds())?.write()?;
    Ok(source)
}

#[inline]
fn write_hlsl(
    module: &naga::Module,
    info: &ModuleInfo,
    checks: &Checks,
) -> Result<String, hlsl::Error> {
    let options = hlsl::Options {
        shader_model: hlsl::ShaderModel::V6_0,
        zero_initialize_workgroup_memory: !checks.has(Check::NoZero),
        force_loop_bounding: !checks.has(Check::UnboundedLoops),
        // Without a place for push constants the writer panics, as it says that it will.
        immediates_target: Some(hlsl::BindTarget { space: 255, ..Default::default() }),
        // Without these, the number of workgroups is written as the workgroup's id.
        special_constants_binding: counts_workgroups(module)
            .then_some(hlsl::BindTarget { space: 254, ..Default::default() }),
        ..Default::default()
    };
    let mut source = String::new();
    hlsl::Writer::new(&mut source, &options, &Default::default()).write(module, info, None)?;
    Ok(source)
}

fn counts_workgroups(module: &naga::Module) -> bool {
    let is_it = |it: &Option<naga::Binding>| {
        *it == Some(naga::Binding::BuiltIn(naga::BuiltIn::NumWorkGroups))
    };
    let mut inputs = module.entry_points.iter().flat_map(|it| &it.function.arguments);
    inputs.any(|input| match &module.types[input.ty].inner {
        naga::TypeInner::Struct { members, .. } => members.iter().any(|it| is_it(&it.binding)),
        _ => is_it(&input.binding),
    })
}

/// The sampler of each image that `shader` samples.
pub fn samplers(shader: &Shader) -> Result<BTreeMap<Slot, Slot>, Stop> {
    let read =
        shader.source.as_ref().map_or_else(|| read(&shader.binary), |it| read_wgsl(&it.as_str()));
    // Whoever asks is not to blame for what naga refuses.
    let (module, info) =
        read.map_err(|_| Fault::Unsupported.because("samplers that naga cannot list"))?;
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
        _ => naga::ShaderStage::Compute,
    }
}

/// naga's error as a stop. Its types tell where it names something that it lacks.
fn refusal(part: &str, error: &dyn Error) -> Stop {
    static ADMISSION: LazyLock<Regex> = LazyLock::new(|| {
        isoshade_tools::pattern(
            r#"(?x) (?<words> ^Custom\("[^"]*\ not\ supported) | "(?:[^"\\]|\\.)*" | (?<variant> Unsupported | NotSupported | NotImplemented
            | Unimplemented | MissingCapabilit | MissingFeatures | MultipleSamplers | UnknownInstruction )"#,
        )
    });
    let variants = format!("{error:?}");
    let is_admission = ADMISSION
        .captures_iter(&variants)
        .any(|it| it.name("variant").or(it.name("words")).is_some());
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

//! The built-in naga.

use std::error::Error;

use naga::back::spv::{self, WriterFlags};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::spirv::{Binary, Op, Section};
use crate::target::{Fault, Stop};
use crate::tool::causes;

/// The version that Cargo.toml pins, for wgpu too.
pub const VERSION: &str = "31.0.1";

/// Reads and validates a module.
pub fn read(binary: &Binary) -> Result<(naga::Module, ModuleInfo), Stop> {
    let options = naga::front::spv::Options {
        // A scene keeps Vulkan's coordinates throughout.
        adjust_coordinate_space: false,
        strict_capabilities: true,
        block_ctx_dump_prefix: None,
    };
    let module = (naga::front::spv::Frontend::new(binary.words().iter().copied(), &options)
        .parse())
    .map_err(|error| refusal(binary, "reader", &error))?;
    // Uniformity is a rule of WGSL, which a valid SPIR-V module need not follow.
    let flags = ValidationFlags::all() - ValidationFlags::CONTROL_FLOW_UNIFORMITY;
    let info = (Validator::new(flags, Capabilities::all()).validate(&module))
        .map_err(|error| refusal(binary, "validator", error.as_inner()))?;
    Ok((module, info))
}

/// Reads, validates and writes a module.
pub fn round_trip(binary: &Binary) -> Result<Binary, Stop> {
    let (module, info) = read(binary)?;
    let (module, info) = naga::back::pipeline_constants::process_overrides(
        &module,
        &info,
        None,
        &Default::default(),
    )
    .map_err(|error| refusal(binary, "constant evaluator", &error))?;
    let options = spv::Options {
        lang_version: (1, binary.version().map_or(0, |version| version.minor())),
        // The defaults would flip Y and clamp the depth.
        flags: WriterFlags::LABEL_VARYINGS,
        ..spv::Options::default()
    };
    (spv::write_vec(&module, &info, &options, None).map(Binary::from))
        .map_err(|error| refusal(binary, "writer", &error))
}

fn refusal(binary: &Binary, part: &str, error: &dyn Error) -> Stop {
    if let Some(limit) = known_limit(binary) {
        return Fault::Unsupported.because(format!("naga does not take {limit}"));
    }
    let (message, variants) = (causes(error), format!("{error:?}"));
    let admissions = [
        "Unsupported",
        "NotImplemented",
        "Unimplemented",
        "MissingCapabilit",
        "UnknownInstruction",
    ];
    let is_limit = admissions.iter().any(|word| variants.contains(word));
    let fault = if is_limit { Fault::Unsupported } else { Fault::Rejected };
    fault.because(format!("naga's {part}: {message}\n{error:#?}"))
}

/// Something in a module that naga lacks, and refuses as if the module were at fault.
fn known_limit(binary: &Binary) -> Option<&'static str> {
    let module = binary.decode().ok()?;
    let globals = &module.instructions[..module.section_end(Section::Globals)];
    let combined: Vec<_> = module.all(Op::TypeSampledImage).filter_map(|inst| inst.id).collect();
    globals.iter().find_map(|inst| match inst.op {
        Op::TypePointer | Op::TypeArray | Op::TypeRuntimeArray
            if inst.operand_ids().any(|id| combined.contains(&id)) =>
        {
            Some("combined image samplers")
        }
        Op::Line | Op::NoLine | Op::ExtInst => Some("debug information among the types"),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_stated_version_is_the_pinned_one() {
        for name in ["naga", "wgpu"] {
            let pin = format!("{name} = {{ version = \"={}\"", super::VERSION);
            assert!(include_str!("../../../Cargo.toml").contains(&pin), "{pin}");
        }
    }
}

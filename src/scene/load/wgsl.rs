//! WGSL, through naga.

use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::{Place, Problem};
use crate::spirv::Binary;

/// One module for each entry point.
pub fn compile(source: &str) -> Result<Vec<Binary>, Problem> {
    // naga is built with its assertions on, and is not free of faults.
    std::panic::catch_unwind(|| translate(source))
        .unwrap_or_else(|_| Err(Problem::Unsupported("WGSL on which naga panics".to_owned())))
}

fn translate(source: &str) -> Result<Vec<Binary>, Problem> {
    let invalid = |at: Option<naga::SourceLocation>, cause: String| {
        let place = |at: naga::SourceLocation| {
            Place::Line(at.line_number as usize, Some(at.line_position as usize))
        };
        Problem::Invalid { place: at.map_or(Place::Whole, place), cause }
    };
    let module = naga::front::wgsl::parse_str(source)
        .map_err(|error| invalid(error.location(source), error.message().to_owned()))?;
    let info = (Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module))
        .map_err(|error| invalid(error.location(source), crate::tool::causes(&error)))?;
    let options = spv::Options {
        lang_version: (1, 3),
        // Positions are left as they are: a scene has Vulkan's coordinates.
        flags: spv::WriterFlags::DEBUG,
        // WGSL has no undefined behaviour, and neither should its translation.
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            buffer: BoundsCheckPolicy::Restrict,
            image_load: BoundsCheckPolicy::Restrict,
            binding_array: BoundsCheckPolicy::Unchecked,
        },
        force_loop_bounding: false,
        ..spv::Options::default()
    };
    let unsupported = |error: &dyn std::error::Error| {
        Problem::Unsupported(format!(
            "WGSL that naga cannot translate: {}",
            crate::tool::causes(error)
        ))
    };
    let translate_entry = |entry: &naga::EntryPoint| {
        let (stage, name, defaults) = (entry.stage, entry.name.as_str(), Default::default());
        let (module, info) = naga::back::pipeline_constants::process_overrides(
            &module,
            &info,
            Some((stage, name)),
            &defaults,
        )
        .map_err(|error| unsupported(&error))?;
        let only = spv::PipelineOptions { shader_stage: stage, entry_point: name.to_owned() };
        let words = spv::write_vec(&module, &info, &options, Some(&only));
        words.map(Binary::from).map_err(|error| unsupported(&error))
    };
    module.entry_points.iter().map(translate_entry).collect()
}

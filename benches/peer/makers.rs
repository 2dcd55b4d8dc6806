//! The makers of variants, each with its default settings.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Duration;

use isoshade::internals::{
    Avoid, Binary, Choices, Input, Limits, Loaded, Prepared, RunError, Scene, Settings, run_within,
    synthesise,
};

use crate::Trouble;
use crate::field::{Field, Reference};

/// spirv-fuzz is given up on after this long with one variant.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Maker {
    SpirvFuzz,
    Isoshade,
    /// One reference in four is synthesised, as in a campaign.
    #[value(name = "isoshade-with-synthesis")]
    Synthesising,
}

pub struct Made {
    pub scene: Scene,
    pub transformations: usize,
}

impl Maker {
    pub const ALL: [Self; 3] = [Self::SpirvFuzz, Self::Isoshade, Self::Synthesising];

    pub fn name(self) -> &'static str {
        match self {
            Self::SpirvFuzz => "spirv-fuzz",
            Self::Isoshade => "isoshade",
            Self::Synthesising => "isoshade-with-synthesis",
        }
    }

    /// A variant, unless the maker fails. Half keep to what the maker knows WGSL compilers to take.
    pub fn make(self, field: &Field, choices: &mut Choices) -> Result<Option<Made>, Trouble> {
        let reference = &field.references[choices.below(field.references.len())];
        let is_for_wgsl = choices.chance(1, 2);
        Ok(match self {
            Self::SpirvFuzz => spirv_fuzz(field, reference, is_for_wgsl, choices)?,
            Self::Synthesising if choices.chance(1, 4) => {
                let input = Input::Bare(synthesise(&BTreeMap::new(), choices).0);
                let prepared = Prepared::new(&Loaded { name: String::new(), input })?;
                isoshade(&prepared, is_for_wgsl, choices)
            }
            _ => isoshade(&reference.prepared, is_for_wgsl, choices),
        })
    }
}

fn isoshade(prepared: &Prepared, is_for_wgsl: bool, choices: &mut Choices) -> Option<Made> {
    let avoid = if is_for_wgsl { isoshade::internals::avoided_by_naga() } else { Avoid::default() };
    let settings = Settings { avoid, ..Settings::default() }.sized(choices);
    let (id, variant) = prepared.variant(&settings, choices)?;
    let scene = prepared.case.scene.with_binary(id, variant.module.encode());
    Some(Made { scene, transformations: variant.transformations.len() })
}

fn spirv_fuzz(
    field: &Field,
    reference: &Reference,
    is_for_wgsl: bool,
    choices: &mut Choices,
) -> Result<Option<Made>, Trouble> {
    let (id, input) = &reference.modules[choices.below(reference.modules.len())];
    let output = field.scratch.path().join("variant.spv");
    let mut command = Command::new(&field.spirv_fuzz);
    command.arg(input).arg("-o").arg(&output).args([
        format!("--donors={}", field.donors.display()),
        format!("--seed={}", choices.below(1 << 31)),
        format!("--fuzzing-target={}", if is_for_wgsl { "wgsl" } else { "spir-v" }),
    ]);
    match run_within(command, Vec::new(), Limits { time: PATIENCE, ..Limits::default() }) {
        Ok(finished) if finished.status.success() => {}
        Err(RunError::Io(error)) => {
            return Err(format!("cannot run {}: {error}", field.spirv_fuzz.display()).into());
        }
        _ => return Ok(None),
    }
    let recipe = std::fs::read(output.with_extension("transformations_json"))?;
    let recipe: serde_json::Value = serde_json::from_slice(&recipe)?;
    let binary = Binary::from_bytes(&std::fs::read(&output)?)?;
    Ok(Some(Made {
        scene: reference.prepared.case.scene.with_binary(*id, binary),
        transformations: recipe["transformation"].as_array().map_or(0, Vec::len),
    }))
}

//! `report.json`.

use serde_json::json;

use super::Finding;
use crate::tool::Program;

/// The version of the format. Keys may be added without a new one.
const FORMAT_VERSION: u32 = 1;

pub fn report(finding: &Finding) -> String {
    let Finding { assessment, setup, limits, recipe, .. } = finding;
    let [reference, variant] = finding
        .binaries()
        .map(|binary| binary.decode().ok().map(|module| module.instructions.len()));
    let kinds: Vec<_> = recipe.transformations.iter().map(|it| it.kind().name()).collect();
    let mut versions = setup.versions.clone();
    versions.insert("isoshade".to_owned(), env!("CARGO_PKG_VERSION").to_owned());
    let validator = Program::SpirvVal.version().ok();
    versions
        .extend(validator.clone().map(|version| (Program::SpirvVal.name().to_owned(), version)));
    let report = json!({
        "format_version": FORMAT_VERSION,
        "verdict": assessment.verdict,
        "signature": finding.signature.to_string(),
        "detail": assessment.detail,
        "target": setup.target.to_string(),
        "compiler": setup.target.compiler().map(ToString::to_string),
        "blame": assessment.blame.as_ref().map(|blame| &blame.name),
        "transformations": kinds,
        "instructions": { "reference": reference, "variant": variant, "minimal": null },
        "versions": versions,
        "environment": setup.environment,
        "limits": { "seconds": limits.time.as_secs_f64(), "bytes": limits.memory },
        "judged": finding.variant.standard.is_ok(),
        "cut_short": finding.is_cut_short,
        "validated": validator.is_some(),
        "reference": finding.origin,
        // As text, since not every reader of JSON keeps 64 bits.
        "seed": finding.seed.to_string(),
        "test": finding.test,
        "duplicates": 0,
    });
    format!("{report:#}\n")
}

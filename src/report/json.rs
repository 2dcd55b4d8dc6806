//! `report.json`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Report, instructions, markdown, size};
use crate::investigate::{Failure, Finding};
use crate::store::{Files, REPORT_JSON, REPORT_VERSION};
use isoshade_scene::Shader;
use isoshade_targets::Setup;
use isoshade_tools::Program;

/// `reproduction` has the paragraphs of the README's section.
pub fn report(report: &Report, reproduction: &[String]) -> Value {
    let Report { finding, limits, recipe, .. } = report;
    let Finding { signature, failure, .. } = finding;
    let Failure { setup, assessment, case, .. } = failure;
    let [reference, variant, minimal] = report.shaders().map(|it| instructions(&it.binary));
    let kinds: Vec<_> = recipe.transformations.iter().map(|it| it.kind().name()).collect();
    let baseline = |it: &Setup| json!({ "target": it.target.to_string(), "verdict": "pass" });
    let commands = Vec::from_iter(reproduction.iter().filter_map(|it| markdown::contents(it)));
    let mut json = json!({
        "verdict": failure.verdict(),
        "failure": assessment.verdict,
        "signature": signature,
        "cause": finding.cause,
        "forms": [],
        "related": [],
        "weak": signature.is_weak(),
        "detail": assessment.detail,
        "rate": failure.rate(),
        "target": setup.target.to_string(),
        "compiler": setup.target.anchored().compiler().map(ToString::to_string),
        "blame": assessment.blame.as_ref().map(|blame| &blame.name),
        "passes": failure.passes,
        "others": finding.others,
        "baseline": report.baseline.map(baseline),
        "transformations": kinds,
        "language": setup.target.language,
        "lines": report.minimal().source.as_ref().map(|_| lines(report.shaders())),
        "instructions": { "reference": reference, "variant": variant, "minimal": minimal },
        "versions": versions(setup.versions.clone()),
        "environment": setup.environment,
        "settings": setup.settings,
        "config": setup.config.as_ref().map(|it| it.display().to_string()),
        "validation_layer": setup.validation_layer,
        "lowered": report.lowered(),
        "limits": { "seconds": limits.time.as_secs_f64(), "bytes": limits.memory },
        "judged": case.standard.is_ok(),
        "cut_short": finding.is_cut_short,
        "validated": Program::SpirvVal.command().is_ok(),
        "reference": report.origin,
        // As text, since not every reader of JSON keeps 64 bits.
        "seed": report.test.map(|it| it.seed.to_string()),
        "test": report.test.map(|it| it.index),
        "duplicates": 0,
    });
    json["title"] = report.title().into();
    json["explanation"] = report.explanation().into();
    json["commands"] = json!(commands);
    json["wrong_values"] = json!(report.wrong_values());
    json["written"] = (report.minimal().source.is_some() || finding.written.is_some()).into();
    json["minimal_is_witness"] = finding.is_witness.into();
    json["described"] = json!(finding.described);
    json
}

/// The number of lines in the source of the reference, of the variant and of the smallest case.
pub fn lines(shaders: [&Shader; 3]) -> Value {
    let [reference, variant, minimal] = shaders.map(|it| size(it).0);
    json!({ "reference": reference, "variant": variant, "minimal": minimal })
}

/// `versions`, with those of isoshade and of the validator.
pub fn versions(mut versions: BTreeMap<String, String>) -> BTreeMap<String, String> {
    versions.insert("isoshade".to_owned(), env!("CARGO_PKG_VERSION").to_owned());
    let validator = Program::SpirvVal;
    versions.extend(validator.version().map(|version| (validator.name().to_owned(), version)));
    versions
}

/// Adds `report` to the other `files`, which it lists. It comes last, so that it is written last.
pub fn add_to(files: &mut Files, mut report: Value) {
    report["format_version"] = REPORT_VERSION.into();
    report["files"] = files.iter().map(|(name, _)| name.as_str()).collect();
    files.push((REPORT_JSON.to_owned(), format!("{report:#}\n").into()));
}

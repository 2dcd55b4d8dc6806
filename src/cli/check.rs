//! `isoshade check`.

use std::path::PathBuf;

use serde_json::json;

use super::status::{Error, Status};
use super::{Output, inputs};
use crate::campaign::Prepared;
use crate::interp::Refusal;
use crate::scene::load::{LoadError, Problem};
use crate::tool::Program;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Shaders, Amber scripts, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments, output: Output) -> Result<Status, Error> {
    let mut status = Status::Fine;
    for input in inputs::all(&arguments.paths) {
        let prepared =
            input.and_then(|it| Prepared::new(&it).map_err(|what| inputs::unsupported(&it, what)));
        status = status.max(match prepared {
            Ok(prepared) => describe(&prepared, output)?,
            Err(error) => unusable(&error, output)?,
        });
    }
    Ok(status)
}

fn unusable(error: &LoadError, output: Output) -> Result<Status, Error> {
    let (file, detail) = (&error.file, error.problem.to_string());
    let (status, valid) = match error.problem {
        Problem::Invalid { .. } => (Status::BadInput, Some(false)),
        Problem::Unsupported(_) => (Status::Failed, None),
        Problem::Environment(_) => (Status::Environment, None),
    };
    let json = json!({ "file": file, "fitness": "unusable", "valid": valid, "detail": detail });
    output.result(&format!("{file}: unusable: {detail}"), &json)?;
    Ok(status)
}

fn describe(prepared: &Prepared, output: Output) -> Result<Status, Error> {
    let file = &prepared.name;
    let valid = Program::SpirvVal.command().is_ok().then_some(true);
    let mut notes = vec![
        if valid.is_some() { "valid" } else { "not validated, for want of spirv-val" }.to_owned(),
    ];
    let mut json = json!({ "file": file, "valid": valid, "undefined": null });
    let fitness = match &prepared.case.standard {
        Ok(judgement) => {
            let (share, blocks) = (judgement.constrained(), judgement.blocks());
            notes.push("no undefined behaviour".to_owned());
            notes.push(match (100 * share.constrained).checked_div(share.written) {
                Some(percent) => {
                    format!("{percent}% of {} written components constrained", share.written)
                }
                None => "writes nothing".to_owned(),
            });
            notes.push(format!("{} of {} blocks executed", blocks.executed, blocks.total));
            json["components"] =
                json!({ "written": share.written, "constrained": share.constrained });
            json["blocks"] = json!({ "total": blocks.total, "executed": blocks.executed });
            "judged"
        }
        Err(Refusal::Undefined(how)) => {
            notes.push(format!("undefined behaviour: {how}"));
            json["undefined"] = how.to_string().into();
            "crash-only"
        }
        Err(refusal) => {
            notes.push(refusal.to_string());
            if prepared.case.needs_baseline() { "compared" } else { "crash-only" }
        }
    };
    notes.extend(prepared.untransformable().map(str::to_owned));
    let fitness = if prepared.untransformable().is_some() { "run-only" } else { fitness };
    let detail = notes.join("; ");
    let text = format!("{file}: {fitness}: {detail}");
    (json["fitness"], json["detail"]) = (fitness.into(), detail.into());
    output.result(&text, &json).map(|()| Status::failed_if(fitness != "judged"))
}

//! Results on standard output, for people or as JSON Lines.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::config;
use super::status::{Error, Status};
use crate::oracle::{Assessment, Signature, Verdict};
use isoshade_scene::{Outputs, Resource, Scene};
use isoshade_targets::{Target, Unavailable};

/// The most values of a buffer that a summary shows.
const SHOWN_VALUES: usize = 8;

/// Where results go.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints one result.
    pub fn result(self, text: &str, json: &Value) -> Result<(), Error> {
        let line = if self.json { json.to_string() } else { isoshade_tools::printable(text) };
        match writeln!(io::stdout(), "{line}") {
            // A reader that has seen enough does not change the verdicts.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Unavailable(format!("cannot write the results: {error}")).into())
            }
            _ => Ok(()),
        }
    }

    /// Prints the verdict on a file. That of a pass tells what the scene has output.
    pub fn verdict(
        self,
        file: &str,
        target: &Target,
        scene: Option<&Scene>,
        assessment: &Assessment,
    ) -> Result<Status, Error> {
        let Assessment { verdict, blame, outputs, .. } = assessment;
        let mut detail = assessment.detail.clone();
        if let (Verdict::Pass, Some(scene), Some(outputs)) = (verdict, scene, outputs) {
            let parts = [summary(scene, outputs), detail].into_iter().filter(|it| !it.is_empty());
            detail = parts.collect::<Vec<_>>().join("; ");
        }
        let blame = blame.as_ref().filter(|_| verdict.is_failure()).map(|blame| &blame.name);
        let mut text = format!("{file} on {target}: {verdict}");
        let is_plain = target.steps.is_empty() && assessment.phase().is_some();
        text.extend(blame.filter(|_| !is_plain).map(|name| format!(" in {name}")));
        text.extend((!detail.is_empty()).then(|| format!(": {detail}")));
        let known = verdict
            .is_failure()
            .then(|| config().known.matching(&Signature::of(assessment)))
            .flatten();
        text.extend(known.map(|it| format!(" (known: {})", it.link().unwrap_or("no link"))));
        let target = target.to_string();
        let json = json!({ "file": file, "target": target, "verdict": verdict, "detail": detail, "blame": blame, "known": known.is_some() });
        self.result(&text, &json)
            .map(|()| Status::failed_if(verdict.is_failure() && known.is_none()))
    }
}

fn summary(scene: &Scene, outputs: &Outputs) -> String {
    let each = outputs
        .iter()
        .map(|(&id, data)| format!("{} {}", scene[id].name, contents(&scene[id], data)));
    each.collect::<Vec<_>>().join("; ")
}

fn contents(resource: &Resource, data: &[u8]) -> String {
    let format = resource.format;
    let listed = |values: Vec<f64>| {
        let each = values
            .into_iter()
            .map(|it| if it.fract() == 0.0 { it.to_string() } else { (it as f32).to_string() });
        each.collect::<Vec<_>>().join(", ")
    };
    let mut elements: Vec<&[u8]> = data.chunks_exact(format.bytes()).collect();
    if resource.image().is_none() {
        let mut values = elements.into_iter().flat_map(|it| format.read(it));
        let first = listed(values.by_ref().take(SHOWN_VALUES).collect());
        return format!("holds {first}{}", if values.next().is_some() { ", ..." } else { "" });
    }
    elements.sort_unstable();
    elements.dedup();
    match elements[..] {
        [only] => format!("is solid ({})", listed(format.read(only).collect())),
        _ => format!("has {} colours", elements.len()),
    }
}

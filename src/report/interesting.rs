//! The report on a case that the user's own command finds interesting. It has no target.

use serde_json::json;

use super::markdown::{block, code};
use super::{instructions, json, shader, size, survivor};
use crate::store::Files;
use isoshade_judge::Case;
use isoshade_scene::{Scene, amber};
use isoshade_tools::CommandLine;

/// A reduction under the user's command.
pub struct Reduction<'r> {
    /// The command.
    pub command: &'r CommandLine,
    /// The name of the input.
    pub origin: &'r str,
    /// The input.
    pub start: &'r Scene,
    /// The smallest case that is interesting.
    pub best: &'r Case,
    /// The file of the report that is in the form that the command takes.
    pub file: &'r str,
    /// What the command has printed on it.
    pub log: &'r str,
    /// Whether the reduction was stopped.
    pub is_cut_short: bool,
}

/// The files of its report.
pub fn files(reduction: &Reduction) -> Files {
    let &Reduction { command, origin, start, best, file, log, is_cut_short } = reduction;
    let minimal = &best.scene[survivor(&best.scene, "")];
    let reference = &start[survivor(start, &minimal.name)];
    let [(before, unit), (after, _)] = [reference, minimal].map(size);
    let [first, last] = [reference, minimal].map(|it| instructions(&it.binary).unwrap_or(0));
    let mut files = [shader("reference", reference), shader("minimal", minimal)].concat();
    files.extend(amber::write(&best.scene, "").map(|it| ("test.amber".to_owned(), it.into())));
    files.extend((!log.is_empty()).then(|| ("log.txt".to_owned(), log.into())));
    let meaning = match &best.standard {
        Ok(_) => "isoshade's interpreter finds no undefined behaviour in it.".to_owned(),
        Err(why) => {
            format!("isoshade's interpreter does not vouch for it: {}.", code(&why.to_string()))
        }
    };
    let stopped = if is_cut_short { " The reduction was stopped before its end." } else { "" };
    let readme = [
        format!("# {} reduced from {before} {unit} to {after}", code(origin)),
        format!("{meaning}{stopped} In this folder, this command exits with 0:"),
        block("sh", &isoshade_tools::quote(command.anchored().command(&[]).arg(file))),
    ];
    files.push(("README.md".to_owned(), (readme.join("\n\n") + "\n").into()));
    let report = json!({
        "interesting": command.to_string(),
        "verdict": null,
        "signature": null,
        "target": null,
        "blame": null,
        "transformations": [],
        "language": best.scene.language(),
        "lines": minimal.source.as_ref().map(|_| json::lines([reference, reference, minimal])),
        "instructions": { "reference": first, "variant": first, "minimal": last },
        "versions": json::versions(Default::default()),
        "judged": best.standard.is_ok(),
        "cut_short": is_cut_short,
        "reference": origin,
        "duplicates": 0,
    });
    json::add_to(&mut files, report);
    files
}

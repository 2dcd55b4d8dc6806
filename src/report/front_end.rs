//! The report on a front end that has failed on a user's file. It has no scene.

use isoshade_reducer::Reduced;
use isoshade_scene::load::FrontEndFailure;
use serde_json::json;

use super::markdown::{block, code, prose};
use super::{json, portable, readme, wording};
use crate::investigate::Cause;
use crate::logs::Signature;
use crate::oracle::Assessment;
use crate::store::Files;

/// The signature of the failure on `file`, and the files of its report.
pub fn files(
    file: &str,
    first: &FrontEndFailure,
    reduced: Option<&Reduced<FrontEndFailure>>,
) -> (Signature, Files) {
    let failure = reduced.map_or(first, |it| &it.best);
    let [before, after] = [first, failure].map(|it| super::lines(&it.input.1));
    let FrontEndFailure { name, version, message, log, command, input: (input, text), .. } =
        failure;
    let assessment = Assessment::from(failure);
    let signature = Signature::placed(&assessment);
    let versions = json::versions(version.iter().map(|it| (name.clone(), it.clone())).collect());
    let title = wording::title(&signature, None, assessment.verdict);
    let mut paragraphs = vec![format!("# {}", prose(&title)), block("text", message)];
    if failure.input == first.input {
        paragraphs.push(format!("{} is {}, which is not reduced.", code(input), code(file)));
    } else {
        paragraphs.push(format!(
            "{} is what is left of the {before} lines of {}:",
            code(input),
            code(file)
        ));
        paragraphs.push(block(
            input.rsplit('.').next().unwrap_or_default(),
            &readme::excerpt(text.trim(), input),
        ));
    }
    paragraphs
        .extend(command.iter().flat_map(|it| ["In this folder:".to_owned(), block("sh", it)]));
    paragraphs.extend(portable::advice(&paragraphs));
    let listed = versions.iter().map(|(name, it)| format!("- {}: {}", code(name), code(it)));
    paragraphs.extend(["## Versions".to_owned(), Vec::from_iter(listed).join("\n")]);
    let readme = paragraphs.join("\n\n") + "\n";
    let texts = [(&**input, text), ("log.txt", log), ("README.md", &readme)];
    let mut files = Files::from(texts.map(|(name, text)| (name.to_owned(), text.clone().into())));
    let report = json!({
        "verdict": assessment.verdict,
        "failure": assessment.verdict,
        "signature": signature,
        "cause": Cause::bare(signature.clone()),
        "title": title,
        "commands": Vec::from_iter(command),
        "written": true,
        "weak": signature.is_weak(),
        "detail": message,
        "target": name,
        "front_end": input,
        "blame": name,
        "transformations": [],
        "versions": versions,
        "judged": false,
        "lines": { "reference": before, "variant": before, "minimal": after },
        "cut_short": reduced.is_some_and(|it| !it.is_finished),
        "reference": file,
        "duplicates": 0,
    });
    json::add_to(&mut files, report);
    portable::make(&mut files);
    (signature, files)
}

//! What the pages show of one report.

use std::fs;
use std::path::Path;

use minijinja::value::Serde;
use minijinja::{Value, context};
use serde::Serialize;

use super::listing::{Listing, Syntax};
use super::{date, entries, name_of, start_of};
use crate::oracle::Verdict;
use crate::report::overview::{Entry, Status};
use crate::report::wording::meaning;
use crate::store::StoredReport;
use isoshade_spirv::Binary;

/// The most bytes of one file that are read.
const MAX_BYTES: u64 = 1 << 20;

/// A report, as the index lists it.
#[derive(Debug, Serialize)]
pub struct Row {
    /// The name of its page's file.
    pub page: String,
    /// Its folder is `group/id`.
    group: String,
    id: String,
    title: String,
    signature: String,
    verdict: Verdict,
    /// Further words by which it is found.
    synonyms: &'static str,
    blame: String,
    detail: String,
    target: String,
    findings: u64,
    /// The size of the smallest module that fails.
    instructions: Option<u64>,
    status: Status,
    found: Option<String>,
    is_weak: bool,
    is_written: bool,
    is_cut_short: bool,
    known: Option<Tracker>,
}

/// Where a known bug is filed.
#[derive(Debug, Serialize)]
pub struct Tracker {
    link: String,
    /// Any other link is only shown, since one such as `javascript:` would run.
    is_web_address: bool,
}

/// The row of a report, and what else its page shows.
pub fn read(entry: &Entry) -> (Row, Value) {
    let Entry { folder, report, .. } = entry;
    let StoredReport { signature, json, .. } = report;
    let group = folder.parent().map(name_of).unwrap_or_default();
    let (id, sizes) = (name_of(folder), &json["instructions"]);
    let row = Row {
        page: if group == "reports" { format!("{id}.html") } else { format!("{group}.{id}.html") },
        group,
        id,
        title: entry.title.clone(),
        signature: signature.to_string(),
        verdict: signature.verdict(),
        synonyms: meaning(report.failure).1,
        blame: signature.blame().unwrap_or_default().to_owned(),
        detail: report.detail.clone(),
        target: report.target.clone(),
        findings: report.duplicates.saturating_add(1),
        instructions: sizes["minimal"].as_u64().or(sizes["variant"].as_u64()),
        status: entry.status,
        found: entry.found.map(date),
        is_weak: signature.is_weak(),
        is_written: entry.is_written,
        is_cut_short: report.cut_short,
        known: entry.known.as_ref().map(|bug| {
            let link = bug.link().unwrap_or_default().to_owned();
            let is_web_address = link.starts_with("https://") || link.starts_with("http://");
            Tracker { link, is_web_address }
        }),
    };
    let files: Vec<String> = entries(folder).iter().map(|path| name_of(path)).collect();
    let listing = |name: &str, syntax| {
        start_of(&folder.join(name), MAX_BYTES).map(|text| Listing::new(name, &text, syntax))
    };
    let named = |start: &str| {
        let names = files.iter().filter(|it| it.starts_with(start) && !it.ends_with(".spv"));
        names.filter_map(|name| listing(name, Syntax::Shader)).collect::<Vec<_>>()
    };
    let mut shaders = named("minimal.");
    let is_minimal = !shaders.is_empty();
    if !is_minimal {
        shaders = named("variant.");
    }
    // What the compiler was given comes first. Beside a module, text is shown only if it fails too.
    let has_module = shaders.iter().any(|it| it.name.ends_with(".spvasm"));
    shaders.retain(|it| it.name.ends_with(".spvasm") || !has_module || entry.is_written);
    shaders.sort_by_key(|it| (!it.name.ends_with(".spvasm"), it.name.ends_with(".wgsl")));
    shaders.extend(named("written."));
    let path = std::path::absolute(folder).unwrap_or(folder.clone()).display().to_string();
    let details = context!(
        report => Serde(json),
        quoted_path => shell_words::quote(&path),
        path => &path,
        diff => Serde((!report.cut_short && json["minimal_is_witness"] != true).then(|| diff(folder)).flatten()),
        shaders => Serde(shaders),
        is_minimal,
        inputs => Serde(if json["language"] == "wgsl" { Vec::new() } else { named("input.") }),
        log => Serde(listing("log.txt", Syntax::Plain)),
        files,
    );
    (row, details)
}

/// How the variant differs from the reference, if it does.
fn diff(folder: &Path) -> Option<Listing> {
    let read = |name| fs::read(folder.join(name)).ok();
    let (name, diff) = match read("reference.wgsl").zip(read("variant.wgsl")) {
        Some((old, new)) => {
            let [old, new] = [old, new].map(|it| String::from_utf8_lossy(&it).into_owned());
            ("variant.wgsl", crate::report::readme::text_diff(&old, &new, ["reference", "variant"]))
        }
        None => {
            let module = |name| Binary::from_bytes(&read(name)?).ok()?.decode().ok();
            let (reference, variant) = (module("reference.spv")?, module("variant.spv")?);
            ("variant.spvasm", isoshade_spirv::diff(&reference, &variant, ["reference", "variant"]))
        }
    };
    Some(Listing::new(name, &diff[diff.find("@@")?..], Syntax::Diff))
}

//! A campaign's pages: `index.html`, and one in `pages/` for each report. They need no server and
//! no network, and show only what is on disk.

mod bucket;
mod chart;
mod listing;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use self::bucket::Row;
use super::overview::{Entry, Overview};
use super::{markdown, wording};
use crate::store::{Store, write_file};
use isoshade_scene::load;
use isoshade_tools::Unavailable;
use isoshade_tools::hashes;

/// The folder of all but the index.
const PAGES: &str = "pages";

/// The most remarks on references that the index lists.
const MAX_REMARKS: usize = 1000;

/// Near the top of every page, so that no file of the user's is taken for one.
const MARK: &str = r#"<meta name="generator" content="isoshade">"#;

/// The style sheet and the script: each name, its text, and the hash of the version that has no mark.
const ASSETS: [(&str, &str, &str); 2] = [
    ("site.css", include_str!("site.css"), "4ea062dc8cc38484105b"),
    ("site.js", include_str!("site.js"), "28968d13c711a74bb08a"),
];

/// Writes the pages anew, and gives the path of the index.
pub fn write(store: &Store, overview: &Overview) -> Result<PathBuf, Unavailable> {
    let (index, pages) = (store.root().join("index.html"), store.root().join(PAGES));
    check(&index)?;
    for (name, _, unmarked) in ASSETS {
        let path = pages.join(name);
        if !(path.is_file() && load::read(&path).is_ok_and(|it| hashes::hash(&it) == unmarked)) {
            check(&path)?;
        }
    }
    let templates = templates();
    let campaign = std::path::absolute(store.root())?;
    let campaign = campaign.file_name().unwrap_or_default().to_string_lossy();
    let mut written = BTreeSet::new();
    let damage = |folder: &Path, why: &str| context!(name => name_of(folder), why);
    let mut damaged =
        Vec::from_iter(overview.damaged.iter().map(|(folder, why)| damage(folder, why)));
    let mut rows_of = |entries: &[Entry]| -> Result<Vec<Row>, Unavailable> {
        let mut rows = Vec::new();
        for entry in entries {
            let (row, details) = bucket::read(entry);
            let values = context!(campaign => &*campaign, row => Serde(&row), ..details);
            match render(&templates, "bucket.html", values) {
                Ok(html) => {
                    check(&pages.join(&row.page))?;
                    write_file(&pages.join(&row.page), html.as_bytes())?;
                    written.insert(pages.join(&row.page));
                    rows.push(row);
                }
                Err(why) => damaged.push(damage(&entry.folder, &why)),
            }
        }
        Ok(rows)
    };
    let (buckets, unconfirmed) = (rows_of(&overview.buckets)?, rows_of(&overview.unconfirmed)?);
    let mut remarks = Vec::from_iter(&overview.remarks);
    remarks.sort_by_key(|(_, it)| it.kind);
    let verdicts = overview.targets.iter().flat_map(|it| it.verdicts.keys().copied());
    let verdicts = verdicts.chain(overview.buckets.iter().map(|it| it.report.signature.verdict()));
    let values = context!(
        campaign => &*campaign,
        buckets => Serde(&buckets),
        unconfirmed => Serde(&unconfirmed),
        damaged,
        charts => Serde(chart::all(&overview.history)),
        duration => chart::duration(&overview.history),
        last_run => overview.last_run.map(date),
        waiting => overview.total.waiting,
        seeds => Vec::from_iter(overview.seeds.iter().map(u64::to_string)),
        targets => Serde(&overview.targets),
        verdicts => Serde(BTreeSet::from_iter(verdicts)),
        remarks => Serde(&remarks[..remarks.len().min(MAX_REMARKS)]),
        more_remarks => remarks.len().saturating_sub(MAX_REMARKS),
        unreached => Serde(&overview.unreached),
    );
    for (name, text, _) in ASSETS {
        write_file(&pages.join(name), format!("/* {MARK} */\n{text}").as_bytes())?;
    }
    // A user's copy of a page has the mark too, but the last index had no link to it.
    let last_index = start_of(&index, u64::MAX).unwrap_or_default();
    let was_linked = |page: &Path| {
        last_index.contains(&format!("<a href=\"{PAGES}/{}\"", segment(&name_of(page))))
    };
    let is_stale = |page: &PathBuf| !written.contains(page) && was_linked(page) && is_ours(page);
    entries(&pages).into_iter().filter(is_stale).try_for_each(fs::remove_file)?;
    write_file(&index, render(&templates, "index.html", values).map_err(Unavailable)?.as_bytes())?;
    Ok(index)
}

/// Fails if writing `page` would replace a file of the user's.
fn check(page: &Path) -> Result<(), Unavailable> {
    if page.symlink_metadata().is_err() || is_ours(page) {
        return Ok(());
    }
    Err(Unavailable(format!(
        "cannot write {}: isoshade did not write what is there",
        page.display()
    )))
}

/// A time to the minute, as in `2026-01-31 23:59 UTC`.
fn date(time: SystemTime) -> String {
    let latest = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(u32::MAX.into());
    let text = humantime::format_rfc3339_seconds(time.min(latest)).to_string();
    format!("{} {} UTC", &text[..10], &text[11..16])
}

/// `name` as one segment of an address.
fn segment(name: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(name, RESERVED).to_string()
}

/// The names' ending turns escaping on.
fn templates() -> Environment<'static> {
    let mut all = Environment::new();
    // A report need not have every key.
    all.set_undefined_behavior(UndefinedBehavior::Chainable);
    all.add_global("mark", Value::from_safe_string(MARK.to_owned()));
    all.add_filter("segment", segment);
    all.add_filter("counted", |count: u64, noun: &str| isoshade_tools::counted(count, noun));
    all.add_filter("spans", |text: &str| Value::from(Serde(markdown::spans(text))));
    all.add_filter("meaning", |verdict: &str| {
        serde_json::from_value(verdict.into()).map_or("", |it| wording::meaning(it).0)
    });
    for (name, source) in [
        ("base.html", include_str!("base.html")),
        ("parts.html", include_str!("parts.html")),
        ("index.html", include_str!("index.html")),
        ("bucket.html", include_str!("bucket.html")),
    ] {
        all.add_template(name, source).expect("the template is fixed");
    }
    all
}

fn render(templates: &Environment, name: &str, values: Value) -> Result<String, String> {
    let html = templates.get_template(name).and_then(|template| template.render(values));
    html.map(|html| isoshade_tools::printable(&html.replace("\r\n", "\n")) + "\n")
        .map_err(|it| it.to_string())
}

/// What is in a folder, by name.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect::<BTreeSet<_>>().into_iter().collect()
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// At most `limit` bytes of a file, as text.
fn start_of(path: &Path, limit: u64) -> Option<String> {
    let bytes = path.is_file().then(|| load::read_start(path, limit))?.ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn is_ours(page: &Path) -> bool {
    start_of(page, 256).is_some_and(|start| start.contains(MARK))
}

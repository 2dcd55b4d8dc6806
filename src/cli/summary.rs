//! The end of `fuzz` and `merge`, in ten lines: what is new, what was tested, and what to open next.

use std::collections::BTreeMap;

use isoshade_tools::{counted, note};
use serde_json::json;

use super::status::{Error, Status};
use super::{Output, config};
use crate::campaign::span;
use crate::investigate::Buckets;
use crate::oracle::Verdict;
use crate::report::overview::{self, Entry, Overview, Tested};
use crate::report::site;
use crate::store::{Activity, Count, RemarkKind, Shelf, Store, Total};

const MAX_LINES: usize = 10;

/// With more targets than this, they share a line.
const MAX_TARGET_LINES: usize = 3;

/// Prints the summary of a campaign. It has failed if it has a bucket that is not a known bug.
pub fn conclude(
    store: &Store,
    total: &Total,
    seed: Option<u64>,
    buckets: &Buckets,
    output: Output,
) -> Result<Status, Error> {
    crate::report::related::link(store)?;
    let mut overview = Overview::read(store, &|it| buckets.known(it, &config().known).cloned());
    // The outcome of a campaign does not depend on its pages.
    note(&match site::write(store, &overview) {
        Ok(index) => format!("the campaign's pages: {}", index.display()),
        Err(error) => format!("warning: {error}"),
    });
    overview.buckets.retain(|it| total.buckets.contains_key(&it.report.signature));
    for entry in overview.buckets.iter().filter(|it| it.known.is_none()) {
        let signature = &entry.report.signature;
        if config().known.matching(signature).is_some() {
            note(&format!(
                "this bug is listed as known, but has no witness that still fails: {signature}"
            ));
        }
    }
    let (targets, signal) =
        (overview::tested(total, &BTreeMap::new()), super::interrupt::received());
    let mut closing = target_lines(&targets);
    closing.extend([remarks(store, total), gaps(&overview), time(total)].into_iter().flatten());
    closing.extend(
        signal.map(|it| format!("{it} has cut the campaign short; the same command goes on.")),
    );
    let listed = bucket_lines(&overview.buckets, total, MAX_LINES - 1 - closing.len());
    let lines = [vec![headline(total, seed, &overview)], listed, closing].concat();

    let reports = total.buckets.len();
    let known =
        total.buckets.keys().filter(|it| buckets.known(it, &config().known).is_some()).count();
    let reasons = targets.iter().filter(|it| !it.unsupported.is_empty());
    let reasons = reasons.map(|it| (&it.name, BTreeMap::from_iter(it.unsupported.clone())));
    let instructions =
        targets.iter().map(|it| (&it.name, total.count(&Count::Instructions(it.name.clone()))));
    let json = json!({
        "tests": total.tests,
        "findings": total.findings(),
        "reports": reports,
        "new": overview.count(overview::Status::New),
        "described": overview.count(overview::Status::Described),
        "known": known,
        "waiting": total.waiting,
        "self_check_failures": total.count(&Count::SelfChecks),
        "seed": seed.map(|it| it.to_string()),
        "seconds": total.elapsed.as_secs_f64(),
        "time": BTreeMap::from_iter(activities(total)),
        "verdicts": total.verdicts(),
        "instructions": BTreeMap::from_iter(instructions),
        "other_inputs": total.count(&Count::OtherInputs),
        "unsupported": BTreeMap::from_iter(reasons),
        "unreached": overview.unreached,
        "cut_short_by": signal,
        "presumed": total.count(&Count::Presumed),
        "passed_over": total.count(&Count::PassedOver),
        "unconfirmed": total.count(&Count::Unconfirmed),
        "on_baseline": total.count(&Count::OnBaseline),
        "suspects": total.count(&Count::Suspects),
        "widened": total.count(&Count::Widened),
        "report_folders": Vec::from_iter(total.buckets.keys().map(|it| store.report(it).display().to_string())),
    });
    output.result(&lines.join("\n"), &json).map(|()| Status::failed_if(known < reports))
}

fn headline(total: &Total, seed: Option<u64>, overview: &Overview) -> String {
    use overview::Status::*;
    let statuses = [
        (New, "new"),
        (Earlier, "from earlier runs"),
        (Described, "already described"),
        (Known, "known"),
    ];
    let split = listed(statuses.map(|(status, words)| {
        (overview.count(status) as u64, format!("{} {words}", overview.count(status)))
    }));
    format!(
        "{} in {}{}: {}, {}{}",
        counted(total.tests, "test"),
        span(total.elapsed),
        seed.map(|it| format!(" with seed {it}")).unwrap_or_default(),
        counted(total.findings(), "finding"),
        counted(total.buckets.len(), "report"),
        split.map(|it| format!(" ({it})")).unwrap_or_default(),
    )
}

/// The worst buckets, in at most `room` lines.
fn bucket_lines(entries: &[Entry], total: &Total, room: usize) -> Vec<String> {
    let shown = if entries.len() > room { room - 1 } else { entries.len() };
    let line = |Entry { folder, report, title, known, status, .. }: &Entry| {
        let state = match known {
            Some(bug) => format!("; known: {}", bug.link().unwrap_or("no link")),
            None if *status == overview::Status::Described => "; already described".to_owned(),
            None if report.cut_short => "; not reduced yet".to_owned(),
            None => String::new(),
        };
        let count = total.buckets[&report.signature];
        format!("* {title} ({count} found{state}): {}", folder.join("README.md").display())
    };
    let rest = entries.len() - shown;
    let more = (rest > 0).then(|| format!("* and {rest} more, which the campaign's pages list"));
    entries[..shown].iter().map(line).chain(more).collect()
}

fn target_lines(targets: &[Tested]) -> Vec<String> {
    let share = |Tested { verdicts, tests, .. }: &Tested| {
        verdicts
            .get(&Verdict::Unsupported)
            .map(|&it| format!("{:.1}%", 100.0 * it as f64 / *tests as f64))
    };
    if targets.len() > MAX_TARGET_LINES {
        let each = targets.iter().map(|it| {
            let unsupported =
                share(it).map(|it| format!(" ({it} unsupported)")).unwrap_or_default();
            format!("{} on {}{unsupported}", it.tests, it.name)
        });
        return vec![format!("tests: {}", Vec::from_iter(each).join(", "))];
    }
    let line = |target: &Tested| {
        let each = target.verdicts.iter().map(|(verdict, count)| format!("{count} {verdict}"));
        let why = share(target).zip(target.unsupported.first());
        let why = why.map(|(share, (reason, count))| format!(" ({share}; {count} for {reason})"));
        format!("{}: {}{}", target.name, Vec::from_iter(each).join(", "), why.unwrap_or_default())
    };
    targets.iter().map(line).collect()
}

/// Those of some phrases whose counts are not 0, if any.
fn listed(phrases: impl IntoIterator<Item = (u64, String)>) -> Option<String> {
    let all = Vec::from_iter(phrases.into_iter().filter(|it| it.0 > 0).map(|it| it.1));
    (!all.is_empty()).then(|| all.join(", "))
}

/// The failures that are no findings, or not yet.
fn remarks(store: &Store, total: &Total) -> Option<String> {
    let at = |what: &str, shelf| format!("{what} ({})", store.shelf(shelf).display());
    let all = [
        (
            total.count(&Count::SelfChecks),
            "self-check failure",
            at("of isoshade's own", Shelf::SelfChecks),
        ),
        (total.waiting as u64, "failure", "left for the next run to reduce".to_owned()),
        (
            total.count(&Count::PassedOver),
            "failure",
            "passed over while many alike were waiting".to_owned(),
        ),
        (
            total.count(&Count::OnBaseline),
            "failure",
            "that the baseline does not pass either".to_owned(),
        ),
        (
            total.count(&Count::Unconfirmed),
            "failure",
            at("that did not come back", Shelf::Unconfirmed),
        ),
        (
            total.count(&Count::Suspects),
            "test",
            at("in flight when a machine or a connection went down", Shelf::Suspects),
        ),
    ];
    let phrases =
        all.map(|(count, noun, what)| (count, format!("{} {what}", counted(count, noun))));
    listed(phrases).map(|it| format!("also: {it}"))
}

/// What was not tested, or not well.
fn gaps(Overview { remarks, unreached, .. }: &Overview) -> Option<String> {
    let kinds = [
        (RemarkKind::Skipped, "skipped"),
        (RemarkKind::OnlyRun, "run but not transformed"),
        (RemarkKind::NotJudged, "not judged"),
        (RemarkKind::Blind, "blind"),
        (RemarkKind::Retired, "retired on a target"),
    ];
    let references = kinds.map(|(kind, words)| {
        let count = remarks.values().filter(|it| it.kind == kind).count() as u64;
        (count, format!("{} {words}", counted(count, "reference")))
    });
    let count = unreached.iter().flatten().count() as u64;
    let constructs = (count, format!("{} never reached", counted(count, "construct")));
    listed(references.into_iter().chain([constructs])).map(|it| format!("gaps: {it}"))
}

/// The seconds that jobs have spent on each thing.
fn activities(total: &Total) -> impl Iterator<Item = (String, f64)> {
    total.counts.iter().filter_map(|(what, &microseconds)| {
        let Count::Time(activity) = what else { return None };
        let name = match activity {
            Activity::Running(target) => &format!("running {target}"),
            Activity::Preparing => "preparing references",
            Activity::Generating => "generating",
            Activity::Judging => "judging variants",
            Activity::Confirming => "confirming",
            Activity::Reducing => "reducing",
            Activity::Reporting => "reporting",
            Activity::Known => "known bugs",
        };
        Some((name.to_owned(), microseconds as f64 / 1e6))
    })
}

fn time(total: &Total) -> Option<String> {
    let mut spent = [(0, "testing"), (0, "on new failures"), (0, "on known bugs")];
    for (what, microseconds) in &total.counts {
        match what {
            Count::Time(Activity::Known) => spent[2].0 += microseconds,
            Count::Time(activity) => spent[usize::from(!activity.is_testing())].0 += microseconds,
            _ => {}
        }
    }
    let all: u64 = spent.iter().map(|it| it.0).sum();
    let shares =
        spent.map(|(own, words)| ((100.0 * own as f64 / all as f64).round() as u64, words));
    listed(shares.map(|(share, words)| (share, format!("{share}% {words}"))))
        .map(|it| format!("time: {it}"))
}

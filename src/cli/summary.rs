//! The end of `fuzz` and `merge`: what was found, where the time went, and what to open next.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::json;

use super::status::{Error, Status};
use super::{Output, config};
use crate::campaign::span;
use crate::investigate::Buckets;
use crate::oracle::Verdict;
use crate::store::{Activity, Count, Shelf, Store, Total};

/// The most reasons that are listed for the tests that one target could not take.
const MAX_REASONS: usize = 3;

/// Prints the summary of a campaign. It has failed if it has a bucket that is not a known bug.
pub fn conclude(
    store: &Store,
    total: &Total,
    seed: Option<u64>,
    buckets: &Buckets,
    output: Output,
) -> Result<Status, Error> {
    crate::report::related::link(store)?;
    super::report::write_pages(store);
    let (tests, findings, reports) = (total.tests, total.findings(), total.buckets.len());
    let took = span(total.elapsed);
    let mut lines =
        vec![format!("{tests} tests in {took}: {findings} findings, {reports} reports")];
    lines.extend(targets(total).into_iter().chain(remarks(store, total)).chain(time(total)));
    let mut rows: Vec<_> = (total.buckets.iter())
        .map(|(signature, &count)| (buckets.known(signature, &config().known), count, signature))
        .collect();
    rows.sort_by_key(|&(known, count, _)| (known.is_some(), Reverse(count)));
    for (known, count, signature) in &rows {
        let readme = store.report(signature).join("README.md");
        let known = known.map(|it| format!("; known: {}", it.link().unwrap_or("no link")));
        let known = known.unwrap_or_default();
        lines.push(format!("\n{signature} ({count} found{known})\n  {}", readme.display()));
        if known.is_empty() && config().known.matching(signature).is_some() {
            lines.push("  It is listed as known, but has no witness that still fails.".to_owned());
        }
    }
    let signal = super::interrupt::received();
    lines.extend(
        signal.map(|it| format!("\n{it} has cut the campaign short; the same command goes on.")),
    );
    let known = rows.iter().filter(|(known, ..)| known.is_some()).count();
    let json = json!({
        "tests": tests,
        "findings": findings,
        "reports": reports,
        "known": known,
        "self_check_failures": total.count(&Count::SelfChecks),
        "seed": seed.map(|it| it.to_string()),
        "seconds": total.elapsed.as_secs_f64(),
        "time": BTreeMap::from_iter(activities(total)),
        "verdicts": total.verdicts(),
        "unsupported": reasons(total),
        "cut_short_by": signal,
        "presumed": total.count(&Count::Presumed),
        "unconfirmed": total.count(&Count::Unconfirmed),
        "on_baseline": total.count(&Count::OnBaseline),
        "suspects": total.count(&Count::Suspects),
        "widened": total.count(&Count::Widened),
        "report_folders": Vec::from_iter(total.buckets.keys().map(|it| store.report(it).display().to_string())),
    });
    output.result(&lines.join("\n"), &json).map(|()| Status::failed_if(known < reports))
}

/// For each target, how many tests it could not take for each reason.
fn reasons(total: &Total) -> BTreeMap<&str, BTreeMap<&str, u64>> {
    let mut all = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (what, &count) in &total.counts {
        if let Count::Unsupported { target, reason } = what {
            all.entry(&**target).or_default().insert(&**reason, count);
        }
    }
    all
}

fn targets(total: &Total) -> Vec<String> {
    let (mut lines, mut reasons) = (Vec::new(), reasons(total));
    for (target, counts) in total.verdicts() {
        let all: u64 = counts.values().sum();
        let each = counts.iter().map(|(&verdict, &count)| match verdict {
            Verdict::Unsupported => {
                format!("{count} {verdict} ({:.1}%)", 100.0 * count as f64 / all as f64)
            }
            _ => format!("{count} {verdict}"),
        });
        lines.push(format!("  {target}: {}", Vec::from_iter(each).join(", ")));
        let mut reasons = Vec::from_iter(reasons.remove(target).unwrap_or_default());
        reasons.sort_by_key(|&(_, count)| Reverse(count));
        let commonest = reasons.iter().take(MAX_REASONS);
        lines.extend(commonest.map(|(why, count)| format!("    {count} unsupported: {why}")));
    }
    lines
}

fn remarks(store: &Store, total: &Total) -> Vec<String> {
    let at = |what: &str, shelf| format!("{what}: {}", store.shelf(shelf).display());
    let remarks = [
        (Count::Presumed, "findings were presumed to be duplicates".to_owned()),
        (
            Count::OnBaseline,
            "failures do not count, since the baseline does not pass either".to_owned(),
        ),
        (
            Count::Unconfirmed,
            at("failures did not come back in a fresh process", Shelf::Unconfirmed),
        ),
        (Count::Suspects, at("tests were in flight when the machine went down", Shelf::Suspects)),
        (
            Count::SelfChecks,
            at("self-check failures, which are isoshade's bugs", Shelf::SelfChecks),
        ),
    ];
    let retired = (total.retired as u64, "times a reference was retired on a target".to_owned());
    let all = [retired].into_iter().chain(remarks.map(|(count, what)| (total.count(&count), what)));
    all.filter(|(count, _)| *count > 0).map(|(count, what)| format!("  {count} {what}")).collect()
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
        };
        Some((name.to_owned(), microseconds as f64 / 1e6))
    })
}

fn time(total: &Total) -> Option<String> {
    let mut all: Vec<_> = activities(total).collect();
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    let sum: f64 = all.iter().map(|(_, seconds)| seconds).sum();
    let shares = all.iter().map(|(name, seconds)| (name, 100.0 * seconds / sum));
    let shares = shares.filter(|(_, it)| *it >= 0.5).map(|(name, it)| format!("{it:.0}% {name}"));
    (sum > 0.0).then(|| format!("  time: {}", Vec::from_iter(shares).join(", ")))
}

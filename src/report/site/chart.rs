//! Counts over time, as lines in a box of 100 by 100.

use std::time::Duration;

use serde::Serialize;

use crate::store::Sample;

/// One count.
#[derive(Debug, Serialize)]
pub struct Chart {
    name: &'static str,
    total: String,
    /// Those of an SVG polyline.
    points: String,
}

/// A chart for each count, unless there is no history.
pub fn all(history: &[Sample]) -> Vec<Chart> {
    let Some(last) = history.last().filter(|it| it.seconds > 0.0) else { return Vec::new() };
    let chart = |name, count: fn(&Sample) -> u64| {
        let most = history.iter().map(count).max().unwrap_or(0).max(1) as f64;
        let point = |sample: &Sample| {
            let x = 100.0 * sample.seconds / last.seconds;
            format!(" {x:.2},{:.2}", 100.0 - 100.0 * count(sample) as f64 / most)
        };
        let points = format!("0,100{}", history.iter().map(point).collect::<String>());
        Chart { name, total: indicatif::HumanCount(count(last)).to_string(), points }
    };
    vec![
        chart("Tests", |it| it.tests),
        chart("Findings", |it| it.findings),
        chart("Buckets", |it| it.buckets),
    ]
}

/// How long the campaign has run: to the second; or to the minute, once that is long.
pub fn duration(history: &[Sample]) -> Option<String> {
    let seconds = history.last()?.seconds.ceil() as u64;
    let shown = if seconds < 600 { seconds } else { seconds / 60 * 60 };
    (shown > 0).then(|| humantime::format_duration(Duration::from_secs(shown)).to_string())
}

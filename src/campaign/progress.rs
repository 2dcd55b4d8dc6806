//! Progress on standard error: a live view on a terminal, a line now and then elsewhere.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use isoshade_tools::counted;

use super::{Plan, State};
use crate::store::{Ledger, Total};

/// The seconds between the first lines, where there is no terminal.
const LINE_INTERVAL: u64 = 10;

/// The most seconds between two lines. They grow apart, so that a night's log stays short.
const MAX_LINE_INTERVAL: u64 = 300;

/// The most buckets that the live view lists, and the most reductions.
const MAX_LISTED: usize = 6;

/// The most characters on a line of the live view.
const WIDTH: usize = 110;

pub struct Progress {
    bar: ProgressBar,
    turns: Option<u64>,
    duration: Option<Duration>,
    /// The number of tests that earlier runs have done.
    resumed: u64,
    /// The second at which the next line is due.
    due: AtomicU64,
}

impl Progress {
    pub fn new(plan: &Plan, duration: Option<Duration>, ledger: &Ledger) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {msg}");
        let bar = ProgressBar::new_spinner().with_style(style.expect("the template is fixed"));
        let (turns, resumed) = (plan.turns(), Total::of([ledger]).tests);
        Self { bar, turns, duration, resumed, due: AtomicU64::new(LINE_INTERVAL) }
    }

    /// The lines of the live view. The first sums it up.
    pub fn view(&self, state: &State, elapsed: Duration) -> Vec<String> {
        let total = Total::of([&state.ledger]);
        let rate = (total.tests - self.resumed) as f64 / elapsed.as_secs_f64();
        // A run with `--tests 0` only finishes the reports of earlier ones.
        let turns = self.turns.filter(|&it| it > self.resumed);
        let goal = turns.map(|turns| format!(" of {turns}")).unwrap_or_default();
        let by_tests = turns.and_then(|turns| {
            Duration::try_from_secs_f64(turns.saturating_sub(total.tests) as f64 / rate).ok()
        });
        let by_time = self.duration.map(|it| it.saturating_sub(elapsed));
        let left =
            by_tests.into_iter().chain(by_time).min().map(|it| format!(", {} left", span(it)));
        let mut lines = vec![format!(
            "{}{goal}, {rate:.1}/s{}, {}, {}, {} to reduce",
            counted(total.tests, "test"),
            left.unwrap_or_default(),
            counted(total.findings(), "finding"),
            counted(total.buckets.len(), "report"),
            total.waiting
        )];
        for (target, counts) in total.verdicts() {
            let each = counts.iter().map(|(verdict, count)| format!("{count} {verdict}"));
            lines.push(format!("  {target}: {}", Vec::from_iter(each).join(", ")));
        }
        let mut newest: Vec<_> = total.buckets.iter().collect();
        let seen = |signature| state.ledger.first_seen.get(signature).copied().unwrap_or(f64::MAX);
        newest.sort_by(|a, b| seen(b.0).total_cmp(&seen(a.0)));
        lines.extend(newest.iter().take(MAX_LISTED).map(|(it, count)| format!("{count:>7}  {it}")));
        let reducing = state.desk.taken.iter().take(MAX_LISTED);
        lines.extend(reducing.map(|it| format!("  reducing {}", it.signature)));
        lines
    }

    pub fn show(&self, view: Vec<String>, elapsed: Duration) {
        let seconds = elapsed.as_secs();
        if !self.bar.is_hidden() {
            let cut = |line: &String| {
                isoshade_tools::printable(line).chars().take(WIDTH).collect::<String>()
            };
            self.bar.set_message(Vec::from_iter(view.iter().map(cut)).join("\n"));
            self.bar.tick();
        } else if seconds >= self.due.load(Ordering::Relaxed) {
            let interval = (seconds / 10).clamp(LINE_INTERVAL, MAX_LINE_INTERVAL);
            self.due.store(seconds + interval, Ordering::Relaxed);
            self.say(&format!("{}: {}", span(elapsed), view[0]));
        }
    }

    /// Prints a line that stays.
    pub fn say(&self, line: &str) {
        self.bar.suspend(|| isoshade_tools::note(line));
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }
}

/// A time in whole seconds, as in `1h 2m 3s`.
pub fn span(time: Duration) -> impl std::fmt::Display {
    humantime::format_duration(Duration::from_secs(time.as_secs()))
}

//! Progress on standard error: one live line on a terminal, a line now and then elsewhere.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::{Plan, Tally};

/// The seconds between two lines, where there is no terminal.
const LINE_INTERVAL: u64 = 10;

pub struct Progress {
    bar: ProgressBar,
    goal: String,
    lines: AtomicU64,
}

impl Progress {
    pub fn new(plan: &Plan) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {wide_msg}");
        let bar = ProgressBar::new_spinner().with_style(style.expect("the template is fixed"));
        bar.enable_steady_tick(Duration::from_millis(200));
        let goal = plan.tests.map(|tests| format!(" of {tests}")).unwrap_or_default();
        Self { bar, goal, lines: AtomicU64::new(0) }
    }

    pub fn update(&self, tally: &Tally, elapsed: Duration) {
        let Tally { tests, findings, .. } = tally;
        let (rate, reports) = (*tests as f64 / elapsed.as_secs_f64(), tally.buckets.all().len());
        let line = format!(
            "{tests}{} tests, {rate:.1}/s, {findings} findings, {reports} reports",
            self.goal
        );
        let due = elapsed.as_secs() / LINE_INTERVAL;
        if self.bar.is_hidden() && self.lines.fetch_max(due, Ordering::Relaxed) < due {
            self.say(&format!("{}s: {line}", elapsed.as_secs()));
        }
        self.bar.set_message(line);
    }

    /// Prints a line that stays.
    pub fn say(&self, line: &str) {
        self.bar.suspend(|| crate::tool::note(line));
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }
}

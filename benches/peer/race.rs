//! One side's run with one seed, and the triage of what it has found.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use isoshade::internals::{
    Buckets, Case, Choices, Failure, Goal, Investigator, Limits, Scrutiny, Setup, Shader,
    Signature, StoredReport, Testers, passing_over, script,
};
use serde_json::Value;

use crate::clock::Stopwatch;
use crate::{Peer, Trouble, triage};

/// The length of a round of testing. Workers are replaced after each, since their CPU time is known
/// only when they end.
const ROUND: Duration = Duration::from_secs(10);

/// Low, so that a few hangs do not take all of a short heat.
pub const LIMITS: Limits = Limits { time: Duration::from_secs(2), memory: 4 << 30 };

/// What both sides are given.
pub struct Race {
    pub targets: Vec<Arc<Setup>>,
    /// Each `--language` of a campaign.
    pub languages: Vec<String>,
    pub time: Duration,
}

#[derive(Default)]
pub struct Heat {
    /// The CPU time before triage.
    pub time: Duration,
    pub shaders: usize,
    /// The times that the maker failed, or made what no compiler need take.
    pub duds: usize,
    /// The failures that go to triage.
    pub failures: usize,
    /// Each with its smallest shader, if that was found.
    pub buckets: BTreeMap<Signature, Option<Shader>>,
}

impl Race {
    /// All of a peer's time goes to making shaders, and to running each on every target.
    pub fn of_peer(&self, peer: &dyn Peer, seed: u64) -> Result<Heat, Trouble> {
        let (mut heat, mut failures, watch) = (Heat::default(), Vec::new(), Stopwatch::start());
        while let Some(left) = self.time.checked_sub(watch.elapsed()) {
            let (testers, end) = (Testers::new(LIMITS, 0, None), Instant::now() + ROUND.min(left));
            while Instant::now() < end {
                let choices = &mut Choices::seeded("peer", &[seed, heat.shaders as u64]);
                heat.shaders += 1;
                let Some(case) = peer.make(choices)? else {
                    heat.duds += 1;
                    continue;
                };
                for target in &self.targets {
                    failures.extend(failure(&testers, &target.drawn(choices), &case)?);
                }
            }
        }
        triaged(Heat { time: watch.elapsed(), ..heat }, failures, self.time)
    }

    /// A campaign pays for its own reductions. Then half of the time for triage goes to the failures that
    /// wait in its queue, and the other half to the scripts of its reports.
    pub fn of_campaign(
        &self,
        seed: u64,
        probe: &dyn Fn(&str) -> Result<Arc<Setup>, Trouble>,
    ) -> Result<Heat, Trouble> {
        let (folder, watch) = (tempfile::tempdir()?, Stopwatch::start());
        let summary = self.campaign(seed, folder.path(), self.time, &[])?;
        let shaders = summary["tests"].as_u64().unwrap_or_default() as usize;
        let heat = Heat { time: watch.elapsed(), shaders, ..Heat::default() };
        let summary = self.campaign(seed, folder.path(), self.time / 2, &["--tests=0"])?;
        let (testers, mut failures) = (Testers::new(LIMITS, 0, None), Vec::new());
        for report in summary["report_folders"].as_array().into_iter().flatten() {
            let report = Path::new(report.as_str().unwrap_or_default());
            let target = probe(&StoredReport::read(report)?.target)?;
            failures.extend(failure(&testers, &target, &script(report)?)?);
        }
        triaged(heat, failures, self.time / 2)
    }

    /// Runs a campaign with one job, and gives its summary.
    fn campaign(
        &self,
        seed: u64,
        folder: &Path,
        time: Duration,
        options: &[&str],
    ) -> Result<Value, Trouble> {
        let span = |time| humantime::format_duration(time).to_string();
        let mut command = Command::new(env!("CARGO_BIN_EXE_isoshade"));
        command.args(["fuzz", "--json", "--exit-zero", "--jobs=1", "--no-others"]).args([
            format!("--seed={seed}"),
            format!("--duration={}", span(time)),
            format!("--timeout={}", span(LIMITS.time)),
        ]);
        command.args(self.languages.iter().map(|it| format!("--language={it}")));
        command.args(self.targets.iter().map(|it| format!("--target={}", it.target)));
        let ended = command.args(options).arg("--out").arg(folder).output()?;
        if !ended.status.success() {
            let said = String::from_utf8_lossy(&ended.stderr);
            return Err(format!("the campaign with seed {seed} has failed:\n{said}").into());
        }
        Ok(serde_json::from_slice(&ended.stdout)?)
    }
}

fn triaged(heat: Heat, failures: Vec<Failure>, time: Duration) -> Result<Heat, Trouble> {
    Ok(Heat { failures: failures.len(), buckets: triage::buckets(failures, time)?, ..heat })
}

fn failure(
    testers: &Testers,
    target: &Arc<Setup>,
    case: &Case,
) -> Result<Option<Failure>, Trouble> {
    let (none, target) = (Buckets::default(), target.for_scene(&case.scene));
    let investigator = Investigator::new(testers, &none, Goal::Blame);
    let run = passing_over(investigator.run(&target, case, Scrutiny::Screening(None)).map(Some))?;
    Ok(run.filter(|it| it.verdict.is_failure()).map(|it| Failure::new(target, case.clone(), it)))
}

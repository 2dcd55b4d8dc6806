//! One maker's run with one seed: rounds of testing and of triage, until its CPU time is spent.
//! Nothing here adapts, or knows the maker.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use isoshade::internals::{
    Binary, Buckets, Case, Choices, Failure, Goal, Investigator, Limits, Scrutiny, Signature,
    Testers, Verdict, passing_over,
};

use crate::Trouble;
use crate::clock::Stopwatch;
use crate::field::Field;
use crate::makers::Maker;
use crate::triage::Backlog;

/// The length of a round of testing. Workers are replaced after each, since their CPU time is known
/// only when they end.
const ROUND: Duration = Duration::from_secs(4);

/// Low, so that a few hangs do not take all of a short heat.
pub const LIMITS: Limits = Limits { time: Duration::from_secs(2), memory: 4 << 30 };

#[derive(Default)]
pub struct Heat {
    pub variants: usize,
    pub transformations: usize,
    /// The CPU time that making the variants has taken.
    pub making: Duration,
    /// The CPU time of triage.
    pub triage: Duration,
    /// The CPU time of all of the heat.
    pub total: Duration,
    /// The times that the maker failed, or made what is undefined. An invalid variant is never confirmed.
    pub duds: usize,
    pub runs: usize,
    pub unsupported: usize,
    pub failures: usize,
    /// Each with its smallest module, if that was found.
    pub buckets: BTreeMap<Signature, Option<Binary>>,
}

/// Triage may take as long as testing has. What it does not need goes to testing.
pub fn run(field: &Field, maker: Maker, seed: u64, time: Duration) -> Result<Heat, Trouble> {
    let (mut heat, mut backlog, watch) = (Heat::default(), Backlog::default(), Stopwatch::start());
    let left = || time.saturating_sub(watch.elapsed());
    while !left().is_zero() {
        let (testers, none) = (Testers::new(LIMITS, 0, None), Buckets::default());
        let investigator = Investigator::new(&testers, &none, Goal::Blame);
        let end = Instant::now() + ROUND.min(left() / 2);
        loop {
            let mut choices = Choices::seeded("peer", &[seed, heat.variants as u64]);
            backlog.extend(heat.test(field, maker, &investigator, &mut choices)?);
            if Instant::now() >= end {
                break;
            }
        }
        drop(testers);
        let triage = Stopwatch::start();
        while (heat.triage + triage.elapsed()) * 2 < watch.elapsed() && backlog.advance(left())? {}
        heat.triage += triage.elapsed();
    }
    let total = watch.elapsed();
    Ok(Heat { total, buckets: backlog.into_buckets(), ..heat })
}

impl Heat {
    fn test(
        &mut self,
        field: &Field,
        maker: Maker,
        investigator: &Investigator,
        choices: &mut Choices,
    ) -> Result<Vec<Failure>, Trouble> {
        let watch = Stopwatch::start();
        let made = maker.make(field, choices)?;
        self.making += watch.elapsed();
        self.variants += 1;
        self.transformations += made.as_ref().map_or(0, |it| it.transformations);
        let Some(case) = made.map(|it| Case::new(it.scene)).filter(|it| !it.is_undefined()) else {
            self.duds += 1;
            return Ok(Vec::new());
        };
        let mut failures = Vec::new();
        for target in &field.targets {
            let setup = target.drawn(choices);
            let run = investigator.run(&setup, &case, Scrutiny::Screening(None));
            let Some(run) = passing_over(run.map(Some))? else {
                self.duds += 1;
                break;
            };
            self.runs += 1;
            self.unsupported += usize::from(run.verdict == Verdict::Unsupported);
            if run.verdict.is_failure() {
                self.failures += 1;
                failures.push(Failure::new(setup, case.clone(), run));
            }
        }
        Ok(failures)
    }
}

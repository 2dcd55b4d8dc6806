//! One maker's run with one seed: testing, and then triage. Nothing here adapts, or knows the maker.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use isoshade::internals::{
    Binary, Case, Choices, Errand, Examiner, Failure, Halt, Lab, Limits, Machine, Signature,
    Validation, Verdict, instructions, passing_over, survivor,
};

use crate::Trouble;
use crate::clock::Stopwatch;
use crate::field::Field;
use crate::makers::Maker;

/// Workers are replaced this often, since their CPU time is known only when they end.
const ROUND: Duration = Duration::from_secs(4);

/// Low, so that a few hangs do not take all of a short heat.
const LIMITS: Limits = Limits { time: Duration::from_secs(2), memory: 4 << 30 };

/// The most runs in one reduction, as in a campaign.
const RUNS: usize = 1500;

#[derive(Default)]
pub struct Heat {
    pub variants: usize,
    pub transformations: usize,
    /// The CPU time that making the variants has taken.
    pub making: Duration,
    /// The CPU time of all of the heat.
    pub total: Duration,
    /// The times that the maker failed, or made what is invalid or undefined.
    pub duds: usize,
    pub runs: usize,
    pub unsupported: usize,
    pub failures: usize,
    /// Each with its smallest module, if there was time to find that.
    pub buckets: BTreeMap<Signature, Option<Binary>>,
}

pub fn run(field: &Field, maker: Maker, seed: u64, time: Duration) -> Result<Heat, Trouble> {
    let (mut heat, watch) = (Heat::default(), Stopwatch::start());
    let mut failures = BTreeMap::<Signature, Vec<Failure>>::new();
    while watch.elapsed() < time {
        let examiner = |setup| Examiner::new(setup, LIMITS);
        let mut examiners = Vec::from_iter(field.targets.iter().cloned().map(examiner));
        let start = Instant::now();
        while start.elapsed() < ROUND {
            let mut choices = Choices::seeded("peer", &[seed, heat.variants as u64]);
            for failure in heat.test(field, maker, &mut examiners, &mut choices)? {
                failures.entry(failure.symptom()).or_default().push(failure);
            }
        }
    }
    heat.triage(failures.into_values(), time)?;
    Ok(Heat { total: watch.elapsed(), ..heat })
}

impl Heat {
    fn test(
        &mut self,
        field: &Field,
        maker: Maker,
        examiners: &mut [Examiner],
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
        for (target, examiner) in field.targets.iter().zip(examiners) {
            let setup = target.drawn(choices);
            examiner.switch(setup.clone());
            let run = examiner.examine(&case, None, Validation::OnFailure);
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

    /// Takes the symptoms in turn, and the smallest failure of each first. Half of `time` goes to
    /// finding buckets, and a quarter to reducing those whose message has named them.
    fn triage(
        &mut self,
        by_symptom: impl Iterator<Item = Vec<Failure>>,
        time: Duration,
    ) -> Result<(), Halt> {
        let mut queues = Vec::from_iter(by_symptom);
        queues.iter_mut().for_each(|it| it.sort_by_key(|it| Reverse(size(it))));
        queues.sort_by_key(|it| (it[0].is_mute(), it[0].is_hang()));
        let (mut queues, mut named) = (VecDeque::from(queues), Vec::new());
        let mut explained = BTreeSet::new();
        within(time / 2, |lab| {
            while let Some(mut queue) = queues.pop_front().filter(|_| !(lab.is_stopped)()) {
                let Some(mut failure) = queue.pop() else { continue };
                if !passing_over(lab.confirm(&mut failure).map(|()| failure.is_confirmed()))? {
                    queues.push_back(queue);
                } else if failure.is_mute() {
                    let is_first = explained.insert(failure.symptom());
                    if !self.reduce(lab, &failure)? && is_first {
                        self.buckets.entry(failure.bucket(false)).or_default();
                    }
                    queues.push_back(queue);
                } else {
                    self.buckets.entry(failure.bucket(false)).or_default();
                    named.push(failure);
                }
            }
            Ok(())
        })?;
        named.sort_by_key(size);
        within(time / 4, |lab| {
            let mut due = named.iter().take_while(|_| !(lab.is_stopped)());
            due.try_for_each(|failure| self.reduce(lab, failure).map(drop))
        })
    }

    /// Whether the reduction has come to its end, and so has a bucket. What is slow gets none.
    fn reduce(&mut self, lab: &Lab, failure: &Failure) -> Result<bool, Halt> {
        if failure.is_slow {
            return Ok(false);
        }
        let reduced = lab.minimise(failure, (RUNS, 1), |_| Ok(()))?;
        if reduced.is_finished {
            let bucket = self.buckets.entry(reduced.best.bucket(true)).or_default();
            bucket.get_or_insert_with(|| module(&reduced.best).clone());
        }
        Ok(reduced.is_finished)
    }
}

/// Does `work` in a lab that stops after `time` on the wall. One thing runs at a time, so that is
/// about its CPU time.
fn within(time: Duration, work: impl FnOnce(&Lab) -> Result<(), Halt>) -> Result<(), Halt> {
    let (machine, errand) = (Machine::new(LIMITS, 0, None), Errand::default());
    let start = Instant::now();
    let is_stopped = &|| start.elapsed() > time;
    work(&Lab { machine: &machine, errand: &errand, expected: None, baseline: None, is_stopped })
}

fn module(failure: &Failure) -> &Binary {
    let scene = &failure.case.scene;
    &scene[survivor(scene, "")].binary
}

fn size(failure: &Failure) -> usize {
    instructions(module(failure)).unwrap_or_default()
}

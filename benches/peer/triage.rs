//! From failures to buckets, with nothing but their modules to go by.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use isoshade::internals::{
    Binary, Errand, Essence, Failure, Halt, Lab, Machine, Signature, passing_over, survivor,
};

use crate::race::LIMITS;

/// The most runs in one reduction, as in a campaign.
const RUNS: usize = 1500;

/// The longest that one reduction may take.
const PATIENCE: Duration = Duration::from_secs(10);

/// A symptom is left alone after this many failures in a row that have shown nothing new; or twice
/// as many, for a failure that no known cause explains.
const MOST_FRUITLESS: u32 = 3;

/// The failures that look alike before they are confirmed and reduced.
#[derive(Default)]
struct Symptom {
    /// Each with the operations that it has.
    waiting: Vec<(Failure, Essence)>,
    /// The operations of the minimal modules so far.
    explanations: Vec<Essence>,
    /// Whether its message is all that there is to know.
    is_settled: bool,
    fruitless: u32,
    spent: Duration,
}

impl Symptom {
    /// The failure that is likeliest to be new, and whether no known cause would explain it.
    fn best(&self) -> Option<(usize, bool)> {
        let known = |it| self.explanations.iter().filter(|known| known.is_in(it)).count();
        let ranks = self.waiting.iter().map(|(it, essence)| (known(essence), size(it)));
        let ((known, _), at) = ranks.zip(0..).min()?;
        let is_due =
            !self.is_settled && self.fruitless < MOST_FRUITLESS * (1 + u32::from(known == 0));
        is_due.then_some((at, known == 0))
    }
}

#[derive(Default)]
pub struct Backlog {
    symptoms: BTreeMap<Signature, Symptom>,
    /// Each with a failure, and whether that is reduced.
    buckets: BTreeMap<Signature, (Failure, bool)>,
}

impl Backlog {
    pub fn extend(&mut self, failures: Vec<Failure>) {
        for failure in failures {
            let symptom = self.symptoms.entry(failure.symptom()).or_default();
            if !symptom.is_settled {
                let essence = failure.essence();
                symptom.waiting.push((failure, essence));
            }
        }
    }

    /// Looks into one failure within `time`, if one is due. What no known cause explains comes
    /// first, and then the symptom that has had the least time.
    pub fn advance(&mut self, time: Duration) -> Result<bool, Halt> {
        let due = self.symptoms.values_mut().filter_map(|it| Some((it.best()?, it)));
        let next = due.min_by_key(|((_, is_unexplained), it)| (!is_unexplained, it.spent));
        let Some(((at, _), symptom)) = next.filter(|_| !time.is_zero()) else { return Ok(false) };
        let ((failure, _), start) = (symptom.waiting.swap_remove(at), Instant::now());
        let count = self.buckets.len();
        if let Some((failure, is_reduced)) = within(time.min(PATIENCE), |lab| sort(lab, failure))? {
            symptom.is_settled = !failure.is_mute();
            if is_reduced {
                self.buckets.remove(&failure.bucket(false));
                symptom.explanations.push(failure.essence());
            }
            // A symptom has a cause even if none of its failures could be reduced.
            if is_reduced || symptom.explanations.is_empty() {
                self.buckets.entry(failure.bucket(is_reduced)).or_insert((failure, is_reduced));
            }
        }
        symptom.fruitless = if self.buckets.len() > count { 0 } else { symptom.fruitless + 1 };
        symptom.spent += start.elapsed();
        Ok(true)
    }

    /// Each bucket with its smallest module. Those that a message has named are reduced now.
    pub fn into_buckets(self) -> Result<BTreeMap<Signature, Option<Binary>>, Halt> {
        let finish = |(bucket, (failure, is_reduced))| {
            let smallest = match is_reduced {
                true => Some(failure),
                false => within(PATIENCE, |lab| minimal(lab, &failure))?,
            };
            Ok((bucket, smallest.map(|it| module(&it).clone())))
        };
        self.buckets.into_iter().map(finish).collect()
    }
}

/// `failure` in a form that shows its bucket, if it has one, and whether that is reduced.
fn sort(lab: &Lab, mut failure: Failure) -> Result<Option<(Failure, bool)>, Halt> {
    Ok(match passing_over(lab.confirm(&mut failure).map(|()| failure.is_confirmed()))? {
        false => None,
        true if failure.is_mute()
            && let Some(it) = minimal(lab, &failure)? =>
        {
            Some((it, true))
        }
        true => Some((failure, false)),
    })
}

/// The smallest form of `failure`, if reduction comes to its end. What is slow has none.
fn minimal(lab: &Lab, failure: &Failure) -> Result<Option<Failure>, Halt> {
    if failure.is_slow {
        return Ok(None);
    }
    let reduced = lab.minimise(failure, (RUNS, 1), |_| Ok(()))?;
    Ok(reduced.is_finished.then_some(reduced.best))
}

/// Does `work` in a lab that stops after `time` on the wall. One thing runs at a time, so that is
/// about its CPU time.
fn within<T>(time: Duration, work: impl FnOnce(&Lab) -> Result<T, Halt>) -> Result<T, Halt> {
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
    module(failure).words().len()
}

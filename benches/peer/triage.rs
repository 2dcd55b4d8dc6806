//! From failures to buckets, with nothing but their modules to go by.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use isoshade::internals::{
    Binary, Buckets, Conclusion, Failure, Goal, Investigator, NoVerdict, Signature, Testers,
    passing_over,
};

use crate::race::LIMITS;

/// The longest that one investigation may take.
const PATIENCE: Duration = Duration::from_secs(10);

/// The failures that look alike before they are investigated.
#[derive(Default)]
struct Symptom {
    waiting: Vec<Failure>,
    spent: Duration,
}

#[derive(Default)]
pub struct Backlog {
    symptoms: BTreeMap<Signature, Symptom>,
    buckets: Buckets,
    /// The smallest module of each bucket, if its reduction came to an end.
    modules: BTreeMap<Signature, Option<Binary>>,
}

impl Backlog {
    pub fn extend(&mut self, failures: Vec<Failure>) {
        for failure in failures {
            self.symptoms.entry(failure.symptom()).or_default().waiting.push(failure);
        }
    }

    /// Investigates one failure within `time`, if one is waiting: the smallest of the symptom that has
    /// had the least time. One thing runs at a time, so the wall's time is about its CPU time.
    pub fn advance(&mut self, time: Duration) -> Result<bool, NoVerdict> {
        let due = self.symptoms.values_mut().filter(|it| !it.waiting.is_empty() && !time.is_zero());
        let Some(symptom) = due.min_by_key(|it| it.spent) else { return Ok(false) };
        let size = |it: &Failure| {
            it.case.scene.shaders.iter().map(|it| it.binary.words().len()).sum::<usize>()
        };
        let smallest = (0..symptom.waiting.len()).min_by_key(|&at| size(&symptom.waiting[at]));
        let (failure, start) = (symptom.waiting.swap_remove(smallest.unwrap_or(0)), Instant::now());
        let testers = Testers::new(LIMITS, 0, None);
        let investigator = Investigator {
            presumes: true,
            is_stopped: &|| start.elapsed() > time.min(PATIENCE),
            ..Investigator::new(&testers, &self.buckets, Goal::Report)
        };
        match investigator.investigate(failure, None, &mut ()).map(Some) {
            Err(NoVerdict::Stopped) => {}
            // The failures of a symptom that nothing explains count as one cause.
            result => {
                if let Some(Conclusion::New(finding)) = passing_over(result)? {
                    let module = finding.failure.case.scene[finding.shader(None)].binary.clone();
                    let bucket = if finding.signature.is_weak() {
                        finding.cause.symptom
                    } else {
                        finding.signature
                    };
                    self.modules.entry(bucket).or_insert((!finding.is_cut_short).then_some(module));
                }
            }
        }
        symptom.spent += start.elapsed();
        Ok(true)
    }

    /// Each bucket with its smallest module. A symptom that has an explained bucket has no other.
    pub fn into_buckets(mut self) -> BTreeMap<Signature, Option<Binary>> {
        for explained in
            self.buckets.filtered(|it| it.cause.is_by_experiment() && it.cause.trigger.is_some())
        {
            self.modules.remove(&explained.cause.symptom);
        }
        self.modules
    }
}

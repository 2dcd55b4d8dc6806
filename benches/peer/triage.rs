//! From failures to buckets, with nothing but their shaders to go by.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use isoshade::internals::{
    Buckets, Conclusion, Failure, Goal, Investigator, NoVerdict, Shader, Signature, Testers,
    passing_over,
};

use crate::race::LIMITS;

/// The longest that one investigation may take.
const PATIENCE: Duration = Duration::from_secs(10);

/// The failures that look alike before they are investigated.
#[derive(Default)]
struct Symptom {
    /// The smallest is last.
    waiting: Vec<Failure>,
    spent: Duration,
}

/// The buckets of `failures`, each with its smallest shader if its reduction came to an end.
///
/// The symptom that has had the least time goes next. After `time`, only those that have had none do.
pub fn buckets(
    mut failures: Vec<Failure>,
    time: Duration,
) -> Result<BTreeMap<Signature, Option<Shader>>, NoVerdict> {
    let size = |it: &Failure| -> usize {
        it.case.scene.shaders.iter().map(|it| it.binary.words().len()).sum()
    };
    failures.sort_by_key(|it| std::cmp::Reverse(size(it)));
    let mut symptoms = BTreeMap::<Signature, Symptom>::new();
    for failure in failures {
        symptoms.entry(failure.symptom()).or_default().waiting.push(failure);
    }
    let (testers, buckets) = (Testers::new(LIMITS, 0, None), Buckets::default());
    let (mut found, end) = (BTreeMap::new(), Instant::now() + time);
    let is_due =
        |it: &&mut Symptom| !it.waiting.is_empty() && (it.spent.is_zero() || Instant::now() < end);
    while let Some(symptom) = symptoms.values_mut().filter(is_due).min_by_key(|it| it.spent)
        && let Some(failure) = symptom.waiting.pop()
    {
        let start = Instant::now();
        let investigator = Investigator {
            presumes: true,
            is_stopped: &|| start.elapsed() > PATIENCE,
            ..Investigator::new(&testers, &buckets, Goal::Report)
        };
        let conclusion = match investigator.investigate(failure, None, &mut ()).map(Some) {
            Err(NoVerdict::Stopped) => None,
            result => passing_over(result)?,
        };
        if let Some(Conclusion::New(finding)) = conclusion {
            let shader = finding.failure.case.scene[finding.shader(None)].clone();
            // The failures of a symptom that nothing explains count as one cause.
            let bucket =
                if finding.signature.is_weak() { finding.cause.symptom } else { finding.signature };
            found.entry(bucket).or_insert((!finding.is_cut_short).then_some(shader));
        }
        symptom.spent += start.elapsed();
    }
    // A symptom that has an explained bucket has no other.
    for it in buckets.filtered(|it| it.cause.is_by_experiment() && it.cause.trigger.is_some()) {
        found.remove(&it.cause.symptom);
    }
    Ok(found)
}

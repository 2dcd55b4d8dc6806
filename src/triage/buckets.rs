//! Buckets: which findings share a cause, and which are worth reducing.
//!
//! A failure with a telling message has its bucket at once. A mute one has it only once it is
//! reduced, which is dear; so what earlier reductions have shown is used to presume a bucket.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Essence, Failure};
use crate::oracle::{Signature, Verdict};
use isoshade_mutate::transform::Kind;
use isoshade_targets::step::Passes;

/// After this many reductions in a row that find no new bucket, half as many presumed duplicates
/// are reduced.
const PATIENCE: u32 = 6;

/// At least one presumed duplicate in two to this power is reduced.
const MAX_HALVINGS: u32 = 8;

/// What a reduced recipe shows of a cause.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Clue {
    /// Its last transformation. The others mostly serve that one.
    pub trigger: Kind,
    /// What it changes.
    pub change: Essence,
}

/// What reductions have shown, for each symptom.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Causes(BTreeMap<Signature, Symptom>);

/// What is known of the failures that look alike before reduction.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Symptom {
    /// The buckets that they have led to.
    causes: BTreeMap<Signature, Cause>,
    presumed: u64,
    fruitless: u32,
}

#[derive(Debug, Serialize, Deserialize)]
struct Cause {
    essence: Essence,
    clues: BTreeSet<Clue>,
    /// The number of reductions that have led here.
    reductions: u64,
}

impl Failure {
    /// Whether its bucket is known only once it is reduced. What holds up the machine is too dear
    /// to be told apart.
    pub fn is_mute(&self) -> bool {
        !self.is_disruptive() && self.symptom().is_weak()
    }

    /// The operations that it takes, as far as its case shows.
    pub fn essence(&self) -> Essence {
        Essence::of_failure(&self.case.scene, &self.assessment)
    }

    /// The signature of its bucket. That of a mute failure is taken from its case, if it
    /// `is_reduced`.
    pub fn bucket(&self, is_reduced: bool) -> Signature {
        if !is_reduced {
            return self.bucket_by("not reduced");
        }
        if let Some(bucket) = self.bucket_of_pass() {
            return bucket;
        }
        // A compiler that misreads one does so as the operand of any operation.
        if self.needs_null {
            return self.bucket_by("with a null constant");
        }
        let essence = self.essence();
        match self.assessment.added.and_then(misuse).filter(|_| !essence.is_telling()) {
            Some(misuse) => self.bucket_by(&format!("it adds {misuse}")),
            None => self.bucket_by(&format!("with {essence}")),
        }
    }

    /// The signature of its bucket, if one pass is known to be at fault. A pass goes wrong on all
    /// sorts of operations, so those of the minimal module would split one bug.
    pub fn bucket_of_pass(&self) -> Option<Signature> {
        let pass = Passes::at_fault(self.passes.as_ref()?)?;
        Some(self.bucket_by(&match self.assessment.added {
            Some(_) => format!("{pass} adds undefined behaviour"),
            None => format!("by {pass}"),
        }))
    }

    /// The signature of its bucket, which `mark` completes if it is mute.
    pub fn bucket_by(&self, mark: &str) -> Signature {
        let symptom = self.symptom();
        let signature = match symptom.cause() {
            _ if !self.is_mute() => symptom,
            "" => symptom.caused_by(mark.to_owned()),
            said => symptom.caused_by(format!("{said}, {mark}")),
        };
        if self.verdict() == Verdict::Flaky { signature.flaky() } else { signature }
    }
}

/// The name of undefined behaviour that a step adds by treating an operation as harmless. It does
/// so for all the operations of a family, so those of the minimal module would split one bug.
fn misuse(added: isoshade_judge::Cause) -> Option<&'static str> {
    use isoshade_judge::Cause::*;
    match added {
        DivisionByZero | DivisionOverflow => Some("a division that has no result"),
        DivisionByUndefined => Some("a division by an undefined value"),
        OutOfBounds { .. } | BeyondBuffer => Some("an access out of bounds"),
        _ => None,
    }
}

impl Causes {
    /// The kinds of transformation that are known to bring about `symptom`.
    pub fn triggers(&self, symptom: &Signature) -> BTreeSet<Kind> {
        self.of(symptom).flat_map(|(_, it)| &it.clues).map(|clue| clue.trigger).collect()
    }

    /// The kinds of transformation that are known to lead to `bucket`.
    pub fn triggers_of_bucket(&self, bucket: &Signature) -> BTreeSet<Kind> {
        let causes = self.0.values().filter_map(|symptom| symptom.causes.get(bucket));
        causes.flat_map(|it| &it.clues).map(|clue| clue.trigger).collect()
    }

    /// The likeliest bucket that would explain a mute `symptom` of shaders with `essence`, made by
    /// `kinds`. Now and then there is none all the same, so that the presumption is put to the test.
    pub fn presume(
        &mut self,
        symptom: &Signature,
        essence: &Essence,
        kinds: &BTreeSet<Kind>,
    ) -> Option<Signature> {
        let fits = |cause: &Cause| match kinds.is_empty() {
            true => cause.essence.is_in(essence),
            false => cause.clues.iter().any(|it| kinds.contains(&it.trigger)),
        };
        let fitting = self.of(symptom).filter(|(_, cause)| fits(cause));
        let likeliest = fitting.max_by_key(|(_, it)| (it.essence.is_in(essence), it.reductions));
        let bucket = likeliest?.0.clone();
        let so_far = self.0.get_mut(symptom)?;
        so_far.presumed += 1;
        let interval = 1 << (so_far.fruitless / PATIENCE).min(MAX_HALVINGS);
        (!so_far.presumed.is_multiple_of(interval)).then_some(bucket)
    }

    /// The bucket to which this clue to a mute `symptom` has led before.
    pub fn recognise(&mut self, symptom: &Signature, clue: &Clue) -> Option<Signature> {
        let so_far = self.0.get_mut(symptom)?;
        let (bucket, cause) = so_far.causes.iter_mut().find(|(_, it)| it.clues.contains(clue))?;
        cause.reductions += 1;
        so_far.fruitless += 1;
        Some(bucket.clone())
    }

    /// Notes that reducing a failure with `symptom` has led to `bucket`.
    pub fn learn(
        &mut self,
        symptom: &Signature,
        bucket: &Signature,
        essence: Essence,
        clue: Option<Clue>,
    ) {
        let so_far = self.0.entry(symptom.clone()).or_default();
        so_far.fruitless =
            if so_far.causes.contains_key(bucket) { so_far.fruitless + 1 } else { 0 };
        let cause = Cause { essence, clues: BTreeSet::new(), reductions: 0 };
        let cause = so_far.causes.entry(bucket.clone()).or_insert(cause);
        cause.reductions += 1;
        cause.clues.extend(clue);
    }

    fn of(&self, symptom: &Signature) -> impl Iterator<Item = (&Signature, &Cause)> {
        self.0.get(symptom).into_iter().flat_map(|it| &it.causes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn presumed_duplicates_are_reduced_ever_more_rarely_until_one_is_new() {
        let [symptom, old, new] = ["mismatch in a", "mismatch in a: old", "mismatch in a: new"]
            .map(|it| it.parse::<Signature>().unwrap());
        let (nothing, trigger) = (Essence::default(), Kind::ALL[0]);
        let clue = Clue { trigger, change: nothing.clone() };
        let (mut causes, mut reduced) = (Causes::default(), 0);
        for _ in 0..1000 {
            match causes.presume(&symptom, &nothing, &[trigger].into()) {
                Some(bucket) => assert_eq!(bucket, old),
                None => {
                    reduced += 1;
                    causes.learn(&symptom, &old, nothing.clone(), Some(clue.clone()));
                }
            }
        }
        assert!((30..50).contains(&reduced), "{reduced}");
        assert_eq!(causes.presume(&symptom, &nothing, &[Kind::ALL[1]].into()), None);
        causes.learn(&symptom, &new, nothing.clone(), None);
        assert_eq!(causes.presume(&symptom, &nothing, &[trigger].into()), None);
    }
}

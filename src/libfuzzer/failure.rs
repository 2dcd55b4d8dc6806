//! From a failure to the message that ends a run, unless the bug is known.

use std::convert::Infallible;

use clap::ValueEnum;

use super::Harness;
use super::check::{Candidate, Check, Failure};
use crate::config;
use crate::investigate::Known;
use crate::logs::Signature;
use crate::oracle::{Assessment, Verdict};
use isoshade_mutate::reduce;
use isoshade_mutate::transform::{Kind, Transformation};

/// The most runs that a recipe is reduced in.
const RUNS: usize = 400;

/// A wrong output has no message, so it is known by a kind of transformation that it needs.
fn after(mismatch: &Signature, kind: Kind) -> Signature {
    mismatch.caused_by(format!("after {kind}"))
}

impl Candidate<'_> {
    /// The test's recipe, without the kinds after which outputs are known to be wrong.
    pub fn without_known(&self) -> Vec<Transformation> {
        let mismatch = Failure::new(Verdict::Mismatch, self.harness.blames(), String::new());
        let is_new = |kind| self.known.matching(&after(&mismatch.signature, kind)).is_none();
        self.test.variant.transformations.iter().filter(|it| is_new(it.kind())).cloned().collect()
    }
}

impl Harness {
    /// Whether a failure that a worker has shown would have ended the fuzz target's run too.
    pub fn ends_on(self, Assessment { verdict, detail, .. }: &Assessment, known: &Known) -> bool {
        let counts = match self {
            Harness::NagaCrashes | Harness::NagaWgsl => {
                matches!(verdict, Verdict::Crash | Verdict::Hang)
            }
            _ => verdict.is_failure() && *verdict != Verdict::Rejected,
        };
        let failure = Failure::new(*verdict, self.blames(), detail.clone());
        counts && known.matching(&failure.signature).is_none()
    }
}

/// Nothing if `failure` of `whole` is a known bug; or else what the user is told of it.
pub fn explain(whole: &Candidate, check: Check, mut failure: Failure) -> Result<(), String> {
    let Candidate { test, known, .. } = whole;
    let is_known = |signature: &Signature| known.matching(signature).is_some();
    let replayed = |recipe: &[Transformation]| test.reference.replay(recipe).module;
    let alone = format!("on {}", test.prepared.name);
    let mut recipe = test.variant.transformations.clone();
    if failure.signature.verdict() == Verdict::Mismatch {
        if is_known(&failure.signature.caused_by(alone.clone())) {
            return Ok(());
        }
        recipe = whole.without_known();
        if recipe.len() < test.variant.transformations.len() {
            let Err(other) = check(&whole.with(&replayed(&recipe))) else { return Ok(()) };
            failure = other;
        }
    }
    if is_known(&failure.signature) {
        return Ok(());
    }

    let Ok(reduced) = reduce::subsequence(&recipe, reduce::Budget::of(RUNS), |recipe| {
        let again = check(&whole.with(&replayed(recipe))).err();
        Ok::<_, Infallible>(again.is_some_and(|it| it.signature == failure.signature))
    });
    let (recipe, module) = (&reduced.best, replayed(&reduced.best));
    let least = whole.with(&module);
    // A compiler is not blamed for what it makes of a variant that is wrong itself.
    let Failure { mut signature, detail } =
        least.is_faithful(true).and_then(|_| check(&least)).err().unwrap_or(failure);
    if signature.verdict() == Verdict::Mismatch {
        signature = match recipe.last() {
            Some(last) => after(&signature, last.kind()),
            None => signature.caused_by(alone),
        };
    }
    if is_known(&signature) {
        return Ok(());
    }
    let kinds: Vec<_> = recipe.iter().map(|it| it.kind().name()).collect();
    Err(format!(
        "{signature}\n{detail}\n\n{}, with the transformations [{}]:\n{}\n{}",
        test.prepared.name,
        kinds.join(", "),
        isoshade_spirv::diff(&replayed(&[]), &module, ["reference", "variant"]),
        advice(whole.harness, &signature),
    ))
}

/// What the user can do next.
pub fn advice(harness: Harness, signature: &Signature) -> String {
    let name = harness.to_possible_value().expect("each has a name");
    let target = match harness {
        Harness::Pass => " --compiler 'PROGRAM {in} {out}'",
        _ => "",
    };
    let entry = Known::added_to("", &[signature], "").expect("an empty file is TOML");
    let pass_over = match signature.is_weak() {
        true => "Its signature says too little for it to be listed as known.".to_owned(),
        false => format!("To pass over it, add this to {}:\n\n{entry}", config::FILE_NAME),
    };
    format!(
        "For a report, run:\n\nisoshade reduce --artefact {} ARTEFACT{target} --out DIR\n\n{pass_over}",
        name.get_name()
    )
}

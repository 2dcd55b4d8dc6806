//! Holding what each compiler has made against what it was given.

use std::borrow::Cow;

use isoshade_judge::{Judgement, Options, Refusal, Relation, Rules};
use isoshade_scene::Language;
use isoshade_targets::{Outcome, Product, Role, Work};

use super::blame::makers;
use super::change::{Terms, is_of_division};
use super::{Assessment, Change, Difference, NoVerdict, Oracle, Verdict};

/// What ends the detail of a wrong product that was text.
pub const ONCE_READ_BACK: &str = ", once a bridge has read its text back";

/// What is known before the executor runs.
pub enum Interim<'o> {
    /// The verdict, which no run could change.
    Decided(Box<Assessment>),
    /// What the outputs are to be held against, if the judge can tell.
    Open(Option<Box<Standards<'o>>>),
}

/// What the outputs may be, by each form that the shaders have had.
pub struct Standards<'o> {
    /// By the modules that went in, under the loosest language on the route.
    pub(super) input: Cow<'o, Judgement>,
    /// By the last modules that were passed on, unless those are the first.
    passed_on: Option<Judgement>,
    /// By the text that the next part reads, as a bridge has read it back.
    pub(super) read_back: Option<Judgement>,
    /// The hops that have left an output less constrained than they found it.
    pub(super) wideners: Vec<usize>,
    /// The hops from the first whose product the judge cannot run.
    pub(super) unjudged: Vec<usize>,
}

impl Standards<'_> {
    pub(super) fn passed_on(&self) -> &Judgement {
        self.passed_on.as_ref().unwrap_or(&self.input)
    }
}

impl<'o> Oracle<'o> {
    /// Finds the first compiler that has broken something.
    pub fn after_steps(&self, outcome: &Outcome) -> Result<Interim<'o>, NoVerdict> {
        let work = self.setup.target.executor.work();
        let interim = match &self.case.standard {
            Err(Refusal::Stopped) => return Err(NoVerdict::Stopped),
            Ok(judgement) if work != Work::Nothing => self.check_products(judgement, outcome)?,
            Err(Refusal::Undefined(how)) => decided(Verdict::Undefined, how.to_string()),
            Err(refusal) if work == Work::Judging => unsupported(refusal.to_string())?,
            _ => Interim::Open(None),
        };
        Ok(match (interim, &outcome.stop) {
            (Interim::Decided(failure), _) if failure.verdict.is_failure() => {
                Interim::Decided(failure)
            }
            (_, Some((at, stop))) if *at < outcome.route.len() => {
                Interim::Decided(self.stopped(outcome, *at, stop)?.into())
            }
            (interim, _) => interim,
        })
    }

    /// Holds each product against the one before it, and blames the first that breaks it.
    fn check_products(
        &self,
        judgement: &'o Judgement,
        outcome: &Outcome,
    ) -> Result<Interim<'o>, NoVerdict> {
        let rules = self.rules;
        let mut input = Cow::Borrowed(judgement);
        if rules != Rules::Vulkan && rules.matter_to(&self.case.scene) {
            match isoshade_judge::judge(&self.case.scene, &Options { rules, ..Options::default() })
            {
                Ok(loose) => input = Cow::Owned(loose),
                Err(Refusal::Stopped) => return Err(NoVerdict::Stopped),
                Err(why) => return unsupported(format!("under a source language's floats, {why}")),
            }
        }
        let (wideners, unjudged) = Default::default();
        let mut so_far = Standards { input, passed_on: None, read_back: None, wideners, unjudged };
        for product @ Product { hop, scene } in &outcome.products {
            let is_read_back = outcome.route[*hop].role != Role::Step
                && Language::PRINTED.contains(&outcome.route[*hop].compiler.input());
            let terms = Terms { rules, is_read_back, is_hasty: self.is_hasty };
            let change = |standard| Change::under(terms, standard, scene);
            let is_broken = |standard| matches!(change(standard), Change::Broken { .. });
            let wrong = |standard, culprits: &[usize], how, witness, is_undefined| {
                Ok(self.wrong_product(
                    outcome,
                    product,
                    standard,
                    culprits,
                    (how, witness, is_undefined),
                ))
            };
            match change(so_far.passed_on()) {
                Change::Kept { later, is_wider } => {
                    if !so_far.wideners.is_empty()
                        && let Relation::Broken(how) =
                            isoshade_judge::compare(&so_far.input, &later)
                    {
                        let witness = Some(later.witness());
                        return wrong(
                            &so_far.input,
                            &so_far.wideners,
                            how.to_string(),
                            witness,
                            false,
                        );
                    }
                    if is_wider {
                        so_far.wideners.extend(makers(outcome, *hop));
                    }
                    match outcome.route[*hop].role {
                        Role::Check => so_far.read_back = Some(later),
                        _ => (so_far.passed_on, so_far.read_back) = (Some(later), None),
                    }
                }
                Change::Broken { how, witness, is_undefined } => {
                    // A step that reads text is right if it does what the text says.
                    let culprits = match &so_far.read_back {
                        Some(text) if !so_far.wideners.is_empty() && !is_broken(text) => {
                            so_far.wideners.clone()
                        }
                        _ => makers(outcome, *hop),
                    };
                    return wrong(so_far.passed_on(), &culprits, how, witness, is_undefined);
                }
                Change::Unknown(Refusal::Stopped) => return Err(NoVerdict::Stopped),
                Change::Unknown(Refusal::Undefined(how)) if is_of_division(&how.cause) => {
                    return unsupported(
                        "a division by zero in text, whose result reaches no output",
                    );
                }
                Change::Unknown(Refusal::Undefined(_)) => {
                    return unsupported(
                        "a choice by an undefined value, which has become a branch",
                    );
                }
                Change::Unknown(why) if self.setup.target.executor.work() == Work::Judging => {
                    return unsupported(format!("after a step, {why}"));
                }
                Change::Unknown(_) => {
                    let later = outcome.products.iter().filter(|it| it.hop >= *hop);
                    so_far.unjudged = later.flat_map(|it| makers(outcome, it.hop)).collect();
                    break;
                }
            }
        }
        Ok(Interim::Open(Some(so_far.into())))
    }

    fn wrong_product(
        &self,
        outcome: &Outcome,
        Product { hop, scene }: &Product,
        standard: &Judgement,
        culprits: &[usize],
        (mut how, witness, is_undefined): (String, Option<isoshade_scene::Outputs>, bool),
    ) -> Interim<'o> {
        if outcome.route[*hop].name != outcome.route[culprits[0]].name
            && outcome.route[*hop].role != Role::Step
        {
            how += ONCE_READ_BACK;
        }
        Interim::Decided(Box::new(Assessment {
            blame: Some(self.blame(outcome, culprits, *hop)),
            product: Some(scene.clone()),
            difference: witness.as_ref().and_then(|it| Some(Difference::of(standard, it)?.0)),
            outputs: witness,
            is_undefined,
            ..Assessment::new(Verdict::Mismatch, how)
        }))
    }
}

fn decided<'o>(verdict: Verdict, detail: impl Into<String>) -> Interim<'o> {
    Interim::Decided(Assessment::new(verdict, detail).into())
}

fn unsupported<'o>(what: impl Into<String>) -> Result<Interim<'o>, NoVerdict> {
    Ok(decided(Verdict::Unsupported, what))
}

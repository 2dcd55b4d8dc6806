//! What tells one bug from another.

use isoshade_mutate::trigger::Trigger;
use isoshade_scene::Language;
use isoshade_targets::Target;
use serde::{Deserialize, Serialize};

use super::Failure;
use crate::logs::Signature;
use crate::oracle::Verdict;
use isoshade_tools::hashes;

/// The cause of a failure. Where the symptom has a telling message or a stack frame, that is all of
/// it. Otherwise the trigger, the pass and the languages are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    /// The verdict, the blame, and what the compiler has said.
    pub symptom: Signature,
    /// What the failure goes away without.
    pub trigger: Option<Trigger>,
    /// The last of the fewest passes that it takes.
    pub pass: Option<String>,
    /// The reader and the writer that it takes.
    #[serde(flatten)]
    pub languages: Languages,
    /// A hash of the failing case, where nothing else tells its bug from others.
    pub case: Option<String>,
}

/// The languages of a compiler that has several. Two of its readers or writers may each have a bug on one trigger.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Languages {
    /// What it has read, if that was printed. The trigger itself tells a module from a program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reads: Option<Language>,
    /// The text that an option has made it write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    writes: Option<Language>,
}

impl Languages {
    /// Those of the compiler that `failure` is held against.
    pub(super) fn of(failure: &Failure) -> Self {
        let (target, blame) = (&failure.setup.target, failure.assessment.blame.as_ref());
        let (route, at) =
            (target.route().unwrap_or_default(), blame.and_then(|it| it.hops.first()));
        let compiler = at.and_then(|&at| route.get(at)).map(|hop| &hop.compiler);
        let chosen = compiler.filter(|it| it.option().is_some()).map(|it| it.output());
        Self {
            reads: Some(target.language)
                .filter(|it| at == Some(&0) && Language::PRINTED.contains(it)),
            writes: chosen.filter(|it| Language::TEXTS.contains(it)),
        }
    }

    /// Whether `target` runs the writer, if there is one.
    pub fn are_used_by(self, target: &Target) -> bool {
        self.writes.is_none_or(|own| target.compilers().any(|(_, it)| it.output() == own))
    }

    /// Whether a bug that takes `other` may be one that a failure with these shows. Unless the compiler's
    /// usual writer `has_passed`, the fault may lie in what all its writers share.
    pub(super) fn may_show(self, other: Self, has_passed: bool) -> bool {
        self == other || !has_passed && other == Self { writes: None, ..self }
    }

    /// What follows a trigger in a signature or a title.
    pub fn suffix(self) -> String {
        let clause =
            |(verb, language): (_, Option<Language>)| Some(format!(", {verb} {}", language?));
        [("reading", self.reads), ("writing", self.writes)].into_iter().filter_map(clause).collect()
    }
}

impl Cause {
    /// The cause of which only `symptom` is known.
    pub fn bare(symptom: Signature) -> Self {
        Self { symptom, trigger: None, pass: None, languages: Languages::default(), case: None }
    }

    /// As much of the cause as `failure` shows without an experiment.
    pub(super) fn of(failure: &Failure) -> Self {
        let symptom = failure.symptom();
        let symptom = if failure.verdict() == Verdict::Flaky { symptom.flaky() } else { symptom };
        let hash = || hashes::hash(failure.case.scene.fingerprint().to_string().as_bytes());
        Self {
            case: failure.needs_experiment().then(|| hash()[..8].to_owned()),
            ..Self::bare(symptom)
        }
    }

    /// Adds the trigger that an experiment on `failure` has found.
    pub(super) fn explain(&mut self, trigger: Trigger, failure: &Failure) {
        let last = failure.passes.iter().flatten().last();
        self.pass = last.and_then(|pass| pass.split('=').next()).map(str::to_owned);
        self.languages = Languages::of(failure);
        (self.trigger, self.case) = (Some(trigger), None);
    }

    /// Whether only an experiment names it, so that a known bug of this cause needs a witness.
    pub fn is_by_experiment(&self) -> bool {
        self.symptom.is_weak()
    }

    /// Whether both are of one bug.
    pub fn is_same(&self, other: &Self) -> bool {
        if self.is_by_experiment() {
            self == other
        } else {
            self.symptom.is_same_bug(&other.symptom)
        }
    }

    /// Whether both have one verdict and blame, and triggers in the same languages.
    pub(super) fn is_of_one_kind_with(&self, other: &Self) -> bool {
        let kind = |it: &Self| {
            let level = it.trigger.as_ref().map(std::mem::discriminant);
            (it.symptom.caused_by(String::new()), it.languages, level)
        };
        self.trigger.is_some() && kind(self) == kind(other)
    }

    /// Whether triggers name both, and nothing else but the pass tells them apart.
    fn differs_only_in_trigger(&self, other: &Self) -> bool {
        self.is_by_experiment() && self.symptom == other.symptom && self.is_of_one_kind_with(other)
    }

    /// Whether both are taken for forms of one bug. Passes share their rules of folding, so the pass does
    /// not count.
    pub(super) fn is_form_of(&self, other: &Self) -> bool {
        let triggers = self.trigger.as_ref().zip(other.trigger.as_ref());
        self.differs_only_in_trigger(other) && triggers.is_some_and(|(a, b)| a.is_form_of(b))
    }

    /// Whether both look alike, though they differ in blame, verdict or details.
    pub fn is_related(&self, other: &Self) -> bool {
        let triggers = self.trigger.as_ref().zip(other.trigger.as_ref());
        !self.is_same(other)
            && (triggers.is_some_and(|(own, others)| own.resembles(others))
                || self.symptom.blaming("").is_same_bug(&other.symptom))
    }

    /// This cause as one line, from which the id of its report comes.
    pub fn signature(&self) -> Signature {
        let languages = self.languages.suffix();
        let found = match (&self.trigger, &self.pass, &self.case) {
            _ if !self.is_by_experiment() => None,
            (Some(trigger), Some(pass), _) => Some(format!("on {trigger}, in {pass}{languages}")),
            (Some(trigger), None, _) => Some(format!("on {trigger}{languages}")),
            (None, _, case) => case.as_ref().map(|hash| format!("unexplained, in case {hash}")),
        };
        let said = Some(self.symptom.cause().to_owned()).filter(|it| !it.is_empty());
        self.symptom.caused_by(Vec::from_iter(said.into_iter().chain(found)).join(", "))
    }
}

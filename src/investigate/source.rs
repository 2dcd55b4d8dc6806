//! What is particular to testing source text: programs that must be refused, and features that a
//! compiler lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use isoshade_judge::Case;
use isoshade_scene::load::Input;
use isoshade_scene::{Language, Scene, wgsl};
use isoshade_source::Feature;
use isoshade_targets::{Part, Setup, executor};
use isoshade_tools::Limits;

use super::{Scrutiny, Tester};
use crate::oracle::{Assessment, NoVerdict, Verdict};

impl Tester {
    /// Why `failure` is not the target's fault, where the reason lies in the source of `case`.
    pub(super) fn source_excuse(
        &self,
        failure: &Assessment,
        case: &Case,
    ) -> Result<Option<String>, NoVerdict> {
        let target = &self.setup.target;
        if target.language == Language::Spv || !self.heeds_quirks {
            return Ok(None);
        }
        let zeroes = target.steps.first().is_none_or(|it| it.compiler.zeroes_workgroup_memory());
        if failure.verdict == Verdict::Mismatch && !zeroes && case.relies_on_zeroes() {
            return Ok(Some("zeroed workgroup memory, which is switched off".to_owned()));
        }
        let is_by_reader = failure.blame.as_ref().is_some_and(|it| it.hops == [0]);
        if failure.verdict != Verdict::Rejected
            || !is_by_reader
            || target.language != Language::Wgsl
        {
            return Ok(None);
        }
        let lacking = lacks_among(&self.setup, features(&case.scene))?;
        Ok(lacking.first().map(|it| it.name().to_owned()))
    }
}

/// The features that the first part of `setup` lacks, if it reads WGSL.
pub fn lacks(setup: &Setup) -> Result<BTreeSet<Feature>, NoVerdict> {
    let reads = setup.target.reads(Language::Wgsl);
    lacks_among(setup, Feature::ALL.iter().copied().filter(|_| reads).collect())
}

fn features(scene: &Scene) -> BTreeSet<Feature> {
    let texts = scene.subjects().into_iter().filter_map(|id| scene[id].source.as_ref());
    texts.filter_map(|it| it.program(&it.tree().ok()?).ok()).flat_map(|it| it.features).collect()
}

/// A part lacks a feature if it refuses the plainest shader that has it, and takes one that has none.
fn lacks_among(setup: &Setup, features: BTreeSet<Feature>) -> Result<BTreeSet<Feature>, NoVerdict> {
    type Key = (String, Vec<String>, Option<Feature>);
    static TRIED: Mutex<BTreeMap<Key, bool>> = Mutex::new(BTreeMap::new());
    let tried = || TRIED.lock().unwrap_or_else(PoisonError::into_inner);
    let reader = Arc::new(match setup.target.steps.first() {
        Some(step) => setup.with_executor(executor::none()).with_steps(vec![step.clone()]),
        None => setup.only(Part::Executor),
    });
    let (name, versions) =
        (reader.target.to_string(), Vec::from_iter(reader.versions.values().cloned()));
    let mut tester = Tester {
        heeds_quirks: false,
        ..Tester::new(reader, Limits::installed().unwrap_or_default())
    };
    let mut refuses = |feature: Option<Feature>| {
        let key = (name.clone(), versions.clone(), feature);
        if let Some(&answer) = tried().get(&key) {
            return Ok::<_, NoVerdict>(answer);
        }
        let shader = wgsl::first_shader(&Feature::witness(feature))
            .map_err(|it| NoVerdict::SelfCheck(it.to_string()))?;
        // No compiler is asked about what a scene cannot hold.
        let Ok(case) = Case::of(&Input::Bare(shader)) else { return Ok(false) };
        let verdict = tester.test(&case, None, Scrutiny::Screening(None))?.verdict;
        Ok(*tried()
            .entry(key)
            .or_insert(matches!(verdict, Verdict::Rejected | Verdict::Unsupported)))
    };
    let mut lacking = BTreeSet::new();
    for feature in features {
        lacking.extend((refuses(Some(feature))? && !refuses(None)?).then_some(feature));
    }
    Ok(lacking)
}

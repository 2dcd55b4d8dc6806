//! Variants by the thousand, each held against `spirv-val` and the judge.

use std::collections::BTreeSet;
use std::path::Path;

use super::*;
use crate::transform::testing::{COMPUTE, FRAGMENT, complaint};
use isoshade_judge::Case;
use isoshade_judge::{Judgement, Options, Refusal, Relation, compare, judge};
use isoshade_scene::load::{self, Loaded};
use isoshade_scene::{Scene, ShaderId, corpus::corpus};
use isoshade_testing::{rounds, shared_files};

/// A shader in its scene.
pub struct Subject {
    name: String,
    scene: Scene,
    shader: ShaderId,
    /// Unless the judge cannot run it.
    judgement: Option<Judgement>,
    pub reference: Reference,
}

/// What variants have shown.
#[derive(Debug, Default)]
pub struct Tally {
    pub variants: usize,
    pub judged: usize,
    /// Those that the judge could not finish, though it could their reference.
    undecided: usize,
    /// Constrained outputs, of the references and of the variants.
    pub constrained: [usize; 2],
    pub kinds: BTreeSet<Kind>,
    pub faults: Vec<String>,
}

impl Tally {
    /// The share of the references' constrained outputs that the variants kept.
    pub fn kept(&self) -> f64 {
        self.constrained[1] as f64 / self.constrained[0] as f64
    }
}

/// Why a compiler may refuse `module`, if it may.
fn flaw(module: &Module) -> Option<String> {
    complaint(module).or_else(|| isoshade_spirv::broken_vulkan_rule(module))
}

impl Subject {
    pub fn all(inputs: impl IntoIterator<Item = Loaded>) -> Vec<Self> {
        let each = inputs.into_iter().filter_map(|Loaded { name, input }| {
            let scene = Case::of(&input).ok()?.scene;
            let shader = *scene.subjects().first()?;
            let judgement =
                judge(&scene, &Options { profile: Some(shader), ..Options::default() }).ok();
            let module = scene[shader].binary.decode().unwrap();
            if let Some(complaint) = flaw(&module) {
                eprintln!("skipped: {name} is not valid itself: {complaint}");
                return None;
            }
            let mut reference = Reference::new(&module).unwrap();
            if let Some(profile) = judgement.as_ref().and_then(Judgement::profile) {
                reference.observe(profile);
            }
            Some(Self { name, scene, shader, judgement, reference })
        });
        each.collect()
    }

    pub fn fixtures() -> Vec<Self> {
        let read =
            |text: &str| load::contents(Path::new("fixture.spvasm"), text.as_bytes()).unwrap();
        Self::all([FRAGMENT, COMPUTE].into_iter().flat_map(read))
    }

    pub fn corpus() -> Vec<Self> {
        let inputs = corpus().unwrap();
        let (count, all) = (inputs.len(), Self::all(inputs));
        assert_eq!(all.iter().filter(|it| it.judgement.is_some()).count(), count);
        all
    }

    /// Other people's shaders.
    fn shared() -> Vec<Self> {
        let tint = shared_files("public/tint", "spvasm");
        let paths = shared_files("samples", "spvasm").into_iter().chain(tint);
        Self::all(paths.flat_map(|path| load::unvalidated_file(&path).unwrap()))
    }

    /// What is wrong with `module` as a variant; else its constrained outputs, if it was judged.
    fn examine(&self, module: &Module) -> Result<Option<usize>, String> {
        flaw(module).map_or(Ok(()), Err)?;
        let Some(earlier) = &self.judgement else { return Ok(None) };
        match judge(&self.scene.with_binary(self.shader, module.encode()), &Options::default()) {
            Ok(later) => match compare(earlier, &later) {
                Relation::Broken(violation) => Err(format!("differs at {}", violation.offset)),
                _ => Ok(Some(later.constrained().constrained)),
            },
            Err(Refusal::Undefined(why)) => Err(why.to_string()),
            Err(_) => Ok(None),
        }
    }

    /// Replays `transformations`, and notes the outcome.
    pub fn test(&self, transformations: &[Transformation], tally: &mut Tally) {
        let examine = |it: &[Transformation]| self.examine(&self.reference.replay(it).module);
        tally.variants += 1;
        tally.kinds.extend(transformations.iter().map(Transformation::kind));
        match (examine(transformations), &self.judgement) {
            (Ok(Some(kept)), Some(earlier)) => {
                let all = earlier.constrained().constrained;
                tally.judged += 1;
                tally.constrained =
                    [tally.constrained[0] + all, tally.constrained[1] + kept.min(all)];
            }
            (Ok(_), earlier) => tally.undecided += usize::from(earlier.is_some()),
            (Err(_), _) => {
                let culprits = shrink(transformations.to_vec(), |it| examine(it).is_err());
                let fault = examine(&culprits).unwrap_err();
                let lines = culprits.iter().map(|it| serde_json::to_string(it).unwrap());
                tally.faults.push(format!(
                    "{}: {fault}\n{}",
                    self.name,
                    lines.collect::<Vec<_>>().join("\n")
                ));
            }
        }
    }

    pub fn recipe(&self, transformations: usize, seed: u64) -> Vec<Transformation> {
        let settings = Settings { transformations, ..Settings::default() };
        variant(&self.reference, &settings, &mut Choices::seeded(&self.name, &[seed]))
            .transformations
    }
}

/// Drops ever smaller runs, so that a failure names few transformations.
fn shrink(
    mut all: Vec<Transformation>,
    fails: impl Fn(&[Transformation]) -> bool,
) -> Vec<Transformation> {
    for run in [64, 16, 4, 1, 1] {
        for start in (0..all.len()).step_by(run).rev() {
            let rest = [&all[..start], &all[(start + run).min(all.len())..]].concat();
            if fails(&rest) {
                all = rest;
            }
        }
    }
    all
}

/// Each round makes a variant of every subject. Every fourth has been cut at random.
/// `ISOSHADE_SOAK_ROUNDS` names other rounds than the usual, such as `0..300`.
#[test]
fn variants_of_everything_are_valid_and_equivalent() {
    let rounds = std::env::var("ISOSHADE_SOAK_ROUNDS").unwrap_or(rounds("0..1", "0..20").into());
    let (first, end) = rounds.split_once("..").expect("a range of rounds");
    let subjects = [Subject::fixtures(), Subject::corpus(), Subject::shared()];
    let mut tally = Tally::default();
    for round in first.parse().unwrap()..end.parse().unwrap() {
        for subject in subjects.iter().flatten() {
            let mut recipe = subject.recipe([200, 50, 200, 600, 200][round as usize % 5], round);
            let mut choices = Choices::seeded("cut", &[round]);
            recipe.retain(|_| round % 4 != 3 || choices.chance(3, 4));
            subject.test(&recipe, &mut tally);
            assert!(tally.faults.len() < 6, "{}", tally.faults.join("\n\n"));
        }
        let Tally { variants, judged, undecided, .. } = tally;
        let (kinds, faults, kept) = (tally.kinds.len(), tally.faults.len(), 100.0 * tally.kept());
        eprintln!(
            "{variants} variants, {judged} judged, {undecided} undecided, {kinds} kinds, \
             {kept:.2}% of constrained outputs kept, {faults} faults"
        );
    }
    assert!(tally.faults.is_empty(), "{}", tally.faults.join("\n\n"));
}

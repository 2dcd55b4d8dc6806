//! Drawing a reference.

use std::sync::{Arc, LazyLock};

use isoshade_choices::{Choices, Weight};
use isoshade_mutate::generate::Motif;
use isoshade_mutate::transform::Kind;
use isoshade_mutate::{Prepared, generate, program};
use isoshade_scene::Language;
use isoshade_scene::load::{Input, Loaded};
use isoshade_spirv::Feature;

use super::Campaign;
use super::epoch::Epoch;
use super::job::Job;
use super::pool::Entry;
use super::weights::{Ingredient, Weights};
use crate::oracle::NoVerdict;

/// One test in this many has a synthesised reference, in a campaign that has them.
const SYNTHESIS_SHARE: usize = 4;

/// The share of the tests that have a synthesised program, in a campaign that tests SPIR-V too and in one
/// that does not.
const PROGRAM_SHARES: [(usize, usize); 2] = [(1, 2), (7, 8)];
/// The number of random draws that a test gets to find a reference that is not retired.
const DRAWS: usize = 8;

/// A reference, and the targets on which it is not retired.
type Drawn = (Arc<Entry>, Vec<usize>);

/// One synthesised reference in this many has its buffers laid out anew.
const RELAID: usize = 8;

/// One of the rest in this many gets specialisation constants for its sizes.
const SPECIALISED: usize = 10;

static CORPUS: LazyLock<Vec<Loaded>> =
    LazyLock::new(|| isoshade_scene::corpus::corpus().unwrap_or_default());

impl Job<'_> {
    /// A reference that can be transformed, and run on some of `targets`.
    pub fn draw_reference(
        &mut self,
        epoch @ Epoch { weights, .. }: &Epoch,
        targets: &[usize],
        choices: &mut Choices,
    ) -> Result<Option<Drawn>, NoVerdict> {
        let Campaign { plan, pool, progress, .. } = self.campaign;
        let (count, mut languages) = (plan.references.len(), plan.languages_in_use());
        languages.retain(|&it| !self.given(targets, it).is_empty());
        let has_modules = languages.contains(&Language::Spv);
        let (times, of) = PROGRAM_SHARES[usize::from(!has_modules)];
        let texts = &languages[usize::from(has_modules)..];
        if plan.synthesises
            && !texts.is_empty()
            && choices.chance(times, of)
            && let Some(entry) =
                (0..DRAWS).find_map(|_| self.synthesise_program((texts, targets), weights, choices))
        {
            return Ok(Some((Arc::clone(&entry), entry.targets.clone())));
        }
        let mut draws: Vec<_> = (0..DRAWS)
            .map(|at| {
                let share =
                    (usize::from(plan.synthesises && has_modules && at == 0), SYNTHESIS_SHARE);
                weights.draw_source(count, share, choices)
            })
            .collect();
        // A sweep makes sure of an end.
        let start = draws.pop().flatten().unwrap_or(0);
        let random = draws.len();
        for (at, source) in
            draws.into_iter().chain((start..count).chain(0..start).map(Some)).enumerate()
        {
            let Some(source) = source else {
                match self.synthesise(targets, epoch, choices) {
                    Some(entry) => return Ok(Some((Arc::clone(&entry), entry.targets.clone()))),
                    None => continue,
                }
            };
            let mut entries = pool.get(source, |line| progress.say(line));
            choices.shuffle(&mut entries);
            entries.retain(|it| {
                !plan.adapts || at >= random || it.weight().is_none_or(|it| it.admits(choices))
            });
            for entry in entries {
                self.test.reference = entry.key();
                let mut live = Vec::new();
                for &target in entry.targets.iter().filter(|it| targets.contains(it)) {
                    if self.campaign.is_out_of_time() {
                        return Err(NoVerdict::Stopped);
                    }
                    self.test.is_reference = true;
                    live.extend(self.is_live(epoch, &entry, (source, target))?.then_some(target));
                    self.test.is_reference = false;
                }
                if !live.is_empty() && entry.prepared.untransformable().is_none() {
                    return Ok(Some((entry, live)));
                }
            }
        }
        Ok(None)
    }

    /// A module for one of `targets`, which goes to all that have what it uses.
    fn synthesise(
        &mut self,
        targets: &[usize],
        epoch: &Epoch,
        choices: &mut Choices,
    ) -> Option<Arc<Entry>> {
        let (Campaign { plan, avoided, .. }, mut targets) =
            (self.campaign, self.given(targets, Language::Spv));
        let lacking = |target: usize| Motif::needing(&avoided[target].always);
        let (mut odds, steered_off) =
            (epoch.weights.motifs(), epoch.steered_features(self.steered(&targets)));
        odds.extend(Motif::needing(&steered_off).map(|it| (it, Weight::NEVER)));
        odds.extend(lacking(*choices.pick(&targets)?).map(|it| (it, Weight::NEVER)));
        odds.extend(plan.exclusions.motifs());
        let (shader, motifs) = generate::synthesise(&odds, choices);
        targets.retain(|&it| lacking(it).all(|motif| !motifs.contains(&motif)));
        let motifs = motifs.into_iter().map(Ingredient::Motif).collect();
        let takes_layouts = |&it: &usize| {
            let mut left_out = avoided[it].always.iter().copied().chain(plan.exclusions.features());
            left_out.all(|it| it != Feature::FreeLayout)
        };
        if targets.iter().any(takes_layouts) && choices.chance(1, RELAID) {
            targets.retain(takes_layouts);
            // The corpus has the structures and the matrices.
            let (shader, motifs) = match choices.pick(&CORPUS).map(|it| &it.input) {
                Some(Input::Bare(other)) if choices.chance(1, 2) => (other, Vec::new()),
                _ => (&shader, motifs),
            };
            let shader = generate::relaid(shader, choices).unwrap_or_else(|| shader.clone());
            return self.entry(Input::Bare(shader), motifs, targets);
        }
        let is_allowed = plan.exclusions.kinds().all(|it| it != Kind::SpecConstant);
        let specialised = (is_allowed && choices.chance(1, SPECIALISED))
            .then(|| generate::specialised(&shader, choices));
        self.entry(Input::Bare(specialised.flatten().unwrap_or(shader)), motifs, targets)
    }

    /// A program in one of `languages` for one of `targets`, which goes to all that have the features of that one.
    fn synthesise_program(
        &mut self,
        (languages, targets): (&[Language], &[usize]),
        weights: &Weights,
        choices: &mut Choices,
    ) -> Option<Arc<Entry>> {
        let language = if let [only] = languages { *only } else { *choices.pick(languages)? };
        let (mut targets, lacks) =
            (self.given(targets, language), |target| self.campaign.lacks(target, language));
        let lead = lacks(*choices.pick(&targets)?);
        targets.retain(|&it| lacks(it).is_subset(&lead));
        let (exclusions, mut odds) = (&self.campaign.plan.exclusions, weights.program_motifs());
        odds.extend(exclusions.program_motifs());
        let program::Synthesised { mut scene, motifs } =
            program::synthesise(&odds, &(&lead | &exclusions.source_features()), choices);
        scene.print_as(language);
        self.entry(
            Input::Script(scene),
            motifs.into_iter().map(Ingredient::ProgramMotif).collect(),
            targets,
        )
    }

    /// Those of `targets` that are given shaders in `language`.
    fn given(&self, targets: &[usize], language: Language) -> Vec<usize> {
        targets.iter().copied().filter(|&it| self.campaign.plan.gives(it, language)).collect()
    }

    fn entry(
        &mut self,
        input: Input,
        motifs: Vec<Ingredient>,
        mut targets: Vec<usize>,
    ) -> Option<Arc<Entry>> {
        let name = format!("synthesised reference {}-{}", self.campaign.plan.seed, self.index());
        self.test.reference.clone_from(&name);
        let prepared = Prepared::new(&Loaded { name, input }).ok()?;
        targets.retain(|&it| self.campaign.plan.targets[it].target.suits(&prepared.case.scene));
        (prepared.case.standard.is_ok() && !targets.is_empty())
            .then(|| Entry::synthesised(prepared, motifs, targets))
    }
}

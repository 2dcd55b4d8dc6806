//! Drawing a reference, and retiring it on the targets that do not pass it.

use std::sync::{Arc, LazyLock};

use isoshade_spirv::Feature;

use isoshade_choices::Choices;
use isoshade_judge::Case;
use isoshade_mutate::{Prepared, generate, program};
use isoshade_scene::load::{Input, Loaded};
use isoshade_scene::{Language, Outputs, ShaderId};
use isoshade_targets::Setup;

use super::Campaign;
use super::job::{Job, Test};
use super::pool::{Entry, Standing};
use super::weights::{Ingredient, Weights};
use crate::investigate::{Conclusion, Failure, Scrutiny};
use crate::oracle::{Assessment, NoVerdict, Verdict};
use crate::store::Activity;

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

static CORPUS: LazyLock<Vec<Loaded>> =
    LazyLock::new(|| isoshade_scene::corpus::corpus().unwrap_or_default());

impl Job<'_> {
    /// A reference that can be transformed, and run on some target.
    pub fn draw_reference(
        &mut self,
        weights: &Weights,
        choices: &mut Choices,
    ) -> Result<Option<Drawn>, NoVerdict> {
        let Campaign { plan, pool, progress, .. } = self.campaign;
        let (count, languages) = (plan.references.len(), plan.languages_in_use());
        let has_modules = languages.contains(&Language::Spv);
        let (times, of) = PROGRAM_SHARES[usize::from(!has_modules)];
        let texts = &languages[usize::from(has_modules)..];
        if plan.synthesises
            && !texts.is_empty()
            && choices.chance(times, of)
            && let Some(entry) =
                (0..DRAWS).find_map(|_| self.synthesise_program(texts, weights, choices))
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
                match self.synthesise(weights, choices) {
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
                for &target in &entry.targets {
                    if self.campaign.is_out_of_time() {
                        return Err(NoVerdict::Stopped);
                    }
                    self.test.is_reference = true;
                    live.extend(self.is_live(&entry, source, target)?.then_some(target));
                    self.test.is_reference = false;
                }
                if !live.is_empty() && entry.prepared.untransformable().is_none() {
                    return Ok(Some((entry, live)));
                }
            }
        }
        Ok(None)
    }

    fn synthesise(&mut self, weights: &Weights, choices: &mut Choices) -> Option<Arc<Entry>> {
        let (shader, motifs) = generate::synthesise(&weights.motifs(), choices);
        let (motifs, mut targets) =
            (motifs.into_iter().map(Ingredient::Motif).collect(), self.given(Language::Spv));
        let takes_layouts =
            |&it: &usize| !self.campaign.avoided[it].always.contains(&Feature::FreeLayout);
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
        self.entry(Input::Bare(shader), motifs, targets)
    }

    /// A program in one of `languages` for one of the targets, which goes to all that have the features of that one.
    fn synthesise_program(
        &mut self,
        languages: &[Language],
        weights: &Weights,
        choices: &mut Choices,
    ) -> Option<Arc<Entry>> {
        let language = if let [only] = languages { *only } else { *choices.pick(languages)? };
        let (mut targets, lacks) =
            (self.given(language), |target| self.campaign.lacks(target, language));
        let lead = lacks(*choices.pick(&targets)?);
        targets.retain(|&it| lacks(it).is_subset(&lead));
        let program::Synthesised { mut scene, motifs } =
            program::synthesise(&weights.program_motifs(), &lead, choices);
        scene.print_as(language);
        self.entry(
            Input::Script(scene),
            motifs.into_iter().map(Ingredient::ProgramMotif).collect(),
            targets,
        )
    }

    fn given(&self, language: Language) -> Vec<usize> {
        let plan = self.campaign.plan;
        (0..plan.targets.len()).filter(|&it| plan.gives(it, language)).collect()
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

    /// Runs a reference on a target, unless that has been done, and says whether it did well.
    fn is_live(&mut self, entry: &Entry, source: usize, target: usize) -> Result<bool, NoVerdict> {
        let (campaign, case, name) = (self.campaign, &entry.prepared.case, entry.key());
        let pairing = |job: &Self| (name.clone(), job.name(target));
        let mut first_run = None;
        let standing = entry.standings[target].get_or_init(|| {
            if campaign.state().ledger.retired.contains_key(&pairing(self)) {
                return Standing::Retired;
            }
            self.spent_on(Activity::Preparing);
            let mut choices = Choices::seeded("reference", &[campaign.plan.seed, source as u64]);
            let setup = campaign.plan.targets[target].drawn(&mut choices);
            // With undefined behaviour only the steps run, so there must be some.
            let has_steps = !setup.target.steps.is_empty();
            match self.run_reference(case, (target, &setup)) {
                Ok((it, outputs))
                    if it.verdict == Verdict::Pass
                        || it.verdict == Verdict::Undefined && has_steps =>
                {
                    Standing::Live(outputs)
                }
                run => {
                    first_run = Some((setup, run));
                    Standing::Retired
                }
            }
        });
        let Some((setup, run)) = first_run else {
            return Ok(matches!(standing, Standing::Live(_)));
        };
        let shader = case.scene.subjects().first().copied().unwrap_or(ShaderId(0));
        let test = Test { entry, shader, recipe: &[] };
        let result = run.and_then(|(assessment, _)| {
            let (Assessment { verdict, detail, .. }, on) = (&assessment, self.name(target));
            campaign.progress.say(&format!("retired {name} on {on}: {verdict}: {detail}"));
            let test = Test { shader: assessment.failing_shader.unwrap_or(shader), ..test };
            let failure =
                verdict.is_failure().then(|| Failure::new(setup, case.clone(), assessment.clone()));
            failure.map(|it| self.investigate(test, target, it)).transpose()
        });
        let conclusion = self.recording_self_check(test, result)?.flatten();
        // Every shard and every run may meet the failure, and it is one finding all the same. One that
        // did not come back is tried again by the next run.
        if !matches!(conclusion, Some(Conclusion::Unconfirmed(_))) {
            let (mut state, bucket) =
                (campaign.state(), conclusion.as_ref().and_then(Conclusion::signature));
            state.ledger.unfinished.retain(|(turn, _)| *turn != self.test.turn);
            state.ledger.retired.insert(pairing(self), bucket.cloned());
        }
        Ok(false)
    }

    /// The verdict on a reference; and its outputs, if variants are to be held against them.
    fn run_reference(
        &mut self,
        case: &Case,
        target: (usize, &Arc<Setup>),
    ) -> Result<(Assessment, Option<Outputs>), NoVerdict> {
        let assessment = self.run_on(target, case, None, Scrutiny::Full)?;
        let mut outputs = assessment.outputs.clone().filter(|_| case.needs_baseline());
        if outputs.is_some()
            && self.run_on(target, case, None, Scrutiny::OnFailure)?.outputs != outputs
        {
            outputs = None;
        }
        Ok((assessment, outputs))
    }
}

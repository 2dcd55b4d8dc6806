//! Making a test, which depends on nothing but the plan, its epoch and its index.

use std::collections::BTreeSet;
use std::sync::Arc;

use isoshade_choices::Choices;
use isoshade_judge::Case;
use isoshade_mutate::generate::{Avoid, Settings};
use isoshade_mutate::transform::Transformation;
use isoshade_mutate::trigger::Trigger;
use isoshade_scene::{Language, Outputs, Shader, ShaderId};
use isoshade_targets::Setup;

use super::Campaign;
use super::epoch::Epoch;
use super::job::Job;
use super::pool::{Entry, Standing};
use super::weights::Ingredient;
use crate::investigate::{Adjustment, Deferred, Origin};
use crate::oracle::NoVerdict;
use crate::store::Activity;

/// One test in this many is judged and validated whatever its verdict.
const VALIDATION_SAMPLE: usize = 15;

/// A synthesised program gets this many times fewer transformations. A new program costs as much as three.
const PROGRAM_THRIFT: usize = 3;

/// A reference, or a variant of it.
pub struct Test {
    pub entry: Arc<Entry>,
    pub shader: ShaderId,
    pub recipe: Vec<Transformation>,
    /// The triggers that are rewritten in it.
    pub triggers: Vec<Trigger>,
}

/// A variant, and how it is to be run.
pub struct Made {
    pub test: Test,
    pub variant: Shader,
    pub targets: Vec<usize>,
    /// How often its bound was halved.
    pub size: usize,
    /// Whether it is judged and validated whatever its verdict.
    pub is_sampled: bool,
    /// The seconds that it took to make.
    pub seconds: f32,
}

impl Job<'_> {
    /// The job's test, unless no reference is left to make it from.
    pub fn make_test(&mut self, epoch: &Epoch) -> Result<Option<Made>, NoVerdict> {
        let campaign @ Campaign { plan, avoided, free, .. } = self.campaign;
        let choices = &mut Choices::seeded("test", &[plan.seed, self.index()]);
        let all = Vec::from_iter(0..plan.targets.len());
        let lead = epoch.shares.as_ref().map(|it| it.draw_target(choices));
        let drawn =
            lead.map(|it| self.draw_reference(epoch, &[it], choices)).transpose()?.flatten();
        let drawn =
            drawn.map_or_else(|| self.draw_reference(epoch, &all, choices), |it| Ok(Some(it)));
        let Some((entry, mut targets)) = drawn? else { return Ok(None) };
        // A file is prepared once, so its time says nothing of what a test costs.
        let preparing = self.spent_on(Activity::Preparing) * f32::from(entry.source.is_none());
        if !plan.is_timed() {
            epoch.weights.thin(&mut targets, choices);
        }
        // Half of the variants go only to the targets that are free of limits, if there are any. The first
        // goes to all.
        let is_free = |&target: &usize| free[target];
        let is_module = entry.language() == Language::Spv;
        if is_module && choices.chance(1, 2) && self.index() > 0 && targets.iter().any(is_free) {
            targets.retain(is_free);
        }
        let steered_off = Avoid::without(&epoch.steered_features(self.steered(&targets)));
        let settings = plan.exclusions.applied_to(Settings {
            avoid: targets.iter().fold(steered_off, |all, &it| all.with(&avoided[it])),
            weights: epoch.weights.kinds(),
            lacks: targets.iter().flat_map(|&it| campaign.lacks(it, entry.language())).collect(),
            plants_errors: entry.language() == Language::Wgsl
                && targets.iter().all(|&it| plan.targets[it].target.reads(Language::Wgsl)),
            ..plan.generator.clone()
        });
        let size = match &epoch.shares {
            Some(shares) => shares.draw_size(targets[0], choices),
            None => choices.below(Settings::SIZES),
        };
        let mut settings = settings.halved(size);
        if !is_module && entry.source.is_none() {
            settings.transformations = settings.transformations.div_ceil(PROGRAM_THRIFT);
        }
        let Some((shader, mutator)) = entry.prepared.draw_shader(choices) else { return Ok(None) };
        let (variant, recipe) = mutator.make(&settings, choices);
        let is_sampled = choices.chance(1, VALIDATION_SAMPLE);
        let triggers = campaign.triggers(epoch, self.steered(&targets), &entry);
        let seconds = preparing + self.spent_on(Activity::Generating);
        let test = Test { entry, shader, recipe, triggers };
        Ok(Some(Made { test, variant, targets, size, is_sampled, seconds }))
    }

    /// `target` with the random choices that it makes for `variant`.
    pub fn setup(&self, target: usize, variant: &Deferred) -> Arc<Setup> {
        let plan = self.campaign.plan;
        let choices = &mut Choices::seeded("setup", &[plan.seed, self.index(), target as u64]);
        let setup = plan.targets[target].drawn(choices).for_scene(&variant.provisional.scene);
        setup.varied(choices, &|| variant.judged().map_or(true, Case::relies_on_zeroes))
    }
}

impl Campaign<'_> {
    /// What is rewritten in the variants of `entry` that are steered for `targets`. Without a judgement,
    /// nothing would show that a rewrite has kept the outputs.
    pub(super) fn triggers(&self, epoch: &Epoch, targets: &[usize], entry: &Entry) -> Vec<Trigger> {
        if entry.prepared.case.standard.is_err() {
            return Vec::new();
        }
        epoch.steering(targets).into_iter().chain(self.plan.exclusions.triggers()).collect()
    }
}

impl Test {
    /// The outputs that this test's are held against on `target`, for want of a judgement.
    pub fn expected(&self, target: usize) -> Option<&Outputs> {
        match self.entry.standings.get(target)?.get()? {
            Standing::Live(outputs) => outputs.as_ref(),
            Standing::Retired => None,
        }
    }

    /// What rewrites its triggers, and perhaps gives it other `inputs`.
    pub fn adjustment(&self, inputs: Option<u64>) -> Adjustment<'_> {
        Adjustment { triggers: &self.triggers, inputs }
    }

    pub fn origin<'t>(&'t self, adjustment: Option<Adjustment<'t>>) -> Origin<'t> {
        Origin {
            reference: &self.entry.prepared,
            shader: self.shader,
            recipe: &self.recipe,
            adjustment,
        }
    }

    /// What its reference and its recipe are made of.
    pub fn ingredients(&self) -> impl Iterator<Item = Ingredient> {
        let kinds = BTreeSet::from_iter(self.recipe.iter().map(|it| Ingredient::Kind(it.kind())));
        self.entry.ingredients().chain(kinds)
    }
}

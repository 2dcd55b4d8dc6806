//! What is done to a variant after its recipe.

use isoshade_choices::Choices;
use isoshade_judge::{Case, Options, judge};
use isoshade_mutate::trigger::{self, Trigger};
use isoshade_scene::Scene;

/// An adjusted scene is given up if it runs this many times longer than its reference.
const FUEL_MARGIN: u64 = 16;

/// A change that need not keep the outputs, so its result has a judgement of its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Adjustment<'a> {
    /// The triggers whose sites are rewritten.
    pub triggers: &'a [Trigger],
    /// The seed of other inputs than the reference's.
    pub inputs: Option<u64>,
}

impl Adjustment<'_> {
    /// What becomes of `scene`, unless it stays as it is.
    pub fn apply(self, scene: &Scene) -> Option<Scene> {
        let rewritten = (!self.triggers.is_empty() && scene.invalid_shader().is_none())
            .then(|| trigger::mostly_without(&Vec::from_iter(self.triggers), scene))
            .flatten();
        let Some(seed) = self.inputs else { return rewritten };
        let choices = &mut Choices::seeded("inputs", &[seed]);
        rewritten.as_ref().unwrap_or(scene).with_other_inputs(choices).or(rewritten)
    }

    /// The case of an adjusted `scene`, unless the judge vouches for less of it than of its `reference`.
    pub fn judged(self, scene: Scene, reference: &Case) -> Option<Case> {
        let Ok(standard) = &reference.standard else { return Some(Case::new(scene)) };
        let standard = judge(&scene, &Options::for_times(FUEL_MARGIN, standard)).ok()?;
        // A loop that the judge skips is known to end only on the reference's inputs.
        let ends = self.inputs.is_none() || standard.surely_ends();
        ends.then_some(Case { scene, standard: Ok(standard) })
    }
}

#[cfg(test)]
mod tests {
    use isoshade_scene::{reflect, wgsl};

    use super::*;

    #[test]
    fn other_inputs_are_given_up_where_the_judge_skips_a_loop() {
        let is_kept = |condition: &str, inputs| {
            let text = format!(
                "@group(0) @binding(0) var<storage, read_write> out: u32;
                 @compute @workgroup_size(1) fn main() {{
                     out = 1; var x = 3.0; if {condition} {{ while x > 0.0 {{ x -= 1.0; }} }}
                 }}"
            );
            let case = Case::new(reflect(&wgsl::first_shader(&text).unwrap(), 0).unwrap());
            Adjustment { triggers: &[], inputs }.judged(case.scene.clone(), &case).is_some()
        };
        assert!(!is_kept("x / 3.0 < 1.0", Some(1)));
        assert!(is_kept("x / 3.0 < 1.0", None) && is_kept("x > 1.0", Some(1)));
    }
}

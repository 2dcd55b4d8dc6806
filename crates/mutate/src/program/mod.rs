//! Programs: transforming, synthesising and cutting shaders that are there as source text.

mod construct;
mod draft;
mod edit;
pub(crate) mod reduce;
mod site;
mod synth;
#[cfg(test)]
mod tests;
pub(crate) mod transform;
pub(crate) mod trigger;
mod unchecked;

use isoshade_choices::Choices;
use isoshade_scene::Shader;

pub(crate) use self::draft::{At, Draft, Draw};
pub use self::synth::{FRAME, Motif, Synthesised, synthesise};
#[cfg(test)]
pub(crate) use self::tests::example;
pub use self::unchecked::changed;
use crate::Mutator;
use crate::generate::{Settings, Swarm};
use crate::reduce::{Budget, subsequence};
use crate::transform::{Kind, Transformation};

/// A program gets this many times fewer transformations than a module may. Each is a whole statement or
/// expression, and is checked as it is made.
const THRIFT: usize = 12;
/// How many kinds may be drawn for each transformation that is wanted.
const PATIENCE: usize = 4;
/// One variant in this many ends with a planted error, where that is wanted.
const PLANTED_SHARE: usize = 12;

/// A shader whose source is transformed.
#[derive(Debug)]
pub struct Reference {
    shader: Shader,
    start: Draft,
}

impl Reference {
    /// The reference of a shader that has valid source, or why it cannot be transformed.
    pub fn new(shader: &Shader) -> Result<Self, String> {
        let text = shader
            .source
            .as_ref()
            .filter(|it| it.error.is_none())
            .ok_or("it has no valid source")?;
        Ok(Self { shader: shader.clone(), start: Draft::new(text).map_err(|it| it.to_string())? })
    }

    fn draft(&self, recipe: &[Transformation]) -> (Option<Draft>, Vec<usize>) {
        let (mut draft, mut applied) = (None, Vec::new());
        for (at, transformation) in recipe.iter().enumerate() {
            if let Some(next) = transformation.on_program(draft.as_ref().unwrap_or(&self.start)) {
                draft = Some(next);
                applied.push(at);
            }
        }
        (draft, applied)
    }

    /// The shader of `draft`, which is read again from its text, so that it means what is printed.
    fn shader(&self, draft: Option<Draft>) -> Shader {
        let Some(Draft { tree, has_error, .. }) = draft else { return self.shader.clone() };
        let text = tree.to_string();
        let shader = match has_error {
            true => {
                isoshade_scene::wgsl::invalid_shader(&text).ok_or("its error is gone".to_owned())
            }
            false => self.shader.with_text(&text).map_err(|it| it.to_string()),
        };
        shader
            .unwrap_or_else(|why| panic!("a variant is not printed as it was made: {why}\n{text}"))
    }
}

impl Mutator for Reference {
    fn make(&self, settings: &Settings, choices: &mut Choices) -> (Shader, Vec<Transformation>) {
        let (planting, keeping): (Vec<_>, Vec<_>) =
            Kind::OF_PROGRAMS.iter().partition(|it| it.plants_error());
        let (mut draft, mut recipe) = (None, Vec::new());
        let mut extend = |kinds: &[Kind], count: usize, choices: &mut Choices| {
            let (mut swarm, end) =
                (Swarm::draw(kinds, settings, &[], choices), recipe.len() + count);
            for _ in 0..(count + 2) * PATIENCE {
                if recipe.len() == end {
                    break;
                }
                swarm.attempt(choices, |kind, choices| {
                    let (so_far, serial) =
                        (draft.as_ref().unwrap_or(&self.start), recipe.len() as u32);
                    let made = Transformation::draw(
                        kind,
                        &mut Draw { draft: so_far, serial, lacks: &settings.lacks, choices },
                    );
                    made.map(|(it, next)| (recipe.push(it), draft = Some(next))).is_some()
                });
            }
        };
        extend(&keeping, settings.transformations.div_ceil(THRIFT), choices);
        let is_asked_for = settings.only.iter().flatten().any(|it| it.plants_error());
        if is_asked_for
            || settings.plants_errors && settings.only.is_none() && choices.chance(1, PLANTED_SHARE)
        {
            extend(&planting, 1, choices);
        }
        (self.shader(draft), recipe)
    }

    fn replay(&self, recipe: &[Transformation]) -> (Shader, usize) {
        let (draft, applied) = self.draft(recipe);
        (self.shader(draft), applied.len())
    }

    fn shrink(
        &self,
        recipe: &[Transformation],
        budget: Budget,
        fails: &mut (dyn FnMut(Shader) -> bool + Send),
    ) -> Vec<Transformation> {
        let Ok(kept) = subsequence(recipe, budget, |it| {
            Ok::<_, std::convert::Infallible>(fails(self.replay(it).0))
        });
        self.draft(&kept.best).1.into_iter().map(|at| kept.best[at].clone()).collect()
    }
}

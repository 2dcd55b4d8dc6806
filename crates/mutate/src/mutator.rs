//! What differs between the forms of shader that can be transformed.

use std::convert::Infallible;
use std::fmt::Debug;

use isoshade_choices::Choices;
use isoshade_scene::Shader;
use isoshade_spirv::Module;

use crate::generate::{self, Settings};
use crate::reduce::{self, Budget};
use crate::transform::{Reference, Transformation};

/// Makes, replays and shrinks the variants of one shader.
pub trait Mutator: Debug + Send + Sync {
    /// A new variant, and the recipe that makes it again.
    fn make(&self, settings: &Settings, choices: &mut Choices) -> (Shader, Vec<Transformation>);

    /// The variant of any subsequence of a recipe, and how many of its transformations applied.
    fn replay(&self, recipe: &[Transformation]) -> (Shader, usize);

    /// A short recipe, made from `recipe`, whose variant still `fails`.
    fn shrink(
        &self,
        recipe: &[Transformation],
        budget: Budget,
        fails: &mut (dyn FnMut(Shader) -> bool + Send),
    ) -> Vec<Transformation>;

    /// The analysed module, if that is what it transforms.
    fn reference(&self) -> Option<&Reference> {
        None
    }
}

/// Transforms the module of a shader.
#[derive(Debug)]
pub struct ModuleMutator {
    pub shader: Shader,
    pub reference: Reference,
}

impl Mutator for ModuleMutator {
    fn make(&self, settings: &Settings, choices: &mut Choices) -> (Shader, Vec<Transformation>) {
        let variant = generate::variant(&self.reference, settings, choices);
        (self.shader.with_binary(variant.module.encode()), variant.transformations)
    }

    fn replay(&self, recipe: &[Transformation]) -> (Shader, usize) {
        let replayed = self.reference.replay(recipe);
        (self.shader.with_binary(replayed.module.encode()), replayed.applied.len())
    }

    fn shrink(
        &self,
        recipe: &[Transformation],
        budget: Budget,
        fails: &mut (dyn FnMut(Shader) -> bool + Send),
    ) -> Vec<Transformation> {
        let fails =
            |module: &Module| Ok::<_, Infallible>(fails(self.shader.with_binary(module.encode())));
        let Ok(reduced) = reduce::recipe(&self.reference, recipe, budget, fails);
        reduced.best
    }

    fn reference(&self) -> Option<&Reference> {
        Some(&self.reference)
    }
}

/// What replays recipes on `shader`: on its source if it has any, and otherwise on its module.
pub fn replayer(shader: &Shader) -> Result<Box<dyn Mutator>, String> {
    if shader.source.is_some() {
        return Ok(Box::new(crate::program::Reference::new(shader)?));
    }
    let module = shader.binary.module().map_err(|error| error.to_string())?;
    let reference = Reference::new(module).map_err(|why| why.to_string())?;
    Ok(Box::new(ModuleMutator { shader: shader.clone(), reference }))
}

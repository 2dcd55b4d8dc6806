//! What differs between the forms of shader that can be transformed.

use std::fmt::Debug;

use isoshade_choices::Choices;
use isoshade_spirv::Binary;

use crate::generate::{self, Settings};
use crate::reduce::{self, Budget};
use crate::transform::{Reference, Transformation};

/// Makes, replays and shrinks the variants of one shader.
pub trait Mutator: Debug + Send + Sync {
    /// A new variant, and the recipe that makes it again.
    fn make(&self, settings: &Settings, choices: &mut Choices) -> (Binary, Vec<Transformation>);

    /// The variant of any subsequence of a recipe.
    fn replay(&self, recipe: &[Transformation]) -> Binary;

    /// A short recipe, made from `recipe`, whose variant still `fails`.
    fn shrink(
        &self,
        recipe: &[Transformation],
        budget: Budget,
        fails: &mut (dyn FnMut(Binary) -> bool + Send),
    ) -> Vec<Transformation>;
}

impl Mutator for Reference {
    fn make(&self, settings: &Settings, choices: &mut Choices) -> (Binary, Vec<Transformation>) {
        let variant = generate::variant(self, settings, choices);
        (variant.module.encode(), variant.transformations)
    }

    fn replay(&self, recipe: &[Transformation]) -> Binary {
        Reference::replay(self, recipe).module.encode()
    }

    fn shrink(
        &self,
        recipe: &[Transformation],
        budget: Budget,
        fails: &mut (dyn FnMut(Binary) -> bool + Send),
    ) -> Vec<Transformation> {
        let fails = |module: &isoshade_spirv::Module| {
            Ok::<_, std::convert::Infallible>(fails(module.encode()))
        };
        let Ok(reduced) = reduce::recipe(self, recipe, budget, fails);
        reduced.best
    }
}

//! Cutting a recipe.

use super::{Budget, Reduced};
use crate::spirv::Module;
use crate::transform::{self, Reference, Transformation};

/// A short recipe, made from `transformations`, whose variant still `fails`.
///
/// Every one of the result applies, so it can be read as the list of what was done.
pub fn recipe<E>(
    reference: &Reference,
    transformations: &[Transformation],
    budget: Budget,
    mut fails: impl FnMut(&Module) -> Result<bool, E>,
) -> Result<Reduced<Vec<Transformation>>, E> {
    let select = |from: &[Transformation], kept: &[usize]| -> Vec<Transformation> {
        kept.iter().map(|&at| from[at].clone()).collect()
    };
    let kept =
        isoshade_reducer::minimise(&transform::dependencies(transformations), budget, |kept| {
            fails(&reference.replay(&select(transformations, kept)).module)
        })?;
    Ok(kept.map(|kept| {
        let kept = select(transformations, &kept);
        select(&kept, &reference.replay(&kept).applied)
    }))
}

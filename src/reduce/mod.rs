//! What can be cut from a failing test.

use crate::spirv::Module;
use crate::transform::{self, Reference, Transformation};

/// The most candidates that the reduction of one recipe tries.
const BUDGET: usize = 400;

/// A short subsequence of `transformations` whose variant still `fails`.
///
/// Every one of the result applies, so it can be read as the list of what was done.
pub fn recipe<E>(
    reference: &Reference,
    transformations: &[Transformation],
    mut fails: impl FnMut(&Module) -> Result<bool, E>,
) -> Result<Vec<Transformation>, E> {
    let select = |from: &[Transformation], kept: &[usize]| -> Vec<Transformation> {
        kept.iter().map(|&at| from[at].clone()).collect()
    };
    let kept =
        isoshade_reducer::minimise(&transform::dependencies(transformations), BUDGET, |kept| {
            fails(&reference.replay(&select(transformations, kept)).module)
        })?;
    let kept = select(transformations, &kept);
    Ok(select(&kept, &reference.replay(&kept).applied))
}

//! Cutting a recipe.

use isoshade_reducer::minimise;

use super::redraw::Redraw;
use super::{Budget, Reduced, donation};
use crate::transform::{self, Reference, Transformation};
use isoshade_spirv::Module;

/// A short recipe, made from `transformations`, whose variant still `fails`.
///
/// First whole transformations go. Then, for as long as it helps, the others are drawn afresh in the
/// hope of smaller ones, and the code that they donate is cut. Every one of the result applies,
/// so it can be read as the list of what was done.
pub fn recipe<E: Send>(
    reference: &Reference,
    transformations: &[Transformation],
    budget: Budget,
    mut fails: impl FnMut(&Module) -> Result<bool, E> + Send,
) -> Result<Reduced<Vec<Transformation>>, E> {
    let mut whole = shortened(reference, transformations, budget, &mut fails)?;
    let mut fails = |recipe: &[Transformation]| fails(&reference.replay(recipe).module);
    let redraw = Redraw::new(reference);
    for round in 0.. {
        let redrawn = redraw.reduce(&whole.best, budget.less(whole.runs), &mut fails)?;
        let is_new = redrawn.best != whole.best;
        whole = whole.then(redrawn);
        if is_new && whole.best.len() > 1 {
            // What was drawn may be of no use.
            let kept = subsequence(&whole.best, budget.less(whole.runs), &mut fails)?;
            whole = whole.then(kept.map(|it| applied(reference, &it)));
        } else if !is_new && round > 0 {
            break;
        }
        let before = whole.best.clone();
        for (at, old) in before.iter().enumerate().rev() {
            let recipe = whole.best.clone();
            let with = |new: &Transformation| {
                [&recipe[..at], std::slice::from_ref(new), &recipe[at + 1..]].concat()
            };
            let cut = donation::shrink(old, budget.less(whole.runs), |it| fails(&with(it)))?;
            // Code that is made safe again may have grown.
            let is_nearer =
                cut.best != *old && redraw.distance(&with(&cut.best)) < redraw.distance(&recipe);
            whole = whole.then(cut.map(|it| if is_nearer { with(&it) } else { recipe.clone() }));
        }
        if whole.best == before {
            break;
        }
        whole.best = applied(reference, &whole.best);
    }
    Ok(whole)
}

/// The first stage of [`recipe`] alone, which is by far the cheapest.
fn shortened<E>(
    reference: &Reference,
    transformations: &[Transformation],
    budget: Budget,
    mut fails: impl FnMut(&Module) -> Result<bool, E>,
) -> Result<Reduced<Vec<Transformation>>, E> {
    let kept = subsequence(transformations, budget, |it| fails(&reference.replay(it).module))?;
    Ok(kept.map(|it| applied(reference, &it)))
}

/// Few of `transformations`, each as it was, that still `fail`.
pub fn subsequence<E>(
    transformations: &[Transformation],
    budget: Budget,
    mut fail: impl FnMut(&[Transformation]) -> Result<bool, E>,
) -> Result<Reduced<Vec<Transformation>>, E> {
    let needs = transform::dependencies(transformations);
    let kept = minimise(&needs, budget, |kept| fail(&select(transformations, kept)))?;
    Ok(kept.map(|kept| select(transformations, &kept)))
}

fn select(from: &[Transformation], kept: &[usize]) -> Vec<Transformation> {
    kept.iter().map(|&at| from[at].clone()).collect()
}

fn applied(reference: &Reference, recipe: &[Transformation]) -> Vec<Transformation> {
    select(recipe, &reference.replay(recipe).applied)
}

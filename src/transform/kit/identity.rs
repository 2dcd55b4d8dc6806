//! Kinds that compute an operand again, in a roundabout way.

use super::{Deserialize, Draft, Draw, Feature, Rewrite, Serialize, Shape, Site, Term, Use};

/// A function of a value that equals the value.
///
/// The value may be undefined, so the function must not branch on it, index with it or divide by
/// it. It may be an inexact float, so the function must not look at its bits.
pub trait Identity: Sized {
    /// See [`Rewrite::SUMMARY`].
    const SUMMARY: &'static str;
    /// See [`Rewrite::NEEDS`].
    const NEEDS: Option<Feature> = None;

    /// Whether some form of it takes this operand.
    fn suits(draft: &Draft, site: Site) -> bool;

    /// Draws a form for an operand that suits.
    fn draw(draw: &mut Draw, site: Site) -> Option<Self>;

    /// What the precondition asks of this form, beyond [`Self::suits`].
    fn holds(&self, _draft: &Draft, _site: Site) -> bool {
        true
    }

    /// The function.
    fn build<'b>(&self, x: Term<'b>) -> Term<'b>;
}

/// Passes one operand through an [`Identity`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rebuild<I> {
    operand: Use,
    form: I,
}

impl<I: Identity> Rewrite for Rebuild<I> {
    const SUMMARY: &'static str = I::SUMMARY;
    const NEEDS: Option<Feature> = I::NEEDS;
    type Plan = Site;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let site = draw.data_site(I::suits)?;
        Some(Self { operand: draw.draft.name_site(site)?, form: I::draw(draw, site)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Site> {
        draft
            .data_site(self.operand)
            .filter(|&it| I::suits(draft, it) && self.form.holds(draft, it))
    }

    fn apply(&self, site: Site, draft: &mut Draft) {
        let synonym = draft.build(site.before, |builder| self.form.build(builder.term(site.value)));
        draft.substitute(site, synonym);
    }
}

impl Site {
    /// Whether the operand is a scalar or a vector, and passes `test`.
    pub fn has_shape(self, draft: &Draft, test: impl FnOnce(Shape) -> bool) -> bool {
        draft.shape(self.ty).is_some_and(test)
    }
}

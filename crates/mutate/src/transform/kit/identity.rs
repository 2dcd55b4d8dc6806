//! Kinds that compute an operand again, in a roundabout way.

use super::{
    Deserialize, Draft, Draw, Feature, Helper, Rewrite, Serialize, Shape, Site, Term, Use,
};

/// A function of a value that equals the value.
///
/// The value may be undefined, so the function must not branch on it, index with it or divide by
/// it. It may be an inexact float, so the function must not look at its bits.
pub trait Identity: Sized {
    /// See [`Rewrite::SUMMARY`].
    const SUMMARY: &'static str;
    /// See [`Rewrite::NEEDS`].
    const NEEDS: Option<Feature> = None;
    /// See [`Rewrite::SHARE`].
    const SHARE: usize = 1;

    /// Whether the result may stand in for the value elsewhere too.
    const IS_SYNONYM: bool = true;

    /// Whether some form of it takes this operand.
    fn suits(draft: &Draft, site: Site) -> bool;

    /// Draws a form for an operand that suits.
    fn draw(draw: &mut Draw, site: Site) -> Option<Self>;

    /// The exact value that this form reads, which the precondition then asks for.
    fn helper(&self) -> Option<&Helper> {
        None
    }

    /// What else the precondition asks of this form.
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
    pub(in crate::transform) form: I,
}

impl<I: Identity> Rewrite for Rebuild<I> {
    const SUMMARY: &'static str = I::SUMMARY;
    const NEEDS: Option<Feature> = I::NEEDS;
    const SHARE: usize = I::SHARE;
    type Plan = Site;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let site = draw.data_site(I::suits)?;
        Some(Self { operand: draw.draft.name_site(site)?, form: I::draw(draw, site)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Site> {
        let site = draft.data_site(self.operand).filter(|&site| I::suits(draft, site))?;
        let has_helper = self.form.helper().is_none_or(|it| it.is_available(draft, site.before));
        (has_helper && self.form.holds(draft, site)).then_some(site)
    }

    fn apply(&self, site: Site, draft: &mut Draft) {
        let same = draft.build(site.before, |builder| self.form.build(builder.term(site.value)));
        match I::IS_SYNONYM {
            true => draft.substitute(site, same),
            false => draft.set_arg(site.user, site.at, same),
        }
    }
}

impl Site {
    /// Whether the operand is a scalar or a vector, and passes `test`.
    pub fn has_shape(self, draft: &Draft, test: impl FnOnce(Shape) -> bool) -> bool {
        draft.shape(self.ty).is_some_and(test)
    }
}

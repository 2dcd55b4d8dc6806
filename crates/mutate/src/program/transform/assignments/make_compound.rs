//! `x = e;` becomes `{ let t = e; let p = &x; *p &= 0; *p |= t; }`, or the like with `+=`, `++` and
//! `--`.
//!
//! The place has no effects, and no other invocation sees it.

use crate::program::transform::kit::*;

forms!(Bits, Difference, Steps);

impl Rewrite for Form {
    const SUMMARY: &str = "Assigns an integer by compound assignments";
    const EXAMPLE: &str = "var x = 1u; x = out[1]; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let statement = site.statement()?;
        let Action::Assign { target: Some(target), operator: None, value } = &statement.action
        else {
            return None;
        };
        let (value, place) = (
            site.value_of(value).filter(|it| it.is_integer() && !it.has_effects)?,
            site.fact_of(target.handle)?,
        );
        require(
            !place.has_effects
                && matches!(place.ty.view()?.space, Space::Function | Space::Private),
        )?;
        let (t, p) = (edit.name("value"), edit.name("place"));
        let steps = match self {
            Self::Bits => format!("*{p} &= {}(); *{p} |= {t};", value.ty),
            Self::Difference => format!("*{p} += {t} - *{p};"),
            Self::Steps => format!("*{p} = {t}; (*{p})++; (*{p})--;"),
        };
        edit.replace_statement(
            statement,
            &format!("{{ let {t} = {value}; let {p} = &{}; {steps} }}", Piece(target.handle)),
        )
    }
}

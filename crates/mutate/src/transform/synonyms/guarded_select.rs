//! `x` becomes `true ? x : y`, or `false ? y : x`.
//!
//! The guard always picks `x`, and `y` is exact.

use crate::transform::kit::*;

pub type GuardedSelect = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    guard: Guard,
    outcome: bool,
    other: Helper,
}

impl Identity for Form {
    const SUMMARY: &str = "Selects an operand over another value, on a known condition";

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.shape(site.ty).is_some()
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        let other = Helper::draw(draw, site.before, draw.draft.shape(site.ty)?);
        Some(Self { guard: Guard::draw(draw, site.before), outcome: draw.chance(1, 2), other })
    }

    fn holds(&self, draft: &Draft, site: Site) -> bool {
        self.guard.is_available(draft, site.before) && self.other.is_available(draft, site.before)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let other = self.other.build(x.builder).fit(x.shape());
        let condition = self.guard.build(x.builder, self.outcome);
        if self.outcome { condition.select(x, other) } else { condition.select(other, x) }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn passes_over_a_uniform() {
        assert_snapshot!(diff(&[r#"guarded-select {"operand": [%product, 0], "form": {"guard": "constant", "outcome": false, "other": {"variable": %inputs, "path": [1]}}}"#]), @"
        + %n1 = OpConstant %uint 1
        + %n2 = OpTypePointer Uniform %uint
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n3 = OpAccessChain %n2 %inputs %n1
        + %n4 = OpLoad %uint %n3
        + %n5 = OpBitcast %int %n4
        + %n6 = OpSelect %int %false %n5 %a
        + %product = OpIMul %int %n6 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_path_out_of_the_block() {
        assert!(refuses(&[
            r#"guarded-select {"operand": [%product, 0], "form": {"guard": "constant", "outcome": false, "other": {"variable": %inputs, "path": [3]}}}"#
        ]));
    }
}

//! `switch (x) { case 1: }` becomes `switch (x + k) { case 1 + k: }`.
//!
//! Adding wraps alike on both sides, so the same case is taken. The literals may then straddle the
//! ends of either range, which tries the making of jump tables.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShiftSwitch {
    switch: Handle,
    by: u32,
}

impl Rewrite for ShiftSwitch {
    const SUMMARY: &str = "Adds a constant to a switch's selector and to its literals";
    type Plan = Site;

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { switch: draw.draft.handle(draw.with_op(&[Op::Switch])?)?, by: draw.integer() })
    }

    fn plan(&self, draft: &Draft) -> Option<Site> {
        draft
            .data_site(Use(self.switch, 0))
            .filter(|it| draft.op(it.user) == Op::Switch && self.by != 0)
    }

    fn apply(&self, selector: Site, draft: &mut Draft) {
        let shifted =
            draft.build(selector.before, |builder| builder.term(selector.value) + self.by);
        draft.edit_args(selector.user, |args| {
            args[0] = shifted.into();
            for arg in args {
                if let Arg::Word(literal) = arg {
                    *literal = literal.wrapping_add(self.by);
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn straddles_the_greatest_integer() {
        assert_snapshot!(diff(&[r#"shift-switch {"switch": %exit+3, "by": 2147483646}"#]), @"
        + %n1 = OpConstant %int 2147483646
        ...
          OpStore %total %sum
        + %n2 = OpIAdd %int %index %n1
          OpSelectionMerge %after None
        - OpSwitch %index %after 1 %one 2 %two
        + OpSwitch %n2 %after 2147483647 %one -2147483648 %two
          %one = OpLabel
        ");
    }

    #[test]
    fn refuses_a_conditional_branch() {
        assert!(refuses(&[r#"shift-switch {"switch": %less+2, "by": 1}"#]));
    }
}

//! A use of `x`, which is always 7 on these inputs, becomes a use of the constant 7.
//!
//! The judge saw no other value. A compiler can then fold what it could not before.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoldObserved {
    operand: Use,
    observation: Observation,
}

impl Rewrite for FoldObserved {
    const SUMMARY: &str =
        "Replaces an operand by the constant that it always equals on these inputs";
    type Plan = Site;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let value = *draw.pick(&draft.facts.observed.nodes)?;
        let user = draft.users(value).take(draw.between(1, 4)).last()?;
        let at = draft.args(user).iter().position(|&arg| arg == Arg::Node(value))?;
        let operand = draft.name_site(draft.site_at(user, at)?)?;
        Some(Self { operand, observation: Observation::of(draft, value)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Site> {
        // A constant index must be within bounds even where nothing is accessed.
        let site = draft.site(self.operand).filter(|&site| !draft.is_index(site))?;
        (self.observation.find(draft, site.before)? == site.value).then_some(site)
    }

    fn apply(&self, site: Site, draft: &mut Draft) {
        let constant = draft.constant(&self.observation.value);
        draft.set_arg(site.user, site.at, constant);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn uses_the_constant() {
        assert_snapshot!(diff(&[r#"fold-observed {"operand": [%low, 1], "observation": {"instruction": %seven, "value": ["int", [7]]}}"#]), @"
        + %n1 = OpConstant %int 7
        ...
          %least = OpExtInst %int %glsl SMin %picked %product
        - %low = OpBitwiseAnd %int %least %seven
        + %low = OpBitwiseAnd %int %least %n1
          %real = OpConvertSToF %float %low
        ");
    }

    #[test]
    fn refuses_a_value_that_now_runs_elsewhere() {
        assert!(refuses(&[
            r#"flatten-branch {"selection": %less+1}"#,
            r#"fold-observed {"operand": [%chosen, 1], "observation": {"instruction": %doubled, "value": ["int", [2]]}}"#
        ]));
    }
}

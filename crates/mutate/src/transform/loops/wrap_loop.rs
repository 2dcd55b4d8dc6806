//! A region `r` becomes `do { r } while (false)`, `for (i = 0; i < 1; i++) { r }` or
//! `while (true) { r; break; }`.
//!
//! The region runs once, and holds no break or continue that the new loop would capture.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrapLoop {
    region: Extent,
    form: Form,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Form {
    DoWhile(Guard),
    For,
    Break,
}

impl Rewrite for WrapLoop {
    const SUMMARY: &str = "Puts a region into a loop that makes one trip";
    type Plan = Region;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (region, first) = Extent::draw(draw)?;
        let form = match draw.below(5) {
            0 => Form::Break,
            1 | 2 => Form::For,
            _ => Form::DoWhile(Guard::draw(draw, first)),
        };
        Some(Self { region, form })
    }

    fn plan(&self, draft: &Draft) -> Option<Region> {
        self.region.find(draft).filter(|region| match &self.form {
            Form::DoWhile(guard) => guard.is_available(draft, region.first),
            Form::For => region.can_bypass(draft),
            Form::Break => true,
        })
    }

    fn apply(&self, region: Region, draft: &mut Draft) {
        let Isolated { head, first, last, tail, .. } = region.isolate(draft);
        if self.form == Form::For {
            let one = draft.splat(Shape::UINT, 1);
            let counted = draft.count([head, first, last, tail], one);
            for escape in &region.escapes {
                let undefined = draft.undefined_like(escape.value);
                let carried = counted.carry(draft, undefined, |_, _| escape.value);
                escape.redirect(draft, carried);
            }
            return;
        }
        let header = draft.add_step(head, first);
        let latch = draft.add_step(last, header);
        draft.branch(head, header);
        draft.head_loop(header, tail, latch);
        if let Form::DoWhile(guard) = &self.form {
            let end = draft.end(latch);
            let again = guard.insert(draft, end, false);
            draft.branch(last, latch);
            draft.branch_if(latch, again, header, tail);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn carries_a_value_out_of_a_for_loop() {
        assert_snapshot!(diff(&[r#"wrap-loop {"region": [%b, %product], "form": "for"}"#]), @"
        + %n1 = OpConstant %uint 1
        + %n2 = OpConstant %uint 0
        + %n3 = OpUndef %int
        ...
          %a = OpBitwiseAnd %int %input %i15
        + OpBranch %n4
        + %n4 = OpLabel
        + %n5 = OpPhi %int %n3 %entry %b %n9
        + %n6 = OpPhi %uint %n2 %entry %n10 %n9
        + %n7 = OpULessThan %bool %n6 %n1
        + OpLoopMerge %n11 %n9 None
        + OpBranchConditional %n7 %n8 %n11
        + %n8 = OpLabel
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        - %index = OpBitwiseAnd %int %b %i3
        + OpBranch %n9
        + %n9 = OpLabel
        + %n10 = OpIAdd %uint %n6 %n1
        + OpBranch %n4
        + %n11 = OpLabel
        + %product = OpIMul %int %a %n5
        + %index = OpBitwiseAnd %int %n5 %i3
          %cell = OpAccessChain %ptr_int %table %index
          OpStore %cell %product
        - OpStore %local %b
        + OpStore %local %n5
          %vague = OpIAdd %int %undef %i1
        ...
          %else = OpLabel
        - %negated = OpSNegate %int %b
        + %negated = OpSNegate %int %n5
          OpBranch %join
        ...
          %result = OpLoad %int %total
        - %pair = OpCompositeConstruct %ivec2 %result %b
        + %pair = OpCompositeConstruct %ivec2 %result %n5
          %bumped = OpIAdd %ivec2 %pair %ones
        ");
    }

    #[test]
    fn tests_at_the_bottom() {
        assert_snapshot!(diff(&[r#"wrap-loop {"region": [%b, %product], "form": {"do-while": "constant"}}"#]), @"
          %a = OpBitwiseAnd %int %input %i15
        + OpBranch %n1
        + %n1 = OpLabel
        + OpLoopMerge %n4 %n3 None
        + OpBranch %n2
        + %n2 = OpLabel
          %b = OpIAdd %int %a %i3
        + OpBranch %n3
        + %n3 = OpLabel
        + OpBranchConditional %false %n1 %n4
        + %n4 = OpLabel
          %product = OpIMul %int %a %b
        ");
    }

    #[test]
    fn refuses_a_region_that_leaves_its_construct() {
        assert!(refuses(&[r#"wrap-loop {"region": [%doubled, %chosen+1], "form": "break"}"#]));
    }
}

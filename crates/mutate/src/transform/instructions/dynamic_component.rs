//! `v.y` becomes `v[1]`: `OpCompositeExtract` becomes `OpVectorExtractDynamic`. Likewise for
//! insertion.
//!
//! The index is the same, as a constant that later transformations may hide.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DynamicComponent {
    instruction: Handle,
}

impl Rewrite for DynamicComponent {
    const SUMMARY: &str = "Indexes a vector by a value in place of a literal";
    type Plan = (Node, Op, Args, u32);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let node = draw.with_op(&[Op::CompositeExtract, Op::CompositeInsert])?;
        Some(Self { instruction: draw.draft.handle(node)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let node = draft.instruction(self.instruction)?;
        let (op, args, index) = match (draft.op(node), draft.args(node)) {
            (Op::CompositeExtract, &[vector, Arg::Word(index)]) => {
                (Op::VectorExtractDynamic, Args::from_slice(&[vector]), index)
            }
            (Op::CompositeInsert, &[component, vector, Arg::Word(index)]) => {
                (Op::VectorInsertDynamic, Args::from_slice(&[vector, component]), index)
            }
            _ => return None,
        };
        draft.shape_of(args[0].node()?).map(|_| (node, op, args, index))
    }

    fn apply(&self, (node, op, mut args, index): Self::Plan, draft: &mut Draft) {
        args.push(draft.splat(Shape::UINT, index).into());
        draft.rewrite(node, op, &args);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn extracts_by_a_constant() {
        assert_snapshot!(diff(&[r#"dynamic-component {"instruction": %first}"#]), @"
        + %n1 = OpConstant %uint 0
        ...
          %bumped = OpIAdd %ivec2 %pair %ones
        - %first = OpCompositeExtract %int %bumped 0
        + %first = OpVectorExtractDynamic %int %bumped %n1
          %same = OpIEqual %bvec2 %pair %bumped
        ");
    }

    #[test]
    fn refuses_a_matrix() {
        assert!(refuses(&[
            r#"expand-linear-algebra {"instruction": %turned, "form": "one-level"}"#,
            r#"dynamic-component {"instruction": "@0.0"}"#
        ]));
    }
}

//! `any(v)` becomes `v.x || v.y`, and `all(v)` becomes `v.x && v.y`.
//!
//! That is their definition.

use crate::transform::kit::*;

pub type ExpandReduction = Expand<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Components,
    /// `any(v)` is `!all(!v)`.
    Dual,
}

impl Expansion for Form {
    const SUMMARY: &str = "Spells out `any` or `all`";
    const OPS: &[Op] = &[Op::Any, Op::All];

    fn draw(draw: &mut Draw, _: Node) -> Option<Self> {
        Some(draw.one_of([Self::Components, Self::Dual]))
    }

    fn build<'b>(&self, old: &Original<'b>) -> Term<'b> {
        let [vector] = old.inputs();
        let (join, dual) = match old.op {
            Op::Any => (Op::LogicalOr, Op::All),
            _ => (Op::LogicalAnd, Op::Any),
        };
        match self {
            Self::Components => (1..vector.shape().lanes.into())
                .fold(vector.part(0), |so_far, at| so_far.binary(join, vector.part(at))),
            Self::Dual => !vector.builder.emit(dual, old.ty, &args![!vector]),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn joins_the_components() {
        assert_snapshot!(diff(&[r#"expand-reduction {"instruction": %any, "form": "components"}"#]), @"
          %same = OpIEqual %bvec2 %pair %bumped
        - %any = OpAny %bool %same
        + %n1 = OpCompositeExtract %bool %same 0
        + %n2 = OpCompositeExtract %bool %same 1
        + %any = OpLogicalOr %bool %n1 %n2
          %both = OpLogicalAnd %bool %any %less
        ");
    }

    #[test]
    fn refuses_a_conjunction() {
        assert!(refuses(&[r#"expand-reduction {"instruction": %both, "form": "dual"}"#]));
    }
}

//! `a + b` on vectors becomes `ivec2(a.x + b.x, a.y + b.y)`.
//!
//! The operation works on each component alone.

use crate::transform::kit::*;

pub type VectorAsScalars = Expand<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Components,
}

impl Expansion for Form {
    const SUMMARY: &str = "Does a vector operation one component at a time";
    const OPS: &[Op] = super::scalar_as_vector::COMPONENTWISE;

    fn draw(_: &mut Draw, _: Node) -> Option<Self> {
        Some(Self::Components)
    }

    fn holds(&self, draft: &Draft, node: Node) -> bool {
        draft.shape_of(node).is_some_and(|shape| !shape.is_scalar())
    }

    fn build<'b>(&self, old: &Original<'b>) -> Term<'b> {
        let builder = old.inputs[0].builder;
        builder.construct(old.ty, |at, scalar| {
            let args: Args = old.inputs.iter().map(|input| input.part(at).into()).collect();
            builder.emit(old.op, scalar, &args)
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn adds_each_component() {
        assert_snapshot!(diff(&[r#"vector-as-scalars {"instruction": %bumped, "form": "components"}"#]), @"
          %pair = OpCompositeConstruct %ivec2 %result %b
        - %bumped = OpIAdd %ivec2 %pair %ones
        + %n1 = OpCompositeExtract %int %pair 0
        + %n2 = OpCompositeExtract %int %ones 0
        + %n3 = OpIAdd %int %n1 %n2
        + %n4 = OpCompositeExtract %int %pair 1
        + %n5 = OpCompositeExtract %int %ones 1
        + %n6 = OpIAdd %int %n4 %n5
        + %bumped = OpCompositeConstruct %ivec2 %n3 %n6
          %first = OpCompositeExtract %int %bumped 0
        ");
    }

    #[test]
    fn refuses_a_scalar() {
        assert!(refuses(&[r#"vector-as-scalars {"instruction": %b, "form": "components"}"#]));
    }
}

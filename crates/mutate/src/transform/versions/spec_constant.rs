//! A use of the constant 3 becomes a use of a specialisation constant whose default is 3.
//!
//! It has no `SpecId`, so no pipeline can give it another value.

use crate::transform::kit::*;

pub type SpecConstant = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Default,
}

impl Identity for Form {
    const SUMMARY: &str = "Replaces a constant by a specialisation constant";

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.literal(site.value).is_some()
    }

    fn draw(_: &mut Draw, _: Site) -> Option<Self> {
        Some(Self::Default)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let special = x.builder.with(|draft| draft.literal(x.node).map(|it| declare(draft, &it)));
        special.map_or(x, |node| x.builder.term(node))
    }
}

/// Declares a specialisation constant whose default is `literal`.
pub fn declare(draft: &mut Draft, literal: &Literal) -> Node {
    let shape = literal.shape();
    let ty = Some(draft.shape_type(shape));
    match (shape.lane, literal.bits()) {
        (Lane::Bool, [0]) => draft.add_global(Op::SpecConstantFalse, ty, &[]),
        (Lane::Bool, [_]) => draft.add_global(Op::SpecConstantTrue, ty, &[]),
        (_, &[bits]) => draft.add_global(Op::SpecConstant, ty, &args![bits]),
        (lane, bits) => {
            let part =
                |&bits| declare(draft, &Literal::from_fn(Shape::scalar(lane), |_| bits)).into();
            let parts: Args = bits.iter().map(part).collect();
            draft.add_global(Op::SpecConstantComposite, ty, &parts)
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn composes_a_vector() {
        assert_snapshot!(diff(&[r#"spec-constant {"operand": [%bumped, 1], "form": "default"}"#]), @"
        + %n1 = OpSpecConstant %int 1
        + %n2 = OpSpecConstant %int 1
        + %n3 = OpSpecConstantComposite %ivec2 %n1 %n2
        ...
          %pair = OpCompositeConstruct %ivec2 %result %b
        - %bumped = OpIAdd %ivec2 %pair %ones
        + %bumped = OpIAdd %ivec2 %pair %n3
          %first = OpCompositeExtract %int %bumped 0
        ");
    }

    #[test]
    fn refuses_the_index_of_a_member() {
        assert!(refuses(&[r#"spec-constant {"operand": [%source, 1], "form": "default"}"#]));
    }
}

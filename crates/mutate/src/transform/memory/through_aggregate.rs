//! `x` becomes `T v[3]; v[1] = x;`, and then part 1 of all of `v`. Or all is stored, and the part
//! is loaded.
//!
//! Nothing else uses the variable, and the parts that are never written are not looked at.

use crate::transform::kit::*;

pub type ThroughAggregate = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    container: Container,
    /// Whether all is stored and a part loaded.
    stored_whole: bool,
}

impl Identity for Form {
    const SUMMARY: &str =
        "Stores an operand in part of a variable and loads it all, or the reverse";

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.is_small(site.ty)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        Some(Self { container: Container::draw(draw, site.ty), stored_whole: draw.chance(1, 2) })
    }

    fn holds(&self, draft: &Draft, site: Site) -> bool {
        self.container.can_hold(draft, site.ty)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (builder, element, at) = (x.builder, x.ty(), self.container.at);
        let ty = builder.with(|draft| self.container.ty(draft, element));
        let variable = builder.variable(StorageClass::Function, ty);
        let part = variable.chain(element, &[builder.splat(Shape::UINT, at)]);
        if self.stored_whole {
            variable
                .store(builder.construct(ty, |it, ty| if it == at { x } else { builder.zero(ty) }));
            part.load()
        } else {
            part.store(x);
            variable.load().part(at)
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn loads_the_whole_array() {
        assert_snapshot!(diff(&[r#"through-aggregate {"operand": [%product, 0], "form": {"container": {"sort": "array", "length": 2, "at": 1}, "stored_whole": false}}"#]), @"
          %fn_int = OpTypeFunction %int %int %int
        + %n1 = OpConstant %uint 2
        + %n2 = OpTypeArray %int %n1
        + %n3 = OpTypePointer Function %n2
        + %n4 = OpConstant %uint 1
          %main = OpFunction %void None %fn_void
          %entry = OpLabel
        + %n5 = OpVariable %n3 Function
          %local = OpVariable %ptr_int Function
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n6 = OpAccessChain %ptr_int %n5 %n4
        + OpStore %n6 %a
        + %n7 = OpLoad %n2 %n5
        + %n8 = OpCompositeExtract %int %n7 1
        + %product = OpIMul %int %n8 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_part_past_the_end() {
        assert!(refuses(&[
            r#"through-aggregate {"operand": [%product, 0], "form": {"container": {"sort": "array", "length": 2, "at": 2}, "stored_whole": false}}"#
        ]));
    }
}

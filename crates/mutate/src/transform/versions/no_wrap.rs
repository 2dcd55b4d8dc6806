//! From SPIR-V 1.4, `x` becomes `(x & m) + (x & ~m)`, decorated `NoSignedWrap` or `NoUnsignedWrap`.
//!
//! `x` is exact and the terms share no bit, so nothing carries.

use crate::transform::kit::*;
use isoshade_spirv::Version;

pub type NoWrap = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    mask: u32,
    signed: bool,
}

impl Identity for Form {
    const SUMMARY: &str = "Adds two parts of an integer, with a promise that the sum does not wrap";

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.version() >= Version::V1_4
            && site.has_shape(draft, Shape::is_integer)
            && draft.facts.is_exact(site.value)
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        Some(Self { mask: draw.integer(), signed: draw.chance(1, 2) })
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let sum = (x & self.mask) + (x & !self.mask);
        let promise =
            if self.signed { Decoration::NoSignedWrap } else { Decoration::NoUnsignedWrap };
        x.builder.with(|draft| draft.decorate(sum.node, promise, &[]));
        sum
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn decorates_the_sum() {
        assert_snapshot!(diff(&[r#"raise-version {"minor": 4}"#, r#"no-wrap {"operand": [%product, 0], "form": {"mask": 3, "signed": true}}"#]), @r#"
          OpMemoryModel Logical GLSL450
        - OpEntryPoint Fragment %main "main" %color
        + OpEntryPoint Fragment %main "main" %color %inputs %total
          OpExecutionMode %main OriginUpperLeft
        ...
          OpDecorate %rough RelaxedPrecision
        + OpDecorate %n4 NoSignedWrap
          %void = OpTypeVoid
        ...
        + %n1 = OpConstant %int -4
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n2 = OpBitwiseAnd %int %a %i3
        + %n3 = OpBitwiseAnd %int %a %n1
        + %n4 = OpIAdd %int %n2 %n3
        + %product = OpIMul %int %n4 %b
          %index = OpBitwiseAnd %int %b %i3
        "#);
    }

    #[test]
    fn refuses_a_value_that_may_be_undefined() {
        assert!(refuses(&[
            r#"raise-version {"minor": 4}"#,
            r#"no-wrap {"operand": [%vague, 0], "form": {"mask": 3, "signed": true}}"#
        ]));
    }
}

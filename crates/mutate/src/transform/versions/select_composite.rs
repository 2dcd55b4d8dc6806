//! From SPIR-V 1.4, a composite `x` becomes `true ? x : zeros`, on one scalar condition.
//!
//! The guard always picks `x`.

use crate::transform::kit::*;
use isoshade_spirv::Version;

pub type SelectComposite = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    guard: Guard,
}

impl Identity for Form {
    const SUMMARY: &str = "Selects a whole composite on a known condition";

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.version() >= Version::V1_4 && draft.part_count(site.ty).is_some()
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        let is_vector = site.has_shape(draw.draft, |_| true);
        (is_vector || draw.allows(Feature::AggregateSelect))
            .then(|| Self { guard: Guard::draw(draw, site.before) })
    }

    fn holds(&self, draft: &Draft, site: Site) -> bool {
        self.guard.is_available(draft, site.before)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (builder, ty) = (x.builder, x.ty());
        builder.emit(Op::Select, ty, &args![self.guard.build(builder, true), x, builder.zero(ty)])
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn selects_a_matrix() {
        assert_snapshot!(diff(&[r#"raise-version {"minor": 4}"#, r#"select-composite {"operand": [%turned, 0], "form": {"guard": "constant"}}"#]), @r#"
          OpMemoryModel Logical GLSL450
        - OpEntryPoint Fragment %main "main" %color
        + OpEntryPoint Fragment %main "main" %color %inputs %total
          OpExecutionMode %main OriginUpperLeft
        ...
        + %n1 = OpConstantNull %mat2
        ...
          %matrix = OpCompositeConstruct %mat2 %column %column
        - %turned = OpMatrixTimesVector %vec2 %matrix %column
        + %n2 = OpSelect %mat2 %true %matrix %n1
        + %turned = OpMatrixTimesVector %vec2 %n2 %column
          %green = OpDot %float %turned %column
        "#);
    }

    #[test]
    fn refuses_version_1_3() {
        assert!(refuses(&[
            r#"select-composite {"operand": [%turned, 0], "form": {"guard": "constant"}}"#
        ]));
    }
}

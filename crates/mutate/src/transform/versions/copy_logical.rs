//! From SPIR-V 1.4, an array or a structure `x` becomes `OpCopyLogical T (OpCopyLogical U x)`,
//! where `U` is a twin of its type `T`.
//!
//! The two types have the same parts.

use crate::transform::kit::*;
use isoshade_spirv::Version;

pub type CopyLogical = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    /// What first holds an operand that is neither.
    container: Option<Container>,
}

fn is_aggregate(draft: &Draft, ty: Ty) -> bool {
    matches!(draft.op(ty.node()), Op::TypeArray | Op::TypeStruct)
}

impl Identity for Form {
    const SUMMARY: &str = "Copies an aggregate to a twin of its type and back";
    const NEEDS: Option<Feature> = Some(Feature::CopyLogical);

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.version() >= Version::V1_4
            && (is_aggregate(draft, site.ty) || draft.is_small(site.ty))
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        let container =
            (!is_aggregate(draw.draft, site.ty)).then(|| Container::draw(draw, site.ty));
        Some(Self { container })
    }

    fn holds(&self, draft: &Draft, site: Site) -> bool {
        self.container.map_or(is_aggregate(draft, site.ty), |it| {
            it.is_aggregate() && it.can_hold(draft, site.ty)
        })
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (builder, element) = (x.builder, x.ty());
        let there_and_back = |whole: Term<'b>| {
            let ty = whole.ty();
            let twin = builder.emit(
                Op::CopyLogical,
                builder.with(|it| it.add_twin_type(ty)),
                &args![whole],
            );
            builder.emit(Op::CopyLogical, ty, &args![twin])
        };
        let Some(container) = self.container else { return there_and_back(x) };
        let ty = builder.with(|draft| container.ty(draft, element));
        there_and_back(builder.emit(
            Op::CompositeInsert,
            ty,
            &args![x, builder.zero(ty), container.at],
        ))
        .part(container.at)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn copies_an_array() {
        assert_snapshot!(diff(&[r#"raise-version {"minor": 4}"#, r#"copy-logical {"operand": [%product, 0], "form": {"container": {"sort": "array", "length": 2, "at": 0}}}"#]), @r#"
          OpMemoryModel Logical GLSL450
        - OpEntryPoint Fragment %main "main" %color
        + OpEntryPoint Fragment %main "main" %color %inputs %total
          OpExecutionMode %main OriginUpperLeft
        ...
        + %n1 = OpConstant %uint 2
        + %n2 = OpTypeArray %int %n1
        + %n3 = OpConstantNull %n2
        + %n4 = OpTypeArray %int %n1
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n5 = OpCompositeInsert %n2 %a %n3 0
        + %n6 = OpCopyLogical %n4 %n5
        + %n7 = OpCopyLogical %n2 %n6
        + %n8 = OpCompositeExtract %int %n7 0
        + %product = OpIMul %int %n8 %b
          %index = OpBitwiseAnd %int %b %i3
        "#);
    }

    #[test]
    fn refuses_version_1_3() {
        assert!(refuses(&[
            r#"copy-logical {"operand": [%product, 0], "form": {"container": {"sort": "array", "length": 2, "at": 0}}}"#
        ]));
    }
}

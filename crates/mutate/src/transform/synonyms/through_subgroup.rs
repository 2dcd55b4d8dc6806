//! In a compute shader, `x` becomes `subgroupShuffleXor(x, 0)`, or a shuffle up or down by 0.
//!
//! Each reads the invocation's own value, however subgroups are formed and whichever others are active.

use isoshade_spirv::{Capability, ExecutionModel, Version};

use crate::transform::kit::*;

pub type ThroughSubgroup = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    op: Op,
    /// Hides the distance from the compiler.
    helper: Helper,
}

const OPS: [Op; 3] =
    [Op::GroupNonUniformShuffleXor, Op::GroupNonUniformShuffleUp, Op::GroupNonUniformShuffleDown];

impl Identity for Form {
    const SUMMARY: &str = "Takes an integer through a shuffle that reads the invocation's own";
    const NEEDS: Option<Feature> = Some(Feature::Subgroups);

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_integer)
            && draft.version() >= Version::V1_3
            && draft.facts.interface.stage == Some(ExecutionModel::GLCompute)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        Some(Self { op: draw.one_of(OPS), helper: Helper::beside(draw, site) })
    }

    fn helper(&self) -> Option<&Helper> {
        Some(&self.helper)
    }

    fn holds(&self, _: &Draft, _: Site) -> bool {
        OPS.contains(&self.op)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let is_xor = self.op == Op::GroupNonUniformShuffleXor;
        let capability = if is_xor {
            Capability::GroupNonUniformShuffle
        } else {
            Capability::GroupNonUniformShuffleRelative
        };
        let builder = x.builder;
        builder.with(|draft| [Capability::GroupNonUniform, capability].map(|it| draft.require(it)));
        // The product of two neighbours is even.
        let any = self.helper.build(builder).fit(Shape::UINT);
        let zero = (any * (any + 1)) & 1;
        builder.emit(
            self.op,
            x.ty(),
            &args![builder.splat(Shape::UINT, spirv::Scope::Subgroup as u32), x, zero],
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn declares_its_capabilities() {
        assert_snapshot!(compute().diff(&[r#"through-subgroup {"operand": [%sum, 1], "form": {"op": "GroupNonUniformShuffleXor", "helper": {"shift": 0}}}"#]), @"
        + OpCapability GroupNonUniform
        + OpCapability GroupNonUniformShuffle
          OpCapability Shader
        ...
        + %n1 = OpConstant %uint 1
        + %n2 = OpConstant %uint 3
        ...
          %old = OpLoad %uint %word
        - %sum = OpIAdd %uint %index %old
        + %n3 = OpLoad %uint %id
        + %n4 = OpIAdd %uint %n3 %n1
        + %n5 = OpIMul %uint %n3 %n4
        + %n6 = OpBitwiseAnd %uint %n5 %n1
        + %n7 = OpGroupNonUniformShuffleXor %uint %n2 %old %n6
        + %sum = OpIAdd %uint %index %n7
          OpStore %word %sum
        ");
    }

    #[test]
    fn refuses_a_fragment_shader() {
        assert!(refuses(&[
            r#"through-subgroup {"operand": [%product, 0], "form": {"op": "GroupNonUniformShuffleXor", "helper": {"shift": 0}}}"#
        ]));
    }
}

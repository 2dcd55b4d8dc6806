//! `x` becomes `T a[4]; a[y & 3] = x; a[(y & 3) ^ 1] = 0;`, and then `a[y & 3]`, where `y` differs
//! between invocations. A scalar may go through a vector's component instead.
//!
//! `y` is exact, both indices are within bounds, and they differ.

use crate::transform::kit::*;

pub type DivergentIndex = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    index: Helper,
    in_vector: bool,
}

impl Identity for Form {
    const SUMMARY: &str =
        "Takes an operand through the element that the invocation's position picks";

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.is_small(site.ty)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        let in_vector = site.has_shape(draw.draft, Shape::is_scalar) && draw.chance(1, 2);
        Some(Self { index: Helper::divergent(draw, site.before), in_vector })
    }

    fn helper(&self) -> Option<&Helper> {
        Some(&self.index)
    }

    fn holds(&self, draft: &Draft, site: Site) -> bool {
        !self.in_vector || site.has_shape(draft, Shape::is_scalar)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (builder, ty) = (x.builder, x.ty());
        let index = self.index.build(builder).fit(Shape::UINT) & 3;
        if self.in_vector {
            let zeros = builder.splat(Shape { lanes: 4, ..x.shape() }, 0);
            let vector = builder.emit(Op::VectorInsertDynamic, zeros.ty(), &args![zeros, x, index]);
            return builder.emit(Op::VectorExtractDynamic, ty, &args![vector, index]);
        }
        let array =
            builder.variable(StorageClass::Function, builder.with(|it| it.array_type(ty, 4)));
        let element = array.chain(ty, &[index]);
        element.store(x);
        array.chain(ty, &[index ^ 1]).store(builder.zero(ty));
        element.load()
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn stores_beside_a_decoy() {
        assert_snapshot!(diff(&[r#"divergent-index {"operand": [%product, 1], "form": {"index": %a, "in_vector": false}}"#]), @"
          %fn_int = OpTypeFunction %int %int %int
        + %n1 = OpConstant %uint 3
        + %n2 = OpConstant %uint 1
          %main = OpFunction %void None %fn_void
          %entry = OpLabel
        + %n3 = OpVariable %ptr_ints Function
          %local = OpVariable %ptr_int Function
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n4 = OpBitcast %uint %a
        + %n5 = OpBitwiseAnd %uint %n4 %n1
        + %n6 = OpAccessChain %ptr_int %n3 %n5
        + OpStore %n6 %b
        + %n7 = OpBitwiseXor %uint %n5 %n2
        + %n8 = OpAccessChain %ptr_int %n3 %n7
        + OpStore %n8 %i0
        + %n9 = OpLoad %int %n6
        + %product = OpIMul %int %a %n9
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_an_index_that_may_be_undefined() {
        assert!(refuses(&[
            r#"divergent-index {"operand": [%less, 1], "form": {"index": %vague, "in_vector": true}}"#
        ]));
    }
}

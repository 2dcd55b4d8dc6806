//! `dot(a, b)` becomes `a.x * b.x + a.y * b.y`, `m * v` becomes `m[0] * v.x + m[1] * v.y`, and so
//! on for each product of vectors and matrices, and for the transpose.
//!
//! Vulkan takes the precision of each from this very expansion, in any order.

use crate::transform::kit::*;

pub type ExpandLinearAlgebra = Expand<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    OneLevel,
}

impl Expansion for Form {
    const SUMMARY: &str = "Spells out a product of vectors or matrices";
    const OPS: &[Op] = &[
        Op::Dot,
        Op::VectorTimesScalar,
        Op::MatrixTimesScalar,
        Op::MatrixTimesVector,
        Op::VectorTimesMatrix,
        Op::MatrixTimesMatrix,
        Op::OuterProduct,
        Op::Transpose,
    ];

    fn draw(_: &mut Draw, _: Node) -> Option<Self> {
        Some(Self::OneLevel)
    }

    fn build<'b>(&self, old: &Original<'b>) -> Term<'b> {
        let [a, b] = old.inputs();
        let builder = a.builder;
        let sum = |term: &dyn Fn(u32) -> Term<'b>| {
            (1..b.part_count()).fold(term(0), |so_far, at| so_far + term(at))
        };
        let scale = |vector: Term<'b>, by| vector.binary(Op::VectorTimesScalar, by);
        match old.op {
            Op::Dot => sum(&|at| a.part(at) * b.part(at)),
            Op::VectorTimesScalar => a * b.broadcast(a.shape().lanes),
            Op::MatrixTimesVector => sum(&|at| scale(a.part(at), b.part(at))),
            op => builder.construct(old.ty, |at, part| match op {
                Op::MatrixTimesScalar => scale(a.part(at), b),
                Op::VectorTimesMatrix => builder.emit(Op::Dot, part, &args![a, b.part(at)]),
                Op::MatrixTimesMatrix => {
                    builder.emit(Op::MatrixTimesVector, part, &args![a, b.part(at)])
                }
                Op::OuterProduct => scale(a, b.part(at)),
                _ => builder.construct(part, |column, scalar| {
                    builder.emit(Op::CompositeExtract, scalar, &args![a, column, at])
                }),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn sums_scaled_columns() {
        assert_snapshot!(diff(&[r#"expand-linear-algebra {"instruction": %turned, "form": "one-level"}"#]), @"
          %matrix = OpCompositeConstruct %mat2 %column %column
        - %turned = OpMatrixTimesVector %vec2 %matrix %column
        + %n1 = OpCompositeExtract %vec2 %matrix 0
        + %n2 = OpCompositeExtract %float %column 0
        + %n3 = OpVectorTimesScalar %vec2 %n1 %n2
        + %n4 = OpCompositeExtract %vec2 %matrix 1
        + %n5 = OpCompositeExtract %float %column 1
        + %n6 = OpVectorTimesScalar %vec2 %n4 %n5
        + %turned = OpFAdd %vec2 %n3 %n6
          %green = OpDot %float %turned %column
        ");
    }

    #[test]
    fn refuses_a_decorated_product() {
        assert!(refuses(&[
            r#"no-contraction {"instruction": %green}"#,
            r#"expand-linear-algebra {"instruction": %green, "form": "one-level"}"#
        ]));
    }
}

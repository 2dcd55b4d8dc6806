//! `x` becomes `T[3](0, x, 0)[1]`, or the same with a structure or a vector.
//!
//! What is put in is taken out.

use crate::transform::kit::*;

pub type ThroughComposite = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    container: Container,
    /// Whether it is inserted into zeros, and not constructed.
    insert: bool,
}

impl Identity for Form {
    const SUMMARY: &str = "Puts an operand into an array, a structure or a vector, and extracts it";

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.is_plain(site.ty)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        Some(Self { container: Container::draw(draw, site.ty), insert: draw.chance(1, 2) })
    }

    fn holds(&self, draft: &Draft, site: Site) -> bool {
        self.container.can_hold(draft, site.ty)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (builder, element, at) = (x.builder, x.ty(), self.container.at);
        let ty = builder.with(|draft| self.container.ty(draft, element));
        let whole = match self.insert {
            true => builder.emit(Op::CompositeInsert, ty, &args![x, builder.zero(ty), at]),
            false => {
                builder.construct(ty, |part, ty| if part == at { x } else { builder.zero(ty) })
            }
        };
        whole.part(at)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn constructs_a_structure() {
        assert_snapshot!(diff(&[r#"through-composite {"operand": [%product, 0], "form": {"container": {"sort": "struct", "length": 3, "at": 1}, "insert": false}}"#]), @"
        + %n1 = OpTypeStruct %uint %int %uint
        + %n2 = OpConstant %uint 0
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n3 = OpCompositeConstruct %n1 %n2 %a %n2
        + %n4 = OpCompositeExtract %int %n3 1
        + %product = OpIMul %int %n4 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_vector_of_vectors() {
        assert!(refuses(&[
            r#"through-composite {"operand": [%first, 0], "form": {"container": {"sort": "vector", "length": 2, "at": 1}, "insert": false}}"#
        ]));
    }
}

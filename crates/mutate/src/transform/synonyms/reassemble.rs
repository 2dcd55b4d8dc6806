//! A composite `v` becomes `T(v[0], v[1])`, or `v` with a part zeroed and then put back.
//!
//! Each part ends where it began.

use crate::transform::kit::*;

pub type Reassemble = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Construct,
    Replace(u32),
}

impl Identity for Form {
    const SUMMARY: &str = "Takes a composite apart and puts it together";

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.part_count(site.ty).is_some_and(|count| count <= 8)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        let count = draw.draft.part_count(site.ty)? as usize;
        Some(if draw.chance(1, 2) {
            Self::Construct
        } else {
            Self::Replace(draw.below(count) as u32)
        })
    }

    fn holds(&self, draft: &Draft, site: Site) -> bool {
        !matches!(*self, Self::Replace(at) if Some(at) >= draft.part_count(site.ty))
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let builder = x.builder;
        let &Self::Replace(at) = self else { return builder.construct(x.ty(), |at, _| x.part(at)) };
        let insert =
            |part: Term, whole| builder.emit(Op::CompositeInsert, x.ty(), &args![part, whole, at]);
        let part = x.part(at);
        insert(part, insert(builder.zero(part.ty()), x))
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn rebuilds_a_matrix() {
        assert_snapshot!(diff(&[r#"reassemble {"operand": [%turned, 0], "form": "construct"}"#]), @"
          %matrix = OpCompositeConstruct %mat2 %column %column
        - %turned = OpMatrixTimesVector %vec2 %matrix %column
        + %n1 = OpCompositeExtract %vec2 %matrix 0
        + %n2 = OpCompositeExtract %vec2 %matrix 1
        + %n3 = OpCompositeConstruct %mat2 %n1 %n2
        + %turned = OpMatrixTimesVector %vec2 %n3 %column
          %green = OpDot %float %turned %column
        ");
    }

    #[test]
    fn refuses_a_part_past_the_end() {
        assert!(refuses(&[r#"reassemble {"operand": [%turned, 0], "form": {"replace": 2}}"#]));
    }
}

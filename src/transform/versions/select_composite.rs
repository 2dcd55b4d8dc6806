//! From SPIR-V 1.4, a composite `x` becomes `true ? x : zeros`, on one scalar condition.
//!
//! The guard always picks `x`.

use crate::spirv::Version;
use crate::transform::kit::*;

pub type SelectComposite = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    guard: Guard,
}

impl Identity for Form {
    const SUMMARY: &str = "Selects a whole composite on a known condition";
    const NEEDS: Option<Feature> = Some(Feature::NewerVersion);

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.version() >= Version::V1_4 && draft.part_count(site.ty).is_some()
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        Some(Self { guard: Guard::draw(draw, site.before) })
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
        assert_snapshot!(diff(&[r#"raise-version {"minor": 4}"#, r#"select-composite {"operand": [%turned, 0], "form": {"guard": "constant"}}"#]), @"");
    }

    #[test]
    fn refuses_version_1_3() {
        assert!(refuses(&[
            r#"select-composite {"operand": [%turned, 0], "form": {"guard": "constant"}}"#
        ]));
    }
}

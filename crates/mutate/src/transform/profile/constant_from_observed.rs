//! The constant 3 becomes `x ^ 4`, where `x` is always 7 on these inputs.
//!
//! The judge saw no other value of `x`, which may come from a uniform or from a long computation.
//! A compiler must now keep the constant in a register.

use crate::transform::kit::*;

pub type ConstantFromObserved = Rebuild<Observation>;

impl Identity for Observation {
    const SUMMARY: &str = "Computes a constant from a value that is known on these inputs";

    fn suits(draft: &Draft, site: Site) -> bool {
        let is_plain_float = |bits| bits == 0 || f32::from_bits(bits).is_normal();
        draft.constant_word(site.value).is_some_and(|bits| {
            site.has_shape(draft, |shape| shape.lane != Lane::Float || is_plain_float(bits))
        })
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        Observation::draw(draw, site.before)
    }

    fn holds(&self, draft: &Draft, site: Site) -> bool {
        self.find(draft, site.before).is_some()
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let wanted = x.builder.with(|draft| draft.constant_word(x.node)).unwrap_or(0);
        let (number, known) = Observation::build(self, x.builder);
        match x.shape().lane {
            Lane::Bool => {
                number.compare(if wanted == 1 { Op::IEqual } else { Op::INotEqual }, known)
            }
            lane => (number ^ (known ^ wanted)).bitcast(lane),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn hides_a_loop_bound() {
        assert_snapshot!(diff(&[r#"constant-from-observed {"operand": [%more, 1], "form": {"instruction": %seven, "value": ["int", [7]]}}"#]), @"
          %sum = OpPhi %int %chosen %join %grown %latch
        - %more = OpSLessThan %bool %i %i3
        + %n1 = OpBitcast %uint %seven
        + %n2 = OpBitwiseXor %uint %n1 %u4
        + %n3 = OpBitcast %int %n2
        + %more = OpSLessThan %bool %i %n3
          OpLoopMerge %exit %latch None
        ");
    }

    #[test]
    fn refuses_an_observation_of_another_type() {
        assert!(refuses(&[
            r#"constant-from-observed {"operand": [%more, 1], "form": {"instruction": %seven, "value": ["uint", [1]]}}"#
        ]));
    }
}

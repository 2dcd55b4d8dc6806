//! In a compute shader, `x` becomes `shared uint s[N]; s[local_index] = x;`, and then
//! `s[local_index]`.
//!
//! The array is new, and each invocation has its own element, so there is no race.

use crate::transform::kit::*;

pub type ThroughWorkgroup = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    /// Whether the invocations take the elements from the last down.
    reversed: bool,
}

impl Identity for Form {
    const SUMMARY: &str = "Takes an integer through the invocation's own word of workgroup memory";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, |it| it.is_integer() && it.is_scalar())
            && draft.has_room_for_shared_word()
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        Some(Self { reversed: draw.chance(1, 2) })
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let word = x.builder.shared_word(x.ty(), self.reversed);
        word.store(x);
        word.load()
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn has_a_word_for_each_invocation() {
        assert_snapshot!(compute().diff(&[r#"through-workgroup {"operand": [%sum, 1], "form": {"reversed": true}}"#]), @"
        + %n1 = OpTypeArray %uint %u8
        + %n2 = OpTypePointer Workgroup %n1
        + %n3 = OpVariable %n2 Workgroup
        + %n4 = OpTypePointer Workgroup %uint
        ...
          %old = OpLoad %uint %word
        - %sum = OpIAdd %uint %index %old
        + %n5 = OpLoad %uint %id
        + %n6 = OpISub %uint %u7 %n5
        + %n7 = OpAccessChain %n4 %n3 %n6
        + OpStore %n7 %old
        + %n8 = OpLoad %uint %n7
        + %sum = OpIAdd %uint %index %n8
          OpStore %word %sum
        ");
    }

    #[test]
    fn refuses_a_fragment_shader() {
        assert!(refuses(&[
            r#"through-workgroup {"operand": [%product, 0], "form": {"reversed": true}}"#
        ]));
    }
}

//! An `OpLine` with a file of its own, or an `OpNoLine`, goes before an instruction.
//!
//! They only say where code came from.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DebugLine {
    before: Handle,
    /// The index of a file's name, and the line.
    place: Option<(usize, u32)>,
}

const FILES: [&str; 4] = ["shader.glsl", "", "C:\\new folder\\a.hlsl", "*/ \"é\".wgsl"];

impl Rewrite for DebugLine {
    const SUMMARY: &str = "Says which line of which file an instruction came from";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let place = draw.chance(3, 4).then(|| (draw.below(FILES.len()), draw.integer()));
        Some(Self { before: draw.place()?.1, place })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        draft.place(self.before).filter(|_| self.place.is_none_or(|it| it.0 < FILES.len()))
    }

    fn apply(&self, before: Node, draft: &mut Draft) {
        match self.place {
            Some((file, line)) => {
                let file = draft.add_string(FILES[file]);
                draft.insert(before, Op::Line, None, &args![file, line, 0])
            }
            None => draft.insert(before, Op::NoLine, None, &[]),
        };
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn declares_its_file() {
        assert_snapshot!(diff(&[r#"debug-line {"before": %product, "place": [0, 7]}"#]), @r#"
          OpExecutionMode %main OriginUpperLeft
        + %n1 = OpString "shader.glsl"
          OpDecorate %color Location 0
        ...
          %b = OpIAdd %int %a %i3
        + OpLine %n1 7 0
          %product = OpIMul %int %a %b
        "#);
    }

    #[test]
    fn refuses_a_place_among_the_variables() {
        assert!(refuses(&[r#"debug-line {"before": %local, "place": null}"#]));
    }
}

//! A loop gains or loses `Unroll` or `DontUnroll`, and from SPIR-V 1.4 `PeelCount` and
//! `PartialCount`.
//!
//! They are requests, unlike the controls that promise a number of iterations.

use super::Preference;
use crate::transform::kit::*;
use isoshade_spirv::Version;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopControl {
    declaration: Handle,
    control: Preference,
    /// How many iterations to peel, and to unroll.
    counts: Option<[u8; 2]>,
}

const COUNTS: u32 =
    spirv::LoopControl::PEEL_COUNT.bits() | spirv::LoopControl::PARTIAL_COUNT.bits();

impl Rewrite for LoopControl {
    const SUMMARY: &str = "Asks for a loop to be unrolled or peeled, or not to be";
    type Plan = (Node, Args);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let declaration = draw.draft.handle(draw.with_op(&[Op::LoopMerge])?)?;
        let has_counts = draw.draft.version() >= Version::V1_4 && draw.chance(1, 3);
        let counts = has_counts.then(|| [(); 2].map(|()| draw.between(1, 4) as u8));
        Some(Self { declaration, control: Preference::draw(draw), counts })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let node =
            draft.instruction(self.declaration).filter(|&it| draft.op(it) == Op::LoopMerge)?;
        let mut args = Args::from_slice(draft.args(node).get(..2)?);
        match self.counts.map(|counts| counts.map(u32::from)) {
            None => args.push((self.control as u32).into()),
            Some(_) if draft.version() < Version::V1_4 || self.control == Preference::Against => {
                return None;
            }
            Some([peel, unroll]) => args.extend(args![self.control as u32 | COUNTS, peel, unroll]),
        }
        (args[..] != *draft.args(node)).then_some((node, args))
    }

    fn apply(&self, (node, args): Self::Plan, draft: &mut Draft) {
        draft.rewrite(node, Op::LoopMerge, &args);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn asks_for_peeling() {
        assert_snapshot!(diff(&[r#"raise-version {"minor": 4}"#, r#"loop-control {"declaration": %more+1, "control": "for", "counts": [1, 2]}"#]), @r#"
          OpMemoryModel Logical GLSL450
        - OpEntryPoint Fragment %main "main" %color
        + OpEntryPoint Fragment %main "main" %color %inputs %total
          OpExecutionMode %main OriginUpperLeft
        ...
          %more = OpSLessThan %bool %i %i3
        - OpLoopMerge %exit %latch None
        + OpLoopMerge %exit %latch Unroll|PeelCount|PartialCount 1 2
          OpBranchConditional %more %body %exit
        "#);
    }

    #[test]
    fn refuses_counts_before_1_4() {
        assert!(refuses(&[
            r#"loop-control {"declaration": %more+1, "control": "for", "counts": [1, 2]}"#
        ]));
    }
}

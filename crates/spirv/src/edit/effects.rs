//! What instructions do besides yielding a value. One that is not listed may do anything.

use super::{Editor, Node};
use crate::{GlslStd450Op as Glsl, Op, Opcode};

impl Editor {
    /// Whether the result of `node` depends on its operands alone, and it has no effect.
    pub fn is_pure(&self, node: Node) -> bool {
        let computes =
            self.op(node).is_computation() || (self.is_glsl(node) && !self.takes_pointer(node));
        computes && self.ty(node).is_some_and(|ty| self.is_data(ty))
    }

    /// Whether `node` does the same when neighbouring invocations are not running it.
    pub fn is_solitary(&self, node: Node) -> bool {
        let op = self.op(node);
        self.is_pure(node)
            || matches!(
                op,
                Op::Load | Op::Store | Op::CopyMemory | Op::Phi | Op::Undef | Op::Unreachable
            )
            || op.is_access_chain()
            || op.is_branch()
            || op.is_merge()
            || op.is_line()
    }

    fn takes_pointer(&self, node: Node) -> bool {
        use Glsl::{Frexp, InterpolateAtCentroid, InterpolateAtOffset, InterpolateAtSample, Modf};
        matches!(
            self.word(node, 1).and_then(Glsl::from_u32),
            None | Some(
                Modf | Frexp | InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset
            )
        )
    }
}

//! What instructions do besides yielding a value. One that is not listed may do anything.

use super::{Editor, Node};
use crate::{GlslStd450Op as Glsl, Op};

fn is_between(op: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

impl Editor {
    /// Whether the result of `node` depends on its operands alone, and it has no effect.
    pub fn is_pure(&self, node: Node) -> bool {
        let op = self.op(node);
        let computes = is_between(op, Op::VectorExtractDynamic, Op::Transpose)
            || is_between(op, Op::ConvertFToU, Op::QuantizeToF16)
            || is_between(op, Op::Bitcast, Op::BitCount)
            || op == Op::CopyLogical
            || (self.is_glsl(node) && !self.takes_pointer(node));
        computes && self.ty(node).is_some_and(|ty| self.is_data(ty))
    }

    /// Whether `node` does the same when neighbouring invocations are not running it.
    pub fn is_solitary(&self, node: Node) -> bool {
        use Op::*;
        self.is_pure(node)
            || matches!(
                self.op(node),
                Load | Store | CopyMemory | AccessChain | InBoundsAccessChain
            )
            || matches!(self.op(node), Phi | SelectionMerge | LoopMerge | Line | NoLine | Undef)
            || matches!(self.op(node), Branch | BranchConditional | Switch | Unreachable)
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

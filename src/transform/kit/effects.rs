//! What instructions do besides yielding a value. One that is not listed may do anything.

use super::{Draft, Glsl, Node, Op, Shape};
use crate::spirv::edit::Editor;

fn is_between(op: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

impl Editor {
    /// Whether the result of `node` depends on its operands alone, and it has no effect.
    pub(in crate::transform) fn is_pure(&self, node: Node) -> bool {
        let op = self.op(node);
        let computes = is_between(op, Op::VectorExtractDynamic, Op::Transpose)
            || is_between(op, Op::ConvertFToU, Op::QuantizeToF16)
            || is_between(op, Op::Bitcast, Op::BitCount)
            || op == Op::CopyLogical
            || (self.is_glsl(node) && !self.takes_pointer(node));
        computes && self.ty(node).is_some_and(|ty| self.is_data(ty))
    }

    /// Whether `node` does the same when neighbouring invocations are not running it.
    pub(in crate::transform) fn is_solitary(&self, node: Node) -> bool {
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

impl Draft {
    /// Whether `node` may run where it did not: it is pure and has no undefined behaviour, whatever
    /// its operands, and no fact about it depends on where it runs.
    pub(in crate::transform) fn can_speculate(&self, node: Node) -> bool {
        use Op::*;
        let may_promise =
            self.is_decorated(node) && self.shape_of(node).is_none_or(Shape::is_integer);
        let is_partial = may_promise
            || matches!(self.op(node), UDiv | SDiv | UMod | SRem | SMod)
            || matches!(self.op(node), VectorExtractDynamic | VectorInsertDynamic);
        let is_tied = self.is_dead(node) || self.facts.is_observed(node);
        self.is_pure(node) && !is_partial && !is_tied
    }
}

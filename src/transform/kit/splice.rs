//! Making room for new control flow.

use super::{Block, Draft, Node};

/// New constructs go no deeper than this, since drivers limit nesting.
const DEEPEST: usize = 16;

impl Draft {
    /// Whether [`Self::open`] may be used at `node`, for a new construct.
    pub(in crate::transform) fn can_open(&self, node: Node) -> bool {
        self.can_split(node)
            && self.block(node).is_some_and(|block| self.constructs(block).nth(DEEPEST).is_none())
    }

    /// Splits the block of `node` into a head, which may become a header and for now branches to
    /// the tail, and a tail, which starts at `node` and may become a merge block.
    pub(in crate::transform) fn open(&mut self, node: Node) -> (Block, Block) {
        let block = self.block(node).expect("the precondition found it in a block");
        let tail = self.split(block, node);
        if self.is_loop_header(block) {
            let top = self.top(tail);
            (tail, self.split(tail, top))
        } else {
            (block, tail)
        }
    }
}

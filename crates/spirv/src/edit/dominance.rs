//! Dominance, kept as a walk around each dominator tree: a block dominates those that the walk
//! enters between entering and leaving it.
//!
//! Structured control flow is reducible, so a block's parent is the nearest common dominator of
//! its predecessors, back edges aside. After an edit that rule is applied again to the blocks
//! whose edges changed, and to the few whose parent a move can affect.

use super::flow::Blocks;
use super::{Block, Editor, Node};
use crate::Op;

fn enter(block: Block) -> u32 {
    block.0 * 2
}

fn leave(block: Block) -> u32 {
    block.0 * 2 + 1
}

impl Editor {
    /// Whether a path from the function's entry leads to `block`. Edits leave the others alone.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.blocks[block.index()].reachable
    }

    /// Whether both are reachable, and every path to `b` passes `a` or ends there.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let rank = |token| self.tour.rank(token);
        self.is_reachable(a)
            && self.is_reachable(b)
            && (rank(enter(a))..rank(leave(a))).contains(&rank(enter(b)))
    }

    /// The immediate dominator.
    pub fn dominator(&self, block: Block) -> Option<Block> {
        if !self.is_reachable(block) || self.entry(block) == block {
            return None;
        }
        let mut token = self.tour.previous(enter(block))?;
        while token % 2 == 1 {
            token = self.tour.previous(token - 1)?;
        }
        Some(Block(token / 2))
    }

    /// The blocks that `block` immediately dominates.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        let entered_after = |token| {
            self.tour.next(token).filter(|token| token % 2 == 0).map(|token| Block(token / 2))
        };
        let first = self.is_reachable(block).then(|| entered_after(enter(block))).flatten();
        std::iter::successors(first, move |&child| entered_after(leave(child)))
    }

    /// Whether an instruction just before `place` may use `value`.
    pub fn is_available(&self, value: Node, place: Node) -> bool {
        let Some(here) = self.reachable_block(place) else { return false };
        match (self.block(value), self.op(value)) {
            (Some(block), _) if block == here => self.precedes(value, place),
            (Some(block), _) => self.dominates(block, here),
            (None, Op::FunctionParameter) => {
                self.precedes(self.function(here), value) && self.precedes(value, place)
            }
            (None, op) => op.is_constant() || matches!(op, Op::Variable | Op::Undef),
        }
    }

    /// Gives `tail`, just split from `block`, the blocks that `block` dominated.
    pub(super) fn adopt_children(&mut self, block: Block, tail: Block) {
        self.blocks[tail.index()].within = self.blocks[block.index()].within;
        if self.is_reachable(block) {
            self.tour.insert_after(enter(block), enter(tail));
            self.tour.insert_before(leave(block), leave(tail));
            self.blocks[tail.index()].reachable = true;
        }
    }

    /// Takes out a block. Its parent gets its children.
    pub(super) fn leave_tour(&mut self, block: Block) {
        if std::mem::take(&mut self.blocks[block.index()].reachable) {
            self.tour.remove(enter(block));
            self.tour.remove(leave(block));
        }
    }

    /// Puts a block in the tour, as a leaf or as the root of a function.
    pub(super) fn join_tour(&mut self, block: Block, parent: Option<Block>) {
        match parent {
            Some(parent) => self.tour.insert_after(enter(parent), enter(block)),
            None => self.tour.push(enter(block)),
        }
        self.tour.insert_after(enter(block), leave(block));
        self.blocks[block.index()].reachable = true;
    }

    /// Analyses a module that has just been read, as if all its edges were new.
    pub(super) fn analyse_flow(&mut self) {
        let blocks = (0..self.blocks.len() as u32).map(Block);
        for block in blocks.clone() {
            if self.entry(block) == block {
                self.join_tour(block, None);
            }
        }
        self.unsettled = blocks.collect();
        self.settle();
    }

    /// Brings dominance and constructs up to date with the edits made so far. An edit that leaves
    /// a block unreachable must remove it.
    pub fn settle(&mut self) {
        if self.unsettled.is_empty() {
            return;
        }
        let mut changed = std::mem::take(&mut self.unsettled);
        changed.sort_unstable();
        changed.dedup();
        self.attach(&changed);
        changed.retain(|&block| self.is_reachable(block));
        changed.sort_unstable_by_key(|&block| {
            std::cmp::Reverse(self.layout.rank(self.label(block).0))
        });
        let mut pending = changed.clone();
        // Only the control flow of an invalid module could keep blocks moving for ever.
        let mut moves_left = 64 * self.blocks.len();
        while let Some(block) = pending.pop() {
            if let (Some(old), Some(new)) = (self.dominator(block), self.rightful_parent(block))
                && old != new
                && moves_left > 0
            {
                moves_left -= 1;
                self.reparent(block, new);
                changed.push(block);
                // What is entered from below `block` hangs from a block that it has just passed.
                let mut passed = Some(old);
                while let Some(above) = passed {
                    pending.extend(self.children(above).filter(|&child| child != block));
                    passed = self.dominator(above).filter(|_| !self.dominates(above, new));
                }
            }
        }
        self.settle_constructs(changed);
    }

    /// Hangs each block that has become reachable from some predecessor.
    fn attach(&mut self, changed: &[Block]) {
        let mut pending: Blocks = changed.iter().rev().copied().collect();
        while let Some(block) = pending.pop() {
            if self.is_reachable(block) {
                continue;
            }
            let parent = self.predecessors(block).find(|&from| self.is_reachable(from));
            if parent.is_some() {
                self.join_tour(block, parent);
                pending.extend(self.successors(block));
            }
        }
    }

    fn rightful_parent(&self, block: Block) -> Option<Block> {
        let mut forward = self
            .predecessors(block)
            .filter(|&from| self.is_reachable(from) && !self.dominates(block, from));
        let mut common = forward.next()?;
        for from in forward {
            while !self.dominates(common, from) {
                common = self.dominator(common)?;
            }
        }
        Some(common)
    }

    /// Moves `block`, with all that it dominates, below `parent`.
    fn reparent(&mut self, block: Block, parent: Block) {
        let tour = &self.tour;
        let (first, last) = (enter(block), leave(block));
        let runs = if tour.rank(leave(parent)) < tour.rank(first) {
            tour.previous(first).map(|middle| (leave(parent), middle, last))
        } else if tour.rank(last) < tour.rank(enter(parent)) {
            Some((first, last, enter(parent)))
        } else {
            let mut ancestors = std::iter::successors(Some(block), |&at| self.dominator(at));
            let child = ancestors.find(|&above| self.dominator(above) == Some(parent));
            child.map(|child| (first, last, leave(child)))
        };
        if let Some((first, middle, last)) = runs {
            self.tour.exchange(first, middle, last);
        }
    }
}

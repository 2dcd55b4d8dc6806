//! Which selections, loops and switches hold each block.

use super::{Block, Editor, Node};
use crate::{Op, Opcode};

/// A structured construct. A header lies outside its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Construct {
    /// The merge instruction of its header.
    pub merge: Node,
    /// What it is.
    pub kind: ConstructKind,
}

/// The sorts of construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstructKind {
    /// The arms of a conditional branch.
    Selection,
    /// The cases of a switch.
    Switch,
    /// The body of a loop.
    Loop,
    /// The continue construct of a loop, which has no early exit.
    Continue,
}

/// The specification's limit on nesting.
const DEEPEST: usize = 1023;

impl Editor {
    /// The constructs that hold `block`, from the innermost out.
    pub fn constructs(&self, block: Block) -> impl Iterator<Item = Construct> {
        let within = |block: Block| self.blocks[block.index()].within;
        std::iter::successors(within(block), move |inner| within(self.block(inner.merge)?))
            .take(DEEPEST)
    }

    /// The merge instruction that names `block` as its operand `at`.
    fn declaring(&self, block: Block, at: usize) -> Option<Node> {
        let label = self.label(block);
        self.users(label)
            .find(|&user| self.op(user).is_merge() && self.arg(user, at) == Some(label))
    }

    /// The merge instruction whose merge block is `block`.
    pub fn merging_at(&self, block: Block) -> Option<Node> {
        self.declaring(block, 0)
    }

    /// The `OpLoopMerge` whose continue target is `block`.
    pub fn continuing_at(&self, block: Block) -> Option<Node> {
        self.declaring(block, 1)
    }

    /// What must hold `block`, given what holds the blocks that dominate it.
    pub(super) fn rightful_construct(&self, block: Block) -> Option<Construct> {
        let within = |block: Block| self.blocks[block.index()].within;
        if let Some(merge) = self.continuing_at(block).filter(|&m| self.block(m) != Some(block)) {
            return Some(Construct { merge, kind: ConstructKind::Continue });
        }
        if let Some(merge) = self.merging_at(block) {
            return within(self.block(merge)?);
        }
        let parent = self.dominator(block)?;
        let Some(merge) = self.merge_instruction(parent) else { return within(parent) };
        let kind = match (self.op(merge), self.op(self.terminator(parent))) {
            (Op::LoopMerge, _) if self.target(merge, 1) == Some(parent) => ConstructKind::Continue,
            (Op::LoopMerge, _) => ConstructKind::Loop,
            (_, Op::Switch) => ConstructKind::Switch,
            _ => ConstructKind::Selection,
        };
        Some(Construct { merge, kind })
    }

    pub(super) fn settle_constructs(&mut self, mut pending: Vec<Block>) {
        for at in 0..pending.len() {
            pending.extend(self.children(pending[at]));
        }
        // Dominators are written first, and go first.
        pending.sort_unstable_by_key(|&block| {
            std::cmp::Reverse(self.layout.rank(self.label(block).0))
        });
        pending.dedup();
        let mut changes_left = 64 * self.blocks.len();
        while let Some(block) = pending.pop() {
            let rightful = self.rightful_construct(block);
            let within = &mut self.blocks[block.index()].within;
            if std::mem::replace(within, rightful) != rightful && changes_left > 0 {
                changes_left -= 1;
                let merge = self.merge_instruction(block).and_then(|merge| self.target(merge, 0));
                pending.extend(merge.filter(|&merge| self.is_reachable(merge)));
                pending.extend(self.children(block));
            }
        }
    }
}

//! Copying blocks.

use rustc_hash::FxHashMap;

use super::{Arg, Args, Block, Draft, Node, Op};

/// What has been copied, and to what.
#[derive(Default)]
pub struct Copies(pub FxHashMap<Node, Node>);

impl Copies {
    /// The copy of `node`, or `node` if it has none.
    pub fn of(&self, node: Node) -> Node {
        self.0.get(&node).copied().unwrap_or(node)
    }

    /// The copy of `block`, or `block` if it has none.
    pub fn block(&self, draft: &Draft, block: Block) -> Block {
        draft.block(self.of(draft.label(block))).unwrap_or(block)
    }

    /// Copies `blocks`, which are in the order in which they are written, to just after `after`,
    /// and returns the last copy. The copies use each other where the originals do, and must run
    /// only with values that the originals would have had.
    pub fn add(&mut self, draft: &mut Draft, blocks: &[Block], mut after: Block) -> Block {
        for &block in blocks {
            after = draft.add_block(after);
            self.0.insert(draft.label(block), draft.label(after));
            if draft.facts.is_dead(block) {
                draft.facts.mark_dead(after);
            }
        }
        let mut phis = Vec::new();
        for &block in blocks {
            let end = draft.terminator(self.block(draft, block));
            for node in draft.body(block).collect::<Vec<_>>() {
                let (op, ty, args) = (draft.op(node), draft.ty(node), self.args(draft, node));
                if node == draft.terminator(block) {
                    draft.rewrite(end, op, &args);
                } else if self.of(node) == node {
                    let copy = draft.insert(end, op, ty, &args);
                    draft.copy_decorations(node, copy);
                    draft.facts.inherit(copy, node);
                    self.0.insert(node, copy);
                    phis.extend((op == Op::Phi).then_some(node));
                }
            }
        }
        // Only phis use what is written later.
        for phi in phis {
            let is_entered = |label: &Arg| {
                let from = label.node().and_then(|it| draft.labelled(it));
                from.is_none_or(|it| {
                    draft.entry(it) == it || draft.predecessors(it).next().is_some()
                })
            };
            // A block that nothing branches to goes on branching to the original alone.
            let pairs = draft.args(phi).chunks(2).filter(|it| {
                is_entered(&it[1]) || it[1].node().is_some_and(|it| self.of(it) != it)
            });
            let args = Args::from_iter(
                pairs.flatten().map(|arg| arg.node().map_or(*arg, |it| self.of(it).into())),
            );
            draft.rewrite(self.of(phi), Op::Phi, &args);
        }
        after
    }

    fn args(&self, draft: &Draft, node: Node) -> Args {
        let copy = |&arg: &Arg| arg.node().map_or(arg, |node| self.of(node).into());
        draft.args(node).iter().map(copy).collect()
    }
}

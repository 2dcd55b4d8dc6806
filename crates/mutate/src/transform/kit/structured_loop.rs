//! The parts of a loop, for the kinds that reshape one.

use super::{Block, Copies, Draft, Escape, Handle, Node, Op};
use isoshade_spirv::edit::{Construct, ConstructKind};

/// A loop of modest size, whose blocks are all reachable and whose header is not its continue
/// target.
pub struct Loop {
    /// The `OpLoopMerge`.
    pub declaration: Node,
    pub header: Block,
    pub continuing: Block,
    /// The block with the back edge.
    pub latch: Block,
    pub merge: Block,
    /// The blocks that branch to `merge`.
    pub exits: Vec<Block>,
    /// The blocks outside that branch to `header`.
    pub entries: Vec<Block>,
    /// In the order in which they are written.
    pub blocks: Vec<Block>,
    nodes: Vec<Node>,
    escapes: Vec<Escape>,
}

/// The most instructions in a loop, which bounds the cost of a transformation.
const LARGEST: usize = 128;

impl Loop {
    /// The loop whose `OpLoopMerge` a recipe names.
    pub fn find(draft: &Draft, declaration: Handle) -> Option<Self> {
        Self::at(draft, draft.instruction(declaration)?)
    }

    /// The loop whose `OpLoopMerge` is `declaration`.
    pub fn at(draft: &Draft, declaration: Node) -> Option<Self> {
        (draft.op(declaration) == Op::LoopMerge).then_some(())?;
        // Beyond these two bits, controls make promises about iterations.
        draft.word(declaration, 2).filter(|control| control & !3 == 0)?;
        let (header, merge) = (draft.block(declaration)?, draft.target(declaration, 0)?);
        let continuing = draft.target(declaration, 1).filter(|&it| it != header)?;
        let is_inside = |block| {
            draft.dominates(header, block)
                && (block == header || draft.constructs(block).any(|it| it.merge == declaration))
        };
        let mut blocks = draft.blocks_from(header, merge, LARGEST / 3, is_inside)?;
        draft.sort_blocks(&mut blocks);
        let nodes: Vec<_> =
            blocks.iter().flat_map(|&it| draft.body(it)).take(LARGEST + 1).collect();
        let exits = draft.distinct_predecessors(merge).filter(|_| nodes.len() <= LARGEST)?.to_vec();
        let (latches, entries): (Vec<_>, _) =
            draft.distinct_predecessors(header)?.into_iter().partition(|it| blocks.contains(it));
        let &[latch] = &latches[..] else { return None };
        let escapes = Escape::all(draft, &nodes, |user| {
            draft.block(user).is_some_and(|block| {
                blocks.contains(&block) || (block == merge && draft.op(user) == Op::Phi)
            })
        })?;
        (exits.iter().all(|it| blocks.contains(it)) && escapes.iter().all(|it| it.can_merge(draft)))
            .then_some(Self {
                declaration,
                header,
                continuing,
                latch,
                merge,
                exits,
                entries,
                blocks,
                nodes,
                escapes,
            })
    }

    /// Whether the body runs on into the continue target, so that an iteration is structured
    /// without the loop around it.
    pub fn has_no_continue(&self, draft: &Draft) -> bool {
        let body = Construct { merge: self.declaration, kind: ConstructKind::Loop };
        let runs_on = |block| {
            block == self.header
                || (draft.constructs(block).next() == Some(body)
                    && draft.merge_instruction(block).is_none()
                    && draft.successors(block).all(|to| to == self.continuing || to == self.merge))
        };
        matches!(draft.distinct_predecessors(self.continuing).as_deref(), Some(&[it]) if runs_on(it))
            && draft.merging_at(self.continuing).is_none()
    }

    /// Whether its results are all in memory, so that it may be left from anywhere.
    pub fn leaves_no_value(&self, draft: &Draft) -> bool {
        self.escapes.is_empty() && draft.phis(self.merge).is_empty()
    }

    /// Makes everything that leaves the loop go through a phi of the merge block, so that copies
    /// of its blocks can branch there too.
    pub fn close(&self, draft: &mut Draft) {
        for escape in &self.escapes {
            let incoming: Vec<_> = self.exits.iter().map(|&from| (escape.value, from)).collect();
            escape.merge(draft, self.merge, &incoming);
        }
        self.nodes.iter().for_each(|&node| draft.facts.estrange(node));
    }

    /// What `phi`, in the merge block, would take from the copy of each exit.
    pub fn copied_exits(&self, draft: &Draft, copies: &Copies, phi: Node) -> Vec<(Node, Block)> {
        let copied =
            |&from| Some((copies.of(draft.incoming(phi, from)?), copies.block(draft, from)));
        self.exits.iter().filter_map(copied).collect()
    }
}

//! Making room for new control flow, and building it.

use super::{Block, Draft, Node, Op, Shape, Term, args};
use isoshade_spirv::edit::ConstructKind;

/// New constructs go no deeper than this, since drivers limit nesting.
const DEEPEST: usize = 16;
/// New loops with several trips go inside no more loops than this, since trips multiply.
const DEEPEST_LOOP: usize = 2;

/// A new loop, `for (counter = 0; counter < trips; counter++)`.
pub struct Counted {
    head: Block,
    header: Block,
    latch: Block,
    pub counter: Node,
}

impl Draft {
    /// Whether [`Self::open`] may be used at `node`, for a new construct.
    pub(in crate::transform) fn can_open(&self, node: Node) -> bool {
        self.can_split(node) && self.block(node).is_some_and(|block| self.can_nest_in(block))
    }

    /// Whether there is room for another construct within those that hold `block`.
    pub(in crate::transform) fn can_nest_in(&self, block: Block) -> bool {
        self.constructs(block).nth(DEEPEST).is_none()
    }

    /// Whether a loop with a few trips may go before `node`.
    pub(in crate::transform) fn can_loop_at(&self, node: Node) -> bool {
        let around = self.block(node).into_iter().flat_map(|block| self.constructs(block));
        let mut loops = around.filter(|it| self.op(it.merge) == Op::LoopMerge);
        self.can_open(node) && loops.nth(DEEPEST_LOOP).is_none()
    }

    /// Whether `block` is in a continue construct, which nothing may leave early.
    pub(in crate::transform) fn is_continuing(&self, block: Block) -> bool {
        self.constructs(block).any(|it| it.kind == ConstructKind::Continue)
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

    /// Adds a block after `after` that branches to `to`.
    pub(in crate::transform) fn add_step(&mut self, after: Block, to: Block) -> Block {
        let block = self.add_block(after);
        self.branch(block, to);
        block
    }

    /// Adds what `code` makes of `value` at the end of `block`.
    pub(in crate::transform) fn append(
        &mut self,
        block: Block,
        value: Node,
        code: impl for<'b> FnOnce(Term<'b>) -> Term<'b>,
    ) -> Node {
        self.build(self.end(block), |builder| code(builder.term(value)))
    }

    /// Ends `head` with a two-way selection.
    pub(in crate::transform) fn select(
        &mut self,
        head: Block,
        condition: Node,
        [then, otherwise, merge]: [Block; 3],
    ) {
        self.head_selection(head, merge);
        self.branch_if(head, condition, then, otherwise);
    }

    /// Ends `head` with a switch.
    pub(in crate::transform) fn switch(
        &mut self,
        head: Block,
        selector: Node,
        [default, merge]: [Block; 2],
        cases: &[(u32, Block)],
    ) {
        let cases = cases.iter().flat_map(|&(literal, to)| args![literal, self.label(to)]);
        let args: Vec<_> = args![selector, self.label(default)].into_iter().chain(cases).collect();
        let terminator = self.terminator(head);
        self.head_selection(head, merge);
        self.rewrite(terminator, Op::Switch, &args);
    }

    /// Adds a phi of the type of `like`.
    pub(in crate::transform) fn add_phi_like(
        &mut self,
        block: Block,
        like: Node,
        incoming: &[(Node, Block)],
    ) -> Node {
        let ty = self.ty(like).unwrap_or_else(|| self.shape_type(Shape::UINT));
        self.add_phi(block, ty, incoming)
    }

    /// An `OpUndef` of the type of `like`, for an edge that is never taken.
    pub(in crate::transform) fn undefined_like(&mut self, like: Node) -> Node {
        let ty = self.ty(like);
        self.declare(Op::Undef, ty, &[])
    }

    /// Puts `blocks` in the order in which they are written.
    pub(in crate::transform) fn sort_blocks(&self, blocks: &mut [Block]) {
        blocks.sort_unstable_by_key(|&block| self.rank(self.label(block)));
    }

    /// Makes the blocks from `first` to `last` the body of a loop between `head` and `tail`.
    /// `trips` is an exact, small, unsigned integer.
    pub(in crate::transform) fn count(
        &mut self,
        [head, first, last, tail]: [Block; 4],
        trips: Node,
    ) -> Counted {
        let header = self.add_block(head);
        let latch = self.add_step(last, header);
        self.branch(head, header);
        self.branch(last, latch);
        let zero = self.splat(Shape::UINT, 0);
        let counter = self.add_phi_like(header, zero, &[(zero, head)]);
        let more =
            self.append(header, counter, |it| it.compare(Op::ULessThan, it.builder.term(trips)));
        self.head_loop(header, tail, latch);
        self.branch_if(header, more, first, tail);
        let next = self.append(latch, counter, |counter| counter + 1);
        self.add_incoming(counter, next, latch);
        self.facts.mark_exact(counter);
        Counted { head, header, latch, counter }
    }
}

impl Counted {
    /// A value that starts as `initial`. `next` gets it, and gives its value for the next trip.
    pub fn carry(
        &self,
        draft: &mut Draft,
        initial: Node,
        next: impl FnOnce(&mut Draft, Node) -> Node,
    ) -> Node {
        let phi = draft.add_phi_like(self.header, initial, &[(initial, self.head)]);
        let next = next(draft, phi);
        draft.add_incoming(phi, next, self.latch);
        phi
    }
}

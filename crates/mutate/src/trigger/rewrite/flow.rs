//! Branches and loops in plainer forms, and the mending of values after edges have moved.

use isoshade_spirv::edit::{Args, Block, ConstructKind, Node, Shape};
use isoshade_spirv::{Op, args};

use super::Rewriter;
use crate::trigger::forms::{Form, loops_back, region};
use crate::trigger::width::can_be_hidden;

impl Rewriter {
    pub(super) fn drop_form(&mut self, node: Node, form: Form) -> Option<()> {
        match (form, self.block(node)) {
            (Form::Initialiser, _) => self.store_initialiser(node),
            (Form::SharedComposite, _) => self.split_shared(node),
            (Form::NoIndex, _) => self.arg(node, 0).map(|base| self.supplant(node, base, 0)),
            (Form::ChainedBase, _) => self.join_chains(node),
            (Form::Unreached, block) => self.remove_unreached(block?),
            (Form::EmptyArm, block) => {
                let edges = form.edges(self, node);
                self.forward(block?, &edges).map(drop)
            }
            (Form::LongContinue | Form::WorkInContinue, block) => {
                self.shorten_continue(node, block?)
            }
            (Form::NoContinue, block) => self.reach_continue(node, block?),
            _ if self.op(node) == Op::Switch => self.drop_switch_form(node, form),
            (Form::SameTargets, block) => {
                let (block, to) = (block?, self.target(node, 1)?);
                match self.op(self.end(block)) {
                    Op::SelectionMerge => _ = self.forward(block, &[2])?,
                    _ => self.branch(block, to),
                }
                Some(())
            }
            (_, block) => self.jump_from_own_block(node, block?, form),
        }
    }

    /// Adds a block after `after` that branches to `to`.
    pub(super) fn add_step(&mut self, after: Block, to: Block) -> Block {
        let block = self.add_block(after);
        self.branch(block, to);
        block
    }

    /// Leads the arguments `edges` of a block's terminator, which name one target, through a new block.
    fn forward(&mut self, block: Block, edges: &[usize]) -> Option<Block> {
        let branch = self.terminator(block);
        let to = self.target(branch, *edges.first()?)?;
        let step = self.add_step(block, to);
        let label = self.label(step);
        edges.iter().for_each(|&at| self.set_arg(branch, at, label));
        for phi in self.phis(to) {
            let value = self.incoming(phi, block)?;
            self.add_incoming(phi, value, step);
            if self.successors(block).all(|it| it != to) {
                self.remove_incoming(phi, block);
            }
        }
        Some(step)
    }

    /// Makes a conditional break or continue a selection, whose arm does the jump.
    fn jump_from_own_block(&mut self, branch: Node, mut block: Block, form: Form) -> Option<()> {
        let edges = form.edges(self, branch);
        if let Some(header) = loops_back(self, block) {
            return self.continue_at_back_edge(self.end(header), block);
        }
        if self.is_loop_header(block) {
            self.can_leave_loop_header(block).then_some(())?;
            block = self.split(block, branch);
        }
        if self.merge_instruction(block).is_none() {
            let merge = self.forward(block, &[3 - edges.first()?])?;
            self.head_selection(block, merge);
            return self.forward(block, &edges[..1]).map(drop);
        }
        edges.iter().try_for_each(|&at| self.forward(block, &[at]).map(drop))
    }

    /// Gives the back edge that leaves `last` a block of its own, as the loop's continue target.
    fn continue_at_back_edge(&mut self, merge: Node, last: Block) -> Option<()> {
        let branch = self.terminator(last);
        let tail = self.split(last, branch);
        let label = self.label(tail);
        self.set_arg(merge, 1, label);
        Some(())
    }

    /// Moves a continue construct to the end of the body, if only the end of the body leads there.
    fn shorten_continue(&mut self, merge: Node, header: Block) -> Option<()> {
        let (exit, target) = (self.target(merge, 0)?, self.target(merge, 1)?);
        let &[from] = &self.distinct_predecessors(target)?[..] else { return None };
        let is_in_body = self
            .constructs(from)
            .next()
            .is_some_and(|it| (it.merge, it.kind) == (merge, ConstructKind::Loop));
        let is_plain = (from == header || is_in_body && self.merge_instruction(from).is_none())
            && self.successors(from).all(|to| to == target || to == exit);
        let last = self.predecessors(header).find(|&it| is_plain && self.dominates(target, it))?;
        self.continue_at_back_edge(merge, last)
    }

    /// Adds a continue that is never taken to the top of a loop.
    fn reach_continue(&mut self, merge: Node, header: Block) -> Option<()> {
        let target = self.target(merge, 1).filter(|_| self.can_leave_loop_header(header))?;
        self.precedes(merge, self.label(target)).then_some(())?;
        self.demote_phis(target)?;
        let [rest, test] = [(); 2].map(|()| {
            let branch = self.terminator(header);
            self.split(header, branch)
        });
        self.before = Some(self.terminator(test));
        let never = self.splat(Shape::BOOL, 0);
        let never = self.hide(never)?;
        let jump = self.add_step(test, target);
        self.branch_if(test, never, jump, rest);
        self.head_selection(test, rest);
        Some(())
    }

    /// Removes the blocks of a function that neither a branch nor a merge instruction leads to.
    fn remove_unreached(&mut self, block: Block) -> Option<()> {
        let kept = region(self, self.entry(block), &[]);
        let blocks = self.blocks_of(self.function(block));
        let gone = Vec::from_iter(blocks.filter(|it| !kept.contains(it)));
        for &block in &gone {
            for phi in Vec::from_iter(self.successors(block).flat_map(|to| self.phis(to))) {
                self.remove_incoming(phi, block);
            }
        }
        for value in Vec::from_iter(gone.iter().flat_map(|&it| self.body(it))) {
            if self.users(value).any(|it| self.block(it).is_some_and(|it| kept.contains(&it))) {
                let ty = self.ty(value).filter(|&ty| self.is_data(ty))?;
                let zero = self.zero(ty);
                self.replace_uses(value, zero);
            }
        }
        gone.into_iter().for_each(|block| self.remove_block(block));
        // A block that no longer has a predecessor can have no phi.
        for phi in Vec::from_iter(kept.iter().flat_map(|&it| self.phis(it))) {
            if self.args(phi).is_empty() {
                self.demote(phi)?;
            }
        }
        Some(())
    }

    /// Replaces a phi by a variable that each predecessor stores to.
    pub(super) fn demote(&mut self, phi: Node) -> Option<()> {
        self.before = Some(phi);
        let variable = self.variable(self.ty(phi).filter(|&ty| can_be_hidden(self, ty))?)?;
        for at in (0..self.args(phi).len()).step_by(2) {
            self.before = self.place_of_use(phi, at);
            self.store(variable, self.arg(phi, at)?);
        }
        self.before = self.place_after(phi);
        let value = self.load(variable)?;
        self.replace_uses(phi, value);
        self.remove(phi);
        Some(())
    }

    pub(super) fn demote_phis(&mut self, block: Block) -> Option<()> {
        self.phis(block).into_iter().try_for_each(|phi| self.demote(phi))
    }

    /// Passes each value that no longer dominates a use through a variable, or computes it again.
    pub(super) fn restore_dominance(&mut self, function: Node) -> Option<()> {
        self.settle();
        let blocks = Vec::from_iter(self.blocks_of(function).filter(|&it| self.is_reachable(it)));
        let is_in_order = |&block: &Block| {
            self.dominator(block).is_none_or(|it| self.precedes(self.label(it), self.label(block)))
        };
        blocks.iter().all(is_in_order).then_some(())?;
        let mut pending = Vec::from_iter(blocks.iter().flat_map(|&it| self.body(it)));
        while let Some(user) = pending.pop() {
            for at in 0..self.args(user).len() {
                let is_local = |&it: &Node| self.block(it).is_some() && self.ty(it).is_some();
                let Some(value) = self.arg(user, at).filter(is_local) else { continue };
                let place = self.place_of_use(user, at)?;
                if self.reachable_block(place).is_none() || self.is_available(value, place) {
                    continue;
                }
                self.before = self.place_after(value);
                let variable = self.spill(value);
                self.before = Some(place);
                let (op, args) = (self.op(value), Args::from_slice(self.args(value)));
                let again = match (variable, op) {
                    (Some(variable), _) => self.load(variable)?,
                    (None, Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) => {
                        self.emit(op, self.ty(value)?, &args)
                    }
                    _ => return None,
                };
                pending.push(again);
                self.set_arg(user, at, again);
            }
        }
        Some(())
    }

    /// Makes `block` the header of a switch with the one case `body`, which can be left for `merge`.
    pub(super) fn head_breakable(&mut self, block: Block, body: Block, merge: Block) {
        let args = args![self.splat(Shape::UINT, 0), self.label(body)];
        let branch = self.terminator(block);
        self.rewrite(branch, Op::Switch, &args);
        self.head_selection(block, merge);
    }
}

//! Calls, and the ways out of a function.

use std::collections::BTreeMap;

use isoshade_spirv::edit::{Arg, Args, Block, ConstructKind, Node, Shape};
use isoshade_spirv::{Op, args};

use super::Rewriter;
use crate::trigger::forms::{exits, region};
use crate::trigger::width::can_be_hidden;

impl Rewriter {
    /// What `OpSelect` gives, by the call of a function that branches.
    pub(super) fn choose(&mut self, operands: [Node; 3]) -> Option<Node> {
        let [condition, then, otherwise] = operands;
        let ty = self.ty(then).filter(|&ty| can_be_hidden(self, ty))?;
        if self.shape_of(condition)? != Shape::BOOL {
            return self.build(ty, |it, at, _| {
                let [a, b, c] = operands.map(|operand| it.extract(operand, at));
                it.choose([a?, b?, c?])
            });
        }
        if self.choosers.iter().all(|it| it.0 != ty) {
            let (place, boolean) = (self.before, self.shape_type(Shape::BOOL));
            let new = self.add_function(ty, &[boolean, ty, ty]);
            let merge = self.add_block(new.entry);
            let arm = self.add_step(new.entry, merge);
            self.before = Some(self.terminator(new.entry));
            let result = self.spill(new.parameters[2]);
            self.branch_if(new.entry, new.parameters[0], arm, merge);
            self.head_selection(new.entry, merge);
            if let Some(result) = result {
                self.before = Some(self.terminator(arm));
                self.store(result, new.parameters[1]);
                self.return_from(merge, Some(result))?;
            } else {
                for (block, value) in [(arm, new.parameters[1]), (merge, new.parameters[2])] {
                    let exit = self.terminator(block);
                    self.rewrite(exit, Op::ReturnValue, &args![value]);
                }
            }
            self.before = place;
            self.choosers.push((ty, new.function));
        }
        let function = self.choosers.iter().find(|it| it.0 == ty)?.1;
        Some(self.emit(Op::FunctionCall, ty, &args![function, condition, then, otherwise]))
    }

    /// Ends `block` by returning what the variable `result` holds, if there is one.
    fn return_from(&mut self, block: Block, result: Option<Node>) -> Option<()> {
        let exit = self.terminator(block);
        self.before = Some(exit);
        match result {
            Some(result) => {
                let value = self.load(result)?;
                self.rewrite(exit, Op::ReturnValue, &args![value]);
            }
            None => self.rewrite(exit, Op::Return, &[]),
        }
        Some(())
    }

    /// Replaces a terminator that is never reached by a return.
    pub(super) fn return_instead(&mut self, exit: Node) -> Option<()> {
        let ty = self.ty(self.function(self.block(exit)?))?;
        (self.is_void(ty) || self.is_data(ty)).then(|| self.return_zero(exit, ty))
    }

    /// Takes a return or a kill out of the constructs that hold it.
    pub(super) fn move_exit(&mut self, exit: Node) -> Option<()> {
        let op = self.op(exit);
        match op {
            Op::Return | Op::ReturnValue => self.merge_returns(self.function(self.block(exit)?)),
            Op::Kill | Op::TerminateInvocation => {
                let void = self.declare_type(Op::TypeVoid, &[]);
                let new = self.add_function(void, &[]);
                let kill = self.terminator(new.entry);
                self.rewrite(kill, op, &[]);
                self.emit(Op::FunctionCall, void, &args![new.function]);
                self.return_instead(exit)
            }
            _ => None,
        }
    }

    fn returning(&self, function: Node) -> Vec<Block> {
        let returns = |it| matches!(self.op(self.terminator(it)), Op::Return | Op::ReturnValue);
        self.blocks_of(function).filter(|&it| self.is_reachable(it) && returns(it)).collect()
    }

    /// Makes a function return in one place, outside any construct. A return sets a flag and
    /// breaks, and so does the test of that flag after each loop and switch.
    fn merge_returns(&mut self, function: Node) -> Option<()> {
        let (entry, last) = self.blocks_of(function).next().zip(self.blocks_of(function).last())?;
        let (ty, start, end) = (self.ty(function)?, self.start(entry), self.add_block(last));
        let body = self.split(entry, start);
        let returning = self.returning(function);
        self.before = Some(self.terminator(entry));
        let [no, yes] = [0, 1].map(|it| self.splat(Shape::BOOL, it));
        let has_returned = self.spill(no)?;
        let result = if self.is_void(ty) { None } else { Some(self.variable(ty)?) };
        self.head_breakable(entry, body, end);
        self.return_from(end, result)?;
        for mut block in returning {
            let exit = self.terminator(block);
            self.before = Some(exit);
            self.store(has_returned, yes);
            result.zip(self.arg(exit, 0)).inspect(|&(result, value)| self.store(result, value));
            loop {
                self.settle();
                let left = self.constructs(block).find(|it| it.kind != ConstructKind::Selection)?;
                let (header, merge) = (self.block(left.merge)?, self.target(left.merge, 0)?);
                if merge == end {
                    self.branch(block, end);
                    break;
                }
                (left.kind != ConstructKind::Continue).then_some(())?;
                self.demote_phis(merge)?;
                let inside = region(self, header, &[&exits(self, header)[..], &[merge]].concat());
                let previous = self.block(self.previous(self.label(merge))?)?;
                let test = self.add_block(previous);
                let rest = self.add_step(test, merge);
                inside.into_iter().for_each(|it| self.retarget(it, merge, test));
                let label = self.label(test);
                self.set_arg(left.merge, 0, label);
                self.branch(block, test);
                self.before = Some(self.terminator(test));
                let flag = self.load(has_returned)?;
                block = self.add_block(test);
                self.branch_if(test, flag, block, rest);
                self.head_selection(test, rest);
            }
        }
        self.restore_dominance(function)
    }

    /// Replaces a call by a copy of the function's body. A function goes with its last call.
    pub(super) fn inline(&mut self, call: Node) -> Option<()> {
        let (function, head) = (self.arg(call, 0)?, self.reachable_block(call)?);
        let is_ours = self.choosers.iter().any(|it| it.1 == function);
        (self.can_split(call) && !self.has_foreign_sets() && !is_ours).then_some(())?;
        if !matches!(self.returning(function)[..], [it] if self.constructs(it).next().is_none()) {
            self.merge_returns(function)?;
        }
        let (blocks, &[last]) =
            (Vec::from_iter(self.blocks_of(function)), &self.returning(function)[..])
        else {
            return None;
        };
        // Nothing may leave a continue construct early.
        let is_continuing = self.constructs(head).any(|it| it.kind == ConstructKind::Continue);
        let leaves = |&it: &Block| it != last && self.successors(it).next().is_none();
        (!(is_continuing && blocks.iter().any(leaves))).then_some(())?;
        let mut copies = BTreeMap::new();
        for (parameter, at) in self.parameters(function).into_iter().zip(1..) {
            // The body may index with a parameter, and a constant index must be within bounds.
            let argument = self.arg(call, at)?;
            self.before = Some(call);
            copies.insert(parameter, self.hide(argument).unwrap_or(argument));
        }
        let tail = self.split(head, call);
        let (mut after, mut made) = (head, Vec::new());
        for &block in &blocks {
            after = self.add_block(after);
            copies.insert(self.label(block), self.label(after));
            for node in Vec::from_iter(self.body(block)) {
                let (op, end) = (self.op(node), self.terminator(after));
                self.before = Some(end);
                let copy = match op {
                    Op::Variable => self.variable(self.pointee(node)?.1)?,
                    _ if node == self.terminator(block) => end,
                    _ => self.add(op, self.ty(node), &[]),
                };
                self.copy_decorations(node, copy);
                copies.insert(node, copy);
                match (op, self.arg(node, 1)) {
                    (Op::Variable, Some(initial)) => self.store(copy, initial),
                    (Op::Variable, None) | (Op::Return | Op::ReturnValue, _) => {}
                    _ => made.push((node, copy)),
                }
            }
        }
        let copy_of = |node: Node| copies.get(&node).copied().unwrap_or(node);
        for (node, copy) in made {
            let copied = |&arg: &Arg| arg.node().map_or(arg, |it| copy_of(it).into());
            let (op, args) = (self.op(node), Args::from_iter(self.args(node).iter().map(copied)));
            self.rewrite(copy, op, &args);
        }
        let [first, end] = [blocks[0], last].map(|it| self.block(copy_of(self.label(it))));
        self.branch(head, first?);
        self.branch(end?, tail);
        if let Some(result) = self.arg(self.terminator(last), 0).map(copy_of) {
            self.before = Some(call);
            let result = self.hide(result).unwrap_or(result);
            self.replace_uses(call, result);
        }
        self.remove(call);
        if self.users(function).next().is_none() {
            let mut all = std::iter::successors(Some(function), |&it| self.next(it));
            let end = all.find(|&it| self.op(it) == Op::FunctionEnd)?;
            blocks.into_iter().for_each(|block| self.remove_block(block));
            while let Some(node) = self.previous(end).filter(|&it| it != function) {
                self.remove(node);
            }
            [function, end].into_iter().for_each(|node| self.remove(node));
        }
        Some(())
    }
}

//! Functions, which are inlined, and their blocks, which are put in structured order.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::{Regs, Target};
use super::{Invalid, Item, Lowered, Lowerer, id_at, lacks};
use crate::Cause;
use crate::program::{Edge, Exit, Reg};
use isoshade_scene::Stage;
use isoshade_spirv::{Block, Decoration, Function, Id, Instruction, Op, Opcode, ones};

/// The deepest nesting of calls.
const MAX_DEPTH: usize = 100;

/// An `OpPhi` and its registers.
type Phi<'m> = (&'m Instruction, Regs);

/// One inlined copy of a function.
struct Frame<'m> {
    /// By label: where the block starts, and its phis.
    blocks: FxHashMap<Id, (Target, Vec<Phi<'m>>)>,
    /// Where a return goes.
    after: Target,
    result: Regs,
}

impl<'m> Lowerer<'_, 'm> {
    /// Continues the program with a copy of a function, and returns its result.
    pub(super) fn inline(&mut self, id: Id, arguments: Vec<Item>) -> Lowered<Regs> {
        let function = *self.functions.get(&id).ok_or(Invalid)?;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return lacks(format!("recursion, or calls nested more than {MAX_DEPTH} deep"));
        }
        let order = self.orders.entry(id).or_insert_with(|| structured_order(function)).clone();
        let result_type = function.instructions[0].ty.ok_or(Invalid)?;
        let mut frame = Frame {
            blocks: FxHashMap::default(),
            after: self.code.target(),
            result: self.fresh(result_type)?,
        };
        for block in order.iter() {
            let mut phis = Vec::new();
            for phi in block.instructions.iter().filter(|inst| inst.op == Op::Phi) {
                phis.push((phi, self.fresh(phi.ty.ok_or(Invalid)?)?));
            }
            frame.blocks.insert(block.label, (self.code.target(), phis));
        }
        for (parameter, argument) in function.parameters().zip(arguments) {
            self.enter(parameter)?;
            self.define(parameter, argument)?;
        }
        let caller = self.code.label;
        let (entry, _) = frame.blocks[&order.first().ok_or(Invalid)?.label];
        self.code.merge = Some(frame.after);
        self.code.end_block(Exit::Jump(Edge { target: entry.0, copies: Vec::new() }));
        for block in order.iter() {
            self.block(*block, &frame)?;
        }
        self.code.start_block(frame.after, caller);
        self.depth -= 1;
        if self.definitions.has(id, Decoration::RelaxedPrecision) {
            self.relax(&mut frame.result, result_type)?;
        }
        Ok(frame.result)
    }

    /// New registers, in a row, for a `ty`.
    pub(super) fn fresh(&mut self, ty: Id) -> Lowered<Regs> {
        self.code.spend(0)?;
        Ok(self.layout.scalars(ty)?.map(|scalar| self.code.register(scalar)).collect())
    }

    fn block(&mut self, block: Block<'m>, frame: &Frame<'m>) -> Lowered {
        let (target, phis) = &frame.blocks[&block.label];
        self.code.start_block(*target, Some(block.label));
        for (phi, regs) in phis {
            self.enter(phi)?;
            self.define(phi, Item::Value(regs.clone()))?;
        }
        let (last, body) = block.instructions.split_last().ok_or(Invalid)?;
        for inst in body.iter().filter(|inst| inst.op != Op::Phi) {
            self.enter(inst)?;
            if inst.op == Op::FunctionCall {
                let arguments = (1..inst.operands.len()).map(|at| self.item(inst, at).cloned());
                let result = self.inline(id_at(inst, 0)?, arguments.collect::<Lowered<_>>()?)?;
                self.enter(inst)?;
                self.define(inst, Item::Value(result))?;
            } else {
                self.instruction(inst)?;
            }
        }
        self.enter(last)?;
        let exit = self.exit(last, block.label, frame)?;
        let merge = body.last().filter(|it| it.op.is_merge()).and_then(|it| it.id_at(0));
        self.code.merge = merge.and_then(|it| frame.blocks.get(&it)).map(|it| it.0);
        self.code.end_block(exit);
        Ok(())
    }

    fn exit(&mut self, inst: &Instruction, from: Id, frame: &Frame) -> Lowered<Exit> {
        Ok(match inst.op {
            Op::Branch => Exit::Jump(self.edge(from, id_at(inst, 0)?, frame)?),
            Op::BranchConditional => {
                let edges = [
                    self.edge(from, id_at(inst, 1)?, frame)?,
                    self.edge(from, id_at(inst, 2)?, frame)?,
                ];
                Exit::Branch(self.scalar(inst, 0)?, edges)
            }
            Op::Switch => self.switch(inst, from, frame)?,
            Op::Return => Exit::Jump(Edge { target: frame.after.0, copies: Vec::new() }),
            Op::ReturnValue => {
                let copies = frame.result.iter().copied().zip(self.regs(inst, 0)?).collect();
                self.code.spend(frame.result.len())?;
                Exit::Jump(Edge { target: frame.after.0, copies })
            }
            op if op.is_kill() && self.stage == Stage::Fragment => Exit::Kill,
            Op::Unreachable => Exit::Fault(Cause::Unreachable),
            op => return lacks(format!("Op{op:?} in a {} shader", self.stage)),
        })
    }

    fn switch(&mut self, inst: &Instruction, from: Id, frame: &Frame) -> Lowered<Exit> {
        let selector = self.scalar(inst, 0)?;
        let width = self.code.type_of(selector).bits();
        let mut edges = vec![self.edge(from, id_at(inst, 1)?, frame)?];
        let mut indices = FxHashMap::from_iter([(id_at(inst, 1)?, 0)]);
        let mut cases = Vec::new();
        for case in inst.operands[2..].split_inclusive(|operand| operand.id().is_some()) {
            let (label, words) = case.split_last().ok_or(Invalid)?;
            let label = label.id().ok_or(Invalid)?;
            let index = *indices.entry(label).or_insert(edges.len());
            if index == edges.len() {
                edges.push(self.edge(from, label, frame)?);
            }
            let value =
                words.iter().rev().fold(0u64, |high, word| high << 32 | u64::from(word.word()));
            cases.push((value & ones(width), index));
        }
        cases.sort_unstable();
        Ok(Exit::Switch { selector, cases, edges })
    }

    fn edge(&mut self, from: Id, to: Id, frame: &Frame) -> Lowered<Edge> {
        let (target, phis) = frame.blocks.get(&to).ok_or(Invalid)?;
        let mut copies: Vec<(Reg, Reg)> = Vec::new();
        for (phi, regs) in phis {
            self.code.spend(phi.operands.len() / 16 + regs.len())?;
            let mut pairs = phi.operands.chunks_exact(2);
            let value = pairs.find(|pair| pair[1].id() == Some(from)).and_then(|pair| pair[0].id());
            copies.extend(regs.iter().copied().zip(self.regs_of(value.ok_or(Invalid)?)?));
        }
        copies.retain(|(to, from)| to != from);
        // Phis take their values at once, so a source that an earlier copy overwrites is saved first.
        let mut overwritten = FxHashSet::default();
        let mut saves = Vec::new();
        for (to, from) in &mut copies {
            if overwritten.contains(from) {
                let saved = self.code.register(self.code.type_of(*from));
                saves.push((saved, std::mem::replace(from, saved)));
            }
            overwritten.insert(*to);
        }
        saves.append(&mut copies);
        Ok(Edge { target: target.0, copies: saves })
    }
}

/// The blocks that can be reached, each construct before its continue target and its merge.
fn structured_order(function: Function<'_>) -> Rc<[Block<'_>]> {
    let blocks: Vec<_> = function.blocks().collect();
    let indices: FxHashMap<Id, usize> =
        blocks.iter().enumerate().map(|(at, block)| (block.label, at)).collect();
    let postorder = |with_merges: bool| {
        let successors = |at: usize| {
            let all = blocks[at].instructions.iter();
            let exits =
                all.filter(move |inst| inst.is_terminator() || (with_merges && inst.op.is_merge()));
            exits.flat_map(Instruction::operand_ids).filter_map(|id| indices.get(&id).copied())
        };
        let mut is_seen = vec![false; blocks.len()];
        let mut order = Vec::new();
        let mut stack = Vec::new();
        let mut next = (!blocks.is_empty()).then_some(0);
        loop {
            if let Some(at) = next {
                is_seen[at] = true;
                stack.push((at, successors(at)));
            } else {
                order.extend(stack.pop().map(|(at, _)| at));
            }
            let Some((_, rest)) = stack.last_mut() else { return (order, is_seen) };
            next = rest.find(|&at| !is_seen[at]);
        }
    };
    let ((order, _), (_, is_reached)) = (postorder(true), postorder(false));
    order.into_iter().rev().filter(|&at| is_reached[at]).map(|at| blocks[at]).collect()
}

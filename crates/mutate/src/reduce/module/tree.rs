//! A module as functions of blocks, which may be edited with no care for validity.

use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};

use isoshade_spirv::{Id, Instruction, Module, Op, Opcode};

#[derive(Clone, Debug)]
pub struct Tree {
    /// All that stands outside functions.
    pub head: Module,
    pub functions: Vec<Function>,
    /// The blocks that are kept though nothing leads to them.
    pub orphans: FxHashSet<Id>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub id: Id,
    /// All before the first block: the `OpFunction` and the parameters.
    pub head: Vec<Instruction>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub label: Id,
    pub body: Vec<Instruction>,
    /// The `OpSelectionMerge` or `OpLoopMerge` of a header.
    pub merge: Option<Instruction>,
    pub end: Instruction,
}

pub fn branch(target: Id) -> Instruction {
    Instruction::new(Op::Branch, [target.into()])
}

/// The values of a phi, each with its block.
pub fn arms(phi: &Instruction) -> impl Iterator<Item = (Id, Id)> {
    phi.operands.chunks_exact(2).filter_map(|arm| arm[0].id().zip(arm[1].id()))
}

impl Block {
    pub fn new(label: Id, end: Instruction) -> Self {
        Self { label, body: Vec::new(), merge: None, end }
    }

    /// The targets of its terminator, in order, with any repeats.
    pub fn successors(&self) -> impl Iterator<Item = Id> {
        self.end.operand_ids().skip(match self.end.op {
            Op::Branch => 0,
            op if op.is_conditional_branch() => 1,
            _ => usize::MAX,
        })
    }

    pub fn merge_block(&self) -> Option<Id> {
        self.merge.as_ref()?.id_at(0)
    }

    /// The continue target, if this is the header of a loop.
    pub fn continue_block(&self) -> Option<Id> {
        self.merge.as_ref()?.id_at(1)
    }

    pub fn is_return(&self) -> bool {
        self.end.op.is_return()
    }

    /// Ends it with `end`, as the header of nothing.
    pub fn end_with(&mut self, end: Instruction) {
        (self.merge, self.end) = (None, end);
    }

    pub fn retarget(&mut self, from: Id, to: Id) {
        self.end.ids_mut().filter(|id| **id == from).for_each(|id| *id = to);
    }

    pub fn phis_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.body.iter_mut().filter(|inst| inst.op == Op::Phi)
    }

    /// All but the label.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.body.iter().chain(&self.merge).chain([&self.end])
    }

    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.body.iter_mut().chain(&mut self.merge).chain([&mut self.end])
    }
}

impl Function {
    pub fn parameters(&self) -> impl Iterator<Item = &Instruction> {
        self.head.iter().filter(|inst| inst.op == Op::FunctionParameter)
    }

    /// All but the labels and the end.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.head.iter().chain(self.blocks.iter().flat_map(Block::instructions))
    }

    /// The merge blocks and the continue targets.
    pub fn landmarks(&self) -> FxHashSet<Id> {
        self.blocks.iter().flat_map(|it| &it.merge).flat_map(Instruction::operand_ids).collect()
    }
}

impl Tree {
    pub fn of(module: &Module) -> Self {
        let mut head = Module { instructions: Vec::new(), ..*module };
        let (mut functions, mut pending, mut label) = (Vec::<Function>::new(), Vec::new(), None);
        for inst in module.instructions.iter().cloned() {
            match (inst.op, inst.id, functions.last_mut()) {
                (Op::Function, Some(id), last) => {
                    if last.is_none() {
                        head.instructions = take(&mut pending);
                    }
                    pending.push(inst);
                    functions.push(Function { id, head: Vec::new(), blocks: Vec::new() });
                }
                (Op::Label | Op::FunctionEnd, id, Some(function)) => {
                    label = id;
                    if function.head.is_empty() {
                        function.head = take(&mut pending);
                    }
                }
                (.., Some(function))
                    if inst.is_terminator()
                        && let Some(label) = label =>
                {
                    let merge = pending.pop_if(|it| it.op.is_merge());
                    function.blocks.push(Block {
                        label,
                        body: take(&mut pending),
                        merge,
                        end: inst,
                    });
                }
                _ => pending.push(inst),
            }
        }
        head.instructions.extend(pending);
        Self { head, functions, orphans: FxHashSet::default() }
    }

    pub fn into_module(self) -> Module {
        let mut module = self.head;
        let all = &mut module.instructions;
        for function in self.functions {
            all.extend(function.head);
            for Block { label, body, merge, end } in function.blocks {
                all.push(Instruction::untyped(Op::Label, label, []));
                all.extend(body.into_iter().chain(merge).chain([end]));
            }
            all.push(Instruction::new(Op::FunctionEnd, []));
        }
        module
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.functions.iter().flat_map(|function| &function.blocks)
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.functions.iter_mut().flat_map(|function| &mut function.blocks)
    }

    /// What the blocks hold before their merge instructions and terminators.
    pub fn code(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks().flat_map(|block| &block.body)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.head.instructions.iter().chain(self.functions.iter().flat_map(Function::instructions))
    }

    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        let code = self.functions.iter_mut().flat_map(|Function { head, blocks, .. }| {
            head.iter_mut().chain(blocks.iter_mut().flat_map(Block::instructions_mut))
        });
        self.head.instructions.iter_mut().chain(code)
    }

    /// Keeps the declarations, parameters and [code](Self::code) that pass `test`.
    pub fn retain(&mut self, mut test: impl FnMut(&Instruction) -> bool) {
        self.head.instructions.retain(&mut test);
        for function in &mut self.functions {
            function.head.retain(|inst| inst.op == Op::Function || test(inst));
            function.blocks.iter_mut().for_each(|block| block.body.retain(&mut test));
        }
    }

    /// Removes the definition of each key, and makes its users use the value.
    pub fn replace(&mut self, replacements: &FxHashMap<Id, Id>) {
        if replacements.is_empty() {
            return;
        }
        let is_replaced = |id: Option<Id>| id.is_some_and(|id| replacements.contains_key(&id));
        self.retain(|inst| !is_replaced(inst.id.or(described(inst))));
        let mut ends: FxHashMap<Id, Id> = FxHashMap::default();
        for &start in replacements.keys() {
            let (mut path, mut end) = (Vec::new(), start);
            // Phis can make a cycle, whose members then have no definition and become zeros.
            while let Some(&next) = replacements.get(&end)
                && !ends.contains_key(&end)
            {
                ends.insert(end, end);
                path.push(std::mem::replace(&mut end, next));
            }
            let end = ends.get(&end).copied().unwrap_or(end);
            ends.extend(path.into_iter().map(|id| (id, end)));
        }
        for id in self.instructions_mut().flat_map(Instruction::ids_mut) {
            *id = ends.get(id).copied().unwrap_or(*id);
        }
    }
}

/// What `inst` is a name or a decoration of.
pub fn described(inst: &Instruction) -> Option<Id> {
    let is_about = inst.op.describes() || inst.op.is_annotation();
    inst.id_at(0).filter(|_| is_about)
}

//! Removing functions, parameters and results.

use rustc_hash::FxHashMap;

use super::tree::{Block, Function, Tree, branch};
use super::{Cuts, Subject};
use isoshade_spirv::{ExecutionModel, Id, Instruction, Module, Op, Operand, Section, StorageClass};

fn calls(inst: &Instruction, function: Id) -> bool {
    inst.op == Op::FunctionCall && inst.id_at(0) == Some(function)
}

fn take_function(tree: &mut Tree, id: Id) -> Option<Function> {
    let at = tree.functions.iter().position(|it| it.id == id && !it.blocks.is_empty())?;
    Some(tree.functions.remove(at))
}

/// The functions that are not entry points.
fn callees(tree: &Tree) -> impl Iterator<Item = &Function> {
    let entries: Vec<_> = tree.head.entry_points().map(|entry| entry.function).collect();
    tree.functions.iter().filter(move |function| !entries.contains(&function.id))
}

/// Puts the body of a function that is called once in the place of the call.
pub fn inline(subject: &Subject) -> Cuts<'_> {
    let mut counts: FxHashMap<Option<Id>, usize> = FxHashMap::default();
    for call in subject.tree.code().filter(|inst| inst.op == Op::FunctionCall) {
        *counts.entry(call.id_at(0)).or_default() += 1;
    }
    let sites =
        callees(&subject.tree).map(|it| it.id).filter(|&id| counts.get(&Some(id)) == Some(&1));
    subject.together(sites, |tree, chosen, _| {
        let mut replacements = FxHashMap::default();
        for &&id in chosen {
            inline_one(tree, id, &mut replacements);
        }
        tree.replace(&replacements);
    })
}

fn inline_one(tree: &mut Tree, id: Id, replacements: &mut FxHashMap<Id, Id>) -> Option<()> {
    let mut callee = take_function(tree, id)?;
    let rest = tree.head.fresh_id();
    // A switch around the body lets each of several returns be a break.
    let selector = (callee.blocks.iter().filter(|block| block.is_return()).count() > 1)
        .then(|| tree.head.uint(0));
    let (caller, at, place) = tree.functions.iter_mut().find_map(|function| {
        let place = |block: &Block| block.body.iter().position(|inst| calls(inst, id));
        let (at, place) =
            function.blocks.iter().enumerate().find_map(|(at, it)| Some((at, place(it)?)))?;
        Some((function, at, place))
    })?;

    let first = callee.blocks[0].label;
    let block = &mut caller.blocks[at];
    let (label, body) = (block.label, block.body.split_off(place + 1));
    let call = block.body.pop()?;
    let end = std::mem::replace(&mut block.end, branch(first));
    let mut after =
        Block { label: rest, body, merge: block.merge.take_if(|it| it.op != Op::LoopMerge), end };
    if let Some(selector) = selector {
        block.merge = Some(Instruction::new(Op::SelectionMerge, [rest.into(), Operand::Word(0)]));
        block.end = Instruction::new(Op::Switch, [selector.into(), first.into()]);
    }
    let phis = caller.blocks.iter_mut().flat_map(Block::phis_mut);
    phis.flat_map(Instruction::ids_mut).filter(|id| **id == label).for_each(|id| *id = rest);

    replacements.extend(callee.parameters().filter_map(|it| it.id).zip(call.operand_ids().skip(1)));
    let mut result = Instruction { op: Op::Phi, operands: Default::default(), ..call };
    for block in callee.blocks.iter_mut().filter(|block| block.is_return()) {
        result
            .operands
            .extend(block.end.id_at(0).into_iter().flat_map(|it| [it.into(), block.label.into()]));
        block.end = branch(rest);
    }
    match result.operands.len() {
        0 => {}
        2 => replacements.extend(result.id.zip(result.id_at(0))),
        _ => after.body.insert(0, result),
    }
    let variables: Vec<_> =
        callee.blocks[0].body.extract_if(.., |it| it.op == Op::Variable).collect();
    caller.blocks.splice(at + 1..at + 1, callee.blocks.into_iter().chain([after]));
    caller.blocks[0].body.splice(..0, variables);
    Some(())
}

/// Makes the body of another function that of the entry point. Its parameters become zeros, or
/// variables.
pub fn promote(subject: &Subject) -> Cuts<'_> {
    let known = subject.definitions();
    Cuts::singly(callees(&subject.tree).map(|function| function.id).collect(), move |&id| {
        subject.edited(&known, None, |tree| {
            let mut callee = take_function(tree, id)?;
            let class = Operand::Word(StorageClass::Function as u32);
            let pointers =
                callee.parameters().filter(|it| it.id.and_then(|id| known.pointee(id)).is_some());
            let variables = pointers.map(|it| Instruction {
                op: Op::Variable,
                operands: [class].into_iter().collect(),
                ..*it
            });
            let variables: Vec<_> = variables.collect();
            callee.blocks[0].body.splice(..0, variables);
            return_nothing(&mut callee);
            let entry = tree.head.entry_points().next()?.function;
            tree.functions.iter_mut().find(|function| function.id == entry)?.blocks = callee.blocks;
            Some(())
        })
    })
}

fn return_nothing(function: &mut Function) {
    let exits = function.blocks.iter_mut().filter(|block| block.is_return());
    exits.for_each(|block| block.end = Instruction::new(Op::Return, []));
}

/// Removes a parameter of a function, or its result.
pub fn signatures(subject: &Subject) -> Cuts<'_> {
    let sites = callees(&subject.tree).flat_map(|function| {
        function
            .parameters()
            .map(|it| it.id)
            .chain([None])
            .map(|parameter| (function.id, parameter))
    });
    subject.singly(sites, |tree, &(id, parameter), known| {
        let at = tree.functions.iter().position(|function| function.id == id)?;
        let mut result = known.type_of(id)?;
        if parameter.is_some() {
            let place = 1 + tree.functions[at].parameters().position(|it| it.id == parameter)?;
            tree.functions[at].head.retain(|inst| inst.id != parameter);
            for call in
                tree.instructions_mut().filter(|it| calls(it, id) && place < it.operands.len())
            {
                call.operands.remove(place);
            }
        } else {
            result =
                Some(tree.head.declare(Op::TypeVoid, None, [])).filter(|&void| void != result)?;
            return_nothing(&mut tree.functions[at]);
            // The users of a call's old id then get a zero.
            let mut bound = tree.head.bound;
            for call in tree.instructions_mut().filter(|inst| calls(inst, id)) {
                (call.ty, call.id, bound) = (Some(result), Some(Id(bound)), bound + 1);
            }
            tree.head.bound = bound;
        }
        let types =
            [result].into_iter().chain(tree.functions[at].parameters().filter_map(|it| it.ty));
        let ty = tree.head.declare(Op::TypeFunction, None, Vec::from_iter(types.map(Operand::Id)));
        let head = tree.functions[at].head.iter_mut().find(|inst| inst.op == Op::Function)?;
        (head.ty, *head.operands.get_mut(1)?) = (Some(result), ty.into());
        Some(())
    })
}

/// `module` with an empty vertex shader, without which the validator refuses it.
pub fn with_entry_point(module: &Module) -> Module {
    let mut tree = Tree::of(module);
    let void = tree.head.declare(Op::TypeVoid, None, []);
    let ty = tree.head.declare(Op::TypeFunction, None, [void.into()]);
    let (id, label) = (tree.head.fresh_id(), tree.head.fresh_id());
    let head = vec![Instruction::value(Op::Function, void, id, [Operand::Word(0), ty.into()])];
    let blocks = vec![Block::new(label, Instruction::new(Op::Return, []))];
    tree.functions.push(Function { id, head, blocks });
    let entry = [Operand::Word(ExecutionModel::Vertex as u32), id.into()]
        .into_iter()
        .chain(Operand::string("main"));
    tree.head.append(Section::Modes, Instruction::new(Op::EntryPoint, entry));
    tree.into_module()
}

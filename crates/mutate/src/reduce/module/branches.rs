//! Removing branches and blocks.

use rustc_hash::FxHashMap;

use super::constants::Constants;
use super::flow::Flow;
use super::tree::{Block, Function, arms, branch};
use super::{Cuts, Subject, backwards, loops, map, set};
use isoshade_spirv::{Id, Instruction, Op, Opcode};

/// Removes blocks that nothing leads to.
pub fn orphans(subject: &Subject) -> Cuts<'_> {
    let labels = subject.tree.blocks().map(|block| block.label);
    subject.together(labels.filter(|it| subject.tree.orphans.contains(it)), |tree, chosen, _| {
        let chosen = set(chosen);
        tree.orphans.retain(|label| !chosen.contains(label));
        // Mending then keeps only those that a header names.
        let blocks = tree.blocks_mut().filter(|block| chosen.contains(&block.label));
        blocks.for_each(|block| *block = Block::new(block.label, Instruction::new(Op::Return, [])));
    })
}

/// Makes each block for which `choose` gives a target go there, whatever its condition.
fn decide(subject: &Subject, choose: impl Fn(&Block) -> Option<Id>) -> Cuts<'_> {
    decide_keeping(subject, Some(&subject.unneeded), choose)
}

fn decide_keeping<'s>(
    subject: &'s Subject,
    roots: Option<&'s [Id]>,
    choose: impl Fn(&Block) -> Option<Id>,
) -> Cuts<'s> {
    let sites = subject.tree.blocks().filter_map(|block| Some((block.label, choose(block)?)));
    subject.together_keeping(roots, sites, |tree, chosen, _| {
        let targets = map(chosen);
        for function in &mut tree.functions {
            let flow = Flow::of(function);
            for at in 0..function.blocks.len() {
                let block = &function.blocks[at];
                let Some(&target) = targets.get(&block.label) else { continue };
                let is_entered = block.merge_block() != Some(target);
                if block.end.op == Op::Switch && is_entered {
                    loops::confine(function, &flow, at);
                }
                let block = &mut function.blocks[at];
                block.merge.take_if(|merge| merge.op == Op::SelectionMerge || !is_entered);
                block.end = branch(target);
            }
        }
    })
}

fn is_conditional(block: &Block) -> bool {
    block.end.op.is_conditional_branch()
}

/// Decides the branches that the judge saw go only one way.
pub fn observed(subject: &Subject) -> Cuts<'_> {
    let (known, profile) = (subject.definitions(), &subject.profile);
    decide(subject, |block| {
        let selector = block.end.id_at(0).filter(|_| is_conditional(block))?;
        let value =
            known.constant(selector).or_else(|| profile.constants.get(&selector)?.first().copied());
        if let (Some(value), Op::BranchConditional) = (value, block.end.op) {
            return block.successors().nth(usize::from(value == 0));
        }
        if profile.dead_blocks.contains(&block.label) {
            return block.merge_block();
        }
        let mut live = block.successors().filter(|target| !profile.dead_blocks.contains(target));
        live.next().filter(|&first| live.all(|other| other == first))
    })
}

/// Goes from the header of a selection or a loop straight to its merge block.
pub fn skip(subject: &Subject) -> Cuts<'_> {
    decide(subject, Block::merge_block)
}

/// Always takes target `N` of a branch or a switch.
pub fn take<const N: usize>(subject: &Subject) -> Cuts<'_> {
    decide(subject, |block| {
        let target = block.successors().nth(N).filter(|_| is_conditional(block));
        target.filter(|&it| block.merge_block() != Some(it))
    })
}

/// Always takes target `N`, but leaves the condition, in which the failure may lie.
pub fn take_alone<const N: usize>(subject: &Subject) -> Cuts<'_> {
    decide_keeping(subject, None, |block| {
        block.successors().nth(N).filter(|_| is_conditional(block))
    })
}

/// Makes all the blocks of a function into one, which has all their instructions but the phis.
pub fn flatten(subject: &Subject) -> Cuts<'_> {
    let sites = subject.tree.functions.iter().filter(|it| it.blocks.len() > 1).map(|it| it.id);
    subject.together_keeping(None, sites, |tree, chosen, _| {
        let chosen = set(chosen);
        for function in tree.functions.iter_mut().filter(|it| chosen.contains(&it.id)) {
            let exit = function.blocks.iter().rfind(|block| block.is_return());
            let end = exit.map_or(Instruction::new(Op::Return, []), |block| block.end.clone());
            let mut whole = Block::new(function.blocks[0].label, end);
            whole.body.extend(function.blocks.drain(..).flat_map(|block| block.body));
            whole.body.retain(|inst| inst.op != Op::Phi);
            function.blocks.push(whole);
        }
    })
}

/// Removes a case of a switch, or makes it the default.
pub fn cases(subject: &Subject) -> Cuts<'_> {
    let switches = subject.tree.blocks().filter(|block| block.end.op == Op::Switch);
    let sites = switches.flat_map(|block| {
        // A case is the words of its literal, and a label.
        let cases = block.end.operands.get(2..).unwrap_or_default();
        let cases = cases.split_inclusive(|operand| operand.id().is_some());
        cases.flat_map(|case| [false, true].map(|is_default| (block.label, case, is_default)))
    });
    subject.singly(sites, |tree, &(label, case, is_default), _| {
        let operands = &mut tree.blocks_mut().find(|block| block.label == label)?.end.operands;
        let at = operands.windows(case.len()).position(|it| it == case)?;
        operands.drain(at..at + case.len());
        if is_default {
            *operands.get_mut(1)? = *case.last()?;
        }
        Some(())
    })
}

/// Returns at the end of a block, in place of going on.
pub fn stop(subject: &Subject) -> Cuts<'_> {
    let functions = subject.tree.functions.iter().enumerate();
    let sites = functions.flat_map(|(at, function)| {
        let flow = Flow::of(function);
        let blocks = function
            .blocks
            .iter()
            .enumerate()
            .filter(move |&(place, block)| flow.is_reachable(place) && !block.is_return());
        blocks.map(move |(_, block)| (at, block.label))
    });
    subject.singly(sites, |tree, &(at, label), known| {
        let zero = Constants::new(known).zero(tree, known.type_of(tree.functions[at].id)?);
        let op = if zero.is_some() { Op::ReturnValue } else { Op::Return };
        let block = tree.functions[at].blocks.iter_mut().find(|block| block.label == label)?;
        block.end_with(Instruction::new(op, zero.map(Into::into)));
        Some(())
    })
}

/// The blocks that are no merge block or continue target and pass `test`, which gets the block
/// that alone leads to them.
fn plain_blocks(subject: &Subject, test: impl Fn(&Block, &Block) -> bool) -> Vec<Id> {
    let mut labels = Vec::new();
    for function in &subject.tree.functions {
        let (flow, landmarks) = (Flow::of(function), function.landmarks());
        for (block, predecessors) in function.blocks.iter().zip(&flow.predecessors).skip(1) {
            let is_fit = matches!(predecessors[..], [only] if test(&function.blocks[only], block));
            labels.extend((is_fit && !landmarks.contains(&block.label)).then_some(block.label));
        }
    }
    backwards(labels)
}

/// Joins a block to its only predecessor.
pub fn join(subject: &Subject) -> Cuts<'_> {
    let can_join = |before: &Block, block: &Block| {
        let fits_header = block.merge.is_none() && block.successors().next().is_some();
        before.end.op == Op::Branch && (before.merge.is_none() || fits_header)
    };
    subject.together(plain_blocks(subject, can_join), move |tree, chosen, _| {
        let (chosen, mut replacements) = (set(chosen), FxHashMap::default());
        for Function { blocks, .. } in &mut tree.functions {
            // By label, the place of the last block that ends with a branch to it.
            let mut ways_in = FxHashMap::default();
            for block in std::mem::take(blocks) {
                let (label, target) = (block.label, block.end.id_at(0));
                let host = ways_in.get(&label).copied().filter(|&host: &usize| {
                    chosen.contains(&label) && can_join(&blocks[host], &block)
                });
                ways_in.extend(target.map(|target| (target, host.unwrap_or(blocks.len()))));
                let Some(host) = host else {
                    blocks.push(block);
                    continue;
                };
                let host = &mut blocks[host];
                let phis = block.body.iter().filter(|inst| inst.op == Op::Phi);
                replacements.extend(phis.filter_map(|phi| phi.id.zip(phi.id_at(0))));
                replacements.insert(label, host.label);
                host.body.extend(block.body);
                (host.merge, host.end) = (host.merge.take().or(block.merge), block.end);
            }
        }
        tree.replace(&replacements);
    })
}

/// Branches past a block that does nothing.
pub fn bypass(subject: &Subject) -> Cuts<'_> {
    let is_empty = |before: &Block, block: &Block| {
        is_conditional(before)
            && block.body.is_empty()
            && block.merge.is_none()
            && block.end.op == Op::Branch
    };
    subject.together(plain_blocks(subject, is_empty), |tree, chosen, _| {
        let chosen = set(chosen);
        for function in &mut tree.functions {
            let flow = Flow::of(function);
            for at in 0..function.blocks.len() {
                let Block { label, ref end, .. } = function.blocks[at];
                let target = end.id_at(0).filter(|_| chosen.contains(&label));
                let Some((target, place)) = target.and_then(|it| Some((it, flow.place(it)?)))
                else {
                    continue;
                };
                let before = &mut function.blocks[flow.predecessors[at][0]];
                before.retarget(label, target);
                let from = before.label;
                for phi in function.blocks[place].phis_mut() {
                    if arms(phi).all(|(_, it)| it != from) {
                        phi.ids_mut().filter(|id| **id == label).for_each(|id| *id = from);
                    }
                }
            }
        }
    })
}

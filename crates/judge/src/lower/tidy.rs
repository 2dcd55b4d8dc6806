//! Makes a lowered program cheaper to run, without changing what it may do.

use rustc_hash::FxHashMap;

use crate::program::{Action, Block, Exit, Home, Program, Reg};
use crate::value::Function;

/// Forwards copies, drops what nothing needs, and gives each register a home.
pub fn tidy(program: &mut Program) {
    let mut versions = vec![0; program.registers.len()];
    for block in &mut program.blocks {
        forward_copies(block, &mut versions);
    }
    let is_needed = needed(program);
    for block in &mut program.blocks {
        block.steps.retain(|step| only_writes(&step.action).is_none_or(|to| is_needed[to.index()]));
        for edge in block.exit.edges_mut() {
            edge.copies.retain(|(to, _)| is_needed[to.index()]);
        }
    }
    program.inputs.retain(|port| is_needed[port.reg.index()]);
    program.constants.retain(|(reg, _)| is_needed[reg.index()]);
    program.homes = is_needed
        .iter()
        .map(|&is_needed| if is_needed { Home::Own } else { Home::Nowhere })
        .collect();
    share_scratch(program);
}

/// Calls `each` on the registers that `action` names and reads.
fn operands(action: &mut Action, each: impl FnMut(&mut Reg)) {
    match action {
        Action::Compute { operands, .. } => operands.iter_mut().for_each(each),
        Action::Copy { from, .. }
        | Action::Derivative { from, .. }
        | Action::Uniform { from, .. }
        | Action::Observe { from, .. } => [from].into_iter().for_each(each),
        Action::Shuffle { from, by: other, .. } | Action::Fold { from, identity: other, .. } => {
            [from, other].into_iter().for_each(each)
        }
        Action::Gather { offset, .. } => [offset].into_iter().for_each(each),
        Action::Scatter { offset, from, .. } => [offset, from].into_iter().for_each(each),
        Action::Load { place, .. } => place.offset.iter_mut().for_each(each),
        Action::Store { place, from, unrounded } => {
            place.offset.iter_mut().chain([from]).chain(unrounded).for_each(each)
        }
        Action::Atomic { place, operands, .. } => {
            place.offset.iter_mut().chain(operands).for_each(each)
        }
        Action::Sample(sample) => {
            let scalars = [&mut sample.level, &mut sample.reference];
            sample.coordinates.iter_mut().chain(&mut sample.offset).chain(scalars).for_each(each)
        }
        Action::Converged { .. }
        | Action::Demote
        | Action::IsHelper { .. }
        | Action::Barrier { .. } => {}
    }
}

/// The register that an exit chooses by.
fn condition(exit: &mut Exit) -> Option<&mut Reg> {
    match exit {
        Exit::Branch(reg, _) | Exit::Switch { selector: reg, .. } => Some(reg),
        _ => None,
    }
}

/// The register that `action` writes, if it can do nothing else, not even fault.
fn only_writes(action: &Action) -> Option<Reg> {
    match *action {
        Action::Compute { function: Function::Integer(op), .. } if op.divides() => None,
        Action::Compute { function: Function::Index { .. } | Function::NoWrap { .. }, .. } => None,
        // The trace notes an undefined condition, also where the result is not used.
        Action::Compute { function, .. } if function.conditions() > 0 => None,
        Action::Compute { to, .. } | Action::Copy { to, .. } => Some(to),
        _ => None,
    }
}

/// Has the steps of a block read the source of a copy, for as long as neither end has changed.
///
/// `versions` counts the writes to each register.
fn forward_copies(block: &mut Block, versions: &mut [u32]) {
    let mut sources: FxHashMap<Reg, (Reg, u32)> = FxHashMap::default();
    let forward = |reg: &mut Reg, sources: &FxHashMap<Reg, (Reg, u32)>, versions: &[u32]| {
        if let Some(&(source, version)) = sources.get(reg)
            && versions[source.index()] == version
        {
            *reg = source;
        }
    };
    for step in &mut block.steps {
        operands(&mut step.action, |reg| forward(reg, &sources, versions));
        match step.action {
            Action::Scatter { .. } => sources.clear(),
            Action::Copy { to, from } => {
                versions[to.index()] += 1;
                sources.insert(to, (from, versions[from.index()]));
            }
            _ => {}
        }
    }
    if let Some(reg) = condition(&mut block.exit) {
        forward(reg, &sources, versions);
    }
}

/// For each register, whether an output, a branch or a step with an effect needs it.
fn needed(program: &mut Program) -> Vec<bool> {
    let mut stack: Vec<Reg> = program.outputs.iter().map(|port| port.reg).collect();
    let mut flows: Vec<(Reg, Reg)> = Vec::new();
    let mut spans = Vec::new();
    for block in &mut program.blocks {
        for step in &mut block.steps {
            if let Some(to) = only_writes(&step.action) {
                operands(&mut step.action, |from| {
                    if flows.last() != Some(&(to, *from)) {
                        flows.push((to, *from));
                    }
                });
                continue;
            }
            operands(&mut step.action, |reg| stack.push(*reg));
            spans.push(step.action.written());
            if let Action::Gather { span, .. } = &step.action {
                spans.push(span.clone());
            }
        }
        stack.extend(condition(&mut block.exit).copied());
        flows.extend(block.exit.edges().iter().flat_map(|edge| &edge.copies));
    }
    spans.sort_unstable_by_key(|span| span.start);
    let mut covered = 0;
    for span in spans {
        stack.extend((span.start.max(covered)..span.end).map(Reg));
        covered = covered.max(span.end);
    }
    flows.sort_unstable_by_key(|&(to, _)| to);
    let mut is_needed = vec![false; program.registers.len()];
    while let Some(reg) = stack.pop() {
        if !std::mem::replace(&mut is_needed[reg.index()], true) {
            let sources = &flows[flows.partition_point(|&(to, _)| to < reg)..];
            stack.extend(sources.iter().take_while(|&&(to, _)| to == reg).map(|&(_, from)| from));
        }
    }
    is_needed
}

/// Lets the results that are used only in their own block share a few homes, which stay in cache.
fn share_scratch(program: &mut Program) {
    // For each such result, its block and the last step that reads it.
    let mut lives: Vec<Option<(usize, usize)>> = vec![None; program.registers.len()];
    for (index, block) in program.blocks.iter().enumerate() {
        for (at, step) in block.steps.iter().enumerate() {
            if let Action::Compute { to, .. }
            | Action::Gather { to, .. }
            | Action::Load { to, .. } = step.action
            {
                lives[to.index()] = Some((index, at));
            }
        }
    }
    for (index, block) in program.blocks.iter_mut().enumerate() {
        let mut read = |reg: Reg, at: usize| {
            let life = &mut lives[reg.index()];
            *life = life.filter(|&(home, _)| home == index).map(|_| (index, at));
        };
        for (at, step) in block.steps.iter_mut().enumerate() {
            operands(&mut step.action, |reg| read(*reg, at));
        }
        condition(&mut block.exit).into_iter().for_each(|reg| read(*reg, usize::MAX));
        block
            .exit
            .edges()
            .iter()
            .flat_map(|edge| &edge.copies)
            .for_each(|&(_, from)| read(from, usize::MAX));
    }
    for (index, block) in program.blocks.iter_mut().enumerate() {
        let (mut free, mut count) = (Vec::new(), 0);
        for (at, step) in block.steps.iter_mut().enumerate() {
            if let Action::Compute { to, .. } | Action::Gather { to, .. } | Action::Load { to, .. } =
                step.action
                && lives[to.index()].is_some()
            {
                let slot = free.pop().unwrap_or(count);
                count = count.max(slot + 1);
                program.homes[to.index()] = Home::Scratch(slot);
            }
            operands(&mut step.action, |reg| {
                if lives[reg.index()].take_if(|life| *life == (index, at)).is_some()
                    && let Home::Scratch(slot) = program.homes[reg.index()]
                {
                    free.push(slot);
                }
            });
        }
    }
}

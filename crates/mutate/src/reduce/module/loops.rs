//! Making the body of a loop or a switch into plain code.

use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::tree::{Function, arms, branch};
use super::{Cuts, Subject};
use isoshade_spirv::{Id, Instruction, Operand};

/// Whether `block` is in the construct of `header`.
fn is_inside(function: &Function, flow: &Flow, header: usize, block: usize) -> bool {
    let merge = function.blocks[header].merge_block().and_then(|label| flow.place(label));
    flow.dominates(header, block) && merge.is_some_and(|merge| !flow.dominates(merge, block))
}

/// Takes the breaks and continues out of the construct of `header`. One that has another way to go
/// goes that way, and one in a selection leaves only the selection.
pub fn confine(function: &mut Function, flow: &Flow, header: usize) {
    let exits = [function.blocks[header].merge_block(), function.blocks[header].continue_block()];
    for exit in exits.into_iter().flatten() {
        for &at in flow.place(exit).map_or(&[][..], |exit| &flow.predecessors[exit]) {
            if at == header || !is_inside(function, flow, header, at) {
                continue;
            }
            let mut around = flow.dominators(at).take_while(|&it| it != header);
            let inner = around.find(|&it| is_inside(function, flow, it, at));
            let inner = inner.and_then(|inner| function.blocks[inner].merge_block());
            let block = &mut function.blocks[at];
            let other = block.successors().find(|&it| it != exit);
            match (other.filter(|_| block.merge.is_none()), inner) {
                (Some(other), _) => block.end = branch(other),
                (None, Some(merge)) => block.retarget(exit, merge),
                (None, None) => {}
            }
        }
    }
}

/// Runs the body of a loop once.
pub fn once(subject: &Subject) -> Cuts<'_> {
    let functions = subject.tree.functions.iter();
    let sites = functions.flat_map(|function| {
        let headers = function.blocks.iter().filter(|block| block.continue_block().is_some());
        headers.map(|block| (function.id, block.label))
    });
    subject.singly(sites, |tree, &(id, label), _| {
        let function = tree.functions.iter_mut().find(|function| function.id == id)?;
        let flow = Flow::of(function);
        let header = flow.place(label)?;
        let merge = function.blocks[header].merge_block()?;
        let (after, back) = (flow.place(merge)?, &flow.predecessors[header]);
        let latch = back.iter().copied().find(|&it| flow.dominates(header, it));
        confine(function, &flow, header);
        let block = &mut function.blocks[header];
        let inward = block.successors().find(|&it| it != merge)?;
        block.end_with(branch(inward));
        let Some(latch) = latch else { return Some(()) };

        // What follows the loop gets the values that the next trip would have begun with.
        function.blocks[latch].end_with(branch(merge));
        let latch = function.blocks[latch].label;
        let from_latch =
            |phi: &mut Instruction| phi.id.zip(arms(phi).find(|it| it.1 == latch).map(|it| it.0));
        let next: FxHashMap<Id, Id> =
            function.blocks[header].phis_mut().filter_map(from_latch).collect();
        for phi in function.blocks[after].phis_mut() {
            if arms(phi).all(|(_, from)| from != latch)
                && let Some(value) = phi.id_at(0)
            {
                phi.operands.extend([value.into(), latch.into()]);
            }
        }
        let later =
            function.blocks.iter_mut().enumerate().filter(|&(at, _)| flow.dominates(after, at));
        let code = later.flat_map(|(_, block)| block.instructions_mut());
        for operand in code.flat_map(|inst| &mut inst.operands) {
            *operand =
                operand.id().and_then(|id| next.get(&id)).map_or(*operand, |&id| Operand::Id(id));
        }
        Some(())
    })
}

//! Making a module whole after a cut, so that a pass need only say what goes.

use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};

use super::constants::Constants;
use super::flow::Flow;
use super::tree::{Block, Function, Tree, arms, branch, described};
use isoshade_spirv::{Definitions, Id, Instruction, Op, Operand};

/// Drops the blocks that nothing leads to any more, and fits each phi to its predecessors. A value
/// that is gone or out of reach becomes zero; if it has no zero, as a pointer, its users go too.
///
/// `before` is the tree that was cut, and `known` its definitions.
pub fn mend(tree: &mut Tree, before: &Tree, known: &Definitions) {
    let mut functions = take(&mut tree.functions);
    let globals = tree.head.instructions.iter().filter_map(|inst| inst.id);
    let globals = globals.chain(functions.iter().map(|function| function.id)).collect();
    let mut mender = Mender { tree, known, globals, constants: Constants::new(known) };
    let mut trivial_phis = FxHashMap::default();
    let old: FxHashMap<_, _> = before.functions.iter().map(|it| (it.id, it)).collect();
    for function in &mut functions {
        if old.get(&function.id) != Some(&&*function) {
            prune(function, &mender.tree.orphans);
        }
        let flow = Flow::of(function);
        let reach = mender.supply_values(function, &flow);
        mender.fit_phis(function, &flow, &reach, &mut trivial_phis);
    }
    tree.functions = functions;
    tree.replace(&trivial_phis);
}

/// Drops the names, decorations, modes and entries in interfaces of what was `known` and is gone.
pub fn forget(tree: &mut Tree, known: &Definitions) {
    let labels = tree.blocks().map(|block| block.label);
    let left: FxHashSet<_> = tree.instructions().filter_map(|it| it.id).chain(labels).collect();
    let is_gone = |id: Id| !left.contains(&id) && known.get(id).is_some();
    let entries: FxHashSet<_> = tree.head.entry_points().map(|entry| entry.function).collect();
    tree.head.instructions.retain_mut(|inst| match inst.op {
        Op::EntryPoint | Op::GroupDecorate => {
            inst.operands.retain(|operand| !operand.id().is_some_and(is_gone));
            true
        }
        Op::ExecutionMode | Op::ExecutionModeId => {
            inst.id_at(0).is_some_and(|function| entries.contains(&function))
        }
        _ => !described(inst).is_some_and(is_gone),
    });
}

/// A merge block or a continue target must stay while its header does, but may be empty.
fn prune(function: &mut Function, orphans: &FxHashSet<Id>) {
    let by_label: FxHashMap<_, _> = function.blocks.iter().map(|it| (it.label, it)).collect();
    let labels = function.blocks.iter().map(|block| block.label).enumerate();
    let roots = labels.filter(|(at, label)| *at == 0 || orphans.contains(label));
    let mut pending: Vec<_> = roots.map(|(_, label)| label).collect();
    let (mut reached, mut stubs) = (FxHashSet::default(), FxHashMap::default());
    while let Some(label) = pending.pop() {
        if let Some(block) = by_label.get(&label).filter(|_| reached.insert(label)) {
            pending.extend(block.successors());
            let unreachable = Instruction::new(Op::Unreachable, []);
            stubs.extend(block.merge_block().map(|merge| (merge, unreachable)));
            stubs.extend(block.continue_block().map(|target| (target, branch(label))));
        }
    }
    function.blocks.retain_mut(|block| {
        reached.contains(&block.label)
            || stubs.remove(&block.label).map(|end| *block = Block::new(block.label, end)).is_some()
    });
}

/// The block that defines each value of a function.
type Reach = FxHashMap<Id, usize>;

struct Mender<'m> {
    tree: &'m mut Tree,
    known: &'m Definitions<'m>,
    globals: FxHashSet<Id>,
    constants: Constants<'m>,
}

impl Mender<'_> {
    /// `id` if it can be used at the end of `block`, or else a zero in its place.
    fn usable(&mut self, id: Id, block: usize, flow: &Flow, reach: &Reach) -> Option<Id> {
        let is_at_hand = |&home: &usize| !flow.is_reachable(block) || flow.dominates(home, block);
        if reach.get(&id).is_some_and(is_at_hand) || self.globals.contains(&id) {
            return Some(id);
        }
        match self.known.get(id) {
            Some(Instruction { op: Op::Label, .. }) | None => Some(id),
            Some(Instruction { op: Op::Function, .. }) => None,
            Some(inst) => self.constants.zero(self.tree, inst.ty?),
        }
    }

    fn supply_values(&mut self, function: &mut Function, flow: &Flow) -> Reach {
        let mut reach: Reach = function.parameters().filter_map(|it| Some((it.id?, 0))).collect();
        for (at, block) in function.blocks.iter_mut().enumerate() {
            let mut supply = |inst: &mut Instruction| {
                let is_whole = inst.op == Op::Phi
                    || inst.operands.iter_mut().all(|operand| match operand {
                        Operand::Id(id) => {
                            self.usable(*id, at, flow, &reach).map(|it| *id = it).is_some()
                        }
                        Operand::Word(_) => true,
                    });
                reach.extend(inst.id.filter(|_| is_whole).map(|id| (id, at)));
                is_whole
            };
            block.body.retain_mut(&mut supply);
            supply(&mut block.end);
        }
        reach
    }

    /// A phi that loses all its values but one is put in `trivial`, with that value.
    fn fit_phis(
        &mut self,
        function: &mut Function,
        flow: &Flow,
        reach: &Reach,
        trivial: &mut FxHashMap<Id, Id>,
    ) {
        let labels: Vec<_> = function.blocks.iter().map(|block| block.label).collect();
        for (block, predecessors) in function.blocks.iter_mut().zip(&flow.predecessors) {
            for phi in block.phis_mut() {
                let is_edge = |from: &usize| predecessors.binary_search(from).is_ok();
                let mut edges: Vec<(Option<Id>, usize)> = arms(phi)
                    .filter_map(|(value, from)| {
                        Some((Some(value), flow.place(from).filter(is_edge)?))
                    })
                    .collect();
                let listed: FxHashSet<_> = edges.iter().map(|&(_, from)| from).collect();
                let added = predecessors.iter().filter(|from| !listed.contains(from));
                edges.extend(added.map(|&from| (None, from)));
                let old = take(&mut phi.operands);
                for (value, from) in edges {
                    let value = match value {
                        Some(value) => self.usable(value, from, flow, reach),
                        None => phi.ty.and_then(|ty| self.constants.zero(self.tree, ty)),
                    };
                    phi.operands.extend(value.into_iter().chain([labels[from]]).map(Operand::Id));
                }
                if phi.operands.len() == 2 && old.len() > 2 {
                    trivial.extend(phi.id.zip(phi.id_at(0)));
                }
            }
        }
    }
}

//! What a dead break and a dead continue share: a new edge that is never taken.

use crate::transform::kit::*;
use isoshade_spirv::edit::{Construct, ConstructKind};

/// A guarded jump.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Jump {
    before: Handle,
    guard: Guard,
    /// Whether it has a dead block of its own, and is not one side of the branch.
    nested: bool,
}

impl Jump {
    pub fn draw(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let is_in_construct =
            |node| draft.block(node).is_some_and(|it| draft.constructs(it).next().is_some());
        let place =
            draw.instruction(|node| draft.can_insert_before(node) && is_in_construct(node))?;
        Some(Self {
            before: draft.handle(place)?,
            guard: Guard::draw(draw, place),
            nested: draw.chance(1, 2),
        })
    }

    /// The place, and the target: the operand `at` of the merge instruction of the innermost loop,
    /// or of a switch within that if `to_switch`.
    pub fn plan(&self, draft: &Draft, to_switch: bool, at: usize) -> Option<(Node, Block)> {
        let place = draft.find(self.before).filter(|&it| draft.can_open(it))?;
        let block = draft.block(place).filter(|&it| !draft.is_loop_header(it))?;
        let is_left = |it: &Construct| match it.kind {
            ConstructKind::Selection => false,
            ConstructKind::Switch => to_switch,
            ConstructKind::Loop | ConstructKind::Continue => true,
        };
        let left = draft.constructs(block).find(is_left)?;
        let target =
            draft.target(left.merge, at).filter(|_| left.kind != ConstructKind::Continue)?;
        let holds = self.guard.is_available(draft, place)
            && draft
                .phis(target)
                .iter()
                .all(|&phi| draft.ty(phi).is_some_and(|ty| draft.is_data(ty)))
            && keeps_uses_dominated(draft, place, block, target)?;
        holds.then_some((place, target))
    }

    pub fn apply(&self, (place, target): (Node, Block), draft: &mut Draft) {
        let condition = self.guard.insert(draft, place, false);
        let (mut from, tail) = draft.open(place);
        if self.nested {
            let dead = draft.add_step(from, target);
            draft.select(from, condition, [dead, tail, tail]);
            draft.facts.mark_dead(dead);
            from = dead;
        } else {
            draft.branch_if(from, condition, target, tail);
        }
        for phi in draft.phis(target) {
            let undefined = draft.undefined_like(phi);
            draft.add_incoming(phi, undefined, from);
        }
    }
}

/// Whether the edge changes no dominator, or only that of a lone latch whose operands are all
/// available at `place`.
fn keeps_uses_dominated(draft: &Draft, place: Node, block: Block, target: Block) -> Option<bool> {
    let parent = draft.dominator(target)?;
    if parent != block && draft.dominates(parent, block) {
        return Some(true);
    }
    let header = draft.target(draft.terminator(target), 0)?;
    let is_latch =
        draft.op(draft.terminator(target)) == Op::Branch && draft.dominates(header, target);
    let carried = draft.phis(header).into_iter().filter_map(|phi| draft.incoming(phi, target));
    let computing = draft.body(target).filter(|&node| draft.op(node) != Op::Phi);
    let mut needed = computing.flat_map(|node| draft.inputs(node)).chain(carried);
    let is_safe = |value| {
        draft.block(value).is_none_or(|home| home == target) || draft.is_available(value, place)
    };
    Some(is_latch && needed.all(is_safe))
}

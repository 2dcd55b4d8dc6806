//! Stretches of code with one way in and one way on.

use smallvec::SmallVec;

use super::{Block, Decoration, Deserialize, Draft, Draw, Feature, Handle, Node, Op, Serialize};

/// How a recipe names a region: its first instruction, and the one after its last.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent(Handle, Handle);

/// Code that control enters at `first`, and leaves at `end` or by leaving the function. Any
/// construct that begins in it ends in it.
pub struct Region {
    pub first: Node,
    pub end: Node,
    /// The blocks that begin in it.
    inner: Vec<Block>,
    /// Its instructions, without labels.
    pub nodes: Vec<Node>,
    pub escapes: Vec<Escape>,
}

/// A value that is used outside the code that defines it.
pub struct Escape {
    pub value: Node,
    users: SmallVec<[Node; 4]>,
}

/// A region in blocks of its own: `head` branches to `first`, and `last` to `tail`.
pub struct Isolated {
    pub head: Block,
    pub first: Block,
    pub last: Block,
    pub tail: Block,
    /// From `first` to `last`.
    pub blocks: Vec<Block>,
}

/// The most instructions in a region, which bounds the cost of a transformation.
const LARGEST: usize = 64;

impl Extent {
    pub fn draw(draw: &mut Draw) -> Option<(Self, Node)> {
        let draft = draw.draft;
        let (first, handle) = draw.place()?;
        let (mut block, mut end) = (draft.block(first)?, first);
        for _ in 0..draw.one_of([0, 0, 1, 1, 2, 3]) {
            let onward = draft.merge_instruction(block).unwrap_or(draft.terminator(block));
            let Some(next) = draft.target(onward, 0) else { break };
            let is_level = draft.constructs(next).next() == draft.constructs(block).next();
            if !is_level || !draft.is_reachable(next) || draft.is_loop_header(draft.block(first)?) {
                break;
            }
            block = next;
            end = draft.start(block);
        }
        for _ in 0..draw.between(1, 8) {
            let next = draft.next(end).filter(|&next| draft.can_insert_before(next));
            end = next.filter(|&next| draft.op(next) != Op::LoopMerge).unwrap_or(end);
        }
        let extent = Self(handle, draft.handle(end)?);
        (draw.allows(Feature::EscapingPointer) || extent.find(draft)?.can_bypass(draft))
            .then_some((extent, first))
    }

    pub fn find(self, draft: &Draft) -> Option<Region> {
        let first = draft.find(self.0).filter(|&it| draft.can_open(it))?;
        let end = draft
            .find(self.1)
            .filter(|&it| draft.op(it) != Op::LoopMerge && draft.can_split(it))?;
        let (top, bottom) = (draft.block(first)?, draft.block(end)?);
        let inner = match top == bottom {
            true => (!draft.precedes(end, first)).then(Vec::new)?,
            false => blocks_between(draft, top, bottom)?,
        };
        let from_first = std::iter::successors(Some(first), |&node| draft.next(node));
        let runs = from_first.take_while(|&node| node != end && draft.block(node) == Some(top));
        let rest =
            inner.iter().flat_map(|&block| draft.body(block).take_while(|&node| node != end));
        let nodes: Vec<_> = runs.chain(rest).take(LARGEST + 1).collect();
        (nodes.len() <= LARGEST).then_some(())?;
        let escapes = Escape::all(draft, &nodes, |user| nodes.contains(&user))?;
        Some(Region { first, end, inner, nodes, escapes })
    }
}

/// The blocks after `top`, up to and including `bottom`.
fn blocks_between(draft: &Draft, top: Block, bottom: Block) -> Option<Vec<Block>> {
    let level = draft.constructs(top).next();
    let are_ends = draft.dominates(top, bottom)
        && draft.constructs(bottom).next() == level
        && !draft.is_loop_header(top)
        && !draft.is_loop_header(bottom);
    are_ends.then_some(())?;
    let is_inside = |block| match draft.is_reachable(block) {
        true => {
            block != top
                && draft.dominates(top, block)
                && level.is_none_or(|level| draft.constructs(block).any(|it| it == level))
        }
        false => draft.op(draft.top(block)) == Op::Unreachable,
    };
    let mut blocks = draft.blocks_from(top, bottom, LARGEST / 2, is_inside)?;
    blocks[0] = bottom;
    Some(blocks)
}

impl Draft {
    /// `start` and the blocks that branches and merge instructions lead to from there, short of
    /// `stop`; unless there are more than `most`, or one that is led to fails `test`.
    pub(super) fn blocks_from(
        &self,
        start: Block,
        stop: Block,
        most: usize,
        test: impl Fn(Block) -> bool,
    ) -> Option<Vec<Block>> {
        let (mut blocks, mut done) = (vec![start], 0);
        while let Some(&block) = blocks.get(done) {
            done += 1;
            let declared = self.merge_instruction(block).into_iter().flat_map(|it| self.inputs(it));
            for next in self.successors(block).chain(declared.filter_map(|it| self.labelled(it))) {
                if next != stop && !blocks[1..].contains(&next) {
                    (blocks.len() < most && test(next)).then_some(())?;
                    blocks.extend((next != start).then_some(next));
                }
            }
        }
        Some(blocks)
    }
}

impl Escape {
    /// Those of `nodes` that have a user which is not inside, if all such users are reachable.
    pub fn all(
        draft: &Draft,
        nodes: &[Node],
        is_inside: impl Fn(Node) -> bool,
    ) -> Option<Vec<Self>> {
        let mut escapes = Vec::new();
        for &value in nodes {
            let users: SmallVec<_> = draft.users(value).filter(|&user| !is_inside(user)).collect();
            users.iter().all(|&user| draft.reachable_block(user).is_some()).then_some(())?;
            if !users.is_empty() {
                escapes.push(Self { value, users });
            }
        }
        Some(escapes)
    }

    /// Whether a phi can stand in for the value.
    pub fn can_merge(&self, draft: &Draft) -> bool {
        draft.ty(self.value).is_some_and(|ty| draft.is_data(ty))
            && draft.decoration(self.value, Decoration::NonUniform).is_none()
    }

    /// Makes the outside use `stand_in`.
    pub fn redirect(&self, draft: &mut Draft, stand_in: Node) {
        for &user in &self.users {
            draft.replace_in(user, self.value, stand_in);
        }
    }

    /// Makes the outside use a new phi in `block`.
    pub fn merge(&self, draft: &mut Draft, block: Block, incoming: &[(Node, Block)]) -> Node {
        let phi = draft.add_phi_like(block, self.value, incoming);
        draft.facts.inherit(phi, self.value);
        self.redirect(draft, phi);
        phi
    }
}

impl Region {
    /// Whether a path may go round it, with phis for what escapes.
    pub fn can_bypass(&self, draft: &Draft) -> bool {
        self.escapes.iter().all(|escape| escape.can_merge(draft))
    }

    /// Whether neighbouring invocations may run it at different times, or in different copies.
    pub fn can_diverge(&self, draft: &Draft) -> bool {
        draft.facts.interface.may_diverge
            && self.nodes.iter().all(|&node| draft.is_solitary(node))
            && self.inner.iter().all(|&block| draft.is_reachable(block))
            && self.can_bypass(draft)
    }

    /// Whether no block outside branches into it, not even one that cannot be reached.
    pub fn is_closed(&self, draft: &Draft) -> bool {
        let is_inside = |it| self.inner.contains(&it) || draft.block(self.first) == Some(it);
        self.inner.iter().all(|&block| draft.predecessors(block).all(is_inside))
    }

    /// The values of its function that it uses and does not define.
    pub fn inputs(&self, draft: &Draft) -> Vec<Node> {
        let mut inputs = Vec::new();
        for input in self.nodes.iter().flat_map(|&node| draft.inputs(node)) {
            let is_local = draft.block(input).is_some() || draft.op(input) == Op::FunctionParameter;
            if is_local
                && draft.ty(input).is_some()
                && !self.nodes.contains(&input)
                && !inputs.contains(&input)
            {
                inputs.push(input);
            }
        }
        inputs
    }

    /// Splits blocks at both ends.
    pub fn isolate(&self, draft: &mut Draft) -> Isolated {
        let (head, first) = draft.open(self.first);
        let last = draft.block(self.end).unwrap_or(first);
        let tail = draft.split(last, self.end);
        let mut blocks = self.inner.clone();
        blocks.push(first);
        draft.sort_blocks(&mut blocks);
        Isolated { head, first, last, tail, blocks }
    }
}

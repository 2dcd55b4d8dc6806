//! Sampling sites and values. Nothing here enumerates the module.

use std::ops::{Deref, DerefMut};

use super::{Block, Draft, Handle, Lane, Literal, Node, Op, Role, Shape, Site, Ty};
use crate::transform::{Donors, Kind, Transformation};
use isoshade_choices::Choices;
use isoshade_spirv::Feature;

/// What proposals may draw on, besides the draft.
#[derive(Clone, Copy, Debug)]
pub struct Palette<'p> {
    /// The features to leave out.
    pub avoid: &'p [Feature],
    /// How many times in 8 a site is among the latest instructions to be made.
    pub focus: usize,
    /// The code that may be donated.
    pub donors: &'p Donors,
}

/// The choices for one proposal.
pub struct Draw<'d, 'data> {
    pub(in crate::transform) draft: &'d Draft,
    pub(in crate::transform) palette: Palette<'d>,
    choices: &'d mut Choices<'data>,
}

impl<'data> Deref for Draw<'_, 'data> {
    type Target = Choices<'data>;

    fn deref(&self) -> &Self::Target {
        self.choices
    }
}

impl DerefMut for Draw<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.choices
    }
}

/// How many samples are taken before giving up.
const TRIES: usize = 8;
/// How many of the latest instructions count as recent.
const RECENT: usize = 24;

const INTEGERS: [u32; 16] = [
    0,
    1,
    2,
    3,
    7,
    31,
    32,
    0xff,
    0x8000,
    0xffff,
    0xff_ffff,
    0x7fff_ffff,
    0x8000_0000,
    0x8000_0001,
    0xffff_fffe,
    0xffff_ffff,
];
const FLOATS: [f32; 8] = [0.0, 1.0, -1.0, 0.5, 2.0, -0.25, 255.0, 16_777_216.0];

impl Draft {
    /// Draws a transformation of `kind`, and applies it if its precondition holds.
    pub fn try_kind(
        &mut self,
        kind: Kind,
        palette: Palette,
        choices: &mut Choices,
    ) -> Option<Transformation> {
        let edit = kind.propose(&mut Draw::new(self, palette, choices))?;
        Some(Transformation { serial: self.next_serial(), edit }).filter(|it| self.apply(it))
    }
}

impl<'d, 'data> Draw<'d, 'data> {
    pub(in crate::transform) fn new(
        draft: &'d Draft,
        palette: Palette<'d>,
        choices: &'d mut Choices<'data>,
    ) -> Self {
        Self { draft, palette, choices }
    }

    /// Whether the target takes `feature`.
    pub(in crate::transform) fn allows(&self, feature: Feature) -> bool {
        !self.palette.avoid.contains(&feature)
    }

    /// The first of a few attempts that succeeds.
    pub(in crate::transform) fn retry<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<T> {
        (0..TRIES).find_map(|_| attempt(self))
    }

    /// Any node. The reference keeps a share of the draws however much has been added to it.
    fn any(&mut self) -> Option<Node> {
        let (draft, made) = (self.draft, self.draft.made());
        let index = match self.below(8) {
            roll if roll < self.palette.focus && !made.is_empty() => {
                self.pick(&made[made.len().saturating_sub(RECENT)..])?.index()
            }
            roll if roll % 2 == 0 => self.below(draft.node_count()),
            _ => self.below(draft.original_count()),
        };
        draft.node(index)
    }

    /// An instruction in a reachable block that passes `test`.
    pub(in crate::transform) fn instruction(
        &mut self,
        test: impl Fn(Node) -> bool,
    ) -> Option<Node> {
        self.retry(|draw| {
            draw.any().filter(|&it| draw.draft.reachable_block(it).is_some() && test(it))
        })
    }

    /// An instruction before which others can go, and its handle.
    pub(in crate::transform) fn place(&mut self) -> Option<(Node, Handle)> {
        let draft = self.draft;
        let node = self.instruction(|node| draft.can_insert_before(node))?;
        Some((node, draft.handle(node)?))
    }

    /// An instruction with one of the core opcodes `ops`.
    pub(in crate::transform) fn with_op(&mut self, ops: &[Op]) -> Option<Node> {
        let draft = self.draft;
        let mut at = self.below(ops.iter().map(|&op| draft.ever_with(op).len()).sum());
        for &op in ops {
            let nodes = draft.ever_with(op);
            if at < nodes.len() {
                // The earliest are the reference's, and the latest compound.
                let at = match self.below(8) {
                    roll if roll < self.palette.focus => nodes.len() - 1 - at % 4,
                    7 => self.below(at + 1),
                    _ => at,
                };
                return Some(nodes[at]).filter(|&node| draft.op(node) == op);
            }
            at -= nodes.len();
        }
        None
    }

    /// A block that never runs.
    pub(in crate::transform) fn dead_block(&mut self) -> Option<Block> {
        let draft = self.draft;
        self.pick(draft.facts.dead_blocks()).copied().filter(|&block| draft.is_reachable(block))
    }

    /// An operand that passes `test`.
    pub(in crate::transform) fn site(
        &mut self,
        test: impl Fn(&Draft, Site) -> bool,
    ) -> Option<Site> {
        let draft = self.draft;
        self.retry(|draw| {
            let user = draw.any().filter(|&user| draft.block(user).is_some())?;
            let count = draft.args(user).len();
            let first = draw.below(count);
            let mut sites =
                (0..count.min(3)).filter_map(|at| draft.site_at(user, (first + at) % count));
            sites.find(|&site| test(draft, site))
        })
    }

    /// An operand that is no pointer and passes `test`.
    pub(in crate::transform) fn data_site(
        &mut self,
        test: fn(&Draft, Site) -> bool,
    ) -> Option<Site> {
        self.site(|draft, site| site.role != Role::Pointer && test(draft, site))
    }

    /// A value that is available before `place` and passes `test`: a result or an operand of the
    /// code that leads there, or else any.
    pub(in crate::transform) fn value(
        &mut self,
        place: Node,
        test: impl Fn(Node) -> bool,
    ) -> Option<Node> {
        let draft = self.draft;
        let is_fit = |&node: &Node| {
            draft.ty(node).is_some() && test(node) && draft.is_available(node, place)
        };
        let earlier = std::iter::successors(draft.previous(place), |&node| draft.previous(node));
        let mut near = earlier.skip(self.below(6)).take(12);
        near.find_map(|node| {
            Some(node).filter(is_fit).or_else(|| draft.arg(node, 0).filter(is_fit))
        })
        .or_else(|| self.retry(|draw| draw.any().filter(is_fit)))
    }

    /// A pointer that is available before `place`.
    pub(in crate::transform) fn pointer(&mut self, place: Node) -> Option<Node> {
        let draft = self.draft;
        let variable = self.chance(1, 2).then(|| self.with_op(&[Op::Variable])).flatten();
        let variable = variable.filter(|&variable| draft.is_available(variable, place));
        let (may_escape, here) = (self.allows(Feature::EscapingPointer), draft.block(place)?);
        let is_in_scope = |node| {
            let home = draft.block(node).and_then(|block| draft.constructs(block).next());
            may_escape || home.is_none_or(|home| draft.constructs(here).any(|it| it == home))
        };
        variable.or_else(|| {
            self.value(place, |node| draft.pointee(node).is_some() && is_in_scope(node))
        })
    }

    /// Whether to treat an integer type as signed: most often as it is declared.
    pub(in crate::transform) fn signedness(&mut self, ty: Ty) -> Option<bool> {
        let is_signed = self.draft.shape(ty)?.lane == Lane::Int;
        Some(is_signed != self.mixes_signs())
    }

    /// Whether an operation is to be done on types of the other signedness.
    pub fn mixes_signs(&mut self) -> bool {
        self.allows(Feature::MixedSignedness) && self.chance(1, 3)
    }

    /// The bits of an integer, most often one at an edge.
    pub(in crate::transform) fn integer(&mut self) -> u32 {
        match self.below(8) {
            0 => self.word(),
            1 => 1 << self.below(32),
            _ => self.one_of(INTEGERS),
        }
    }

    /// A constant. Its floats are normal numbers or zero.
    pub(in crate::transform) fn literal(&mut self, shape: Shape) -> Literal {
        Literal::from_fn(shape, |_| match shape.lane {
            Lane::Bool => self.below(2) as u32,
            Lane::Int | Lane::Uint => self.integer(),
            Lane::Float => self.one_of(FLOATS).to_bits(),
        })
    }
}

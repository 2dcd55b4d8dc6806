//! Facts from the judge's profile, as a recipe holds them.

use rustc_hash::FxHashMap;

use super::{
    Builder, Deserialize, Draft, Draw, Handle, Lane, Literal, Node, Op, Serialize, Shape, Term,
};

/// What a profile offers to proposals. Replay needs none of it.
#[derive(Debug, Default)]
pub struct Observed {
    /// The labels of the blocks that never run.
    pub dead: Vec<Node>,
    pub values: FxHashMap<Node, Literal>,
    /// The keys of `values`, in order.
    pub nodes: Vec<Node>,
}

/// An instruction of the reference that yields the same exact value every time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    instruction: Handle,
    pub value: Literal,
}

impl Observation {
    /// The observation of `node`.
    pub fn of(draft: &Draft, node: Node) -> Option<Self> {
        let value = draft.facts.observed.values.get(&node)?.clone();
        Some(Self { instruction: draft.handle(node)?, value })
    }

    /// One that is available before `place`.
    pub fn draw(draw: &mut Draw, place: Node) -> Option<Self> {
        let draft = draw.draft;
        let observed = &draft.facts.observed;
        (!observed.nodes.is_empty()).then_some(())?;
        let any = draw.retry(|draw| {
            draw.pick(&observed.nodes).copied().filter(|&it| draft.is_available(it, place))
        });
        Self::of(draft, any.or_else(|| draw.value(place, |it| observed.values.contains_key(&it)))?)
    }

    /// The instruction, if it is available before `place` and still runs only where it did.
    pub fn find(&self, draft: &Draft, place: Node) -> Option<Node> {
        draft.available(self.instruction, place).filter(|&node| {
            node.index() < draft.original_count()
                && !draft.facts.is_speculated(node)
                && draft.shape_of(node) == Some(self.value.shape())
        })
    }

    /// An unsigned integer that is computed from the instruction, and what it equals.
    pub fn build<'b>(&self, builder: &'b Builder<'b>) -> (Term<'b>, u32) {
        let node =
            builder.with(|draft| draft.find(self.instruction)).expect("the precondition found it");
        let (first, bits) = (builder.term(node).part(0), self.value.bits()[0]);
        let (number, known) = match self.value.shape().lane {
            // Drivers may ignore the sign of a zero, so the bits are not known.
            Lane::Float => (first.compare(Op::FOrdEqual, bits).fit(Shape::UINT), 1),
            _ => (first.fit(Shape::UINT), bits),
        };
        builder.with(|draft| {
            draft.facts.mark_observed(node);
            draft.facts.mark_exact(number.node);
        });
        (number, known)
    }
}

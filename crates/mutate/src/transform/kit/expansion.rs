//! Kinds that do the work of one instruction with others.

use smallvec::SmallVec;

use super::{
    Deserialize, Draft, Draw, Feature, Handle, Node, Op, Rewrite, Serialize, Term, Ty, args,
};

/// Another way to compute what a pure, undecorated instruction does.
///
/// The rules of [`super::Identity`] hold for its operands.
pub trait Expansion: Sized {
    /// See [`Rewrite::SUMMARY`].
    const SUMMARY: &'static str;
    /// See [`Rewrite::NEEDS`].
    const NEEDS: Option<Feature> = None;
    /// The opcodes that it expands.
    const OPS: &'static [Op];

    /// Draws a form for `node`.
    fn draw(draw: &mut Draw, node: Node) -> Option<Self>;

    /// What the precondition asks beyond the opcode, and the operands being data.
    fn holds(&self, _draft: &Draft, _node: Node) -> bool {
        true
    }

    /// The new code. Its result is cast if its signedness is not that of the old one.
    fn build<'b>(&self, old: &Original<'b>) -> Term<'b>;
}

/// The instruction that is being expanded.
pub struct Original<'b> {
    pub op: Op,
    pub ty: Ty,
    /// Its operands that are values. There is at least one.
    pub inputs: SmallVec<[Term<'b>; 4]>,
}

impl<'b> Original<'b> {
    /// The first `N` inputs. An invalid instruction's last one stands in for those that it lacks.
    pub fn inputs<const N: usize>(&self) -> [Term<'b>; N] {
        std::array::from_fn(|at| self.inputs[at.min(self.inputs.len() - 1)])
    }
}

/// Replaces one instruction by an [`Expansion`]. The last of the new ones takes its id and handle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expand<E> {
    instruction: Handle,
    form: E,
}

impl<E: Expansion> Rewrite for Expand<E> {
    const SUMMARY: &'static str = E::SUMMARY;
    const NEEDS: Option<Feature> = E::NEEDS;
    type Plan = (Node, Ty);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let node = draw.with_op(E::OPS)?;
        Some(Self { instruction: draw.draft.handle(node)?, form: E::draw(draw, node)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let node = draft.instruction(self.instruction)?;
        let is_data = |input| draft.ty(input).is_some_and(|ty| draft.is_data(ty));
        let holds = E::OPS.contains(&draft.op(node))
            && draft.is_pure(node)
            && !draft.is_decorated(node)
            && values(draft, node).next().is_some()
            && values(draft, node).all(is_data)
            && self.form.holds(draft, node);
        holds.then_some((node, draft.ty(node)?))
    }

    fn apply(&self, (node, ty): Self::Plan, draft: &mut Draft) {
        let op = draft.op(node);
        let inputs: SmallVec<[_; 4]> = values(draft, node).collect();
        draft.replace_by(node, |builder| {
            let inputs = inputs.iter().map(|&input| builder.term(input)).collect();
            match self.form.build(&Original { op, ty, inputs }) {
                result if result.ty() == ty => result,
                result => builder.emit(Op::Bitcast, ty, &args![result]),
            }
        });
    }
}

fn values(draft: &Draft, node: Node) -> impl Iterator<Item = Node> {
    draft.inputs(node).skip(usize::from(draft.op(node) == Op::ExtInst))
}

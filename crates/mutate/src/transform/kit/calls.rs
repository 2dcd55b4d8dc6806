//! Who calls what.

use super::{Draft, Draw, Handle, Node, Op, Ty};

/// The most calls that one transformation looks at.
const MOST_CALLS: usize = 16;

/// A function that only calls name, so that its signature may change.
pub struct Callee {
    pub function: Node,
    pub calls: Vec<Node>,
    pub parameters: Vec<Node>,
}

impl Callee {
    /// A function that is called somewhere.
    pub fn draw(draw: &mut Draw) -> Option<(Self, Handle)> {
        let draft = draw.draft;
        let function = draft.arg(draw.with_op(&[Op::FunctionCall])?, 0)?;
        Some((Self::of(draft, function)?, draft.handle(function)?))
    }

    pub fn of(draft: &Draft, function: Node) -> Option<Self> {
        draft.blocks_of(function).next().filter(|_| !draft.has_foreign_sets())?;
        let calls: Vec<_> = draft.users(function).take(MOST_CALLS + 1).collect();
        let parameters = draft.parameters(function).to_vec();
        let is_call = |&call: &Node| {
            draft.op(call) == Op::FunctionCall
                && draft.reachable_block(call).is_some()
                && draft.inputs(call).count() == parameters.len() + 1
        };
        (calls.len() <= MOST_CALLS && calls.iter().all(is_call)).then_some(Self {
            function,
            calls,
            parameters,
        })
    }

    /// The type of the parameter `at`, if that is plain data and has no decoration.
    pub fn plain_parameter(&self, draft: &Draft, at: usize) -> Option<Ty> {
        let parameter = *self.parameters.get(at).filter(|&&it| !draft.is_decorated(it))?;
        draft.ty(parameter).filter(|&ty| draft.is_plain(ty))
    }
}

impl Draft {
    /// `function` and all that call it, directly or not, unless they are many.
    pub(in crate::transform) fn callers(&self, function: Node) -> Option<Vec<Node>> {
        let (mut found, mut done) = (vec![function], 0);
        while let Some(&callee) = found.get(done) {
            done += 1;
            for caller in
                self.users(callee).filter_map(|call| Some(self.function(self.block(call)?)))
            {
                found.extend((!found.contains(&caller)).then_some(caller));
            }
            (found.len() <= MOST_CALLS).then_some(())?;
        }
        Some(found)
    }
}

//! A call becomes a copy of the function's body.
//!
//! The function returns in one place, outside any construct. Its variables move to the caller, and
//! are given their initial values at each call.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inline {
    call: Handle,
}

pub struct Plan {
    call: Node,
    /// Each parameter, and its argument.
    arguments: Vec<(Node, Node)>,
    blocks: Vec<Block>,
    /// The block that returns.
    last: Block,
}

const LARGEST: usize = 96;

impl Rewrite for Inline {
    const SUMMARY: &str = "Replaces a call by the body of the function";
    type Plan = Plan;

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { call: draw.draft.handle(draw.with_op(&[Op::FunctionCall])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Plan> {
        let call = draft
            .find(self.call)
            .filter(|&it| draft.op(it) == Op::FunctionCall && draft.can_open(it))?;
        let (function, here) = (draft.arg(call, 0)?, draft.block(call)?);
        let blocks: Vec<_> = draft.blocks_of(function).take(LARGEST).collect();
        let is_small =
            blocks.iter().flat_map(|&block| draft.body(block)).nth(LARGEST - 1).is_none();
        let exit = |block: Block| draft.op(draft.terminator(block));
        let mut returning = blocks.iter().copied().filter(|&it| exit(it).is_return());
        let (Some(last), None) = (returning.next(), returning.next()) else { return None };
        let never_leaves =
            || blocks.iter().all(|&it| it == last || draft.successors(it).next().is_some());
        let arguments: Vec<_> =
            draft.parameters(function).into_iter().zip(draft.inputs(call).skip(1)).collect();
        let holds = is_small
            && !draft.has_foreign_sets()
            && draft.function(here) != function
            && draft.is_reachable(last)
            && draft.constructs(last).next().is_none()
            && draft.ty(call).is_some_and(|ty| draft.is_void(ty) || draft.is_data(ty))
            && (never_leaves() || !draft.is_continuing(here));
        holds.then_some(Plan { call, arguments, blocks, last })
    }

    fn apply(&self, Plan { call, arguments, blocks, last }: Plan, draft: &mut Draft) {
        let (head, tail) = draft.open(call);
        let mut copies = Copies::default();
        for (parameter, mut argument) in arguments {
            // The body may index with it, and a constant index must be within bounds even in code
            // that never runs.
            if draft.op(argument).is_constant() {
                argument = draft.append(head, argument, |it| it.unary(Op::CopyObject));
            }
            copies.0.insert(parameter, argument);
        }
        for variable in
            draft.body(blocks[0]).filter(|&it| draft.op(it) == Op::Variable).collect::<Vec<_>>()
        {
            let Some((_, ty)) = draft.pointee(variable) else { continue };
            let (copy, end) = (draft.add_local_variable(head, ty), draft.end(head));
            draft.copy_decorations(variable, copy);
            copies.0.insert(variable, copy);
            if let Some(initial) = draft.arg(variable, 1) {
                draft.insert(end, Op::Store, None, &args![copy, initial]);
            }
        }
        copies.add(draft, &blocks, head);
        let [first, last] = [blocks[0], last].map(|block| copies.block(draft, block));
        match draft.arg(draft.terminator(last), 0) {
            Some(result) => draft.rewrite(call, Op::CopyObject, &args![result]),
            None => draft.remove(call),
        }
        draft.branch(head, first);
        draft.branch(last, tail);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn copies_the_body() {
        assert_snapshot!(diff(&[r#"through-call {"operand": [%product, 0], "form": "returned"}"#, r#"inline {"call": "@0.5"}"#]), @"
        + %n1 = OpTypeFunction %int %int
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + OpBranch %n2
        + %n2 = OpLabel
        + OpBranch %n3
        + %n3 = OpLabel
        + %n4 = OpCopyObject %int %a
        + %product = OpIMul %int %n4 %b
          %index = OpBitwiseAnd %int %b %i3
        ...
          OpFunctionEnd
        + %n5 = OpFunction %int None %n1
        + %n6 = OpFunctionParameter %int
        + %n7 = OpLabel
        + OpReturnValue %n6
        + OpFunctionEnd
        ");
    }

    #[test]
    fn refuses_a_function_with_two_returns() {
        assert!(refuses(&[r#"inline {"call": %called}"#]));
    }
}

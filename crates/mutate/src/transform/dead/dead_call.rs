//! In a dead block, adds a call of a function that the shader calls already.
//!
//! The call never runs, and makes no cycle. The function now has another caller, with other
//! arguments.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeadCall {
    before: Handle,
    function: Handle,
}

impl Rewrite for DeadCall {
    const SUMMARY: &str = "Adds a call that never runs";
    type Plan = (Node, Callee);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let before = draw.draft.handle(draw.draft.end(draw.dead_block()?))?;
        Some(Self { before, function: Callee::draw(draw)?.1 })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let place = draft.place(self.before).filter(|&it| draft.is_dead(it))?;
        let callee = Callee::of(draft, draft.find(self.function)?)?;
        let can_supply = |&parameter: &Node| match draft.pointee(parameter) {
            Some((class, ty)) => class == StorageClass::Function && draft.is_plain(ty),
            None => draft.ty(parameter).is_some_and(|ty| draft.is_data(ty)),
        };
        // A function that the entry point does not reach may use what the scene lacks.
        let holds = callee.parameters.iter().all(can_supply)
            && draft.callers(callee.function)?.contains(&draft.facts.interface.main?)
            && !draft.callers(draft.function(draft.block(place)?))?.contains(&callee.function);
        holds.then_some((place, callee))
    }

    fn apply(&self, (place, callee): Self::Plan, draft: &mut Draft) {
        let mut args = Args::from_slice(&args![callee.function]);
        for &parameter in &callee.parameters {
            let pointee = draft.pointee(parameter);
            let argument = draft.build(place, |builder| match pointee {
                Some((class, ty)) => builder.variable(class, ty),
                None => builder.zero(builder.term(parameter).ty()),
            });
            args.push(argument.into());
        }
        let result = draft.ty(callee.function);
        draft.insert(place, Op::FunctionCall, result, &args);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn passes_zeros() {
        assert_snapshot!(diff(&[r#"dead-block {"before": %product, "guard": "constant", "otherwise": true}"#, r#"dead-call {"before": "@0.3", "function": %larger}"#]), @"
          %b = OpIAdd %int %a %i3
        + OpSelectionMerge %n3 None
        + OpBranchConditional %true %n3 %n1
        + %n1 = OpLabel
        + %n2 = OpFunctionCall %int %larger %i0 %i0
        + OpBranch %n3
        + %n3 = OpLabel
          %product = OpIMul %int %a %b
        ");
    }

    #[test]
    fn refuses_to_recurse() {
        assert!(refuses(&[
            r#"dead-block {"before": %above, "guard": "constant", "otherwise": true}"#,
            r#"dead-call {"before": "@0.3", "function": %larger}"#
        ]));
    }
}

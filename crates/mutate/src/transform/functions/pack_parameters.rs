//! `f(a, b)` becomes `f(S(a, b))`, and the function starts by taking the structure apart.
//!
//! Each argument comes out where it went in.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PackParameters {
    function: Handle,
    /// The first of two neighbouring parameters.
    first: usize,
}

impl Rewrite for PackParameters {
    const SUMMARY: &str = "Passes two parameters in one structure";
    type Plan = (Callee, [Ty; 2], Block);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (callee, function) = Callee::draw(draw)?;
        Some(Self { function, first: draw.below(callee.parameters.len().saturating_sub(1)) })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let callee = Callee::of(draft, draft.find(self.function)?)?;
        let member = |at| callee.plain_parameter(draft, at).filter(|&ty| draft.is_small(ty));
        let members = [member(self.first)?, member(self.first + 1)?];
        let entry = draft.blocks_of(callee.function).next()?;
        Some((callee, members, entry))
    }

    fn apply(&self, (callee, [a, b], entry): Self::Plan, draft: &mut Draft) {
        let ty = draft.declare_type(Op::TypeStruct, &args![a, b]);
        let (packed, start) = (draft.add_parameter(entry, ty), draft.start(entry));
        for (&parameter, at) in callee.parameters[self.first..].iter().zip(0..2) {
            draft.move_before(parameter, start);
            draft.rewrite(parameter, Op::CompositeExtract, &args![packed, at]);
        }
        draft.update_function_type(callee.function);
        let range = self.first + 1..self.first + 3;
        for call in callee.calls {
            let members = Args::from_slice(&draft.args(call)[range.clone()]);
            let packed = draft.insert(call, Op::CompositeConstruct, Some(ty), &members);
            draft.edit_args(call, |args| {
                args.drain(range.clone());
                args.push(packed.into());
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn constructs_before_the_call() {
        assert_snapshot!(diff(&[r#"pack-parameters {"function": %larger, "first": 0}"#]), @"
        + %n1 = OpTypeStruct %int %int
        + %n2 = OpTypeFunction %int %n1
        ...
          %one = OpLabel
        - %called = OpFunctionCall %int %larger %a %product
        + %n3 = OpCompositeConstruct %n1 %a %product
        + %called = OpFunctionCall %int %larger %n3
          OpStore %total %called
        ...
          OpFunctionEnd
        - %larger = OpFunction %int None %fn_int
        - %p = OpFunctionParameter %int
        - %q = OpFunctionParameter %int
        + %larger = OpFunction %int None %n2
        + %n4 = OpFunctionParameter %n1
          %start = OpLabel
        + %p = OpCompositeExtract %int %n4 0
        + %q = OpCompositeExtract %int %n4 1
          %above = OpSGreaterThan %bool %p %q
        ");
    }

    #[test]
    fn refuses_the_last_parameter() {
        assert!(refuses(&[r#"pack-parameters {"function": %larger, "first": 1}"#]));
    }
}

//! A use of a constant in a function becomes a use of a new parameter.
//!
//! Every call passes the constant.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConstantToParameter {
    operand: Use,
}

impl Rewrite for ConstantToParameter {
    const SUMMARY: &str = "Adds a parameter, for a constant that the function used";
    type Plan = (Site, Callee, Block);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let site = draw.data_site(|draft, site| {
            let function = draft.block(site.user).map(|block| draft.function(block));
            draft.op(site.value).is_constant() && function != draft.facts.interface.main
        })?;
        Some(Self { operand: draw.draft.name_site(site)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let site =
            draft.data_site(self.operand).filter(|site| draft.op(site.value).is_constant())?;
        let entry = draft.entry(draft.block(site.user)?);
        let callee =
            Callee::of(draft, draft.function(entry)).filter(|it| it.parameters.len() < 16)?;
        Some((site, callee, entry))
    }

    fn apply(&self, (site, callee, entry): Self::Plan, draft: &mut Draft) {
        let parameter = draft.add_parameter(entry, site.ty);
        draft.update_function_type(callee.function);
        for call in callee.calls {
            draft.edit_args(call, |args| args.push(site.value.into()));
        }
        draft.substitute(site, parameter);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn passes_it_at_each_call() {
        assert_snapshot!(diff(&[r#"neutral-operand {"operand": [%above, 0], "form": "add"}"#, r#"constant-to-parameter {"operand": ["@0.0", 1]}"#]), @"
        + %n1 = OpTypeFunction %int %int %int %int
        ...
          %one = OpLabel
        - %called = OpFunctionCall %int %larger %a %product
        + %called = OpFunctionCall %int %larger %a %product %i0
          OpStore %total %called
        ...
          OpFunctionEnd
        - %larger = OpFunction %int None %fn_int
        + %larger = OpFunction %int None %n1
          %p = OpFunctionParameter %int
          %q = OpFunctionParameter %int
        + %n2 = OpFunctionParameter %int
          %start = OpLabel
        - %above = OpSGreaterThan %bool %p %q
        + %n3 = OpIAdd %int %p %n2
        + %above = OpSGreaterThan %bool %n3 %q
          OpSelectionMerge %take_q None
        ");
    }

    #[test]
    fn refuses_the_entry_point() {
        assert!(refuses(&[r#"constant-to-parameter {"operand": [%b, 1]}"#]));
    }
}

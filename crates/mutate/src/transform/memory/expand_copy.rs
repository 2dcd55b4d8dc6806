//! `OpCopyMemory p q` becomes `x = *q; *p = x;`.
//!
//! That is what a copy does.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExpandCopy {
    copy: Handle,
}

impl Rewrite for ExpandCopy {
    const SUMMARY: &str = "Replaces `OpCopyMemory` by a load and a store";
    type Plan = [Node; 3];

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { copy: draw.draft.handle(draw.with_op(&[Op::CopyMemory])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let copy = draft.instruction(self.copy).filter(|&it| draft.op(it) == Op::CopyMemory)?;
        let &[Arg::Node(to), Arg::Node(from)] = draft.args(copy) else { return None };
        draft.is_data(draft.pointee(from)?.1).then_some([copy, to, from])
    }

    fn apply(&self, [copy, to, from]: Self::Plan, draft: &mut Draft) {
        let value = draft.build(copy, |builder| builder.term(from).load());
        draft.rewrite(copy, Op::Store, &args![to, value]);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn loads_and_stores() {
        assert_snapshot!(diff(&[r#"through-variable {"operand": [%product, 0], "form": {"private": false, "copied": true}}"#, r#"expand-copy {"copy": "@0.3"}"#]), @"
          %entry = OpLabel
        + %n1 = OpVariable %ptr_int Function
        + %n2 = OpVariable %ptr_int Function
          %local = OpVariable %ptr_int Function
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + OpStore %n2 %a
        + %n3 = OpLoad %int %n2
        + OpStore %n1 %n3
        + %n4 = OpLoad %int %n1
        + %product = OpIMul %int %n4 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_store() {
        assert!(refuses(&[r#"expand-copy {"copy": %again+1}"#]));
    }
}

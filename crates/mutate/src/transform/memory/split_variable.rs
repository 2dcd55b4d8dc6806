//! `struct { A a; B b; } v;` becomes `A va; B vb;`. Likewise for an array or a vector.
//!
//! Every pointer into the variable starts with a constant index, and whole loads and stores are
//! done part by part.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SplitVariable {
    variable: Handle,
}

pub struct Plan {
    variable: Node,
    entry: Block,
    ty: Ty,
    parts: Vec<Ty>,
    /// Each user, and for an access chain its first index.
    users: Vec<(Node, Option<usize>)>,
}

impl Rewrite for SplitVariable {
    const SUMMARY: &str = "Gives each part of a local variable a variable of its own";
    type Plan = Plan;

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { variable: draw.draft.handle(draw.with_op(&[Op::Variable])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Plan> {
        let variable = draft.instruction(self.variable)?;
        let (_, ty) = draft.pointee(variable).filter(|&(_, ty)| draft.is_plain(ty))?;
        let count = draft.part_count(ty).filter(|&count| count <= 8)?;
        (draft.arg(variable, 1).is_none() && !draft.is_decorated(variable)).then_some(())?;
        draft.pointers_into(variable)?;
        let user = |user| match (draft.op(user), draft.args(user).len()) {
            (Op::Load, 1) | (Op::Store, 2) => {
                draft.place(draft.handle(user)?).map(|_| (user, None))
            }
            (op, _) if op.is_access_chain() => {
                let index = draft.constant_word(draft.arg(user, 1)?).filter(|&it| it < count)?;
                Some((user, Some(index as usize)))
            }
            _ => None,
        };
        let users = draft.users(variable).map(user).collect::<Option<_>>()?;
        let parts = (0..count).map(|at| draft.part(ty, at)).collect::<Option<_>>()?;
        Some(Plan { variable, entry: draft.block(variable)?, ty, parts, users })
    }

    fn apply(&self, Plan { variable, entry, ty, parts, users }: Plan, draft: &mut Draft) {
        let parts: Vec<_> =
            parts.into_iter().map(|ty| draft.add_local_variable(entry, ty)).collect();
        for (user, index) in users {
            match (index, draft.arg(user, 1)) {
                (Some(index), _) if draft.args(user).len() == 2 => {
                    draft.replace_uses(user, parts[index]);
                    draft.remove(user);
                }
                (Some(index), _) => draft.edit_args(user, |args| {
                    args.remove(0);
                    args[0] = parts[index].into();
                }),
                (None, Some(value)) => {
                    for (&part, at) in parts.iter().zip(0..) {
                        let value = draft.build(user, |builder| builder.term(value).part(at));
                        draft.insert(user, Op::Store, None, &args![part, value]);
                    }
                    draft.remove(user);
                }
                (None, None) => {
                    draft.replace_by(user, |it| {
                        it.construct(ty, |at, _| it.term(parts[at as usize]).load())
                    });
                }
            }
        }
        draft.remove(variable);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn undoes_a_wrapping() {
        assert_snapshot!(diff(&[r#"wrap-variable {"variable": %local, "container": {"sort": "struct", "length": 2, "at": 1}}"#, r#"split-variable {"variable": "@0.0"}"#]), @"
          %fn_int = OpTypeFunction %int %int %int
        + %n1 = OpTypePointer Function %uint
          %main = OpFunction %void None %fn_void
          %entry = OpLabel
        - %local = OpVariable %ptr_int Function
        + %n2 = OpVariable %ptr_int Function
        + %n3 = OpVariable %n1 Function
          %table = OpVariable %ptr_ints Function %no_ints
        ...
          OpStore %cell %product
        - OpStore %local %b
        + OpStore %n2 %b
          %vague = OpIAdd %int %undef %i1
        ...
          %two = OpLabel
        - %again = OpLoad %int %local
        + %again = OpLoad %int %n2
          OpStore %total %again
        ");
    }

    #[test]
    fn refuses_a_dynamic_index() {
        assert!(refuses(&[
            r#"divergent-index {"operand": [%product, 1], "form": {"index": %a, "in_vector": false}}"#,
            r#"split-variable {"variable": "@0.2"}"#
        ]));
    }
}

//! Just after `x` is defined, it is cut into as many as 32 pieces, `x & 1`, `x & 2` and so on. They
//! are joined again where it is used.
//!
//! The masks share no bit and cover all. Every piece is live in between.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScatterBits {
    operand: Use,
    pieces: u32,
}

/// Where code can go just after the definition of the operand.
fn after_definition(draft: &Draft, site: Site) -> Option<Node> {
    let block = draft.block(site.value).filter(|_| site.has_shape(draft, Shape::is_integer))?;
    let next = draft.next(site.value).filter(|&next| draft.can_insert_before(next));
    next.or_else(|| (draft.op(site.value) == Op::Phi).then(|| draft.start(block)))
}

impl Rewrite for ScatterBits {
    const SUMMARY: &str = "Keeps an integer in many pieces from its definition to a use";
    type Plan = (Site, Node);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let site = draw.data_site(|draft, site| {
            after_definition(draft, site).is_some_and(|place| place != site.before)
        })?;
        Some(Self {
            operand: draw.draft.name_site(site)?,
            pieces: draw.one_of([2, 3, 4, 4, 8, 8, 16, 32]),
        })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let site = draft.data_site(self.operand).filter(|_| (2..=32).contains(&self.pieces))?;
        Some((site, after_definition(draft, site)?))
    }

    fn apply(&self, (site, early): Self::Plan, draft: &mut Draft) {
        let cut = |piece| {
            let mask = (piece..32).step_by(self.pieces as usize).map(|bit| 1 << bit).sum::<u32>();
            draft.build(early, |builder| builder.term(site.value) & mask)
        };
        let pieces: Vec<_> = (0..self.pieces).map(cut).collect();
        let whole = draft.build(site.before, |builder| {
            let rest = pieces[1..].iter().rev();
            rest.fold(builder.term(pieces[0]), |so_far, &piece| so_far ^ builder.term(piece))
        });
        draft.substitute(site, whole);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn keeps_two_pieces_across_a_branch() {
        assert_snapshot!(diff(&[r#"scatter-bits {"operand": [%negated, 0], "pieces": 2}"#]), @"
        + %n1 = OpConstant %int 1431655765
        + %n2 = OpConstant %int -1431655766
        ...
          %b = OpIAdd %int %a %i3
        + %n3 = OpBitwiseAnd %int %b %n1
        + %n4 = OpBitwiseAnd %int %b %n2
          %product = OpIMul %int %a %b
        ...
          %else = OpLabel
        - %negated = OpSNegate %int %b
        + %n5 = OpBitwiseXor %int %n3 %n4
        + %negated = OpSNegate %int %n5
          OpBranch %join
        ");
    }

    #[test]
    fn refuses_a_constant() {
        assert!(refuses(&[r#"scatter-bits {"operand": [%b, 1], "pieces": 2}"#]));
    }
}

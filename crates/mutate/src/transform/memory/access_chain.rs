//! Adds `p = &base[i][j]`, with any number of constant indices.
//!
//! The indices are within bounds, and nothing is accessed. With no index, `p` is a synonym of
//! `base`.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccessChain {
    before: Handle,
    base: Handle,
    indices: Vec<u32>,
    in_bounds: bool,
}

impl Rewrite for AccessChain {
    const SUMMARY: &str = "Adds a pointer into a variable";
    type Plan = (Node, Node, StorageClass, Ty);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let (place, before) = draw.place()?;
        let base = draw.pointer(place)?;
        let (mut ty, mut indices) = (draft.pointee(base)?.1, Vec::new());
        // The base of even a chain with no index must point to a composite.
        draft.part_count(ty)?;
        while let Some(count) = draft.part_count(ty).filter(|_| draw.chance(4, 5)) {
            indices.push(draw.below(count as usize) as u32);
            ty = draft.part(ty, *indices.last()?)?;
        }
        Some(Self { before, base: draft.handle(base)?, indices, in_bounds: draw.chance(1, 2) })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let place = draft.place(self.before)?;
        let base = draft.available(self.base, place).filter(|&it| draft.facts.is_exact(it))?;
        draft.usable_variable(base)?;
        let (class, ty) = draft.pointee(base)?;
        Some((place, base, class, pointers::follow(draft, ty, &self.indices)?))
    }

    fn apply(&self, (place, base, class, ty): Self::Plan, draft: &mut Draft) {
        let indices = self.indices.iter().map(|&at| draft.splat(Shape::UINT, at));
        let args: Args = [base].into_iter().chain(indices).map(Arg::from).collect();
        let op = if self.in_bounds { Op::InBoundsAccessChain } else { Op::AccessChain };
        let ty = draft.pointer_type(class, ty);
        let chain = draft.insert(place, op, Some(ty), &args);
        if self.indices.is_empty() {
            draft.facts.equate(chain, base);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn points_into_an_array() {
        assert_snapshot!(diff(&[r#"access-chain {"before": %a, "base": %table, "indices": [3], "in_bounds": true}"#]), @"
        + %n1 = OpConstant %uint 3
        ...
          %input = OpLoad %int %source
        + %n2 = OpInBoundsAccessChain %ptr_int %table %n1
          %a = OpBitwiseAnd %int %input %i15
        ");
    }

    #[test]
    fn with_no_index_is_a_synonym() {
        assert_snapshot!(diff(&[r#"access-chain {"before": %again, "base": %local, "indices": [], "in_bounds": false}"#, r#"use-synonym {"operand": [%again, 0], "synonym": "@0.0"}"#]), @"
          %two = OpLabel
        - %again = OpLoad %int %local
        + %n1 = OpAccessChain %ptr_int %local
        + %again = OpLoad %int %n1
          OpStore %total %again
        ");
    }

    #[test]
    fn refuses_an_index_past_the_end() {
        assert!(refuses(&[
            r#"access-chain {"before": %a, "base": %table, "indices": [4], "in_bounds": false}"#
        ]));
    }
}

//! A region `r` becomes a call of a new function that holds it.
//!
//! What it reads becomes parameters, and what escapes it is returned, in a structure if there are
//! several. It has no exit of its own, and the only pointers that come in are local variables.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    region: Extent,
}

const MOST_PARAMETERS: usize = 12;

impl Rewrite for Outline {
    const SUMMARY: &str = "Moves a region into a function of its own";
    /// The region, and what it reads.
    type Plan = (Region, Vec<Node>);

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { region: Extent::draw(draw)?.0 })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let region =
            self.region.find(draft).filter(|it| !it.nodes.is_empty() && it.can_bypass(draft))?;
        let can_move = |&node: &Node| draft.is_solitary(node) || draft.op(node) == Op::FunctionCall;
        let can_return = |it: &Escape| draft.ty(it.value).is_some_and(|ty| draft.is_small(ty));
        (region.is_closed(draft)
            && region.nodes.iter().all(can_move)
            && region.escapes.iter().all(can_return))
        .then_some(())?;
        let inputs = region.inputs(draft);
        let can_pass = |&input: &Node| {
            !draft.is_decorated(input)
                && (draft.op(input) == Op::Variable
                    || draft.ty(input).is_some_and(|ty| draft.is_data(ty)))
        };
        (inputs.len().max(region.escapes.len()) <= MOST_PARAMETERS && inputs.iter().all(can_pass))
            .then_some((region, inputs))
    }

    fn apply(&self, (region, inputs): Self::Plan, draft: &mut Draft) {
        let Isolated { head, first, last, tail, blocks } = region.isolate(draft);
        let results: Vec<_> = region.escapes.iter().filter_map(|it| draft.ty(it.value)).collect();
        let result = match results[..] {
            [] => draft.declare_type(Op::TypeVoid, &[]),
            [only] => only,
            _ => draft.declare_type(
                Op::TypeStruct,
                &results.iter().map(|&ty| ty.into()).collect::<Args>(),
            ),
        };
        let types: Vec<_> = inputs.iter().filter_map(|&input| draft.ty(input)).collect();
        let new = draft.add_function(result, &types);
        let mut copies = Copies(inputs.iter().copied().zip(new.parameters).collect());
        inputs.iter().for_each(|&input| draft.facts.inherit(copies.of(input), input));
        copies.add(draft, &blocks, new.entry);
        let [start, finish] = [first, last].map(|block| copies.block(draft, block));
        draft.branch(new.entry, start);
        let end = draft.terminator(finish);
        let mut returned: Args =
            region.escapes.iter().map(|it| copies.of(it.value).into()).collect();
        if returned.len() > 1 {
            returned = Args::from_slice(&args![draft.insert(
                end,
                Op::CompositeConstruct,
                Some(result),
                &returned
            )]);
        }
        draft.rewrite(
            end,
            if returned.is_empty() { Op::Return } else { Op::ReturnValue },
            &returned,
        );

        let args: Args = [new.function].into_iter().chain(inputs).map(Arg::from).collect();
        let end = draft.end(head);
        let call = draft.insert(end, Op::FunctionCall, Some(result), &args);
        for (escape, at) in region.escapes.iter().zip(0..) {
            let value =
                if results.len() > 1 { draft.append(head, call, |it| it.part(at)) } else { call };
            draft.facts.inherit(value, escape.value);
            escape.redirect(draft, value);
        }
        draft.branch(head, tail);
        blocks.into_iter().for_each(|block| draft.remove_block(block));
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn returns_a_structure() {
        assert_snapshot!(diff(&[r#"outline {"region": [%b, %cell]}"#]), @"
        + %n1 = OpTypeStruct %int %int %int
        + %n2 = OpTypeFunction %n1 %int
        ...
          %a = OpBitwiseAnd %int %input %i15
        - %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        - %index = OpBitwiseAnd %int %b %i3
        - %cell = OpAccessChain %ptr_int %table %index
        - OpStore %cell %product
        - OpStore %local %b
        + %n3 = OpFunctionCall %n1 %n8 %a
        + %n4 = OpCompositeExtract %int %n3 0
        + %n5 = OpCompositeExtract %int %n3 1
        + %n6 = OpCompositeExtract %int %n3 2
        + OpBranch %n7
        + %n7 = OpLabel
        + %cell = OpAccessChain %ptr_int %table %n6
        + OpStore %cell %n5
        + OpStore %local %n4
          %vague = OpIAdd %int %undef %i1
        ...
          %else = OpLabel
        - %negated = OpSNegate %int %b
        + %negated = OpSNegate %int %n4
          OpBranch %join
        ...
          OpSelectionMerge %after None
        - OpSwitch %index %after 1 %one 2 %two
        + OpSwitch %n6 %after 1 %one 2 %two
          %one = OpLabel
        - %called = OpFunctionCall %int %larger %a %product
        + %called = OpFunctionCall %int %larger %a %n5
          OpStore %total %called
        ...
          %result = OpLoad %int %total
        - %pair = OpCompositeConstruct %ivec2 %result %b
        + %pair = OpCompositeConstruct %ivec2 %result %n4
          %bumped = OpIAdd %ivec2 %pair %ones
        ...
          %picked = OpSelect %int %both %a %first
        - %least = OpExtInst %int %glsl SMin %picked %product
        + %least = OpExtInst %int %glsl SMin %picked %n5
          %low = OpBitwiseAnd %int %least %seven
        ...
          OpFunctionEnd
        + %n8 = OpFunction %n1 None %n2
        + %n9 = OpFunctionParameter %int
        + %n10 = OpLabel
        + OpBranch %n11
        + %n11 = OpLabel
        + %n12 = OpIAdd %int %n9 %i3
        + %n13 = OpIMul %int %n9 %n12
        + %n14 = OpBitwiseAnd %int %n12 %i3
        + %n15 = OpCompositeConstruct %n1 %n12 %n13 %n14
        + OpReturnValue %n15
        + OpFunctionEnd
        ");
    }

    #[test]
    fn refuses_a_region_that_an_unreachable_block_enters() {
        let outline = r#"outline {"region": [%less, %chosen+1]}"#;
        assert!(!refuses(&[outline]));
        assert!(refuses(&[r#"unreachable-edge {"selection": %less+1}"#, outline]));
    }

    #[test]
    fn refuses_a_pointer_that_is_no_variable() {
        assert!(refuses(&[r#"outline {"region": [%item, %grown]}"#]));
    }
}

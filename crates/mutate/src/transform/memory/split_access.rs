//! `v = *p` becomes `v = T(p[0], p[1])`, and `*p = v` becomes `p[0] = v[0]; p[1] = v[1]`.
//!
//! The same memory is accessed. No plain access of a composite is atomic.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SplitAccess {
    access: Handle,
}

impl Rewrite for SplitAccess {
    const SUMMARY: &str = "Loads or stores a composite one part at a time";
    type Plan = (Node, Node, Ty);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let is_whole = |&it: &Node| {
            Some(it).and_then(|it| draft.part_count(draft.pointee(draft.arg(it, 0)?)?.1)).is_some()
        };
        let access = draw.retry(|draw| draw.with_op(&[Op::Load, Op::Store]).filter(is_whole))?;
        Some(Self { access: draft.handle(access)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let access = draft.instruction(self.access).filter(|&it| draft.is_plain_access(it))?;
        let pointer = draft.site_at(access, 0)?.value;
        let (_, ty) = draft.pointee(pointer).filter(|&(_, ty)| draft.is_data(ty))?;
        draft.part_count(ty).filter(|&count| count <= 8).map(|_| (access, pointer, ty))
    }

    fn apply(&self, (access, pointer, ty): Self::Plan, draft: &mut Draft) {
        fn part<'b>(whole: Term<'b>, at: u32, ty: Ty) -> Term<'b> {
            whole.chain(ty, &[whole.builder.splat(Shape::UINT, at)])
        }
        let Some(value) = draft.arg(access, 1) else {
            return draft.replace_by(access, |it| {
                it.construct(ty, |at, ty| part(it.term(pointer), at, ty).load())
            });
        };
        draft.build(access, |builder| {
            let value = builder.term(value);
            for at in 0..value.part_count() {
                let value = value.part(at);
                part(builder.term(pointer), at, value.ty()).store(value);
            }
            value
        });
        draft.remove(access);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn stores_each_component() {
        assert_snapshot!(diff(&[r#"split-access {"access": %rgba+1}"#]), @"
        + %n1 = OpConstant %uint 0
        + %n2 = OpTypePointer Output %float
        + %n3 = OpConstant %uint 1
        + %n4 = OpConstant %uint 2
        + %n5 = OpConstant %uint 3
        ...
          %rgba = OpCompositeConstruct %vec4 %red %green %rough %f1
        - OpStore %color %rgba
        + %n6 = OpCompositeExtract %float %rgba 0
        + %n7 = OpAccessChain %n2 %color %n1
        + OpStore %n7 %n6
        + %n8 = OpCompositeExtract %float %rgba 1
        + %n9 = OpAccessChain %n2 %color %n3
        + OpStore %n9 %n8
        + %n10 = OpCompositeExtract %float %rgba 2
        + %n11 = OpAccessChain %n2 %color %n4
        + OpStore %n11 %n10
        + %n12 = OpCompositeExtract %float %rgba 3
        + %n13 = OpAccessChain %n2 %color %n5
        + OpStore %n13 %n12
          OpReturn
        ");
    }

    #[test]
    fn refuses_a_scalar() {
        assert!(refuses(&[r#"split-access {"access": %item}"#]));
    }
}

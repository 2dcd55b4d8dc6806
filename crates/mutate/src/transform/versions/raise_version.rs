//! The module's version rises to 1.4, 1.5 or 1.6, and the entry point lists the global variables
//! that it uses.
//!
//! The module has nothing that those versions took away: no `BufferBlock`, no conditional branch
//! with one target, and no explicit layout in memory that has none.

use crate::transform::kit::*;
use isoshade_spirv::Version;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RaiseVersion {
    minor: u8,
}

impl Rewrite for RaiseVersion {
    const SUMMARY: &str =
        "Raises the version of SPIR-V, so that its later instructions may be used";
    const NEEDS: Option<Feature> = Some(Feature::LaterVersion);
    /// The version, and the variables to list.
    type Plan = (Version, Vec<(Node, StorageClass)>);

    fn propose(draw: &mut Draw) -> Option<Self> {
        // The precondition reads the whole module, so it is asked only while that is small.
        let is_early = draw.draft.next_serial() < 128 && draw.draft.version() < Version::V1_4;
        is_early.then(|| Self { minor: draw.one_of([4, 5, 6]) })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        use StorageClass::{Function, Private, Workgroup};
        let version = [Version::V1_4, Version::V1_5, Version::V1_6]
            .into_iter()
            .find(|it| it.minor() == self.minor)?;
        let has_no_layout = |variable| match draft.pointee(variable) {
            Some((Function | Private | Workgroup, ty)) => !draft.has_layout(ty),
            _ => true,
        };
        let holds = version > draft.version()
            && draft
                .all(Op::Decorate)
                .all(|it| draft.word(it, 1) != Some(Decoration::BufferBlock as u32))
            && draft.all(Op::BranchConditional).all(|it| draft.arg(it, 1) != draft.arg(it, 2))
            && draft.all(Op::Variable).all(has_no_layout);
        let main = draft.facts.interface.main.filter(|_| holds)?;
        let mut listed = Vec::new();
        for variable in draft.all(Op::Variable).filter(|&it| draft.block(it).is_none()) {
            // A resource that the entry point does not use need not be bound, unless it is listed.
            let (class, _) = draft.pointee(variable)?;
            let mut is_used = matches!(class, Private | Workgroup);
            for block in draft.users(variable).filter_map(|user| draft.block(user)) {
                is_used = is_used || draft.callers(draft.function(block))?.contains(&main);
            }
            listed.extend(is_used.then_some((variable, class)));
        }
        Some((version, listed))
    }

    fn apply(&self, (version, listed): Self::Plan, draft: &mut Draft) {
        draft.set_version(version);
        listed.into_iter().for_each(|(variable, class)| draft.list_in_interfaces(variable, class));
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn lists_the_variables() {
        assert_snapshot!(diff(&[r#"raise-version {"minor": 5}"#]), @r#"
          OpMemoryModel Logical GLSL450
        - OpEntryPoint Fragment %main "main" %color
        + OpEntryPoint Fragment %main "main" %color %inputs %total
          OpExecutionMode %main OriginUpperLeft
        "#);
    }

    #[test]
    fn refuses_to_lower_it() {
        assert!(refuses(&[r#"raise-version {"minor": 5}"#, r#"raise-version {"minor": 4}"#]));
    }
}

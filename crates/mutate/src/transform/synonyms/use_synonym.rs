//! A use of `x` becomes a use of `y`, which an earlier transformation made equal to `x`.
//!
//! Two synonyms are equal wherever both are available.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UseSynonym {
    operand: Use,
    synonym: Handle,
}

impl Rewrite for UseSynonym {
    const SUMMARY: &str = "Replaces an operand by a value that is known to equal it";
    type Plan = (Site, Node);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let site = draw.site(|draft, site| !draft.facts.synonyms(site.value).is_empty())?;
        let synonym = draw.retry(|draw| {
            let synonym = *draw.pick(draft.facts.synonyms(site.value))?;
            draft.can_stand_in(synonym, site.value, site.before).then_some(synonym)
        })?;
        Some(Self { operand: draft.name_site(site)?, synonym: draft.handle(synonym)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let site = draft.site(self.operand)?;
        let synonym = draft.find(self.synonym)?;
        draft.can_stand_in(synonym, site.value, site.before).then_some((site, synonym))
    }

    fn apply(&self, (site, synonym): Self::Plan, draft: &mut Draft) {
        draft.set_arg(site.user, site.at, synonym);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn uses_a_copy_again() {
        assert_snapshot!(diff(&[r#"copy-value {"operand": [%b, 0], "form": "object"}"#, r#"use-synonym {"operand": [%product, 0], "synonym": "@0.0"}"#]), @"
          %a = OpBitwiseAnd %int %input %i15
        - %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n1 = OpCopyObject %int %a
        + %b = OpIAdd %int %n1 %i3
        + %product = OpIMul %int %n1 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_synonym_from_the_other_arm() {
        assert!(refuses(&[
            r#"copy-value {"operand": [%doubled, 1], "form": "object"}"#,
            r#"use-synonym {"operand": [%next, 1], "synonym": "@0.0"}"#
        ]));
    }
}

//! A use of `x` becomes a use of `OpCopyObject x`.
//!
//! A copy equals its source.

use crate::transform::kit::*;

pub type CopyValue = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Object,
}

impl Identity for Form {
    const SUMMARY: &str = "Passes an operand through `OpCopyObject`";

    fn suits(_: &Draft, _: Site) -> bool {
        true
    }

    fn draw(_: &mut Draw, _: Site) -> Option<Self> {
        Some(Self::Object)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        x.unary(Op::CopyObject)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn copies_in_the_predecessor_of_a_phi() {
        assert_snapshot!(diff(&[r#"copy-value {"operand": [%chosen, 2], "form": "object"}"#]), @"
          %negated = OpSNegate %int %b
        + %n1 = OpCopyObject %int %negated
          OpBranch %join
          %join = OpLabel
        - %chosen = OpPhi %int %doubled %then %negated %else
        + %chosen = OpPhi %int %doubled %then %n1 %else
          OpBranch %header
        ");
    }

    #[test]
    fn refuses_the_index_of_a_member() {
        assert!(refuses(&[r#"copy-value {"operand": [%source, 1], "form": "object"}"#]));
    }
}

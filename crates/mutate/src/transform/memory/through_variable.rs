//! `x` becomes `T v; v = x;`, and then `v`. The variable is local or private, and may be copied to
//! a second one on the way.
//!
//! Nothing else uses the variable.

use crate::transform::kit::*;

pub type ThroughVariable = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    private: bool,
    copied: bool,
}

impl Identity for Form {
    const SUMMARY: &str = "Stores an operand in a new variable and loads it";

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.is_plain(site.ty)
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        Some(Self { private: draw.chance(1, 3), copied: draw.chance(1, 4) })
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let class = if self.private { StorageClass::Private } else { StorageClass::Function };
        let variable = x.builder.variable(class, x.ty());
        variable.store(x);
        if !self.copied {
            return variable.load();
        }
        let copy = x.builder.variable(StorageClass::Function, x.ty());
        x.builder.statement(Op::CopyMemory, &args![copy, variable]);
        copy.load()
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn copies_from_a_private_variable() {
        assert_snapshot!(diff(&[r#"through-variable {"operand": [%product, 0], "form": {"private": true, "copied": true}}"#]), @"
          %fn_int = OpTypeFunction %int %int %int
        + %n1 = OpVariable %ptr_private Private
          %main = OpFunction %void None %fn_void
          %entry = OpLabel
        + %n2 = OpVariable %ptr_int Function
          %local = OpVariable %ptr_int Function
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + OpStore %n1 %a
        + OpCopyMemory %n2 %n1
        + %n3 = OpLoad %int %n2
        + %product = OpIMul %int %n3 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_pointer() {
        assert!(refuses(&[
            r#"through-variable {"operand": [%item, 0], "form": {"private": true, "copied": true}}"#
        ]));
    }
}

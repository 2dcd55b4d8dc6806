//! `x` is stored in one part of a private variable and loaded again. The variable is a long array, a structure of
//! many members, or arrays and structures nested deeply.
//!
//! Nothing else uses the variable, and the other parts are not looked at.

use crate::transform::kit::*;

pub type ThroughLargeType = Rebuild<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Long(u32),
    Wide(u32),
    Deep(u32),
}

/// The most such variables in a variant, since each slows every compiler down.
const MOST: u32 = 2;

impl Identity for Form {
    const SUMMARY: &str = "Takes an operand through a variable of a very large type";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_scalar) && draft.facts.large_types < MOST
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        let size = draw.one_of([255, 256, 257, 1000]);
        let depth = draw.between(8, 24) as u32;
        Some(draw.one_of([Self::Long(size), Self::Wide(size), Self::Deep(depth)]))
    }

    fn holds(&self, _: &Draft, _: Site) -> bool {
        matches!(self, Self::Long(1..=1024) | Self::Wide(1..=1024) | Self::Deep(1..=64))
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (builder, element) = (x.builder, x.ty());
        let (ty, path) = builder.with(|draft| {
            draft.facts.large_types += 1;
            match *self {
                Self::Long(length) => (draft.array_type(element, length), vec![length - 1]),
                Self::Wide(count) => (
                    draft.declare_type(Op::TypeStruct, &vec![element.into(); count as usize]),
                    vec![count - 1],
                ),
                Self::Deep(depth) => {
                    let wrap = |inner, level| {
                        if level % 3 == 0 {
                            draft.array_type(inner, 1)
                        } else {
                            draft.declare_type(Op::TypeStruct, &args![inner])
                        }
                    };
                    ((0..depth).fold(element, wrap), vec![0; depth as usize])
                }
            }
        });
        let indices = Vec::from_iter(path.into_iter().map(|it| builder.splat(Shape::UINT, it)));
        let part = builder.variable(StorageClass::Private, ty).chain(element, &indices);
        part.store(x);
        part.load()
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn uses_the_last_element() {
        assert_snapshot!(diff(&[r#"through-large-type {"operand": [%product, 0], "form": {"long": 257}}"#]), @"
        + %n1 = OpConstant %uint 257
        + %n2 = OpTypeArray %int %n1
        + %n3 = OpConstant %uint 256
        + %n4 = OpTypePointer Private %n2
        + %n5 = OpVariable %n4 Private
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n6 = OpAccessChain %ptr_private %n5 %n3
        + OpStore %n6 %a
        + %n7 = OpLoad %int %n6
        + %product = OpIMul %int %n7 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_an_empty_structure() {
        assert!(refuses(&[
            r#"through-large-type {"operand": [%product, 0], "form": {"wide": 0}}"#
        ]));
    }
}

//! `x` becomes `insert(x ^ mask, extract(x, offset, count), offset, count)`, or is reversed twice.
//!
//! The field that the mask spoils is put back. It lies within the 32 bits, and may be empty or
//! take them all.

use crate::transform::kit::*;

pub type BitField = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Field { offset: u32, count: u32, signed: bool },
    Reverse,
}

impl Identity for Form {
    const SUMMARY: &str = "Extracts a bit field and inserts it again";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_integer)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        if draw.chance(1, 5) {
            return Some(Self::Reverse);
        }
        let offset = draw.one_of([0, 0, 1, 8, 16, 24, 31, 32]);
        let count = draw.one_of([0, 1, 8, 16, 31, 32, 32]).min(32 - offset);
        Some(Self::Field { offset, count, signed: draw.signedness(site.ty)? })
    }

    fn holds(&self, _: &Draft, _: Site) -> bool {
        !matches!(self, Self::Field { offset, count, .. } if offset.saturating_add(*count) > 32)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let &Self::Field { offset, count, signed } = self else {
            return x.unary(Op::BitReverse).unary(Op::BitReverse);
        };
        let mask = (((1u64 << count) - 1) << offset) as u32;
        let [offset, count] = [offset, count].map(|bits| x.builder.splat(Shape::UINT, bits));
        let extract = if signed { Op::BitFieldSExtract } else { Op::BitFieldUExtract };
        let field = x.builder.emit(extract, x.ty(), &args![x, offset, count]);
        x.builder.emit(Op::BitFieldInsert, x.ty(), &args![x ^ mask, field, offset, count])
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn restores_the_top_byte() {
        assert_snapshot!(diff(&[r#"bit-field {"operand": [%product, 0], "form": {"field": {"offset": 24, "count": 8, "signed": true}}}"#]), @"
        + %n1 = OpConstant %uint 24
        + %n2 = OpConstant %uint 8
        + %n3 = OpConstant %int -16777216
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n4 = OpBitFieldSExtract %int %a %n1 %n2
        + %n5 = OpBitwiseXor %int %a %n3
        + %n6 = OpBitFieldInsert %int %n5 %n4 %n1 %n2
        + %product = OpIMul %int %n6 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_field_past_the_top() {
        assert!(refuses(&[
            r#"bit-field {"operand": [%product, 0], "form": {"field": {"offset": 24, "count": 9, "signed": true}}}"#
        ]));
    }
}

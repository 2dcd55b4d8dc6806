//! A member gets the alignment that it has, the greatest that its offset and its structure allow,
//! or all the bytes up to the next member.

use crate::program::transform::kit::*;

forms!(Align, GreaterAlign, Size);

impl Rewrite for Form {
    const SUMMARY: &str = "Gives a member an `@align` or a `@size` that moves nothing";
    const EXAMPLE: &str = "struct S { a: u32, b: vec2<u32> } | var s: S; out[0] = s.b.y;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (Part::Field(field), Part::Declaration(Declaration::Struct { handle, members, .. })) =
            (site.part, site.parent)
        else {
            return None;
        };
        let whole @ Type::Struct(layout) = &site.fact_of(*handle)?.ty else { return None };
        let at = members.iter().position(|it| it.handle == field.handle)?;
        let (member, name) =
            (&layout.members[at], if self == Self::Size { "size" } else { "align" });
        let end = layout.members.get(at + 1).map_or(whole.traits().size as u32, |it| it.offset);
        let value = match self {
            Self::Align => member.ty.traits().align,
            Self::GreaterAlign => 1 << (member.offset | whole.traits().align).trailing_zeros(),
            Self::Size => end - member.offset,
        };
        let attribute = Attribute {
            handle: edit.fresh(),
            name: name.into(),
            arguments: vec![edit.expression(&value.to_string())?],
        };
        edit.change(field.handle, |part| {
            let PartMut::Field(it) = part else { return None };
            it.attributes.push(attribute);
            Some(())
        })
    }
}

//! `x` becomes `reverseBits(reverseBits(x))`, or has a field or its bytes extracted and inserted.

use crate::program::transform::kit::*;

forms!(Reverse, Field, Bytes);

impl Rewrite for Form {
    const SUMMARY: &str = "Takes the bits of an integer apart, and puts them together";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let x = site.integer()?;
        let text = match self {
            Self::Reverse => format!("reverseBits(reverseBits({x}))"),
            Self::Field => {
                let offset = edit.number(33);
                let field = format!("{offset}u, {}u", (32 - offset).min(offset + 1));
                format!("insertBits({x}, extractBits({x}, {field}), {field})")
            }
            Self::Bytes => {
                require(x.ty == Type::U32).map(|()| format!("pack4xI8(unpack4xI8({x}))"))?
            }
        };
        edit.replace(x.expr, &text)
    }
}

//! `v = e;` becomes `let t = e; v[1] = t[1]; v[0] = t[0];`, or `v.yx = e.yx;`.

use crate::program::transform::kit::*;

forms!(Index, Swizzle);

impl Rewrite for Form {
    const SUMMARY: &str = "Assigns a vector or a matrix one part at a time, or through a swizzle";
    const EXAMPLE: &str = "var v: vec2<u32>; v = vec2(out[1]); out[0] = v.y;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let statement = site.statement()?;
        let Action::Assign { target: Some(target), operator: None, value } = &statement.action
        else {
            return None;
        };
        // An index might be read from what is assigned.
        let (name, value, whole) = (target.word()?, site.value_of(value)?, edit.name("whole"));
        let count =
            value.ty.parts().filter(|&it| it <= 4 && !matches!(value.ty, Type::Struct(_)))?
                as usize;
        let (place, lanes) = (Piece(target.handle), &"wzyx"[4 - count..]);
        let parts = (0..count).rev().map(|at| format!("{name}[{at}] = {whole}[{at}];"));
        edit.replace_statement(
            statement,
            &match self {
                Self::Index => format!("let {whole} = {value}; {}", String::from_iter(parts)),
                Self::Swizzle => format!("{place}.{lanes} = {value}.{lanes};"),
            },
        )
    }
}

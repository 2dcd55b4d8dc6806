//! `v` becomes `mat2xN(T(), v)[ZERO + 1]`, perhaps transposed twice.

use crate::program::transform::kit::*;

forms!(Column, Transposed);

impl Rewrite for Form {
    const SUMMARY: &str = "Passes a vector of floats through a matrix";
    const EXAMPLE: &str = "let v = vec2(f32(out[1])); out[0] = u32(v.y);";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let v = site.value()?;
        let Type::Vector(scalar @ Scalar::Float(_), rows) = v.ty else { return None };
        let mut matrix = format!("{}({}(), {v})", Type::Matrix { scalar, columns: 2, rows }, v.ty);
        if self == Self::Transposed {
            matrix = format!("transpose(transpose({matrix}))");
        }
        let zero = edit.zero(&Type::U32)?;
        edit.replace(v.expr, &format!("{matrix}[{zero} + 1u]"))
    }
}

//! `5u` becomes `u32(5 + 4294967296 - 4294967296)`, or the like with a product or a shift.
//!
//! Abstract numbers have 64 bits.

use crate::program::transform::kit::*;

forms!(Sum, Product, Shift);

impl Rewrite for Form {
    const SUMMARY: &str = "Computes a constant through numbers that only abstract types hold";
    const EXAMPLE: &str = "out[0] = 5u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let value = site.any_value().filter(|it| it.is_constant() && it.ty.parts().is_none())?;
        let (scalar, number) =
            (value.component().filter(|it| it.bits() <= 32)?, value.value.as_ref()?);
        let text = match self {
            _ if scalar == Scalar::Bool => return None,
            _ if scalar.is_float() => {
                format!(
                    "{} * 0x1p200 * 0x1p-200",
                    number.spelt(&Type::Scalar(Scalar::AbstractFloat))
                )
            }
            Self::Sum => format!("{} + 4294967296 - 4294967296", number.int()),
            Self::Product => format!("{} * 1000000007 / 1000000007", number.int()),
            Self::Shift => format!("({} << 30) >> 30", number.int()),
        };
        edit.replace(value.expr, &format!("{scalar}({text})"))
    }
}

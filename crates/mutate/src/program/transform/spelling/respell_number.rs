//! A literal is written in hexadecimal, or with an exponent or without a leading or trailing zero.

use crate::program::transform::kit::*;

forms!(Hexadecimal, Decimal);

impl Rewrite for Form {
    const SUMMARY: &str = "Spells a number in another way";
    const EXAMPLE: &str = "out[0] = 26u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let expr @ Expr { form: Syntax::Literal(text), .. } = site.expr()? else { return None };
        let literal = isoshade_source::operation::literal(expr.handle, text)
            .ok()
            .filter(|it| it.is_exact())?;
        let (scalar, value, is_upper) = (literal.ty.scalar()?, literal.value?, edit.number(2) == 0);
        let digits = match (self, value) {
            (Self::Hexadecimal, Constant::Int(it)) => format!("0x{it:x}"),
            // Without an exponent, a suffix would be read as a digit.
            (Self::Hexadecimal, Constant::Float(it))
                if scalar.suffix().is_empty() && it < 1e6 && (it * 256.0).fract() == 0.0 =>
            {
                format!("0x{:x}.{:02x}", it as u32, (it.fract() * 256.0) as u8)
            }
            (Self::Hexadecimal, Constant::Float(it)) => hexadecimal(it),
            (Self::Decimal, Constant::Float(it)) if is_upper => format!("{it:e}"),
            (Self::Decimal, Constant::Float(it)) => {
                let plain = format!("{it:?}");
                plain
                    .strip_suffix(".0")
                    .map_or(plain.trim_start_matches('0').to_owned(), |it| format!("{it}."))
            }
            _ => return None,
        };
        edit.replace(
            expr,
            &(if is_upper { digits.to_uppercase() } else { digits } + scalar.suffix()),
        )
    }
}

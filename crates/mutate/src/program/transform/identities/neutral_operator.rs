//! `x` becomes `x + ZERO`, `x * (ZERO + 1)`, `x >> ZERO` and so on.

use crate::program::transform::kit::*;

forms!(Add, Subtract, Or, Xor, And, Multiply, Divide, ShiftLeft, ShiftRight);

impl Rewrite for Form {
    const SUMMARY: &str = "Applies an operator that changes no integer";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let x = site.value().filter(|it| it.is_integer())?;
        let is_shift = matches!(self, Self::ShiftLeft | Self::ShiftRight);
        let zero =
            edit.zero(&if is_shift { x.ty.with_scalar(Scalar::U32) } else { x.ty.clone() })?;
        let one = format!("({zero} + 1{})", x.component()?.suffix());
        edit.replace(
            x.expr,
            &match self {
                Self::Add => format!("{zero} + {x}"),
                Self::Subtract => format!("{x} - {zero}"),
                Self::Or => format!("{zero} | {x}"),
                Self::Xor => format!("{x} ^ {zero}"),
                Self::And => format!("{x} & ~{zero}"),
                Self::Multiply => format!("{one} * {x}"),
                Self::Divide => format!("{x} / {one}"),
                Self::ShiftLeft => format!("{x} << {zero}"),
                Self::ShiftRight => format!("{x} >> {zero}"),
            },
        )
    }
}

//! `x << n` becomes `x << (n + ZERO + 32)`.
//!
//! At run time the count is taken modulo the width.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Adds a multiple of the width to the count of a shift";
    const EXAMPLE: &str = "out[0] = out[1] << 3u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (_, _, count) =
            site.value()?.binary().filter(|it| it.0.is_shift() && it.1.is_integer())?;
        let (zero, more) = (edit.zero(&count.ty)?, edit.pick(&[32u32, 64, 1 << 31])?);
        edit.replace(count.expr, &format!("{count} + {zero} + {more}u"))
    }
}

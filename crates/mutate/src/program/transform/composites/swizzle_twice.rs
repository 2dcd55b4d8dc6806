//! `v` becomes `v.zyx.bgr`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Reverses a vector twice";
    const EXAMPLE: &str = "let v = vec2(out[1], 2u); out[0] = v.y;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let v = site.value()?;
        let skipped = 4 - usize::from(v.ty.lanes().filter(|it| it.1 > 1)?.1);
        edit.replace(v.expr, &format!("{v}.{}.{}", &"wzyx"[skipped..], &"abgr"[skipped..]))
    }
}

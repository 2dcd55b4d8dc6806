//! `a < b` becomes `!(a >= b)`, and so on.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Negates the opposite comparison of integers";
    const EXAMPLE: &str = "out[0] = u32(out[1] < 3u);";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let whole = site.value()?;
        let (operator, a, b) = whole.binary().filter(|it| it.1.is_integer())?;
        let pairs = [
            (Binary::Less, Binary::GreaterEqual),
            (Binary::Greater, Binary::LessEqual),
            (Binary::Equal, Binary::NotEqual),
        ];
        let (_, opposite) =
            pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|it| it.0 == operator)?;
        edit.replace(whole.expr, &format!("!({a} {} {b})", opposite.sign()))
    }
}

//! `x` becomes `*p`, after `let p = &x;`, or through a second pointer to the same place.

use crate::program::transform::kit::*;

forms!(Direct, Copied);

impl Rewrite for Form {
    const SUMMARY: &str = "Reaches a place through a pointer that is made before its statement";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let place = site
            .expr()
            .filter(|_| site.fact().is_some_and(|it| matches!(it.own_type, Type::Reference(_))))?;
        let (host, first, second) = (site.host()?, edit.name("pointer"), edit.name("other"));
        let (mut text, is_copied) =
            (format!("let {first} = &{};", Piece(place.handle)), self == Self::Copied);
        text.extend(is_copied.then(|| format!("let {second} = {first};")));
        edit.replace(place, &format!("*{}", if is_copied { second } else { first }))?;
        edit.insert(host, &text)
    }
}

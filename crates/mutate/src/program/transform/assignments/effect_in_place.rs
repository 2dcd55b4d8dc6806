//! `a[i] += e;` becomes `flag = 0; a[i + once()] += e;`, where `once` gives 0 at its first call and
//! 1 at any other.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Gives the index of a place an effect, which must happen once";
    const EXAMPLE: &str = "out[0] += 2u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let statement = site.statement()?;
        let (Action::Assign { target: Some(target), .. } | Action::Step { target, .. }) =
            &statement.action
        else {
            return None;
        };
        let index =
            site.value_of(target.operands.get(1).filter(|_| target.form == Syntax::Index)?)?;
        let (flag, once) = (edit.name("flag"), edit.name("once"));
        edit.declare(&format!("var<private> {flag}: u32; fn {once}() -> u32 {{ {flag}++; return min({flag} - 1u, 1u); }}"))?;
        edit.replace(index.expr, &format!("{index} + {}({once}())", index.ty))?;
        edit.insert(statement, &format!("{flag} = 0u;"))
    }
}

//! The condition is a private variable, which the analysis never takes to be uniform.

use crate::program::transform::kit::*;

forms!(Branch, Loop, Variable, Call);

impl Rewrite for Form {
    const SUMMARY: &str =
        "Adds a barrier or a derivative where control flow is not provably uniform";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (statement, function) =
            (site.statement()?, site.function.filter(|it| it.is_entry_point())?);
        let is_compute = function.attributes.iter().any(|it| *it.name == *"compute");
        let collective = if is_compute {
            edit.pick(&["workgroupBarrier();", "storageBarrier();"])?
        } else {
            "_ = dpdx(1.0f);"
        };
        let (own, name) = (edit.name("own"), edit.name("wrong"));
        edit.declare(&format!("var<private> {own}: bool;"))?;
        edit.plant(ErrorKind::Uniformity);
        let text = match self {
            Self::Branch => format!("if {own} {{ {collective} }}"),
            Self::Loop => format!("loop {{ {collective} if !{own} {{ break; }} }}"),
            Self::Variable => format!(
                "var {name} = false; if {own} {{ {name} = true; }} if {name} {{ {collective} }}"
            ),
            Self::Call => edit
                .declare(&format!("fn {name}(is_due: bool) {{ if is_due {{ {collective} }} }}"))
                .map(|()| format!("{name}({own});"))?,
        };
        edit.insert(statement, &text)
    }
}

//! Where the specifications say what a trigger's construct must do.

use isoshade_source::operation::{Builtin, TextureFunction};
use isoshade_spirv::Op;

use super::of_modules::ModuleTrigger;

/// The sections of WGSL's specification, each with the constructs that it defines.
const WGSL_SECTIONS: [(&str, &[&str]); 18] = [
    ("Arithmetic Expressions", &["`+`", "`-`", "`*`", "`/`", "`%`", "unary `-`"]),
    ("Bit Expressions", &["`&`", "`|`", "`^`", "`<<`", "`>>`", "unary `~`"]),
    ("Comparison Expressions", &["`<`", "`<=`", "`>`", "`>=`", "`==`", "`!=`", "a comparison"]),
    ("Logical Expressions", &["`&&`", "`||`", "unary `!`"]),
    ("Bit Reinterpretation Built-in Functions", &["`bitcast`"]),
    (
        "Constructor Built-in Functions",
        &["a conversion", "a constructor", "a zero", "a constant structure"],
    ),
    ("Composite Value Decomposition Expressions", &["a swizzle", "a late index"]),
    ("Function Calls", &["a call", "a pointer parameter"]),
    ("`var` Declarations", &["a `var`", "workgroup memory"]),
    ("`override` Declarations", &["an `override`"]),
    ("Memory Layout", &["`@align`", "`@size`", "a composite in a uniform buffer"]),
    ("Switch Statement", &["`switch`"]),
    ("Continue Statement", &["`continue`"]),
    ("Break-If Statement", &["`break if`"]),
    ("Discard Statement", &["`discard`"]),
    ("Control Flow", &["a loop"]),
    ("Compound Assignment", &["a compound assignment"]),
    ("Statements Behavior Analysis", &["code that is never reached"]),
];

pub fn of_module(trigger: &ModuleTrigger) -> String {
    let operation = trigger.operation;
    let specification = if operation.is_extended() { "GLSL.std.450" } else { "SPIR-V" };
    let further = if trigger.has_odd_sign() {
        ", and by SPIR-V's \"Unsigned Versus Signed Integers\" the operation decides the signedness, not the types"
    } else if operation.is_between(Op::Phi, Op::Unreachable) {
        ", with the rules of \"Structured Control Flow\""
    } else {
        ""
    };
    format!("the {specification} specification defines `{operation}`{further}")
}

/// `name` is that of a construct of a program.
pub fn of_program(name: &str) -> String {
    let word = name.trim_matches('`');
    if Builtin::named(word).is_some() || TextureFunction::named(word).is_some() {
        return format!("the WGSL specification defines {name} under \"Built-in Functions\"");
    }
    let section =
        WGSL_SECTIONS.iter().find(|(_, starts)| starts.iter().any(|it| name.starts_with(it)));
    let section = section.map_or("Expressions", |(title, _)| title);
    format!("the WGSL specification defines {name} under \"{section}\"")
}

#[cfg(test)]
mod tests {
    use super::super::Trigger;

    #[test]
    fn a_construct_has_its_own_section() {
        for (name, section) in [
            ("`<<`", "Bit Expressions"),
            ("`<`", "Comparison Expressions"),
            ("a conversion to f32", "Constructor Built-in Functions"),
            ("`firstLeadingBit`", "Built-in Functions"),
        ] {
            assert!(
                super::of_program(name).ends_with(&format!("{name} under \"{section}\"")),
                "{name}"
            );
        }
        let rule = |name| Trigger::of_operation(name).unwrap().rule();
        assert_eq!(rule("SMin"), "the GLSL.std.450 specification defines `SMin`");
        assert!(rule("OpSwitch").ends_with("\"Structured Control Flow\""));
    }
}

use super::*;
use crate::syntax::parse;
use crate::{Options, check};

fn printed(declarations: &str, body: &str, dialect: Dialect, style: Style) -> Result<String> {
    let text = format!("{declarations} @compute @workgroup_size(1) fn main() {{ {body} }}");
    let program = check(&parse(&text).unwrap(), Options::default()).unwrap();
    let text = print(&program, &program.entry_points[0], dialect, style)?.text;
    Ok(Vec::from_iter(text.split_whitespace()).join(" "))
}

#[test]
fn each_idiom_is_written_only_in_its_style() {
    use Idiom::*;
    const GLOBALS: &str = "override size = 3u; fn one() -> u32 { return 1u; }
        @group(0) @binding(1) var<uniform> given: vec4<u32>;";
    for (idiom, body, expected) in [
        (Constants, "let a = 2u;", "const uint t1 = 2u;"),
        (ImplicitConversions, "var a = 1i; var b = f32(a);", "float v2 = v1;"),
        (OutParameters, "_ = one();", "void one_(out uint result)"),
        (SwizzleAssignment, "var a = vec3(1u); a = given.xyz;", "v1.yzx = "),
        (CompoundAssignment, "var a = 1u; a += 1u; a *= 3u;", "v1++; v1 *= 3u;"),
        (Commas, "var a = 1u; a = 2u; a = 3u;", "v1 = 2u, v1 = 3u;"),
        (LoopForms, "var a = true; loop { continuing { break if a; } }", "} while (!v1);"),
        (FallThrough, "switch 1 { case 1 {} default {} }", "v1 = false; default: if (v1) {"),
        (Macros, "var a = 1u; a = a / a;", "#define quotient_(a, b)"),
        (TokenPasting, "var a = vec2(1u, 2u);", "JOIN(uvec, 2)(1u, 2u)"),
        (SpecialisationConstants, "var a = size;", "const uint setting_ = 3u;"),
        (TypedBuffers, "var a = given.y;", "{ uvec4 given_; }"),
    ] {
        let has =
            |style| printed(GLOBALS, body, Dialect::Vulkan, style).unwrap().contains(expected);
        let own = 1 << idiom as u16;
        assert!(has(Style(own)) && !has(Style(Style::ALL.0 & !own)), "{idiom:?}");
    }
}

#[test]
fn an_operand_is_read_before_a_later_one_has_its_effect() {
    let declarations = "var<private> a: u32; fn bump() -> u32 { a++; return a; }";
    let text = printed(declarations, "let b = a - bump();", Dialect::Hlsl, Style(0)).unwrap();
    assert!(text.contains("uint t1 = a_; uint t2 = bump_(); uint t3 = t1 - t2;"), "{text}");
}

#[test]
fn a_buffer_is_typed_only_where_the_language_has_wgsls_layout() {
    for (ty, is_std140, is_constant_buffer) in [
        ("S", true, false),
        ("mat2x4<f32>", true, true),
        ("mat3x2<f32>", false, false),
        ("array<u32, 2>", false, false),
        ("array<vec3<u32>, 2>", true, true),
    ] {
        let declarations = format!(
            "struct S {{ a: u32, b: vec2<u32> }} @group(0) @binding(0) var<uniform> it: {ty};"
        );
        let is_typed = |dialect| {
            !printed(&declarations, "let a = it;", dialect, Style::ALL).unwrap().contains("load_")
        };
        assert_eq!(
            [Dialect::Vulkan, Dialect::Hlsl].map(is_typed),
            [is_std140, is_constant_buffer],
            "{ty}"
        );
    }
}

#[test]
fn what_is_not_printed_is_named() {
    let result = printed("enable f16;", "var a = 1h;", Dialect::Vulkan, Style::ALL);
    assert_eq!(result.unwrap_err(), "the type f16");
}

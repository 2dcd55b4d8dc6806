use crate::syntax::{MAX_DEPTH, parse};
use crate::{ErrorKind, Feature, Options, Result, check, lower};

/// Reads, checks and lowers `text`.
fn read(text: &str) -> Result<crate::Program> {
    let program = check(&parse(text)?, Options::default())?;
    program.entry_points.iter().try_for_each(|it| lower(&program, it).map(drop))?;
    Ok(program)
}

/// The program of declarations, a ` | `, and the statements of a compute shader.
fn whole(example: &str) -> String {
    let (declarations, body) = example.split_once(" | ").unwrap_or(("", example));
    format!(
        "{declarations} @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) id: u32) {{ {body} }}"
    )
}

#[test]
fn constants_have_the_values_that_wgsl_gives() {
    for truth in [
        "1 + 2 * 3 == 7 && -7 / 2 == -3 && -7 % 2 == -1",
        "0x7fffffffi + 1i == i32(-2147483648) && 0u - 1u == 0xffffffffu",
        "(1 << 62) >> 61 == 2 && -8i >> 1u == -4i",
        "i32(3e10f) == 2147483520 && u32(-1.5f) == 0 && u32(-1i) == 0xffffffff",
        "0x1.8p1 == 3.0 && 1e2f == 100 && .5 == 0.5 && 0x10 == 16",
        "round(2.5) == 2.0 && round(-3.5) == -4.0 && sign(-2) == -1",
        "firstLeadingBit(-1i) == -1 && firstLeadingBit(8u) == 3 && countTrailingZeros(0u) == 32",
        "extractBits(0xf0i, 4, 4) == -1 && insertBits(0u, 3u, 30, 2) == 0xc0000000",
        "pack4xI8Clamp(vec4(200, -200, 1, 0)) == 0x0001807f && dot4I8Packed(0xffu, 0x02u) == -2",
        "all(mat2x2(1, 2, 3, 4) * vec2(1, 1) == vec2(4.0, 6.0))",
        "all(vec4(vec2(1, 2), 3, 4).wzx == vec3(4, 3, 1)) && array(1, 2.5)[0] == 1.0",
        "frexp(12.0).exp == 4 && modf(-1.5).whole == -1.0",
        "bitcast<u32>(1.0f) == 0x3f800000 && select(1, 2, true) == 2",
        "true || 1 / 0 == 0",
    ] {
        read(&format!("const_assert {truth};")).unwrap_or_else(|error| panic!("{truth}: {error}"));
        assert!(read(&format!("const_assert !({truth});")).is_err(), "{truth}");
    }
}

#[test]
fn valid_programs_are_taken_and_printed_with_the_same_meaning() {
    for example in [
        "const a = b; const b = 2; alias T = array<f32, a>; | var t: T; t[1] = a;",
        "let a = 1; let b = 2; _ = select((a < b), a > b, true); _ = vec2<i32>(a >> 1u, b).x >= 1;",
        "/* nested /* comment */ */ let Δέλτα = 1; let f32 = Δέλτα; _ = f32;",
        "var i = 0; loop { let step = 2; if i > 4 { break; } continuing { i += step; break if i == 3; } }",
        "switch id { case 0, default, 1: { } case 2u { break; } }",
        "fn f(p: ptr<function, i32>, q: ptr<function, i32>) -> i32 { return *p + *q; } | var a = 1; _ = f(&a, &a);",
        "override n = 4u; var<workgroup> w: array<u32, n>; | w[id] = 1; if workgroupUniformLoad(&w[0]) > 0 { workgroupBarrier(); }",
        "var x = id; x = 1; if x > 0 { workgroupBarrier(); }",
        "enable f16; | let h = vec2h(1.5h) * 2; _ = bitcast<u32>(h);",
        "var v = vec3(1, 2, 3); let p = &v; p.x++; (*p)[1] -= -(-1); v.zy = v.xx; v.zx[id] = 4;",
        "var<workgroup> b: buffer<32>; fn f(p: ptr<workgroup, buffer>) { bufferView<vec2f>(p, 8).y = 1; } | f(&b);",
    ] {
        let text = whole(example);
        let [before, after] = [&text, &parse(&text).unwrap().to_string()].map(|text| {
            let program = read(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
            lower(&program, &program.entry_points[0]).unwrap().module.encode()
        });
        assert_eq!(before, after, "{example}");
    }
}

#[test]
fn each_error_has_its_kind_and_its_place() {
    use ErrorKind::*;
    for (example, kind, place) in [
        ("let a = 1u + 1i;", Invalid, "+"),
        ("let a = 1 & 2 ^ 3;", Invalid, "^"),
        ("let class = 1;", Invalid, "class"),
        ("let a = 1; a = 2;", Invalid, "= 2"),
        ("const a = b; const b = a; | ", Invalid, "a = b"),
        ("@diagnostic(off, a.b) @diagnostic(off, a.b) { }", Invalid, "diagnostic(off, a.b) {"),
        ("let h = 1h;", Invalid, "1h"),
        ("var v = vec2f(); let p = &v.x;", Invalid, "&"),
        ("loop { }", Invalid, "loop"),
        (
            "loop { if id > 0 { continue; } let a = 1; continuing { break if a > 0; } }",
            Invalid,
            "a > 0",
        ),
        (
            "fn f(p: ptr<function, i32>, q: ptr<function, i32>) { *p = *q; } | var a = 1; f(&a, &a);",
            Invalid,
            "(&a, &a)",
        ),
        ("_ = dpdx(1.0);", Invalid, "(1.0)"),
        ("let a = 1 << 63;", Constant, "<<"),
        ("let a: u32 = -1;", Constant, "-1"),
        ("let a = 3e38f * 2;", Constant, "*"),
        ("let a = id / 0;", Constant, "/"),
        ("let a = id << 32;", Constant, "<<"),
        ("override zero = 0u; | let a = id / zero;", Override, "/"),
        ("if id > 0 { workgroupBarrier(); }", Uniformity, "(); }"),
        (
            "fn f(c: bool) { if c { return; } storageBarrier(); } | f(id > 0);",
            Uniformity,
            "(id > 0);",
        ),
        (
            "@group(0) @binding(0) var<storage, read_write> a: atomic<f32>; | atomicMax(&a, 1.0);",
            Invalid,
            "(&a, 1.0)",
        ),
        ("var<workgroup> a: atomic<f32>; | atomicAdd(&a, 1.0);", Invalid, "(&a, 1.0)"),
        ("@group(0) @binding(0) var a: binding_array<sampler>; | ", Invalid, "binding_array"),
        ("enable chromium_internal_graphite; | ", Unsupported, "chromium"),
    ] {
        let text = whole(example);
        let error = read(&text).expect_err(example);
        assert_eq!(error.kind, kind, "{example}: {error}");
        assert!(
            text[error.offset()..].starts_with(place),
            "{example}: at `{}`",
            &text[error.offset()..]
        );
    }
}

#[test]
fn each_witness_has_its_feature() {
    assert!(read(&Feature::witness(None)).unwrap().features.is_empty());
    for &feature in Feature::ALL {
        let program = read(&Feature::witness(Some(feature)))
            .unwrap_or_else(|error| panic!("{feature:?}: {error}"));
        // What only a device lacks excuses no reader, so no program is said to have it.
        let of_devices =
            [Feature::DepthTextures, Feature::MultisampledTextures, Feature::TextureLevels];
        assert_eq!(
            program.features.contains(&feature),
            !of_devices.contains(&feature),
            "{feature:?}"
        );
    }
}

#[test]
fn what_is_over_a_limit_is_refused() {
    let nested = format!("_ = {}1{};", "(".repeat(MAX_DEPTH + 1), ")".repeat(MAX_DEPTH + 1));
    let doubling =
        String::from_iter((0..40).map(|at| format!("const c{} = array(c{at}, c{at});", at + 1)));
    for example in [nested, format!("const c0 = 1; {doubling} | ")] {
        let reading = std::thread::Builder::new()
            .stack_size(64 << 20)
            .spawn(move || read(&whole(&example)).map(drop));
        assert_eq!(reading.unwrap().join().unwrap().unwrap_err().kind, ErrorKind::Limit);
    }
}

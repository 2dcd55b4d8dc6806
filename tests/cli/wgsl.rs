//! WGSL reaches a compiler as it was written, and isoshade knows what the text means.

use std::process::Command;

use serde_json::Value;

use crate::harness::{
    Ran, Sandbox, has_tools, is_available, ours, text_compiler, verdict_and_blame,
};

const OUT: &str = "@group(0) @binding(0) var<storage, read_write> out: array<u32, 4>;";

/// A sandbox whose step `own` reads and writes WGSL, with `fault`.
fn with_text_step(fault: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let command = format!("'{}' {{in}} {{out}}", text_compiler().display());
    let step = format!(
        "command = {command:?}\ninput = 'wgsl'\noutput = 'wgsl'\nenv.TEXT_COMPILER = {fault:?}"
    );
    sandbox.write("isoshade.toml", format!("[steps.own]\n{step}"));
    sandbox
}

/// The words that `statements` leave in `out`, by the judge.
fn words(declarations: &str, statements: &str) -> Vec<u32> {
    let sandbox = Sandbox::new();
    let text = format!(
        "{OUT} {declarations} @compute @workgroup_size(1) fn main() {{ out = array<u32, 4>(); {statements} }}"
    );
    sandbox.write("a.wgsl", text);
    let checked = sandbox.run("check a.wgsl --json", &[]).ends_with(0).json();
    assert_eq!(checked["components"]["constrained"], 4, "{statements}");
    sandbox.run("run a.wgsl -t interp --out o", &[]).ends_with(0);
    sandbox
        .read("o/0/storage_0_0.bin")
        .as_chunks()
        .0
        .iter()
        .map(|it| u32::from_le_bytes(*it))
        .collect()
}

#[test]
fn what_wgsl_defines_and_spirv_does_not_has_its_value() {
    let step = "var<private> n: u32; fn next() -> u32 { n++; return n; }";
    let view = "var<workgroup> b: buffer<32>; fn tail(p: ptr<workgroup, buffer>) -> u32 { return arrayLength(bufferView<array<vec2u>>(p, 8)); }";
    for (declarations, statements, expected) in [
        (
            "",
            "let z = 0u; out[0] = 7u / z; out[1] = 7u % z; out[2] = 1u << (33u + z); out[3] = u32(-7i % (2i + i32(z)));",
            [7, 0, 2, u32::MAX],
        ),
        (
            "",
            "let m = i32(-2147483648); let f = 1e20f; out[0] = u32(m / -1); out[1] = u32(i32(f)); out[2] = u32(-f); out[3] = u32(f);",
            [1 << 31, 2_147_483_520, 0, 4_294_967_040],
        ),
        (
            step,
            "out[next()] = next() * 10u + next(); out[0] += next(); if false && next() > 0 {} out[3] = n;",
            [4, 23, 0, 4],
        ),
        (
            "var<workgroup> w: array<u32, 2>;",
            "for (var i = 0; i < 3; i++) { var t: u32; t++; out[0] += t + w[1]; }",
            [3, 0, 0, 0],
        ),
        (
            "",
            "var v = vec4(1u, 2, 3, 4); let i = 1; v.zx = v.xz; v.wy[i] += 5; out = array(v.x, v.y, v.z, v.w);",
            [3, 7, 1, 4],
        ),
        (
            view,
            "*bufferView<vec2f>(&b, 8) = vec2(1, 2); out[0] = bufferView<vec4u>(&b, 0).z; out[1] = tail(&b); out[2] = bufferLength(&b);",
            [0x3f80_0000, 3, 32, 0],
        ),
    ] {
        assert_eq!(words(declarations, statements), expected, "{statements}");
    }
}

#[test]
fn each_case_has_its_verdict_and_blame() {
    for (case, target, expected) in [
        ("loop-var-zero", "interp", "pass"),
        ("loop-var-zero", "dawn", "mismatch in dawn"),
        ("loop-var-zero", "dawn+interp", "mismatch in dawn"),
        ("align-nested", "naga+interp", "mismatch in naga"),
        ("align-nested", "wgpu:swiftshader", "mismatch in naga"),
        ("align-nested", "dawn", "pass"),
        ("const-mix", "naga+interp", "unsupported"),
        ("const-mix", "dawn", "pass"),
        ("hlsl-undeclared-struct", "naga:hlsl+none", "invalid-output in naga"),
        ("wide-shift", "naga+interp", "mismatch in naga"),
        ("wide-shift", "dawn+interp", "pass"),
    ] {
        if is_available(target) {
            let file = ours(&format!("tests/cases/source/{case}.wgsl"));
            let line =
                Sandbox::equipped().run("run {} -t {} --json --runs 0", &[&file, &target]).json();
            assert_eq!(verdict_and_blame(&line), expected, "{line}");
        }
    }
}

#[test]
fn an_empty_branch_on_an_undefined_value_is_not_held_against_a_compiler() {
    let sandbox = Sandbox::equipped();
    for (statement, verdict) in [
        ("if sqrt(-a) < 1.0 {}", "undefined"),
        ("if sqrt(-a) < 1.0 {} else {}", "undefined"),
        ("switch i32(sqrt(-a)) { default {} }", "undefined"),
        ("_ = sqrt(-a) < 1.0 && true;", "undefined"),
        ("if sqrt(a) < 1.0 {}", "pass"),
    ] {
        let text = format!("@compute @workgroup_size(1) fn main() {{ let a = 0.25; {statement} }}");
        sandbox.write("a.wgsl", text);
        let line = sandbox.run("run a.wgsl -t naga+interp --json --runs 0", &[]).json();
        assert_eq!(line["verdict"], verdict, "{statement}: {line}");
    }
}

#[test]
fn a_driver_is_not_blamed_for_the_invalid_module_that_wgpu_gives_it() {
    let sandbox = Sandbox::equipped();
    let body = "let v = vec3(vec2u(), 1); out[0] = v[out[1] % 3];";
    sandbox.write("a.wgsl", format!("{OUT} @compute @workgroup_size(1) fn main() {{ {body} }}"));
    if is_available("vulkan:lavapipe-current") {
        let line = sandbox.run("run a.wgsl -t wgpu:lavapipe-current --json --runs 0", &[]).json();
        let signature = line["signature"].as_str().unwrap();
        assert!(
            line["blame"] == "naga" && signature.starts_with("invalid-output in naga"),
            "{line}"
        );
    }
}

#[test]
fn what_a_step_writes_is_lowered_to_a_valid_module() {
    if !has_tools() {
        return;
    }
    let inner = "loop { if out[1] > 9 { out[1] = 0; continue; } else { break; } }";
    let body = format!("loop {{ continuing {{ {inner} out[0] = given[0].x; break if true; }} }}");
    let given = "@group(0) @binding(1) var<uniform> given: array<vec4u, 2>;";
    // The second has a stride that Vulkan allows only with a feature.
    for fault in ["", "replace=array<vec4u, with array<vec2u,"] {
        let sandbox = with_text_step(fault);
        sandbox.write(
            "a.wgsl",
            format!("{OUT} {given} @compute @workgroup_size(1) fn main() {{ {body} }}"),
        );
        let line = sandbox.run("run a.wgsl -t own+interp --json --runs 0", &[]).json();
        assert_eq!(line["verdict"], "pass", "{line}");
    }
}

#[test]
fn an_error_has_its_file_line_and_column() {
    let sandbox = Sandbox::new();
    sandbox.write("a.wgsl", "fn f() {\r\n  let é = 1u + 1i;\r\n}");
    let ran = sandbox.run("run a.wgsl -t naga+interp", &[]).ends_with(2);
    assert_eq!(ran.stderr, "error: a.wgsl:2:14: `+` does not take (u32, i32)\n");
}

#[test]
fn a_step_gets_the_bytes_of_the_file_unless_spirv_is_asked_for() {
    let sandbox = with_text_step("crash-on=/* as\ttyped */");
    sandbox.write("a.wgsl", "@compute @workgroup_size(1) fn main() { /* as\ttyped */ }");
    let verdict = |options: &str| {
        verdict_and_blame(
            &sandbox.run(&format!("run a.wgsl -t own+interp --json --runs 0{options}"), &[]).json(),
        )
    };
    assert_eq!(verdict(""), "crash in own");
    assert_eq!(verdict(" --language spv"), "pass");
}

#[test]
fn a_lacking_feature_is_named_and_any_other_refusal_is_a_finding() {
    let sandbox = Sandbox::new();
    let run = |statements: &str| {
        sandbox.write(
            "a.wgsl",
            format!("{OUT} @compute @workgroup_size(1) fn main() {{ {statements} }}"),
        );
        sandbox.run("run a.wgsl -t naga+interp --json --runs 0", &[]).json()
    };
    let lacking = run("var v = vec3u(); v.yx = vec2(1u); out[0] = v.x;");
    assert_eq!(
        (&lacking["verdict"], &lacking["detail"]),
        (&"unsupported".into(), &"swizzle_assignment".into())
    );
    assert_eq!(verdict_and_blame(&run("const_assert (1 < 2) == true;")), "rejected in naga");
}

#[test]
fn a_fault_that_any_operator_shows_has_one_signature() {
    let sandbox = with_text_step("replace=[3u] with [0u]");
    let signatures = ["+", "*", "^", "/"].map(|operator| {
        let shader = format!(
            "@group(0) @binding(0) var<storage, read_write> out: array<u32, 8>;
             @compute @workgroup_size(1) fn main() {{ out[1] = out[3u] {operator} out[4]; }}"
        );
        sandbox.write("a.wgsl", shader);
        let line = sandbox.run("run a.wgsl -t own+interp --no-search --runs 1 --json", &[]).json();
        line["signature"].as_str().unwrap().to_owned()
    });
    assert_eq!(signatures, ["mismatch in own: on an operator of integers at run time"; 4]);
}

#[test]
fn a_wrong_output_is_reduced_to_a_few_lines_that_lead_the_report() {
    let sandbox = with_text_step("replace=min( with max(");
    let line = "fuzz -t own+interp --seed 1 --tests 40 --no-others --only neutral-operator,wrap-in-if --json -o o";
    let summary = sandbox.run(line, &[]).ends_with(1).json();
    assert_eq!(summary["self_check_failures"], 0, "{summary}");
    let folders =
        summary["report_folders"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
    let mut wrong = folders.filter(|it| {
        sandbox.report(it)["signature"].as_str().unwrap().starts_with("mismatch in own: on `min`")
    });
    let folder = wrong
        .find(|it| sandbox.text(format!("{it}/README.md")).contains("| Expected | Actual |"))
        .expect("the fault is named");

    let (report, input) = (sandbox.report(folder), sandbox.text(format!("{folder}/input.wgsl")));
    assert_eq!(report["language"], "wgsl");
    assert!(
        report["lines"]["minimal"].as_u64().unwrap() <= 12 && input.contains("min("),
        "{input}"
    );
    let readme = sandbox.text(format!("{folder}/README.md"));
    assert!(
        readme.splitn(3, "\n\n").last().unwrap().starts_with(&format!("```wgsl\n{input}```")),
        "{readme}"
    );
    let line = sandbox.run("verify {} --json", &[&folder]).ends_with(1).json();
    assert_eq!(line["state"], "still-failing", "{line}\n{readme}");
}

#[test]
fn a_compiler_that_takes_a_planted_error_is_blamed() {
    let sandbox = with_text_step("");
    let line = "fuzz -t own+none --seed 1 --tests 3 --no-others --only plant-overflow --json -o o";
    let summary = sandbox.run(line, &[]).ends_with(1).json();
    let folder = summary["report_folders"][0].as_str().unwrap();
    assert_eq!(verdict_and_blame(&sandbox.report(folder)), "accepted-invalid in own");
    sandbox.run("check {}", &[&format!("{folder}/input.wgsl")]).ends_with(2);

    let state = |target: &str| {
        sandbox.run("verify {} -t {} --json", &[&folder, &target]).json()["state"].clone()
    };
    assert_eq!(["own+none", "interp"].map(state), ["still-failing", "fixed"]);
}

#[test]
fn a_reports_script_shows_the_wrong_value_without_isoshade() {
    if !is_available("dawn") {
        return;
    }
    let sandbox = Sandbox::equipped();
    sandbox
        .run(
            "reduce {} -t dawn --runs 0 --no-others -o r",
            &[&ours("tests/cases/source/loop-var-zero.wgsl")],
        )
        .ends_with(0);
    let package = ours(".drivers/dawn/node_modules/webgpu/index.js");
    let script = sandbox
        .text("r/reproduce.mjs")
        .replace("\"webgpu\"", &Value::from(package.to_str()).to_string());
    sandbox.write("reproduce.mjs", script);
    let mut node = Command::new("node");
    node.arg(sandbox.path("reproduce.mjs"))
        .env("VK_DRIVER_FILES", ours(".drivers/swiftshader/vk_swiftshader_icd.json"));
    assert_eq!(Ran::of(&mut node).ends_with(0).stdout, "no error\nbyte 0: expected 3, actual 6\n");
}

#[test]
fn generated_references_are_judged_and_their_variants_replay() {
    for language in ["wgsl", "spv"] {
        let sandbox = Sandbox::new();
        let files = sandbox
            .run("generate --language {} --count 12 --seed 3 --json -o g", &[&language])
            .ends_with(0)
            .lines();
        let checked = sandbox.run("check g --json", &[]).ends_with(0).lines();
        assert_eq!((files.len(), checked.len()), (12, 12));

        let (file, variant) = (format!("g/0.{language}"), format!("0.{language}"));
        sandbox.run("mutate {} --language {} -o m", &[&file, &language]).ends_with(0);
        for scene in [&file, "m/scene.amber"] {
            sandbox.run("replay {} m/0.recipe.json -o {}", &[&scene, &variant]).ends_with(0);
            assert!(sandbox.read(&variant) == sandbox.read(format!("m/{variant}")), "{scene}");
        }
        assert!(sandbox.read(&variant) != sandbox.read(&file));
    }
}

#[test]
fn a_users_own_test_gets_source_to_reduce() {
    let sandbox = Sandbox::new();
    std::fs::copy(ours("corpus/murmur_hash.wgsl"), sandbox.path("a.wgsl")).unwrap();
    let line = sandbox
        .run("reduce a.wgsl --interesting {} --json -o r", &[&"grep -q <<"])
        .ends_with(0)
        .json();
    let minimal = sandbox.text("r/minimal.wgsl");
    assert!(line["lines"]["minimal"].as_u64().unwrap() <= 6 && minimal.contains("<<"), "{minimal}");
}

#[test]
fn spirv_is_translated_when_wgsl_is_asked_for() {
    if has_tools() {
        let sandbox = with_text_step("crash-on=@fragment");
        let line = "reduce {} --language wgsl -t own+none --no-others -o r";
        sandbox.run(line, &[&ours("tests/data/stripes.frag")]).ends_with(0);
        assert_eq!(sandbox.text("r/input.wgsl"), "@fragment fn main() {}\n");
    }
}

#[test]
fn a_campaign_with_no_arguments_tests_both_languages() {
    let ran = Sandbox::new().run("fuzz --tests 0", &[]).ends_with(0);
    assert!(ran.stderr.contains(" in SPIR-V and WGSL with "), "{ran:?}");
}

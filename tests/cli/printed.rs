//! Programs that reach their compiler as GLSL or HLSL, and users' own text in those languages.

use isoshade_testing::rounds;

use crate::harness::{
    Ran, Sandbox, has_tools, is_available, ours, text_compiler, verdict_and_blame,
};

/// Each language, with a compiler that reads it.
const READERS: [(&str, &str); 2] = [("glsl", "glslang+interp"), ("hlsl", "slang+interp")];

#[test]
fn no_printed_program_has_another_result_than_its_wgsl() {
    for (language, target) in READERS.into_iter().filter(|it| is_available(it.1)) {
        let (sandbox, count) = (Sandbox::equipped(), rounds(25, 2000));
        sandbox
            .run(&format!("generate --language {language} --count {count} --seed 4 -o g"), &[])
            .ends_with(0);
        let mut command = sandbox.command("run --json --runs 0 -t {}", &[&target]);
        command.args((0..count).map(|it| format!("g/{it}.amber")));
        let lines = Ran::of(&mut command).lines();
        let passed = lines.iter().filter(|it| it["verdict"] == "pass").count();
        // Both compilers crash on a few, or write an invalid module.
        let wrong =
            lines.iter().find(|it| it["verdict"] == "mismatch" || it["verdict"] == "rejected");
        assert!(wrong.is_none() && passed * 10 >= count * 9, "{passed} of {count}: {wrong:?}");
    }
}

#[test]
fn what_wgsl_defines_and_the_language_does_not_is_spelt_out() {
    let sandbox = Sandbox::equipped();
    sandbox.write(
        "a.wgsl",
        "struct S { m: mat3x2f, @size(20) a: i32, v: array<vec3u, 2> }
        @group(0) @binding(0) var<uniform> given: array<vec4u, 1>;
        @group(0) @binding(1) var<storage, read_write> out: array<u32, 8>;
        @group(0) @binding(2) var<storage, read_write> s: S;
        var<workgroup> w: u32;
        @compute @workgroup_size(1) fn main() {
          let z = given[0].x - given[0].x;
          var unset: u32;
          out = array(7u / z, 7u % z, 1u << (33u + z), u32(-7i % (2i + i32(z))), unset + w,
                      u32(1e20f + f32(z)), extractBits(~z, 30u + z, 9u), u32(round(2.5 + f32(z))));
          s = S(mat3x2f(1, 2, 3, 4, 5, 6), -1, array(vec3(7u), vec3(8u)));
        }",
    );
    for (language, target) in
        READERS.into_iter().chain([("glsl", "gl")]).filter(|it| is_available(it.1))
    {
        let line =
            sandbox.run("run a.wgsl --json --language {} -t {}", &[&language, &target]).json();
        assert_eq!(line["verdict"], "pass", "{line}");
    }
}

#[test]
fn a_wrong_output_is_reduced_and_its_report_leads_with_the_printed_text() {
    for ((language, target), file) in READERS.into_iter().zip(["input.comp", "input.hlsl"]) {
        if !is_available(target) {
            continue;
        }
        let (sandbox, command) =
            (Sandbox::equipped(), format!("'{}' {{in}} {{out}}", text_compiler().display()));
        let fault = "env.TEXT_COMPILER = 'replace= ^  with  | '";
        sandbox.write("isoshade.toml", format!("[steps.own]\ncommand = {command:?}\ninput = '{language}'\noutput = '{language}'\n{fault}"));
        let line = "reduce {} --language {} -t own+interp --no-others -o r";
        sandbox.run(line, &[&ours("corpus/murmur_hash.wgsl"), &language]).ends_with(0);

        let (report, input) = (sandbox.report("r"), sandbox.text(format!("r/{file}")));
        assert_eq!(
            (verdict_and_blame(&report), &report["language"]),
            ("mismatch in own".into(), &language.into())
        );
        assert!(input.lines().count() <= 20 && input.contains(" ^ "), "{input}");
        assert!(sandbox.text("r/README.md").contains(&format!("```{language}\n{input}```")));
        assert_eq!(
            sandbox.run("verify r --json", &[]).ends_with(1).json()["state"],
            "still-failing"
        );
    }
}

#[test]
fn a_users_hlsl_is_run_as_its_reader_has_it() {
    if is_available("slang") {
        let sandbox = Sandbox::equipped();
        let body = "[numthreads(1, 1, 1)] void main() { words[0] = 7; }";
        sandbox.write("a.hlsl", format!("RWStructuredBuffer<uint> words : register(u0);\n{body}"));
        sandbox.run("run a.hlsl -t interp --out o", &[]).ends_with(0);
        assert_eq!(sandbox.read("o/0/storage_0_0.bin")[..4], 7u32.to_le_bytes());

        sandbox.write("b.hlsl", body);
        let ran = sandbox.run("run b.hlsl -t interp", &[]).ends_with(2);
        assert!(
            ran.stderr.starts_with("error: b.hlsl:1: ") && ran.stderr.contains("words"),
            "{ran:?}"
        );
    }
}

#[test]
fn a_users_text_that_its_front_end_fails_on_is_reduced_as_text() {
    let bystanders = "// Nothing here matters.\nuint twice(uint n) { return n * 2u; }\nuint sum(uint n) {\n  uint all = 0u;\n  for (uint i = 0u; i < n; i++) { all += twice(i); }\n  return all;\n}\n";
    let glsl = format!(
        "#version 450\nlayout(constant_id = 0) const int at = 1;\nlayout(binding = 0) buffer B {{ uint words[4]; }};\n\
         {bystanders}void main() {{\n  const uvec2 pair = uvec2(3u, 4u);\n  words[1] = sum(3u);\n  words[0] = pair[at] + 1u;\n}}\n"
    );
    let hlsl = format!(
        "RWStructuredBuffer<uint> words : register(u0);\n{bystanders}[numthreads(1, 1, 1)] void main() {{\n  uint n = words[1];\n  words[2] = sum(n % 4);\n  words[0] = select(n > 1, uint2(n, 1), uint2(2, n)).x;\n}}\n"
    );
    for (name, text, blame) in [("a.comp", glsl, "glslang"), ("a.hlsl", hlsl, "slang")] {
        if !has_tools() || !is_available(blame) {
            continue;
        }
        let sandbox = Sandbox::equipped();
        sandbox.write(name, &text);
        sandbox
            .run("reduce {} -t interp -o r --runs {}", &[&name, &rounds("60", "1500")])
            .ends_with(0);
        assert_eq!(verdict_and_blame(&sandbox.report("r")), format!("invalid-output in {blame}"));
        let minimal = sandbox.text(name.replace("a.", "r/input."));
        assert!(minimal.len() * 2 < text.len() && !minimal.contains("twice"), "{minimal}");
        assert_eq!(sandbox.text(name), text);
        assert_eq!(
            sandbox.run("verify r --json", &[]).ends_with(1).json()["state"],
            "still-failing"
        );
    }
}

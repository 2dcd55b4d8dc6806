//! The files that users bring are taken as they are.

use crate::harness::{Ran, Sandbox, has_tools, ours};
use isoshade_testing as testing;

const LOOP: &str = "#version 450
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform Block { int count; };
int twice(int x) { return x + x; }
void main() {
  int sum = 0;
  for (int i = 0; i < count; i++) { if (i % 2 == 0) sum += twice(i); }
  colour = vec4(sum & 1, 0, 0, 1);
}";

#[test]
fn pasted_samples_are_the_clean_ones() {
    let Some(samples) = testing::shared("samples") else { return };
    let sandbox = Sandbox::new();
    for (pasted, clean) in [
        ("discard-atomic", "discard-atomic.spvasm"),
        ("equivalent-pair", "equivalent-pair.amber"),
        ("glslang-listing", "glslang-listing.frag.out"),
        ("texture-loop", "texture-loop.spvasm"),
    ] {
        let pasted = samples.join(format!("pasted/{pasted}.txt"));
        sandbox.run("convert {} -o pasted.amber", &[&pasted]).ends_with(0);
        sandbox.run("convert {} -o clean.amber", &[&samples.join(clean)]).ends_with(0);
        assert_eq!(sandbox.text("pasted.amber"), sandbox.text("clean.amber"), "{clean}");
    }
    let ran = sandbox.run("run {} -t interp --json", &[&samples.join("pasted")]).ends_with(0);
    assert_eq!(ran.lines().iter().filter(|line| line["verdict"] == "pass").count(), 4);
    assert!(ran.stderr.contains("isoshade triage"), "{ran:?}");
    for line in ["run {} -t interp", "fuzz {} -t interp"] {
        let ran = sandbox.run(line, &[&samples.join("pasted/tint-ice.txt")]).ends_with(2);
        assert!(ran.stderr.contains("this is a compiler's log"), "{ran:?}");
        assert!(ran.stderr.contains("isoshade triage"), "{ran:?}");
    }
}

#[test]
fn modules_with_debug_information_are_judged_transformed_and_run() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let front_end = |flag| {
        format!(
            "[[front_ends]]\nfiles = '*.fx'\ncommand = 'glslangValidator -V -S frag {flag} {{in}} -o {{out}}'\n"
        )
    };
    sandbox.write("isoshade.toml", front_end("-g") + &front_end("-gVS"));
    sandbox.write("a.fx", LOOP);
    let checked = sandbox.run("check a.fx --json", &[]).ends_with(0).lines();
    assert!(checked.iter().map(|line| &line["file"]).eq(["a.fx#main", "a.fx#main.2"]));
    let ran = sandbox.run("run a.fx -t naga+interp --json", &[]).ends_with(0);
    assert!(ran.lines().iter().all(|line| line["verdict"] == "pass"), "{ran:?}");
    let summary =
        sandbox.run("fuzz a.fx -t none --tests 30 --seed 1 --json", &[]).ends_with(0).json();
    assert_eq!((&summary["tests"], &summary["self_check_failures"]), (&30.into(), &0.into()));
}

#[test]
fn front_ends_get_their_includes_and_defines_and_inputs_are_set_by_name() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let config = r#"
        [[front_ends]]
        files = "my shaders/**/*.hlsl"
        command = "glslangValidator -V -D -S frag -e main {in} -o {out}"
        includes = ["common"]
        defines = ["GREEN=1"]
        [[front_ends]]
        files = "*.frag"
        includes = ["common"]
        defines = ["GREEN=0"]"#;
    sandbox.write("isoshade.toml", config);
    sandbox.write("common/blue.h", "#define BLUE 1\n");
    let hlsl = "#include \"blue.h\"\ncbuffer Frame { float red; };
        float4 main(float alpha : A) : SV_Target { return float4(red, GREEN, BLUE, alpha); }";
    sandbox.write("my shaders/é/a.hlsl", hlsl);
    sandbox.write("my shaders/é/a.hlsl.inputs.json", r#"{ "red": 0, "alpha": 1 }"#);
    let glsl = "#version 330\n#include \"blue.h\"\nout vec4 c; void main() { c = vec4(1, GREEN, BLUE, 1); }";
    sandbox.write("my shaders/b.frag", glsl);
    let mut command = sandbox.command("run . -t interp --json", &[]);
    let lines = Ran::of(command.current_dir(sandbox.path("my shaders"))).ends_with(0).lines();
    let expected = ["output_0 is solid (255, 0, 255, 255)", "output_0 is solid (0, 255, 255, 255)"];
    assert!(lines.iter().map(|line| &line["detail"]).eq(expected), "{lines:?}");

    sandbox.write("my shaders/é/a.hlsl", "float4 main() : SV_Target { return typo; }");
    let ran = sandbox.run("run {} -t interp", &[&"my shaders/é/a.hlsl"]).ends_with(2);
    assert!(ran.stderr.contains("its front end refuses it") && ran.stderr.contains("'typo'"));
}

#[test]
fn check_on_a_folder_ends_with_counts_by_reason() {
    let sandbox = Sandbox::new();
    let store = |stage| {
        format!(
            "@group(0) @binding(0) var<storage, read_write> x: u32; {stage} fn main() {{ x++; }}"
        )
    };
    sandbox.write("f/one-pixel.wgsl", store("@fragment"));
    sandbox.write("f/deeper/race.wgsl", store("@compute @workgroup_size(2)"));
    sandbox.write("f/a.wgsl", "fn f() { one(); }");
    sandbox.write("f/b.wgsl", "\nfn f() { two(); }");
    sandbox.write("f/c.amber", "#!amber\nPIPELINE raytracing p");
    sandbox.write("f/notes.txt", "Not a shader.");
    let expected = "
     1 crash-only: undefined behaviour: a data race
     2 unusable: … is not declared
     1 unusable: unsupported: Amber's … (line …)
1 judged, 1 crash-only, 3 unusable
";
    let ran = sandbox.run("check f", &[]).ends_with(2);
    assert!(ran.stdout.ends_with(expected), "{}", ran.stdout);
}

#[test]
fn a_campaign_inside_its_corpus_resumes_until_the_inputs_change() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.wgsl",
        "@fragment fn f(@location(0) c: vec4f) -> @location(0) vec4f { return c; }",
    );
    let fuzz = || sandbox.run("fuzz . -t interp --tests 2 --seed 1 --out o", &[]);
    fuzz().ends_with(0);
    sandbox.write("o/kept.wgsl", "@compute @workgroup_size(1) fn main() {}");
    fuzz().ends_with(0);
    sandbox.write("a.wgsl.inputs.json", r#"{ "c": 1 }"#);
    assert!(fuzz().ends_with(2).stderr.contains("--accept-changes"));
}

#[test]
fn a_module_with_decoration_groups_is_transformed() {
    let sandbox = Sandbox::new();
    let text = std::fs::read_to_string(ours("corpus/crc32.spvasm")).unwrap();
    let line = text.lines().find(|line| line.ends_with(" Location 0")).unwrap();
    let target = line.split_whitespace().nth(1).unwrap();
    let group =
        format!("OpDecorate %g Location 0\n%g = OpDecorationGroup\nOpGroupDecorate %g {target}");
    sandbox.write("a.spvasm", text.replacen(line, &group, 1));
    assert_eq!(sandbox.run("check a.spvasm --json", &[]).ends_with(0).json()["fitness"], "judged");
    sandbox.run("convert a.spvasm -o b.spvasm", &[]).ends_with(0);
    assert!(sandbox.text("b.spvasm").contains("OpGroupDecorate"), "converting changes nothing");
}

#[test]
fn canonical_ids_and_diffs_ignore_the_numbering() {
    let sandbox = Sandbox::new();
    sandbox.run("convert {} -o a.spvasm", &[&ours("corpus/crc32.spvasm")]).ends_with(0);
    let other = sandbox.text("a.spvasm").replace('%', "%7");
    sandbox.write("b.spvasm", &other);
    sandbox.write("c.spvasm", other.replacen("OpBitwiseXor", "OpBitwiseOr", 1));
    for name in ["a", "b"] {
        sandbox.run(&format!("convert {name}.spvasm -o {name}.spv --canonical"), &[]).ends_with(0);
    }
    assert_eq!(sandbox.read("a.spv"), sandbox.read("b.spv"));
    assert_eq!(sandbox.run("diff a.spv b.spvasm --exit-code", &[]).ends_with(0).stdout, "");
    let shown = sandbox.run("diff a.spvasm c.spvasm", &[]).ends_with(0).stdout;
    let changed: Vec<_> = shown.lines().skip(2).filter(|it| it.starts_with(['+', '-'])).collect();
    assert_eq!(changed[1..], [changed[0].replace("-%", "+%").replace("Xor", "Or")], "{shown}");
    sandbox.run("diff a.spvasm c.spvasm --exit-code", &[]).ends_with(1);
}

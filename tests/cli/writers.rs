//! The HLSL and the MSL that a compiler writes are judged.

use isoshade_testing::{rounds, shared, shared_files};

use crate::harness::{Ran, Sandbox, is_available, text_compiler, verdict_and_blame};

const OUT: &str = "@group(0) @binding(0) var<storage, read_write> out: array<u32, 4>;";

/// A sandbox whose step `own` copies `language`, with `old` replaced by `new`.
fn with_fault(language: &str, old: &str, new: &str) -> Sandbox {
    let (sandbox, command) =
        (Sandbox::equipped(), format!("'{}' {{in}} {{out}}", text_compiler().display()));
    let step = format!("command = {command:?}\ninput = '{language}'\noutput = '{language}'");
    sandbox.write(
        "isoshade.toml",
        format!("[steps.own]\n{step}\nenv.TEXT_COMPILER = 'replace={old} with {new}'"),
    );
    sandbox
}

/// The line of `run` on a compute shader with `body`.
fn run(sandbox: &Sandbox, target: &str, body: &str) -> serde_json::Value {
    sandbox.write("a.wgsl", format!("{OUT} @compute @workgroup_size(1) fn main() {{ {body} }}"));
    sandbox.run("run a.wgsl --json --runs 0 -t {}", &[&target]).json()
}

#[test]
fn what_spirv_cross_writes_for_direct3d_is_not_held_against_it_or_its_reader() {
    if !is_available("slang+spirv-cross") {
        return;
    }
    let sandbox = Sandbox::equipped();
    let shader = format!(
        "enable f16; {OUT} @compute @workgroup_size(1) fn main(@builtin(num_workgroups) n: vec3u) {{
             out[0] = u32(f16(n.x) * 2.0h);
         }}"
    );
    sandbox.write("a.wgsl", shader);
    let line =
        "run a.wgsl --language spv -t slang+interp -t spirv-cross:hlsl+interp --json --runs 0";
    let lines = sandbox.run(line, &[]).lines();
    assert_eq!(Vec::from_iter(lines.iter().map(verdict_and_blame)), ["pass"; 2], "{lines:?}");
}

#[test]
fn nagas_glsl_is_held_to_glsls_rules_and_to_the_capabilities_of_its_writer() {
    if !is_available("naga:glsl") {
        return;
    }
    let sandbox = Sandbox::equipped();
    let images = "enable wgpu_binding_array; @group(1) @binding(0) var all: binding_array<texture_2d<u32>, 2>;";
    let depths = "@group(1) @binding(0) var depths: texture_depth_2d;";
    for (declarations, statement, verdict) in [
        ("", "out[1] = out[0] / zero;", "mismatch in naga"),
        ("", "let unused = out[0] / zero;", "unsupported"),
        (images, "out[1] = textureLoad(all[zero], vec2(0), 0).x;", "unsupported"),
        (depths, "out[1] = u32(textureLoad(depths, vec2(0), 0));", "unsupported"),
    ] {
        let shader = format!(
            "{declarations} @group(0) @binding(0) var<storage, read_write> out: array<u32, 2>;
             @compute @workgroup_size(1) fn main() {{ var zero = 0u; {statement} }}"
        );
        sandbox.write("a.wgsl", shader);
        let line = sandbox.run("run a.wgsl -t naga:glsl+interp --json --runs 0", &[]).json();
        assert_eq!(verdict_and_blame(&line), verdict, "{line}");
    }
}

#[test]
fn a_planted_miscompilation_is_found_and_reduced() {
    for (language, target, remark) in [
        ("hlsl", "naga:hlsl+own+interp", "To read the HLSL back"),
        ("msl", "naga:msl+own+metal-cpu", "is not Apple's compiler"),
    ] {
        if !is_available(&target.replace("+own", "")) {
            continue;
        }
        let sandbox = with_fault(language, " ^ ", " | ");
        let body = "var n = out[1] + 5u; for (var i = 0u; i < 2u; i++) { n *= 3u; } out[2] = n; out[0] = (n | 3u) ^ 1u;";
        sandbox
            .write("a.wgsl", format!("{OUT} @compute @workgroup_size(1) fn main() {{ {body} }}"));
        let line = "fuzz a.wgsl --language wgsl -t {} --tests 1 --no-others --json -o o";
        let summary = sandbox.run(line, &[&target]).ends_with(1).json();
        let folder = summary["report_folders"][0].as_str().unwrap();
        let (report, input) =
            (sandbox.report(folder), sandbox.text(format!("{folder}/minimal.wgsl")));
        assert!(
            report["signature"].as_str().unwrap().starts_with("mismatch in own: on `^`"),
            "{report}"
        );
        assert!(
            report["lines"]["minimal"].as_u64().unwrap() <= 5 && !input.contains("for"),
            "{input}"
        );
        assert!(sandbox.text(format!("{folder}/README.md")).contains(remark));
    }
}

#[test]
fn a_writer_is_blamed_alone_only_if_slang_takes_anothers_hlsl() {
    if !is_available("naga:hlsl+spirv-cross:hlsl+slang") {
        return;
    }
    let sandbox = with_fault("hlsl", "asuint", "as_uint");
    let line = run(&sandbox, "naga:hlsl+own+interp", "out[0] = out[1];");
    assert_eq!(verdict_and_blame(&line), "invalid-output in own");

    // This Slang refuses every text.
    #[cfg(unix)]
    if which::which("dxc").is_err() {
        use std::os::unix::fs::PermissionsExt;
        sandbox.write("slangc", "#!/bin/sh\necho 'error: no'\n[ \"$1\" = -v ]\n");
        std::fs::set_permissions(sandbox.path("slangc"), PermissionsExt::from_mode(0o755)).unwrap();
        sandbox.write("isoshade.toml", "[tools]\nslang = './slangc'");
        let line = run(&sandbox, "naga:hlsl+interp", "out[0] = out[1];");
        assert_eq!(verdict_and_blame(&line), "invalid-output in naga+slang");
    }
}

#[test]
fn dxc_reads_hlsl_back_where_there_is_one() {
    if let Some(sandbox) = Sandbox::for_target("dxc+interp") {
        let lines = sandbox.run("targets --json", &[]).lines();
        let step = lines.iter().find(|it| it["name"] == "naga:hlsl").unwrap();
        assert!(step["detail"].as_str().unwrap().contains("dxc (bridge)"), "{step}");
        assert_eq!(run(&sandbox, "naga:hlsl+interp", "out[0] = out[1] + 1;")["verdict"], "pass");
    }
}

#[test]
fn the_way_back_has_direct3ds_meaning_and_metal_cpu_has_metals() {
    let body = "let z = out[3] - out[3]; let f = f32(z);
        out = array(1u << (33u + z), u32(round(2.5 + f)), clamp(5u + z, 4u + z, 2u + z), u32(0.1 + f == 0.1f));";
    for target in
        ["naga:hlsl+interp", "naga:msl+metal-cpu"].into_iter().filter(|it| is_available(it))
    {
        let line = run(&Sandbox::equipped(), target, body);
        assert_eq!(line["verdict"], "pass", "{line}");
    }
}

#[test]
fn a_signed_overflow_in_msl_is_its_writers_fault_unless_integers_are_to_wrap() {
    if is_available("spirv-cross:msl+metal-cpu") {
        let verdict = |executor: &str| {
            let body = "out[0] = u32(i32(out[1] | 0x7fffffffu) * 3);";
            verdict_and_blame(&run(
                &Sandbox::equipped(),
                &format!("spirv-cross:msl+{executor}"),
                body,
            ))
        };
        assert_eq!(
            ["metal-cpu", "metal-cpu:wrapping"].map(verdict),
            ["invalid-output in spirv-cross", "pass"]
        );
    }
}

#[test]
fn an_error_of_clangs_counts_only_if_no_header_could_prevent_it() {
    if is_available("metal-cpu") {
        for (old, new, expected) in [
            (" ^ ", " ^ _e999 ^ ", "invalid-output in own"),
            (" ^ ", " ^ simd_sum(1u) ^ ", "unsupported"),
        ] {
            let line = run(
                &with_fault("msl", old, new),
                "naga:msl+own+metal-cpu",
                "out[0] = out[1] ^ 1u;",
            );
            assert_eq!(verdict_and_blame(&line), expected, "{line}");
        }
    }
}

/// A soak run takes them all.
#[test]
fn tints_own_text_agrees_with_the_judge() {
    let Some(sources) = shared("public/tint") else { return };
    for (extension, target) in [("hlsl", "tint:hlsl+interp"), ("msl", "tint:msl+metal-cpu")] {
        if !is_available(&target.replace(&format!("tint:{extension}"), "slang")) {
            continue;
        }
        let sandbox = Sandbox::equipped();
        sandbox.use_stand_in("tint");
        let mut verdicts = Vec::new();
        for text in shared_files("public/tint-text", extension).into_iter().step_by(rounds(12, 1)) {
            let name = text.file_name().unwrap().to_str().unwrap();
            let source = sources.join(name.split_once(".expected").unwrap().0);
            if !std::fs::read_to_string(&source).unwrap().contains("texture_") {
                let mut command =
                    sandbox.command("run {} --json --runs 0 -t {}", &[&source, &target]);
                let line = Ran::of(command.env("STAND_IN_TEXT", &text)).json();
                assert!(line["blame"].is_null(), "{line}");
                verdicts.push(line["verdict"] == "pass");
            }
        }
        let passed = verdicts.iter().filter(|&&it| it).count();
        println!("{target} passes {passed} of {}", verdicts.len());
        assert!(passed > 0 && passed * 10 >= verdicts.len() * 8);
    }
}

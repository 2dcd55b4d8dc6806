//! A front end is held to the limits, and its faults are its own.

use crate::harness::{Ran, Sandbox, has_tools, ours};

const COMPUTE: &str = "#version 450\nvoid main() {}\n";

/// The verdict and the blame of a run that has failed.
#[track_caller]
fn finding(ran: Ran) -> String {
    let line = ran.ends_with(1).json();
    let [verdict, blame, detail] =
        ["verdict", "blame", "detail"].map(|it| line[it].as_str().unwrap());
    format!("{verdict} in {blame}: {detail}")
}

#[test]
fn nagas_faults_are_findings_against_naga() {
    // An old validator misses the first fault.
    if !ours(".drivers/tools/bin/spirv-val").exists() {
        return isoshade_testing::skip_without("the validator of scripts/setup");
    }
    let sandbox = Sandbox::equipped();
    for (name, expected) in [
        ("verdicts/texel-unsigned.wgsl", "invalid-output in naga: "),
        ("verdicts/workgroup-struct.wgsl", "invalid-output in naga: "),
        ("verdicts/front-end-panic.wgsl", "crash in naga: panicked at naga-"),
    ] {
        let file = ours(&format!("tests/cases/{name}"));
        let ran = sandbox.run("run {} -t naga+interp", &[&file]).ends_with(1);
        assert!(ran.stdout.contains(&format!(" on naga+interp: {expected}")), "{ran:?}");
        sandbox.run("run {} -t interp", &[&file]).ends_with(0);
    }
}

#[test]
fn wgsl_over_a_limit_is_refused() {
    let (sandbox, file) = (Sandbox::new(), ours("tests/cases/limits/doubling-constants.wgsl"));
    let ran = sandbox.run("check {}", &[&file]).ends_with(2);
    assert!(ran.stdout.contains("scalars in a constant is over the limit of 65536"), "{ran:?}");
}

#[test]
fn glslangs_invalid_output_is_a_finding_and_the_users_own_is_an_error() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let source =
        std::fs::read_to_string(ours("tests/cases/verdicts/front-end-invalid.comp")).unwrap();
    sandbox.write("a.comp", &source);
    sandbox.run("convert a.comp -o a.spv", &[]).ends_with(0);
    let own = sandbox.run("run a.spv -t interp", &[]);
    if own.status == 0 {
        return eprintln!("skipped: this glslang no longer has the fault");
    }
    assert!(own.ends_with(2).stderr.contains("a.spv: it is not valid"));
    let pipeline = "BUFFER b DATA_TYPE uint32 DATA 0 END\nPIPELINE compute p\nATTACH s
        BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\nRUN p 1 1 1\n";
    let shader = format!("SHADER compute s GLSL TARGET_ENV spv1.3\n{source}END\n");
    sandbox.write("a.amber", format!("#!amber\n{shader}{pipeline}"));
    for file in ["a.comp", "a.amber"] {
        let found = finding(sandbox.run("run {} -t interp --json", &[&file]));
        assert!(found.starts_with("invalid-output in glslang: "), "{found}");
    }
}

#[cfg(unix)]
#[test]
fn each_misbehaviour_of_a_configured_front_end_has_its_verdict() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fx", "#error my assertion failed");
    let run = |script: &str, key: &str, options: &str| {
        let command = format!("command = ['sh', '-c', '{script}', '{{in}}', '{{out}}']");
        sandbox.write("isoshade.toml", format!("[[front_ends]]\nfiles = '*.fx'\n{command}\n{key}"));
        sandbox.run(&format!("run a.fx -t interp --json{options}"), &[])
    };
    let orphan = r#"(setsid tail /dev/zero &); sleep 999"#;
    for (script, key, options, expected) in [
        ("sleep 999", "", " --timeout 50ms", "hang in sh: it did not end within 50ms"),
        (
            "sleep 999",
            "timeout = '60ms'",
            " --timeout 1h",
            "hang in sh: it did not end within 60ms",
        ),
        (orphan, "", " --memory 50", "crash in sh: it took more than 50 MiB of memory"),
        ("kill -SEGV $$", "", "", "crash in sh: SIGSEGV"),
        ("echo internal compiler error; false", "", "", "crash in sh: internal compiler error"),
        ("true", "", "", "invalid-output in sh: it succeeded, but wrote no output"),
        (r#"cp "$0" "$1""#, "", "", "invalid-output in sh: this is not SPIR-V"),
        (r#"truncate -s 1G "$1""#, "", "", "invalid-output in sh: its output: it is larger than"),
    ] {
        if cfg!(target_os = "linux") || !script.contains("setsid") && !script.contains("truncate") {
            let found = finding(run(script, key, options));
            assert!(found.starts_with(expected), "{script}: {found}");
        }
    }
    for refusal in [r#"cat "$0"; false"#, "echo error: static assertion failed; false"] {
        let ran = run(refusal, "", "").ends_with(2);
        assert!(ran.stderr.contains("its front end refuses it"), "{ran:?}");
    }
}

#[test]
fn a_front_end_that_cannot_run_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fx", "text");
    for (command, status, message) in [
        ("no-such-compiler {in} {out}", 3, "cannot run no-such-compiler"),
        ("cp {in}", 2, "the front end for `*.fx`: its command has no {out}"),
    ] {
        let config = format!("[[front_ends]]\nfiles = '*.fx'\ncommand = '{command}'");
        sandbox.write("isoshade.toml", config);
        let ran = sandbox.run("run a.fx -t interp", &[]).ends_with(status);
        assert!(ran.stderr.contains(message), "{ran:?}");
    }
}

#[test]
fn a_file_that_a_script_names_may_have_a_byte_order_mark() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let text = format!("\u{feff}{}", COMPUTE.replace('\n', "\r\n"));
    sandbox.write("s.comp", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let script =
        "SHADER compute s GLSL FILE s.comp\nPIPELINE compute p\nATTACH s\nEND\nRUN p 1 1 1";
    sandbox.write("a.amber", script);
    sandbox.run("run a.amber s.comp -t interp", &[]).ends_with(0);
}

#[test]
fn glsl_is_not_cut_off_at_a_nul() {
    let sandbox = Sandbox::new();
    sandbox.write("a.comp", format!("{COMPUTE}\0 the rest"));
    let ran = sandbox.run("run a.comp -t interp", &[]).ends_with(2);
    assert!(ran.stderr.contains("a.comp:3:1: this is a NUL character"), "{ran:?}");
}

#[test]
fn a_campaign_notices_a_change_to_what_a_shader_includes() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("isoshade.toml", "[[front_ends]]\nfiles = '*.frag'\nincludes = ['common']");
    let main = "out vec4 c; void main() { c = vec4(RED); }";
    sandbox.write("a.frag", format!("#version 330\n#include \"outer.h\"\n{main}"));
    sandbox.write("common/outer.h", "#include \"inner.h\"\n");
    let fuzz = |red: &str| {
        sandbox.write("common/inner.h", format!("#define RED {red}\n"));
        sandbox.run("fuzz a.frag -t interp --tests 1 --transformations 3", &[])
    };
    (0..2).for_each(|_| _ = fuzz("0").ends_with(0));
    assert!(fuzz("1").ends_with(2).stderr.contains("a.frag has changed"));
}

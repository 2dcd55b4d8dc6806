//! `triage`, and the known bugs that it writes.

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, faulty_compiler, has_tools, ours};
use isoshade_testing as testing;

fn crash(place: &str, message: &str) -> String {
    format!("{place} internal compiler error: $B1: {{\n}}\n{message}\n********\n")
}

/// The chosen keys of each line.
fn keys(ran: Ran, keys: &[&str]) -> Vec<Value> {
    ran.lines().iter().map(|line| keys.iter().map(|key| line[key].clone()).collect()).collect()
}

fn shader() -> Vec<u8> {
    std::fs::read(ours("tests/data/corner.wgsl")).unwrap()
}

#[test]
fn the_sample_and_its_pasted_form_share_a_bucket() {
    let Some(samples) = testing::shared("samples") else { return };
    let [log, pasted] = ["tint-ice.log", "pasted/tint-ice.txt"].map(|name| samples.join(name));
    let bucket = Sandbox::new().run("triage --json {} {}", &[&log, &pasted]).ends_with(0).json();
    let signature = "crash: msl/writer/printer/printer.cc:N: unhandled variable address space";
    assert_eq!([&bucket["signature"], &bucket["count"]], [&json!(signature), &json!(2)]);
}

#[test]
#[cfg(unix)]
fn logs_are_bucketed_paired_and_listed_apart() {
    let sandbox = Sandbox::new();
    let skipped = format!("SKIP: FAILED\n{}", crash("/b/p.cc:9", "no such space"));
    sandbox.write("in/a.log", crash("a/p.cc:1", "no such space"));
    sandbox.write("in/b.wgsl.expected.spvasm", skipped);
    sandbox.write("in/c/log.txt", crash("p.cc:3", "no such space"));
    sandbox.write("in/logs/d.txt", "Segmentation fault");
    for name in ["a.wgsl", "b.wgsl", "c/test.wgsl", "shaders/d.wgsl"] {
        sandbox.write(&format!("in/{name}"), shader());
    }
    sandbox.write("in/empty.log", "");
    sandbox.write("in/notes.txt", "a few words");
    sandbox.write("in/image.png", b"\x89PNG\r\n\x1a\n\0\0");

    // No target is started, since a log speaks for each shader.
    let ran = sandbox.run("triage in in/a.log --json --all --target no-such", &[]).ends_with(0);
    let files = ["in/a.log", "in/b.wgsl.expected.spvasm", "in/c/log.txt"];
    let shaders =
        json!({ files[0]: "in/a.wgsl", files[1]: "in/b.wgsl", files[2]: "in/c/test.wgsl" });
    assert_eq!(
        keys(ran, &["signature", "apart", "count", "files", "shaders", "weak"]),
        [
            json!(["crash: p.cc:N: no such space", null, 3, files, shaders, false]),
            json!(["crash: SIGSEGV", null, 1, ["in/logs/d.txt"], {"in/logs/d.txt": "in/shaders/d.wgsl"}, true]),
            json!([null, "passing", 1, ["in/empty.log"], null, null]),
            json!([null, "unrecognised", 1, ["in/notes.txt"], null, null]),
        ]
    );
    assert_eq!(sandbox.run("triage in --json", &[]).lines().len(), 2);
    let ran = sandbox.run("triage in/a.log in/notes.txt gone.log", &[]).ends_with(2);
    assert!(ran.stderr.contains("gone.log: cannot read it"), "{ran:?}");
    assert_eq!(
        ran.stdout,
        "crash: p.cc:N: no such space (1 found)\n  in/a.log (of in/a.wgsl)\n\n\
         unrecognised (1)\n  in/notes.txt\n\n"
    );
}

#[test]
fn a_shader_a_log_and_a_campaign_of_one_bug_share_a_bucket() {
    let sandbox = Sandbox::new();
    let code = "@group(0) @binding(0) var<storage, read_write> b: array<u32, 2>;
        @compute @workgroup_size(1) fn main() { b[1] = 7; }";
    sandbox.write("a.wgsl", code);
    sandbox.run("convert a.wgsl -o a.spvasm", &[]).ends_with(0);
    sandbox.write("a.spvasm", sandbox.text("a.spvasm").replace("OpAccess", "OpInBoundsAccess"));
    let compiler = faulty_compiler("abort-on-in-bounds");
    sandbox
        .run("fuzz a.spvasm --no-others --tests 2 --out out --compiler {}", &[&compiler])
        .ends_with(1);
    sandbox.write("other.log", "cc: /b/lower.cc:3: Assertion `chain %x is plain' failed.\nAborted");
    let ran = sandbox.run("triage a.spvasm other.log out --json --compiler {}", &[&compiler]);
    let bucket = ran.ends_with(0).json();
    assert_eq!([&bucket["blame"], &bucket["count"]], [&json!("cmd"), &json!(3)], "{bucket}");
    assert!(sandbox.path("out/reports").join(bucket["id"].as_str().unwrap()).is_dir());

    let ran = sandbox.run("triage a.wgsl --json --all --target interp", &[]).ends_with(0);
    assert_eq!(keys(ran, &["apart", "files"]), [json!(["passing", ["a.wgsl"]])]);
}

#[test]
fn wrong_outputs_are_told_apart_by_reduction() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    for (name, value) in [("a", "f32(!(p.x < 4))"), ("b", "p.y * f32(!(p.y < 2))"), ("c", "p.x")] {
        let head = "@fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f";
        sandbox.write(&format!("in/{name}.wgsl"), format!("{head} {{ return vec4f({value}); }}"));
    }
    let compiler = faulty_compiler("drop-not");
    let triage =
        |runs| sandbox.run("triage in --json --runs {} --compiler {}", &[&runs, &compiler]);
    let (reduced, unreduced) = (triage("1000").ends_with(0).json(), triage("0").json());
    assert!(reduced["signature"].as_str().unwrap().contains("LogicalNot"), "{reduced}");
    assert_eq!(json!([reduced["count"], reduced["weak"]]), json!([2, false]));
    assert_eq!(
        json!([unreduced["signature"], unreduced["weak"]]),
        json!(["mismatch in cmd", true])
    );
}

#[test]
fn accepting_makes_bugs_known_but_never_weak_ones() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", crash("p.cc:1", "no such space"));
    sandbox.write("b.log", "Segmentation fault");
    sandbox.write("c.log", "E17 in fold, at line 3");
    let ran =
        sandbox.run("triage a.log b.log --accept --link https://t.example/1", &[]).ends_with(0);
    assert!(ran.stderr.contains("hide other bugs: crash: SIGSEGV"), "{ran:?}");
    let mut config = sandbox.text("isoshade.toml");
    let entry = "signature = \"crash: p.cc:N: no such space\"\nlink = \"https://t.example/1\"";
    assert_eq!(config, format!("[[known]]\n{entry}\n"));

    config += "\n[[signatures.rules]] # mine\npattern = 'E\\d+ in \\w+'\nblame = 'cc'\n";
    sandbox.write("isoshade.toml", &config);
    sandbox.run("triage a.log b.log c.log --accept", &[]).ends_with(0);
    let added = "\n[[known]]\nsignature = \"crash in cc: E17 in fold\"\nlink = \"\"\n";
    assert_eq!(sandbox.text("isoshade.toml"), config + added);
    assert_eq!(
        keys(
            sandbox.run("triage a.log b.log c.log --json --blame x", &[]),
            &["signature", "known", "link"]
        ),
        [
            json!(["crash in cc: E17 in fold", true, null]),
            json!(["crash in x: SIGSEGV", false, null]),
            json!(["crash in x: p.cc:N: no such space", true, "https://t.example/1"]),
        ]
    );
}

#[test]
fn a_wrong_rule_or_known_bug_is_named_by_its_line() {
    let sandbox = Sandbox::new();
    for (config, message) in [
        ("[[known]]\nsignature = 'oops'", "line 2: a signature starts with its verdict"),
        ("[[signatures.rules]]\npattern = '('", "line 2: regex parse error"),
        ("[[signatures.noise]]\npatern = 'a'", "the nearest is `pattern`"),
    ] {
        sandbox.write("isoshade.toml", config);
        let ran = sandbox.run("triage -", &[]).ends_with(2);
        assert!(ran.stderr.contains(message), "{ran:?}");
    }
}

//! From a failure to its end: `reduce`, buckets, blame, known bugs, `--baseline` and `verify`.

use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use crate::harness::{Ran, Sandbox, faulty_compiler, has_tools, lavapipe, ours, swiftshader};
use isoshade_testing as testing;

/// The faulty compiler's `drop-not` gets this wrong.
const NEGATION: &str = "
    @group(0) @binding(0) var<storage, read_write> data: array<u32, 8>;
    @compute @workgroup_size(1) fn main() {
        for (var i = 0u; i < 4; i++) { data[i] = data[i] * 3 + i; }
        let is_small = data[0] < data[1];
        data[7] = u32(!is_small) + (data[5] ^ data[6]);
    }";

/// A sandbox with the report `r` on that fault, which is reduced once for all the tests.
fn reduced() -> Option<Sandbox> {
    static FILES: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
        let sandbox = Sandbox::new();
        sandbox.write("a.wgsl", NEGATION);
        let line = "reduce a.wgsl --out r --compiler {} --json";
        sandbox.run(line, &[&faulty_compiler("drop-not")]).ends_with(0);
        let entries = sandbox.path("r").read_dir().unwrap();
        let names = entries.map(|it| format!("r/{}", it.unwrap().file_name().display()));
        names.map(|name| (name.clone(), sandbox.read(name))).collect()
    });
    let sandbox = has_tools().then(Sandbox::new)?;
    sandbox.write("a.wgsl", NEGATION);
    FILES.iter().for_each(|(name, contents)| sandbox.write(name, contents));
    Some(sandbox)
}

#[test]
fn a_miscompilation_is_reduced_and_other_targets_are_asked() {
    let Some(sandbox) = reduced() else { return };
    let report = sandbox.report("r");
    assert!(
        report["signature"].as_str().unwrap().starts_with("mismatch in cmd: on OpLogicalNot"),
        "{report}"
    );
    assert!(report["instructions"]["minimal"].as_u64().unwrap() <= 40, "{report}");
    let others = report["others"].as_array().unwrap();
    assert!(
        others.iter().any(|it| it["target"] == "spirv-opt+interp" && it["verdict"] == "pass"),
        "{report}"
    );
    assert!(sandbox.text("r/README.md").contains("| `naga+interp` | pass |"));
    assert!(sandbox.text("r/written.wgsl").contains('!'));
    let expect = |faults| {
        sandbox.run("run r/test.amber --expect-only --compiler {}", &[&faulty_compiler(faults)])
    };
    expect("drop-not").ends_with(1);
    expect("").ends_with(0);

    // Another shader under the same name does not take the report's place.
    sandbox.write("a.wgsl", NEGATION.replace("* 3", "* 5"));
    sandbox
        .run("reduce a.wgsl --out r --compiler {}", &[&faulty_compiler("drop-not")])
        .ends_with(2);
}

#[test]
fn verify_tells_fixed_from_still_failing_and_from_another_failure() {
    let Some(sandbox) = reduced() else { return };
    for (faults, state, status, bisected, tag) in [
        ("drop-not", "still-failing", 1, 1, "<failure "),
        ("", "fixed", 0, 0, "></testcase>"),
        ("refuse", "failing-otherwise", 1, 125, "thanks"),
        ("admit", "untested", 3, 125, "<skipped "),
    ] {
        let run = |line| sandbox.run(line, &[&faulty_compiler(faults)]);
        let ran = run("verify r --json --junit out.xml --compiler {}").ends_with(status);
        assert_eq!(ran.json()["state"], state);
        assert!(sandbox.text("out.xml").contains(tag) && !sandbox.text("out.xml").contains("<b>"));
        run("verify r --bisect --compiler {}").ends_with(bisected);
    }
    sandbox.run("verify r --bisect --compiler {}", &[&"./not-built {in} {out}"]).ends_with(125);
    assert!(
        sandbox
            .run("verify a.wgsl", &[])
            .ends_with(2)
            .stderr
            .contains("report.json: cannot read it")
    );

    let known =
        format!("[[known]]\nsignature = {}\nlink = 'bugs/7'", sandbox.report("r")["signature"]);
    sandbox.write("isoshade.toml", known);
    let run = |line| sandbox.run(line, &[&faulty_compiler("drop-not")]);
    assert!(run("verify . --compiler {}").ends_with(0).stdout.contains("known (bugs/7)"));
    run("verify r --bisect --compiler {}").ends_with(1);
    sandbox.run("verify r --bisect --config gone.toml", &[]).ends_with(125);
}

#[test]
fn reduce_refuses_what_does_not_fail_and_a_folder_that_is_in_use() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/a.wgsl", NEGATION);
    let refusal =
        |line: &str| sandbox.run(line, &[&faulty_compiler("drop-not")]).ends_with(2).stderr;
    assert!(refusal("reduce mine/a.wgsl --out r").contains("give one --target, or --interesting"));
    assert!(refusal("reduce mine/a.wgsl --out r -t interp").contains("passes on interp"));
    assert!(
        refusal("reduce mine/a.wgsl --out mine --compiler {}").contains("mine holds other files")
    );
    let broken =
        sandbox.run("reduce mine/a.wgsl --out r --compiler {}", &[&faulty_compiler("refuse")]);
    assert!(broken.ends_with(3).stderr.contains("fails even the plainest shaders"));
    assert!(!sandbox.path("r").exists());
}

#[cfg(unix)]
#[test]
fn a_reduction_that_is_killed_keeps_its_best_and_resumes() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.run("convert {} -o a.spvasm", &[&ours("tests/data/stripes.frag")]).ends_with(0);
    // While the file `stall` is there, it stalls once something has been cut.
    sandbox.write("test.sh", r#"while [ -e stall -a -e r/minimal.spvasm ] && [ $(wc -l <r/minimal.spvasm) -lt $(wc -l <a.spvasm) ]
           do touch stalled; sleep 1; done
           grep -q OpSDiv "$1""#);
    sandbox.write("stall", "");
    let command = || {
        sandbox.command(
            "reduce a.spvasm --out r --timeout 1h --json --interesting {}",
            &[&"sh test.sh"],
        )
    };
    let mut child = command().stdout(Stdio::null()).spawn().unwrap();
    while !sandbox.path("stalled").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    std::fs::remove_file(sandbox.path("stall")).unwrap();
    let length = |name| sandbox.text(name).lines().filter(|it| !it.starts_with(';')).count();
    let kept = length("r/minimal.spvasm");
    assert!(kept < length("a.spvasm") && sandbox.text("r/minimal.spvasm").contains("OpSDiv"));

    let resumed = Ran::of(&mut command()).ends_with(0);
    assert!(resumed.stderr.contains(&format!("resuming from {kept} instructions")), "{resumed:?}");
    assert_eq!(resumed.json()["instructions"]["minimal"], length("r/minimal.spvasm"));
    assert!(
        length("r/minimal.spvasm") <= 16 && sandbox.text("r/minimal.spvasm").contains("OpSDiv")
    );
    let dull =
        sandbox.run("reduce a.spvasm --out s --interesting {}", &[&"grep -q OpFMul"]).ends_with(2);
    assert!(dull.stderr.contains("a.spvasm, as a .spvasm file, is not interesting: exit status 1"));
}

#[test]
fn spirv_opt_is_blamed_down_to_its_pass() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let folder = ours("reports/mismatch-spirv-opt-b2a2187d4a");
    sandbox
        .run(
            "reduce {} -t spirv-opt+naga+interp --out r --no-others",
            &[&folder.join("test.amber")],
        )
        .ends_with(0);
    let report = sandbox.report("r");
    let [pass] = &report["passes"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(report["blame"], "spirv-opt");
    let target = format!("spirv-opt:{}+interp", pass.as_str().unwrap());
    assert_eq!(sandbox.run("verify r --json -t {}", &[&target]).json()["state"], "still-failing");
}

#[test]
fn the_sample_pair_is_reduced_to_what_old_lavapipe_gets_wrong() {
    let (Some(pair), Some((_, version)), Some(sound)) =
        (testing::shared("samples/equivalent-pair.amber"), lavapipe(), swiftshader())
    else {
        return;
    };
    // Each run draws 256 × 256 pixels, so this takes a minute.
    if !version.starts_with("22.") || !has_tools() || testing::rounds(true, false) {
        return;
    }
    let sandbox = Sandbox::new();
    let ran = sandbox
        .run("reduce {} -t vulkan:lavapipe --out r --no-others --json", &[&pair])
        .ends_with(0);
    assert!(ran.json()["instructions"]["minimal"].as_u64().unwrap() <= 100, "{ran:?}");
    sandbox.run("run r/test.amber --expect-only -t vulkan:lavapipe", &[]).ends_with(1);
    sandbox.run("run r/test.amber -t interp -t {}", &[&format!("vulkan:{sound}")]).ends_with(0);
}

#[test]
fn a_reduction_does_not_slip_to_a_bug_that_its_own_cuts_set_off() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.wgsl", NEGATION);
    let compiler = faulty_compiler("drop-not constant-select");
    let ran = sandbox.run("reduce a.wgsl --out r --no-others --json --compiler {}", &[&compiler]);
    assert_eq!(ran.ends_with(0).json()["signature"], "mismatch in cmd: on OpLogicalNot");
}

/// Fuzzes the faulty compiler on one small shader.
fn fuzz(sandbox: &Sandbox, faults: &str, options: &str) -> Ran {
    let line = format!(
        "fuzz {{}} --compiler {{}} --seed 1 --tests 20 --transformations 3 --only access-chain,copy-value \
         --no-others --json {options}"
    );
    sandbox.run(&line, &[&ours("tests/data/stripes.frag"), &faulty_compiler(faults)])
}

#[test]
fn only_what_is_new_fails_a_campaign() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let old = format!("[steps.old]\ncommand = {:?}\n", faulty_compiler("abort-on-in-bounds"));
    sandbox.write("isoshade.toml", &old);
    let same = fuzz(&sandbox, "abort-on-in-bounds", "--baseline old+interp --out same")
        .ends_with(0)
        .json();
    assert!(same["findings"] == 0 && same["on_baseline"].as_u64().unwrap() > 0, "{same}");

    let worse = || fuzz(&sandbox, "die-in-two-places", "--baseline old+interp --out worse");
    let summary = worse().ends_with(1).json();
    let [folder] = &summary["report_folders"].as_array().unwrap()[..] else { panic!("{summary}") };
    let report = sandbox.report(folder.as_str().unwrap());
    assert_eq!(
        (&report["transformations"][0], &report["baseline"]["target"]),
        (&"copy-value".into(), &"old+interp".into())
    );

    sandbox
        .write("isoshade.toml", format!("{old}[[known]]\nsignature = {}\n", report["signature"]));
    assert_eq!(worse().ends_with(0).json()["known"], 1);
}

#[test]
fn crashes_without_a_message_are_told_apart_by_their_frames() {
    if !has_tools() || testing::program("gdb").is_none() {
        return;
    }
    let sandbox = Sandbox::new();
    let summary = fuzz(&sandbox, "die-in-two-places", "--out o").ends_with(1).json();
    let folders = summary["report_folders"].as_array().unwrap().iter();
    let signatures: Vec<_> =
        folders.map(|it| sandbox.report(it.as_str().unwrap())["signature"].to_string()).collect();
    assert!(
        matches!(&signatures[..], [a, b] if a.contains("lower_chain") && b.contains("propagate_copy")),
        "{signatures:?}"
    );
}

#[test]
fn a_failure_that_never_recurs_is_kept_apart() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let summary = fuzz(&sandbox, "only-fifth=runs", "--out o --jobs 1").ends_with(0).json();
    assert_eq!((&summary["findings"], &summary["unconfirmed"]), (&0.into(), &1.into()));
    let folder = sandbox.path("o/unconfirmed").read_dir().unwrap().next().unwrap().unwrap().path();
    assert_eq!(sandbox.report(&folder)["rate"], serde_json::json!({ "failed": 0, "runs": 3 }));
    assert!(sandbox.text(folder.join("README.md")).contains("is not confirmed"));
}

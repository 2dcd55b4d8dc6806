//! A campaign's pages, on disk and in a browser.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, faulty_compiler, has_tools, ours};
use isoshade_testing as testing;

/// It would run, or fetch something, wherever it was not kept as text.
const HOSTILE: &str =
    r#""'></title></code><script>hacked=1</script><img src=../../x onerror=hacked=1>&lt;{{ 7 }}"#;

fn fuzz(sandbox: &Sandbox, tests: &str) -> Ran {
    let line = "fuzz {} --target interp --tests {} --transformations 5 --out out";
    sandbox.run(line, &[&ours("tests/data/corner.wgsl"), &tests]).ends_with(0)
}

fn add_report(sandbox: &Sandbox, folder: &str, keys: &Value) {
    let verdict = keys["signature"].as_str().unwrap().split(' ').next();
    let mut report = json!({ "failure": verdict, "detail": "", "target": "", "reference": "", "cut_short": false, "duplicates": 0 });
    keys.as_object().unwrap().iter().for_each(|(key, value)| report[key] = value.clone());
    sandbox.write(&format!("out/{folder}/report.json"), report.to_string());
}

#[test]
fn a_campaign_writes_its_pages_and_counts_across_runs() {
    let sandbox = Sandbox::new();
    assert!(fuzz(&sandbox, "3").stderr.contains("index.html"));
    assert!(sandbox.text("out/index.html").contains("Tests: from 0 to 3 in"));
    fuzz(&sandbox, "6");
    assert!(sandbox.text("out/index.html").contains("Tests: from 0 to 6 in"));
}

#[test]
fn what_the_last_run_has_found_comes_first() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let line = "fuzz {} --compiler {} --only {} --tests 12 --seed 1 --accept-changes --no-others --out out";
    for kind in ["invert-comparison", "access-chain"] {
        let compiler = faulty_compiler("drop-not abort-on-in-bounds");
        sandbox.run(line, &[&ours("tests/data/stripes.frag"), &compiler, &kind]).ends_with(1);
    }
    let index = sandbox.text("out/index.html");
    assert!(index.contains("2 buckets: 1 new, 1 from earlier runs."), "{index}");
    assert!(index.find("cmd: crash").unwrap() < index.find("cmd: wrong result").unwrap());
}

#[test]
fn pages_follow_the_reports_and_spare_the_users_files() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("report out", &[]).ends_with(2).stderr.contains("out: it is no campaign"));
    add_report(&sandbox, "reports/a", &json!({ "signature": "hang in x" }));
    add_report(&sandbox, "reports/b", &json!({ "signature": "hang in y", "others": 3 }));
    sandbox.write("out/reports/a/variant.spv", "damaged");
    sandbox.write("out/pages/mine.html", "mine");
    sandbox.run("report out", &[]).ends_with(0);
    assert!(sandbox.text("out/pages/a.html").contains("hang in x"));
    assert!(sandbox.text("out/index.html").contains("<li><code>b</code>"));

    std::fs::remove_dir_all(sandbox.path("out/reports/a")).unwrap();
    sandbox.run("report out", &[]).ends_with(0);
    assert!(!sandbox.path("out/pages/a.html").exists());
    sandbox.write("out/index.html", "mine");
    sandbox.run("report out", &[]).ends_with(3);
    assert_eq!(sandbox.text("out/index.html") + &sandbox.text("out/pages/mine.html"), "minemine");
}

/// `tests/browser/site.mjs` knows what this campaign holds.
#[test]
fn the_pages_work_in_a_browser() {
    let browsers = ["chromium", "chromium-browser", "google-chrome"];
    let Some(browser) = browsers.into_iter().find_map(|name| which::which(name).ok()) else {
        return testing::skip_without("chromium");
    };
    let Some(node) = testing::program("node") else { return };
    if !ours("node_modules/puppeteer-core").exists() {
        return testing::skip_without("puppeteer-core");
    }
    let (sandbox, shader) = (Sandbox::new(), ours("tests/data/corner.wgsl"));
    fuzz(&sandbox, "3");
    // This one stays without a bucket.
    let line = "fuzz {} missing.wgsl --target interp --tests 2 --seed 77 --only dead-block --language spv --out empty";
    sandbox.write("missing.wgsl", "fn `");
    sandbox.run(line, &[&shader]).ends_with(0);

    let odd = "reports/a #%20&'é";
    let hostile = json!({
        "signature": format!("mismatch in {HOSTILE}: {HOSTILE}"),
        "duplicates": 8,
        "instructions": { "reference": 90, "variant": 95, "minimal": 30 },
        "detail": HOSTILE,
        "target": HOSTILE,
        "passes": [HOSTILE],
        "commands": [HOSTILE],
        "explanation": HOSTILE,
        "written": true,
        "wrong_values": [{ "offset": 4, "expected": "6", "actual": "8" }],
        "rate": { "failed": 2, "runs": 5 },
        "baseline": null,
        "versions": { HOSTILE: HOSTILE },
        "others": [{ "target": HOSTILE, "version": null, "verdict": HOSTILE, "detail": HOSTILE }],
    });
    add_report(&sandbox, odd, &hostile);
    let file = |name: &str| format!("out/{odd}/{name}");
    sandbox.run("convert {} -o {}", &[&shader, &file("reference.spv")]).ends_with(0);
    sandbox.run("mutate {} --count 1 --transformations 5 --out made", &[&shader]).ends_with(0);
    sandbox.run("run {} --target interp --out made", &[&shader]).ends_with(0);
    let outputs = sandbox.path("made/0").read_dir().unwrap().map(|it| it.unwrap().path());
    let image =
        outputs.into_iter().find(|it| it.extension().is_some_and(|it| it == "png")).unwrap();
    for name in ["expected.png", "actual.png", "diff.png"] {
        sandbox.write(&file(name), sandbox.read(&image));
    }
    sandbox.write(&file("variant.spv"), sandbox.read("made/0.spv"));
    sandbox.write(&file("minimal.wgsl"), HOSTILE);
    sandbox.write(&file("log.txt"), HOSTILE);

    for (folder, signature, duplicates, size) in [
        ("reports/b", "crash in naga: bad phi", 99, 200),
        ("reports/c", "crash in spirv-opt: SIGSEGV", 9, 1000),
        ("reports/d", "rejected in naga: no `loops`", 0, 40),
        ("unconfirmed/e", "crash in naga: only once", 0, 50),
    ] {
        let sizes = json!({ "variant": size });
        let report =
            json!({ "signature": signature, "duplicates": duplicates, "instructions": sizes });
        add_report(&sandbox, folder, &report);
    }
    sandbox.write("out/reports/torn/report.json", "{");
    let known = r#"known = [
        { signature = "crash in naga: bad phi", link = "https://tracker.example/1" },
        { signature = "rejected in naga: no `loops`", link = "javascript:hacked=1" },
    ]"#;
    sandbox.write("isoshade.toml", known);
    sandbox.run("report out", &[]).ends_with(0);

    let mut test = Command::new(node);
    test.arg(ours("tests/browser/site.mjs")).arg(browser).arg(sandbox.path("out")).arg(HOSTILE);
    Ran::of(&mut test).ends_with(0);
}

//! The user's own compilers and drivers, as docs/configuration.md shows them.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::harness::{
    Ran, Sandbox, faulty_compiler, has_tools, is_available, ours, text_compiler, verdict_and_blame,
};

/// A sandbox whose isoshade.toml is the example under `heading` in the manual.
fn example(heading: &str) -> Sandbox {
    let sandbox = Sandbox::equipped();
    sandbox.use_example("configuration.md", heading);
    sandbox
}

fn put(sandbox: &Sandbox, program: &Path, at: &str) {
    let at = sandbox.path(at).with_extension(std::env::consts::EXE_EXTENSION);
    std::fs::create_dir_all(at.parent().unwrap()).unwrap();
    // A copy would be open for writing in any process that another test starts meanwhile.
    #[cfg(unix)]
    std::os::unix::fs::symlink(program, at).unwrap();
    #[cfg(not(unix))]
    std::fs::copy(program, at).unwrap();
}

/// The folder of each report of the campaign in `o`, with its report.json.
fn reports(sandbox: &Sandbox) -> Vec<(PathBuf, Value)> {
    let folders = sandbox.path("o/reports").read_dir().unwrap().map(|it| it.unwrap().path());
    folders.map(|folder| (folder.clone(), sandbox.report(folder))).collect()
}

/// The verdict with its blame, and the detail, when `shader` meets the step `it`, which has these `keys`.
fn verdict(shader: &str, keys: &str, fault: &str, target: &str) -> (String, String) {
    let sandbox = Sandbox::new();
    let command = [text_compiler().to_str().unwrap(), "{in}", "{out}"];
    let step = format!("[steps.it]\ncommand = {command:?}\nenv.TEXT_COMPILER = {fault:?}\n{keys}");
    sandbox.write("isoshade.toml", step.replace("TEXT_PROGRAM", &format!("{:?}", command[0])));
    let line = sandbox
        .run("run {} --language spv --json --runs 0 --target {}", &[&ours(shader), &target])
        .json();
    (verdict_and_blame(&line), line["detail"].as_str().unwrap().to_owned())
}

#[test]
fn a_crash_from_wgsl_to_msl_ends_as_a_small_wgsl_file() {
    if !has_tools() {
        return;
    }
    let sandbox = example("A compiler that reads or writes text");
    put(&sandbox, text_compiler(), "out/Debug/tint");
    sandbox.write("REVISION", "0.0.1-test");
    let line = "fuzz {} -t tint-msl --out o --seed 1 --tests 10 --transformations 30 --only bit-field,copy-value,dead-block --no-others --json";
    let mut command = sandbox.command(line, &[&ours("corpus/murmur_hash.wgsl")]);
    let fault = "crash-on=insertBits(";
    Ran::of(command.env("TEXT_COMPILER", fault)).ends_with(1);
    let [(folder, report)] = &reports(&sandbox)[..] else { panic!("one report was expected") };
    assert_eq!((&report["verdict"], &report["blame"]), (&"crash".into(), &"tint".into()));
    assert!(report["versions"]["tint"].as_str().unwrap().starts_with("0.0.1-test"), "{report}");
    let wgsl = sandbox.text(folder.join("input.wgsl"));
    assert!(wgsl.contains("insertBits(") && wgsl.lines().count() < 25, "{wgsl}");

    // The README's command sets it off from that file, without isoshade.
    let readme = sandbox.text(folder.join("README.md"));
    let line = readme.lines().find(|line| line.contains(" input.wgsl -o ")).unwrap();
    let words = shell_words::split(line).unwrap();
    let mut command = Command::new(&words[0]);
    let ran = Ran::of(command.args(&words[1..]).current_dir(folder).env("TEXT_COMPILER", fault));
    assert!(ran.stderr.contains("internal compiler error"), "{ran:?}");
}

#[test]
fn each_failure_on_the_way_through_text_blames_the_right_part() {
    if !is_available("spirv-cross+interp") {
        return;
    }
    const CORNER: &str = "tests/data/corner.wgsl";
    const WGSL: &str = "input = 'wgsl'\noutput = 'wgsl'";
    const GLSL: &str = "input = 'glsl'\noutput = 'glsl'";
    const MSL: &str = "input = 'wgsl'\noutput = 'msl'\n";
    let with = |keys: &str| format!("{MSL}{keys}");
    let validated = with("validate = [TEXT_PROGRAM, '{in}', '{in}.missing/out']");
    for (shader, keys, fault, target, expected) in [
        (CORNER, WGSL, "", "it+interp", ("pass", "")),
        (CORNER, GLSL, "", "naga:wgsl+it+spirv-opt+interp", ("pass", "")),
        (CORNER, "input = 'hlsl'\noutput = 'opaque'", "", "it+none", ("pass", "")),
        (CORNER, WGSL, "replace=1f with 0f", "it+interp", ("mismatch in it", "")),
        (CORNER, GLSL, "replace=1.0 with 0.0", "it+interp", ("mismatch in it", "")),
        // What a bridge is known to lack blames nobody.
        (
            "tests/data/combined.frag",
            MSL,
            "crash-on=",
            "it+none",
            ("unsupported", "naga does not take combined"),
        ),
        (CORNER, WGSL, "replace=fn with fun", "it+interp", ("invalid-output in it", "found `fun`")),
        (CORNER, GLSL, "replace=void with vide", "it+interp", ("invalid-output in it", "")),
        (CORNER, MSL, "say=error: no", "it+none", ("rejected in naga+it", "error: no")),
        // The user's patterns and validator say more.
        (
            CORNER,
            &with("rejected = '^error'"),
            "say=error: no",
            "it+none",
            ("rejected in it", "error: no"),
        ),
        (
            CORNER,
            &with("crash = 'oops'"),
            "say=oops, sorry",
            "it+none",
            ("crash in it", "oops, sorry"),
        ),
        (
            CORNER,
            "unsupported = 'later'",
            "say=maybe later",
            "it+none",
            ("unsupported", "maybe later"),
        ),
        (CORNER, &with("timeout = '300ms'"), "hang", "it+none", ("hang in it", "within 300ms")),
        (CORNER, &validated, "", "it+none", ("crash in it's validator", "panicked")),
        #[cfg(unix)]
        (
            CORNER,
            &with("validate = 'grep -q kernel {in}'"),
            "",
            "it+none",
            ("invalid-output in it", ""),
        ),
        #[cfg(unix)]
        (CORNER, &with("validate = 'grep -q metal_stdlib {in}'"), "", "it+none", ("pass", "")),
    ] {
        let found = verdict(shader, keys, fault, target);
        assert!(found.0 == expected.0 && found.1.contains(expected.1), "{keys} {fault}: {found:?}");
    }
}

#[test]
fn a_bridge_that_miscompiles_is_blamed_and_not_the_step() {
    // naga writes `OpKill` as WGSL's `discard`, which does not leave this shader's loop.
    let keys = "input = 'wgsl'\noutput = 'wgsl'";
    assert_eq!(
        verdict("tests/cases/verdicts/discard-leaves-loop.frag", keys, "", "it+interp").0,
        "mismatch in naga"
    );
}

#[test]
fn an_output_that_a_bridge_leaves_open_is_not_held_against_what_follows() {
    if !is_available("dawn") {
        return;
    }
    // naga computes this remainder in floats, which do not hold the dividend.
    let shader = ours("tests/data/large_remainder.amber");
    let line =
        Sandbox::equipped().run("run {} --language spv -t dawn --json --runs 0", &[&shader]).json();
    assert_eq!(verdict_and_blame(&line), "mismatch in naga", "{line}");
}

#[test]
fn a_checkout_of_naga_takes_the_place_of_the_built_in_one() {
    let (sandbox, shader) = (example("A checkout of naga"), ours("tests/data/corner.wgsl"));
    put(&sandbox, text_compiler(), "wgpu/target/debug/naga");
    // From a folder below, the configuration is found and its paths hold.
    let mut command = sandbox.command("run {} -t naga:msl+none --json", &[&shader]);
    let line =
        Ran::of(command.current_dir(sandbox.path("wgpu")).env("TEXT_COMPILER", "say=error: mine"))
            .json();
    assert_eq!((&line["verdict"], &line["detail"]), (&"rejected".into(), &"error: mine".into()));
    let listed = sandbox.run("targets --json", &[]).lines();
    let naga = listed.iter().find(|line| line["name"] == "naga").unwrap();
    assert!(naga["detail"].as_str().unwrap().starts_with("naga 0.0.1-test"), "{naga}");
}

#[test]
fn nagas_own_program_takes_the_options_that_it_is_given() {
    // Building it takes minutes, so only scripts/soak does.
    let naga =
        isoshade_testing::rounds(false, has_tools()).then(|| isoshade_testing::program("naga"));
    let Some(naga) = naga.flatten() else { return };
    let sandbox = example("A checkout of naga");
    put(&sandbox, &naga, "wgpu/target/debug/naga");
    let line = "run {} {} --json -t naga+interp -t naga:wgsl+interp -t naga:glsl+interp -t naga:hlsl+none -t naga:msl+none";
    let lines = sandbox
        .run(line, &[&ours("corpus/texture_blur.wgsl"), &ours("corpus/vertex_skinning.wgsl")])
        .ends_with(0)
        .lines();
    lines.iter().for_each(|line| assert_eq!(line["verdict"], "pass", "{line}"));
}

/// Puts at `at` a manifest for the same library as the one at `manifest`.
fn put_driver(sandbox: &Sandbox, manifest: &Path, at: &str) {
    let mut json: Value = serde_json::from_slice(&std::fs::read(manifest).unwrap()).unwrap();
    let library = manifest.with_file_name(json["ICD"]["library_path"].as_str().unwrap());
    if library.exists() {
        json["ICD"]["library_path"] = library.to_str().into();
    }
    sandbox.write(at, json.to_string());
}

#[cfg(target_os = "linux")]
#[test]
fn one_campaign_has_three_drivers_and_each_report_names_its_own() {
    let all = ["vulkan:lavapipe", "vulkan:lavapipe-current", "vulkan:swiftshader"];
    if !all.into_iter().all(is_available) {
        return;
    }
    let sandbox = example("Two versions of one driver");
    let manifest = format!("share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH);
    let system = [Path::new("/usr").join(&manifest), "/usr/share/vulkan/icd.d/lvp_icd.json".into()];
    put_driver(&sandbox, system.iter().find(|it| it.exists()).unwrap(), "mesa-old/lvp_icd.json");
    put_driver(&sandbox, &ours(".drivers/lavapipe").join(manifest), "mesa-new/lvp_icd.json");

    // No bug of a driver is there to stay, so each also has a step in front that is sure to fail.
    let command = faulty_compiler("abort-on-in-bounds");
    let steps = ["a", "b", "c"].map(|name| format!("[steps.{name}]\ncommand = {command:?}\n"));
    sandbox.write("isoshade.toml", sandbox.text("isoshade.toml") + &steps.concat());
    let line = "fuzz {} --out o --seed 1 --tests 3 --transformations 20 --only access-chain --no-others --no-adapt --json \
        -t vulkan:old -t vulkan:new -t vulkan:swiftshader -t a+vulkan:old -t b+vulkan:new -t c+vulkan:swiftshader";
    let summary = sandbox.run(line, &[&ours("tests/data/stripes.frag")]).ends_with(1).json();
    for target in ["vulkan:old", "vulkan:new", "vulkan:swiftshader"] {
        assert_eq!(summary["verdicts"][target]["pass"], 3, "{summary}");
    }

    let reports = reports(&sandbox);
    let (_, old) = crate::harness::lavapipe().unwrap();
    for (driver, version, is_robust, width) in [
        ("vulkan:old", &*format!("Mesa {old}"), "true", Value::Null),
        ("vulkan:new", "Mesa 2", "false", "128".into()),
        ("vulkan:swiftshader", "SwiftShader", "true", Value::Null),
    ] {
        let is_its = |it: &Value| it["target"].as_str().unwrap().ends_with(driver);
        let (folder, report) = reports.iter().find(|(_, it)| is_its(it)).unwrap();
        let stated = report["versions"][driver].as_str().unwrap();
        assert!(
            stated.contains(version) && stated.contains(&old) == (driver == "vulkan:old"),
            "{stated}"
        );
        assert_eq!(report["settings"]["robust_access"], is_robust);
        assert_eq!(report["environment"]["LP_NATIVE_VECTOR_WIDTH"], width);
        let readme = sandbox.text(folder.join("README.md"));
        assert!(readme.contains(stated) && readme.contains("robust_access"), "{readme}");
    }
}

#[test]
fn a_build_of_dawn_is_loaded_from_its_file() {
    if !cfg!(all(target_os = "linux", target_arch = "x86_64")) || !is_available("dawn") {
        return;
    }
    let sandbox = example("A build of Dawn");
    let built = ours(".drivers/dawn/node_modules/webgpu/dist/linux-x64/dawn.node");
    std::fs::create_dir_all(sandbox.path("dawn/out/Debug")).unwrap();
    std::fs::copy(built, sandbox.path("dawn/out/Debug/dawn.node")).unwrap();
    let swiftshader = ours(".drivers/swiftshader/vk_swiftshader_icd.json");
    put_driver(&sandbox, &swiftshader, "dawn/out/Debug/vk_swiftshader_icd.json");
    let line = sandbox
        .run("run {} -t dawn:mine --json", &[&ours("tests/data/corner.wgsl")])
        .ends_with(0)
        .json();
    assert_eq!(line["verdict"], "pass");
}

#[test]
fn a_named_tool_is_the_one_that_runs() {
    let sandbox = example("Tools");
    for name in ["spirv-opt", "spirv-val"] {
        put(&sandbox, text_compiler(), &format!("SPIRV-Tools/build/tools/{name}"));
    }
    let listed = sandbox.run("targets --json", &[]).lines();
    assert_eq!(
        listed.iter().find(|line| line["name"] == "spirv-opt").unwrap()["detail"],
        "0.0.1-test"
    );
}

#[test]
fn a_mistake_is_named() {
    for (config, error) in [
        (
            "[steps.a]\ncomand = 'cc {in}'",
            "line 2: there is no key `comand`; the nearest is `command`",
        ),
        (
            "[steps.a]\ncommand = 'cc {in}'\ninput = 'wgls'",
            "there is no choice `wgls`; the nearest is `wgsl`",
        ),
        ("[drivers.a]\nrobust = false", "the nearest is `robust_access`"),
        ("[tools]\nspirv-opt = 'x'", "the nearest is `spirv_opt`"),
        ("[steps.a]\ncommand = 'cc'", "[steps.a]: its `command` does not mention {in}"),
        ("[steps.a]\ncommand = []", "the command is empty"),
        ("[steps.a]\ncommand = 'cc {in}'\ncrash = '('", "[steps.a]: `crash`: "),
        ("[steps.vulkan]\ncommand = 'cc {in}'", "[steps.vulkan]: that name is built in"),
        ("[drivers.'a+b']", "a name is made of"),
        ("[drivers.a]\ntimeout = '0s'", "[drivers.a]: `timeout`: it must be more than zero"),
        ("[drivers.a]\nenv = { 'A=B' = '' }", "cannot be a variable"),
        ("[targets.a]\npipeline = 'spriv-opt+none'", "the nearest is `spirv-opt`"),
        ("[targets.a]\npipeline = 'naga:msl+interp'", "nothing leads back from the MSL"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("isoshade.toml", config);
        let ran = sandbox.run("transformations", &[]).ends_with(2);
        assert!(ran.stderr.contains("isoshade.toml: ") && ran.stderr.contains(error), "{ran:?}");
    }
}

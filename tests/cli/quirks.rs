//! Each quirk's witness shows it on the tools that scripts/setup installs.

use isoshade_targets::quirks::{self, Effect};

use crate::harness::{Sandbox, has_tools, is_available};

#[test]
fn no_witness_passes_and_each_excuse_gives_its_reason() {
    let (sandbox, mut wrong) = (Sandbox::equipped(), Vec::new());
    for quirk in quirks::all().filter(|it| has_tools() && is_available(it.witness.target)) {
        sandbox.write("witness.spvasm", quirk.witness.assembly());
        let line = "run witness.spvasm --json --runs 0 --timeout 3s -t {}";
        let ran = sandbox.run(line, &[&quirk.witness.target]);
        let line = ran.lines().pop().unwrap_or_default();
        let has = |test: fn(&Effect) -> bool| quirk.effects.iter().any(test);
        let is_shown = match line["verdict"].as_str() {
            _ if has(|it| matches!(it, Effect::ExcusesRefusal(_) | Effect::ExcusesOutput(_))) => {
                line["verdict"] == "unsupported"
                    && line["detail"].as_str().unwrap().ends_with(quirk.reason)
            }
            None | Some("pass" | "undefined") => false,
            Some("unsupported") => has(|it| matches!(it, Effect::Lacks(_))),
            Some(_) => true,
        };
        wrong
            .extend((!is_shown).then(|| format!("{}: {}{}", quirk.reason, ran.stdout, ran.stderr)));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn wgpu_is_excused_by_the_quirks_of_the_naga_inside_it() {
    let quirk = quirks::all().find(|it| it.witness.lines.contains("%cast = OpBitcast")).unwrap();
    if has_tools() && is_available("wgpu:gl") {
        let sandbox = Sandbox::equipped();
        let overflow = quirk.witness.assembly().replace("%mask %cast", "%mask %amount");
        sandbox.write("a.spvasm", overflow);
        let line = sandbox.run("run a.spvasm --json -t wgpu:gl", &[]).json();
        assert!(
            line["detail"].as_str().unwrap().starts_with("WGSL's rules for constant"),
            "{line}"
        );
    }
}

#[test]
fn a_quirk_is_off_for_a_build_that_passes_its_witness() {
    let quirk = quirks::all().find(|it| it.tools == ["llvmpipe"]).unwrap();
    if has_tools() && is_available("vulkan:lavapipe-current") {
        let sandbox = Sandbox::equipped();
        sandbox.write("witness.spvasm", quirk.witness.assembly());
        let ran = sandbox.run("run witness.spvasm --json -t vulkan:lavapipe-current", &[]);
        assert_eq!(ran.json()["verdict"], "pass");
    }
}

//! What users stored with each release opens, whole.

use std::path::Path;

use serde_json::Value;
use walkdir::WalkDir;

use crate::harness::{Sandbox, has_tools};

/// A sandbox that is a copy of what 1dd5305 wrote.
fn stored() -> Option<Sandbox> {
    let root = isoshade_testing::shared("released/1dd5305").filter(|_| has_tools())?;
    let sandbox = Sandbox::equipped();
    for file in WalkDir::new(&root).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        let name = file.path().strip_prefix(&root).unwrap().to_str().unwrap();
        sandbox.write(name, std::fs::read(file.path()).unwrap());
    }
    Some(sandbox)
}

fn report_names(sandbox: &Sandbox, campaign: &str) -> Vec<String> {
    let entries = sandbox.path(campaign).join("reports").read_dir().unwrap();
    let mut names = Vec::from_iter(entries.map(|it| it.unwrap().file_name().display().to_string()));
    names.sort();
    names
}

#[test]
fn inputs_and_the_configured_target_give_the_same_outputs() {
    let Some(sandbox) = stored() else { return };
    for target in ["interp", "copied"] {
        sandbox.run("run shader.comp -t {} --out {}", &[&target, &target]).ends_with(0);
        let file = sandbox.path(target).join("0").read_dir().unwrap().next().unwrap().unwrap();
        let words = [3u32, 0, 3, 18, 30].map(u32::to_le_bytes).concat();
        assert_eq!(sandbox.read(file.path())[..words.len()], words);
    }
}

#[test]
fn recipes_give_the_same_modules() {
    let Some(sandbox) = stored() else { return };
    for (scene, variant) in [
        ("scene.amber", "variants/0"),
        ("variants/scene.amber", "variants/1"),
        ("defaults/variants/scene.amber", "defaults/variants/0"),
    ] {
        sandbox
            .run(&format!("replay {scene} {variant}.recipe.json -o again.spv"), &[])
            .ends_with(0);
        assert!(sandbox.read("again.spv") == sandbox.read(format!("{variant}.spv")), "{variant}");
    }
    let refused = sandbox
        .run("replay defaults/shader.wgsl defaults/variants/0.recipe.json -o again.spv", &[]);
    assert!(refused.ends_with(2).stderr.contains("replay it on defaults/variants/scene.amber"));
}

#[test]
fn every_command_sees_the_nine_reports_and_all_are_known() {
    let Some(sandbox) = stored() else { return };
    let lines = sandbox.run("verify campaign --json", &[]).ends_with(0).lines();
    let is_known = |line: &&Value| line["state"] == "still-failing" && line["known"] == true;
    assert_eq!(lines.iter().filter(is_known).count(), 9, "{lines:?}");
    let buckets = sandbox.run("triage campaign --json", &[]).ends_with(0).lines();
    assert_eq!(buckets.iter().filter(|it| it["known"] == true).count(), 9, "{buckets:?}");
    sandbox.run("report campaign", &[]).ends_with(0);
    assert_eq!(sandbox.run("merge campaign --out merged --json", &[]).json()["reports"], 9);
    let names = report_names(&sandbox, "campaign");
    assert_eq!(report_names(&sandbox, "merged"), names);
    assert!(names.iter().all(|name| sandbox.text("campaign/index.html").contains(name)));
}

/// A module that stores the result of `OPERATION`, which is a `TYPE`.
const FAMILY: &str =
    "OpCapability Shader %glsl = OpExtInstImport \"GLSL.std.450\" OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid %fn = OpTypeFunction %void %int = OpTypeInt 32 1 %uint = OpTypeInt 32 0
    %bool = OpTypeBool %pair = OpTypeVector %bool 2 %pointer = OpTypePointer Function TYPE
    %i = OpConstant %int 7 %u = OpConstant %uint 3 %b = OpConstantNull %pair
    %main = OpFunction %void None %fn %entry = OpLabel %variable = OpVariable %pointer Function
    %result = OPERATION OpStore %variable %result OpReturn OpFunctionEnd";

#[test]
fn the_campaign_goes_on_and_no_bug_gets_a_second_folder() {
    let Some(sandbox) = stored() else { return };
    let before = report_names(&sandbox, "campaign");
    // Each report's smallest module is a reference that fails as the report did.
    let mut fuzz = sandbox.command(
        "fuzz -o campaign -t naga+interp -t naga:wgsl+interp --tests 2 --no-others --accept-changes",
        &[],
    );
    let module = |name: &String| Path::new("campaign/reports").join(name).join("minimal.spv");
    let ran = crate::harness::Ran::of(fuzz.args(before.iter().map(module)));
    assert_eq!(report_names(&sandbox, "campaign"), before, "{ran:?}");

    // Two of the bugs have each operation of a family.
    let signatures = |names: Vec<String>| {
        names
            .into_iter()
            .map(|it| sandbox.report(format!("campaign/reports/{it}"))["signature"].clone())
    };
    for (ty, operands, operation) in [
        ("%uint", "%u %i", "OpExtInst %uint %glsl UMin"),
        ("%int", "%i %u", "OpExtInst %int %glsl SMax"),
        ("%uint", "%u %u %i", "OpExtInst %uint %glsl UClamp"),
        ("%pair", "%b %b", "OpLogicalAnd %pair"),
        ("%pair", "%b %b", "OpLogicalOr %pair"),
    ] {
        let text =
            FAMILY.replace("OPERATION", &format!("{operation} {operands}")).replace("TYPE", ty);
        sandbox.write(
            &format!(
                "family/{}.spvasm",
                operation.rsplit(' ').find(|it| !it.starts_with('%')).unwrap()
            ),
            text,
        );
    }
    let ran = sandbox
        .run("fuzz family -o campaign -t naga+interp --tests 1 --no-others --accept-changes", &[]);
    assert_eq!(ran.stderr.matches("rejected: naga's validator").count(), 5, "{ran:?}");
    let after = Vec::from_iter(signatures(report_names(&sandbox, "campaign")));
    assert_eq!(after, Vec::from_iter(signatures(before)));
}

#[test]
fn an_entry_without_a_witness_hides_no_new_finding_until_it_is_renewed() {
    let Some(sandbox) = stored() else { return };
    let fuzz = |out: &str| {
        let line = "fuzz campaign/reports/mismatch-naga-f9210649c3/minimal.spv -t naga+interp \
            --tests 1 --no-others -o {}";
        sandbox.run(line, &[&out])
    };
    let ran = fuzz("before").ends_with(1);
    assert!(ran.stderr.contains("run `isoshade triage FOLDER --accept`"), "{ran:?}");
    sandbox.run("triage campaign --accept", &[]).ends_with(0);
    fuzz("after").ends_with(0);
}

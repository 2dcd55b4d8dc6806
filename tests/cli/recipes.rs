//! `mutate`, `replay`, `convert` and `transformations`.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use rayon::prelude::*;
use serde_json::Value;

use crate::harness::{Ran, Sandbox, corpus, has_tools, ours};
use isoshade_testing::shared_files;

fn assert_valid(module: &Path) {
    let minor = std::fs::read(module).unwrap()[5];
    let environment = format!("vulkan1.{}", [0, 1, 1, 1, 2, 2, 3][usize::from(minor)]);
    Ran::of(Command::new("spirv-val").args(["--target-env", &environment]).arg(module))
        .ends_with(0);
}

#[test]
fn variants_of_every_reference_are_valid_and_replay_byte_for_byte() {
    if !has_tools() {
        return;
    }
    let mut references = corpus();
    references.extend(shared_files("samples", "spvasm"));
    let count = isoshade_testing::rounds(2, 40);
    references.par_iter().for_each(|reference| {
        let sandbox = Sandbox::new();
        let ran = sandbox
            .run("mutate {} --out v --json --count {}", &[reference, &count.to_string()])
            .ends_with(0);
        assert!(
            ran.lines().iter().map(|line| line["transformations"].as_u64().unwrap()).sum::<u64>()
                > 50 * count as u64
        );
        for index in 0..count {
            let (module, recipe) = (format!("v/{index}.spv"), format!("v/{index}.recipe.json"));
            assert_valid(&sandbox.path(&module));
            // The shared scene stands in for the original, where Amber can express it.
            let has_scene = !ran.stderr.contains("Amber cannot express an image with layers");
            let source = if has_scene && index % 2 == 1 {
                sandbox.path("v/scene.amber")
            } else {
                reference.clone()
            };
            sandbox.run("replay {} {} -o again.spv", &[&source, &recipe]).ends_with(0);
            assert!(
                sandbox.read("again.spv") == sandbox.read(&module),
                "{}: {index}",
                reference.display()
            );
        }
    });
}

#[test]
fn only_limits_the_kinds_and_transformations_their_number() {
    let sandbox = Sandbox::new();
    let kinds = sandbox.run("transformations --json", &[]).lines();
    assert!(
        kinds.len() >= 15
            && kinds.iter().all(|kind| kind["name"].is_string() && kind["family"].is_string())
    );
    let shader = ours("tests/data/corner.wgsl");
    sandbox
        .run("mutate {} --out v --transformations 7 --only split-block", &[&shader])
        .ends_with(0);
    let recipe: Value = serde_json::from_slice(&sandbox.read("v/0.recipe.json")).unwrap();
    let used = recipe["transformations"].as_array().unwrap();
    assert_eq!(used.len(), 7);
    assert_eq!(
        used.iter().map(|it| it["kind"].as_str().unwrap()).collect::<BTreeSet<_>>(),
        ["split-block"].into()
    );
    sandbox.run("mutate {} --out v --only split-blocks", &[&shader]).ends_with(2);
}

#[test]
fn a_recipe_is_refused_for_another_scene() {
    let sandbox = Sandbox::new();
    let source = std::fs::read_to_string(ours("tests/data/corner.wgsl")).unwrap();
    sandbox.write("a.wgsl", &source);
    sandbox.write("b.wgsl", source.replace("4.0", "5.0"));
    sandbox.run("mutate a.wgsl --out v", &[]).ends_with(0);
    let ran = sandbox.run("replay b.wgsl v/0.recipe.json -o b.spv", &[]).ends_with(2);
    assert_eq!(
        ran.stderr,
        "error: v/0.recipe.json: it was made for another scene than b.wgsl; \
         replay it on v/scene.amber, which lies beside it\n"
    );
    assert!(!sandbox.path("b.spv").exists());
}

#[test]
fn a_module_survives_every_conversion() {
    let sandbox = Sandbox::new();
    sandbox.run("convert {} -o a.spv", &[&ours("tests/data/corner.wgsl")]).ends_with(0);
    for line in
        ["convert a.spv -o b.spvasm", "convert b.spvasm -o c.amber", "convert c.amber -o d.spv"]
    {
        sandbox.run(line, &[]).ends_with(0);
    }
    assert_eq!(sandbox.read("a.spv"), sandbox.read("d.spv"));
    assert!(
        sandbox.run("convert a.spv -o a.txt", &[]).ends_with(2).stderr.contains("must end in .spv")
    );
}

#[test]
fn each_entry_point_has_a_name_of_its_own() {
    let sandbox = Sandbox::new();
    let entry = |name| {
        format!("@fragment fn {name}() -> @location(0) u32 {{ return {}u; }}", str::len(name))
    };
    sandbox.write("two.wgsl", entry("a") + &entry("bb"));
    let lines = sandbox.run("run two.wgsl -t interp", &[]).ends_with(0).stdout;
    assert_eq!(
        lines,
        "two.wgsl#a on interp: pass: output_0 is solid (1)\ntwo.wgsl#bb on interp: pass: output_0 is solid (2)\n"
    );
    assert!(
        sandbox
            .run("mutate two.wgsl --out v", &[])
            .ends_with(2)
            .stderr
            .contains("two.wgsl#a, two.wgsl#bb")
    );
    sandbox.run("mutate two.wgsl#bb --out v", &[]).ends_with(0);
}

#[test]
fn a_module_with_an_unknown_opcode_is_run_but_not_transformed() {
    let sandbox = Sandbox::new();
    sandbox.run("convert {} -o a.spvasm", &[&ours("tests/data/corner.wgsl")]).ends_with(0);
    sandbox.write(
        "new.spvasm",
        sandbox.text("a.spvasm").replacen("OpReturn", "!0x1fff0\nOpReturn", 1),
    );
    let compiler = crate::harness::faulty_compiler("");
    assert_eq!(
        sandbox
            .run("run new.spvasm -t cmd+none --json --compiler {}", &[&compiler])
            .ends_with(0)
            .json()["verdict"],
        "pass"
    );
    let ran = sandbox.run("mutate new.spvasm --out v", &[]).ends_with(2);
    assert!(ran.stderr.contains("new.spvasm: the shader cannot be transformed"), "{ran:?}");
}

#[test]
fn the_judges_profile_reaches_the_generator() {
    let shader = ours("corpus/quicksort.wgsl");
    let line = "mutate {} --out v --json --only fold-observed,opaque-neutral --transformations 5";
    assert_eq!(Sandbox::new().run(line, &[&shader]).ends_with(0).json()["transformations"], 5);
}

//! Subgroups, device addresses and the other recent features, in the judge and on real drivers.

use serde_json::Value;

use crate::harness::{Ran, Sandbox, has_tools, is_available, ours, verdict_and_blame};

const CASES: &str = "tests/cases/modern";

fn name(line: &Value) -> &str {
    line["file"].as_str().unwrap().rsplit('/').next().unwrap()
}

/// The verdict of each case on `target`, other than a pass.
fn exceptions(target: &str, width: &str) -> Vec<String> {
    let mut command = Sandbox::equipped()
        .command("run {} --json --timeout 2m --runs 0 --exit-zero -t {}", &[&ours(CASES), &target]);
    let lines = Ran::of(command.current_dir(ours("tests")).env("LP_NATIVE_VECTOR_WIDTH", width))
        .ends_with(0)
        .lines();
    assert_eq!(lines.len(), 14);
    let others = lines.iter().filter(|it| it["verdict"] != "pass");
    others.map(|it| format!("{}: {}", name(it), verdict_and_blame(it))).collect()
}

#[test]
fn each_case_is_judged_and_constrained() {
    if !has_tools() {
        return;
    }
    for line in Sandbox::equipped().run("check {} --json", &[&ours(CASES)]).ends_with(0).lines() {
        // The two words of an address that a buffer holds are the device's own.
        let open = if name(&line) == "addresses.comp" { 2 } else { 0 };
        let count = |key: &str| line["components"][key].as_u64().unwrap();
        assert!(
            count("constrained") > 0 && count("constrained") + open == count("written"),
            "{line}"
        );
    }
}

#[test]
fn the_current_lavapipe_is_within_the_judge_at_each_size_of_subgroup() {
    if is_available("vulkan:lavapipe-current") && has_tools() {
        for width in ["128", "256"] {
            assert_eq!(exceptions("vulkan:lavapipe-current", width), ["halves.frag: unsupported"]);
        }
        // With subgroups of 16, lavapipe crashes on any draw.
        let widest = exceptions("vulkan:lavapipe-current", "512");
        assert!(
            !widest.iter().any(|it| it.contains(".comp") || it.contains(".spvasm")),
            "{widest:?}"
        );
    }
}

#[test]
fn swiftshader_is_within_the_judge() {
    if is_available("vulkan:swiftshader") && has_tools() {
        let lacking = [
            "addresses.comp",
            "float-atomics.comp",
            "halves.frag",
            "subgroup-clusters.comp",
            "variable-pointers.spvasm",
            "widths.vert",
        ];
        assert_eq!(
            exceptions("vulkan:swiftshader", "128"),
            lacking.map(|it| format!("{it}: unsupported"))
        );
    }
}

/// A script of one workgroup of `size`, which runs `body` and may state its `subgroups`.
fn kernel(size: &str, body: &str, subgroups: &str) -> String {
    format!(
        "SHADER compute kernel GLSL TARGET_ENV spv1.3
         #version 450
         #extension GL_KHR_shader_subgroup_arithmetic : require
         layout({size}) in;
         layout(binding = 0) buffer Results {{ uint results[]; }};
         void main() {{ uint id = gl_LocalInvocationIndex; {body} }}
         END
         BUFFER results DATA_TYPE uint32 SIZE 16 FILL 0
         PIPELINE compute pipeline
           ATTACH kernel
           {subgroups}
           BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 0
         END
         RUN pipeline 1 1 1\n"
    )
}

const SUM: &str = "results[id] = subgroupAdd(id);";

#[test]
fn a_device_is_held_to_the_subgroups_that_it_is_seen_to_form() {
    if !is_available("vulkan:lavapipe-current") || !has_tools() {
        return;
    }
    let sandbox = Sandbox::equipped();
    let run = |script: &str, width: &str| {
        sandbox.write("a.amber", script);
        let mut command =
            sandbox.command("run a.amber --json --exit-zero -t vulkan:lavapipe-current", &[]);
        verdict_and_blame(
            &Ran::of(command.env("LP_NATIVE_VECTOR_WIDTH", width)).ends_with(0).json(),
        )
    };
    for (width, size, sum) in [("128", 4, 6), ("256", 8, 28), ("512", 16, 120)] {
        let stated = kernel(
            "local_size_x = 16",
            SUM,
            &format!("SUBGROUP kernel\nREQUIRED_SIZE {size}\nEND"),
        );
        assert_eq!(run(&format!("{stated}EXPECT results IDX 0 EQ {sum}"), width), "pass");
        assert_eq!(run(&stated, if size == 4 { "256" } else { "128" }), "unsupported");
    }
    // lavapipe starts a subgroup with each row.
    assert_eq!(run(&kernel("local_size_x = 2, local_size_y = 8", SUM, ""), "256"), "pass");
}

#[test]
fn what_depends_on_who_is_in_a_subgroup_is_unconstrained() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let constrained = |body: &str, setting: &str| {
        sandbox.write(
            "a.amber",
            kernel("local_size_x = 16", body, &format!("SUBGROUP kernel\n{setting}\nEND")),
        );
        sandbox.run("check a.amber --json", &[]).ends_with(0).json()["components"]["constrained"]
            .as_u64()
            .unwrap()
    };
    let of_four = |body: &str| constrained(body, "REQUIRED_SIZE 4");
    assert_eq!((of_four(SUM), constrained(SUM, "VARYING_SIZE on")), (16, 0));
    // Two subgroups enter whole, and one in part.
    assert_eq!(of_four(&format!("if (id < 10u) {{ {SUM} }}")), 8);
    assert_eq!(of_four(&format!("if (id % 2u == 0u) id += 0u; {SUM}")), 16);
    // Nothing promises that they meet again at a loop's continue target.
    let parted = "uint sum = 0u; for (uint i = 0u; i < 1u; sum = subgroupAdd(id), i++) if (id == 1u) continue; results[id] = sum;";
    assert_eq!(of_four(parted), 12);
}

#[test]
fn a_wrong_subgroup_operation_is_reported_with_the_devices_size() {
    if !is_available("vulkan:swiftshader") || !has_tools() {
        return;
    }
    let sandbox = Sandbox::equipped();
    // Right for subgroups of 32, which the judge has where a scene states none.
    sandbox.write("a.amber", kernel("local_size_x = 16", "results[id] = subgroupAdd(1u);", ""));
    sandbox.write("fold.sh", "spirv-dis \"$1\" | sed 's/OpGroupNonUniformIAdd %uint .*/OpShiftLeftLogical %uint %uint_1 %uint_4/; /OpConstant %uint 3/a %uint_4 = OpConstant %uint 4' | spirv-as --target-env vulkan1.1 - -o \"$2\"");
    let line = "reduce a.amber --out report --runs 30 -t cmd+vulkan:swiftshader --compiler {}";
    sandbox.run(line, &[&"sh fold.sh {in} {out}"]);
    assert_eq!(sandbox.report("report")["failure"], "mismatch");
    assert!(sandbox.text("report/test.amber").contains("REQUIRED_SIZE 4"));
    assert!(sandbox.text("report/reference.amber").contains("FULLY_POPULATED on"));
}

#[test]
fn what_a_shader_may_not_count_on_is_not_judged() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::equipped();
    let check = |name: &str, edit: (&str, &str)| {
        let text = std::fs::read_to_string(ours(CASES).join(name)).unwrap();
        assert!(text.contains(edit.0));
        sandbox.write(name, text.replace(edit.0, edit.1));
        sandbox.run("check {} --json --no-search", &[&name]).json()
    };
    let unmarked = check("descriptor-arrays.frag", ("nonuniformEXT(own % 16u)", "own % 16u"));
    assert_eq!(unmarked["components"]["constrained"], 0, "{unmarked}");
    let shown =
        check("addresses.comp", ("node.matrix[id % 2u].y", "float(uvec2(chosen).x >> 4 & 1u)"));
    assert_eq!(
        (&shown["components"]["written"], &shown["components"]["constrained"]),
        (&51.into(), &33.into())
    );
    for (edit, cause) in [
        (("int(32u + id)", "int(256u + id)"), "out of bounds"),
        (("uvec2(chosen)", "uvec2(0)"), "points to nothing"),
        (("uvec2(chosen)", "uvec2(chosen) + uvec2(2, 0)"), "points to nothing"),
    ] {
        let line = check("addresses.comp", edit);
        assert!(line["undefined"].as_str().is_some_and(|it| it.contains(cause)), "{line}");
    }
}

#[test]
fn a_script_keeps_its_addresses_and_its_levels() {
    if !is_available("vulkan:lavapipe-current") || !has_tools() {
        return;
    }
    let sandbox = Sandbox::equipped();
    for name in ["addresses.comp", "levels.comp", "samples.frag", "depths.frag"] {
        sandbox.run("convert {} -o a.amber", &[&ours(CASES).join(name)]).ends_with(0);
        let line = sandbox
            .run("run a.amber {} --json -t vulkan:lavapipe-current", &[&ours(CASES).join(name)])
            .ends_with(0)
            .lines();
        assert!(line.iter().all(|it| it["verdict"] == "pass"), "{line:?}");
        let [script, bare] =
            &sandbox.run("check a.amber {} --json", &[&ours(CASES).join(name)]).lines()[..]
        else {
            panic!()
        };
        assert_eq!(script["detail"], bare["detail"]);
    }
}

#[test]
fn a_shader_of_a_stage_that_is_not_run_is_transformed_and_compiled() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::equipped();
    sandbox.write(
        "stages/a.geom",
        "#version 450\nlayout(points) in; layout(points, max_vertices = 3) out;
         void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[0].gl_Position * float(i); EmitVertex(); } }",
    );
    sandbox.write(
        "stages/a.rahit",
        "#version 460\n#extension GL_EXT_ray_tracing : require\nlayout(location = 0) rayPayloadInEXT uint hits;
         void main() { hits += 1u; if (gl_HitTEXT > 2.0) ignoreIntersectionEXT; }",
    );
    let lines = sandbox.run("check stages --json", &[]).ends_with(1).lines();
    assert!(lines.len() == 2 && lines.iter().all(|it| it["fitness"] == "crash-only"), "{lines:?}");
    let summary = sandbox
        .run("fuzz stages -t none --tests 30 --seed 1 --json --out valid", &[])
        .ends_with(0)
        .json();
    assert_eq!(
        (&summary["verdicts"]["none"]["pass"], &summary["self_check_failures"]),
        (&30.into(), &0.into())
    );
    assert_eq!(
        sandbox.run("run stages/a.geom -t naga+none --json", &[]).json()["verdict"],
        "unsupported"
    );

    sandbox.write(
        "picky.sh",
        "spirv-dis \"$1\" | grep -q OpEmitVertex && kill -SEGV $$; cp \"$1\" \"$2\"",
    );
    sandbox.run(
        "reduce stages/a.geom --out report --runs 60 -t cmd+none --compiler {}",
        &[&"sh picky.sh {in} {out}"],
    );
    assert_eq!(sandbox.report("report")["failure"], "crash");
    assert!(!sandbox.text("report/minimal.spvasm").contains("OpLoopMerge"));
    let again = sandbox.run(
        "run report/test.amber --json --runs 0 -t cmd+none --compiler {}",
        &[&"sh picky.sh {in} {out}"],
    );
    assert_eq!(again.json()["verdict"], "crash");
}

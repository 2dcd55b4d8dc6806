use super::{read, write};
use crate::scene::load::{LoadError, Problem};
use crate::scene::{Check, Command, Measure, Outputs, ResourceId, Scene};
use crate::testing;

const COMPUTE: &str = "SHADER compute s SPIRV-ASM
OpCapability Shader
OpMemoryModel Logical GLSL450
END
PIPELINE compute p
  ATTACH s
END
RUN p 1 1 1
";

fn script(rest: &str) -> Scene {
    read(&format!("{COMPUTE}{rest}")).unwrap()
}

fn error(script: &str) -> String {
    LoadError { file: "f".to_owned(), problem: read(script).unwrap_err() }.to_string()
}

fn failures(scene: &Scene) -> Vec<String> {
    scene.expectations.iter().filter_map(|it| it.failure(scene, &Outputs::new())).collect()
}

#[test]
fn the_sample_pair_is_read_and_written_back() {
    let Some(path) = testing::shared("samples/equivalent-pair.amber") else { return };
    let scene = read(&std::fs::read_to_string(path).unwrap()).unwrap();
    assert_eq!(scene.subjects().len(), 2);
    assert_eq!(scene[ResourceId(1)].data.len(), 256 * 256 * 4);
    assert!(matches!(scene.commands[0], Command::Clear { colour: [0.0, 0.0, 0.0, 1.0], .. }));
    assert_eq!(
        scene.expectations[0].check,
        Check::Buffer { other: ResourceId(1), measure: Measure::Histogram(0.005) }
    );
    assert_eq!(read(&write(&scene, "why").unwrap()).unwrap(), scene);
}

#[test]
fn initialisers_fill_buffers() {
    let scene = script(
        "BUFFER a DATA_TYPE vec2<int16> DATA -1 2 # a comment
           0x10, 4 END
         BUFFER b DATA_TYPE float SIZE 2 \\\n SERIES_FROM 0.5 INC_BY 1.5
         IMAGE c FORMAT R8G8_UNORM DIM_2D WIDTH 1 HEIGHT 2 FILL 7",
    );
    assert_eq!(scene.resources[0].data, [255, 255, 2, 0, 16, 0, 4, 0]);
    assert_eq!(scene.resources[1].data, [0.5f32.to_le_bytes(), 2f32.to_le_bytes()].concat());
    assert_eq!(scene.resources[2].data, [7; 4]);
    assert_eq!(read(&write(&scene, "").unwrap()).unwrap(), scene);
}

#[test]
fn expectations_say_what_differs() {
    let scene = script(
        "BUFFER n DATA_TYPE float DATA 0.1 2.0 END
         IMAGE a FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 0 0 255 255 9 0 0 255 END
         IMAGE b FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 9 0 0 255 0 0 127 255 END
         EXPECT n IDX 0 EQ 0.1 2.0
         EXPECT n IDX 4 TOLERANCE 10% EQ 2.2
         EXPECT n IDX 4 TOLERANCE 0.1 EQ 2.2
         EXPECT a IDX 0 0 SIZE 1 1 EQ_RGBA 255 0 0 255
         EXPECT a IDX 0 0 SIZE 2 1 EQ_RGB 255 0 0
         EXPECT a IDX 1 0 SIZE 1 1 EQ_RGB 0 0 0 TOLERANCE 0.04
         EXPECT a EQ_BUFFER b
         EXPECT a RMSE_BUFFER b TOLERANCE 101
         EXPECT a EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0.2",
    );
    assert_eq!(
        failures(&scene),
        [
            "EXPECT n: byte 4 holds 2, not 2.200000047683716",
            "EXPECT a: pixel (1, 0) is [0.0, 0.0, 9.0], not [255.0, 0.0, 0.0]",
            "EXPECT a: byte 0 differs from b",
            "EXPECT a: the histogram distance from b is 0.2500, above 0.2",
        ]
    );
    assert_eq!(read(&write(&scene, "").unwrap()).unwrap(), scene);
}

#[test]
fn mistakes_are_placed_in_the_script() {
    for (rest, expected) in [
        ("RUM p", "f:9:1: expected a command, found `RUM`"),
        ("RUN q 1 1 1", "f:9:5: there is no pipeline named `q`"),
        ("RUN p 1 1", "f:9:10: expected a number"),
        ("BUFFER b DATA_TYPE int32 DATA 1 2", "f:9:34: the script ends before the END of its DATA"),
        (
            "BUFFER b DATA_TYPE int32 DATA 1 END\nEXPECT b IDX 4 EQ 1",
            "f:10:19: `b` has only 4 bytes",
        ),
        (
            "BUFFER b DATA_TYPE int32 SIZE 999999999999 FILL 0",
            "f:9:31: the script's buffers take more than the limit of 1 GiB",
        ),
        (
            "SHADER vertex v SPIRV-ASM\nOpNop\n OpWhat\nEND",
            "f:11:2: expected an opcode, found `OpWhat`",
        ),
        ("SHADER vertex v SPIRV-ASM\nOpNop", "f:9:26: this shader has no END"),
    ] {
        assert_eq!(error(&format!("{COMPUTE}{rest}")), expected);
    }
}

#[test]
fn what_a_scene_cannot_hold_is_named() {
    assert_eq!(error("\nREPEAT 3"), "f: unsupported: Amber's `REPEAT` (line 2)");
}

#[test]
fn public_scripts_are_read_or_unsupported() {
    if testing::program("glslangValidator").is_none() {
        return;
    }
    let paths = testing::shared_files("public/amber", "amber");
    for path in paths.iter().filter(|path| !path.ends_with("LICENSE.amber")).step_by(4) {
        match read(&std::fs::read_to_string(path).unwrap()) {
            Ok(scene) => assert_eq!(read(&write(&scene, "").unwrap()).unwrap(), scene),
            Err(Problem::Unsupported(_)) => {}
            Err(other) => panic!("{}: {other:?}", path.display()),
        }
    }
}

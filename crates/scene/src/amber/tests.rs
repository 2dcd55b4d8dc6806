use super::{read, write};
use crate::load::{LoadError, Problem};
use crate::{Check, Command, Measure, Outputs, ResourceId, Scene};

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
    if isoshade_testing::shared("").is_none() {
        return;
    }
    let scene = read(&isoshade_testing::shared_text("samples/equivalent-pair.amber")).unwrap();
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
fn values_lie_where_amber_puts_them() {
    let structs = "STRUCT tail\nvec3<uint8> a\nuint8 b\nEND
        STRUCT spread STRIDE 6\nuint8 a\nuint8 b OFFSET 3\nEND
        STRUCT outer\nuint8 a\ntail b\nEND\n";
    for (ty, expected) in [
        ("vec3<uint8> DATA 1 2 3 4 5 6", &[1, 2, 3, 0, 4, 5, 6, 0][..]),
        ("uint8[] STD140 DATA 1 2", &[1, 0, 0, 0, 2, 0, 0, 0]),
        ("uint8[] STD430 DATA 1 2", &[1, 2]),
        ("mat2x2<uint8> STD140 DATA 1 2 3 4", &[1, 2, 0, 0, 3, 4, 0, 0]),
        ("tail DATA 1 2 3 4", &[1, 2, 3, 4]),
        ("spread DATA 1 2", &[1, 0, 0, 2, 0, 0]),
        ("outer DATA 1 2 3 4 5", &[1, 0, 0, 0, 2, 3, 4, 5]),
        ("float16 DATA 1.0009", &[0, 0x3c]),
        ("uint64 DATA 18446744073709551614", &[254, 255, 255, 255, 255, 255, 255, 255]),
    ] {
        let scene = script(&format!("{structs}BUFFER b DATA_TYPE {ty} END"));
        assert_eq!(scene.resources[0].data, expected, "{ty}");
        assert_eq!(read(&write(&scene, "").unwrap()).unwrap(), scene);
    }
}

#[test]
fn each_comparison_holds_only_where_it_should() {
    for (comparison, expected) in [
        ("EQ", [1, 0, 1]),
        ("NE", [0, 1, 0]),
        ("LT", [1, 1, 0]),
        ("LE", [1, 0, 0]),
        ("GT", [0, 1, 1]),
        ("GE", [0, 0, 1]),
    ] {
        let count = |last| {
            failures(&script(&format!(
            "BUFFER b DATA_TYPE int64 DATA 9007199254740993 END\nEXPECT b IDX 0 {comparison} 900719925474099{last}"
        ))).len()
        };
        assert_eq!([2, 3, 4].map(count), expected, "{comparison}");
    }
}

#[test]
fn limits_are_refused_by_name() {
    let nested: String = (1..70).map(|n| format!("STRUCT s{n}\ns{} a\nEND\n", n - 1)).collect();
    let doubled: String =
        (1..70).map(|n| format!("STRUCT s{n}\ns{0} a\ns{0} b\nEND\n", n - 1)).collect();
    for (rest, expected) in [
        ("REPEAT 100001\nEND".to_owned(), "repeats must be from 1 to the limit of 100000"),
        (format!("REPEAT 100000\n{}END", "RUN p 1 1 1\n".repeat(100)), "the limit of 256 MiB"),
        ("IMAGE i FORMAT R8_UINT DIM_1D WIDTH 65537".to_owned(), "the limit of 65536"),
        (
            "IMAGE i FORMAT R8_UINT DIM_3D WIDTH 65536 HEIGHT 65536 DEPTH 65536".to_owned(),
            "the limit of 256 MiB",
        ),
        (format!("STRUCT s0\nfloat a\nEND\n{nested}"), "a limit of 64 levels"),
        (format!("STRUCT s0\nfloat a\nEND\n{doubled}"), "65536 members"),
    ] {
        let error = error(&format!("{COMPUTE}{rest}"));
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_writer_asks_for_what_the_modules_need() {
    let needy = "OpCapability Int8\nOpExtension \"SPV_KHR_non_semantic_info\"\nOpMemoryModel Logical GLSL450\nOpSourceExtension \"BLEND\"\nEND";
    let scene = read(&COMPUTE.replacen("OpMemoryModel Logical GLSL450\nEND", needy, 1)).unwrap();
    let script = write(&scene, "").unwrap();
    let expected = "INSTANCE_EXTENSION VK_KHR_get_physical_device_properties2
DEVICE_EXTENSION VK_KHR_shader_float16_int8
DEVICE_EXTENSION VK_KHR_shader_non_semantic_info
DEVICE_FEATURE Float16Int8Features.shaderInt8

SHADER compute s SPIRV-ASM TARGET_ENV spv1.0";
    assert!(script.contains(expected) && !script.contains("BLEND"), "{script}");
    assert_eq!(read(&script).unwrap(), scene);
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
            "f:9:44: the script needs more than the limit of 256 MiB",
        ),
        (
            "SHADER vertex v SPIRV-ASM\nOpNop\n OpWhat\nEND",
            "f:11:2: expected an opcode, found `OpWhat`",
        ),
        ("SHADER vertex v SPIRV-ASM\nOpNop", "f:9:26: this has no END"),
    ] {
        assert_eq!(error(&format!("{COMPUTE}{rest}")), expected);
    }
}

#[test]
fn what_a_scene_cannot_hold_is_named() {
    assert_eq!(error("\nPIPELINE raytracing p"), "f: unsupported: Amber's `raytracing` (line 2)");
    assert_eq!(
        error("DEVICE_EXTENSION VK_EXT_depth_range_unrestricted"),
        "f: unsupported: VK_EXT_depth_range_unrestricted, which isoshade does not enable (line 1)"
    );
}

#[test]
fn public_scripts_are_read_or_unsupported() {
    if isoshade_testing::shared("").is_none() {
        return;
    }
    if isoshade_testing::program("glslangValidator").is_none() {
        return;
    }
    let paths = isoshade_testing::shared_files("public/amber", "amber");
    for path in paths.iter().filter(|path| !path.ends_with("LICENSE.amber")).step_by(4) {
        match read(&std::fs::read_to_string(path).unwrap()) {
            Ok(scene) => assert_eq!(read(&write(&scene, "").unwrap()).unwrap(), scene),
            Err(Problem::Unsupported(_)) => {}
            Err(_) if path.to_string_lossy().contains("expect_fail") => {}
            Err(other) => panic!("{}: {other:?}", path.display()),
        }
    }
}

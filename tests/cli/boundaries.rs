//! Each recent instruction on each type, with operands at the boundaries, on real drivers.

use isoshade_choices::Choices;
use isoshade_testing::rounds;

use crate::harness::{Ran, Sandbox, has_tools, is_available, verdict_and_blame};

const INTEGERS: [&str; 8] =
    ["uint8_t", "int8_t", "uint16_t", "int16_t", "uint32_t", "int32_t", "uint64_t", "int64_t"];
const FLOATS: [&str; 3] = ["float16_t", "float32_t", "float64_t"];

/// The invocations of the one workgroup.
const LANES: usize = 64;

/// The operations that move a value `a` between invocations.
const MOVES: &str = "subgroupBroadcast(a, 3u); subgroupBroadcastFirst(a); subgroupShuffle(a, id * 7u % 4u); \
    subgroupShuffleXor(a, 3u); own < 2u ? b : up; own + 1u < gl_SubgroupSize ? down : b; \
    subgroupQuadBroadcast(a, 2u); subgroupQuadSwapHorizontal(a); subgroupQuadSwapVertical(a); \
    subgroupQuadSwapDiagonal(a); subgroupAllEqual(a) ? T(1) : T(2)";

/// What integers of 8 bits can do. The judge's own tests have the other widths.
const ARITHMETIC: &str = "a + b; a - b; a * b; -a; ~a; a & b; a | b; a ^ b; a << (b & T(7)); a >> (b & T(7)); \
    a / ((b & T(63)) | T(2)); (a & T(127)) % ((b & T(63)) | T(2)); min(a, b); max(a, b); a < b ? T(1) : T(2); \
    int(a) >> 4; uint(a) >> 4; float(a) / 4.0";

fn width(ty: &str) -> u32 {
    ty.trim_matches(|it: char| !it.is_ascii_digit()).parse().unwrap()
}

/// The bytes of two operands for each invocation.
fn operands(ty: &str, choices: &mut Choices) -> Vec<u8> {
    let bits = width(ty);
    let float = |x: f64| match bits {
        16 => half::f16::from_f64(x).to_bits().into(),
        32 => (x as f32).to_bits().into(),
        _ => x.to_bits(),
    };
    let (top, infinity) = (1u64 << (bits - 1), float(f64::INFINITY));
    let mut one = || {
        let near = choices.one_of([0, 0, 1, u64::MAX]);
        if !ty.starts_with('f') {
            let power = 1 << choices.below(bits as usize);
            return choices.one_of([0, top, power, u64::wrapping_neg(power)]).wrapping_add(near);
        }
        let ordinary = float(choices.one_of([0.1, 0.5, 1.0, 1.5, 2.0, 2048.0])).wrapping_add(near);
        let extreme = choices.one_of([0, 1, infinity & infinity.wrapping_neg(), infinity - 1]);
        (if choices.chance(1, 16) { extreme } else { ordinary }) | choices.one_of([0, top])
    };
    (0..2 * LANES).flat_map(|_| one().to_le_bytes()[..bits as usize / 8].to_vec()).collect()
}

/// A script that stores each of `expressions`, which semicolons part, for each invocation.
fn script(ty: &str, prelude: &str, expressions: &str, choices: &mut Choices) -> String {
    let stores = expressions.split(';').enumerate();
    let stores = Vec::from_iter(stores.map(|(at, it)| format!("results[{at}][id] = T({it});")));
    let extensions = "KHR_shader_subgroup_arithmetic KHR_shader_subgroup_ballot KHR_shader_subgroup_vote \
        KHR_shader_subgroup_shuffle KHR_shader_subgroup_shuffle_relative KHR_shader_subgroup_quad \
        KHR_shader_subgroup_clustered EXT_shader_explicit_arithmetic_types EXT_shader_atomic_int64 \
        EXT_shader_atomic_float EXT_shader_atomic_float2 EXT_shader_subgroup_extended_types_int8 \
        EXT_shader_subgroup_extended_types_int16 EXT_shader_subgroup_extended_types_int64 \
        EXT_shader_subgroup_extended_types_float16";
    let extensions = extensions.split(' ').map(|it| format!("#extension GL_{it} : enable\n"));
    let data = Vec::from_iter(operands(ty, choices).iter().map(u8::to_string)).join(" ");
    format!(
        "SHADER compute kernel GLSL TARGET_ENV spv1.3
         #version 450
         {}#define T {ty}
         layout(local_size_x = {LANES}) in;
         layout(binding = 0) buffer Operands {{ T operands[2][{LANES}]; }};
         layout(binding = 1) buffer Results {{ T results[][{LANES}]; }};
         void main() {{
           uint id = gl_LocalInvocationIndex;
           T a = operands[0][id], b = operands[1][id];
           {prelude}
           {}
         }}
         END
         BUFFER operands DATA_TYPE uint8 DATA {data} END
         BUFFER results DATA_TYPE uint8 SIZE {} FILL 0
         PIPELINE compute pipeline
           ATTACH kernel
           BIND BUFFER operands AS storage DESCRIPTOR_SET 0 BINDING 0
           BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 1
         END
         RUN pipeline 1 1 1\n",
        String::from_iter(extensions),
        stores.join("\n"),
        stores.len() * LANES * width(ty) as usize / 8
    )
}

/// Writes a script for each type and each group of instructions into `cases`, and counts them.
fn write_cases(sandbox: &Sandbox) -> usize {
    let (mut count, choices) = (0, &mut Choices::seeded("boundaries", &[]));
    let mut write = |ty: &str, group: &str, prelude: &str, expressions: &str| {
        sandbox
            .write(&format!("cases/{group}-{ty}.amber"), script(ty, prelude, expressions, choices));
        count += 1;
    };
    for ty in INTEGERS.into_iter().chain(FLOATS) {
        let names = ["Add", "Mul", "Min", "Max", "And", "Or", "Xor"];
        let names = &names[..if FLOATS.contains(&ty) { 4 } else { 7 }];
        let each =
            |form: &str| Vec::from_iter(names.iter().map(|it| form.replace('@', it))).join(";");
        write(ty, "scans", "", &each("subgroup@(a); subgroupInclusive@(a); subgroupExclusive@(a)"));
        write(ty, "clusters", "", &each("subgroupClustered@(a, 2u); subgroupClustered@(a, 4u)"));
        let prelude = "uint own = gl_SubgroupInvocationID; \
            T up = subgroupShuffleUp(a, 2u), down = subgroupShuffleDown(a, 1u);";
        write(ty, "moves", prelude, MOVES);
        if width(ty) == 8 {
            write(ty, "arithmetic", "", ARITHMETIC);
        }
    }
    for (ty, names) in [
        ("float32_t", &["Add", "Min", "Max", "Exchange"][..]),
        ("uint64_t", &["Add", "Min", "Max", "And", "Or", "Xor", "Exchange"]),
        ("int64_t", &["Min", "Max"]),
    ] {
        let one =
            |it| format!("(operands[0][id] = a, atomic{it}(operands[0][id], b), operands[0][id])");
        write(ty, "atomics", "", &Vec::from_iter(names.iter().map(one)).join(";"));
    }
    count
}

/// The cases that `target` takes and fails, and the number that it passes.
fn outcome(target: &str, width: &str) -> (Vec<String>, usize) {
    let sandbox = Sandbox::equipped();
    let count = write_cases(&sandbox);
    let mut command =
        sandbox.command("run cases --json --timeout 2m --runs 0 --exit-zero -t {}", &[&target]);
    let lines = Ran::of(command.env("LP_NATIVE_VECTOR_WIDTH", width)).ends_with(0).lines();
    assert_eq!(lines.len(), count);
    let others =
        lines.iter().filter(|it| it["verdict"] != "pass" && it["verdict"] != "unsupported");
    let others = others.map(|it| {
        format!("{}: {}: {}", it["file"].as_str().unwrap(), verdict_and_blame(it), it["detail"])
    });
    (others.collect(), lines.iter().filter(|it| it["verdict"] == "pass").count())
}

#[test]
fn the_current_lavapipe_is_within_the_judge() {
    if is_available("vulkan:lavapipe-current") && has_tools() {
        for width in &["256", "128", "512"][..rounds(1, 3)] {
            assert_eq!(outcome("vulkan:lavapipe-current", width), (Vec::new(), 38), "{width}");
        }
    }
}

#[test]
fn swiftshader_is_within_the_judge_on_the_types_that_it_has() {
    if is_available("vulkan:swiftshader") && has_tools() {
        assert_eq!(outcome("vulkan:swiftshader", "128"), (Vec::new(), 6));
    }
}

//! Each instruction against a real driver, on seeded operands that favour the boundaries.

use std::fmt::Write;

use half::f16;

use super::{driver_is, judged, on_driver, share};
use isoshade_choices::Choices;
use isoshade_scene::{Channel, Resource, Scene, amber};
use isoshade_spirv::ones;

/// The operands that each instruction is tried on, one set for each invocation.
const CASES: usize = 512;

/// The bytes from one operand or result to the next. The columns of a matrix are 16 apart.
const STRIDE: usize = 64;

/// Each type with its declaration, after those that it is made of.
const TYPES: [(&str, &str); 20] = [
    ("u16", "OpTypeInt 16 0"),
    ("u64", "OpTypeInt 64 0"),
    ("f16", "OpTypeFloat 16"),
    ("f64", "OpTypeFloat 64"),
    ("u32", "OpTypeInt 32 0"),
    ("i32", "OpTypeInt 32 1"),
    ("f32", "OpTypeFloat 32"),
    ("v2u32", "OpTypeVector %u32 2"),
    ("v3u32", "OpTypeVector %u32 3"),
    ("v2f32", "OpTypeVector %f32 2"),
    ("v3f32", "OpTypeVector %f32 3"),
    ("v4f32", "OpTypeVector %f32 4"),
    ("m2v2", "OpTypeMatrix %v2f32 2"),
    ("m2v3", "OpTypeMatrix %v3f32 2"),
    ("m3v2", "OpTypeMatrix %v2f32 3"),
    ("m3v3", "OpTypeMatrix %v3f32 3"),
    ("m4v4", "OpTypeMatrix %v4f32 4"),
    ("two_u32", "OpTypeStruct %u32 %u32"),
    ("two_f32", "OpTypeStruct %f32 %f32"),
    ("f32_i32", "OpTypeStruct %f32 %i32"),
];

/// The types that not every driver has, with the capabilities that they need.
const OPTIONAL: [(&str, &str); 4] = [
    ("u16", "Int16  OpCapability StorageBuffer16BitAccess"),
    ("u64", "Int64"),
    ("f16", "Float16  OpCapability StorageBuffer16BitAccess"),
    ("f64", "Float64"),
];

const NAMES: [&str; 4] = ["%a", "%b", "%c", "%d"];

/// One instruction at one choice of types.
struct Case {
    /// Each operand's type, and the values that it takes.
    operands: Vec<(String, String)>,
    result: String,
    body: String,
}

fn cases() -> Vec<Case> {
    let mut all = Vec::new();
    for line in include_str!("instructions.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let (choices, rest) = line.split_once('|').unwrap_or(("T", line));
        let (signature, instructions) = rest.split_once(':').unwrap();
        for ty in choices.split_whitespace() {
            let signature = signature.replace('T', ty);
            let (operands, result) = signature.split_once("->").unwrap();
            let split = |word: &str| {
                word.split_once('.')
                    .map_or((word.into(), String::new()), |(ty, values)| (ty.into(), values.into()))
            };
            let operands: Vec<_> = operands.split_whitespace().map(split).collect();
            let bodies = bodies(instructions.trim(), &NAMES[..operands.len()], result.trim());
            all.extend(bodies.into_iter().map(|body| Case {
                operands: operands.clone(),
                result: result.trim().into(),
                body,
            }));
        }
    }
    all
}

fn bodies(instructions: &str, names: &[&str], result: &str) -> Vec<String> {
    if instructions.starts_with('%') {
        return vec![instructions.into()];
    }
    let (all, rest) = (names.join(" "), names[1..].join(" "));
    let plain = |op: &str| match op.starts_with("Op") {
        true => format!("%r = {op} %{result} {all}"),
        false => format!("%r = OpExtInst %{result} %glsl {op} {all}"),
    };
    let atomic = |op: &str| {
        let semantics = if op == "OpAtomicCompareExchange" { "%zero %zero" } else { "%zero" };
        format!(
            "%old = {op} %u32 %at0 %one {semantics} {rest}  %new = OpLoad %u32 %at0
             %r = OpCompositeConstruct %two_u32 %old %new"
        )
    };
    match instructions.strip_prefix("atomic") {
        Some(ops) => ops.split_whitespace().map(atomic).collect(),
        None => instructions.split_whitespace().map(plain).collect(),
    }
}

impl Case {
    fn assembly(&self) -> String {
        let types: Vec<&str> =
            self.operands.iter().map(|(ty, _)| ty.as_str()).chain([self.result.as_str()]).collect();
        let is_absent =
            |name: &str| OPTIONAL.iter().any(|&(it, _)| it == name) && !types.contains(&name);
        let [mut head, mut globals, mut body] = [const { String::new() }; 3];
        for (_, capability) in OPTIONAL.iter().filter(|(name, _)| types.contains(name)) {
            writeln!(head, "OpCapability {capability}").unwrap();
        }
        head += "OpCapability Shader  %glsl = OpExtInstImport \"GLSL.std.450\"  OpMemoryModel Logical GLSL450
                 OpEntryPoint GLCompute %main \"main\" %global  OpExecutionMode %main LocalSize 64 1 1
                 OpDecorate %global BuiltIn GlobalInvocationId\n";
        for (name, declaration) in TYPES.iter().filter(|(name, _)| !is_absent(name)) {
            writeln!(globals, "%{name} = {declaration}").unwrap();
            if declaration.starts_with("OpTypeStruct") {
                writeln!(
                    head,
                    "OpMemberDecorate %{name} 0 Offset 0  OpMemberDecorate %{name} 1 Offset 4"
                )
                .unwrap();
            }
        }
        globals += "%void = OpTypeVoid  %function = OpTypeFunction %void  %bool = OpTypeBool  %v2bool = OpTypeVector %bool 2
                    %zero = OpConstant %u32 0  %one = OpConstant %u32 1  %three = OpConstant %u32 3
                    %to_ids = OpTypePointer Input %v3u32  %global = OpVariable %to_ids Input
                    %to_f32 = OpTypePointer Private %f32  %own_f32 = OpVariable %to_f32 Private
                    %to_i32 = OpTypePointer Private %i32  %own_i32 = OpVariable %to_i32 Private\n";
        for (n, &ty) in types.iter().enumerate() {
            let stored = if ty == "bool" { "u32" } else { ty };
            if ty.starts_with('m') {
                writeln!(head, "OpMemberDecorate %block{n} 0 ColMajor  OpMemberDecorate %block{n} 0 MatrixStride 16").unwrap();
            }
            head += &format!(
                "OpDecorate %array{n} ArrayStride {STRIDE}  OpDecorate %block{n} Block  OpMemberDecorate %block{n} 0 Offset 0
                 OpDecorate %buffer{n} DescriptorSet 0  OpDecorate %buffer{n} Binding {n}\n"
            );
            globals += &format!(
                "%array{n} = OpTypeRuntimeArray %{stored}  %block{n} = OpTypeStruct %array{n}
                 %to_block{n} = OpTypePointer StorageBuffer %block{n}  %to{n} = OpTypePointer StorageBuffer %{stored}
                 %buffer{n} = OpVariable %to_block{n} StorageBuffer\n"
            );
            writeln!(body, "%at{n} = OpAccessChain %to{n} %buffer{n} %zero %id").unwrap();
            body += &match (n < self.operands.len(), ty == "bool") {
                (true, false) => format!("{} = OpLoad %{ty} %at{n}\n", NAMES[n]),
                (true, true) => format!(
                    "%bit{n} = OpLoad %u32 %at{n}  {} = OpIEqual %bool %bit{n} %one\n",
                    NAMES[n]
                ),
                (false, false) => format!("{}  OpStore %at{n} %r", self.body),
                (false, true) => format!(
                    "{}  %bit = OpSelect %u32 %r %one %zero  OpStore %at{n} %bit",
                    self.body
                ),
            };
        }
        format!(
            "{head} {globals} %main = OpFunction %void None %function  %entry = OpLabel
             %ids = OpLoad %v3u32 %global  %id = OpCompositeExtract %u32 %ids 0  {body}  OpReturn  OpFunctionEnd"
        )
    }

    fn scene(&self, choices: &mut Choices) -> Scene {
        let buffers = 0..=self.operands.len();
        let declared: String = buffers
            .clone()
            .map(|n| format!("BUFFER b{n} DATA_TYPE uint32 SIZE 1 FILL 0\n"))
            .collect();
        let bound: String = buffers
            .map(|n| format!("BIND BUFFER b{n} AS storage DESCRIPTOR_SET 0 BINDING {n}\n"))
            .collect();
        let script = format!(
            "SHADER compute test SPIRV-ASM TARGET_ENV spv1.3\n{}\nEND\n{declared}PIPELINE compute p\nATTACH test\n{bound}END\nRUN p {} 1 1",
            self.assembly(),
            CASES / 64
        );
        let mut scene = amber::read(&script).unwrap();
        scene.resources.iter_mut().for_each(|resource| resource.data = vec![0; CASES * STRIDE]);
        for ((ty, values), resource) in self.operands.iter().zip(&mut scene.resources) {
            let channel = channel(ty);
            let size = if ty.starts_with('m') {
                STRIDE
            } else if ty.starts_with('v') {
                16
            } else {
                channel.bytes()
            };
            for component in resource
                .data
                .chunks_mut(STRIDE)
                .flat_map(|all| all[..size].chunks_mut(channel.bytes()))
            {
                let bits = match channel {
                    _ if ty == "bool" => choices.between(0, 1) as u64,
                    Channel::Float(width) => float(width, values, choices),
                    _ => integer(channel.bits(), values, choices),
                };
                component.copy_from_slice(&bits.to_le_bytes()[..channel.bytes()]);
            }
        }
        scene
    }
}

fn channel(ty: &str) -> Channel {
    let width = ty[ty.len() - 2..].parse().unwrap_or(32);
    if ty.contains(['f', 'm']) { Channel::Float(width) } else { Channel::Uint(width) }
}

fn random_bits(choices: &mut Choices) -> u64 {
    (0..4).fold(0, |bits, _| bits << 16 | choices.between(0, 0xffff) as u64)
}

fn integer(width: u32, values: &str, choices: &mut Choices) -> u64 {
    let near_power = (1u64 << choices.between(0, width as usize - 1))
        .wrapping_add(choices.between(0, 2) as u64)
        - 1;
    let bits = ones(width)
        & match choices.between(0, 5) {
            _ if values == "small" => {
                return choices.between(0, 33) as u64 >> choices.between(0, 1);
            }
            0 => (choices.between(0, 4) as u64).wrapping_sub(2),
            1 => (1u64 << (width - 1)) + choices.between(0, 2) as u64 - 1,
            2 => near_power,
            3 => near_power.wrapping_neg(),
            _ => random_bits(choices) >> choices.between(0, 32),
        };
    if values == "divisor" && (bits == 0 || bits == ones(width)) { 3 } else { bits }
}

fn float(width: u8, values: &str, choices: &mut Choices) -> u64 {
    use std::f64::consts::{FRAC_PI_2, PI};
    let encode = |x: f64| match width {
        16 => f16::from_f64(x).to_bits().into(),
        32 => (x as f32).to_bits().into(),
        _ => x.to_bits(),
    };
    let sign = (choices.between(0, 1) as u64) << (width - 1);
    let fraction = (random_bits(choices) >> 11) as f64 / (1u64 << 53) as f64;
    let infinity = encode(f64::INFINITY);
    let least_normal = infinity & infinity.wrapping_neg();
    let landmarks = [
        0.5,
        1.0,
        1.5,
        2.0,
        2.5,
        FRAC_PI_2,
        PI,
        255.0,
        2048.0,
        65504.0,
        16777216.0,
        2147483648.0,
        4294967296.0,
    ];
    let within = match values {
        "unit" => 2,
        "tame" => 7,
        _ => landmarks.len(),
    };
    sign | match (choices.between(0, 7), values) {
        (_, "short") => encode(f16::from_f64(fraction * 100.0).to_f64()),
        (0 | 1, _) => {
            encode(landmarks[choices.between(0, within - 1)]) + choices.between(0, 2) as u64 - 1
        }
        (2, _) => encode(choices.between(0, if values == "unit" { 4 } else { 16 }) as f64 / 4.0),
        (3, "") => [0, 1, least_normal - 1, least_normal, infinity - 1, infinity, infinity + 1]
            [choices.between(0, 6)],
        (4, "") => random_bits(choices) % infinity,
        (_, "unit") => encode(fraction),
        _ => encode(fraction * [0.01, 1.0, 4.0, 20.0][choices.between(0, 3)]),
    }
}

/// Whether the driver is known to be wrong on `body` with this first operand.
fn is_known_fault(body: &str, operand: f64) -> bool {
    let rounds_double = ["%f64 %glsl Trunc", "%f64 %glsl Round"].iter().any(|op| body.contains(op));
    let is_minus_zero = operand.is_sign_negative() && -operand < f32::MIN_POSITIVE.into();
    let is_near_half = (0.5..0.5 + 1e-7).contains(&operand.abs().fract());
    (driver_is("lavapipe") && rounds_double && (operand.abs() >= 16777216.0 || is_near_half))
        || (driver_is("swiftshader") && body.contains("Atan2") && is_minus_zero)
}

/// Holds each case that has, or has not, an optional type against the driver.
fn hold(is_optional: bool) {
    let mut failures = Vec::new();
    let mut count = 0;
    for (index, case) in cases().into_iter().enumerate() {
        let types = case.operands.iter().map(|(ty, _)| ty).chain([&case.result]);
        if types.clone().any(|ty| OPTIONAL.iter().any(|(name, _)| name == ty)) != is_optional {
            continue;
        }
        let name = format!("{} on {:?}", case.body, types.collect::<Vec<_>>());
        let scene = case.scene(&mut Choices::seeded("operands", &[index as u64]));
        let judgement = judged(&scene);
        if share(&judgement) < 0.04 {
            failures.push(format!("{name}: only {:.1}% is constrained", share(&judgement) * 100.0));
        }
        let Some(outputs) = on_driver(&scene) else { continue };
        count += 1;
        let Some(violation) = judgement.check(&outputs) else { continue };
        let operands = |offset: usize| {
            let read = |((ty, _), resource): (&(String, _), &Resource)| {
                channel(ty).read(&resource.data[offset / STRIDE * STRIDE..])
            };
            case.operands.iter().zip(&scene.resources).map(read).collect::<Vec<_>>()
        };
        let mut wrong = violation.offsets.iter().map(|&offset| operands(offset));
        if let Some(operands) = wrong.find(|operands| !is_known_fault(&case.body, operands[0])) {
            failures.push(format!("{name} is wrong on {operands:?}; first, {violation}"));
        }
    }
    eprintln!("{count} instructions and types were held against the driver");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_driver_stays_within_the_judge_at_32_bits() {
    hold(false);
}

#[test]
fn a_driver_stays_within_the_judge_at_16_and_64_bits() {
    hold(true);
}

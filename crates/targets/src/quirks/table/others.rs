//! The quirks of SPIRV-Cross, glslang and drivers.

use isoshade_scene::Language;
use isoshade_spirv::Feature::*;
use isoshade_spirv::{Definitions, GlslStd450Op, Module, Op};

use crate::quirks::Effect::*;
use crate::quirks::Scope::*;
use crate::quirks::Sign::*;
use crate::quirks::{Quirk, Witness};

/// A store out of bounds that never runs, at an index which is constant only in GLSL.
const DEAD_INDEX: &str = "%Pair = OpTypeArray %uint %two
    %pPair = OpTypePointer Private %Pair
    %pItem = OpTypePointer Private %uint
    %pair = OpVariable %pPair Private
    %none = OpINotEqual %bool %x %x
    OpSelectionMerge %end None
    OpBranchConditional %none %dead %end
    %dead = OpLabel
    %index = OpBitcast %int %two
    %item = OpAccessChain %pItem %pair %index
    OpStore %item %x
    OpBranch %end
    %end = OpLabel";

pub static QUIRKS: &[Quirk] = &[
    Quirk {
        tools: &["spirv-cross"],
        scope: WriterOf(Language::Hlsl),
        fixed_in: None,
        reason: "HLSL has no integers of 8 bits, and those of 16 only by an option",
        effects: &[Lacks(ShortIntegers)],
        witness: Witness {
            target: "spirv-cross:hlsl+interp",
            lines: "OpCapability Int8
                %byte = OpTypeInt 8 0
                %low = OpUConvert %byte %x
                %wide = OpUConvert %uint %low
                OpStore %out %wide",
        },
    },
    Quirk {
        tools: &["spirv-cross"],
        scope: WithOption("es"),
        fixed_in: None,
        reason: "GLSL ES has no numbers of 64 bits",
        effects: &[Lacks(OtherWidths)],
        witness: Witness {
            target: "spirv-cross:es+interp",
            lines: "OpCapability Int64
                %long = OpTypeInt 64 0
                %wide = OpUConvert %long %x
                %narrow = OpUConvert %uint %wide
                OpStore %out %narrow",
        },
    },
    Quirk {
        tools: &["glslang"],
        scope: Whole,
        fixed_in: None,
        reason: "glslang folds `abs` and `sign` only at 32 bits",
        effects: &[ExcusesOutput(Has(has_odd_magnitude))],
        witness: Witness {
            target: "spirv-cross+interp",
            lines: "OpCapability Int64
                %long = OpTypeInt 64 1
                %negative = OpConstant %long -4294967297
                %magnitude = OpExtInst %long %glsl SAbs %negative
                %high = OpShiftRightArithmetic %long %magnitude %two
                %narrow = OpSConvert %uint %high
                OpStore %out %narrow",
        },
    },
    Quirk {
        tools: &["glslang"],
        scope: Whole,
        fixed_in: None,
        reason: "GLSL's rule for constant indices, which holds where they are never used",
        effects: &[ExcusesRefusal(Says("index out of range"))],
        witness: Witness { target: "spirv-cross+interp", lines: DEAD_INDEX },
    },
    Quirk {
        tools: &["gl", "wgpu:gl", "dawn:gl"],
        scope: Whole,
        fixed_in: None,
        reason: "a driver's rule for constant indices in GLSL, which holds where they are never used",
        effects: &[ExcusesRefusal(Says("index must be [<>]"))],
        witness: Witness { target: "wgpu:gl", lines: DEAD_INDEX },
    },
    Quirk {
        tools: &["llvmpipe"],
        scope: Whole,
        fixed_in: Some("26.2"),
        reason: "llvmpipe leaves loops after 65,535 iterations of the invocations that run together",
        effects: &[ExcusesOutput(LoopsOver(65_535 / 16))],
        witness: Witness {
            target: "vulkan:lavapipe",
            lines: "%many = OpConstant %uint 70000
                %prime = OpConstant %uint 31
                OpBranch %loop
                %loop = OpLabel
                %count = OpPhi %uint %zero %entry %next %loop
                %hash = OpPhi %uint %x %entry %mixed %loop
                %next = OpIAdd %uint %count %one
                %scaled = OpIMul %uint %hash %prime
                %mixed = OpBitwiseXor %uint %scaled %next
                %more = OpULessThan %bool %next %many
                OpLoopMerge %end %loop None
                OpBranchConditional %more %loop %end
                %end = OpLabel
                OpStore %out %mixed",
        },
    },
];

/// What is constant in the text cannot be told from the module.
fn has_odd_magnitude(module: &Module) -> bool {
    let known = Definitions::of(module);
    module.all(Op::ExtInst).any(|inst| {
        let function = inst.word_at(1).and_then(GlslStd450Op::from_u32);
        let components = inst.ty.and_then(|ty| known.components(ty));
        matches!(function, Some(GlslStd450Op::SAbs | GlslStd450Op::SSign))
            && components.is_some_and(|(scalar, _)| scalar.bytes() != 4)
    })
}

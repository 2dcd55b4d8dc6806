//! The quirks of Tint, alone and within Dawn.

use isoshade_spirv::Feature::*;
use isoshade_spirv::{Module, Op};

use super::devices::FLOAT_SUM;
use crate::quirks::Effect::*;
use crate::quirks::Scope::*;
use crate::quirks::Sign::*;
use crate::quirks::{Quirk, Witness};

/// Tint's errors for a constant expression that WGSL forbids.
const TINT_CONSTANT_RULES: &str = r"(?x) cannot\ be\ represented | division\ by\ zero | out\ of\ bounds
    | results\ in\ sign\ change | must\ be\ (?:less|greater)\ than | must\ be\ called\ with | called\ with\ '
    | can\ not\ be\ normalized | is\ undefined\ for";

pub static QUIRKS: &[Quirk] = &[
    Quirk {
        tools: &["dawn", "dawn:gl", "tint"],
        scope: FromSpirv,
        fixed_in: None,
        reason: "WGSL's rules for constant expressions, which hold where they never run",
        effects: &[ExcusesRefusal(Says(TINT_CONSTANT_RULES))],
        witness: Witness {
            target: "dawn",
            lines: "OpDecorate %amount SpecId 0
                %mask = OpConstant %int 31
                %amount = OpSpecConstant %int 31
                %cast = OpBitcast %int %amount
                %shifted = OpShiftLeftLogical %int %mask %cast
                %word = OpBitcast %uint %shifted
                OpStore %out %word",
        },
    },
    Quirk {
        tools: &["dawn", "dawn:gl", "tint"],
        scope: FromSpirv,
        fixed_in: None,
        reason: "WGSL has no numbers of 64 bits",
        effects: &[ExcusesRefusal(Has(has_long_numbers))],
        witness: Witness {
            target: "dawn",
            lines: "OpCapability Int64
                %long = OpTypeInt 64 0
                %wide = OpUConvert %long %x
                %narrow = OpUConvert %uint %wide
                OpStore %out %narrow",
        },
    },
    Quirk {
        tools: &["tint"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "Tint reads SPIR-V up to 1.3",
        effects: &[Lacks(LaterVersion)],
        witness: Witness { target: "tint+interp", lines: "OpStore %out %one" },
    },
    Quirk {
        tools: &["tint"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "Tint does not take `OpIAddCarry` and its like",
        effects: &[Lacks(CarryArithmetic)],
        witness: Witness {
            target: "tint+interp",
            lines: "; Version: 1.3
                %Pair = OpTypeStruct %uint %uint
                %sum = OpIAddCarry %Pair %x %x",
        },
    },
    Quirk {
        tools: &["tint"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "Tint does not take the fall-through of a switch",
        effects: &[Lacks(FallThrough)],
        witness: Witness {
            target: "tint+interp",
            lines: "; Version: 1.3
                OpSelectionMerge %end None
                OpSwitch %x %end 1 %first 2 %second
                %first = OpLabel
                OpStore %out %one
                OpBranch %second
                %second = OpLabel
                OpStore %out %two
                OpBranch %end
                %end = OpLabel",
        },
    },
    Quirk {
        tools: &["tint"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "Tint does not take integers of 8 or 16 bits",
        effects: &[Lacks(OtherWidths)],
        witness: Witness {
            target: "tint+interp",
            lines: "; Version: 1.3
                OpCapability Int16
                %short = OpTypeInt 16 0
                %seven = OpConstant %short 7
                %wide = OpUConvert %uint %seven
                OpStore %out %wide",
        },
    },
    Quirk {
        tools: &["tint"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "Tint does not take `OpIsNan` or `OpIsInf`",
        effects: &[Lacks(FloatClasses)],
        witness: Witness {
            target: "tint+interp",
            lines: "; Version: 1.3
                %real = OpConvertUToF %float %x
                %endless = OpIsInf %bool %real
                %word = OpSelect %uint %endless %one %two
                OpStore %out %word",
        },
    },
    Quirk {
        tools: &["tint"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "WGSL's rule that a barrier is in control flow that it can prove uniform",
        effects: &[ExcusesRefusal(Says("must only be called from uniform control flow"))],
        witness: Witness {
            target: "tint:wgsl+interp",
            lines: "; Version: 1.3
                %flags = OpConstant %uint 264
                %same = OpIEqual %bool %x %x
                OpSelectionMerge %end None
                OpBranchConditional %same %wait %end
                %wait = OpLabel
                OpControlBarrier %two %two %flags
                OpBranch %end
                %end = OpLabel",
        },
    },
    Quirk {
        tools: &["dawn", "dawn:gl", "tint"],
        scope: Whole,
        fixed_in: None,
        reason: "`atomic<f32>` is naga's own extension of WGSL",
        effects: &[ExcusesRefusal(Says("'atomic' only supports"))],
        witness: Witness { target: "dawn", lines: FLOAT_SUM },
    },
];

fn has_long_numbers(module: &Module) -> bool {
    module.all(Op::TypeInt).chain(module.all(Op::TypeFloat)).any(|it| it.word_at(0) == Some(64))
}

//! The quirks of naga.

use isoshade_spirv::Feature::*;
use isoshade_spirv::{Definitions, Module, Op, needs_scalar_layout};

use crate::quirks::Effect::*;
use crate::quirks::Scope::*;
use crate::quirks::Sign::*;
use crate::quirks::{Quirk, Witness};

/// naga's errors for a constant expression that WGSL forbids, by their variants or their words.
const NAGA_CONSTANT_RULES: &str = r"(?xi) (?:Divide|Division|Remainder)\ ?By\ ?Zero | IndexOutOfBounds
    | NegativeIndex | InvalidAccess\(\s*Constant | ShiftAmountTooLarge | ShiftedMoreThan32Bits
    | BitfieldRangeTooLarge | InvalidClamp | InvalidMathArgValue | Overflow\( | Literal\(\s*(?:NaN|Infinity)
    | (?:WGSL\ reader: | Pipeline\ constant\ error)\ .*(?:overflow | out\ of\ (?:bounds|valid\ range)
      | shift\ operation | is\ NaN | infinite | cannot\ represent | by\ zero | built-in\ function
      | invalid\ (?:value|argument) | greater\ than | negative)";

pub static QUIRKS: &[Quirk] = &[
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga does not take `OpIAddCarry` and its like",
        effects: &[Lacks(CarryArithmetic)],
        witness: Witness {
            target: "naga+interp",
            lines: "%Pair = OpTypeStruct %uint %uint
                %sum = OpIAddCarry %Pair %x %x",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga does not take `OpSpecConstantOp`",
        effects: &[Lacks(SpecConstantOp)],
        witness: Witness {
            target: "naga+interp",
            lines: "%three = OpSpecConstantOp %uint IAdd %one %two
                OpStore %out %three",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga does not take `OpQuantizeToF16`, nor `Modf` and `Frexp` with a pointer",
        effects: &[Lacks(FloatParts)],
        witness: Witness {
            target: "naga+interp",
            lines: "%real = OpConvertUToF %float %x
                %coarse = OpQuantizeToF16 %float %real",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: TextWriter,
        fixed_in: None,
        reason: "naga writes no `OpIsNan` or `OpIsInf` as WGSL",
        effects: &[Lacks(FloatClasses)],
        witness: Witness {
            target: "naga:wgsl+interp",
            lines: "%real = OpConvertUToF %float %x
                %endless = OpIsInf %bool %real
                %word = OpSelect %uint %endless %one %two
                OpStore %out %word",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga does not take `OpCopyLogical`",
        effects: &[Lacks(CopyLogical)],
        witness: Witness {
            target: "naga+interp",
            lines: "%Other = OpTypeStruct %uint
                %whole = OpLoad %Data %data
                %copy = OpCopyLogical %Other %whole",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga does not take `OpTerminateInvocation`",
        effects: &[Lacks(TerminateInvocation)],
        witness: Witness {
            target: "naga+interp",
            lines: "OpExtension \"SPV_KHR_terminate_invocation\"
                OpTerminateInvocation
                %after = OpLabel",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga does not take `OpSelect` on anything but scalars and vectors",
        effects: &[Lacks(AggregateSelect), ExcusesRefusal(Has(selects_aggregate))],
        witness: Witness {
            target: "naga+interp",
            lines: "%whole = OpLoad %Data %data
                %either = OpSelect %Data %true %whole %whole
                OpStore %data %either",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga does not take integers of 8 or 16 bits",
        effects: &[Lacks(ShortIntegers), ExcusesRefusal(Has(has_short_integers))],
        witness: Witness {
            target: "naga+interp",
            lines: "OpCapability Int16
                %short = OpTypeInt 16 0
                %seven = OpConstant %short 7
                %wide = OpUConvert %uint %seven
                OpStore %out %wide",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga does not take combined image samplers",
        effects: &[ExcusesRefusal(Has(Module::has_combined_sampler))],
        witness: Witness {
            target: "naga+interp",
            lines: "OpDecorate %picture DescriptorSet 0
                OpDecorate %picture Binding 1
                %Image = OpTypeImage %float 2D 0 0 0 1 Unknown
                %Combined = OpTypeSampledImage %Image
                %pCombined = OpTypePointer UniformConstant %Combined
                %picture = OpVariable %pCombined UniformConstant
                %both = OpLoad %Combined %picture
                %image = OpImage %Image %both",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga does not take scalar block layout",
        effects: &[ExcusesRefusal(Has(needs_scalar_layout))],
        witness: Witness {
            target: "naga+interp",
            lines: "OpDecorate %Points ArrayStride 12
                OpDecorate %Mesh Block
                OpMemberDecorate %Mesh 0 Offset 0
                OpDecorate %mesh DescriptorSet 0
                OpDecorate %mesh Binding 1
                %uvec3 = OpTypeVector %uint 3
                %Points = OpTypeArray %uvec3 %two
                %Mesh = OpTypeStruct %Points
                %pMesh = OpTypePointer StorageBuffer %Mesh
                %mesh = OpVariable %pMesh StorageBuffer
                %word = OpAccessChain %pWord %mesh %zero %one %zero
                OpStore %word %x",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: FromSpirv,
        fixed_in: None,
        reason: "WGSL's rules for constant expressions, which naga keeps where they never run",
        effects: &[ExcusesRefusal(Says(NAGA_CONSTANT_RULES))],
        witness: Witness {
            target: "naga+interp",
            lines: "%none = OpINotEqual %bool %x %x
                OpSelectionMerge %end None
                OpBranchConditional %none %dead %end
                %dead = OpLabel
                %quotient = OpUDiv %uint %x %zero
                OpStore %out %quotient
                OpBranch %end
                %end = OpLabel",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: Whole,
        fixed_in: None,
        reason: "naga's constant evaluator lacks most functions of doubles",
        effects: &[ExcusesRefusal(Says(r"InvalidMathArg\b"))],
        witness: Witness {
            target: "naga+interp",
            lines: "OpCapability Float64
                OpDecorate %half SpecId 0
                %double = OpTypeFloat 64
                %half = OpSpecConstant %double 0.5
                %root = OpExtInst %double %glsl Sqrt %half
                %whole = OpConvertFToU %uint %root
                OpStore %out %whole",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga refuses `OpSNegate` of an unsigned type",
        effects: &[GetsWrong(UnsignedNegation)],
        witness: Witness {
            target: "naga+interp",
            lines: "%negated = OpSNegate %uint %x
                OpStore %out %negated",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga refuses a pointer that is used after its construct",
        effects: &[GetsWrong(EscapingPointer)],
        witness: Witness {
            target: "naga+interp",
            lines: "OpBranch %loop
                %loop = OpLabel
                %word = OpAccessChain %pWord %data %zero
                OpLoopMerge %end %next None
                OpBranchConditional %true %end %next
                %next = OpLabel
                OpBranch %loop
                %end = OpLabel
                OpStore %word %one",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga takes a break from a loop for one from the switch within it",
        effects: &[GetsWrong(BreakThroughSwitch)],
        witness: Witness {
            target: "naga+interp",
            lines: "OpBranch %loop
                %loop = OpLabel
                OpLoopMerge %end %next None
                OpBranch %body
                %body = OpLabel
                OpSelectionMerge %after None
                OpSwitch %zero %after 0 %leave
                %leave = OpLabel
                OpBranch %end
                %after = OpLabel
                OpStore %out %max
                OpReturn
                %next = OpLabel
                OpBranch %loop
                %end = OpLabel",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga loses the fall-through of a switch",
        effects: &[GetsWrong(FallThrough)],
        witness: Witness {
            target: "naga+interp",
            lines: "OpSelectionMerge %end None
                OpSwitch %two %default 1 %case
                %default = OpLabel
                OpBranch %case
                %case = OpLabel
                OpStore %out %max
                OpBranch %end
                %end = OpLabel",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga goes by the signedness of types, and not of operations",
        effects: &[GetsWrong(MixedSignedness)],
        witness: Witness {
            target: "naga+interp",
            lines: "%least = OpExtInst %uint %glsl SMin %max %one
                OpStore %out %least",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga refuses `Normalize` and its like on scalars",
        effects: &[GetsWrong(ScalarGeometry)],
        witness: Witness {
            target: "naga+interp",
            lines: "%half = OpConstant %float 0.5
                %unit = OpExtInst %float %glsl Normalize %half
                %bits = OpBitcast %uint %unit",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga takes in the code of a block that nothing names",
        effects: &[GetsWrong(UnreachableCode)],
        witness: Witness {
            target: "naga+interp",
            lines: "OpBranch %end
                %nowhere = OpLabel
                OpReturn
                %end = OpLabel
                OpStore %out %max",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: SpirvReader,
        fixed_in: None,
        reason: "naga refuses the `Aligned` operand",
        effects: &[GetsWrong(Alignment)],
        witness: Witness { target: "naga+interp", lines: "OpStore %out %one Aligned 4" },
    },
    Quirk {
        tools: &["naga"],
        scope: Whole,
        fixed_in: None,
        reason: "naga lays out types in workgroup memory",
        effects: &[HarmlessInvalidity("VUID-StandaloneSpirv-None-10684")],
        witness: Witness {
            target: "naga+interp",
            lines: "%Tile = OpTypeArray %uint %two
                %pTile = OpTypePointer Workgroup %Tile
                %pCell = OpTypePointer Workgroup %uint
                %tile = OpVariable %pTile Workgroup
                %cell = OpAccessChain %pCell %tile %zero
                OpStore %cell %x",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: TextWriter,
        fixed_in: None,
        reason: "naga writes no fall-through as text",
        effects: &[Lacks(FallThrough)],
        witness: Witness {
            target: "naga:wgsl+interp",
            lines: "OpSelectionMerge %end None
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
        tools: &["naga"],
        scope: TextWriter,
        fixed_in: None,
        reason: "naga writes only some numbers that are not of 32 bits as text",
        effects: &[Lacks(OtherWidths)],
        witness: Witness {
            target: "naga:glsl+interp",
            lines: "OpCapability Int64
                %long = OpTypeInt 64 0
                %wide = OpUConvert %long %x
                %narrow = OpUConvert %uint %wide
                OpStore %out %narrow",
        },
    },
    Quirk {
        tools: &["naga"],
        scope: TextWriter,
        fixed_in: None,
        reason: "naga writes out again, and doubles at each link, a chain that a continue block uses",
        effects: &[GetsWrong(LongChain)],
        witness: Witness {
            target: "naga:glsl+none",
            lines: "OpBranch %loop
                %loop = OpLabel
                %v0 = OpLoad %uint %out
                %v1 = OpIMul %uint %v0 %v0  %v2 = OpIMul %uint %v1 %v1
                %v3 = OpIMul %uint %v2 %v2  %v4 = OpIMul %uint %v3 %v3
                %v5 = OpIMul %uint %v4 %v4  %v6 = OpIMul %uint %v5 %v5
                %v7 = OpIMul %uint %v6 %v6  %v8 = OpIMul %uint %v7 %v7
                %v9 = OpIMul %uint %v8 %v8  %v10 = OpIMul %uint %v9 %v9
                %v11 = OpIMul %uint %v10 %v10  %v12 = OpIMul %uint %v11 %v11
                %v13 = OpIMul %uint %v12 %v12  %v14 = OpIMul %uint %v13 %v13
                %v15 = OpIMul %uint %v14 %v14  %v16 = OpIMul %uint %v15 %v15
                %v17 = OpIMul %uint %v16 %v16  %v18 = OpIMul %uint %v17 %v17
                %v19 = OpIMul %uint %v18 %v18  %v20 = OpIMul %uint %v19 %v19
                %v21 = OpIMul %uint %v20 %v20  %v22 = OpIMul %uint %v21 %v21
                %v23 = OpIMul %uint %v22 %v22  %v24 = OpIMul %uint %v23 %v23
                %v25 = OpIMul %uint %v24 %v24  %v26 = OpIMul %uint %v25 %v25
                %v27 = OpIMul %uint %v26 %v26  %v28 = OpIMul %uint %v27 %v27
                OpLoopMerge %end %next None
                OpBranchConditional %true %end %next
                %next = OpLabel
                OpStore %out %v28
                OpBranch %loop
                %end = OpLabel",
        },
    },
];

fn selects_aggregate(module: &Module) -> bool {
    let known = Definitions::of(module);
    module.all(Op::Select).any(|it| it.ty.is_some_and(|ty| known.components(ty).is_none()))
}

fn has_short_integers(module: &Module) -> bool {
    module.all(Op::TypeInt).any(|it| matches!(it.word_at(0), Some(8 | 16)))
}

//! The names, values and parameters of enumerants and mask bits.

use rspirv::dr::Operand as Parameterised;
use rspirv::grammar::{GLSL_STD_450_INSTRUCTION_TABLE, LogicalOperand};

use super::Kind;

/// Mask bits whose spelling does not follow from the name of their constant.
const IRREGULAR_BITS: [(&str, &str); 2] = [("NOT_NAN", "NotNaN"), ("NSZ", "NSZ")];

/// Turns the name of a bit's constant, such as `CONST_OFFSET`, into its spelling in assembly.
fn spell_bit(constant: &str) -> String {
    if let Some((_, name)) = IRREGULAR_BITS.iter().find(|(from, _)| *from == constant) {
        return (*name).to_owned();
    }
    let spell = |word: &str| match word {
        "KHR" | "EXT" | "INTEL" | "NV" | "ARM" | "AMD" | "QCOM" | "ALTERA" => word.to_owned(),
        _ => word[..1].to_owned() + &word[1..].to_lowercase(),
    };
    constant.split('_').filter(|word| !word.is_empty()).map(spell).collect()
}

macro_rules! kinds {
    (values: $($value:ident)*; masks: $($mask:ident)*;) => {
        /// The assembly text of `word` as an operand of `kind`.
        pub fn name(kind: Kind, word: u32) -> Option<String> {
            match kind {
                Kind::Dim => Some(format!("{:?}", ::spirv::Dim::from_u32(word)?).replace("Dim", "")),
                $(Kind::$value => Some(format!("{:?}", ::spirv::$value::from_u32(word)?)),)*
                $(Kind::$mask => {
                    let bits = ::spirv::$mask::from_bits(word)?;
                    let names: Vec<_> = bits.iter_names().map(|(bit, _)| spell_bit(bit)).collect();
                    Some(if word == 0 { "None".to_owned() } else { names.join("|") })
                })*
                _ => None,
            }
        }

        /// The word that `text` stands for as an operand of `kind`.
        pub fn value(kind: Kind, text: &str) -> Option<u32> {
            match kind {
                Kind::Dim => Some(format!("Dim{text}").parse::<::spirv::Dim>().ok()? as u32),
                $(Kind::$value => Some(text.parse::<::spirv::$value>().ok()? as u32),)*
                $(Kind::$mask => mask_value(text, || {
                    ::spirv::$mask::all().iter_names().map(|(name, bit)| (name, bit.bits()))
                }),)*
                _ => None,
            }
        }

        /// Whether an operand of `kind` is a set of bits.
        pub fn is_mask(kind: Kind) -> bool {
            matches!(kind, $(Kind::$mask)|*)
        }

        fn is_known(kind: Kind, word: u32) -> bool {
            match kind {
                Kind::Dim => ::spirv::Dim::from_u32(word).is_some(),
                $(Kind::$value => ::spirv::$value::from_u32(word).is_some(),)*
                $(Kind::$mask => ::spirv::$mask::from_bits(word).is_some(),)*
                _ => false,
            }
        }
    };
}

kinds! {
    values: SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass
        SamplerAddressingMode SamplerFilterMode ImageFormat ImageChannelOrder ImageChannelDataType
        FPRoundingMode FPDenormMode QuantizationModes FPOperationMode OverflowModes LinkageType
        AccessQualifier HostAccessQualifier FunctionParameterAttribute Decoration BuiltIn Scope
        GroupOperation KernelEnqueueFlags Capability RayQueryIntersection
        RayQueryCommittedIntersectionType RayQueryCandidateIntersectionType PackedVectorFormat
        CooperativeMatrixLayout CooperativeMatrixUse TensorClampMode InitializationModeQualifier
        LoadCacheControl StoreCacheControl NamedMaximumNumberOfRegisters FPEncoding
        CooperativeVectorMatrixLayout ComponentType;
    masks: ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl
        MemorySemantics MemoryAccess KernelProfilingInfo RayFlags FragmentShadingRate
        RawAccessChainOperands CooperativeMatrixOperands CooperativeMatrixReduce
        TensorAddressingOperands MatrixMultiplyAccumulateOperands TensorOperands;
}

fn mask_value<I>(text: &str, bits: impl Fn() -> I) -> Option<u32>
where
    I: Iterator<Item = (&'static str, u32)>,
{
    let bit_named = |name: &str| bits().find(|(bit, _)| spell_bit(bit) == name).map(|(_, bit)| bit);
    text.split('|').try_fold(0, |mask, name| {
        let bit = match name {
            "None" => 0,
            // Bits that came from an extension keep their old name as an alias.
            _ => bit_named(name).or_else(|| bit_named(name.strip_suffix("KHR")?))?,
        };
        Some(mask | bit)
    })
}

/// The operands that follow `word` as an operand of `kind`; `None` if the grammar lacks it.
pub fn parameters(kind: Kind, word: u32) -> Option<Vec<LogicalOperand>> {
    if !is_known(kind, word) {
        return None;
    }
    // A mask's parameters come in the order of its bits, which rspirv does not keep.
    let by_bit = |operand: fn(u32) -> Parameterised| {
        let bits = (0..32).map(|bit| 1 << bit).filter(|bit| word & bit != 0);
        bits.flat_map(|bit| operand(bit).additional_operands()).collect()
    };
    macro_rules! mask {
        ($kind:ident) => {
            by_bit(|bit| Parameterised::$kind(::spirv::$kind::from_bits_retain(bit)))
        };
    }
    Some(match kind {
        Kind::ImageOperands => mask!(ImageOperands),
        Kind::LoopControl => mask!(LoopControl),
        Kind::MemoryAccess => mask!(MemoryAccess),
        Kind::TensorAddressingOperands => mask!(TensorAddressingOperands),
        Kind::TensorOperands => mask!(TensorOperands),
        Kind::ExecutionMode => {
            Parameterised::ExecutionMode(::spirv::ExecutionMode::from_u32(word)?)
                .additional_operands()
        }
        Kind::Decoration => {
            Parameterised::Decoration(::spirv::Decoration::from_u32(word)?).additional_operands()
        }
        _ => Vec::new(),
    })
}

/// The names and numbers of the instructions of an extended set, where they are known.
pub fn extended_instructions(set: &str) -> impl Iterator<Item = (&'static str, u32)> {
    use rspirv::grammar as tables;
    let table = match set {
        "GLSL.std.450" => Some(&GLSL_STD_450_INSTRUCTION_TABLE),
        "NonSemantic.Shader.DebugInfo.100" => {
            Some(&tables::NONSEMANTIC_SHADER_DEBUGINFO_100_INSTRUCTION_TABLE)
        }
        "NonSemantic.DebugPrintf" => Some(&tables::NONSEMANTIC_DEBUGPRINTF_INSTRUCTION_TABLE),
        _ => None,
    };
    table.into_iter().flat_map(|table| table.iter()).map(|inst| (inst.opname, inst.opcode.into()))
}

//! What a module does besides carrying values about, and what those operations are called.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::oddities::{Oddity, unnamed_blocks};
use isoshade_spirv::{Definitions, GlslStd450Op, Id, Instruction, Module, Op, Scalar};

/// What comes before the name of an operation whose signedness is not that of all its types.
const MIXED_SIGN: &str = "mixed-sign ";

/// How surely an operation is the cause of a minimal module's fault. The rest of that module only
/// shows the fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rarity {
    /// Any shader has the like.
    #[default]
    Common,
    /// Its signedness is not that of all its types.
    MixedSign,
    /// Control flow of an unusual shape, which reduction takes away wherever it can.
    OddShape(Reverse<Oddity>),
}

impl Rarity {
    /// That of the operation with this name.
    pub fn of(name: &str) -> Self {
        match name {
            _ if let Some(oddity) = Oddity::named(name) => Self::OddShape(Reverse(oddity)),
            _ if name.starts_with(MIXED_SIGN) => Self::MixedSign,
            _ => Self::Common,
        }
    }
}

/// The names of what `module` does besides plumbing, such as `OpIAdd` or `Fract`. Reduction takes
/// these away first, so those of a minimal module say much about its fault.
pub fn essence(module: &Module) -> BTreeSet<String> {
    named_operations(module).map(|(name, _)| name).collect()
}

/// Each such instruction, with its name.
pub fn named_operations(module: &Module) -> impl Iterator<Item = (String, &Instruction)> {
    let (definitions, unnamed) = (Definitions::of(module), unnamed_blocks(module));
    let code = module.functions().flat_map(|it| it.instructions.iter().map(move |inst| (it, inst)));
    code.filter_map(move |(function, inst)| match inst.op {
        Op::Label if inst.id.is_some_and(|label| unnamed.contains(&label)) => {
            Some((Oddity::UnnamedBlock.name().to_owned(), inst))
        }
        _ if is_plumbing(inst, &definitions) => None,
        _ if let Some(oddity) = Oddity::of(inst, function) => {
            Some((oddity.name().to_owned(), inst))
        }
        _ => Some((name(inst, &definitions), inst)),
    })
}

pub(super) fn operations(module: &Module) -> impl Iterator<Item = &Instruction> {
    let definitions = Definitions::of(module);
    let code = module.functions().flat_map(|function| function.instructions);
    code.filter(move |inst| !is_plumbing(inst, &definitions))
}

/// A compiler that takes signedness from the types gets a whole family of operations wrong, so
/// with mixed signs they share a name.
fn name(inst: &Instruction, definitions: &Definitions) -> String {
    use GlslStd450Op::{FaceForward, Normalize, Reflect, Refract};
    let function = inst.word_at(1).filter(|_| inst.op == Op::ExtInst);
    let function = function.and_then(GlslStd450Op::from_u32);
    let is_signed = |ty: Id| match definitions.components(ty)?.0 {
        Scalar::Int(_) => Some(true),
        Scalar::Uint(_) => Some(false),
        _ => None,
    };
    let is_mixed = |family: &Family| {
        let operands = inst.operand_ids().skip(usize::from(function.is_some())).take(family.values);
        let types = operands.filter_map(|id| definitions.type_of(id)).chain(inst.ty);
        BTreeSet::from_iter(types.filter_map(is_signed).chain(family.reads_signed)).len() > 1
    };
    // Shading languages have operators for the scalars alone.
    let is_connective = matches!(inst.op, Op::LogicalAnd | Op::LogicalOr);
    let is_vector = |ty| definitions.components(ty).is_some_and(|(_, count)| count > 1);
    match (Family::of(inst.op, function).filter(is_mixed), function) {
        (Some(family), _) => format!("{MIXED_SIGN}{}", family.name),
        (None, Some(Normalize | Reflect | Refract | FaceForward))
            if !inst.ty.is_some_and(is_vector) =>
        {
            "geometry of scalars".to_owned()
        }
        (None, Some(function)) => format!("{function:?}"),
        (None, None) if is_connective && inst.ty.is_some_and(is_vector) => {
            "OpLogicalAnd or OpLogicalOr on vectors".to_owned()
        }
        (None, None) => format!("Op{:?}", inst.op),
    }
}

/// Integer operations that compilers handle in one place.
struct Family {
    name: &'static str,
    /// Whether the operation reads its operands as signed, unless that makes no difference.
    reads_signed: Option<bool>,
    /// The number of operands that are no shift amounts or places of bits.
    values: usize,
}

impl Family {
    fn of(op: Op, function: Option<GlslStd450Op>) -> Option<Self> {
        use GlslStd450Op::*;
        use Op::*;
        let (name, reads_signed, values) = match (op, function) {
            (_, Some(SMin | SMax | SClamp)) => ("min, max or clamp", Some(true), 3),
            (_, Some(UMin | UMax | UClamp)) => ("min, max or clamp", Some(false), 3),
            (_, Some(SAbs | SSign)) => ("abs or sign", Some(true), 1),
            (_, Some(FindSMsb)) => ("bit scan", Some(true), 1),
            (_, Some(FindUMsb)) => ("bit scan", Some(false), 1),
            (_, Some(FindILsb)) => ("bit scan", None, 1),
            (BitCount, _) => ("bit count", None, 1),
            (ShiftLeftLogical, _) => ("shift", None, 1),
            (ShiftRightLogical, _) => ("shift", Some(false), 1),
            (ShiftRightArithmetic, _) => ("shift", Some(true), 1),
            (BitFieldSExtract, _) => ("bit field", Some(true), 1),
            (BitFieldUExtract, _) => ("bit field", Some(false), 1),
            (SDiv, _) => ("division", Some(true), 2),
            (SRem | SMod, _) => ("remainder", Some(true), 2),
            (ConvertSToF, _) => ("conversion to float", Some(true), 1),
            (ConvertUToF, _) => ("conversion to float", Some(false), 1),
            (SConvert, _) => ("change of width", Some(true), 1),
            (UConvert, _) => ("change of width", Some(false), 1),
            (AtomicSMin | AtomicSMax, _) => ("atomic min or max", Some(true), 0),
            (AtomicUMin | AtomicUMax, _) => ("atomic min or max", Some(false), 0),
            (_, Some(Ldexp)) => ("exponent", Some(true), 2),
            (
                _,
                Some(
                    PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16
                    | UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16
                    | UnpackHalf2x16,
                ),
            ) => ("packing", Some(false), 1),
            (SNegate, _) => ("negation", Some(true), 1),
            _ => return None,
        };
        Some(Self { name, reads_signed, values })
    }
}

/// Whether `inst` only carries values about, as any shader must to have an output.
pub(super) fn is_plumbing(inst: &Instruction, definitions: &Definitions) -> bool {
    let is_constant = |at| {
        inst.id_at(at).and_then(|id| definitions.get(id)).is_some_and(|it| it.op.is_constant())
    };
    // This is how a boolean becomes a number.
    let is_conversion =
        inst.op == Op::Select && !is_constant(0) && is_constant(1) && is_constant(2);
    only_carries(inst.op) || is_conversion
}

/// Whether every instruction with the opcode `op` is [plumbing](is_plumbing).
pub(super) fn only_carries(op: Op) -> bool {
    use Op::*;
    matches!(op, Function | FunctionParameter | FunctionEnd | Return | ReturnValue | Unreachable)
        || matches!(op, Label | Branch | SelectionMerge | Phi | Line | NoLine | Undef)
        || matches!(op, Variable | Load | Store | AccessChain | InBoundsAccessChain)
        || matches!(op, CompositeConstruct | CompositeExtract | CopyObject | Bitcast)
}

#[cfg(test)]
mod tests {
    use super::*;
    use isoshade_spirv::text::assemble;

    #[test]
    fn odd_operations_are_named_by_their_family() {
        let names = |code: &str| {
            let text = format!(
                "OpCapability Shader\n%glsl = OpExtInstImport \"GLSL.std.450\"
                OpMemoryModel Logical GLSL450\n%void = OpTypeVoid\n%fn = OpTypeFunction %void
                %int = OpTypeInt 32 1\n%uint = OpTypeInt 32 0
                %bool = OpTypeBool\n%pair = OpTypeVector %bool 2\n%no = OpConstantNull %pair
                %float = OpTypeFloat 32\n%vec2 = OpTypeVector %float 2\n%f = OpConstant %float 1
                %i = OpConstant %int 1\n%u = OpConstant %uint 1
                %main = OpFunction %void None %fn\n%entry = OpLabel\n%x = {code}
                OpReturn\nOpFunctionEnd"
            );
            Vec::from_iter(essence(&assemble(&text, None).unwrap()))
        };
        assert_eq!(names("OpShiftRightLogical %uint %u %i"), ["OpShiftRightLogical"]);
        assert_eq!(names("OpShiftRightLogical %int %i %i"), ["mixed-sign shift"]);
        assert_eq!(names("OpShiftLeftLogical %int %u %u"), ["mixed-sign shift"]);
        assert_eq!(names("OpLogicalAnd %pair %no %no"), names("OpLogicalOr %pair %no %no"));
        assert_eq!(names("OpExtInst %vec2 %glsl UnpackHalf2x16 %i"), ["mixed-sign packing"]);
        assert_eq!(names("OpExtInst %float %glsl Reflect %f %f"), ["geometry of scalars"]);
        assert_eq!(names("OpBitCount %uint %i"), ["mixed-sign bit count"]);
        assert_eq!(names("OpUndef %int\nOpReturn\n%orphan = OpLabel"), ["an unreachable block"]);
        assert_eq!(names("OpExtInst %int %glsl SMax %i %i"), ["SMax"]);
        assert_eq!(names("OpExtInst %uint %glsl UMin %u %i"), ["mixed-sign min, max or clamp"]);
    }
}

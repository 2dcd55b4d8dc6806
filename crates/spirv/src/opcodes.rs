//! The table of opcode properties: what the grammar does not say of an instruction.

use super::Op;

/// Each row is a property, the opcodes that have it, and after a `+` the properties that imply it.
macro_rules! table {
    ($($(#[$doc:meta])* $name:ident: $($op:ident)* $(+ $implied:ident)*;)*) => {
        /// The properties of an opcode.
        // An opcode is one word, so each method takes it by value.
        #[allow(clippy::wrong_self_convention)]
        pub trait Opcode: Copy {
            $($(#[$doc])* fn $name(self) -> bool;)*
        }

        impl Opcode for Op {
            $(#[inline] fn $name(self) -> bool {
                $(self == Op::$op ||)* $(self.$implied() ||)* false
            })*
        }
    };
}

table! {
    /// Whether it ends a block.
    is_terminator: Unreachable TerminateRayKHR IgnoreIntersectionKHR EmitMeshTasksEXT
        + is_branch + is_return + is_kill;
    /// Whether it goes to another block.
    is_branch: Branch + is_conditional_branch;
    /// Whether it chooses the next block by its first operand.
    is_conditional_branch: BranchConditional Switch;
    /// Whether it returns from a function.
    is_return: Return ReturnValue;
    /// Whether it ends a fragment's invocation.
    is_kill: Kill TerminateInvocation;
    /// Whether it makes its block the header of a construct.
    is_merge: SelectionMerge LoopMerge;
    /// Whether it only gives a place in the source.
    is_line: Line NoLine;
    /// Whether it only names or decorates its first operand.
    describes: Name MemberName Decorate MemberDecorate DecorateString MemberDecorateString;

    /// Whether it yields a pointer to a part of what its first operand points to.
    is_access_chain: AccessChain InBoundsAccessChain;
    /// Whether it is an atomic access through its first operand.
    is_atomic: AtomicLoad AtomicStore AtomicFlagClear + is_atomic_update;
    /// Whether it reads and writes through its first operand in one step.
    is_atomic_update: AtomicExchange AtomicCompareExchange AtomicCompareExchangeWeak
        AtomicIIncrement AtomicIDecrement AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT
        AtomicFlagTestAndSet + is_atomic_combination;
    /// Whether it combines an integer in memory with its fourth operand.
    is_atomic_combination: AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax
        AtomicAnd AtomicOr AtomicXor;
    /// Whether it reads the memory or the image that is its first operand, without a sampler.
    reads_first_operand: Load AtomicLoad ImageRead ImageSparseRead + is_atomic_update;
    /// Whether it writes the memory or the image that is its first operand.
    writes_first_operand: Store CopyMemory AtomicStore AtomicFlagClear ImageWrite + is_atomic_update;
    /// Whether it is a control barrier or a memory barrier.
    is_barrier: ControlBarrier MemoryBarrier;

    /// Whether it yields a derivative of its operand.
    is_derivative: DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse;
    /// Whether it needs the other invocations of its quad.
    takes_derivatives: ImageQueryLod + is_derivative + has_implicit_level;
    /// Whether it samples at a level that the derivatives of its coordinate choose.
    has_implicit_level: ImageSampleImplicitLod ImageSampleDrefImplicitLod ImageSampleProjImplicitLod
        ImageSampleProjDrefImplicitLod ImageSparseSampleImplicitLod ImageSparseSampleDrefImplicitLod
        ImageSparseSampleProjImplicitLod ImageSparseSampleProjDrefImplicitLod;
    /// Whether it compares texels with a reference depth.
    compares_depth: ImageSampleDrefImplicitLod ImageSampleDrefExplicitLod
        ImageSampleProjDrefImplicitLod ImageSampleProjDrefExplicitLod ImageDrefGather
        ImageSparseSampleDrefImplicitLod ImageSparseSampleDrefExplicitLod
        ImageSparseSampleProjDrefImplicitLod ImageSparseSampleProjDrefExplicitLod ImageSparseDrefGather;

    /// Whether its result depends on its operands alone, and it has no effect.
    is_computation: VectorShuffle CompositeConstruct CompositeExtract CompositeInsert CopyObject
        CopyLogical Transpose QuantizeToF16 Bitcast SNegate FNegate IAdd FAdd ISub FSub IMul FMul FDiv
        FRem FMod VectorTimesScalar MatrixTimesScalar VectorTimesMatrix MatrixTimesVector
        MatrixTimesMatrix OuterProduct Dot Any All IsNan IsInf IsFinite IsNormal SignBitSet
        LessOrGreater Ordered Unordered Select BitReverse BitCount
        + has_dynamic_component + is_conversion + is_integer_division + yields_pair + is_logical
        + is_comparison + is_shift + is_bitwise + is_bit_field;
    /// Whether it picks a component of a vector by a value, which must be in bounds.
    has_dynamic_component: VectorExtractDynamic VectorInsertDynamic;
    /// Whether it converts a number to another type.
    is_conversion: ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert;
    /// Whether it divides integers, and so may have undefined behaviour.
    is_integer_division: UDiv SDiv UMod SRem SMod;
    /// Whether its result is a structure of a low part and a high part.
    yields_pair: IAddCarry ISubBorrow UMulExtended SMulExtended;
    /// Whether it computes booleans from booleans, component by component.
    is_logical: LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot;
    /// Whether it compares numbers.
    is_comparison: FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan
        FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual
        FUnordGreaterThanEqual + is_integer_comparison;
    /// Whether it compares integers.
    is_integer_comparison: IEqual INotEqual UGreaterThan SGreaterThan UGreaterThanEqual
        SGreaterThanEqual ULessThan SLessThan ULessThanEqual SLessThanEqual;
    /// Whether it shifts its first operand by its second, which must be below the width.
    is_shift: ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical;
    /// Whether it works on each bit by itself.
    is_bitwise: BitwiseOr BitwiseXor BitwiseAnd Not;
    /// Whether it takes a field of bits, which must lie within the width.
    is_bit_field: BitFieldInsert BitFieldSExtract BitFieldUExtract;
    /// Whether an `OpSpecConstantOp` may apply it to integers and booleans in every version.
    is_specialisable: SConvert SNegate IAdd ISub IMul Select
        + is_integer_division + is_logical + is_integer_comparison + is_shift + is_bitwise;
}

#[cfg(test)]
mod tests {
    use rspirv::grammar::{INSTRUCTION_TABLE, reflect};

    use super::{Op, Opcode};

    #[test]
    fn the_table_agrees_with_the_grammar() {
        for entry in INSTRUCTION_TABLE.iter() {
            let (op, name) = (entry.opcode, entry.opname);
            let is_between =
                |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
            let computes = is_between(Op::VectorExtractDynamic, Op::Transpose)
                || is_between(Op::ConvertFToU, Op::QuantizeToF16)
                || is_between(Op::Bitcast, Op::BitCount)
                || op == Op::CopyLogical;
            assert_eq!(op.is_computation(), computes, "{name}");
            assert_eq!(op.is_terminator(), reflect::is_block_terminator(op), "{name}");
            assert_eq!(op.is_atomic(), name.starts_with("Atomic"), "{name}");
            assert_eq!(op.has_implicit_level(), name.ends_with("ImplicitLod"), "{name}");
            assert_eq!(op.compares_depth(), name.contains("Dref"), "{name}");
            assert_eq!(op.is_derivative(), is_between(Op::DPdx, Op::FwidthCoarse), "{name}");
            assert_eq!(
                op.is_comparison(),
                is_between(Op::IEqual, Op::FUnordGreaterThanEqual),
                "{name}"
            );
        }
    }
}

//! The features of SPIR-V that some compilers lack or get wrong.

/// Something valid that a compiler is known not to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Feature {
    /// `OpIAddCarry` and the other instructions that yield a pair.
    CarryArithmetic,
    /// An operation whose signedness is not that of its operands.
    MixedSignedness,
    /// A case of a switch that falls through.
    FallThrough,
    /// A break from a loop, from within a switch.
    BreakThroughSwitch,
    /// `OpSpecConstantOp`.
    SpecConstantOp,
    /// `OpCopyLogical`.
    CopyLogical,
    /// `OpSelect` on a matrix, an array or a struct.
    AggregateSelect,
    /// `OpTerminateInvocation`.
    TerminateInvocation,
    /// `OpSNegate` of an unsigned type.
    UnsignedNegation,
    /// A pointer or an image that is used after the construct that defines it.
    EscapingPointer,
    /// Many values that each use the one before twice. Written as one expression, they double each time.
    LongChain,
    /// Numbers that are not of 32 bits.
    OtherWidths,
    /// Integers of 8 or 16 bits.
    ShortIntegers,
    /// `Normalize`, `Reflect` and their like, on scalars.
    ScalarGeometry,
    /// `OpQuantizeToF16`, and the forms of `Modf` and `Frexp` that take a pointer.
    FloatParts,
    /// `OpIsNan` and `OpIsInf`.
    FloatClasses,
    /// A block that nothing names.
    UnreachableCode,
    /// The `Aligned` operand of a load or a store.
    Alignment,
    /// A version after 1.3.
    LaterVersion,
    /// Subgroup operations.
    Subgroups,
    /// Offsets and strides that no source language would choose.
    FreeLayout,
    /// Pointers into `PhysicalStorageBuffer` memory.
    DeviceAddresses,
    /// Those pointers in phis, in function variables, and in the values of structs.
    KeptAddresses,
    /// The capability `VariablePointers`.
    VariablePointers,
    /// Arrays of descriptors with no length, and non-uniform indices into them.
    DescriptorArrays,
    /// `OpAtomicFAddEXT` on a buffer.
    FloatAtomics,
    /// `OpAtomicFMinEXT` and `OpAtomicFMaxEXT` on a buffer.
    FloatAtomicBounds,
}

impl Feature {
    /// Those that any kind may bring in, that many of a kind's draws do, or that spoil a whole
    /// function for a compiler that gets them wrong.
    pub const PERVASIVE: [Self; 8] = [
        Self::MixedSignedness,
        Self::UnsignedNegation,
        Self::EscapingPointer,
        Self::OtherWidths,
        Self::ShortIntegers,
        Self::SpecConstantOp,
        Self::UnreachableCode,
        Self::Alignment,
    ];

    /// Those that are optional in Vulkan, and that only a reference has: no kind brings one in.
    pub const OF_REFERENCES: [Self; 6] = [
        Self::DeviceAddresses,
        Self::KeptAddresses,
        Self::VariablePointers,
        Self::DescriptorArrays,
        Self::FloatAtomics,
        Self::FloatAtomicBounds,
    ];
}

/// Features that transformations are not to bring in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Avoid {
    /// What the target says that it lacks.
    pub always: Vec<Feature>,
    /// What it is known to get wrong. One variant in 32 may have each, so that the fault is
    /// still reported and does not hide all others.
    pub mostly: Vec<Feature>,
}

impl Avoid {
    /// What a device without `features` does not take.
    pub fn without(features: &[Feature]) -> Self {
        Self { always: features.to_vec(), ..Self::default() }
    }

    /// What suits both this target and `other`.
    pub fn with(mut self, other: &Self) -> Self {
        fn add<T: Copy + PartialEq>(ours: &mut Vec<T>, theirs: &[T]) {
            let new: Vec<_> = theirs.iter().filter(|it| !ours.contains(it)).collect();
            ours.extend(new);
        }
        add(&mut self.always, &other.always);
        add(&mut self.mostly, &other.mostly);
        self
    }

    /// What the target lacks, and what it gets wrong.
    pub fn all(&self) -> Vec<Feature> {
        [&self.always[..], &self.mostly].concat()
    }
}

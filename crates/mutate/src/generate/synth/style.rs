//! Swarm selection: each program has its own subset of the motifs.
//!
//! A compiler that lacks or breaks one motif still takes the many programs without it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use isoshade_choices::{Choices, Weight};
use isoshade_scene::Stage;
use isoshade_spirv::{Feature, Version};

/// Something that a program may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Motif {
    /// State in SSA values that meet in phis, beside state in variables.
    Phis,
    Loops,
    /// Loops whose header is their continue target.
    OneBlockLoops,
    /// Statements in a continue construct.
    BusyContinues,
    Switches,
    FallThrough,
    /// A break out of a loop from within a switch.
    FarExits,
    /// A conditional exit with no selection construct around it.
    BareExits,
    /// Merge blocks and continue targets that nothing reaches.
    DeadEnds,
    /// Uses of a value after the construct that defines it.
    Escapes,
    EarlyReturns,
    Kills,
    Calls,
    /// Requests to unroll, flatten and inline, or not to.
    Hints,
    Vectors,
    /// `OpLogicalAnd` and `OpLogicalOr` on vectors.
    VectorLogic,
    /// Arrays and structs.
    Aggregates,
    Privates,
    /// Variables in a storage buffer.
    Buffers,
    /// Variables in workgroup memory, and values that cross it between barriers.
    Workgroup,
    Atomics,
    Division,
    Shifts,
    BitFields,
    /// The integer instructions of GLSL.std.450.
    Extended,
    /// Carries, borrows and the high halves of products.
    Wide,
    /// Operands whose signedness is not that of the result or of the operation.
    MixedSigns,
    Floats,
    SpecConstants,
    /// Operations across a subgroup, in a compute shader.
    Subgroups,
    /// Arithmetic on integers of 64 bits.
    LongIntegers,
    /// Arithmetic on integers of 8 and 16 bits.
    ShortIntegers,
    /// Pointers into `PhysicalStorageBuffer` memory.
    DeviceAddresses,
    /// Those pointers in phis, in function variables, and in the values of structs.
    KeptAddresses,
    /// Pointers into buffers and workgroup memory that are selected, moved, kept and passed.
    VariablePointers,
    /// Arrays of buffers and of textures, with no length and with non-uniform indices.
    DescriptorArrays,
    /// Atomic sums and exchanges of floats, beside those of integers.
    FloatAtomics,
    /// Atomic minima and maxima of floats, beside their sums.
    FloatAtomicBounds,
}

impl Motif {
    /// Every motif.
    pub fn all() -> impl Iterator<Item = Self> {
        ODDS.into_iter().map(|(motif, _)| motif)
    }

    /// Those that bring in any of `features`.
    pub fn needing(features: &[Feature]) -> impl Iterator<Item = Self> {
        Self::all().filter(|motif| motif.needs().iter().any(|it| features.contains(it)))
    }

    /// What a target must take for this motif to be of use.
    pub fn needs(self) -> &'static [Feature] {
        match self {
            Self::FallThrough => &[Feature::FallThrough],
            Self::FarExits => &[Feature::BreakThroughSwitch],
            Self::Wide => &[Feature::CarryArithmetic],
            Self::MixedSigns => &[Feature::MixedSignedness],
            Self::SpecConstants => &[Feature::SpecConstantOp],
            Self::Subgroups => &[Feature::Subgroups],
            Self::LongIntegers => &[Feature::OtherWidths],
            Self::ShortIntegers => &[Feature::OtherWidths, Feature::ShortIntegers],
            Self::DeviceAddresses => &[Feature::DeviceAddresses, Feature::Alignment],
            Self::KeptAddresses => &[Feature::DeviceAddresses, Feature::KeptAddresses],
            Self::VariablePointers => &[Feature::VariablePointers],
            Self::DescriptorArrays => &[Feature::DescriptorArrays],
            Self::FloatAtomics => &[Feature::FloatAtomics],
            Self::FloatAtomicBounds => &[Feature::FloatAtomics, Feature::FloatAtomicBounds],
            _ => &[],
        }
    }
}

/// In how many programs out of twelve each motif is on.
const ODDS: [(Motif, usize); 38] = {
    use Motif::*;
    [
        (Phis, 7),
        (Loops, 10),
        (OneBlockLoops, 3),
        (BusyContinues, 4),
        (Switches, 8),
        (FallThrough, 5),
        (FarExits, 3),
        (BareExits, 4),
        (DeadEnds, 3),
        (Escapes, 5),
        (EarlyReturns, 6),
        (Kills, 4),
        (Calls, 7),
        (Hints, 4),
        (Vectors, 7),
        (VectorLogic, 2),
        (Aggregates, 7),
        (Privates, 5),
        (Buffers, 6),
        (Workgroup, 4),
        (Atomics, 3),
        (Division, 7),
        (Shifts, 7),
        (BitFields, 5),
        (Extended, 7),
        (Wide, 1),
        (MixedSigns, 2),
        (Floats, 4),
        (SpecConstants, 1),
        (Subgroups, 4),
        (LongIntegers, 2),
        (ShortIntegers, 2),
        (DeviceAddresses, 2),
        (KeptAddresses, 9),
        (VariablePointers, 2),
        (DescriptorArrays, 1),
        (FloatAtomics, 6),
        (FloatAtomicBounds, 6),
    ]
};

/// What one program is like.
pub struct Style {
    pub motifs: Vec<Motif>,
    /// The weight of constants among the leaves of expressions.
    pub constants: usize,
    /// The greatest height of an expression.
    pub height: usize,
}

impl Style {
    pub fn draw(weights: &BTreeMap<Motif, Weight>, choices: &mut Choices) -> Self {
        let on = ODDS.into_iter().filter(|(motif, odds)| {
            choices.chance(*odds, 12) && weights.get(motif).is_none_or(|it| it.admits(choices))
        });
        Self {
            motifs: on.map(|(motif, _)| motif).collect(),
            constants: choices.one_of([3, 6, 16]),
            height: choices.one_of([1, 2, 2, 3]),
        }
    }

    /// This style without the optional features that such a program cannot use, which would keep it
    /// from the targets that lack them.
    pub fn within(mut self, stage: Stage, version: Version) -> Self {
        let has_float_atomics =
            stage == Stage::Compute && self.has(Motif::Atomics) && self.has(Motif::FloatAtomics);
        let has_addresses = version >= Version::V1_3 && self.has(Motif::DeviceAddresses);
        self.motifs.retain(|motif| match motif {
            Motif::DeviceAddresses | Motif::KeptAddresses => has_addresses,
            Motif::VariablePointers => version >= Version::V1_3,
            Motif::FloatAtomics | Motif::FloatAtomicBounds => has_float_atomics,
            _ => true,
        });
        self
    }

    pub fn has(&self, motif: Motif) -> bool {
        self.motifs.contains(&motif)
    }

    /// `weight` if the motif is on, and otherwise 0.
    pub fn weigh(&self, motif: Motif, weight: usize) -> usize {
        if self.has(motif) { weight } else { 0 }
    }
}

/// One of `options`, each as likely as its weight. The first must have some.
pub fn weighted<T: Copy, const N: usize>(choices: &mut Choices, options: [(usize, T); N]) -> T {
    let mut ticket = choices.below(options.iter().map(|(weight, _)| weight).sum());
    for (weight, option) in options {
        match ticket.checked_sub(weight) {
            Some(rest) => ticket = rest,
            None => return option,
        }
    }
    options[0].1
}

//! What sets one program apart from the next. Each has its own share of the language, so that no
//! construct is in all of them, and a compiler's fault on one hides no other.

use std::collections::{BTreeMap, BTreeSet};

use isoshade_choices::{Choices, Weight};
use isoshade_source::Feature;
use isoshade_source::operation::{Builtin, Callee};
use isoshade_source::syntax::Binary;
use serde::{Deserialize, Serialize};

macro_rules! motifs {
    ($($(#[$doc:meta])* $motif:ident $odds:literal,)*) => {
        /// Something that a synthesised program may use.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Motif {
            $($(#[$doc])* $motif,)*
        }

        /// In how many programs out of twelve each motif is on.
        const ODDS: &[(Motif, usize)] = &[$((Motif::$motif, $odds),)*];
    };
}

motifs! {
    Floats 7,
    Halves 2,
    Vectors 8,
    Matrices 5,
    Arrays 6,
    Structs 6,
    /// `@align` and `@size`.
    Layout 4,
    Buffers 5,
    Privates 6,
    Pointers 5,
    Calls 7,
    Loops 8,
    Switches 5,
    /// `break`, `continue` and early returns.
    Jumps 7,
    /// Variables that start as zero, with no value written.
    Zeroes 5,
    Shadows 3,
    /// Expressions of nothing but constants.
    Constants 6,
    Abstract 6,
    Overrides 3,
    /// The least and the greatest numbers, and those next to where a rule changes.
    Boundaries 6,
    Division 5,
    Shifts 5,
    /// The built-in functions that count and move bits.
    Bits 5,
    Conversions 7,
    /// Functions of floats whose results are only bounded.
    Approximations 5,
    Workgroup 4,
    Atomics 3,
    Textures 3,
    Derivatives 5,
    Discards 2,
    /// A function that nothing calls.
    Uncalled 3,
    /// The operations of subgroups: in a compute shader of one quad, and in that function.
    Subgroups 3,
    /// Depth textures, and comparison with them.
    Depths 3,
    Multisampling 2,
    /// A texture's second level of detail.
    Levels 2,
    /// A structure of a stage's inputs or outputs that nothing uses.
    Interfaces 1,
    /// Among the textures, naga's `binding_array`s, whose indices differ between invocations.
    DescriptorArrays 4,
    /// Among the atomics, naga's `atomic<f32>`.
    FloatAtomics 5,
}

impl Motif {
    /// Every motif.
    pub fn all() -> impl Iterator<Item = Self> {
        ODDS.iter().map(|&(motif, _)| motif)
    }

    /// The earlier motif of which this one is a variety.
    fn base(self) -> Option<Self> {
        match self {
            Self::DescriptorArrays => Some(Self::Textures),
            Self::FloatAtomics => Some(Self::Atomics),
            _ => None,
        }
    }
}

/// What one program is like.
pub struct Style {
    pub motifs: Vec<Motif>,
    pub lacks: BTreeSet<Feature>,
    /// The operators and built-in functions that it may apply.
    pub callees: Vec<Callee>,
    /// The weight of literals among the leaves of expressions.
    pub literals: usize,
    /// The greatest height of an expression.
    pub height: usize,
    /// The weight of statements that observe one operation.
    pub probes: usize,
}

impl Style {
    pub fn draw(
        weights: &BTreeMap<Motif, Weight>,
        lacks: &BTreeSet<Feature>,
        choices: &mut Choices,
    ) -> Self {
        let is_possible = |motif| match motif {
            Motif::Halves => !lacks.contains(&Feature::F16),
            Motif::Subgroups => !lacks.contains(&Feature::Subgroups),
            Motif::Depths => !lacks.contains(&Feature::DepthTextures),
            Motif::Multisampling => !lacks.contains(&Feature::MultisampledTextures),
            Motif::Levels => !lacks.contains(&Feature::TextureLevels),
            Motif::Atomics => !lacks.contains(&Feature::Atomics),
            Motif::Overrides => !lacks.contains(&Feature::Overrides),
            Motif::DescriptorArrays => !lacks.contains(&Feature::NagaBindingArrays),
            Motif::FloatAtomics => !lacks.contains(&Feature::FloatAtomics),
            _ => true,
        };
        let mut motifs = Vec::new();
        for &(motif, odds) in ODDS {
            let has_base = motif.base().is_none_or(|it| motifs.contains(&it));
            let is_on = has_base
                && choices.chance(odds, 12)
                && is_possible(motif)
                && weights.get(&motif).is_none_or(|it| it.admits(choices));
            motifs.extend(is_on.then_some(motif));
        }
        let mut this = Self {
            motifs,
            lacks: lacks.clone(),
            callees: Vec::new(),
            literals: choices.one_of([2, 4, 10]),
            height: choices.one_of([1, 2, 2, 3]),
            probes: choices.one_of([1, 4, 12]),
        };
        let share = choices.one_of([2, 4, 8]);
        for callee in Callee::all().filter(|it| !it.overloads().is_empty()) {
            let times = if matches!(callee, Callee::Builtin(_)) { 1 } else { 2 };
            if this.allows(callee) && choices.chance(share, 8) {
                this.callees.extend(std::iter::repeat_n(callee, times));
            }
        }
        this
    }

    fn allows(&self, callee: Callee) -> bool {
        match callee {
            Callee::Binary(Binary::Divide | Binary::Remainder) => self.has(Motif::Division),
            Callee::Binary(it) if it.is_shift() => self.has(Motif::Shifts),
            Callee::Builtin(it)
                if it.feature().is_some_and(|it| self.lacks(it)) || !it.is_constant() =>
            {
                false
            }
            Callee::Builtin(it) if it.is_approximate() => self.has(Motif::Approximations),
            Callee::Builtin(it)
                if (Builtin::CountLeadingZeros..=Builtin::Unpack4xU8).contains(&it) =>
            {
                self.has(Motif::Bits)
            }
            _ => true,
        }
    }

    pub fn has(&self, motif: Motif) -> bool {
        self.motifs.contains(&motif)
    }

    pub fn lacks(&self, feature: Feature) -> bool {
        self.lacks.contains(&feature)
    }

    /// `weight` if the motif is on, and otherwise 0.
    pub fn weigh(&self, motif: Motif, weight: usize) -> usize {
        if self.has(motif) { weight } else { 0 }
    }
}

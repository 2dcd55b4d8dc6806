//! naga's options for the checks that it adds to a shader.

use isoshade_choices::Choices;
use naga::back::spv::ZeroInitializeWorkgroupMemoryMode as Zeroing;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use serde::{Deserialize, Serialize};

/// One departure from naga's defaults, which check no index, zero workgroup memory and bound loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Check {
    /// Indices are clamped.
    Restrict,
    /// An access out of bounds reads zero, or is skipped.
    ReadZero,
    /// Workgroup memory has an initialiser, in SPIR-V.
    NativeZero,
    NoZero,
    UnboundedLoops,
}

/// The departures of one step, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checks(pub Vec<Check>);

impl Check {
    pub const ALL: [Self; 5] =
        [Self::Restrict, Self::ReadZero, Self::NativeZero, Self::NoZero, Self::UnboundedLoops];

    /// As it stands in a step's name.
    pub fn word(self) -> &'static str {
        ["restrict", "read-zero", "native-zero", "no-zero", "unbounded-loops"][self as usize]
    }

    /// Whether naga's program has an option for it.
    pub fn is_in_program(self) -> bool {
        self <= Self::ReadZero
    }
}

impl Checks {
    /// Any that `is_allowed`. Each of the three options is at its default half of the time or more.
    pub fn draw(choices: &mut Choices, is_allowed: impl Fn(Check) -> bool) -> Self {
        let all = [
            choices.one_of([None, None, Some(Check::Restrict), Some(Check::ReadZero)]),
            choices.one_of([None, None, Some(Check::NativeZero), Some(Check::NoZero)]),
            choices.one_of([None, Some(Check::UnboundedLoops)]),
        ];
        Self(all.into_iter().flatten().filter(|&it| is_allowed(it)).collect())
    }

    pub fn has(&self, check: Check) -> bool {
        self.0.contains(&check)
    }

    fn policy(&self) -> BoundsCheckPolicy {
        match () {
            () if self.has(Check::Restrict) => BoundsCheckPolicy::Restrict,
            () if self.has(Check::ReadZero) => BoundsCheckPolicy::ReadZeroSkipWrite,
            () => BoundsCheckPolicy::Unchecked,
        }
    }

    pub fn bounds(&self) -> BoundsCheckPolicies {
        let policy = self.policy();
        BoundsCheckPolicies {
            index: policy,
            buffer: policy,
            image_load: policy,
            ..Default::default()
        }
    }

    pub fn zeroing(&self) -> Zeroing {
        match () {
            () if self.has(Check::NoZero) => Zeroing::None,
            () if self.has(Check::NativeZero) => Zeroing::Native,
            () => Zeroing::Polyfill,
        }
    }

    /// The options of naga's program. That of indices is the default for buffers and images too.
    pub fn arguments(&self) -> Vec<String> {
        match self.policy() {
            BoundsCheckPolicy::Unchecked => Vec::new(),
            policy => vec!["--index-bounds-check-policy".to_owned(), format!("{policy:?}")],
        }
    }
}

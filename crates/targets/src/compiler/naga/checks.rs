//! naga's options for the checks that it adds to a shader.

use isoshade_choices::Choices;
use naga::back::spv::ZeroInitializeWorkgroupMemoryMode as Zeroing;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use serde::{Deserialize, Serialize};

/// One departure from the defaults, which zero workgroup memory and bound loops. As in wgpu, they clamp the
/// indices of source text; those of a module are not checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Check {
    /// Indices are clamped.
    Restrict,
    /// An access out of bounds reads zero, or is skipped.
    ReadZero,
    Unchecked,
    /// Workgroup memory has an initialiser, in SPIR-V.
    NativeZero,
    NoZero,
    UnboundedLoops,
}

/// The departures of one step, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checks(pub Vec<Check>);

impl Check {
    pub const ALL: [Self; 6] = [
        Self::Restrict,
        Self::ReadZero,
        Self::Unchecked,
        Self::NativeZero,
        Self::NoZero,
        Self::UnboundedLoops,
    ];

    /// As it stands in a step's name.
    pub fn word(self) -> &'static str {
        ["restrict", "read-zero", "unchecked", "native-zero", "no-zero", "unbounded-loops"]
            [self as usize]
    }

    /// Whether naga's program has an option for it.
    pub fn is_in_program(self) -> bool {
        self <= Self::Unchecked
    }
}

impl Checks {
    /// Any that `is_allowed`. Each of the three options is at its default half of the time or more.
    pub fn draw(choices: &mut Choices, is_allowed: impl Fn(Check) -> bool) -> Self {
        let all = [
            choices.one_of([None, None, Some(Check::Unchecked), Some(Check::ReadZero)]),
            choices.one_of([None, None, Some(Check::NativeZero), Some(Check::NoZero)]),
            choices.one_of([None, Some(Check::UnboundedLoops)]),
        ];
        Self(all.into_iter().flatten().filter(|&it| is_allowed(it)).collect())
    }

    /// These with the default for source text, if that `is_source`.
    pub fn for_input(&self, is_source: bool) -> Self {
        let is_open = is_source && !self.0.iter().any(|it| it.is_in_program());
        Self(self.0.iter().copied().chain(is_open.then_some(Check::Restrict)).collect())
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

//! How much more or less often than usual something is chosen.

use serde::{Deserialize, Serialize};

use super::Choices;

/// Never, or from an eighth to four times the usual, in sixteenths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Weight(u8);

impl Weight {
    /// That of everything of which nothing is known.
    pub const USUAL: Self = Self(16);

    /// That of what is left out.
    pub const NEVER: Self = Self(0);

    /// The nearest to `factor` times the usual.
    pub fn of(factor: f32) -> Self {
        Self(((factor * f32::from(Self::USUAL.0)).round() as u8).clamp(2, 64))
    }

    /// Whether to keep something that was drawn as if it had the weight `top`.
    pub fn admits_under(self, top: Self, choices: &mut Choices) -> bool {
        self >= top || choices.chance(self.0.into(), top.0.into())
    }

    /// Whether to keep something that was drawn as usual.
    pub fn admits(self, choices: &mut Choices) -> bool {
        self.admits_under(Self::USUAL, choices)
    }

    /// How many times the usual it is, and at least once.
    pub fn multiple(self) -> usize {
        (self.0 / Self::USUAL.0).max(1).into()
    }
}

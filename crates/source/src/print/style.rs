//! The idioms that a text is printed in. One text keeps one style, however it is cut.

use serde::{Deserialize, Serialize};

/// A way to write something that has a plainer one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idiom {
    /// A `let` is `const`, so that GLSL's rules may make a constant expression of its uses.
    Constants,
    /// A conversion that the language makes by itself is left out.
    ImplicitConversions,
    /// A function's result is an `out` parameter.
    OutParameters,
    /// A vector is assigned through a swizzle.
    SwizzleAssignment,
    /// `a += b` and `a++`.
    CompoundAssignment,
    /// Assignments in a row are joined by the comma operator.
    Commas,
    /// A loop is a `for`, a `while` or a `do`, where it fits one.
    LoopForms,
    /// A case falls through to the next, which then does nothing.
    FallThrough,
    /// Short helpers are macros.
    Macros,
    /// The types of vectors are named by pasting tokens.
    TokenPasting,
    /// An `override` is a specialisation constant.
    SpecialisationConstants,
    /// A buffer has its own type, where the language lays that out as WGSL does.
    TypedBuffers,
}

/// A set of idioms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Style(pub u16);

impl Style {
    /// Every idiom.
    pub const ALL: Self = Self((2 << Idiom::TypedBuffers as u16) - 1);

    /// A style that only `seed` decides, with three in four of the idioms.
    pub fn of(seed: u32) -> Self {
        Self((seed | seed >> 16) as u16 & Self::ALL.0)
    }

    pub fn has(self, idiom: Idiom) -> bool {
        self.0 >> idiom as u16 & 1 == 1
    }

    /// This style without any of `idioms`.
    pub fn without(self, idioms: &[Idiom]) -> Self {
        Self(idioms.iter().fold(self.0, |all, &it| all & !(1 << it as u16)))
    }

    /// Each style with one idiom fewer.
    pub fn plainer(self) -> impl Iterator<Item = Self> {
        (0..u16::BITS).map(move |at| Self(self.0 & !(1 << at))).filter(move |it| *it != self)
    }
}

//! The operators, and which may stand beside which without parentheses.

use serde::{Deserialize, Serialize};

macro_rules! operators {
    ($(#[$doc:meta])* $name:ident { $($operator:ident $sign:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $name {
            $(#[serde(rename = $sign)] $operator,)*
        }

        impl $name {
            /// All of them.
            pub const ALL: &[Self] = &[$(Self::$operator,)*];

            /// As it is written.
            pub fn sign(self) -> &'static str {
                match self {
                    $(Self::$operator => $sign,)*
                }
            }

            /// The operator that is written as `sign`.
            pub fn of(sign: &str) -> Option<Self> {
                match sign {
                    $($sign => Some(Self::$operator),)*
                    _ => None,
                }
            }
        }
    };
}

operators! {
    /// An operator before its operand.
    Unary { Negate "-", Not "!", Complement "~", AddressOf "&", Indirection "*", }
}

operators! {
    /// An operator between its operands.
    Binary {
        Multiply "*", Divide "/", Remainder "%", Add "+", Subtract "-",
        ShiftLeft "<<", ShiftRight ">>",
        Less "<", LessEqual "<=", Greater ">", GreaterEqual ">=", Equal "==", NotEqual "!=",
        BitAnd "&", BitOr "|", BitXor "^", And "&&", Or "||",
    }
}

impl Binary {
    /// `*`, `/` or `%`.
    pub fn is_multiplicative(self) -> bool {
        self <= Self::Remainder
    }

    /// Those, `+` and `-`.
    pub fn is_arithmetic(self) -> bool {
        self <= Self::Subtract
    }

    /// `<<` or `>>`.
    pub fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }

    /// One of the six that give a boolean for each pair of components.
    pub fn is_comparison(self) -> bool {
        (Self::Less..=Self::NotEqual).contains(&self)
    }

    /// `&`, `|` or `^`.
    pub fn is_bitwise(self) -> bool {
        (Self::BitAnd..=Self::BitXor).contains(&self)
    }

    /// `&&` or `||`.
    pub fn is_short_circuit(self) -> bool {
        self >= Self::And
    }

    /// Whether an operand that is an `inner` expression needs no parentheses.
    pub(super) fn takes(self, inner: Self, is_left: bool) -> bool {
        match self {
            _ if self.is_multiplicative() => is_left && inner.is_multiplicative(),
            _ if self.is_arithmetic() => {
                inner.is_multiplicative() || is_left && inner.is_arithmetic()
            }
            _ if self.is_shift() => false,
            // The grammar takes a shift too, but `a < b >> c` has a template list.
            _ if self.is_comparison() => inner.is_arithmetic(),
            _ if self.is_bitwise() => is_left && inner == self,
            _ => inner <= Self::NotEqual || is_left && inner == self,
        }
    }
}

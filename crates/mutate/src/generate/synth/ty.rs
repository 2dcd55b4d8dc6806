//! The types that a synthesised program computes with.

use std::rc::Rc;

/// The kind of a component. Numbers have 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Int,
    Uint,
    /// Wherever one is kept, it is a multiple of 1/4 from -64 to 64.
    Float,
}

impl Kind {
    /// A scalar or a vector of this kind.
    pub const fn times(self, count: u32) -> Basic {
        Basic { kind: self, count }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Uint)
    }
}

/// A scalar, if `count` is 1, or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Basic {
    pub kind: Kind,
    pub count: u32,
}

pub const BOOL: Basic = Kind::Bool.times(1);
pub const UINT: Basic = Kind::Uint.times(1);

impl Basic {
    /// The type of one component.
    pub fn scalar(self) -> Self {
        self.kind.times(1)
    }

    /// As many components of another kind.
    pub fn of(self, kind: Kind) -> Self {
        kind.times(self.count)
    }
}

/// The type of a variable, a parameter or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty {
    Basic(Basic),
    Array(Rc<Ty>, u32),
    Struct(Rc<[Ty]>),
}

impl From<Basic> for Ty {
    fn from(basic: Basic) -> Self {
        Self::Basic(basic)
    }
}

impl From<&Ty> for Ty {
    fn from(ty: &Ty) -> Self {
        ty.clone()
    }
}

impl Ty {
    /// The types of the components, elements or members. A scalar has none.
    pub fn parts(&self) -> Vec<Ty> {
        match self {
            Self::Basic(Basic { count: 1, .. }) => Vec::new(),
            Self::Basic(vector) => vec![vector.scalar().into(); vector.count as usize],
            Self::Array(element, length) => vec![Ty::clone(element); *length as usize],
            Self::Struct(members) => members.to_vec(),
        }
    }

    /// How many scalars it holds.
    pub fn scalars(&self) -> u32 {
        self.parts().iter().map(Self::scalars).sum::<u32>().max(1)
    }
}

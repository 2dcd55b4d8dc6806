//! The types that a synthesised program computes with.
//!
//! Wherever a float is kept, it is a multiple of 1/4 from -64 to 64.

use std::rc::Rc;

use isoshade_spirv::{Id, Shape};

pub const BOOL: Shape = Shape::BOOL;
pub const UINT: Shape = Shape::UINT;

/// The type of a variable, a parameter or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty {
    Shape(Shape),
    Array(Rc<Ty>, u32),
    Struct(Rc<[Ty]>),
    /// The pointer of a cursor, by the id of its type. No expression has it.
    Pointer(Id),
}

impl From<Shape> for Ty {
    fn from(basic: Shape) -> Self {
        Self::Shape(basic)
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
            Self::Shape(Shape { lanes: 1, .. }) | Self::Pointer(_) => Vec::new(),
            Self::Shape(vector) => vec![vector.component().into(); vector.lanes as usize],
            Self::Array(element, length) => vec![Ty::clone(element); *length as usize],
            Self::Struct(members) => members.to_vec(),
        }
    }

    /// How many scalars it holds.
    pub fn scalars(&self) -> u32 {
        self.parts().iter().map(Self::scalars).sum::<u32>().max(1)
    }
}

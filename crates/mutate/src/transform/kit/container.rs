//! A composite type that is made up to hold a value.

use super::{Args, Deserialize, Draft, Draw, Lane, Op, Serialize, Shape, Ty, args};

/// A composite with a part for the value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Container {
    sort: Sort,
    pub length: u32,
    /// The part that holds the value.
    pub at: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Sort {
    Array,
    /// Its other members are unsigned integers.
    Struct,
    Vector,
    Matrix,
}

impl Sort {
    /// A vector or a matrix, if `element` can be a part of one.
    fn tightest(element: Option<Shape>) -> Option<Self> {
        match element? {
            shape if shape.is_scalar() => Some(Self::Vector),
            shape => (shape.lane == Lane::Float).then_some(Self::Matrix),
        }
    }
}

impl Container {
    pub fn draw(draw: &mut Draw, element: Ty) -> Self {
        Self::around(draw, draw.draft.shape(element))
    }

    /// One for an element that has this shape, or none.
    pub fn around(draw: &mut Draw, element: Option<Shape>) -> Self {
        let tightest = Sort::tightest(element);
        let sort = draw.one_of([Sort::Array, Sort::Struct, tightest.unwrap_or(Sort::Array)]);
        let length = draw.between(if Some(sort) == tightest { 2 } else { 1 }, 4);
        Self { sort, length: length as u32, at: draw.below(length) as u32 }
    }

    pub fn vector(length: u32, at: u32) -> Self {
        Self { sort: Sort::Vector, length, at }
    }

    /// Whether it is an array or a structure.
    pub fn is_aggregate(self) -> bool {
        matches!(self.sort, Sort::Array | Sort::Struct)
    }

    /// Its own shape, if it has one.
    pub fn shape(self, element: Shape) -> Option<Shape> {
        self.is_vector().then_some(Shape { lanes: self.length as u8, ..element })
    }

    /// Whether there is such a type, for an element that has this shape, or none.
    pub fn fits(self, element: Option<Shape>) -> bool {
        self.at < self.length
            && self.length <= 4
            && (self.is_aggregate()
                || (Sort::tightest(element) == Some(self.sort) && self.length > 1))
    }

    pub fn is_vector(self) -> bool {
        self.sort == Sort::Vector
    }

    /// Whether [`Self::ty`] is plain data.
    pub fn can_hold(self, draft: &Draft, element: Ty) -> bool {
        draft.is_small(element) && self.fits(draft.shape(element))
    }

    pub fn ty(self, draft: &mut Draft, element: Ty) -> Ty {
        match (self.sort, draft.shape(element)) {
            (Sort::Vector, Some(shape)) => {
                draft.shape_type(Shape { lanes: self.length as u8, ..shape })
            }
            (Sort::Matrix, _) => draft.declare_type(Op::TypeMatrix, &args![element, self.length]),
            (Sort::Struct, _) => {
                let other = draft.shape_type(Shape::UINT);
                let member = |at| if at == self.at { element } else { other }.into();
                let members: Args = (0..self.length).map(member).collect();
                draft.declare_type(Op::TypeStruct, &members)
            }
            _ => draft.array_type(element, self.length),
        }
    }
}

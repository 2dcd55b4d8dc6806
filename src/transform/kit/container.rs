//! A composite type that is made up to hold a value.

use super::{Args, Deserialize, Draft, Draw, Op, Serialize, Shape, Ty};

/// A composite with a part for the value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Container {
    sort: Sort,
    length: u32,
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
}

impl Container {
    pub fn draw(draw: &mut Draw, element: Ty) -> Self {
        let sort = match draw.one_of([Sort::Array, Sort::Struct, Sort::Vector]) {
            Sort::Vector if !draw.draft.shape(element).is_some_and(Shape::is_scalar) => Sort::Array,
            sort => sort,
        };
        let length = draw.between(if sort == Sort::Vector { 2 } else { 1 }, 4);
        Self { sort, length: length as u32, at: draw.below(length) as u32 }
    }

    pub fn is_vector(self) -> bool {
        self.sort == Sort::Vector
    }

    /// Whether [`Self::ty`] is plain data.
    pub fn can_hold(self, draft: &Draft, element: Ty) -> bool {
        let is_scalar = draft.shape(element).is_some_and(Shape::is_scalar);
        draft.is_small(element)
            && self.at < self.length
            && self.length <= 4
            && (self.sort != Sort::Vector || (is_scalar && self.length > 1))
    }

    pub fn ty(self, draft: &mut Draft, element: Ty) -> Ty {
        match (self.sort, draft.shape(element)) {
            (Sort::Vector, Some(shape)) => {
                draft.shape_type(Shape { lanes: self.length as u8, ..shape })
            }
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

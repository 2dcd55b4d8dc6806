//! The instructions that `stray-result` draws from, and the types that each takes.

use crate::transform::kit::Operation::{Core, Extended};
use crate::transform::kit::*;

/// The sizes that an instruction leaves open.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sizes {
    /// Of a scalar or a vector.
    lanes: u8,
    /// Of matrices.
    sides: [u8; 3],
}

impl Sizes {
    pub fn draw(draw: &mut Draw) -> Self {
        let lanes = draw.one_of([1, 1, 2, 3, 4]);
        Self { lanes, sides: [(); 3].map(|()| draw.between(2, 4) as u8) }
    }
}

/// The type of a result or of an operand.
#[derive(Clone, Copy)]
pub enum Slot {
    Just(Shape),
    /// Integers of either signedness, of which this is the usual one.
    Either(Shape),
    /// Columns and rows.
    Matrix(u8, u8),
    /// A structure of floats, and of a second member that is like [`Self::Either`].
    Pair(Shape),
    /// A pointer to what is like [`Self::Either`].
    Out(Shape),
}

impl Slot {
    /// Its type, or what it points to.
    pub fn declare(self, draft: &mut Draft, flipped: bool) -> Ty {
        let either = |shape: Shape| match shape.lane {
            Lane::Int if flipped => shape.of(Lane::Uint),
            Lane::Uint if flipped => shape.of(Lane::Int),
            _ => shape,
        };
        match self {
            Self::Just(shape) => draft.shape_type(shape),
            Self::Either(shape) | Self::Out(shape) => draft.shape_type(either(shape)),
            Self::Matrix(columns, lanes) => {
                let column = draft.shape_type(Shape { lane: Lane::Float, lanes });
                draft.declare_type(Op::TypeMatrix, &args![column, u32::from(columns)])
            }
            Self::Pair(second) => {
                let [a, b] =
                    [second.of(Lane::Float), either(second)].map(|it| draft.shape_type(it));
                draft.declare_type(Op::TypeStruct, &args![a, b])
            }
        }
    }
}

/// Any instruction, which need not have [`slots`].
pub fn draw(draw: &mut Draw) -> Operation {
    use Op::*;
    let extended = Glsl::from_u32(draw.between(1, Glsl::NClamp as usize) as u32);
    extended.filter(|_| draw.chance(2, 3)).map_or_else(
        || {
            Core(draw.one_of([
                FRem,
                FMod,
                QuantizeToF16,
                IsNan,
                IsInf,
                Dot,
                VectorTimesScalar,
                Transpose,
                OuterProduct,
                MatrixTimesScalar,
                VectorTimesMatrix,
                MatrixTimesVector,
                MatrixTimesMatrix,
                BitFieldInsert,
                BitFieldSExtract,
                BitFieldUExtract,
                VectorExtractDynamic,
                VectorInsertDynamic,
                CompositeConstruct,
                Any,
                All,
            ]))
        },
        Extended,
    )
}

/// What a target must take for it.
pub fn needs(op: Operation, sizes: Sizes) -> Option<Feature> {
    use Glsl::*;
    match op {
        Extended(Normalize | Reflect | Refract | FaceForward) if sizes.lanes == 1 => {
            Some(Feature::ScalarGeometry)
        }
        Extended(Modf | Frexp) | Core(Op::QuantizeToF16) => Some(Feature::FloatParts),
        Core(Op::IsNan | Op::IsInf) => Some(Feature::FloatClasses),
        _ => None,
    }
}

/// Those of its result and of its operands, if it may be drawn and takes these sizes.
pub fn slots(op: Operation, Sizes { lanes, sides }: Sizes) -> Option<Vec<Slot>> {
    use Slot::*;
    use {Glsl::*, Op::*};
    ((1..=4).contains(&lanes) && sides.iter().all(|it| (2..=4).contains(it))).then_some(())?;
    let floats = |lanes| Just(Shape { lane: Lane::Float, lanes });
    let each = |lane| Shape { lane, lanes };
    let (real, scalar, word) = (floats(lanes), floats(1), Either(Shape::UINT));
    let ([a, b, c], is_vector) = (sides, lanes > 1);
    // The first side is free here, so it picks the type of the components.
    let component = [Lane::Bool, Lane::Int, Lane::Float][usize::from(a) - 2];
    let piece = |lanes| Just(Shape { lane: component, lanes });
    let (vector, one) = (piece(lanes), piece(1));
    let field = Just(each(if a == 2 { Lane::Int } else { Lane::Uint }));
    Some(match op {
        Core(op) => match op {
            FRem | FMod => vec![real; 3],
            QuantizeToF16 => vec![real; 2],
            IsNan | IsInf => vec![Just(each(Lane::Bool)), real],
            Any | All if is_vector => vec![Just(Shape::BOOL), Just(each(Lane::Bool))],
            Dot if is_vector => vec![scalar, real, real],
            VectorTimesScalar if is_vector => vec![real, real, scalar],
            VectorExtractDynamic if is_vector => vec![one, vector, word],
            VectorInsertDynamic if is_vector => vec![vector, vector, one, word],
            CompositeConstruct if lanes > 2 => {
                let first = (b - 1).min(lanes - 1);
                vec![vector, piece(first), piece(lanes - first)]
            }
            CompositeConstruct => [vec![Matrix(a, b)], vec![floats(b); a.into()]].concat(),
            Transpose => vec![Matrix(a, b), Matrix(b, a)],
            OuterProduct => vec![Matrix(a, b), floats(b), floats(a)],
            MatrixTimesScalar => vec![Matrix(a, b), Matrix(a, b), scalar],
            VectorTimesMatrix => vec![floats(a), floats(b), Matrix(a, b)],
            MatrixTimesVector => vec![floats(b), Matrix(a, b), floats(a)],
            MatrixTimesMatrix => vec![Matrix(a, b), Matrix(c, b), Matrix(a, c)],
            BitFieldInsert => vec![field, field, field, word, word],
            BitFieldSExtract => vec![Just(each(Lane::Int)), Just(each(Lane::Int)), word, word],
            BitFieldUExtract => vec![Just(each(Lane::Uint)), Just(each(Lane::Uint)), word, word],
            _ => return None,
        },
        Extended(function) => match function {
            Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Radians | Degrees
            | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh
            | Exp | Log | Exp2 | Log2 | Sqrt | InverseSqrt | Normalize => {
                vec![real; 2]
            }
            Atan2 | Pow | FMin | FMax | NMin | NMax | Step | Reflect => vec![real; 3],
            FClamp | NClamp | FMix | SmoothStep | Fma | FaceForward => vec![real; 4],
            Length => vec![scalar, real],
            Distance => vec![scalar, real, real],
            Cross => vec![floats(3); 3],
            Refract => vec![real, real, real, scalar],
            Determinant => vec![scalar, Matrix(a, a)],
            MatrixInverse => vec![Matrix(a, a); 2],
            Ldexp => vec![real, real, Either(each(Lane::Int))],
            Modf => vec![real, real, Out(each(Lane::Float))],
            Frexp => vec![real, real, Out(each(Lane::Int))],
            ModfStruct => vec![Pair(each(Lane::Float)), real],
            FrexpStruct => vec![Pair(each(Lane::Int)), real],
            PackSnorm4x8 | PackUnorm4x8 => vec![word, floats(4)],
            PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => vec![word, floats(2)],
            UnpackSnorm4x8 | UnpackUnorm4x8 => vec![floats(4), word],
            UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => vec![floats(2), word],
            _ => return None,
        },
    })
}

//! The built-in functions on values.

use isoshade_spirv::{Capability, GlslStd450Op as Glsl, Id, Op};

use super::Lowerer;
use super::arithmetic::by_class;
use crate::operation::Builtin::{self, *};
use crate::syntax::Binary;
use crate::types::{Scalar, Type};
use crate::{Term, Value};

/// The function of `GLSL.std.450` that is the same as `function` on a first argument of the type `ty`.
fn extended(function: Builtin, ty: &Type) -> Option<Glsl> {
    macro_rules! alike {
        ($($same:ident)*; $($ours:ident $theirs:ident,)*) => {
            match function {
                $($same => Glsl::$same,)*
                $($ours => Glsl::$theirs,)*
                Abs => by_class(ty, [Some(Glsl::FAbs), Some(Glsl::SAbs), None])?,
                Clamp => by_class(ty, [Some(Glsl::FClamp), None, None])?,
                Max => by_class(ty, [Glsl::FMax, Glsl::SMax, Glsl::UMax]),
                Min => by_class(ty, [Glsl::FMin, Glsl::SMin, Glsl::UMin]),
                Sign => by_class(ty, [Glsl::FSign, Glsl::SSign, Glsl::SSign]),
                FirstLeadingBit => by_class(ty, [Glsl::FindSMsb, Glsl::FindSMsb, Glsl::FindUMsb]),
                _ => return None,
            }
        };
    }
    Some(alike! {
        Acos Acosh Asin Asinh Atan Atan2 Atanh Ceil Cos Cosh Cross Degrees Determinant Distance Exp Exp2
        FaceForward Floor Fma Fract InverseSqrt Ldexp Length Log Log2 Normalize Pow Radians Reflect Refract
        Sin Sinh Sqrt Step Tan Tanh Trunc;
        FirstTrailingBit FindILsb, Frexp FrexpStruct, Modf ModfStruct, Round RoundEven,
        Pack4x8Snorm PackSnorm4x8, Pack4x8Unorm PackUnorm4x8, Pack2x16Snorm PackSnorm2x16,
        Pack2x16Unorm PackUnorm2x16, Pack2x16Float PackHalf2x16,
        Unpack4x8Snorm UnpackSnorm4x8, Unpack4x8Unorm UnpackUnorm4x8, Unpack2x16Snorm UnpackSnorm2x16,
        Unpack2x16Unorm UnpackUnorm2x16, Unpack2x16Float UnpackHalf2x16,
    })
}

/// The same among the core instructions.
fn core(function: Builtin, ty: &Type) -> Option<Op> {
    Some(match function {
        All if matches!(ty, Type::Vector(..)) => Op::All,
        Any if matches!(ty, Type::Vector(..)) => Op::Any,
        Dot => by_class(ty, [Some(Op::Dot), None, None])?,
        CountOneBits => Op::BitCount,
        ReverseBits => Op::BitReverse,
        QuantizeToF16 => Op::QuantizeToF16,
        Transpose => Op::Transpose,
        Dpdx => Op::DPdx,
        DpdxCoarse => Op::DPdxCoarse,
        DpdxFine => Op::DPdxFine,
        Dpdy => Op::DPdy,
        DpdyCoarse => Op::DPdyCoarse,
        DpdyFine => Op::DPdyFine,
        Fwidth => Op::Fwidth,
        FwidthCoarse => Op::FwidthCoarse,
        FwidthFine => Op::FwidthFine,
        _ => return None,
    })
}

impl Lowerer<'_> {
    /// The value of `term`, which calls `function` on `values`.
    pub(super) fn builtin(&mut self, function: Builtin, term: &Term, values: &[Id]) -> Id {
        if function.is_subgroup() {
            return self.subgroup_call(function, term, values);
        }
        let (ty, first) = (&term.ty, &term.operands[0].ty);
        let last = |this: &mut Self| this.spread(values[2], &term.operands[2].ty, ty);
        if function.is_derivative() && !matches!(function, Dpdx | Dpdy | Fwidth) {
            self.capabilities.insert(Capability::DerivativeControl);
        }
        match function {
            _ if let Some(it) = extended(function, first) => self.glsl(it, ty, values),
            _ if let Some(op) = core(function, first) => self.op(op, ty, values),
            Abs | All | Any => values[0],
            Select => {
                let condition = last(self);
                self.op(Op::Select, ty, &[condition, values[1], values[0]])
            }
            Mix => {
                let share = last(self);
                self.glsl(Glsl::FMix, ty, &[values[0], values[1], share])
            }
            Saturate => self.saturated(ty, values[0]),
            Smoothstep => self.smoothstep(ty, [values[0], values[1], values[2]]),
            _ => self.integer_builtin(function, ty, first, values),
        }
    }

    fn saturated(&mut self, ty: &Type, value: Id) -> Id {
        let [zero, one] = [0, 1].map(|it| self.number(ty, it));
        self.glsl(Glsl::FClamp, ty, &[value, zero, one])
    }

    /// GLSL's is undefined for edges that fall.
    fn smoothstep(&mut self, ty: &Type, [start, end, x]: [Id; 3]) -> Id {
        let [gone, way] = [x, end].map(|it| self.plain(Binary::Subtract, ty, it, start));
        let share = self.plain(Binary::Divide, ty, gone, way);
        let t = self.saturated(ty, share);
        let (square, falling) =
            (self.plain(Binary::Multiply, ty, t, t), self.with_number(Binary::Multiply, ty, t, -2));
        let factor = self.with_number(Binary::Add, ty, falling, 3);
        self.plain(Binary::Multiply, ty, square, factor)
    }

    /// A function of integers that has no one instruction. `first` is its first argument's type.
    fn integer_builtin(&mut self, function: Builtin, ty: &Type, first: &Type, values: &[Id]) -> Id {
        let width = first.scalar().map_or(32, |it| it.concrete().bits());
        match function {
            Clamp => self.clamped(ty, values[0], [values[1], values[2]]),
            Dot => self.dot(first, values[0], values[1]),
            CountLeadingZeros => {
                let (last, highest) =
                    (self.number(ty, (width - 1).into()), self.glsl(Glsl::FindUMsb, ty, values));
                self.plain(Binary::Subtract, ty, last, highest)
            }
            CountTrailingZeros => {
                let operands =
                    [self.glsl(Glsl::FindILsb, ty, values), self.number(ty, width.into())];
                self.glsl(Glsl::UMin, ty, &operands)
            }
            ExtractBits | InsertBits => {
                let ((operands, field), width) =
                    (values.split_at(values.len() - 2), self.uint(width));
                let offset = self.glsl(Glsl::UMin, &Type::U32, &[field[0], width]);
                let room = self.plain(Binary::Subtract, &Type::U32, width, offset);
                let count = self.glsl(Glsl::UMin, &Type::U32, &[field[1], room]);
                let extract = by_class(ty, [Op::Nop, Op::BitFieldSExtract, Op::BitFieldUExtract]);
                let op = if function == InsertBits { Op::BitFieldInsert } else { extract };
                self.op(op, ty, &[operands, &[offset, count]].concat())
            }
            Dot4I8Packed | Dot4U8Packed => {
                let bytes = ty.scalar().unwrap_or(Scalar::U32).times(4);
                let [a, b] = [values[0], values[1]].map(|it| self.unpacked(&bytes, it));
                self.dot(&bytes, a, b)
            }
            Unpack4xI8 | Unpack4xU8 => self.unpacked(ty, values[0]),
            Pack4xI8Clamp | Pack4xU8Clamp => {
                let bounds = by_class(first, [[0, 0], [-128, 127], [0, 255]])
                    .map(|it| self.number(first, it));
                let bytes = self.clamped(first, values[0], bounds);
                self.packed(first, bytes)
            }
            _ => self.packed(first, values[0]),
        }
    }

    /// GLSL's is undefined for bounds that cross.
    fn clamped(&mut self, ty: &Type, value: Id, [low, high]: [Id; 2]) -> Id {
        let raised =
            self.glsl(by_class(ty, [Glsl::FMax, Glsl::SMax, Glsl::UMax]), ty, &[value, low]);
        self.glsl(by_class(ty, [Glsl::FMin, Glsl::SMin, Glsl::UMin]), ty, &[raised, high])
    }

    fn dot(&mut self, ty: &Type, a: Id, b: Id) -> Id {
        let (products, scalar) =
            (self.plain(Binary::Multiply, ty, a, b), ty.part(0).unwrap_or(Type::Void));
        (1..ty.parts().unwrap_or(0)).fold(self.extract(&scalar, products, 0), |sum, at| {
            let product = self.extract(&scalar, products, at);
            self.plain(Binary::Add, &scalar, sum, product)
        })
    }

    /// The four bytes of `word`, as a vector of the type `ty`.
    fn unpacked(&mut self, ty: &Type, word: Id) -> Id {
        let words = Scalar::U32.times(4);
        let (copies, shifts) =
            (self.spread(word, &Type::U32, &words), [24, 16, 8, 0].map(Value::Int));
        let shifts = self.constant(&words, &shifts.into_iter().collect());
        let raised = self.plain(Binary::ShiftLeft, &words, copies, shifts);
        let raised = self.convert(raised, &words, ty);
        self.with_number(Binary::ShiftRight, ty, raised, 24)
    }

    /// The low bytes of a vector of the type `ty`, in one word.
    fn packed(&mut self, ty: &Type, vector: Id) -> Id {
        let words = Scalar::U32.times(4);
        let vector = self.convert(vector, ty, &words);
        let bytes = self.with_number(Binary::BitAnd, &words, vector, 255);
        let weights = self.constant(&words, &(0..4).map(|at| Value::Int(1 << (8 * at))).collect());
        self.dot(&words, bytes, weights)
    }
}

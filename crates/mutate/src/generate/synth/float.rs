//! Floats that are exact however a compiler orders or fuses their arithmetic.
//!
//! A float that is kept or used again is *tame*: a multiple of 1/4 from -64 to 64. A *sum* adds up
//! to eight products of two tame floats, so it is a multiple of 1/16 of at most 2^15, and fits the
//! 24 bits of a float in any order. A sum is only rounded, compared or converted. Nothing shows the
//! sign of a zero.

use super::Synth;
use super::expression::Value;
use super::style::Motif;
use isoshade_spirv::{GlslStd450Op as Glsl, Id, Lane, Op, Shape};

/// The greatest tame float.
const LIMIT: f32 = 64.0;

impl Synth<'_, '_> {
    pub(super) fn float_constant(&mut self) -> f32 {
        let any = self.choices.below(513) as f32 / 4.0 - LIMIT;
        self.choices.one_of([1.0, 0.0, -1.0, 0.5, -0.5, 2.0, 0.25, 1.5, -2.5, any, any])
    }

    /// One operation with a tame result, on operands of at most `height`.
    pub(super) fn float(&mut self, ty: Shape, height: usize) -> Id {
        use Glsl::*;
        let rounding = self.choices.one_of([Floor, Ceil, Trunc, RoundEven]);
        match self.choices.below(8) {
            0 => {
                let operand = self.expression(ty, height);
                self.out.op(Op::FNegate, ty, &[operand])
            }
            1 | 2 => {
                let operand = self.expression(ty, height);
                self.out.glsl(self.choices.one_of([FAbs, FSign, Fract, rounding]), ty, &[operand])
            }
            3 | 4 => {
                let operands: [_; 2] = self.expressions(ty, height);
                self.out.glsl(self.choices.one_of([FMin, FMax, Step]), ty, &operands)
            }
            5 => {
                let sum = self.sum(ty, height);
                let whole = self.out.glsl(rounding, ty, &[sum]);
                let (least, most) = self.choices.one_of([(-LIMIT, LIMIT), (0.0, 1.0), (-1.0, 1.0)]);
                let [least, most] = [least, most].map(|it| self.out.constant(ty, it.to_bits()));
                self.out.glsl(FClamp, ty, &[whole, least, most])
            }
            _ => {
                // The sum modulo the limit.
                let sum = self.sum(ty, height);
                let turns = self.out.op_constant(Op::FMul, ty, sum, LIMIT.recip().to_bits());
                let turn = self.out.glsl(Fract, ty, &[turns]);
                let rest = self.out.op_constant(Op::FMul, ty, turn, LIMIT.to_bits());
                self.out.glsl(rounding, ty, &[rest])
            }
        }
    }

    fn sum(&mut self, ty: Shape, height: usize) -> Id {
        let first = self.term(ty, height);
        if !self.choices.chance(2, 3) {
            return first;
        }
        let second = self.term(ty, 0);
        self.out.op(self.choices.one_of([Op::FAdd, Op::FSub]), ty, &[first, second])
    }

    /// At most four products of two tame floats, added up.
    fn term(&mut self, ty: Shape, height: usize) -> Id {
        match self.choices.below(6) {
            0 | 1 => self.expression(ty, height),
            2 => {
                let operands: [_; 3] = self.expressions(ty, 0);
                self.out.glsl(Glsl::Fma, ty, &operands)
            }
            3 if ty.lanes > 1 => {
                let operands = [self.expression(ty, height), self.expression(ty.component(), 0)];
                self.out.op(Op::VectorTimesScalar, ty, &operands)
            }
            3 if self.style.has(Motif::Vectors) => {
                let vector = Lane::Float.times(self.choices.between(2, 4) as u8);
                let operands: [_; 2] = self.expressions(vector, 0);
                self.out.op(Op::Dot, ty, &operands)
            }
            _ => {
                let operands: [_; 2] = self.expressions(ty, height);
                self.out.op(Op::FMul, ty, &operands)
            }
        }
    }

    /// A comparison with the boolean result `result`.
    pub(super) fn compare_floats(&mut self, result: Shape, height: usize) -> Id {
        use Op::*;
        let ty = result.of(Lane::Float);
        let operands = [self.sum(ty, height), self.expression(ty, height)];
        let pair = self.choices.one_of([
            [FOrdLessThan, FUnordLessThan],
            [FOrdLessThanEqual, FUnordLessThanEqual],
            [FOrdGreaterThan, FUnordGreaterThan],
            [FOrdGreaterThanEqual, FUnordGreaterThanEqual],
            [FOrdEqual, FUnordEqual],
            [FOrdNotEqual, FUnordNotEqual],
        ]);
        self.out.op(self.choices.one_of(pair), result, &operands)
    }

    /// A sum, rounded towards zero.
    pub(super) fn integer_from_floats(&mut self, ty: Shape, height: usize) -> Id {
        let floats = ty.of(Lane::Float);
        let sum = self.sum(floats, height);
        if ty.lane == Lane::Int {
            return self.out.op(Op::ConvertFToS, ty, &[sum]);
        }
        let magnitude = self.out.glsl(Glsl::FAbs, floats, &[sum]);
        self.out.op(Op::ConvertFToU, ty, &[magnitude])
    }

    /// The number of quarters in a tame float, which loses nothing.
    pub(super) fn float_to_integer(&mut self, tame: Id, to: Shape) -> Id {
        let quarters = self.out.op_constant(Op::FMul, to.of(Lane::Float), tame, 4f32.to_bits());
        let ty = to.of(Lane::Int);
        let id = self.out.op(Op::ConvertFToS, ty, &[quarters]);
        self.convert(Value { id, ty }, to)
    }

    /// A tame float from a few bits of an integer.
    pub(super) fn integer_to_float(&mut self, Value { id, ty }: Value) -> Id {
        let floats = ty.of(Lane::Float);
        let whole = if ty.lane == Lane::Int {
            let top = self.out.op_constant(Op::ShiftRightArithmetic, ty, id, 25);
            self.out.op(Op::ConvertSToF, floats, &[top])
        } else {
            let bottom = self.out.op_constant(Op::BitwiseAnd, ty, id, 63);
            self.out.op(Op::ConvertUToF, floats, &[bottom])
        };
        if !self.choices.chance(1, 2) {
            return whole;
        }
        self.out.op_constant(Op::FMul, floats, whole, 0.25f32.to_bits())
    }
}

//! Operators and conversions.

use isoshade_spirv::{GlslStd450Op as Glsl, Id, Op};

use super::Lowerer;
use crate::syntax::{Binary, Unary};
use crate::types::{Scalar, Type};
use crate::value::{convertible_range, range};
use crate::{Term, Value};

/// The one of `[float, signed, unsigned]` that is for `ty`. A boolean counts as unsigned.
pub fn by_class<T>(ty: &Type, [float, signed, unsigned]: [T; 3]) -> T {
    match ty.scalar() {
        Some(it) if it.is_float() => float,
        Some(it) if it.is_signed() => signed,
        _ => unsigned,
    }
}

fn opcode(operator: Binary, ty: &Type) -> Op {
    use Op::*;
    let is_bool = ty.scalar() == Some(Scalar::Bool);
    by_class(
        ty,
        match operator {
            Binary::Equal if is_bool => [LogicalEqual; 3],
            Binary::NotEqual if is_bool => [LogicalNotEqual; 3],
            Binary::BitAnd | Binary::And if is_bool => [LogicalAnd; 3],
            Binary::BitOr | Binary::Or if is_bool => [LogicalOr; 3],
            Binary::Multiply => [FMul, IMul, IMul],
            Binary::Divide => [FDiv, SDiv, UDiv],
            Binary::Remainder => [FRem, SRem, UMod],
            Binary::Add => [FAdd, IAdd, IAdd],
            Binary::Subtract => [FSub, ISub, ISub],
            Binary::ShiftLeft => [ShiftLeftLogical; 3],
            Binary::ShiftRight => [Nop, ShiftRightArithmetic, ShiftRightLogical],
            Binary::Less => [FOrdLessThan, SLessThan, ULessThan],
            Binary::LessEqual => [FOrdLessThanEqual, SLessThanEqual, ULessThanEqual],
            Binary::Greater => [FOrdGreaterThan, SGreaterThan, UGreaterThan],
            Binary::GreaterEqual => [FOrdGreaterThanEqual, SGreaterThanEqual, UGreaterThanEqual],
            Binary::Equal => [FOrdEqual, IEqual, IEqual],
            Binary::NotEqual => [FOrdNotEqual, INotEqual, INotEqual],
            Binary::BitAnd | Binary::And => [BitwiseAnd; 3],
            Binary::BitOr | Binary::Or => [BitwiseOr; 3],
            Binary::BitXor => [BitwiseXor; 3],
        },
    )
}

impl Lowerer<'_> {
    pub(super) fn glsl(&mut self, function: Glsl, ty: &Type, operands: &[Id]) -> Id {
        let ty = self.ty(ty);
        self.out.extended(function, ty, operands)
    }

    /// SPIR-V's own form of an operator, on two scalars or vectors of the type `ty`.
    pub(super) fn plain(&mut self, operator: Binary, ty: &Type, a: Id, b: Id) -> Id {
        let result =
            if operator.is_comparison() { ty.with_scalar(Scalar::Bool) } else { ty.clone() };
        self.op(opcode(operator, ty), &result, &[a, b])
    }

    /// The same, with a constant on the right.
    pub(super) fn with_number(&mut self, operator: Binary, ty: &Type, a: Id, number: i128) -> Id {
        let b = self.number(ty, number);
        self.plain(operator, ty, a, b)
    }

    pub(super) fn unary(&mut self, operator: Unary, ty: &Type, operand: Id) -> Id {
        let op = match operator {
            Unary::Negate => by_class(ty, [Op::FNegate, Op::SNegate, Op::SNegate]),
            Unary::Not => Op::LogicalNot,
            _ => Op::Not,
        };
        self.op(op, ty, &[operand])
    }

    /// The value of `term`, whose operands have the values `a` and `b`.
    pub(super) fn binary(&mut self, operator: Binary, term: &Term, [a, b]: [Id; 2]) -> Id {
        let (ty, left, right) = (&term.ty, &term.operands[0].ty, &term.operands[1].ty);
        if left.lanes().and(right.lanes()).is_none() {
            return match (operator, left, right) {
                (Binary::Multiply, Type::Scalar(_), _) => {
                    self.op(Op::MatrixTimesScalar, ty, &[b, a])
                }
                (Binary::Multiply, _, Type::Scalar(_)) => {
                    self.op(Op::MatrixTimesScalar, ty, &[a, b])
                }
                (Binary::Multiply, Type::Vector(..), _) => {
                    self.op(Op::VectorTimesMatrix, ty, &[a, b])
                }
                (Binary::Multiply, _, Type::Vector(..)) => {
                    self.op(Op::MatrixTimesVector, ty, &[a, b])
                }
                (Binary::Multiply, ..) => self.op(Op::MatrixTimesMatrix, ty, &[a, b]),
                _ => self.by_parts(ty, |this, column, at| {
                    let [a, b] = [a, b].map(|it| this.extract(column, it, at));
                    this.plain(operator, column, a, b)
                }),
            };
        }
        let (a, b) = (self.spread(a, left, ty), self.spread(b, right, ty));
        let known = term.operands[1].value.as_ref().filter(|_| term.operands[1].is_exact());
        let scalar = left.scalar().unwrap_or(Scalar::Bool).concrete();
        match operator {
            _ if operator.is_comparison() => self.plain(operator, left, a, b),
            _ if operator.is_shift() && known.is_none() => {
                let count =
                    self.with_number(Binary::BitAnd, right, b, i128::from(scalar.bits()) - 1);
                self.plain(operator, ty, a, count)
            }
            Binary::Divide | Binary::Remainder if scalar.is_integer() => {
                let is_safe = known.is_some_and(|it| !it.any(&|it| it.int() == -1));
                let divisor = if is_safe { b } else { self.divisor(ty, scalar, a, b) };
                if operator == Binary::Divide || !scalar.is_signed() {
                    return self.plain(operator, ty, a, divisor);
                }
                // Vulkan leaves the remainder of a negative number undefined.
                let quotient = self.plain(Binary::Divide, ty, a, divisor);
                let multiple = self.plain(Binary::Multiply, ty, quotient, divisor);
                self.plain(Binary::Subtract, ty, a, multiple)
            }
            _ => self.plain(operator, ty, a, b),
        }
    }

    /// `b`; or 1, where `a / b` has no value.
    fn divisor(&mut self, ty: &Type, scalar: Scalar, a: Id, b: Id) -> Id {
        let (truth, mut is_bad) =
            (ty.with_scalar(Scalar::Bool), self.with_number(Binary::Equal, ty, b, 0));
        if scalar.is_signed() {
            let is_least = self.with_number(Binary::Equal, ty, a, range(scalar).0);
            let negates = self.with_number(Binary::Equal, ty, b, -1);
            let overflows = self.plain(Binary::And, &truth, is_least, negates);
            is_bad = self.plain(Binary::Or, &truth, is_bad, overflows);
        }
        let one = self.number(ty, 1);
        self.op(Op::Select, ty, &[is_bad, one, b])
    }

    /// `value` with each scalar converted.
    pub(super) fn convert(&mut self, value: Id, from: &Type, to: &Type) -> Id {
        let (from, to) = (&from.concrete(), &to.concrete());
        let Some(((old, _), (new, _))) = from.lanes().zip(to.lanes()).filter(|_| from != to) else {
            return if from == to {
                value
            } else {
                self.by_parts(to, |this, new, at| {
                    let old = from.part(at as usize).unwrap_or(Type::Void);
                    let part = this.extract(&old, value, at);
                    this.convert(part, &old, new)
                })
            };
        };
        match (old, new) {
            (_, Scalar::Bool) => self.with_number(Binary::NotEqual, from, value, 0),
            (Scalar::Bool, _) => {
                let [one, zero] = [1, 0].map(|it| self.number(to, it));
                self.op(Op::Select, to, &[value, one, zero])
            }
            (_, Scalar::Float(_)) => self.op(
                by_class(from, [Op::FConvert, Op::ConvertSToF, Op::ConvertUToF]),
                to,
                &[value],
            ),
            (Scalar::Float(_), _) => {
                let (least, most) = convertible_range(old, new);
                let [least, most] = [least, most].map(|it| self.constant(from, &Value::Float(it)));
                let clamped = self.glsl(Glsl::FClamp, from, &[value, least, most]);
                self.op(by_class(to, [Op::Nop, Op::ConvertFToS, Op::ConvertFToU]), to, &[clamped])
            }
            _ if old.bits() == new.bits() => self.op(Op::Bitcast, to, &[value]),
            _ => {
                let (op, resized) = by_class(
                    from,
                    [
                        (Op::Nop, new),
                        (Op::SConvert, Scalar::Int(new.bits() as u8)),
                        (Op::UConvert, Scalar::Uint(new.bits() as u8)),
                    ],
                );
                let resized = to.with_scalar(resized);
                let value = self.op(op, &resized, &[value]);
                self.convert(value, &resized, to)
            }
        }
    }
}

//! GLSL.std.450. Where Vulkan says that a function inherits its precision from a formula, it is
//! lowered to that formula.

use std::f64::consts::PI;

use super::builder::{Builder, Regs};
use super::{Invalid, Item, Lowered, Lowerer, lacks};
use crate::Rules;
use crate::program::Reg;
use crate::value::{Comparison, Elementary, Function, Integer, Precision, Rounding, Value};
use isoshade_spirv::{GlslStd450Op as Glsl, Instruction, Scalar};

/// Where the operands of an `OpExtInst` start.
const FIRST: usize = 2;

impl Lowerer<'_, '_> {
    pub(super) fn extended(&mut self, inst: &Instruction) -> Lowered<Regs> {
        let op = inst.word_at(1).and_then(Glsl::from_u32).ok_or(Invalid)?;
        // A formula may be regrouped within itself, whatever its instruction is decorated with.
        self.code.is_precise = false;
        if let Some(regs) = self.geometric(inst, op)? {
            return Ok(regs);
        }
        let round = Function::Round;
        match op {
            Glsl::Round => self.apply::<1>(inst, FIRST, round(Rounding::Nearest)),
            Glsl::RoundEven => self.apply::<1>(inst, FIRST, round(Rounding::Even)),
            Glsl::Trunc => self.apply::<1>(inst, FIRST, round(Rounding::Trunc)),
            Glsl::Floor => self.apply::<1>(inst, FIRST, round(Rounding::Floor)),
            Glsl::Ceil => self.apply::<1>(inst, FIRST, round(Rounding::Ceil)),
            Glsl::FAbs => self.apply::<1>(inst, FIRST, Function::Abs),
            Glsl::FSign => self.apply::<1>(inst, FIRST, Function::Sign),
            Glsl::FMin | Glsl::NMin => {
                self.map(inst, FIRST, |code, [a, b]| code.extreme(Function::Min, a, b))
            }
            Glsl::FMax | Glsl::NMax => {
                self.map(inst, FIRST, |code, [a, b]| code.extreme(Function::Max, a, b))
            }
            Glsl::UMin => self.plain::<2>(inst, FIRST, Integer::UMin),
            Glsl::UMax => self.plain::<2>(inst, FIRST, Integer::UMax),
            Glsl::SMin => self.plain::<2>(inst, FIRST, Integer::SMin),
            Glsl::SMax => self.plain::<2>(inst, FIRST, Integer::SMax),
            Glsl::FindILsb => self.plain::<1>(inst, FIRST, Integer::LowestBit),
            Glsl::FindUMsb => self.plain::<1>(inst, FIRST, Integer::UHighestBit),
            Glsl::FindSMsb => self.plain::<1>(inst, FIRST, Integer::SHighestBit),
            Glsl::Pow => {
                self.map(inst, FIRST, |code, [x, y]| code.elementary(Elementary::Pow, &[x, y]))
            }
            Glsl::Atan2 => {
                self.map(inst, FIRST, |code, [y, x]| code.elementary(Elementary::Atan2, &[y, x]))
            }
            Glsl::Step => self.map(inst, FIRST, |code, [edge, x]| {
                let (zero, one) = (code.float(0.0, x), code.float(1.0, x));
                let is_below = code.compare(Comparison::Less, x, edge);
                let step = code.select(is_below, zero, one);
                code.same(Function::Settle, &[step])
            }),
            Glsl::Ldexp => self.map(inst, FIRST, |code, [x, exponent]| {
                let power = code.compute(Function::PowerOfTwo, code.type_of(x), &[exponent]);
                code.mul(x, power)
            }),
            Glsl::FClamp
            | Glsl::NClamp
            | Glsl::UClamp
            | Glsl::SClamp
            | Glsl::FMix
            | Glsl::SmoothStep
            | Glsl::Fma => self.map(inst, FIRST, |code, operands| code.ternary(op, operands)),
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => self.split(inst, op),
            Glsl::PackSnorm4x8 => self.pack(inst, Scalar::Int(8)),
            Glsl::PackUnorm4x8 => self.pack(inst, Scalar::Uint(8)),
            Glsl::PackSnorm2x16 => self.pack(inst, Scalar::Int(16)),
            Glsl::PackUnorm2x16 => self.pack(inst, Scalar::Uint(16)),
            Glsl::PackHalf2x16 => self.pack(inst, Scalar::Float(16)),
            Glsl::UnpackSnorm4x8 => self.unpack(inst, Scalar::Int(8)),
            Glsl::UnpackUnorm4x8 => self.unpack(inst, Scalar::Uint(8)),
            Glsl::UnpackSnorm2x16 => self.unpack(inst, Scalar::Int(16)),
            Glsl::UnpackUnorm2x16 => self.unpack(inst, Scalar::Uint(16)),
            Glsl::UnpackHalf2x16 => self.unpack(inst, Scalar::Float(16)),
            Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => {
                let from = self.map(inst, FIRST, |code, [x]| code.flushable(x))?;
                let to = self.bitcast(&from, self.result(inst)?.0);
                Ok(to.into_iter().map(|x| self.code.flushable(x)).collect())
            }
            // The only sample is at the pixel's centre.
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample => {
                let Item::Value(regs) = self.load(&self.pointer(inst, FIRST)?)? else {
                    return Err(Invalid);
                };
                let Ok(sample) = self.scalar(inst, FIRST + 1) else { return Ok(regs) };
                let zero = self.code.number(0, Scalar::U32);
                let exists = self.code.test(Integer::Equal, sample, zero);
                Ok(regs
                    .iter()
                    .map(|&x| self.code.same(Function::DefinedIf, &[x, exists]))
                    .collect())
            }
            Glsl::InterpolateAtOffset => {
                let (scalar, count) = self.result(inst)?;
                Ok(Regs::from_elem(self.code.constant(Value::Unknown, scalar), count))
            }
            _ => {
                let operand = self.operand(inst, FIRST)?;
                operand.into_iter().map(|x| self.code.unary(op, x)).collect()
            }
        }
    }

    /// `modf` and `frexp`.
    fn split(&mut self, inst: &Instruction, op: Glsl) -> Lowered<Regs> {
        let (mut first, mut second) = (Regs::new(), Regs::new());
        let pointer = self.pointer(inst, FIRST + 1).ok();
        let whole_type =
            pointer.as_ref().map(|pointer| pointer.part.ty).or(inst.ty).ok_or(Invalid)?;
        let exponent_type = self.layout.scalars(whole_type)?.last().ok_or(Invalid)?;
        for x in self.operand(inst, FIRST)? {
            if matches!(op, Glsl::Modf | Glsl::ModfStruct) {
                let whole = self.code.round(Rounding::Trunc, x);
                first.push(self.code.sub(x, whole));
                second.push(whole);
            } else {
                first.push(self.code.same(Function::Significand, &[x]));
                second.push(self.code.compute(Function::Exponent, exponent_type, &[x]));
            }
        }
        match pointer {
            Some(pointer) => self.store(&pointer, &second)?,
            None => first.extend(second),
        }
        Ok(first)
    }

    /// Packs floats into one word, each as a `part`: a half, or a normalised integer.
    fn pack(&mut self, inst: &Instruction, part: Scalar) -> Lowered<Regs> {
        let parts = self.map(inst, FIRST, |code, [x]| {
            let Some((least, scale)) = normalised(part) else {
                return code.compute(Function::Narrow(Precision::Half), part, &[x]);
            };
            let clamped = code.clamp(x, least, 1.0);
            let scaled = code.scale(clamped, scale);
            let mut level = code.round(Rounding::Nearest, scaled);
            if code.rules == Rules::Text {
                let raised = code.shift(scaled, 0.5);
                let by_formula = code.round(Rounding::Floor, raised);
                level = code.same(Function::Either, &[level, by_formula]);
            }
            code.compute(Function::ToInteger { is_signed: least < 0.0 }, part, &[level])
        })?;
        Ok(self.bitcast(&parts, Scalar::U32))
    }

    fn unpack(&mut self, inst: &Instruction, part: Scalar) -> Lowered<Regs> {
        let word = self.operand(inst, FIRST)?;
        let parts = self.bitcast(&word, part);
        let code = &mut self.code;
        let widen = |&x: &Reg| {
            let Some((least, scale)) = normalised(part) else {
                return code.compute(Function::Settle, Scalar::F32, &[x]);
            };
            let level =
                code.compute(Function::FromInteger { is_signed: least < 0.0 }, Scalar::F32, &[x]);
            // WGSL allows an error of the clamped value, and Vulkan only of the quotient.
            let level = code.clamp(level, least * scale, scale);
            let scale = code.float(scale, level);
            let fraction = code.div(level, scale);
            if least < 0.0 && code.rules == Rules::Vulkan {
                code.clamp(fraction, least, 1.0)
            } else {
                fraction
            }
        };
        Ok(parts.iter().map(widen).collect())
    }
}

/// For a normalised integer, the least float that it stands for, and the integer that stands for 1.
fn normalised(part: Scalar) -> Option<(f64, f64)> {
    match part {
        Scalar::Int(bits) => Some((-1.0, f64::from((1 << (bits - 1)) - 1))),
        Scalar::Uint(bits) => Some((0.0, f64::from((1 << bits) - 1))),
        _ => None,
    }
}

impl Builder<'_> {
    fn unary(&mut self, op: Glsl, x: Reg) -> Lowered<Reg> {
        use Elementary::{Atan2, Cos, Exp, Log, Sin, Sqrt};
        Ok(match op {
            Glsl::SAbs => {
                let zero = self.number(0, self.type_of(x));
                let opposite = self.integer(Integer::Sub, zero, x);
                self.integer(Integer::SMax, x, opposite)
            }
            Glsl::SSign => {
                let [least, most] = [u64::MAX, 1].map(|bits| self.number(bits, self.type_of(x)));
                let raised = self.integer(Integer::SMax, x, least);
                self.integer(Integer::SMin, raised, most)
            }
            Glsl::Fract => {
                let whole = self.round(Rounding::Floor, x);
                let rest = self.sub(x, whole);
                // WGSL's is only as precise as the difference, which may be regrouped.
                if self.rules == Rules::Text { rest } else { self.clamp(rest, 0.0, 1.0) }
            }
            Glsl::Radians => self.scale(x, PI / 180.0),
            Glsl::Degrees => self.scale(x, 180.0 / PI),
            Glsl::Sin => self.elementary(Sin, &[x]),
            Glsl::Cos => self.elementary(Cos, &[x]),
            Glsl::Exp => self.elementary(Exp, &[x]),
            Glsl::Log => self.elementary(Log, &[x]),
            Glsl::Exp2 => self.elementary(Elementary::Exp2, &[x]),
            Glsl::Log2 => self.elementary(Elementary::Log2, &[x]),
            Glsl::Sqrt => self.elementary(Sqrt, &[x]),
            Glsl::InverseSqrt => self.elementary(Elementary::InverseSqrt, &[x]),
            Glsl::Tan => {
                let (sine, cosine) = (self.elementary(Sin, &[x]), self.elementary(Cos, &[x]));
                self.div(sine, cosine)
            }
            Glsl::Atan => {
                let one = self.float(1.0, x);
                self.same(Function::Elementary(Atan2, self.precision(x)), &[x, one])
            }
            Glsl::Asin | Glsl::Acos => {
                let (one, square) = (self.float(1.0, x), self.mul(x, x));
                let rest = self.sub(one, square);
                let other = self.elementary(Sqrt, &[rest]);
                let (operands, error) =
                    if op == Glsl::Asin { ([x, other], 6.81e-5) } else { ([other, x], 6.77e-5) };
                let angle = self.elementary(Atan2, &operands);
                self.off_by(angle, error, 3.91e-3)
            }
            Glsl::Sinh | Glsl::Cosh => {
                let opposite = self.same(Function::Negate, &[x]);
                let (rising, falling) =
                    (self.elementary(Exp, &[x]), self.elementary(Exp, &[opposite]));
                let twice = if op == Glsl::Sinh {
                    self.sub(rising, falling)
                } else {
                    self.add(rising, falling)
                };
                self.scale(twice, 0.5)
            }
            Glsl::Tanh => {
                let (sinh, cosh) = (self.unary(Glsl::Sinh, x)?, self.unary(Glsl::Cosh, x)?);
                let ratio = self.div(sinh, cosh);
                self.off_by(ratio, 1e-5, 1e-5)
            }
            Glsl::Asinh | Glsl::Acosh => {
                let square = self.mul(x, x);
                let moved = self.shift(square, if op == Glsl::Asinh { 1.0 } else { -1.0 });
                let root = self.elementary(Sqrt, &[moved]);
                let sum = self.add(x, root);
                let log = self.elementary(Log, &[sum]);
                if op == Glsl::Acosh {
                    return Ok(log);
                }
                // For a negative operand the sum cancels, which is imprecise and not undefined.
                let zero = self.float(0.0, x);
                let is_sound = self.compare(Comparison::Less, zero, sum);
                self.same(Function::KnownIf, &[log, is_sound])
            }
            Glsl::Atanh => {
                let one = self.float(1.0, x);
                let (above, below) = (self.add(one, x), self.sub(one, x));
                let ratio = self.div(above, below);
                let log = self.elementary(Log, &[ratio]);
                self.scale(log, 0.5)
            }
            _ => return lacks(format!("the extended instruction {op:?}")),
        })
    }

    fn ternary(&mut self, op: Glsl, [a, b, c]: [Reg; 3]) -> Reg {
        match op {
            Glsl::Fma => {
                let product = self.mul(a, b);
                self.add(product, c)
            }
            // Vulkan gives the first form, and lets a compiler rearrange it into the second.
            Glsl::FMix => {
                let one = self.float(1.0, a);
                let rest = self.sub(one, c);
                let (from_a, from_b) = (self.mul(a, rest), self.mul(b, c));
                let way = self.sub(b, a);
                let part = self.mul(way, c);
                let forms = [self.add(from_a, from_b), self.add(a, part)];
                self.same(Function::Either, &forms)
            }
            Glsl::SmoothStep => {
                let (gone, way) = (self.sub(c, a), self.sub(b, a));
                let share = self.div(gone, way);
                let t = self.clamp(share, 0.0, 1.0);
                let (square, falling) = (self.mul(t, t), self.scale(t, -2.0));
                let factor = self.shift(falling, 3.0);
                let (result, is_ordered) =
                    (self.mul(square, factor), self.compare(Comparison::Less, a, b));
                self.same(Function::DefinedIf, &[result, is_ordered])
            }
            _ => {
                let int = Function::Integer;
                let (max, min, ordered) = match op {
                    Glsl::UClamp => {
                        (int(Integer::UMax), int(Integer::UMin), int(Integer::ULessEqual))
                    }
                    Glsl::SClamp => {
                        (int(Integer::SMax), int(Integer::SMin), int(Integer::SLessEqual))
                    }
                    _ => (
                        Function::Max,
                        Function::Min,
                        Function::Compare(Comparison::LessEqual, self.precision(a)),
                    ),
                };
                let raised = self.extreme(max, a, b);
                let (result, is_ordered) =
                    (self.extreme(min, raised, c), self.compute(ordered, Scalar::Bool, &[b, c]));
                if self.bits(is_ordered) == Some(1) {
                    result
                } else {
                    self.same(Function::DefinedIf, &[result, is_ordered])
                }
            }
        }
    }
}

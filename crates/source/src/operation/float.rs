//! The values of operations on constant floats.
//!
//! A value decides whether a program is valid, and what its types are. Unless the value is exact, the
//! operation is lowered all the same, so that the judge allows each result that WGSL does.

use super::{Accuracy, Builtin, Callee, Evaluated, compared, componentwise};
use crate::Value;
use crate::syntax::Binary;
use crate::types::{Scalar, Type};
use crate::value::{float_limits, wrapped};

type Number = Result<f64, String>;

/// Arithmetic in one type of float.
pub struct Floats<'a> {
    pub scalar: Scalar,
    pub accuracy: &'a mut Accuracy,
}

/// The result, of the type `ty`, of `callee` on `values` of `scalar`.
pub fn evaluate(
    callee: Callee,
    scalar: Scalar,
    values: &[&Value],
    ty: &Type,
    accuracy: &mut Accuracy,
) -> Evaluated {
    let is_denormal = |it: &Value| it.is_true() && it.float().abs() < float_limits(scalar).1;
    accuracy.is_exact &= !values.iter().any(|it| it.any(&is_denormal))
        && match callee {
            Callee::Binary(Binary::Divide | Binary::Remainder) => false,
            Callee::Builtin(function) => function.is_exact(),
            _ => true,
        };
    let mut floats = Floats { scalar, accuracy };
    let is_matrix = |it: &&Value| matches!(it.part(0), Value::Composite(_));
    let is_composite = |it: &&Value| matches!(it, Value::Composite(_));
    match callee {
        Callee::Binary(Binary::Multiply)
            if values.iter().all(is_composite) && values.iter().any(is_matrix) =>
        {
            floats.product(values[0], values[1])
        }
        Callee::Builtin(function)
            if let Some(result) = floats.whole(function, values, ty).transpose() =>
        {
            result
        }
        _ => componentwise(values, ty, &mut |values| floats.component(callee, values)),
    }
}

fn numbers(value: &Value) -> Vec<f64> {
    value.parts().iter().map(Value::float).collect()
}

fn vector(all: impl Iterator<Item = Number>) -> Evaluated {
    all.map(|it| it.map(Value::Float)).collect()
}

fn transposed(matrix: &Value) -> Value {
    let row = |at| matrix.parts().iter().map(|column| column.part(at).clone()).collect::<Value>();
    (0..matrix.part(0).parts().len()).map(row).collect()
}

impl Floats<'_> {
    /// The nearest value of the type, which must be finite.
    pub fn rounded(&mut self, value: f64) -> Number {
        let (greatest, least) = float_limits(self.scalar);
        if value.is_nan() {
            return Err("an argument is outside the domain of its operation".to_owned());
        }
        if value.abs() > greatest {
            return Err(format!("the result does not fit in {}", self.scalar));
        }
        let rounded = Value::of_bits(Value::Float(value).bits(self.scalar), self.scalar).float();
        self.accuracy.is_exact &= rounded == value && (value == 0.0 || value.abs() >= least);
        Ok(rounded)
    }

    fn add(&mut self, a: f64, b: f64) -> Number {
        let sum = a + b;
        // Abstract sums and products are correctly rounded, in far more bits than any use of them has.
        self.accuracy.is_exact &= self.scalar.is_abstract() || sum - a == b && sum - b == a;
        self.rounded(sum)
    }

    fn multiply(&mut self, a: f64, b: f64) -> Number {
        self.accuracy.is_exact &= self.scalar.is_abstract() || a.mul_add(b, -(a * b)) == 0.0;
        self.rounded(a * b)
    }

    fn dot(&mut self, a: &[f64], b: &[f64]) -> Number {
        self.accuracy.is_exact = false;
        a.iter()
            .zip(b)
            .try_fold(0.0, |sum, (&a, &b)| self.multiply(a, b).and_then(|it| self.add(sum, it)))
    }

    fn length(&mut self, a: &[f64]) -> Number {
        if let [only] = a {
            Ok(only.abs())
        } else {
            self.dot(a, a).and_then(|it| self.rounded(it.sqrt()))
        }
    }

    /// `a * s + b * t`, for each component.
    fn combined(&mut self, (a, s): (&[f64], f64), (b, t): (&[f64], f64)) -> Evaluated {
        vector(a.iter().zip(b).map(|(&a, &b)| self.dot(&[a, b], &[s, t])))
    }

    /// The product of a matrix and a vector or a matrix, or of a vector and a matrix.
    fn product(&mut self, left: &Value, right: &Value) -> Evaluated {
        let mut dots = |matrix: &Value, with: &Value| {
            vector(matrix.parts().iter().map(|it| self.dot(&numbers(it), &numbers(with))))
        };
        match (left.part(0), right.part(0)) {
            (Value::Float(_), _) => dots(right, left),
            (_, Value::Float(_)) => dots(&transposed(left), right),
            _ => right.parts().iter().map(|column| dots(&transposed(left), column)).collect(),
        }
    }

    fn determinant(&mut self, columns: &[Vec<f64>]) -> Number {
        if let [only] = columns {
            return Ok(only[0]);
        }
        let minor = |skipped: usize| {
            let others = columns.iter().enumerate().filter(|it| it.0 != skipped);
            let minor =
                self.determinant(&Vec::from_iter(others.map(|(_, it)| it[1..].to_vec())))?;
            Ok(if skipped.is_multiple_of(2) { minor } else { -minor })
        };
        let minors = (0..columns.len()).map(minor).collect::<Result<Vec<_>, String>>()?;
        self.dot(&Vec::from_iter(columns.iter().map(|it| it[0])), &minors)
    }

    /// The result of a function that does not work on each component by itself.
    fn whole(
        &mut self,
        function: Builtin,
        values: &[&Value],
        ty: &Type,
    ) -> Result<Option<Value>, String> {
        let [a, b, c] =
            std::array::from_fn(|at| values.get(at).map_or(Vec::new(), |it| numbers(it)));
        Ok(Some(match function {
            Builtin::Transpose => transposed(values[0]),
            Builtin::Determinant => Value::Float(
                self.determinant(&Vec::from_iter(values[0].parts().iter().map(numbers)))?,
            ),
            Builtin::Dot => Value::Float(self.dot(&a, &b)?),
            Builtin::Length => Value::Float(self.length(&a)?),
            Builtin::Distance => {
                let way = self.combined((&a, 1.0), (&b, -1.0))?;
                Value::Float(self.length(&numbers(&way))?)
            }
            Builtin::Normalize => {
                let length = self.length(&a)?;
                vector(a.iter().map(|it| self.rounded(it / length)))?
            }
            Builtin::Cross => {
                let pairs = [(1, 2), (2, 0), (0, 1)].into_iter();
                vector(pairs.map(|(i, j)| self.dot(&[a[i], -a[j]], &[b[j], b[i]])))?
            }
            Builtin::FaceForward => {
                let sign = if self.dot(&b, &c)? < 0.0 { 1.0 } else { -1.0 };
                a.iter().map(|it| Value::Float(it * sign)).collect()
            }
            Builtin::Reflect => {
                let twice = self.dot(&a, &b).and_then(|it| self.multiply(it, -2.0))?;
                self.combined((&a, 1.0), (&b, twice))?
            }
            Builtin::Refract => {
                let (cosine, ratio) = (self.dot(&a, &b)?, c[0]);
                let (square, rest) =
                    (self.multiply(ratio, ratio)?, self.dot(&[1.0, cosine], &[1.0, -cosine])?);
                match self.dot(&[1.0, square], &[1.0, -rest])? {
                    k if k < 0.0 => Value::zero(ty),
                    k => {
                        let along = self.dot(&[ratio, k.sqrt()], &[cosine, 1.0])?;
                        self.combined((&a, ratio), (&b, -along))?
                    }
                }
            }
            Builtin::Frexp | Builtin::Modf => {
                let split = |x: f64| match function {
                    Builtin::Frexp => {
                        [Value::Float(libm::frexp(x).0), Value::Int(libm::frexp(x).1.into())]
                    }
                    _ => [Value::Float(x - x.trunc()), Value::Float(x.trunc())],
                };
                let shape = ty.part(0).unwrap_or(Type::Void);
                let member = |at: usize| {
                    componentwise(values, &shape, &mut |it| Ok(split(it[0].float())[at].clone()))
                };
                (0..2).map(member).collect::<Evaluated>()?
            }
            Builtin::Pack4x8Snorm | Builtin::Pack2x16Snorm => pack(&a, -1.0),
            Builtin::Pack4x8Unorm | Builtin::Pack2x16Unorm => pack(&a, 0.0),
            Builtin::Pack2x16Float => {
                let mut halves = Floats { scalar: Scalar::F16, accuracy: self.accuracy };
                let mut bits = |it| halves.rounded(it).map(|it| Value::Float(it).bits(Scalar::F16));
                Value::Int((bits(a[0])? | bits(a[1])? << 16).into())
            }
            Builtin::Unpack4x8Snorm => self.unpack(values[0], Scalar::Int(8))?,
            Builtin::Unpack4x8Unorm => self.unpack(values[0], Scalar::Uint(8))?,
            Builtin::Unpack2x16Snorm => self.unpack(values[0], Scalar::Int(16))?,
            Builtin::Unpack2x16Unorm => self.unpack(values[0], Scalar::Uint(16))?,
            Builtin::Unpack2x16Float => self.unpack(values[0], Scalar::F16)?,
            _ => return Ok(None),
        }))
    }

    fn unpack(&mut self, word: &Value, part: Scalar) -> Evaluated {
        let scale = f64::from((1 << (part.bits() - u32::from(part.is_signed()))) - 1);
        vector((0..32).step_by(part.bits() as usize).map(|at| {
            self.rounded(match part {
                Scalar::F16 => Value::of_bits((word.int() >> at) as u64, part).float(),
                _ => (wrapped(word.int() >> at, part) as f64 / scale).max(-1.0),
            })
        }))
    }

    fn component(&mut self, callee: Callee, values: &[&Value]) -> Evaluated {
        let [a, b, c] = std::array::from_fn(|at| values.get(at).map_or(0.0, |it| it.float()));
        let result = match callee {
            Callee::Unary(_) => -a,
            Callee::Binary(it) if let Some(result) = compared(it, a, b) => return Ok(result),
            Callee::Binary(Binary::Add) => self.add(a, b)?,
            Callee::Binary(Binary::Subtract) => self.add(a, -b)?,
            Callee::Binary(Binary::Multiply) => self.multiply(a, b)?,
            Callee::Binary(Binary::Divide) => a / b,
            Callee::Binary(_) => {
                self.rounded(a / b).and_then(|it| self.dot(&[a, b], &[1.0, -it.trunc()]))?
            }
            Callee::Builtin(function) => self.builtin(function, [a, b, c])?,
        };
        self.rounded(result).map(Value::Float)
    }

    fn builtin(&mut self, function: Builtin, [a, b, c]: [f64; 3]) -> Number {
        use Builtin::*;
        Ok(match function {
            Select => {
                if c != 0.0 {
                    b
                } else {
                    a
                }
            }
            Abs => a.abs(),
            Clamp => a.max(b).min(c),
            Max => a.max(b),
            Min => a.min(b),
            Sign => {
                if a == 0.0 {
                    0.0
                } else {
                    a.signum()
                }
            }
            Ceil => a.ceil(),
            Floor => a.floor(),
            Round => a.round_ties_even(),
            Saturate => a.clamp(0.0, 1.0),
            Step => f64::from(a <= b),
            Trunc => a.trunc(),
            Fma => self.dot(&[a, c], &[b, 1.0])?,
            Fract => a - a.floor(),
            Ldexp => libm::ldexp(a, b as i32),
            Mix => self.add(1.0, -c).and_then(|rest| self.dot(&[a, b], &[rest, c]))?,
            QuantizeToF16 => Floats { scalar: Scalar::F16, accuracy: self.accuracy }.rounded(a)?,
            Smoothstep => {
                let share = self.add(c, -a)? / self.add(b, -a)?;
                let t = self.rounded(share)?.clamp(0.0, 1.0);
                t * t * (3.0 - 2.0 * t)
            }
            Acos => libm::acos(a),
            Acosh => libm::acosh(a),
            Asin => libm::asin(a),
            Asinh => libm::asinh(a),
            Atan => libm::atan(a),
            Atan2 => libm::atan2(a, b),
            Atanh => libm::atanh(a),
            Cos => libm::cos(a),
            Cosh => libm::cosh(a),
            Degrees => a.to_degrees(),
            Exp => libm::exp(a),
            Exp2 => libm::exp2(a),
            InverseSqrt => a.sqrt().recip(),
            Log => libm::log(a),
            Log2 => libm::log2(a),
            // Its domain is that of `exp2(b * log2(a))`.
            Pow if a < 0.0 || a == 0.0 && b <= 0.0 => f64::NAN,
            Pow => libm::pow(a, b),
            Radians => a.to_radians(),
            Sin => libm::sin(a),
            Sinh => libm::sinh(a),
            Sqrt => a.sqrt(),
            Tan => libm::tan(a),
            Tanh => libm::tanh(a),
            _ => unreachable!("`{}` has no overload for each float", function.name()),
        })
    }
}

/// Floats from `least` to 1 as normalised integers in one word.
fn pack(floats: &[f64], least: f64) -> Value {
    let width = 32 / floats.len();
    let scale = f64::from((1 << (width - usize::from(least < 0.0))) - 1);
    let level = |it: f64| (0.5 + scale * it.clamp(least, 1.0)).floor() as i128 & ((1 << width) - 1);
    Value::Int(floats.iter().enumerate().map(|(at, &it)| level(it) << (width * at)).sum())
}

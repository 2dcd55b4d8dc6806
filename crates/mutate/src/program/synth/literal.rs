//! Literals, and the values at which rules change.

use isoshade_source::types::{Scalar, Type};
use isoshade_source::{Term, Value};

use super::{Expr, Motif, Synth};

const SIGNED: [i128; 14] =
    [0, 1, -1, 31, 32, 33, 127, -128, 128, 255, 65_536, 0x7fff_ffff, -0x7fff_ffff, -0x8000_0000];
const UNSIGNED: [i128; 14] =
    [0, 1, 16, 31, 32, 33, 127, 128, 255, 256, 0x0100_0001, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff];
/// Each is an `f32`. Those up to 65504 are `f16`s too.
const FLOATS: [f64; 18] = [
    0.0,
    1.0,
    0.5,
    1.5,
    2.5,
    0.499_755_859_375,
    6.103_515_625e-5,
    255.0,
    2047.0,
    65_504.0,
    8_388_609.0,
    16_777_216.0,
    2_147_483_520.0,
    2_147_483_648.0,
    4_294_967_040.0,
    4_294_967_296.0,
    1.844_674_407_370_955_2e19,
    f32::MAX as f64,
];
/// How many of those an `f16` holds.
const HALVES: usize = 10;

/// What the floats of a constant are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Floats {
    /// Quarters near zero, whose short sums and products are exact.
    Small,
    Boundary,
    /// Eighths between 0 and 1, at which every function is defined.
    Fraction,
}

impl Synth<'_, '_> {
    fn scalar_value(&mut self, scalar: Scalar, floats: Floats) -> Value {
        let is_boundary =
            self.sometimes(Motif::Boundaries, if floats == Floats::Boundary { 3 } else { 1 }, 4);
        let choices = &mut *self.choices;
        match scalar {
            Scalar::Bool => Value::Bool(choices.chance(1, 2)),
            Scalar::Int(_) if is_boundary => Value::Int(choices.one_of(SIGNED)),
            Scalar::Uint(_) if is_boundary => Value::Int(choices.one_of(UNSIGNED)),
            Scalar::Int(_) => Value::Int(choices.below(19) as i128 - 9),
            Scalar::Uint(_) => Value::Int(choices.below(12) as i128),
            _ => Value::Float(match floats {
                Floats::Boundary if is_boundary => {
                    let count = if scalar == Scalar::F16 { HALVES } else { FLOATS.len() };
                    FLOATS[choices.below(count)] * choices.one_of([1.0, -1.0])
                }
                Floats::Fraction => choices.between(1, 7) as f64 / 8.0,
                _ => (choices.below(33) as f64 - 16.0) / 4.0,
            }),
        }
    }

    fn any_value(&mut self, ty: &Type, floats: Floats) -> Value {
        match ty {
            Type::Scalar(scalar) => self.scalar_value(*scalar, floats),
            _ => super::path::parts(ty).map(|it| self.any_value(&it, floats)).collect(),
        }
    }

    /// A constant that is a `ty`, or an abstract one that becomes that.
    pub(super) fn literal(&mut self, ty: &Type, floats: Floats) -> Expr {
        if ty.traits().scalars > 16
            || ty.parts().is_some() && floats == Floats::Small && self.choices.chance(1, 8)
        {
            return Expr {
                text: format!("{ty}()"),
                term: Term::constant(ty.clone(), Value::zero(ty)),
            };
        }
        let value = self.any_value(ty, floats);
        let ty = match ty.scalar().filter(|_| self.sometimes(Motif::Abstract, 1, 2)) {
            Some(it) if it.is_integer() => ty.with_scalar(Scalar::AbstractInt),
            Some(it) if it.is_float() => ty.with_scalar(Scalar::AbstractFloat),
            _ => ty.clone(),
        };
        exactly(ty, value)
    }
}

/// The literal of `value`.
pub fn exactly(ty: Type, value: Value) -> Expr {
    Expr { text: format!("({})", value.spelt(&ty)), term: Term::constant(ty, value) }
}

/// The literal with `number` in each component of a scalar or a vector.
pub fn number(ty: &Type, number: f64) -> Expr {
    let is_float = ty.scalar().is_some_and(Scalar::is_float);
    let one = if is_float { Value::Float(number) } else { Value::Int(number as i128) };
    exactly(
        ty.clone(),
        ty.parts().map_or(one.clone(), |count| std::iter::repeat_n(one, count as usize).collect()),
    )
}

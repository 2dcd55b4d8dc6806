//! Statements that observe one operation by itself, on operands that are chosen for it: constants, or
//! the same values at run time.

use isoshade_source::operation::{Builtin, Callee};
use isoshade_source::syntax::Binary;
use isoshade_source::types::{Scalar, Type};
use isoshade_source::{Feature, Value};

use super::expression::{Want, as_concrete, cast, is_approximate};
use super::literal::{Floats, exactly, number};
use super::{Expr, Motif, Synth};

/// How many operations and types are drawn in search of a pair that fits.
const TRIES: usize = 24;

impl Synth<'_, '_> {
    /// A constant of `ty`, or its value behind a name or a condition, unless it must stay `is_constant`.
    fn staged(&mut self, constant: Expr, ty: &Type, is_constant: bool) -> Expr {
        let (way, name) = (if is_constant { 0 } else { self.choices.below(5) }, self.name("x"));
        let declaration = match way {
            0 => return constant,
            1 => return self.hidden(as_concrete(constant, ty)),
            2 => format!("let {name}: {ty} = {constant};"),
            3 if self.style.has(Motif::Overrides) && ty.parts().is_none() => {
                self.declare(format!("override {name}: {ty} = {constant};"));
                let mut term = as_concrete(constant, ty).term;
                term.phase = isoshade_source::Phase::Override;
                return Expr { text: name, term };
            }
            _ => format!("var {name}: {ty} = {constant};"),
        };
        self.write(declaration);
        Expr::run_time(ty, name)
    }

    /// Operand `index` of `callee`, at which that is defined and does not overflow.
    fn suitable(&mut self, callee: Callee, scalar: Scalar, index: usize, ty: &Type) -> Expr {
        use Builtin::*;
        let floats = match callee {
            Callee::Builtin(Ldexp) if index == 1 => {
                return number(ty, self.choices.below(13) as f64 - 6.0);
            }
            Callee::Builtin(Acosh) => return number(ty, self.choices.one_of([1.25, 2.0, 7.5])),
            Callee::Builtin(Smoothstep) if index < 2 => {
                // The edges fall as often as they rise.
                return number(ty, [[0.125, 1.0], [0.0, 0.875]][index][self.choices.below(2)]);
            }
            Callee::Builtin(Unpack2x16Float) => {
                return exactly(
                    Type::U32,
                    Value::Int(self.choices.one_of([0x3c00_c100, 0x7bff_0400, 0x0000_b555])),
                );
            }
            Callee::Builtin(
                Acos | Asin | Atanh | InverseSqrt | Log | Log2 | Normalize | Pow | Sqrt | Refract
                | Atan2 | Tan | Sin | Cos,
            ) => Floats::Fraction,
            Callee::Binary(Binary::Divide | Binary::Remainder)
                if index == 1 && scalar.is_float() =>
            {
                Floats::Fraction
            }
            Callee::Builtin(it) if it.is_exact() || !scalar.is_float() => Floats::Boundary,
            Callee::Binary(it) if it.is_comparison() || !scalar.is_float() => Floats::Boundary,
            Callee::Unary(_) => Floats::Boundary,
            _ => Floats::Small,
        };
        self.literal(ty, floats)
    }

    /// Observes an operator or a built-in function.
    pub(super) fn probe_operation(&mut self) -> Option<()> {
        let callee = *self.choices.pick(&self.style.callees)?;
        let (scalar, parameters) = (0..TRIES).find_map(|at| {
            // Some functions have one result, whatever the program's own types are.
            let ty = if at < TRIES / 2 {
                self.numeric_type()
            } else {
                self.choices
                    .one_of([Scalar::U32, Scalar::I32, Scalar::F32])
                    .times(self.choices.one_of([1, 2, 3, 4]))
            };
            self.overload(callee, &ty)
        })?;
        let want = Want { is_constant: self.sometimes(Motif::Constants, 1, 2), ..self.want() };
        let is_free =
            !is_approximate(callee, scalar) && !scalar.is_float() && self.choices.chance(1, 4);
        let operands = parameters.iter().enumerate().map(|(at, ty)| match is_free {
            true => self.expr(ty, want),
            false => {
                let constant = self.suitable(callee, scalar, at, ty);
                self.staged(constant, ty, want.is_constant)
            }
        });
        let operands = operands.collect();
        let mut result = self.applied(callee, operands, &parameters, None, want)?;
        if want.is_constant && self.choices.chance(1, 3) && self.may_name_constant(&result) {
            let name = self.name("c");
            self.write(format!("const {name} = {result};"));
            result.text = name;
        }
        match result.term.ty.clone() {
            Type::Struct(_) if result.term.ty.is_abstract() => {
                let part = self.step(result, &|_| true, want);
                let ty = part.term.ty.concrete();
                self.observe(as_concrete(part, &ty));
            }
            ty => self.observe(as_concrete(result, &ty.concrete())),
        }
        Some(())
    }

    /// Whether a `const` in a function may hold `expr`.
    pub(super) fn may_name_constant(&self, expr: &Expr) -> bool {
        !(self.style.lacks(Feature::LocalConstants)
            || expr.term.ty.is_abstract() && self.style.lacks(Feature::AbstractConstants))
    }

    /// Observes a conversion or a `bitcast`.
    pub(super) fn probe_conversion(&mut self) -> Option<()> {
        let (from, to, is_bitwise) =
            (self.numeric_type(), self.scalar(), self.choices.chance(1, 4));
        let (is_constant, lanes) =
            (self.sometimes(Motif::Constants, 1, 2), from.lanes().map_or(1, |it| it.1));
        let ty = match from.scalar()? {
            // Few integers are the bits of a float that no compiler may change.
            scalar if is_bitwise && (to.is_float() || scalar.is_float() && to != Scalar::U32) => {
                Scalar::I32.times(lanes * scalar.bits() as u8 / 32)
            }
            scalar if is_bitwise => to.times(lanes * scalar.bits() as u8 / 32),
            _ => from.with_scalar(to),
        };
        let floats = if is_bitwise {
            Floats::Fraction
        } else if to == Scalar::F16 {
            Floats::Small
        } else {
            Floats::Boundary
        };
        let constant = match self.literal(&from, floats) {
            _ if to == Scalar::F16 && from.scalar()?.is_integer() => {
                number(&from, self.choices.below(2049) as f64)
            }
            constant if is_bitwise || self.style.lacks(Feature::AbstractArguments) => {
                as_concrete(constant, &from)
            }
            constant => constant,
        };
        let is_possible =
            ty.parts() != Some(0) && (from.lanes().is_some() || to.is_float() && !is_bitwise);
        let operand = is_possible.then(|| self.staged(constant, &from, is_constant))?;
        cast(operand, &ty, is_bitwise).map(|it| self.observe(it))
    }

    /// Observes a derivative of the position.
    pub(super) fn probe_derivative(&mut self) -> Option<()> {
        let all = Vec::from_iter(Builtin::ALL.iter().filter(|it| it.is_derivative()));
        let (name, lanes) =
            (self.choices.pick(&all)?.name(), self.choices.one_of(["x", "y", "xy", "yxx"]));
        let (ty, scale) =
            (Scalar::F32.times(lanes.len() as u8), self.literal(&Type::F32, Floats::Small));
        self.observe(Expr::run_time(&ty, format!("{name}(position.{lanes} * {scale})")));
        Some(())
    }
}

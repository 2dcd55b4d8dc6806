//! Operators and conversions, and the helpers that spell out what a language leaves undefined.

use super::{Idiom, Printer, Result, bare, call};
use crate::syntax::{Binary, Unary};
use crate::types::{Scalar, Type};
use crate::value::convertible_range;
use crate::{Term, Value};

/// What stands for each argument in a formula.
pub const HOLES: [&str; 4] = ["$a", "$b", "$c", "$d"];

/// A macro repeats its arguments, so longer ones go to a function.
const MAX_MACRO_ARGUMENT: usize = 24;

impl Printer<'_> {
    /// The call of a helper that gives a `ty`, whose `body` is an expression of [`HOLES`].
    pub(super) fn formula(
        &mut self,
        stem: &str,
        ty: &Type,
        arguments: &[(&Type, &str)],
        body: &str,
    ) -> Result<String> {
        let is_macro = self.style.has(Idiom::Macros)
            && arguments.iter().all(|it| it.1.len() <= MAX_MACRO_ARGUMENT);
        let (holes, result) = (&HOLES[..arguments.len()], self.ty(ty)?);
        let mut parameters = Vec::new();
        for ((ty, _), hole) in arguments.iter().zip(holes) {
            parameters.push(format!("{} {}", self.ty(ty)?, &hole[1..]));
        }
        let name =
            self.once(format!("formula {is_macro} {parameters:?} {body}"), stem, |_, name| {
                if !is_macro {
                    let body = bare(body).replace('$', "");
                    return Ok(format!(
                        "{result} {} {{ return {body}; }}",
                        call(name, &parameters)
                    ));
                }
                let body = holes.iter().fold(bare(body).to_owned(), |all, it| {
                    all.replace(it, &format!("({})", &it[1..]))
                });
                Ok(format!("#define {} ({body})", call(name, holes).replace('$', "")))
            })?;
        Ok(call(&name, &Vec::from_iter(arguments.iter().map(|it| it.1))))
    }

    /// `yes` where `condition` holds, and `no` elsewhere.
    pub(super) fn choose(&self, (condition, ty): (&str, &Type), yes: &str, no: &str) -> String {
        match ty {
            Type::Vector(..) => self
                .either(call("mix", &[no, yes, condition]), call("select", &[condition, yes, no])),
            _ => format!("({condition} ? {yes} : {no})"),
        }
    }

    /// The language's own form of an operator on two values of the type `ty`, with no wrapping lost.
    pub(super) fn plain(
        &mut self,
        operator: Binary,
        ty: &Type,
        a: &str,
        b: &str,
    ) -> Result<String> {
        use Binary::*;
        let (scalar, is_vector) = (ty.concrete().scalar(), matches!(ty, Type::Vector(..)));
        Ok(match (operator, scalar) {
            (BitAnd | BitOr, Some(Scalar::Bool)) if !is_vector => {
                format!("({a} {} {b})", operator.sign().repeat(2))
            }
            (BitAnd, Some(Scalar::Bool)) if self.is_hlsl() => call("and", &[a, b]),
            (BitOr, Some(Scalar::Bool)) if self.is_hlsl() => call("or", &[a, b]),
            (BitAnd | BitOr, Some(Scalar::Bool)) => {
                let (a, b) = (self.cast(a, ty, Scalar::U32)?, self.cast(b, ty, Scalar::U32)?);
                call(&self.ty(ty)?, &[format!("{a} {} {b}", operator.sign())])
            }
            // DXC takes a signed overflow for undefined.
            (Add | Subtract | Multiply, Some(Scalar::I32)) if self.is_hlsl() => {
                format!(
                    "asint({} {} {})",
                    call("asuint", &[a]),
                    operator.sign(),
                    call("asuint", &[b])
                )
            }
            _ if operator.is_comparison() && is_vector && !self.is_hlsl() => {
                let names = [
                    "lessThan",
                    "lessThanEqual",
                    "greaterThan",
                    "greaterThanEqual",
                    "equal",
                    "notEqual",
                ];
                call(names[operator as usize - Less as usize], &[a, b])
            }
            _ => format!("({a} {} {b})", operator.sign()),
        })
    }

    pub(super) fn unary(&mut self, operator: Unary, ty: &Type, operand: &str) -> Result<String> {
        Ok(match (operator, ty) {
            (Unary::Not, Type::Vector(..)) if !self.is_hlsl() => call("not", &[operand]),
            (Unary::Negate, _) if self.is_hlsl() && ty.concrete().scalar() == Some(Scalar::I32) => {
                format!("asint(0u - {})", call("asuint", &[operand]))
            }
            _ => format!("({}{operand})", operator.sign()),
        })
    }

    /// The value of `term`, whose operands have the values `a` and `b`.
    pub(super) fn binary(
        &mut self,
        operator: Binary,
        term: &Term,
        a: &str,
        b: &str,
    ) -> Result<String> {
        let (ty, left, right) = (&term.ty.concrete(), &term.operands[0].ty, &term.operands[1].ty);
        if left.lanes().and(right.lanes()).is_none() {
            let is_product =
                operator == Binary::Multiply && left.parts().and(right.parts()).is_some();
            return match is_product && self.is_hlsl() {
                true => Ok(call("mul", &[b, a])),
                false => self.plain(operator, ty, a, b),
            };
        }
        let known = term.operands[1].value.as_ref().filter(|_| term.operands[1].is_exact());
        let scalar = ty.scalar().unwrap_or(Scalar::Bool);
        match operator {
            _ if operator.is_comparison() => self.plain(operator, left, a, b),
            _ if operator.is_shift() && known.is_none() => {
                self.plain(operator, ty, a, &format!("({b} & 31u)"))
            }
            Binary::Divide | Binary::Remainder => {
                let (a, b) =
                    (self.spread(a.to_owned(), left, ty)?, self.spread(b.to_owned(), right, ty)?);
                let is_safe =
                    scalar.is_float() || known.is_some_and(|it| !it.any(&|it| it.int() == -1));
                self.division(operator, ty, [&a, &b], is_safe)
            }
            _ => self.plain(operator, ty, a, b),
        }
    }

    /// A quotient or a remainder. The divisor `is_safe` if it needs no guard.
    fn division(
        &mut self,
        operator: Binary,
        ty: &Type,
        [a, b]: [&str; 2],
        is_safe: bool,
    ) -> Result<String> {
        let scalar = ty.scalar().unwrap_or(Scalar::Bool);
        let is_native = operator == Binary::Divide
            || !scalar.is_signed()
            || scalar.is_float() && self.is_hlsl();
        if is_safe && is_native {
            return self.plain(operator, ty, a, b);
        }
        let divisor = if is_safe { "$b".to_owned() } else { self.divisor(ty)? };
        let body = match () {
            () if is_native => self.plain(operator, ty, "$a", &divisor)?,
            () if scalar.is_float() => "$a - $b * trunc($a / $b)".to_owned(),
            // Both languages leave the remainder of a negative number undefined.
            () => format!("$a - $a / {divisor} * {divisor}"),
        };
        let stem = if operator == Binary::Divide { "quotient" } else { "remainder" };
        self.formula(stem, ty, &[(ty, a), (ty, b)], &body)
    }

    /// `$b`; or 1, where `$a / $b` has no value.
    fn divisor(&mut self, ty: &Type) -> Result<String> {
        let truth = ty.with_scalar(Scalar::Bool);
        let is = |this: &mut Self, hole, number| {
            this.number(ty, number).and_then(|it| this.plain(Binary::Equal, ty, hole, &it))
        };
        let mut is_bad = is(self, "$b", 0)?;
        if ty.scalar() == Some(Scalar::I32) {
            let (is_least, negates) = (is(self, "$a", i32::MIN.into())?, is(self, "$b", -1)?);
            let overflows = self.plain(Binary::BitAnd, &truth, &is_least, &negates)?;
            is_bad = self.plain(Binary::BitOr, &truth, &is_bad, &overflows)?;
        }
        let one = self.number(ty, 1)?;
        Ok(self.choose((&is_bad, &truth), &one, "$b"))
    }

    /// `value` with each scalar converted.
    pub(super) fn convert(&mut self, mut value: String, from: &Type, to: &Type) -> Result<String> {
        let (from, to) = (&from.concrete(), &to.concrete());
        let Some(((old, _), (new, _))) = from.lanes().zip(to.lanes()) else {
            return if from == to { Ok(value) } else { Err(format!("a conversion to {to}")) };
        };
        if old.is_float() && new.is_integer() {
            let (least, most) = convertible_range(old, new);
            let [least, most] =
                [least, most].map(|it| self.constant(&Type::Scalar(old), &Value::Float(it)));
            value = call("clamp", &[value, least?, most?]);
        }
        self.cast(&value, from, new)
    }

    pub(super) fn bitcast(&mut self, value: &str, from: &Type, to: &Type) -> Result<String> {
        self.ty(from).and(self.ty(to))?;
        let [old, new] = [from, to].map(|it| it.concrete().scalar().unwrap_or(Scalar::U32));
        let function = match (old, new) {
            _ if old == new => return Ok(value.to_owned()),
            _ if self.is_hlsl() => &format!("as{}", self.ty(&Type::Scalar(new))?),
            (Scalar::F32, Scalar::I32) => "floatBitsToInt",
            (Scalar::F32, _) => "floatBitsToUint",
            (Scalar::I32, Scalar::F32) => "intBitsToFloat",
            (_, Scalar::F32) => "uintBitsToFloat",
            _ => return self.cast(value, from, new),
        };
        Ok(call(function, &[value]))
    }
}

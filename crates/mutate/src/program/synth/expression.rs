//! Expressions: their leaves, operations and calls.

use isoshade_source::operation::{self, Builtin, Callee, Constructor};
use isoshade_source::syntax::Binary;
use isoshade_source::types::{Scalar, Type};
use isoshade_source::{Feature, Phase, Term};

use super::literal::Floats;
use super::path::NOWHERE;
use super::{Expr, Motif, Synth};
use crate::generate::weighted;

/// The most statements that one run of the entry point goes through, about.
const MAX_COST: usize = 300;
/// How many operations are drawn in search of one that gives a type.
const TRIES: usize = 12;

/// What an expression must be, beside its type.
#[derive(Clone, Copy)]
pub struct Want {
    /// The most levels of operations.
    pub height: usize,
    pub is_constant: bool,
}

impl Want {
    pub const LEAF: Self = Self { height: 0, is_constant: false };

    pub fn lower(self) -> Self {
        Self { height: self.height.saturating_sub(1), ..self }
    }
}

/// Whether `callee` on `scalar`s may give a float that is only bounded, however plain its operands are.
pub fn is_approximate(callee: Callee, scalar: Scalar) -> bool {
    match callee {
        Callee::Binary(operator) => {
            matches!(operator, Binary::Divide | Binary::Remainder) && scalar.is_float()
        }
        Callee::Builtin(function) => function.is_approximate(),
        Callee::Unary(_) => false,
    }
}

/// `term`, if it has a value wherever it should, and becomes a `ty` with no conversion written.
pub fn fitting(term: isoshade_source::Result<Term>, ty: &Type) -> Option<Term> {
    let term = term.ok().filter(|it| it.error.is_none())?;
    let converts =
        term.ty == *ty || operation::convert(term.clone(), ty).is_ok_and(|it| it.error.is_none());
    converts.then_some(term)
}

pub fn listed(all: &[Expr]) -> String {
    Vec::from_iter(all.iter().map(|it| &*it.text)).join(", ")
}

/// `expr`, which becomes a `ty`, as one.
pub fn as_concrete(expr: Expr, ty: &Type) -> Expr {
    if expr.term.ty == *ty {
        return expr;
    }
    let term = operation::convert(expr.term.clone(), ty).expect("it becomes one");
    if let Some(value) = term
        .value
        .as_ref()
        .filter(|_| term.is_exact() && (expr.text.starts_with('(') || ty.lanes().is_none()))
    {
        return Expr { text: format!("({})", value.spelt(ty)), term };
    }
    match ty {
        Type::Array(..) => Expr {
            text: format!("{ty}()"),
            term: Term::constant(ty.clone(), isoshade_source::Value::zero(ty)),
        },
        _ => Expr { text: format!("{ty}({expr})"), term },
    }
}

impl Synth<'_, '_> {
    /// What a whole expression may be.
    pub(super) fn want(&mut self) -> Want {
        Want { height: self.choices.between(0, self.style.height), is_constant: false }
    }

    /// A `ty`, or an abstract value that becomes one.
    pub(super) fn expr(&mut self, ty: &Type, mut want: Want) -> Expr {
        want.is_constant |= want.height > 0 && self.sometimes(Motif::Constants, 1, 6);
        type Way<S> = fn(&mut S, &Type, Want) -> Option<Expr>;
        let (is_numeric, style) = (usize::from(ty.lanes().is_some()), &self.style);
        let ways: [(usize, Way<Self>); 7] = [
            (1, |_, _, _| None),
            (if matches!(ty, Type::Array(..) | Type::Struct(_)) { 0 } else { 12 }, Self::operation),
            (if ty.parts().is_some() { 4 } else { 0 }, Self::constructed),
            (2, Self::part_of_value),
            (style.weigh(Motif::Conversions, 3 * is_numeric), Self::converted),
            (style.weigh(Motif::Vectors, is_numeric), Self::swizzled),
            (if want.is_constant { 0 } else { 3 }, Self::call),
        ];
        let made =
            (want.height > 0).then(|| weighted(self.choices, ways)(self, ty, want)).flatten();
        made.unwrap_or_else(|| self.leaf(ty, want))
    }

    /// A `ty` that is not abstract.
    pub(super) fn concrete(&mut self, ty: &Type, want: Want) -> Expr {
        as_concrete(self.expr(ty, want), ty)
    }

    /// A value that is passed, returned or assigned as a `ty`.
    pub(super) fn argument(&mut self, ty: &Type, want: Want) -> Expr {
        if self.style.lacks(Feature::AbstractArguments) {
            self.concrete(ty, want)
        } else {
            self.expr(ty, want)
        }
    }

    fn leaf(&mut self, ty: &Type, want: Want) -> Expr {
        let is_literal = !self.choices.chance(10, 10 + self.style.literals);
        let read = (!is_literal).then(|| self.read(ty, want)).flatten();
        let read = read.filter(|it| fitting(Ok(it.term.clone()), ty).is_some());
        read.unwrap_or_else(|| self.literal(ty, Floats::Small))
    }

    /// `expr`, which is concrete, as something that no compiler can know before the shader runs.
    pub(super) fn hidden(&mut self, expr: Expr) -> Expr {
        let ty = &expr.term.ty;
        match ty.lanes() {
            _ if expr.term.phase == Phase::Run => expr,
            Some(_) => Expr::run_time(ty, format!("select({ty}(), {expr}, (given.count < 99u))")),
            None => {
                Expr::run_time(ty, format!("array<{ty}, 2>({expr}, {ty}())[given.count >> 8u]"))
            }
        }
    }

    /// The types of the parameters of one of `callee`'s overloads that gives a `ty`, and what it works on.
    pub(super) fn overload(&mut self, callee: Callee, ty: &Type) -> Option<(Scalar, Vec<Type>)> {
        let (overload, has_vectors) =
            (self.choices.pick(callee.overloads())?, self.style.has(Motif::Vectors));
        [ty.scalar()?, self.scalar(), Scalar::U32, Scalar::F32].into_iter().find_map(|generic| {
            let generic = Some(generic).filter(|_| {
                generic != Scalar::Bool
                    || ty.scalar() != Some(generic)
                    || self.choices.chance(1, 2)
                    || !overload.admits(Scalar::U32)
            })?;
            let mut count = |least: u8| {
                if has_vectors { self.choices.between(least.into(), 4) as u8 } else { least }
            };
            Some((generic, overload.parameters_for(ty, generic, &mut count)?.into_vec()))
        })
    }

    fn operation(&mut self, ty: &Type, want: Want) -> Option<Expr> {
        for _ in 0..TRIES {
            let callee = *self.choices.pick(&self.style.callees)?;
            let Some((_, parameters)) =
                self.overload(callee, ty).filter(|it| !is_approximate(callee, it.0))
            else {
                continue;
            };
            // These scale their operands out of what stays exact, or are observed by themselves.
            if matches!(
                callee,
                Callee::Builtin(
                    Builtin::Ldexp
                        | Builtin::Frexp
                        | Builtin::Modf
                        | Builtin::Pack2x16Float
                        | Builtin::Unpack2x16Float
                )
            ) {
                continue;
            }
            let operands = Vec::from_iter(parameters.iter().map(|it| self.expr(it, want.lower())));
            return self.applied(callee, operands, &parameters, Some(ty), want);
        }
        None
    }

    /// `callee` on `operands`, which become `parameters`. Where that has no value or no fit for `ty`, they
    /// are made concrete, and then hidden.
    pub(super) fn applied(
        &mut self,
        callee: Callee,
        mut operands: Vec<Expr>,
        parameters: &[Type],
        ty: Option<&Type>,
        want: Want,
    ) -> Option<Expr> {
        let skipped = usize::from(
            matches!(callee, Callee::Builtin(_)) && self.style.lacks(Feature::AbstractArguments),
        );
        for attempt in skipped..if want.is_constant { 2 } else { 3 } {
            let each = operands.into_iter().zip(parameters).map(|(it, ty)| match attempt {
                0 => it,
                1 => as_concrete(it, ty),
                _ => self.hidden(it),
            });
            operands = each.collect();
            let term = operation::apply(
                callee,
                NOWHERE,
                operands.iter().map(|it| it.term.clone()).collect(),
                &mut |_| {},
            );
            let own = term.as_ref().map_or(Type::Void, |it| it.ty.concrete());
            let Some(term) = fitting(term, ty.unwrap_or(&own)) else { continue };
            let text = match (callee, &operands[..]) {
                (Callee::Unary(it), [a]) => format!("({}{a})", it.sign()),
                (Callee::Binary(it), [a, b]) => format!("({a} {} {b})", it.sign()),
                _ => format!("{callee}({})", listed(&operands)),
            };
            return Some(Expr { text, term });
        }
        None
    }

    /// A value of another scalar type, converted.
    fn converted(&mut self, ty: &Type, want: Want) -> Option<Expr> {
        let (from, to) = (self.scalar(), ty.scalar()?);
        let mut operand = self.concrete(&ty.with_scalar(from), want.lower());
        if from.is_integer() && to.is_float() {
            // A large integer would be rounded.
            let mask = super::literal::number(&operand.term.ty, 15.0);
            let parameters = [mask.term.ty.clone(), mask.term.ty.clone()];
            operand = self.applied(
                Callee::Binary(Binary::BitAnd),
                vec![operand, mask],
                &parameters,
                None,
                want,
            )?;
        }
        cast(operand, ty, from.is_integer() && to.is_integer() && self.choices.chance(1, 2))
    }

    fn call(&mut self, ty: &Type, want: Want) -> Option<Expr> {
        self.call_of(|it| it == Some(ty), want).map(|text| Expr::run_time(ty, text))
    }

    /// A call of a function whose result `fits`.
    pub(super) fn call_of(
        &mut self,
        fits: impl Fn(Option<&Type>) -> bool,
        want: Want,
    ) -> Option<String> {
        let (times, spent) = (self.frame.place.repeats + 1, self.frame.cost);
        let is_fit =
            |it: &&super::Callee| fits(it.result.as_ref()) && spent + times * it.cost <= MAX_COST;
        let callee =
            (*self.choices.pick(&Vec::from_iter(self.module.callees.iter().filter(is_fit)))?)
                .clone();
        let mut taken = Vec::new();
        let arguments = callee.parameters.iter().map(|ty| match ty {
            Type::Pointer(view) => self.pointer(view.space, &view.store, &mut taken, want.lower()),
            _ => Some(self.argument(ty, want.lower()).text),
        });
        let arguments: Vec<String> = arguments.collect::<Option<_>>()?;
        self.frame.cost += times * callee.cost;
        Some(format!("{}({})", callee.name, arguments.join(", ")))
    }
}

/// `operand` converted to a `ty`, or taken for one bit by bit, unless that has no value.
pub fn cast(operand: Expr, ty: &Type, is_bitwise: bool) -> Option<Expr> {
    let (text, term) = match is_bitwise {
        true => (
            format!("bitcast<{ty}>({operand})"),
            operation::bitcast(NOWHERE, operand.term, ty, &mut |_| {}),
        ),
        false => (
            format!("{ty}({operand})"),
            operation::construct(
                Constructor::Of(ty.clone()),
                NOWHERE,
                vec![operand.term],
                &mut |_| {},
            ),
        ),
    };
    Some(Expr { text, term: fitting(term, ty)? })
}

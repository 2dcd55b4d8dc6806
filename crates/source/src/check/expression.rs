//! Expressions other than calls.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Checker;
use super::scope::{Symbol, is_predeclared};
use crate::error::{ensure, over_limit, refuse};
use crate::operation::{self, Callee};
use crate::program::Operation;
use crate::syntax::{Expr, Form, Handle, MAX_DEPTH, MAX_LARGE_DEPTH, Unary};
use crate::types::{Space, Type};
use crate::{ErrorKind, Fact, Feature, Phase, Result, Stage, Term};

/// What notes the type in which each term is used.
pub fn observer(facts: &mut FxHashMap<Handle, Fact>) -> impl FnMut(&Term) {
    |term| {
        if let Some(fact) = facts.get_mut(&term.handle).filter(|it| it.ty != term.ty) {
            (fact.ty, fact.value) =
                (term.ty.clone(), term.value.clone().filter(|_| term.is_exact()));
        }
    }
}

impl Checker<'_> {
    /// The value of an expression that is no operand, as a `ty` if one is given.
    pub(super) fn whole(&mut self, expr: &Expr, ty: Option<&Type>) -> Result<Term> {
        let term = self.value(expr)?;
        let term = if let Some(ty) = ty { operation::convert(term, ty)? } else { term };
        self.finished(term)
    }

    /// The same, where it cannot be abstract.
    pub(super) fn concrete(&mut self, expr: &Expr, ty: Option<&Type>) -> Result<Term> {
        let term = self.whole(expr, ty)?;
        self.finished(operation::concretise(term))
    }

    /// The same, where it must be known in the phase `latest` or before.
    pub(super) fn early(&mut self, expr: &Expr, latest: Phase, ty: Option<&Type>) -> Result<Term> {
        let outer = std::mem::replace(&mut self.must_be_early, true);
        let term = self.whole(expr, ty)?;
        self.must_be_early = outer;
        let sort = if latest == Phase::Constant { "constants" } else { "constants and overrides" };
        ensure!(term.phase <= latest, expr.handle, "this must be an expression of {sort}");
        Ok(term)
    }

    pub(super) fn constant(&mut self, expr: &Expr) -> Result<Term> {
        self.early(expr, Phase::Constant, None)
    }

    /// A term that is no operand, unless a constant in it has no value.
    pub(super) fn finished(&mut self, term: Term) -> Result<Term> {
        observer(&mut self.program.facts)(&term);
        match &term.error {
            Some(error) if error.kind == ErrorKind::Constant => {
                return Err(Box::new((**error).clone()));
            }
            Some(error) => _ = self.program.override_error.get_or_insert_with(|| error.clone()),
            None => {}
        }
        Ok(term)
    }

    /// The value of `expr`, which is loaded if it is a reference.
    pub(super) fn value(&mut self, expr: &Expr) -> Result<Term> {
        let term = self.term(expr)?;
        ensure!(term.ty != Type::Void, expr.handle, "this call has no result");
        if !matches!(term.ty, Type::Reference(_)) {
            return Ok(term);
        }
        self.loaded(term).inspect(observer(&mut self.program.facts))
    }

    /// What a reference or a pointer leads to. Any other term stays as it is.
    pub(super) fn loaded(&mut self, term: Term) -> Result<Term> {
        let Some(view) = term.ty.view() else { return Ok(term) };
        ensure!(view.store.is_constructible(), term.handle, "{} cannot be loaded", view.store);
        self.note_read(&term);
        Ok(Term::new(term.handle, view.store.clone(), Operation::Load, vec![term]))
    }

    /// The term of `expr`, which may be a reference.
    pub(super) fn term(&mut self, expr: &Expr) -> Result<Term> {
        let (at, operands) = (expr.handle, &expr.operands);
        let term = match &expr.form {
            Form::Literal(text) => {
                let term = operation::literal(at, text)?;
                self.program
                    .features
                    .extend(operation::is_just_too_large(text).then_some(Feature::GreatestDecimal));
                term.ty.scalar().map(|it| self.admit(it, at)).transpose().map(|_| term)?
            }
            Form::Name(name) => self.identifier(at, name, operands)?,
            Form::Call => self.call(expr)?,
            Form::Parentheses | Form::Comment(_) => Term { handle: at, ..self.term(&operands[0])? },
            Form::Unary(it @ (Unary::AddressOf | Unary::Indirection)) => {
                self.pointer(at, *it, &operands[0])?
            }
            Form::Unary(operator) => self.operator(at, Callee::Unary(*operator), operands)?,
            Form::Binary(operator) => self.operator(at, Callee::Binary(*operator), operands)?,
            Form::Index => self.index(at, &operands[0], &operands[1])?,
            Form::Member(name) => {
                let base = self.base(&operands[0])?;
                operation::member(at, base, name, |it| self.loaded(it))?
            }
        };
        let limit = if self.options.has_large_stack { MAX_LARGE_DEPTH } else { MAX_DEPTH };
        if term.height as usize > 2 * limit {
            return Err(over_limit(at, "a chain of constants that are not exact", limit));
        }
        let (ty, phase, value) =
            (term.ty.clone(), term.phase, term.value.clone().filter(|_| term.is_exact()));
        // An abstract constant may be converted at each use.
        self.spend(
            if ty.is_abstract() || expr.form == Form::Call && phase < Phase::Run {
                ty.traits().scalars
            } else {
                1
            },
            at,
        )?;
        let (must_be_early, has_effects) = (self.must_be_early, term.has_effects);
        self.program.facts.insert(
            at,
            Fact { own_type: ty.clone(), ty, phase, value, must_be_early, has_effects },
        );
        Ok(term)
    }

    /// Notes the type of a variable, a parameter or a member.
    pub(super) fn note_declaration(&mut self, at: Handle, ty: &Type, phase: Phase) {
        let (own_type, ty) = (
            ty.clone(),
            ty.view()
                .filter(|_| matches!(ty, Type::Reference(_)))
                .map_or(ty, |it| &it.store)
                .clone(),
        );
        self.program.facts.insert(
            at,
            Fact { ty, own_type, phase, value: None, must_be_early: false, has_effects: false },
        );
    }

    fn operator(&mut self, at: Handle, callee: Callee, operands: &[Expr]) -> Result<Term> {
        let operands = operands.iter().map(|it| self.value(it)).collect::<Result<_>>()?;
        operation::apply(callee, at, operands, &mut observer(&mut self.program.facts))
    }

    fn identifier(&mut self, at: Handle, name: &str, template: &[Expr]) -> Result<Term> {
        let leaf = |ty, operation| Term::new(at, ty, operation, Vec::new());
        Ok(match self.resolve(name, at) {
            Some(Symbol::Type(_) | Symbol::Function(_)) => refuse!(at, "`{name}` is not a value"),
            Some(_) if !template.is_empty() => refuse!(at, "`{name}` takes no template list"),
            Some(Symbol::Constant(term)) if term.is_exact() => {
                Term { handle: at, ..Term::clone(&term) }
            }
            Some(Symbol::Constant(term)) => Term {
                phase: term.phase,
                value: term.value.clone(),
                error: term.error.clone(),
                height: term.height + 1,
                ..leaf(term.ty.clone(), Operation::Named(term))
            },
            Some(Symbol::Local(local, ty)) => {
                let is_skipped = self.frame.skipped.iter().any(|it| it.contains(&local));
                ensure!(!is_skipped, at, "a `continue` skips the declaration of `{name}`");
                leaf(ty, Operation::Local(local))
            }
            Some(Symbol::Global(global)) => {
                let view = Arc::clone(&self.program.globals[global].view);
                self.frame.globals.insert(global);
                if view.space == Space::Workgroup {
                    self.frame.effects.confine(&[Stage::Compute], at, "workgroup memory");
                }
                let ty = if view.space == Space::Handle {
                    view.store.clone()
                } else {
                    Type::Reference(view)
                };
                leaf(ty, Operation::Global(global))
            }
            None if is_predeclared(name) => refuse!(at, "`{name}` is not a value"),
            None => refuse!(at, "`{name}` is not declared"),
        })
    }

    /// `&operand` or `*operand`.
    fn pointer(&mut self, at: Handle, operator: Unary, operand: &Expr) -> Result<Term> {
        let term = self.term(operand)?;
        let ty = match (operator, &term.ty) {
            (Unary::AddressOf, Type::Reference(view)) => {
                let whole = term.operands.first().and_then(|it| it.ty.view());
                let is_component = matches!(term.operation, Operation::Index)
                    && whole.is_some_and(|it| matches!(it.store, Type::Vector(..)));
                ensure!(!is_component, at, "a vector's component has no address");
                Type::Pointer(Arc::clone(view))
            }
            (Unary::Indirection, Type::Pointer(view)) => Type::Reference(Arc::clone(view)),
            _ => refuse!(at, "`{}` does not take {}", operator.sign(), term.ty),
        };
        Ok(Term { handle: at, ty, ..term })
    }

    /// What is indexed, or has a member taken.
    fn base(&mut self, expr: &Expr) -> Result<Term> {
        let term = self.term(expr)?;
        if matches!(term.ty, Type::Pointer(_)) {
            self.uses(Feature::PointerAccess);
        }
        Ok(term)
    }

    fn index(&mut self, at: Handle, base: &Expr, index: &Expr) -> Result<Term> {
        let (base, index) = (self.base(base)?, operation::concretise(self.value(index)?));
        let is_integer = matches!(index.ty, Type::Scalar(it) if it.is_integer());
        ensure!(is_integer, index.handle, "an index must be an integer, and not {}", index.ty);
        observer(&mut self.program.facts)(&index);
        operation::index(at, base, index)
    }
}

//! Statements, and the ways in which each can end.

use rustc_hash::FxHashSet;

use super::Checker;
use super::expression::observer;
use crate::error::{ensure, refuse};
use crate::operation::{self, Callee};
use crate::program::{Operation, Step};
use crate::syntax::{Action, Binary, Block, Case, Expr, Handle, Statement};
use crate::types::{Access, Scalar, Type};
use crate::{Feature, Phase, Result, Stage, Term, Value};

/// A set of the ways in which a statement can end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Behaviour(u8);

impl Behaviour {
    pub const NONE: Self = Self(0);
    pub const NEXT: Self = Self(1);
    pub const BREAK: Self = Self(2);
    pub const CONTINUE: Self = Self(4);
    pub const RETURN: Self = Self(8);

    /// Whether it has any of `others`.
    pub fn has(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    pub fn or(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }

    fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    /// That of this statement, and then another.
    pub fn then(self, later: Self) -> Self {
        if self.has(Self::NEXT) { self.without(Self::NEXT).or(later) } else { self }
    }

    /// That of a `switch` whose cases have this together.
    pub fn of_switch(self) -> Self {
        if self.has(Self::BREAK) { self.without(Self::BREAK).or(Self::NEXT) } else { self }
    }

    /// That of a loop whose body has this.
    pub fn of_loop(self, has_break_if: bool) -> Self {
        let all = if has_break_if && self != Self::RETURN { self.or(Self::BREAK) } else { self };
        all.without(Self::NEXT.or(Self::CONTINUE)).of_switch()
    }
}

/// A statement that a jump may leave.
#[derive(Clone, Copy, Debug)]
pub enum Construct {
    Switch,
    /// With the number of locals that there were at its first `continue`.
    Loop(Option<usize>),
    Continuing,
}

/// The parts of a `loop`, a `for` or a `while`.
#[derive(Default)]
struct Looping<'l> {
    condition: Option<&'l Expr>,
    update: Option<&'l Statement>,
    continuing: Option<&'l Block>,
}

fn local(term: &Term, local: usize) -> Term {
    Term::new(term.handle, term.ty.clone(), Operation::Local(local), Vec::new())
}

impl Checker<'_> {
    /// Checks `statements` in the scope that is open.
    pub(super) fn statements(
        &mut self,
        statements: &[Statement],
        steps: &mut Vec<Step>,
    ) -> Result<Behaviour> {
        statements
            .iter()
            .try_fold(Behaviour::NEXT, |so_far, it| Ok(so_far.then(self.statement(it, steps)?)))
    }

    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.open();
        inside(self).inspect(|_| self.scopes.close())
    }

    fn block(&mut self, block: &Block, steps: &mut Vec<Step>) -> Result<Behaviour> {
        self.under_filters(&block.attributes, |it| {
            it.scoped(|it| it.statements(&block.statements, steps))
        })
    }

    fn statement(&mut self, statement: &Statement, steps: &mut Vec<Step>) -> Result<Behaviour> {
        self.under_filters(&statement.attributes, |it| {
            it.action(statement.handle, &statement.action, steps)
        })
    }

    fn action(&mut self, at: Handle, action: &Action, steps: &mut Vec<Step>) -> Result<Behaviour> {
        match action {
            Action::Block(block) => return self.block(block, steps),
            Action::Declare(variable) => self.local(variable, steps)?,
            Action::Assign { target: None, value, .. } => {
                let term = self.whole(value, None)?;
                steps.extend((term.phase > Phase::Constant).then_some(Step::Evaluate(term)));
            }
            Action::Assign { target: Some(target), operator, value } => {
                self.assignment(at, target, *operator, Some(value), steps)?;
            }
            Action::Step { target, operator } => {
                self.assignment(at, target, Some(*operator), None, steps)?
            }
            Action::Call(call) => steps.push(Step::Evaluate(self.call_statement(call)?)),
            Action::If { condition, then, otherwise } => {
                let (condition, mut arms) =
                    (self.whole(condition, Some(&Type::BOOL))?, [Vec::new(), Vec::new()]);
                let first = self.block(then, &mut arms[0])?;
                let second = otherwise
                    .as_ref()
                    .map_or(Ok(Behaviour::NEXT), |it| self.statement(it, &mut arms[1]))?;
                steps.push(Step::If { condition, arms });
                return Ok(first.or(second));
            }
            Action::Switch { selector, cases } => return self.switch(selector, cases, steps),
            Action::Loop { body, continuing } => {
                return self.looping(
                    at,
                    body,
                    Looping { continuing: continuing.as_ref(), ..Looping::default() },
                    steps,
                );
            }
            Action::For { start, condition, update, body } => {
                let parts = Looping {
                    condition: condition.as_ref(),
                    update: update.as_deref(),
                    continuing: None,
                };
                return self.scoped(|this| {
                    start.iter().try_for_each(|it| this.statement(it, steps).map(drop))?;
                    this.looping(at, body, parts, steps)
                });
            }
            Action::While { condition, body } => {
                return self.looping(
                    at,
                    body,
                    Looping { condition: Some(condition), ..Looping::default() },
                    steps,
                );
            }
            Action::Break | Action::Continue | Action::Return(_) => {
                return self.jump(at, action, steps);
            }
            Action::BreakIf(_) => {
                refuse!(at, "`break if` must be the last statement of a `continuing`")
            }
            Action::Discard => {
                self.frame.effects.confine(&[Stage::Fragment], at, "`discard`");
                self.frame.effects.has_others = true;
                steps.push(Step::Discard);
            }
            Action::Assert(condition) => self.assertion(condition)?,
            Action::Filler(_) => {}
        }
        Ok(Behaviour::NEXT)
    }

    fn jump(&mut self, at: Handle, action: &Action, steps: &mut Vec<Step>) -> Result<Behaviour> {
        let (constructs, locals) = (&mut self.frame.constructs, self.frame.roots.len());
        let (step, behaviour) = match action {
            Action::Break => {
                let is_inside =
                    matches!(constructs.last(), Some(Construct::Switch | Construct::Loop(_)));
                ensure!(is_inside, at, "`break` must be in a `switch`, or in the body of a loop");
                (Step::Break, Behaviour::BREAK)
            }
            Action::Return(value) => {
                let is_free = !constructs.iter().any(|it| matches!(it, Construct::Continuing));
                ensure!(is_free, at, "`return` cannot be in a `continuing`");
                let value = match (value, self.frame.result.clone()) {
                    (Some(value), Some(ty)) => Some(self.converted(value, &ty)?),
                    (None, None) => None,
                    (None, Some(ty)) => refuse!(at, "this must return {ty}"),
                    (Some(_), None) => refuse!(at, "this function has no result"),
                };
                (Step::Return(value), Behaviour::RETURN)
            }
            _ => match constructs.iter_mut().rfind(|it| !matches!(it, Construct::Switch)) {
                Some(Construct::Loop(first)) => {
                    (first.get_or_insert(locals), (Step::Continue, Behaviour::CONTINUE)).1
                }
                _ => refuse!(at, "`continue` must be in the body of a loop"),
            },
        };
        steps.push(step);
        Ok(behaviour)
    }

    /// A value that is returned or assigned, as a `ty`.
    fn converted(&mut self, expr: &Expr, ty: &Type) -> Result<Term> {
        let term = self.value(expr)?;
        self.program.features.extend(term.ty.is_abstract().then_some(Feature::AbstractArguments));
        self.finished(operation::convert(term, ty)?)
    }

    /// `target = value` or `target op= value`. With no value, `target++` or `target--`.
    fn assignment(
        &mut self,
        at: Handle,
        target: &Expr,
        operator: Option<Binary>,
        value: Option<&Expr>,
        steps: &mut Vec<Step>,
    ) -> Result<()> {
        let whole = self.term(target)?;
        let ty = whole.ty.view().map_or(&whole.ty, |it| &it.store).clone();
        let (place, lanes) = swizzled(whole);
        let is_writable =
            matches!(&place.ty, Type::Reference(it) if it.access == Access::ReadWrite);
        ensure!(
            is_writable && ty.is_constructible(),
            at,
            "`{:.60}` cannot be assigned to",
            target.to_string()
        );
        ensure!(operator.is_none_or(|it| !it.is_short_circuit()), at, "expected an assignment");
        self.note_write(&place);
        let mut place = self.finished(place)?;
        if operator.is_some() || lanes.is_some() {
            place = local(&place, self.named(place.clone(), steps));
        }
        let value = match (operator, value) {
            (None, Some(value)) => self.converted(value, &ty)?,
            (operator, value) => {
                let is_integer = matches!(ty, Type::Scalar(it) if it.is_integer());
                ensure!(
                    value.is_some() || is_integer,
                    at,
                    "only an integer can be stepped, and not {ty}"
                );
                let mut old = Term { handle: at, ..self.loaded(place.clone())? };
                if let Some(lanes) = &lanes {
                    let name = String::from_iter(
                        lanes.iter().map(|&it| ['x', 'y', 'z', 'w'][it as usize]),
                    );
                    old = operation::member(at, old, &name, Ok)?;
                }
                let one = || Ok(Term::exact(at, ty.clone(), Phase::Constant, Value::Int(1)));
                let operands = vec![old, value.map_or_else(one, |it| self.value(it))?];
                let callee = Callee::Binary(operator.unwrap_or(Binary::Add));
                let new =
                    operation::apply(callee, at, operands, &mut observer(&mut self.program.facts))?;
                self.finished(operation::convert(new, &ty)?)?
            }
        };
        let Some(lanes) = lanes else {
            steps.push(Step::Store { place, value });
            return Ok(());
        };
        self.uses(Feature::SwizzleAssignment);
        let value = local(&value, self.named(value.clone(), steps));
        let index = |base: &Term, lane: usize| {
            operation::index(at, base.clone(), Term::constant(Type::U32, Value::Int(lane as i128)))
        };
        for (from, &to) in lanes.iter().enumerate() {
            ensure!(!lanes[..from].contains(&to), at, "a component is assigned to twice");
            let value = if lanes.len() == 1 { value.clone() } else { index(&value, from)? };
            steps.push(Step::Store { place: index(&place, to as usize)?, value });
        }
        Ok(())
    }

    fn switch(
        &mut self,
        selector: &Expr,
        cases: &[Case],
        steps: &mut Vec<Step>,
    ) -> Result<Behaviour> {
        let (at, selector) = (selector.handle, self.whole(selector, None)?);
        let labels =
            cases.iter().flat_map(|it| it.selectors.iter().flatten()).map(|it| self.constant(it));
        let labels: Vec<Term> = labels.collect::<Result<_>>()?;
        let ty = [&selector]
            .into_iter()
            .chain(&labels)
            .find(|it| !it.ty.is_abstract())
            .map_or(Type::I32, |it| it.ty.clone());
        ensure!(
            ty == Type::I32 || ty == Type::U32,
            at,
            "a selector must be an integer, and not {ty}"
        );
        let selector = self.finished(operation::convert(selector, &ty)?)?;
        let (mut labels, mut seen, mut checked, mut all) =
            (labels.into_iter(), FxHashSet::default(), Vec::new(), Behaviour::NONE);
        self.frame.constructs.push(Construct::Switch);
        for Case { selectors, body } in cases {
            let (mut values, mut own) = (Vec::new(), Vec::new());
            for written in selectors {
                let label = written.as_ref().and_then(|_| labels.next());
                let label =
                    label.map(|it| self.finished(operation::convert(it, &ty)?)).transpose()?;
                let value = label.and_then(|it| it.value).map(|it| it.int());
                ensure!(
                    seen.insert(value),
                    written.as_ref().map_or(at, |it| it.handle),
                    "this case is there twice"
                );
                values.push(value);
            }
            all = all.or(self.block(body, &mut own)?);
            checked.push((values, own));
        }
        self.frame.constructs.pop();
        ensure!(seen.contains(&None), at, "a `switch` needs a `default`");
        steps.push(Step::Switch { selector, cases: checked });
        Ok(all.of_switch())
    }

    fn looping(
        &mut self,
        at: Handle,
        block: &Block,
        parts: Looping,
        steps: &mut Vec<Step>,
    ) -> Result<Behaviour> {
        let (mut body, mut continuing, mut break_if, mut behaviour) =
            (Vec::new(), Vec::new(), None, Behaviour::NEXT);
        if let Some(condition) = parts.condition {
            let condition = self.whole(condition, Some(&Type::BOOL))?;
            body.push(Step::If { condition, arms: [Vec::new(), vec![Step::Break]] });
            behaviour = behaviour.or(Behaviour::BREAK);
        }
        self.under_filters(&block.attributes, |this| {
            this.scoped(|this| {
                this.frame.constructs.push(Construct::Loop(None));
                behaviour = behaviour.then(this.statements(&block.statements, &mut body)?);
                let end = this.frame.roots.len();
                let first = if let Some(Construct::Loop(first)) = this.frame.constructs.pop() {
                    first
                } else {
                    None
                };
                if let Some(block) = parts.continuing {
                    this.frame.skipped.push(first.unwrap_or(end)..end);
                    break_if = this.continuing(block, &mut continuing)?;
                    this.frame.skipped.pop();
                }
                Ok(())
            })
        })?;
        parts.update.iter().try_for_each(|it| self.statement(it, &mut continuing).map(drop))?;
        let behaviour = behaviour.of_loop(break_if.is_some());
        ensure!(behaviour != Behaviour::NONE, at, "this loop has no way out");
        steps.push(Step::Loop { body, continuing, break_if });
        Ok(behaviour)
    }

    /// Gives the condition of its `break if`.
    fn continuing(&mut self, block: &Block, steps: &mut Vec<Step>) -> Result<Option<Term>> {
        let (statements, condition) = match &block.statements[..] {
            [rest @ .., Statement { action: Action::BreakIf(condition), .. }] => {
                (rest, Some(condition))
            }
            all => (all, None),
        };
        self.frame.constructs.push(Construct::Continuing);
        let condition = self.under_filters(&block.attributes, |this| {
            this.scoped(|this| {
                this.statements(statements, steps)?;
                condition.map(|it| this.whole(it, Some(&Type::BOOL))).transpose()
            })
        })?;
        self.frame.constructs.pop();
        Ok(condition)
    }
}

/// The reference to a vector and the lanes that `term` takes of it, if it is a swizzle of one; or else
/// the term itself.
fn swizzled(mut term: Term) -> (Term, Option<Vec<u32>>) {
    let lanes = match &term.operation {
        Operation::Swizzle(lanes) => lanes.clone(),
        Operation::Index
            if term.ty.view().is_none()
                && let Some(lane) = &term.operands[1].value =>
        {
            vec![lane.int() as u32]
        }
        Operation::Index
            if term.ty.view().is_none()
                && let (place, Some(lanes)) = swizzled(term.operands[0].clone()) =>
        {
            // The index picks one of the lanes.
            let (at, ty) = (term.handle, Scalar::U32.times(lanes.len() as u8));
            let lanes = Term::constant(ty, lanes.iter().map(|&it| Value::Int(it.into())).collect());
            let lane = operation::index(at, lanes, term.operands[1].clone());
            return (lane.and_then(|it| operation::index(at, place, it)).unwrap_or(term), None);
        }
        _ => return (term, None),
    };
    let mut base = term.operands.swap_remove(0);
    if matches!(base.operation, Operation::Load) {
        let mut place = base.operands.swap_remove(0);
        if let Type::Pointer(view) = place.ty {
            place.ty = Type::Reference(view);
        }
        return (place, Some(lanes));
    }
    let (place, inner) = swizzled(base);
    let lanes =
        inner.and_then(|inner| lanes.iter().map(|&it| inner.get(it as usize).copied()).collect());
    if lanes.is_some() { (place, lanes) } else { (term, None) }
}

//! Loops. Neither language has a `continuing` block, so each loop takes the plainest form that holds its own.

use super::statement::reachable;
use super::{Idiom, Printer, Result, bare};
use crate::Term;
use crate::program::{Operation, Step};
use crate::types::Type;

/// Whether one of `steps` is a `continue` of the loop that they are the body of.
fn has_continue(steps: &[Step]) -> bool {
    reachable(steps).iter().any(|step| match step {
        Step::If { arms, .. } => arms.iter().any(|it| has_continue(it)),
        Step::Switch { cases, .. } => cases.iter().any(|it| has_continue(&it.1)),
        other => matches!(other, Step::Continue),
    })
}

/// Whether `term` is free of what `body` declares.
fn is_outside(term: &Term, body: &[Step]) -> bool {
    let declares = |local: usize| {
        body.iter().any(|it| matches!(it, Step::Let(own, _) | Step::Var(own, ..) if *own == local))
    };
    !matches!(term.operation, Operation::Local(it) if declares(it))
        && term.operands.iter().all(|it| is_outside(it, body))
}

impl Printer<'_> {
    pub(super) fn looping(
        &mut self,
        body: &[Step],
        continuing: &[Step],
        break_if: Option<&Term>,
    ) -> Result<()> {
        let hoisted = self.frame.hoisted.take();
        let is_written = self.style.has(Idiom::LoopForms)
            && match break_if {
                None => self.for_loop(body, continuing)?,
                Some(condition) => continuing.is_empty() && self.do_loop(body, condition)?,
            };
        if !is_written {
            self.general_loop(body, continuing, break_if)?;
        }
        self.frame.hoisted = hoisted;
        Ok(())
    }

    /// The value of `term`, if it takes no statement.
    fn expression_alone(&mut self, term: &Term) -> Result<Option<String>> {
        let (statements, text) = self.apart(|it| it.value_with_effects(term))?;
        Ok(statements.is_empty().then_some(text))
    }

    /// Writes a `for` or a `while`, if `continuing` is only assignments.
    fn for_loop(&mut self, body: &[Step], continuing: &[Step]) -> Result<bool> {
        let mut updates = Vec::new();
        for step in continuing {
            let (statements, ()) = match step {
                Step::Let(_, place) if place.ty.view().is_some() && is_outside(place, body) => {
                    self.apart(|it| it.step(step))?
                }
                Step::Store { place, value }
                    if is_outside(place, body) && is_outside(value, body) =>
                {
                    self.apart(|it| it.assignment(place, value).map(|it| updates.push(it)))?
                }
                _ => return Ok(false),
            };
            if !statements.is_empty() {
                return Ok(false);
            }
        }
        let condition = match body {
            [Step::If { condition, arms: [yes, no] }, ..]
                if yes.is_empty() && matches!(no[..], [Step::Break]) =>
            {
                self.expression_alone(condition)?
            }
            _ => None,
        };
        let (rest, condition) =
            (&body[usize::from(condition.is_some())..], condition.as_deref().map(bare));
        self.line(match (condition, &updates[..]) {
            (Some(condition), []) => format!("while ({condition}) {{"),
            _ => format!("for (; {}; {}) {{", condition.unwrap_or_default(), updates.join(", ")),
        });
        self.block(rest)?;
        self.line("}");
        Ok(true)
    }

    /// Writes a `do`, if `break_if` can stand after its body.
    fn do_loop(&mut self, body: &[Step], break_if: &Term) -> Result<bool> {
        let condition = is_outside(break_if, body).then(|| self.expression_alone(break_if));
        let Some(condition) = condition.transpose()?.flatten() else { return Ok(false) };
        self.line("do {");
        self.block(body)?;
        self.line(format!("}} while (!{condition});"));
        Ok(true)
    }

    /// Writes `continuing` after the body; or, where a `continue` would skip it there, at the start of
    /// each iteration but the first.
    fn general_loop(
        &mut self,
        body: &[Step],
        continuing: &[Step],
        break_if: Option<&Term>,
    ) -> Result<()> {
        let has_tail = !continuing.is_empty() || break_if.is_some();
        let flag = (has_tail && has_continue(body)).then(|| self.variable_name());
        flag.iter().try_for_each(|it| self.declare(&Type::BOOL, it, Some("false"), false))?;
        self.frame.hoisted = flag.as_ref().map(|_| String::new());
        let (first, ()) = self.apart(|it| it.steps(body))?;
        let declarations = self.frame.hoisted.take().unwrap_or_default();
        // A body that always jumps may not have declared what `continuing` uses.
        let is_reached =
            flag.is_some() || !body.iter().any(|it| matches!(it, Step::Break | Step::Return(_)));
        let (last, ()) = self.apart(|this| {
            if is_reached {
                this.steps(continuing)?;
                let condition = break_if.map(|it| this.value_with_effects(it)).transpose()?;
                condition
                    .into_iter()
                    .for_each(|it| this.line(format!("if ({}) break;", bare(&it))));
            }
            Ok(())
        })?;
        self.frame.text += &declarations;
        self.line("while (true) {");
        let (inside, ()) = self.apart(|this| {
            let Some(flag) = flag else {
                this.frame.text = first + &last;
                return Ok(());
            };
            this.line(format!("if ({flag}) {{"));
            this.indented(&last);
            this.line(format!("}}\n{flag} = true;\n{first}"));
            Ok(())
        })?;
        self.indented(inside.trim_end());
        self.line("}");
        Ok(())
    }
}

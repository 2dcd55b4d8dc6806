//! Statements.

use super::function::{Local, RESULT};
use super::place::{Place, Root};
use super::{Dialect, Idiom, Printer, Result, bare};
use crate::program::{Operation, Step};
use crate::types::Type;
use crate::{Term, Value};

/// The values of a case, of which `None` is the default, and its body.
type Case = (Vec<Option<i128>>, Vec<Step>);

/// `steps` up to their first jump.
pub fn reachable(steps: &[Step]) -> &[Step] {
    steps.iter().position(is_jump).map_or(steps, |at| &steps[..=at])
}

fn is_jump(step: &Step) -> bool {
    matches!(step, Step::Break | Step::Continue | Step::Return(_))
}

fn ends_in_jump(steps: &[Step]) -> bool {
    steps.iter().any(is_jump)
}

impl Printer<'_> {
    /// Writes the body of a function that gives a `result`.
    pub(super) fn body(&mut self, steps: &[Step], result: &Type) -> Result<()> {
        let (text, ()) = self.apart(|this| {
            this.steps(steps)?;
            // WGSL knows that no path comes this far, and these compilers may not.
            if *result != Type::Void && !ends_in_jump(steps) {
                this.zero(result).map(|it| this.returning(&it))?;
            }
            Ok(())
        })?;
        self.indented(&text);
        Ok(())
    }

    /// Writes `steps` one level further in.
    pub(super) fn block(&mut self, steps: &[Step]) -> Result<()> {
        let hoisted = self.frame.hoisted.take();
        let (text, ()) = self.apart(|it| it.steps(steps))?;
        self.frame.hoisted = hoisted;
        self.indented(&text);
        Ok(())
    }

    pub(super) fn steps(&mut self, steps: &[Step]) -> Result<()> {
        // Where the text ended after the last step, if that was an assignment that may take a comma.
        let mut open = None;
        for step in reachable(steps) {
            let Step::Store { place, value } = step else {
                self.step(step)?;
                continue;
            };
            let text = self.assignment(place, value)?;
            // Only late revisions of GLSL say that a call without a result may stand beside a comma.
            let is_call =
                text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').starts_with('(');
            let is_joined = open == Some(self.frame.text.len()) && !is_call;
            if is_joined {
                self.frame.text.truncate(self.frame.text.len() - ";\n".len());
                self.frame.text += ", ";
            }
            self.line(format!("{text};"));
            let is_plain = value.ty.lanes().is_some() && self.style.has(Idiom::Commas);
            open = (is_plain && !is_joined && !is_call).then_some(self.frame.text.len());
        }
        Ok(())
    }

    /// The expression that stores `value` at `target`.
    pub(super) fn assignment(&mut self, target: &Term, value: &Term) -> Result<String> {
        let place = self.place_before(target, std::slice::from_ref(value))?;
        let is_typed = self.address(&place)?.is_none();
        // The swizzle of an assignment needs the right type, and a call must not run twice.
        let text = match is_typed && !matches!(value.ty, Type::Vector(..)) {
            true => self.assigned(value)?,
            false => self.value(value)?,
        };
        if let Operation::Binary(operator) = value.operation
            && is_typed
            && operator.is_arithmetic() | operator.is_shift() | operator.is_bitwise()
            && self.style.has(Idiom::CompoundAssignment)
        {
            let (own, sign) = (self.spelt(&place)?, operator.sign());
            match bare(&text).strip_prefix(&format!("{own} {sign} ")) {
                Some("1" | "1u") if "+-".contains(sign) => return Ok(format!("{own}{sign}{sign}")),
                Some(rest) => return Ok(format!("{own} {sign}= {}", bare(rest))),
                None => {}
            }
        }
        self.store(&place, &value.ty, &text)
    }

    fn returning(&mut self, value: &str) {
        match self.frame.has_out_result {
            true => self.line(format!("{RESULT} = {};\nreturn;", bare(value))),
            false => self.line(format!("return {};", bare(value))),
        }
    }

    pub(super) fn step(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Let(local, term) if term.ty.view().is_some() || term.ty.is_handle() => {
                let place = self.place(term).and_then(|it| self.pinned(it))?;
                self.frame.locals[*local] = Local::Place(place);
            }
            Step::Let(local, term) => {
                let (value, name) = (self.assigned(term)?, self.temporary_name());
                self.declare(&term.ty, &name, Some(&value), self.style.has(Idiom::Constants))?;
                self.frame.locals[*local] = Local::Value(name);
            }
            Step::Var(local, ty, term) => {
                let value = match term {
                    Some(term) => self.assigned(term)?,
                    None => self.zero(ty)?,
                };
                let name = self.variable_name();
                self.declare(ty, &name, Some(&value), false)?;
                let root = Root::Local(name, ty.clone());
                self.frame.locals[*local] = Local::Place(Place { root, path: Vec::new() });
            }
            Step::Store { place, value } => {
                self.assignment(place, value).map(|it| self.line(it + ";"))?
            }
            Step::Evaluate(term) if term.ty.view().is_some() || term.ty.is_handle() => {
                _ = self.place(term)?
            }
            Step::Evaluate(term) if term.ty == Type::Void => {
                let text = self.value_with_effects(term)?;
                self.frame.text.extend((!text.is_empty()).then(|| text + ";\n"));
            }
            Step::Evaluate(term) => {
                _ = self.value_with_effects(term).and_then(|it| self.keep(&term.ty, it))?
            }
            Step::If { condition, arms: [yes, no] } => {
                let condition = self.value_with_effects(condition)?;
                if yes.is_empty() && !no.is_empty() {
                    self.line(format!("if (!{condition}) {{"));
                } else {
                    self.line(format!("if ({}) {{", bare(&condition)));
                    self.block(yes)?;
                    self.frame.text.extend((!no.is_empty()).then_some("} else {\n"));
                }
                self.block(no)?;
                self.line("}");
            }
            Step::Switch { selector, cases } => self.switch(selector, cases)?,
            Step::Loop { body, continuing, break_if } => {
                self.looping(body, continuing, break_if.as_ref())?
            }
            Step::Break => self.line("break;"),
            Step::Continue => self.line("continue;"),
            // With no derivative after it, nothing tells a helper from an invocation that has ended.
            Step::Discard if self.is_hlsl() || !self.program.has_collectives => {
                self.line("discard;")
            }
            Step::Discard if self.dialect == Dialect::OpenGl => {
                return Err("`discard` beside a derivative".to_owned());
            }
            Step::Discard => {
                self.directive("#extension GL_EXT_demote_to_helper_invocation : require");
                self.line("demote;");
            }
            Step::Return(None) => self.line("return;"),
            Step::Return(Some(term)) => self.assigned(term).map(|it| self.returning(&it))?,
        }
        Ok(())
    }

    fn switch(&mut self, selector: &Term, cases: &[Case]) -> Result<()> {
        let value = self.value(selector)?;
        // A case at an even place falls into the next, unless it has jumped.
        let falls =
            |at: usize| at.is_multiple_of(2) && at + 1 < cases.len() && !ends_in_jump(&cases[at].1);
        let has_fall = self.style.has(Idiom::FallThrough) && (0..cases.len()).any(falls);
        let flag = has_fall.then(|| self.variable_name());
        flag.iter().try_for_each(|it| self.declare(&Type::BOOL, it, Some("true"), false))?;
        self.line(format!("switch ({}) {{", bare(&value)));
        for (at, (values, body)) in cases.iter().enumerate() {
            let label = |it: &Option<i128>| match it {
                Some(it) => {
                    Ok(format!("case {}: ", bare(&self.constant(&selector.ty, &Value::Int(*it))?)))
                }
                None => Ok("default: ".to_owned()),
            };
            let labels = values.iter().map(label).collect::<Result<String>>()?;
            let guard = flag.as_ref().filter(|_| at > 0 && falls(at - 1));
            self.line(format!(
                "{labels}{}{{",
                guard.map(|it| format!("if ({it}) ")).unwrap_or_default()
            ));
            self.block(body)?;
            self.line(match flag.as_ref().filter(|_| falls(at)) {
                Some(flag) => format!("}} {flag} = false;"),
                None if guard.is_none() && ends_in_jump(body) => "}".to_owned(),
                None => "} break;".to_owned(),
            });
        }
        self.line("}");
        Ok(())
    }
}

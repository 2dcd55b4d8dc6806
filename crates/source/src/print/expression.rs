//! Values. Neither language fixes the order of operands, so one that has effects gets a statement of
//! its own, and so does each operand before it.

use super::function::Local;
use super::types::member;
use super::{Dialect, Idiom, Printer, Result, bare};
use crate::program::Operation;
use crate::syntax::Binary;
use crate::types::{Scalar, Type};
use crate::{Phase, Term, Value};

/// The letters of a swizzle.
pub fn letters(lanes: impl IntoIterator<Item = u32>) -> String {
    lanes.into_iter().map(|it| ['x', 'y', 'z', 'w'][it as usize % 4]).collect()
}

impl Printer<'_> {
    /// An expression with no effects, which can stand as an operand.
    pub(super) fn value(&mut self, term: &Term) -> Result<String> {
        let text = self.value_with_effects(term)?;
        let is_call = matches!(term.operation, Operation::Call(_) | Operation::Builtin { .. });
        if is_call && term.has_effects { self.keep(&term.ty, text) } else { Ok(text) }
    }

    /// The same for all that a statement evaluates, whose outermost call may have effects.
    pub(super) fn value_with_effects(&mut self, term: &Term) -> Result<String> {
        if let Some(error) = &term.error {
            return Err(format!("an expression with no value: {}", error.message));
        }
        let text = self.nested(|it| it.computed(term))?;
        self.check_size(text.len()).map(|()| text)
    }

    /// The same where the language converts the value to the type that is wanted.
    pub(super) fn assigned(&mut self, term: &Term) -> Result<String> {
        let from = term.operands.first().and_then(|it| it.ty.scalar());
        let is_implicit = match (from, term.ty.scalar()) {
            (Some(Scalar::I32), Some(Scalar::U32)) => true,
            (Some(Scalar::I32 | Scalar::U32), Some(Scalar::F32)) => true,
            (Some(Scalar::Bool | Scalar::I32 | Scalar::U32), _) => self.is_hlsl(),
            _ => false,
        };
        let is_dropped = is_implicit
            && matches!(term.operation, Operation::Convert)
            && self.style.has(Idiom::ImplicitConversions);
        self.value_with_effects(if is_dropped { &term.operands[0] } else { term })
    }

    /// The values of `terms`, from left to right.
    pub(super) fn values(&mut self, terms: &[Term]) -> Result<Vec<String>> {
        (0..terms.len()).map(|at| self.value_before(&terms[at], &terms[at + 1..])).collect()
    }

    /// The value that `term` has before the effects of `later` ones.
    pub(super) fn value_before(&mut self, term: &Term, later: &[Term]) -> Result<String> {
        let text = self.value(term)?;
        let may_change = term.phase == Phase::Run && later.iter().any(|it| it.has_effects);
        if may_change { self.keep(&term.ty, text) } else { Ok(text) }
    }

    fn computed(&mut self, term: &Term) -> Result<String> {
        let Term { ty, operands, .. } = term;
        Ok(match &term.operation {
            Operation::Constant => self.exact(term)?,
            Operation::Named(term) => self.value(term)?,
            Operation::Local(local) if let Local::Value(name) = &self.frame.locals[*local] => {
                name.clone()
            }
            Operation::Load => self.place(&operands[0]).and_then(|it| self.load(&it))?,
            Operation::Binary(operator) if operator.is_short_circuit() => {
                self.short_circuit(*operator, &operands[0], &operands[1])?
            }
            Operation::Binary(operator) => {
                self.values(operands).and_then(|it| self.binary(*operator, term, &it[0], &it[1]))?
            }
            Operation::Unary(operator) => {
                self.value(&operands[0]).and_then(|it| self.unary(*operator, ty, &it))?
            }
            Operation::Index => {
                self.values(operands).map(|it| format!("{}[{}]", it[0], bare(&it[1])))?
            }
            Operation::Member(index) => match &operands[0].ty.concrete() {
                Type::Struct(it) => {
                    format!("{}.{}", self.value(&operands[0])?, member(it, *index as usize))
                }
                _ => format!("{}.{}", self.value(&operands[0])?, letters([*index])),
            },
            Operation::Swizzle(lanes) => {
                format!("{}.{}", self.value(&operands[0])?, letters(lanes.iter().copied()))
            }
            Operation::Construct => self.values(operands).and_then(|it| self.construct(ty, &it))?,
            Operation::Convert => {
                self.value(&operands[0]).and_then(|it| self.convert(it, &operands[0].ty, ty))?
            }
            Operation::Bitcast => {
                self.value(&operands[0]).and_then(|it| self.bitcast(&it, &operands[0].ty, ty))?
            }
            Operation::Builtin { function, .. } if function.is_of_memory() => {
                self.memory_call(*function, term)?
            }
            Operation::Builtin { function, .. } => {
                self.values(operands).and_then(|it| self.builtin(*function, term, &it))?
            }
            Operation::Texture { call, .. } => self.texture_call(call, operands)?,
            Operation::Call(function) => self.call_of(*function, operands)?,
            _ => return Err(format!("a value of the type {ty}")),
        })
    }

    /// A constant, as the operation that it was folded from, so that the compiler folds it again.
    fn exact(&mut self, term: &Term) -> Result<String> {
        if let Some(operation) = term.folded.as_ref().filter(|it| it.phase == term.phase) {
            return self.value(operation);
        }
        let text = self.constant(&term.ty, term.value.as_ref().unwrap_or(&Value::Int(0)))?;
        let is_specialised = term.phase == Phase::Override
            && matches!(term.ty, Type::Scalar(_))
            && self.dialect != Dialect::OpenGl
            && self.style.has(Idiom::SpecialisationConstants);
        if !is_specialised {
            return Ok(text);
        }
        self.once(format!("override {text}"), "setting", |this, name| {
            let (id, ty) = (this.declared.len(), this.ty(&term.ty)?);
            let place = this.either(
                format!("layout(constant_id = {id})"),
                format!("[[vk::constant_id({id})]]"),
            );
            Ok(format!("{place} const {ty} {name} = {};", bare(&text)))
        })
    }

    fn short_circuit(&mut self, operator: Binary, left: &Term, right: &Term) -> Result<String> {
        if left.is_exact() && left.value == Some(Value::Bool(operator == Binary::Or)) {
            return self.value(left);
        }
        let first = self.value(left)?;
        let (statements, second) = self.apart(|it| it.value(right))?;
        if statements.is_empty() {
            return Ok(format!("({first} {} {second})", operator.sign()));
        }
        let name = self.temporary_name();
        self.declare(&Type::BOOL, &name, Some(&first), false)?;
        self.line(format!("if ({}{name}) {{", if operator == Binary::Or { "!" } else { "" }));
        self.indented(&format!("{statements}{name} = {};", bare(&second)));
        self.line("}");
        Ok(name)
    }
}

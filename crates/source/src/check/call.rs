//! Calls: of the program's functions, of built-in ones, and of constructors.

use super::expression::observer;
use super::scope::Symbol;
use super::{Checker, buffer};
use crate::error::{ensure, refuse};
use crate::operation::{self, Builtin, Callee, TextureFunction};
use crate::program::Operation;
use crate::syntax::{Expr, Form, Handle};
use crate::types::{Length, Space, Type, View};
use crate::{ErrorKind, Feature, Phase, Result, Stage, Term};

/// How the names of functions start that belong to extensions which are not read.
const FOREIGN: [&str; 4] = ["print", "rayQuery", "subgroupBarrier", "textureAtomic"];

impl Checker<'_> {
    pub(super) fn call(&mut self, expr: &Expr) -> Result<Term> {
        let (at, callee) = (expr.handle, &expr.operands[0]);
        let name = callee.name().map_or("", |it| it);
        let symbol = self.resolve(name, callee.handle);
        let (builtin, of_texture) = (Builtin::named(name), TextureFunction::named(name));
        if symbol.is_none() && FOREIGN.iter().any(|it| name.starts_with(it)) {
            return Err(ErrorKind::Unsupported.at(callee.handle, format!("the function {name}")));
        }
        let mut arguments: Vec<Term> =
            expr.arguments().iter().map(|it| self.value(it)).collect::<Result<_>>()?;
        let is_function = match symbol {
            Some(ref symbol) => matches!(symbol, Symbol::Function(_)),
            None => builtin.is_some() || of_texture.is_some(),
        };
        if is_function {
            ensure!(callee.operands.is_empty(), callee.handle, "`{name}` takes no template list");
            if arguments.iter().any(|it| it.ty.is_abstract()) {
                self.uses(Feature::AbstractArguments);
            }
        }
        match (symbol, builtin, of_texture) {
            (Some(Symbol::Function(function)), ..) => self.own_call(at, function, arguments),
            (None, Some(function), _) => self.builtin_call(at, function, arguments),
            (None, _, Some(function)) => {
                if function.has_derivatives() {
                    self.frame.effects.confine(&[Stage::Fragment], at, name);
                    self.program.has_collectives = true;
                }
                let must_be_uniform =
                    function.has_derivatives() && !self.filters.lets_derivatives_diverge;
                let observe = &mut observer(&mut self.program.facts);
                let term = operation::texture(function, at, arguments, must_be_uniform, observe)?;
                self.frame.effects.has_others |=
                    function.has_derivatives() || term.ty == Type::Void;
                Ok(term)
            }
            (None, ..) if buffer::FUNCTIONS.contains(&name) => {
                self.buffer_call(at, callee, arguments)
            }
            (None, ..) if name == "bitcast" => {
                let ([ty], Some(operand), []) =
                    (&callee.operands[..], arguments.pop(), &arguments[..])
                else {
                    refuse!(at, "`bitcast` takes one type and one value");
                };
                let ty = self.ty(ty)?;
                operation::bitcast(at, operand, &ty, &mut observer(&mut self.program.facts))
            }
            _ => {
                let constructor = self.constructor(callee)?;
                operation::construct(
                    constructor,
                    at,
                    arguments,
                    &mut observer(&mut self.program.facts),
                )
            }
        }
    }

    fn own_call(&mut self, at: Handle, callee: usize, arguments: Vec<Term>) -> Result<Term> {
        let (function, effects) = (&self.program.functions[callee], &self.effects[callee]);
        let (name, count) = (&function.name, function.parameters.len());
        ensure!(!effects.is_entry_point, at, "the entry point `{name}` cannot be called");
        ensure!(
            arguments.len() == count,
            at,
            "`{name}` takes {count} arguments, not {}",
            arguments.len()
        );
        let converted = arguments.into_iter().zip(&function.parameters).map(|(it, slot)| {
            buffer::narrowed(&it, &slot.ty).map_or_else(|| operation::convert(it, &slot.ty), Ok)
        });
        let arguments: Vec<Term> = converted.collect::<Result<_>>()?;
        let (ty, has_effects) =
            (function.result.ty.clone(), effects.has_others || !effects.writes.is_empty());
        arguments.iter().for_each(observer(&mut self.program.facts));
        let is_partial = |it: &Term| match it.operation {
            Operation::Local(local) => self.frame.partial_pointers.contains(&local),
            _ => !it.operands.is_empty(),
        };
        if arguments.iter().any(|it| matches!(it.ty, Type::Pointer(_)) && is_partial(it)) {
            self.uses(Feature::PointerParameters);
        }
        self.note_call(callee, &arguments, at)?;
        let term = Term::new(at, ty, Operation::Call(callee), arguments);
        Ok(Term { has_effects: term.has_effects || has_effects, ..term })
    }

    fn builtin_call(
        &mut self,
        at: Handle,
        function: Builtin,
        arguments: Vec<Term>,
    ) -> Result<Term> {
        let name = function.name();
        self.program.features.extend(function.feature());
        let (stages, must_be_uniform): (&[_], _) = match function {
            _ if function.is_derivative() => {
                (&[Stage::Fragment], !self.filters.lets_derivatives_diverge)
            }
            _ if function.is_barrier() => (&[Stage::Compute], true),
            _ if function.is_subgroup() => {
                self.needs(Feature::Subgroups, at)?;
                (&[Stage::Fragment, Stage::Compute], !self.filters.lets_subgroups_diverge)
            }
            _ => (&[], false),
        };
        let mut term = match function.is_of_memory() {
            true => self.memory_call(at, function, arguments)?,
            false => operation::apply(
                Callee::Builtin(function),
                at,
                arguments,
                &mut observer(&mut self.program.facts),
            )?,
        };
        if matches!(function, Builtin::SubgroupBroadcast | Builtin::QuadBroadcast) {
            ensure!(
                term.operands[1].phase == Phase::Constant,
                at,
                "the lane of `{name}` must be a constant"
            );
        }
        if !stages.is_empty() {
            self.frame.effects.confine(stages, at, name);
            self.program.has_collectives = true;
            self.program.orders_resources |=
                matches!(function, Builtin::StorageBarrier | Builtin::TextureBarrier);
            (self.frame.effects.has_others, term.has_effects) = (true, true);
            term.operation = Operation::Builtin { function, must_be_uniform };
        }
        Ok(term)
    }

    /// A call of a barrier, or of a built-in function that takes a pointer.
    fn memory_call(
        &mut self,
        at: Handle,
        function: Builtin,
        mut arguments: Vec<Term>,
    ) -> Result<Term> {
        let name = function.name();
        let view = arguments
            .first()
            .filter(|it| matches!(it.ty, Type::Pointer(_)))
            .and_then(|it| it.ty.view());
        let (count, ty) = match (function, view) {
            (Builtin::StorageBarrier | Builtin::TextureBarrier | Builtin::WorkgroupBarrier, _) => {
                (0, Type::Void)
            }
            (Builtin::ArrayLength, Some(View { store: Type::Array(_, Length::Runtime), .. })) => {
                (1, Type::U32)
            }
            (Builtin::WorkgroupUniformLoad, Some(View { space: Space::Workgroup, store, .. })) => {
                match store {
                    Type::Atomic(scalar) => (1, Type::Scalar(*scalar)),
                    _ if store.is_constructible() => (1, store.clone()),
                    _ => refuse!(at, "{store} cannot be loaded"),
                }
            }
            (_, Some(&View { store: Type::Atomic(scalar), space, .. })) if function.is_atomic() => {
                let takes_floats = match function {
                    Builtin::AtomicLoad | Builtin::AtomicStore => true,
                    Builtin::AtomicAdd | Builtin::AtomicSub | Builtin::AtomicExchange => {
                        space == Space::Storage
                    }
                    _ => false,
                };
                ensure!(
                    takes_floats || !scalar.is_float(),
                    at,
                    "`{name}` does not take an `atomic<f32>` in `{}`",
                    space.name()
                );
                let plain = Type::Scalar(scalar);
                let values =
                    arguments.split_off(1).into_iter().map(|it| operation::convert(it, &plain));
                arguments.extend(values.collect::<Result<Vec<_>>>()?);
                arguments.iter().for_each(observer(&mut self.program.facts));
                match function {
                    Builtin::AtomicLoad => (1, plain),
                    Builtin::AtomicStore => (2, Type::Void),
                    Builtin::AtomicCompareExchangeWeak => {
                        let name = format!("__atomic_compare_exchange_result<{scalar}>");
                        (
                            3,
                            Type::predeclared(
                                name,
                                [("old_value", plain), ("exchanged", Type::BOOL)],
                            ),
                        )
                    }
                    _ => (2, plain),
                }
            }
            _ => refuse!(at, "`{name}` does not take this first argument"),
        };
        ensure!(
            arguments.len() == count,
            at,
            "`{name}` takes {count} arguments, not {}",
            arguments.len()
        );
        if count > 0 && !matches!(function, Builtin::ArrayLength | Builtin::AtomicStore) {
            self.note_read(&arguments[0]);
        }
        if count > 1 {
            self.note_write(&arguments[0]);
        }
        let term =
            Term::new(at, ty, Operation::Builtin { function, must_be_uniform: false }, arguments);
        Ok(Term { has_effects: term.has_effects || count > 1, ..term })
    }

    /// A call whose result is dropped.
    pub(super) fn call_statement(&mut self, expr: &Expr) -> Result<Term> {
        ensure!(expr.form == Form::Call, expr.handle, "expected a call");
        let term = self.term(expr)?;
        let is_called = matches!(
            self.resolve(expr.name().map_or("", |it| it), expr.operands[0].handle),
            Some(Symbol::Function(_))
        ) || expr.name().is_some_and(|it| Builtin::named(it).is_some());
        let may_be_dropped = match term.operation {
            _ if term.ty == Type::Void => true,
            Operation::Call(callee) => is_called && !self.effects[callee].is_must_use,
            Operation::Builtin { function, .. } => is_called && function.is_atomic(),
            _ => false,
        };
        ensure!(may_be_dropped, expr.handle, "the result of `{}` must be used", expr.operands[0]);
        self.finished(term)
    }
}

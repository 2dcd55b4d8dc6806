//! The declarations `const`, `override`, `let` and `var`.

use std::sync::Arc;

use super::Checker;
use super::attribute::only;
use super::effects::Root;
use super::scope::Symbol;
use crate::error::{ensure, refuse};
use crate::operation::{concretise, convert};
use crate::program::{Global, Operation, Step};
use crate::syntax::{Keyword, Variable};
use crate::types::{Access, Length, Scalar, Space, Type, View};
use crate::{ErrorKind, Feature, Override, Phase, Result, Term, Value};

impl Checker<'_> {
    /// A declaration at module scope.
    pub(super) fn global(&mut self, variable: &Variable) -> Result<()> {
        let symbol = match variable.keyword {
            Keyword::Const => self.named_constant(variable)?,
            Keyword::Override => self.named_override(variable)?,
            _ => self.global_variable(variable)?,
        };
        self.scopes.declare(&variable.name, variable.handle, symbol)
    }

    /// A declaration in a function.
    pub(super) fn local(&mut self, variable: &Variable, steps: &mut Vec<Step>) -> Result<()> {
        let Variable { handle: at, name, .. } = variable;
        if variable.keyword == Keyword::Const {
            self.uses(Feature::LocalConstants);
            let symbol = self.named_constant(variable)?;
            return self.scopes.declare(name, *at, symbol);
        }
        let written = self.written_type(variable)?;
        let value =
            variable.value.as_ref().map(|it| self.concrete(it, written.as_ref())).transpose()?;
        let Some(mut ty) = written.or(value.as_ref().map(|it| it.ty.clone())) else {
            refuse!(*at, "`{name}` needs a type or a value");
        };
        let local = match (variable.keyword, value) {
            (Keyword::Var, value) => {
                let space = self.written_space(variable)?.map_or(Space::Function, |it| it.0);
                ensure!(
                    space == Space::Function,
                    *at,
                    "a variable in a function is in the address space `function`"
                );
                let (local, view) = (
                    self.new_local(None),
                    View { space, store: ty.clone(), access: Access::ReadWrite },
                );
                self.check_view(&view, *at)?;
                steps.push(Step::Var(
                    local,
                    std::mem::replace(&mut ty, Type::Reference(view.into())),
                    value,
                ));
                local
            }
            (_, Some(value)) => {
                match ty {
                    Type::Texture(_) | Type::Sampler { .. } => self.uses(Feature::TextureLet),
                    Type::Pointer(_) => {}
                    _ => {
                        ensure!(ty.is_constructible(), *at, "`let` cannot hold {ty}");
                    }
                }
                self.named(value, steps)
            }
            (_, None) => refuse!(*at, "`{name}` needs a value"),
        };
        self.note_declaration(*at, &ty, Phase::Run);
        self.scopes.declare(name, *at, Symbol::Local(local, ty))
    }

    /// A new local, whose memory is reached through `root` unless it is its own.
    pub(super) fn new_local(&mut self, root: Option<Root>) -> usize {
        let local = self.frame.roots.len();
        self.frame.roots.push(root.unwrap_or(Root::Local(local)));
        local
    }

    /// Evaluates `term` once, and gives the local that then stands for it.
    pub(super) fn named(&mut self, term: Term, steps: &mut Vec<Step>) -> usize {
        let local = self.new_local(term.ty.view().and_then(|_| self.root(&term)));
        let is_partial = match term.operation {
            Operation::Local(other) => self.frame.partial_pointers.contains(&other),
            _ => term.ty.view().is_some() && !term.operands.is_empty(),
        };
        self.frame.partial_pointers.extend(is_partial.then_some(local));
        steps.push(Step::Let(local, term));
        local
    }

    fn written_type(&mut self, variable: &Variable) -> Result<Option<Type>> {
        variable.ty.as_ref().map(|it| self.ty(it)).transpose()
    }

    fn written_space(&mut self, variable: &Variable) -> Result<Option<(Space, Access)>> {
        match &variable.template[..] {
            [] => Ok(None),
            [space, access @ ..] if access.len() <= 1 => {
                self.space_and_access(space, access.first()).map(Some)
            }
            _ => refuse!(variable.handle, "`var` takes an address space and an access mode"),
        }
    }

    fn named_constant(&mut self, variable: &Variable) -> Result<Symbol> {
        let Variable { handle, attributes, name, value, .. } = variable;
        only(attributes, &[])?;
        let Some(value) = value else { refuse!(*handle, "`{name}` needs a value") };
        let ty = self.written_type(variable)?;
        let term = self.early(value, Phase::Constant, ty.as_ref())?;
        if term.ty.is_abstract() {
            self.uses(Feature::AbstractConstants);
        }
        self.note_declaration(*handle, &term.ty, Phase::Constant);
        Ok(Symbol::Constant(term.into()))
    }

    /// The initial value of a declaration at module scope, and its type.
    fn initial(&mut self, variable: &Variable) -> Result<(Type, Option<Term>)> {
        let written = self.written_type(variable)?;
        let value =
            variable.value.as_ref().map(|it| self.early(it, Phase::Override, written.as_ref()));
        let value = value.transpose()?.map(|it| self.finished(concretise(it))).transpose()?;
        match written.or(value.as_ref().map(|it| it.ty.clone())) {
            Some(ty) => Ok((ty, value)),
            None => refuse!(variable.handle, "`{}` needs a type or a value", variable.name),
        }
    }

    fn named_override(&mut self, variable: &Variable) -> Result<Symbol> {
        let Variable { handle: at, attributes, name, .. } = variable;
        only(attributes, &["id"])?;
        self.uses(Feature::Overrides);
        let id = self.number(attributes, "id")?;
        let is_taken =
            |id| self.program.overrides.iter().any(|it| it.id.map(u32::from) == Some(id));
        ensure!(
            id.is_none_or(|it| it <= u16::MAX.into() && !is_taken(it)),
            *at,
            "an `@id` must be unique, and below 65536"
        );
        self.spend(id.map_or(0, |_| self.program.overrides.len() as u64), *at)?;
        let (ty, own) = self.initial(variable)?;
        let Type::Scalar(scalar) = ty else {
            refuse!(*at, "an override must be a scalar, and not {ty}")
        };
        let given = self.options.overrides.iter().find(|it| *it.0 == **name).map(|it| it.1);
        let given = given.or(own.is_none().then_some(1.0));
        let term = match (given, own) {
            (None, Some(own)) => own,
            (number, _) => match given_value(number.unwrap_or_default(), scalar) {
                Some(term) => term,
                None => {
                    return Err(ErrorKind::Override
                        .at(*at, format!("`{name}` cannot hold its given value: it is {ty}")));
                }
            },
        };
        self.program.overrides.push(Override {
            name: name.clone(),
            id: id.map(|it| it as u16),
            given,
        });
        self.note_declaration(*at, &ty, Phase::Override);
        Ok(Symbol::Constant(Term { phase: Phase::Override, ..term }.into()))
    }

    fn global_variable(&mut self, variable: &Variable) -> Result<Symbol> {
        let Variable { handle: at, attributes, name, .. } = variable;
        only(attributes, &["binding", "group"])?;
        let (store, initial) = self.initial(variable)?;
        let written = self.written_space(variable)?;
        ensure!(written.is_some() || store.is_handle(), *at, "`{name}` needs an address space");
        let (space, access) = written.unwrap_or((Space::Handle, Access::Read));
        ensure!(
            space != Space::Function,
            *at,
            "the address space `function` is for variables in functions"
        );
        ensure!(
            initial.is_none() || space == Space::Private,
            *at,
            "only a `private` variable takes a value"
        );
        ensure!(
            store != Type::Buffer(Length::Runtime) || space == Space::Storage,
            *at,
            "this `buffer` needs a size"
        );
        let view = Arc::new(View { space, store, access });
        self.check_view(&view, *at)?;
        let slot = [self.number(attributes, "group")?, self.number(attributes, "binding")?];
        let binding = match (slot, matches!(space, Space::Uniform | Space::Storage | Space::Handle))
        {
            ([Some(group), Some(binding)], true) => Some((group, binding)),
            ([None, None], false) => None,
            (_, true) => refuse!(*at, "`{name}` needs `@group` and `@binding`"),
            (_, false) => {
                refuse!(*at, "`{name}` is no resource, and takes no `@group` or `@binding`")
            }
        };
        self.note_declaration(*at, &Type::Reference(Arc::clone(&view)), Phase::Run);
        self.program.globals.push(Global { name: name.clone(), view, binding, initial });
        Ok(Symbol::Global(self.program.globals.len() - 1))
    }
}

/// `number` as a constant of the type `scalar`, if that holds it.
fn given_value(number: f64, scalar: Scalar) -> Option<Term> {
    let (from, value) = match scalar {
        Scalar::Bool => (scalar, Value::Bool(number != 0.0)),
        _ if scalar.is_integer() && number.fract() == 0.0 => {
            (Scalar::AbstractInt, Value::Int(number as i128))
        }
        _ => (Scalar::AbstractFloat, Value::Float(number)),
    };
    convert(Term::constant(Type::Scalar(from), value), &Type::Scalar(scalar))
        .ok()
        .filter(|it| it.error.is_none())
}

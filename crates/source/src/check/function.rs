//! The declarations of functions.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Checker;
use super::attribute::{PORT_ATTRIBUTES, find, only};
use super::effects::{Effects, Root};
use super::scope::Symbol;
use super::statement::{Behaviour, Construct};
use crate::error::{ensure, over_limit};
use crate::program::{Function, Slot};
use crate::syntax::{self, Field};
use crate::types::{Space, Type};
use crate::{Feature, Phase, Result};

/// The most parameters of a function.
const MAX_PARAMETERS: usize = 255;

/// What is known of the function that is open.
#[derive(Default)]
pub struct Frame {
    pub result: Option<Type>,
    pub effects: Effects,
    /// The globals that it or its callees mention.
    pub globals: BTreeSet<usize>,
    /// The root of each local.
    pub roots: Vec<Root>,
    /// The locals that point to a part of their root.
    pub partial_pointers: BTreeSet<usize>,
    /// The statements that are open, and that a jump may leave. The innermost comes last.
    pub constructs: Vec<Construct>,
    /// For each `continuing` that is open, the locals whose declarations a `continue` skips.
    pub skipped: Vec<Range<usize>>,
}

impl Checker<'_> {
    pub(super) fn function(&mut self, function: &syntax::Function) -> Result<()> {
        let syntax::Function { handle: at, attributes, name, body, .. } = function;
        only(
            attributes,
            &["compute", "diagnostic", "fragment", "must_use", "vertex", "workgroup_size"],
        )?;
        if function.parameters.len() > MAX_PARAMETERS {
            return Err(over_limit(*at, "the number of parameters", MAX_PARAMETERS));
        }
        let is_entry_point = function.is_entry_point();
        let parameters = function.parameters.iter().map(|it| self.slot(it, is_entry_point));
        let parameters: Vec<Slot> = parameters.collect::<Result<_>>()?;
        let result =
            function.result.as_ref().map(|it| self.slot(it, is_entry_point)).transpose()?;
        ensure!(
            result.as_ref().is_none_or(|it| it.ty.is_constructible()),
            *at,
            "`{name}` cannot return its type"
        );
        let is_must_use = find(attributes, "must_use").is_some();
        ensure!(!is_must_use || result.is_some(), *at, "`@must_use` needs a result");
        self.program.features.extend(is_must_use.then_some(Feature::MustUse));

        let effects = Effects { is_must_use, is_entry_point, ..Effects::default() };
        self.frame =
            Frame { result: result.as_ref().map(|it| it.ty.clone()), effects, ..Frame::default() };
        let outer = self.filters;
        self.filters = self.filtered(attributes)?;
        self.scopes.open();
        for (field, slot) in function.parameters.iter().zip(&parameters) {
            let local = self.new_local(None);
            self.scopes.declare(
                &field.name,
                field.handle,
                Symbol::Local(local, slot.ty.clone()),
            )?;
        }
        let mut steps = Vec::new();
        let behaviour =
            self.under_filters(&body.attributes, |it| it.statements(&body.statements, &mut steps))?;
        self.scopes.close();
        self.filters = outer;
        ensure!(
            result.is_none() || !behaviour.has(Behaviour::NEXT),
            *at,
            "`{name}` may end without a `return`"
        );

        let Frame { mut effects, globals, roots, .. } = std::mem::take(&mut self.frame);
        for roots in [&mut effects.reads, &mut effects.writes] {
            roots.retain(|it| *it < Root::Local(parameters.len()));
        }
        let result = result.unwrap_or(Slot { name: "".into(), ty: Type::Void, port: None });
        let (handle, index, locals) = (*at, self.effects.len(), roots.len());
        self.program.functions.push(Function {
            handle,
            name: name.clone(),
            parameters,
            result,
            locals,
            body: steps,
            globals,
        });
        self.effects.push(effects);
        self.entry_point(attributes, index)?;
        self.scopes.declare(name, *at, Symbol::Function(index))
    }

    fn slot(
        &mut self,
        Field { handle, attributes, name, ty }: &Field,
        is_of_entry_point: bool,
    ) -> Result<Slot> {
        only(attributes, if is_of_entry_point { PORT_ATTRIBUTES } else { &[] })?;
        let ty = self.ty(ty)?;
        match &ty {
            Type::Pointer(view) if !matches!(view.space, Space::Function | Space::Private) => {
                self.uses(Feature::PointerParameters);
            }
            Type::Pointer(_) => {}
            _ => {
                ensure!(ty.is_handle() || ty.is_constructible(), *handle, "{ty} cannot be passed");
            }
        }
        self.note_declaration(*handle, &ty, Phase::Run);
        Ok(Slot { name: name.clone(), port: self.port(attributes, &ty, *handle)?, ty })
    }
}

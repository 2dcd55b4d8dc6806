//! Functions and their variables.
//!
//! A pointer to private memory is an `inout` parameter, which WGSL's rule against aliases makes the same.
//! For any other pointer, and for a texture or a sampler, a function is printed once for each variable
//! that it is given, and takes only the indices.

use super::place::{Link, Place, Root};
use super::{Idiom, Printer, Result, bare, call};
use crate::Term;
use crate::types::{Space, Type};

/// What a parameter, a `let` or a `var` stands for.
#[derive(Clone, Debug)]
pub enum Local {
    Value(String),
    Place(Place),
}

/// The function that is open.
#[derive(Debug, Default)]
pub struct Frame {
    /// The statements of the innermost block so far.
    pub text: String,
    pub locals: Vec<Local>,
    /// The number of names that it has made.
    names: usize,
    /// Where declarations go while they must outlive their block.
    pub hoisted: Option<String>,
    /// Whether its result is the `out` parameter [`RESULT`].
    pub has_out_result: bool,
}

/// The name of the parameter that takes a function's result.
pub const RESULT: &str = "result";

impl Printer<'_> {
    pub(super) fn line(&mut self, text: impl AsRef<str>) {
        self.frame.text += text.as_ref();
        self.frame.text.push('\n');
    }

    pub(super) fn indented(&mut self, lines: &str) {
        lines.lines().for_each(|it| self.line(format!("  {it}")));
    }

    /// The statements that `inside` writes, which are not written, and its result.
    pub(super) fn apart<T>(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(String, T)> {
        let outer = std::mem::take(&mut self.frame.text);
        let result = self.nested(inside)?;
        Ok((std::mem::replace(&mut self.frame.text, outer), result))
    }

    /// A new name for a variable.
    pub(super) fn variable_name(&mut self) -> String {
        self.frame.names += 1;
        format!("v{}", self.frame.names)
    }

    /// A new name for a variable that nothing changes once it has its value.
    pub(super) fn temporary_name(&mut self) -> String {
        self.variable_name().replace('v', "t")
    }

    pub(super) fn declare(
        &mut self,
        ty: &Type,
        name: &str,
        value: Option<&str>,
        is_const: bool,
    ) -> Result<()> {
        let (ty, value) = (self.ty(ty)?, value.map(|it| format!(" = {}", bare(it))));
        match &mut self.frame.hoisted {
            Some(outside) => {
                *outside += &format!("{ty} {name};\n");
                value.into_iter().for_each(|it| self.line(format!("{name}{it};")));
            }
            None => {
                let class = if is_const { "const " } else { "" };
                self.line(format!("{class}{ty} {name}{};", value.unwrap_or_default()));
            }
        }
        Ok(())
    }

    /// A name for the value that `text` has now.
    pub(super) fn keep(&mut self, ty: &Type, text: String) -> Result<String> {
        let is_kept = text.strip_prefix('t').is_some_and(|it| it.parse::<usize>().is_ok());
        // What is declared within a loop is out of the scope of what is hoisted.
        if is_kept && self.frame.hoisted.is_none() {
            return Ok(text);
        }
        let name = self.temporary_name();
        self.declare(ty, &name, Some(&text), false).map(|()| name)
    }

    pub(super) fn call_of(&mut self, function: usize, operands: &[Term]) -> Result<String> {
        let (mut arguments, mut fixed) = (Vec::new(), Vec::new());
        for (at, term) in operands.iter().enumerate() {
            let (later, space) = (&operands[at + 1..], term.ty.view().map(|it| it.space));
            fixed.push(match space {
                None if !term.ty.is_handle() => {
                    (arguments.push(self.value_before(term, later)?), None).1
                }
                Some(Space::Function | Space::Private) => {
                    // An `inout` argument is evaluated again in some compilers, after the call.
                    let place = self.place(term).and_then(|it| self.pinned(it))?;
                    (arguments.push(self.spelt(&place)?), None).1
                }
                _ => {
                    let mut place = self.place_before(term, later)?;
                    for link in &mut place.path {
                        if let Link::Element(index, _) = link {
                            arguments.push(std::mem::take(index));
                        }
                    }
                    Some(place)
                }
            });
        }
        self.call_with(function, fixed, arguments)
    }

    /// The call of `function`. `fixed` has the place, without its indices, of each parameter that is
    /// not passed.
    pub(super) fn call_with(
        &mut self,
        function: usize,
        fixed: Vec<Option<Place>>,
        mut arguments: Vec<String>,
    ) -> Result<String> {
        let own = &self.program.functions[function];
        let has_out_result = own.result.ty != Type::Void && self.style.has(Idiom::OutParameters);
        let name =
            self.once(format!("function {function} {fixed:?}"), &own.name, |this, name| {
                let outer = std::mem::replace(
                    &mut this.frame,
                    Frame { has_out_result, ..Frame::default() },
                );
                let text = this.nested(|it| it.function(function, name, fixed))?;
                this.frame = outer;
                Ok(text)
            })?;
        if !has_out_result {
            return Ok(call(&name, &arguments));
        }
        let result = self.temporary_name();
        self.declare(&own.result.ty, &result, None, false)?;
        arguments.push(result.clone());
        self.line(call(&name, &arguments) + ";");
        Ok(result)
    }

    fn function(
        &mut self,
        function: usize,
        name: &str,
        fixed: Vec<Option<Place>>,
    ) -> Result<String> {
        let (own, mut parameters) = (&self.program.functions[function], Vec::new());
        for (slot, place) in own.parameters.iter().zip(fixed) {
            let local = match (place, slot.ty.view()) {
                (Some(mut place), _) => {
                    for link in &mut place.path {
                        if let Link::Element(index, ty) = link {
                            *index = self.temporary_name();
                            parameters.push(format!("{} {index}", self.ty(ty)?));
                        }
                    }
                    Local::Place(place)
                }
                (None, Some(view)) => {
                    let name = self.variable_name();
                    parameters.push(format!("inout {} {name}", self.ty(&view.store)?));
                    Local::Place(Place {
                        root: Root::Local(name, view.store.clone()),
                        path: Vec::new(),
                    })
                }
                (None, None) => {
                    let name = self.temporary_name();
                    parameters.push(format!("{} {name}", self.ty(&slot.ty)?));
                    Local::Value(name)
                }
            };
            self.frame.locals.push(local);
        }
        self.frame.locals.resize(own.locals.max(own.parameters.len()), Local::Value(String::new()));
        let mut result = self.ty(&own.result.ty)?;
        if self.frame.has_out_result {
            parameters.push(format!(
                "out {} {RESULT}",
                std::mem::replace(&mut result, "void".to_owned())
            ));
        }
        self.line(format!("{result} {} {{", call(name, &parameters)));
        self.body(&own.body, &own.result.ty)?;
        Ok(std::mem::take(&mut self.frame.text) + "}")
    }
}

//! Memory: variables, the places within them, loads and stores.
//!
//! Neither language has pointers, so one is a variable and a path, which are spelt at each use.

use super::expression::letters;
use super::function::Local;
use super::types::{member, part_of};
use super::{Idiom, Printer, Result, bare};
use crate::Term;
use crate::program::Operation;
use crate::types::{Space, Type};

/// What a reference or a pointer leads to, or where a texture or a sampler is.
#[derive(Clone, Debug)]
pub struct Place {
    pub root: Root,
    pub path: Vec<Link>,
}

/// A variable.
#[derive(Clone, Debug)]
pub enum Root {
    Global(usize),
    Local(String, Type),
}

/// One step of a path.
#[derive(Clone, Debug)]
pub enum Link {
    /// A member, or a part whose index is a constant.
    Fixed(u32),
    /// With the type of the index.
    Element(String, Type),
}

impl Printer<'_> {
    /// The place of a reference, a pointer, a texture or a sampler.
    pub(super) fn place(&mut self, term: &Term) -> Result<Place> {
        let operands = &term.operands;
        let base =
            |this: &mut Self| this.nested(|it| it.place_before(&operands[0], &operands[1..]));
        let (mut place, link) = match &term.operation {
            Operation::Global(index) => {
                return Ok(Place { root: Root::Global(*index), path: Vec::new() });
            }
            Operation::Local(local) if let Local::Place(place) = &self.frame.locals[*local] => {
                return Ok(place.clone());
            }
            Operation::Member(member) => (base(self)?, Link::Fixed(*member)),
            Operation::Index => (base(self)?, self.element(&operands[1])?),
            _ => return Err(format!("a place of the type {}", term.ty)),
        };
        place.path.push(link);
        Ok(place)
    }

    fn element(&mut self, index: &Term) -> Result<Link> {
        match index.value.as_ref().filter(|_| index.is_exact() && index.folded.is_none()) {
            Some(at) => Ok(Link::Fixed(at.int() as u32)),
            None => Ok(Link::Element(self.value(index)?, index.ty.concrete())),
        }
    }

    /// The place that `term` is before the effects of `later` ones.
    pub(super) fn place_before(&mut self, term: &Term, later: &[Term]) -> Result<Place> {
        let place = self.place(term)?;
        if later.iter().any(|it| it.has_effects) { self.pinned(place) } else { Ok(place) }
    }

    /// `place` with its indices kept, so that no later store moves it.
    pub(super) fn pinned(&mut self, mut place: Place) -> Result<Place> {
        for link in &mut place.path {
            if let Link::Element(index, ty) = link {
                *index = self.keep(ty, std::mem::take(index))?;
            }
        }
        Ok(place)
    }

    /// The type of the variable of `place`, and then of each part along its path.
    pub(super) fn types_along(&self, place: &Place) -> Vec<Type> {
        let mut all = vec![match &place.root {
            Root::Global(index) => self.program.globals[*index].view.store.clone(),
            Root::Local(_, ty) => ty.clone(),
        }];
        for link in &place.path {
            let index = if let Link::Fixed(at) = link { *at } else { 0 };
            all.push(part_of(&all[all.len() - 1], index));
        }
        all
    }

    /// The expression that names a place, unless that is in a buffer of plain words.
    pub(super) fn spelt(&mut self, place: &Place) -> Result<String> {
        let mut text = match &place.root {
            Root::Global(index) => self.global(*index)?,
            Root::Local(name, _) => name.clone(),
        };
        for (link, ty) in place.path.iter().zip(self.types_along(place)) {
            text += &match (link, &ty) {
                (Link::Fixed(at), Type::Struct(it)) => format!(".{}", member(it, *at as usize)),
                (Link::Fixed(at), Type::Vector(..)) => format!(".{}", letters([*at])),
                (Link::Fixed(at), _) => format!("[{at}]"),
                (Link::Element(index, _), _) => format!("[{}]", bare(index)),
            };
        }
        Ok(text)
    }

    /// The name of a variable at module scope, which is declared at its first use.
    pub(super) fn global(&mut self, index: usize) -> Result<String> {
        let global = &self.program.globals[index];
        self.once(format!("global {index}"), &global.name, |this, name| {
            let store = &global.view.store;
            Ok(match global.view.space {
                Space::Private => {
                    let initial = this.initialiser(index)?.map(|it| format!(" = {}", bare(&it)));
                    let (class, ty) = (this.either("", "static "), this.ty(store)?);
                    format!("{class}{ty} {name}{};", initial.unwrap_or_default())
                }
                Space::Workgroup => {
                    format!("{} {} {name};", this.either("shared", "groupshared"), this.ty(store)?)
                }
                Space::Uniform | Space::Storage => this.buffer(index, name)?,
                _ => return Err(format!("a variable in the address space of `{}`", global.name)),
            })
        })
    }

    /// The first value of a private variable, if its declaration can hold that.
    pub(super) fn initialiser(&mut self, index: usize) -> Result<Option<String>> {
        let global = &self.program.globals[index];
        match &global.initial {
            _ if matches!(global.view.store, Type::Array(..) | Type::Struct(_)) => Ok(None),
            None => self.zero(&global.view.store).map(Some),
            Some(term) => {
                let value = term.value.as_ref().filter(|_| term.is_exact());
                value.map(|it| self.constant(&term.ty, it)).transpose()
            }
        }
    }

    pub(super) fn load(&mut self, place: &Place) -> Result<String> {
        match self.address(place)? {
            Some(address) => self.load_words(&address),
            None => self.spelt(place),
        }
    }

    /// The expression that stores `value`, which has the type `ty`.
    pub(super) fn store(&mut self, place: &Place, ty: &Type, value: &str) -> Result<String> {
        if let Some(address) = self.address(place)? {
            return self.store_words(&address, value);
        }
        let text = self.spelt(place)?;
        Ok(match *ty {
            Type::Vector(_, lanes) if self.style.has(Idiom::SwizzleAssignment) => {
                let order = letters((1..lanes.into()).chain([0]));
                format!("{text}.{order} = {value}.{order}")
            }
            _ => format!("{text} = {}", bare(value)),
        })
    }
}

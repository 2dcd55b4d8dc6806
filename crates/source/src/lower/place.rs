//! Memory: variables, the places within them, loads and stores.
//!
//! A pointer is never a value. It is a variable and a path, which become an access chain at each use.

use isoshade_spirv::{Capability, Decoration, Id, Op, StorageClass, ids, ids_and_words};

use super::Lowerer;
use super::function::Local;
use crate::program::Operation;
use crate::syntax::Handle;
use crate::types::{Access, Space, TextureClass, Type};
use crate::{Feature, Result, Term};

/// What a reference or a pointer leads to, or where a texture or a sampler is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub variable: Id,
    /// The type that the variable points to.
    pub whole: Id,
    pub space: Space,
    pub path: Vec<Link>,
}

/// One index of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    Member(u32),
    /// The two elements after it are the [window](Place::window) of a place in a `buffer`.
    Window,
    /// With the integer type of the index.
    Element {
        index: Id,
        ty: Id,
    },
}

fn class(space: Space) -> StorageClass {
    match space {
        Space::Function => StorageClass::Function,
        Space::Private => StorageClass::Private,
        Space::Workgroup => StorageClass::Workgroup,
        Space::Uniform => StorageClass::Uniform,
        Space::Storage => StorageClass::StorageBuffer,
        Space::Immediate => StorageClass::PushConstant,
        Space::Handle => StorageClass::UniformConstant,
    }
}

/// Whether a buffer of the type `store` is the only member of a structure made for it.
fn is_wrapped(space: Space, store: &Type) -> bool {
    let is_own_block = matches!(store, Type::Struct(_)) && store.traits().has_runtime_length;
    matches!(space, Space::Uniform | Space::Storage | Space::Immediate) && !is_own_block
}

impl Lowerer<'_> {
    /// The place of a variable at module scope, which is declared at its first use.
    pub(super) fn global(&mut self, index: usize) -> Place {
        let view = &self.program.globals[index].view;
        let variable =
            self.globals.get(&index).copied().unwrap_or_else(|| self.declare_global(index));
        let path = Vec::from_iter(is_wrapped(view.space, &view.store).then_some(Link::Member(0)));
        Place { variable, whole: variable, space: view.space, path }
    }

    fn declare_global(&mut self, index: usize) -> Id {
        let global = &self.program.globals[index];
        let (space, store) = (global.view.space, &global.view.store);
        let mut ty = self.ty_with(store, space != Space::Workgroup);
        if is_wrapped(space, store) {
            ty = self.out.declare_apart(Op::TypeStruct, None, ids(&[ty]));
            self.lay_out_member((ty, 0), store, 0);
        }
        let sixteen_bits = match space {
            Space::Uniform => Some(Capability::UniformAndStorageBuffer16BitAccess),
            Space::Storage => Some(Capability::StorageBuffer16BitAccess),
            Space::Immediate => Some(Capability::StoragePushConstant16),
            _ => None,
        };
        self.capabilities.extend(sixteen_bits.filter(|_| store.traits().has_half));
        let is_shared = |other: &usize| self.program.globals[*other].view.store == *store;
        if is_wrapped(space, store)
            || space == Space::Storage && !self.globals.keys().any(is_shared)
        {
            self.decorate(ty, None, Decoration::Block, &[]);
        }
        let initial = match &global.initial {
            Some(term) if term.is_exact() => term.value.as_ref().map(|it| self.constant(store, it)),
            _ => (space == Space::Private).then(|| self.null(ty)),
        };
        let variable = self.out.variable(class(space), ty, initial);
        self.name(variable, None, &global.name);
        if let Some((group, binding)) = global.binding {
            self.decorate(variable, None, Decoration::DescriptorSet, &[group]);
            self.decorate(variable, None, Decoration::Binding, &[binding]);
        }
        let access = match if let Type::BindingArray(element, _) = store { element } else { store }
        {
            Type::Texture(it) if let TextureClass::Storage(_, access) = it.class => access,
            _ if space == Space::Storage => global.view.access,
            _ => Access::ReadWrite,
        };
        match access {
            Access::Read => self.decorate(variable, None, Decoration::NonWritable, &[]),
            Access::Write => self.decorate(variable, None, Decoration::NonReadable, &[]),
            Access::ReadWrite => {}
        }
        *self.globals.entry(index).or_insert(variable)
    }

    /// A new variable of the open function.
    pub(super) fn local_variable(&mut self, ty: &Type) -> Place {
        let whole = self.ty(ty);
        let variable = self.out.variable(StorageClass::Function, whole, None);
        Place { variable, whole, space: Space::Function, path: Vec::new() }
    }

    /// The place of a reference, a pointer, a texture or a sampler.
    pub(super) fn place(&mut self, term: &Term) -> Result<Place> {
        let link = match term.operation {
            Operation::Global(index) => {
                let place = self.global(index);
                return Ok(match self.program.globals[index].view.store {
                    Type::Buffer(length) => self.whole_buffer(&place, length),
                    _ => place,
                });
            }
            Operation::Local(local) => match &self.frame.locals[local] {
                Local::Place(place) => return Ok(place.clone()),
                Local::Value(_) => unreachable!("a local of the type {} is a place", term.ty),
            },
            Operation::Member(member) => Some(Link::Member(member)),
            _ => None,
        };
        let mut place = self.place(&term.operands[0])?;
        if let Some(window) = place.window() {
            return self.in_buffer(term, &place, window);
        }
        place.path.push(link.map_or_else(|| self.element(&term.operands[1]), Ok)?);
        Ok(place)
    }

    pub(super) fn element(&mut self, index: &Term) -> Result<Link> {
        Ok(Link::Element { index: self.value(index)?, ty: self.ty(&index.ty) })
    }

    /// The pointer to `place`, which holds a `ty`.
    pub(super) fn pointer(&mut self, place: &Place, ty: &Type) -> Id {
        if place.path.is_empty() {
            return place.variable;
        }
        let indices = place.path.iter().map(|link| match *link {
            Link::Member(member) => self.uint(member),
            Link::Element { index, .. } => index,
            Link::Window => unreachable!("only a word of a `buffer` has a pointer"),
        });
        let operands = Vec::from_iter([place.variable].into_iter().chain(indices));
        let pointee = self.ty_with(ty, place.space != Space::Workgroup);
        let pointer = self.out.pointer_type(class(place.space), pointee);
        self.out.value(Op::AccessChain, pointer, ids(&operands))
    }

    pub(super) fn load(&mut self, place: &Place, ty: &Type) -> Id {
        if let Some([start, _]) = place.window() {
            return self.load_from_buffer(place, ty, (start, 0));
        }
        let (pointer, is_plain) = (self.pointer(place, ty), place.space == Space::Workgroup);
        let stored = self.ty_with(ty, !is_plain);
        let value = self.out.value(Op::Load, stored, ids(&[pointer]));
        if let (Space::Handle, &[Link::Element { index, .. }]) = (place.space, &place.path[..]) {
            self.note_chosen_handle(ty, index, [pointer, value]);
        }
        if is_plain { self.relaid(value, ty, true) } else { value }
    }

    /// Declares what an element of a `binding_array` needs, which is a `ty` at `index`. Only naga's
    /// extension lets an index differ between invocations, and then any may.
    fn note_chosen_handle(&mut self, ty: &Type, index: Id, [pointer, handle]: [Id; 2]) {
        use Capability::*;
        if self.constants.values().any(|&it| it == index) {
            return;
        }
        let [dynamic, varying] = match ty {
            Type::Texture(it) if matches!(it.class, TextureClass::Storage(..)) => {
                [StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing]
            }
            _ => [SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing],
        };
        self.capabilities.insert(dynamic);
        if self.program.features.contains(&Feature::NagaBindingArrays) {
            self.capabilities.extend([ShaderNonUniform, varying]);
            self.mark_non_uniform(pointer);
            self.mark_non_uniform(handle);
        }
    }

    pub(super) fn mark_non_uniform(&mut self, id: Id) {
        self.non_uniform.insert(id);
        self.decorate(id, None, Decoration::NonUniform, &[]);
    }

    pub(super) fn store(&mut self, place: &Place, ty: &Type, value: Id) {
        if let Some([start, _]) = place.window() {
            return self.store_in_buffer(place, (ty, value), (start, 0));
        }
        let value =
            if place.space == Space::Workgroup { self.relaid(value, ty, false) } else { value };
        let pointer = self.pointer(place, ty);
        self.out.effect(Op::Store, ids(&[pointer, value]));
    }

    /// `value` in the other form of `ty`: with a layout, or without.
    pub(super) fn relaid(&mut self, value: Id, ty: &Type, is_laid_out: bool) -> Id {
        if !matches!(ty, Type::Array(..) | Type::Struct(_)) {
            return value;
        }
        let mut parts = Vec::new();
        for at in 0..ty.parts().unwrap_or(0) {
            // The statement that is open is refused.
            let (Some(part), Ok(())) = (ty.part(at as usize), self.check_size(Handle::Original(0)))
            else {
                break;
            };
            let id = self.ty_with(&part, !is_laid_out);
            let id = self.out.value(Op::CompositeExtract, id, ids_and_words(&[value], &[at]));
            parts.push(self.relaid(id, &part, is_laid_out));
        }
        let ty = self.ty_with(ty, is_laid_out);
        self.out.value(Op::CompositeConstruct, ty, ids(&parts))
    }
}

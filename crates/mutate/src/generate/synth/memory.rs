//! Where a program keeps its state, and the statements that read and write it.

use std::rc::Rc;

use super::Synth;
use super::expression::Value;
use super::stage::LANES;
use super::style::Motif;
use super::ty::{Ty, UINT};
use isoshade_scene::Stage;
use isoshade_spirv::{Id, Lane, Op, Shape, StorageClass, ids, ids_and_words};

/// Something that holds a value.
#[derive(Clone)]
pub struct Home {
    root: Root,
    ty: Ty,
}

#[derive(Clone, Copy)]
enum Root {
    Register(usize),
    Variable(Id, StorageClass),
    /// An invocation's own element of an array in workgroup memory.
    Shared(Id),
    /// An invocation's own element of the array in a buffer. It is an array with a layout, and so is
    /// read and written an element at a time.
    Buffer(Id),
}

/// A home, or a part of one.
#[derive(Clone)]
struct Place {
    route: Route,
    ty: Ty,
}

#[derive(Clone)]
enum Route {
    /// Into a register, by constant indices.
    Register { at: usize, path: Vec<u32> },
    /// Into a variable, by the ids of indices.
    Variable { id: Id, class: StorageClass, chain: Vec<Id> },
}

impl Home {
    /// A function variable, or a parameter that points to one.
    pub fn local(id: Id, ty: Ty) -> Self {
        Self { root: Root::Variable(id, StorageClass::Function), ty }
    }

    /// The pointer to it, if it is a function variable of the type `ty`.
    pub fn local_of(&self, ty: &Ty) -> Option<Id> {
        match self.root {
            Root::Variable(id, StorageClass::Function) if self.ty == *ty => Some(id),
            _ => None,
        }
    }
}

impl Synth<'_, '_> {
    pub(super) fn declare_globals(&mut self) {
        if self.style.has(Motif::Privates) {
            for _ in 0..self.choices.between(1, 2) {
                let ty = self.any_type();
                let (pointee, initial) = (self.out.ty(&ty), self.any_constant(&ty));
                let id = self.out.variable(StorageClass::Private, pointee, Some(initial));
                self.globals.push(Home { root: Root::Variable(id, StorageClass::Private), ty });
            }
        }
        if self.ports.stage != Stage::Compute {
            return;
        }
        if self.style.has(Motif::Workgroup) {
            let ty = self.any_type();
            self.declare_shared(ty);
        }
        if self.style.has(Motif::Buffers) {
            let (count, length) = self.choices.one_of([(1, 4), (1, 3), (2, 2), (4, 1)]);
            let element = self.integer_kind().times(count);
            self.declare_buffer(element, length);
        }
    }

    /// Declares a workgroup variable in which each invocation has a `ty`.
    pub(super) fn declare_shared(&mut self, ty: Ty) -> Id {
        let all = self.out.ty(Ty::Array(Rc::new(ty.clone()), LANES));
        let id = self.out.variable(StorageClass::Workgroup, all, None);
        self.globals.push(Home { root: Root::Shared(id), ty });
        id
    }

    /// Declares a buffer in which each invocation has `length` of `element`.
    pub(super) fn declare_buffer(&mut self, element: Shape, length: u32) -> Id {
        let id = self.ports.buffer(&mut self.out, element, &[length, LANES]);
        let ty = Ty::Array(Rc::new(element.into()), length);
        self.globals.push(Home { root: Root::Buffer(id), ty });
        id
    }

    /// Writes the global variables that can have no initialiser.
    pub(super) fn initialise_globals(&mut self) {
        for home in self.globals.clone() {
            if let Root::Shared(_) = home.root {
                let (value, place) = (self.any_constant(&home.ty), self.place(home));
                self.store(&place, value);
            }
        }
    }

    pub(super) fn declare_local(&mut self) {
        let ty = self.any_type();
        if self.choices.chance(1, 3) {
            let (pointee, initial) = (self.out.ty(&ty), self.any_constant(&ty));
            let id = self.out.variable(StorageClass::Function, pointee, Some(initial));
            return self.frame.homes.push(Home::local(id, ty));
        }
        let value = self.any_value(&ty);
        self.bind(ty, value);
    }

    /// Makes a home for `value` that statements read and write.
    pub(super) fn bind(&mut self, ty: Ty, value: Id) {
        let home = self.new_home(ty, value);
        self.frame.homes.push(home);
    }

    /// Makes a home for `value`. Registers are made only outside every construct.
    pub(super) fn new_home(&mut self, ty: Ty, value: Id) -> Home {
        if self.sometimes(Motif::Phis, 4, 5) {
            self.frame.register_types.push(ty.clone());
            self.frame.path.registers.push(value);
            Home { root: Root::Register(self.frame.register_types.len() - 1), ty }
        } else {
            Home::local(self.local_variable(&ty, value), ty)
        }
    }

    /// A new function variable, to which `value` is stored.
    pub(super) fn local_variable(&mut self, ty: &Ty, value: Id) -> Id {
        let pointee = self.out.ty(ty);
        let id = self.out.variable(StorageClass::Function, pointee, None);
        self.out.effect(Op::Store, ids(&[id, value]));
        id
    }

    pub(super) fn hash(&mut self) -> Id {
        self.read_whole(self.frame.homes[0].clone())
    }

    pub(super) fn set_hash(&mut self, hash: Id) {
        self.write_whole(self.frame.homes[0].clone(), hash);
    }

    pub(super) fn read_whole(&mut self, home: Home) -> Id {
        let place = self.place(home);
        self.load(&place)
    }

    pub(super) fn write_whole(&mut self, home: Home, value: Id) {
        let place = self.place(home);
        self.store(&place, value);
    }

    /// Folds the contents of `homes` into the hash. A buffer is an output already.
    pub(super) fn fold_homes(&mut self, homes: Vec<Home>) {
        for home in homes.into_iter().filter(|home| !matches!(home.root, Root::Buffer(_))) {
            let place = self.place(home);
            let value = self.load(&place);
            self.fold(&place.ty, value);
        }
    }

    /// A scalar or a vector from any home, the hash included.
    pub(super) fn read_home(&mut self, wanted: Shape) -> Value {
        let homes = [&self.frame.homes[..], &self.globals].concat();
        let home = homes[self.choices.below(homes.len())].clone();
        let (place, ty) = self.basic_part(home, wanted.lanes == 1);
        Value { id: self.load(&place), ty }
    }

    /// Writes a scalar or a vector. What was there mostly goes into the new value or the hash.
    pub(super) fn assign(&mut self) {
        let Some(home) = self.pick_home() else { return self.observe() };
        let is_scalar = self.choices.chance(1, 3);
        let (place, ty) = self.basic_part(home, is_scalar);
        let mut value = self.operation(ty, self.style.height);
        if self.choices.chance(4, 5) {
            let old = self.load(&place);
            if ty.is_integer() {
                let op = self.choices.one_of([Op::IAdd, Op::ISub, Op::BitwiseXor]);
                value = self.out.op(op, ty, &[old, value]);
            } else {
                // The store comes between the load and its use.
                self.store(&place, value);
                return self.fold(&place.ty, old);
            }
        }
        self.store(&place, value);
    }

    /// Swaps two parts of one home, which may be the same part, or copies one over the other.
    pub(super) fn copy(&mut self) {
        let Some(home) = self.pick_home() else { return self.observe() };
        let place = self.place(home);
        if !matches!(place.ty, Ty::Array(..)) {
            return self.assign();
        }
        let [first, second] = [place.clone(), place].map(|place| self.part(place));
        let value = self.load(&first);
        if self.choices.chance(2, 3) {
            let other = self.load(&second);
            self.store(&first, other);
        }
        self.store(&second, value);
    }

    /// Any home but the hash.
    fn pick_home(&mut self) -> Option<Home> {
        self.choices.pick(&[&self.frame.homes[1..], &self.globals].concat()).cloned()
    }

    /// The whole of `home`.
    fn place(&mut self, home: Home) -> Place {
        let route = match home.root {
            Root::Register(at) => Route::Register { at, path: Vec::new() },
            Root::Variable(id, class) => Route::Variable { id, class, chain: Vec::new() },
            Root::Shared(id) => {
                Route::Variable { id, class: StorageClass::Workgroup, chain: vec![self.lane()] }
            }
            Root::Buffer(id) => {
                let chain = vec![self.out.constant(UINT, 0), self.lane()];
                Route::Variable { id, class: self.ports.storage, chain }
            }
        };
        Place { route, ty: home.ty }
    }

    /// Goes down to a vector, or to a scalar if `is_scalar`.
    fn basic_part(&mut self, home: Home, is_scalar: bool) -> (Place, Shape) {
        let mut place = self.place(home);
        loop {
            match place.ty {
                Ty::Shape(ty) if ty.lanes == 1 || !is_scalar => return (place, ty),
                _ => place = self.part(place),
            }
        }
    }

    /// One part of a composite.
    fn part(&mut self, Place { mut route, ty }: Place) -> Place {
        let parts = ty.parts();
        let at = self.choices.below(parts.len());
        match &mut route {
            Route::Register { path, .. } => path.push(at as u32),
            // An index that is itself read from an array has constant indices, so this ends.
            Route::Variable { chain, .. }
                if matches!(ty, Ty::Struct(_)) || self.frame.is_indexing =>
            {
                chain.push(self.out.constant(Lane::Int.times(1), at as u32));
            }
            Route::Variable { chain, .. } => {
                self.frame.is_indexing = true;
                chain.push(self.index(parts.len() as u32));
                self.frame.is_indexing = false;
            }
        }
        Place { route, ty: parts[at].clone() }
    }

    fn load(&mut self, Place { route, ty }: &Place) -> Id {
        match route {
            Route::Register { at, path } if path.is_empty() => self.frame.path.registers[*at],
            Route::Register { at, path } => {
                self.out.extract(ty, self.frame.path.registers[*at], path)
            }
            Route::Variable { id, class, chain } => {
                let pointer = self.out.chain(*class, ty, *id, chain);
                self.out.op(Op::Load, ty, &[pointer])
            }
        }
    }

    fn store(&mut self, Place { route, ty }: &Place, value: Id) {
        match route {
            Route::Register { at, path } if path.is_empty() => {
                self.frame.path.registers[*at] = value
            }
            Route::Register { at, path } => {
                let whole = self.out.ty(&self.frame.register_types[*at]);
                let register = &mut self.frame.path.registers[*at];
                let operands = ids_and_words(&[value, *register], path).collect::<Vec<_>>();
                *register = self.out.value(Op::CompositeInsert, whole, operands);
            }
            Route::Variable { id, class, chain } => {
                let pointer = self.out.chain(*class, ty, *id, chain);
                self.out.effect(Op::Store, ids(&[pointer, value]));
            }
        }
    }
}

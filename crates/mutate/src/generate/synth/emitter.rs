//! Writes a program in terms of its types, and counts what its functions may cost to run.

use std::ops::{Deref, DerefMut};

use ::spirv::MemoryAccess;

use super::ty::Ty;
use isoshade_spirv::{
    Builder, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op, Id, Module, Op, Operand,
    Shape, StorageClass, Version, ids, ids_and_words,
};

/// A program in the making. It dereferences to its builder.
pub struct Emitter {
    builder: Builder,
    /// How often the instructions now being written can run in one call of their function.
    repeats: usize,
    /// The cost of the open function, and the builder's count of instructions, when `repeats` was set.
    counted: (usize, usize),
}

impl Deref for Emitter {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Emitter {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl Emitter {
    pub fn new(version: Version) -> Self {
        let mut builder = Builder::new(version);
        builder.glsl_import();
        Self { builder, repeats: 1, counted: (0, 0) }
    }

    pub fn repeats(&self) -> usize {
        self.repeats
    }

    pub fn set_repeats(&mut self, repeats: usize) {
        (self.counted, self.repeats) = ((self.cost(), self.written()), repeats);
    }

    /// The most instructions that one call of the open function runs.
    pub fn cost(&self) -> usize {
        self.counted.0 + (self.written() - self.counted.1) * self.repeats
    }

    /// Adds the `cost` of a function that is called here.
    pub fn count_call(&mut self, cost: usize) {
        self.counted.0 += cost * self.repeats;
    }

    /// Starts a function, and returns its id and those of its parameters.
    pub fn open_function(&mut self, result: Id, control: u32, parameters: &[Id]) -> (Id, Vec<Id>) {
        self.counted = (0, self.written());
        self.builder.open_function(result, control, parameters)
    }

    pub fn ty(&mut self, ty: impl Into<Ty>) -> Id {
        match ty.into() {
            Ty::Shape(Shape { lane, lanes }) => self.vector_type(lane.into(), lanes.into()),
            Ty::Array(element, length) => {
                let operands = [self.ty(&*element), self.uint(length)];
                self.declare(Op::TypeArray, None, ids(&operands))
            }
            Ty::Struct(members) => {
                let members: Vec<_> = members.iter().map(|member| self.ty(member)).collect();
                self.declare(Op::TypeStruct, None, ids(&members))
            }
            Ty::Pointer(id) => id,
        }
    }

    /// A new type of pointers to words, with the stride that `OpPtrAccessChain` needs.
    pub fn word_pointer(&mut self, class: StorageClass) -> Id {
        let word = self.ty(Shape::UINT);
        // Other access chains find this one first, and so get no stride.
        self.pointer_type(class, word);
        let ty =
            self.declare_apart(Op::TypePointer, None, [Operand::Word(class as u32), word.into()]);
        self.decorate(ty, Decoration::ArrayStride, &[4]);
        ty
    }

    /// Loads a `ty`. Through a device address that needs an `alignment`.
    pub fn load_aligned(&mut self, ty: Id, pointer: Id, alignment: Option<u32>) -> Id {
        self.value(Op::Load, ty, ids(&[pointer]).chain(aligned(alignment)))
    }

    /// The same for a store.
    pub fn store_aligned(&mut self, pointer: Id, value: Id, alignment: Option<u32>) {
        self.effect(Op::Store, ids(&[pointer, value]).chain(aligned(alignment)));
    }

    /// The type of a function's result.
    pub fn result_type(&mut self, result: Option<&Ty>) -> Id {
        match result {
            Some(ty) => self.ty(ty),
            None => self.declare(Op::TypeVoid, None, []),
        }
    }

    /// The constant with `bits` in every component.
    pub fn constant(&mut self, ty: Shape, bits: u32) -> Id {
        self.splat(ty.lane.into(), ty.lanes.into(), bits.into())
    }

    pub fn composite(&mut self, ty: impl Into<Ty>, parts: &[Id]) -> Id {
        let ty = self.ty(ty);
        self.declare(Op::ConstantComposite, Some(ty), ids(parts))
    }

    /// Writes an instruction whose operands are all ids.
    pub fn op(&mut self, op: Op, ty: impl Into<Ty>, operands: &[Id]) -> Id {
        let ty = self.ty(ty);
        self.value(op, ty, ids(operands))
    }

    /// Writes `value op bits`, in each component.
    pub fn op_constant(&mut self, op: Op, ty: Shape, value: Id, bits: u32) -> Id {
        let constant = self.constant(ty, bits);
        self.op(op, ty, &[value, constant])
    }

    pub fn glsl(&mut self, op: GlslStd450Op, ty: Shape, operands: &[Id]) -> Id {
        let ty = self.ty(ty);
        self.extended(op, ty, operands)
    }

    pub fn extract(&mut self, part: impl Into<Ty>, whole: Id, path: &[u32]) -> Id {
        let ty = self.ty(part);
        self.value(Op::CompositeExtract, ty, ids_and_words(&[whole], path))
    }

    /// A pointer to the `part` of the variable `base` that `indices` lead to.
    pub fn chain(
        &mut self,
        class: StorageClass,
        part: impl Into<Ty>,
        base: Id,
        indices: &[Id],
    ) -> Id {
        if indices.is_empty() {
            return base;
        }
        let pointee = self.ty(part);
        let ty = self.pointer_type(class, pointee);
        self.value(Op::AccessChain, ty, ids(&[base]).chain(ids(indices)))
    }

    /// See [`Builder::finish`].
    pub fn finish(
        self,
        model: ExecutionModel,
        main: Id,
        mode: Option<(ExecutionMode, &[u32])>,
    ) -> Module {
        self.builder.finish(model, main, mode)
    }
}

/// The memory operands that state `alignment`, if there is one.
fn aligned(alignment: Option<u32>) -> impl Iterator<Item = Operand> {
    alignment.into_iter().flat_map(|bytes| [MemoryAccess::ALIGNED.bits(), bytes]).map(Operand::Word)
}

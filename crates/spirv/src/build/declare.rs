//! Adding types, constants, variables and decorations to any module.

use smallvec::SmallVec;

use super::ids_and_words;
use crate::{Decoration, Id, Instruction, Module, Op, Operand, Scalar, Section, StorageClass};

impl Module {
    /// Declares a global that is shared with no other, and so can be decorated.
    pub fn declare_apart(
        &mut self,
        op: Op,
        ty: Option<Id>,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Id {
        let id = self.fresh_id();
        let inst = Instruction { ty, ..Instruction::untyped(op, id, operands) };
        if self.instructions.last().is_some_and(|last| last.op.is_type() || last.op.is_constant()) {
            self.instructions.push(inst);
        } else {
            self.append(Section::Globals, inst);
        }
        id
    }

    /// Finds a type or a constant, or declares it. A decorated array or structure is another type.
    pub fn declare(
        &mut self,
        op: Op,
        ty: Option<Id>,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Id {
        let operands: SmallVec<[Operand; 4]> = operands.into_iter().collect();
        let is_aggregate = matches!(op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct);
        let is_decorated = |id| {
            self.instructions.iter().any(|it| it.op.is_annotation() && it.id_at(0) == Some(id))
        };
        let found = self
            .all(op)
            .filter(|inst| inst.ty == ty && inst.operands == operands)
            .find_map(|inst| inst.id.filter(|&id| !(is_aggregate && is_decorated(id))));
        found.unwrap_or_else(|| self.declare_apart(op, ty, operands))
    }

    /// The type of `count` components of `scalar`, which is that itself if there is one.
    pub fn vector_type(&mut self, scalar: Scalar, count: u32) -> Id {
        let (op, words) = scalar.declaration();
        let component = self.declare(op, None, ids_and_words(&[], &words));
        match count {
            1 => component,
            _ => self.declare(Op::TypeVector, None, ids_and_words(&[component], &[count])),
        }
    }

    /// The type of a pointer.
    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.declare(Op::TypePointer, None, [Operand::Word(class as u32), pointee.into()])
    }

    /// The constant with `bits` in each of `count` components of `scalar`.
    pub fn splat(&mut self, scalar: Scalar, count: u32, bits: u64) -> Id {
        let (ty, (op, words)) = (self.vector_type(scalar, 1), scalar.constant(bits));
        let component = self.declare(op, Some(ty), ids_and_words(&[], &words));
        if count == 1 {
            return component;
        }
        let ty = self.vector_type(scalar, count);
        self.declare(Op::ConstantComposite, Some(ty), (0..count).map(|_| component.into()))
    }

    /// The 32-bit unsigned constant `value`.
    pub fn uint(&mut self, value: u32) -> Id {
        self.splat(Scalar::U32, 1, value.into())
    }

    /// Declares a global variable, and lists it in the entry points if the version wants that.
    pub fn global_variable(&mut self, class: StorageClass, pointee: Id, initial: Option<Id>) -> Id {
        let ty = self.pointer_type(class, pointee);
        let operands = [Operand::Word(class as u32)].into_iter().chain(initial.map(Operand::Id));
        let id = self.declare_apart(Op::Variable, Some(ty), operands);
        if self.version.lists_in_interface(class) {
            let entries = self.instructions.iter_mut().filter(|inst| inst.op == Op::EntryPoint);
            entries.for_each(|entry| entry.operands.push(id.into()));
        }
        id
    }

    /// Declares a structure of one member at offset 0, decorated as `kind`.
    pub fn block_type(&mut self, kind: Decoration, member: Id) -> Id {
        let ty = self.declare_apart(Op::TypeStruct, None, [member.into()]);
        self.decorate(ty, kind, &[]);
        self.decorate_member(ty, 0, Decoration::Offset, &[0]);
        ty
    }

    /// Decorates `target`.
    pub fn decorate(&mut self, target: Id, kind: Decoration, parameters: &[u32]) {
        self.annotate(Op::Decorate, target, &[&[kind as u32], parameters].concat());
    }

    /// Decorates a member of the structure `ty`.
    pub fn decorate_member(&mut self, ty: Id, member: u32, kind: Decoration, parameters: &[u32]) {
        self.annotate(Op::MemberDecorate, ty, &[&[member, kind as u32], parameters].concat());
    }

    /// Gives a descriptor its set and its binding.
    pub fn bind(&mut self, variable: Id, set: u32, binding: u32) {
        self.decorate(variable, Decoration::DescriptorSet, &[set]);
        self.decorate(variable, Decoration::Binding, &[binding]);
    }

    fn annotate(&mut self, op: Op, target: Id, words: &[u32]) {
        self.append(Section::Annotations, Instruction::new(op, ids_and_words(&[target], words)));
    }
}

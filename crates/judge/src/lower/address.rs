//! Pointers as values: device addresses, and variable pointers.
//!
//! Each buffer and workgroup variable that one may point into is a region, with an address of the judge's own.

use std::ops::Range;

use super::builder::{OFFSET, Regs};
use super::layout::{Packing, Part};
use super::pointer::{Pointer, Root, WORKGROUP_UNIT};
use super::{Invalid, Item, Lowered, Lowerer, lacks};
use crate::addresses::ALIGNMENT;
use crate::program::Reg;
use crate::value::{Function, Integer};
use isoshade_spirv::{Decoration, Id, Instruction, Op, StorageClass, Type};

/// The bytes of one memory that pointers of `class` can reach.
#[derive(Clone, Debug)]
pub struct Region {
    pub class: StorageClass,
    pub root: Root,
    pub bytes: Range<usize>,
}

impl Lowerer<'_, '_> {
    /// The pointer of the type `ty` that has the value `address`.
    pub(super) fn pointer_at(&self, address: Reg, ty: Id) -> Lowered<Pointer> {
        let &Type::Pointer { class, pointee } = self.definitions.ty(ty).ok_or(Invalid)? else {
            return Err(Invalid);
        };
        let is_workgroup = class == StorageClass::Workgroup;
        let mut part = Part::whole(
            pointee,
            if is_workgroup { Packing::Even(WORKGROUP_UNIT) } else { Packing::Explicit },
        );
        part.is_coherent = is_workgroup;
        Ok(Pointer {
            root: Root::Addressed { address, class, alignment: 1 },
            part,
            varying: None,
            address: Some(address),
        })
    }

    /// The value of `pointer`, if it can have one.
    pub(super) fn address_of(&mut self, pointer: &Pointer) -> Option<Reg> {
        let offset = pointer.part.offset;
        let start = match pointer.root {
            Root::Addressed { address, .. } => self.code.with(Integer::Add, address, offset as u64),
            root => {
                let at = self
                    .regions
                    .iter()
                    .position(|it| it.root == root && it.bytes.contains(&offset))?;
                self.code.number(
                    self.setting.map.start(at) + (offset - self.regions[at].bytes.start) as u64,
                    OFFSET,
                )
            }
        };
        Some(
            pointer
                .varying
                .as_ref()
                .map_or(start, |it| self.code.integer(Integer::Add, start, it.0)),
        )
    }

    /// The element of `OpPtrAccessChain`, from which its indices go on.
    pub(super) fn neighbour(&mut self, inst: &Instruction) -> Lowered<Pointer> {
        let (base, ty) = (self.pointer(inst, 0)?, self.type_at(inst, 0)?);
        let stride = match self.definitions.pointee(inst.id_at(0).ok_or(Invalid)?) {
            Some((StorageClass::Workgroup, pointee)) => {
                self.layout.count(pointee)? as u32 * WORKGROUP_UNIT
            }
            _ => self.definitions.decoration(ty, Decoration::ArrayStride).ok_or(Invalid)?,
        };
        let element = self.code.compute(
            Function::Integer(Integer::SignExtend),
            OFFSET,
            &[self.scalar(inst, 1)?],
        );
        let distance = self.code.with(Integer::Mul, element, stride.into());
        let address = self.code.integer(Integer::Add, self.scalar(inst, 0)?, distance);
        let mut pointer = self.pointer_at(address, ty)?;
        pointer.part.is_coherent |= base.part.is_coherent;
        Ok(pointer)
    }

    /// What `access` gives for the place that an addressed `pointer` points to, in whichever region that is.
    pub(super) fn at_address(
        &mut self,
        pointer: &Pointer,
        mut access: impl FnMut(&mut Self, &Pointer) -> Lowered<Regs>,
    ) -> Lowered<Regs> {
        let Root::Addressed { address, class, alignment } = pointer.root else {
            return access(self, pointer);
        };
        let (map, whole) = (self.setting.map, self.address_of(pointer).ok_or(Invalid)?);
        let leaves = self.layout.leaves(pointer.part)?;
        let ends =
            leaves.iter().map(|(scalar, leaf)| leaf.offset - pointer.part.offset + scalar.bytes());
        let (size, first) =
            (ends.max().unwrap_or(0), leaves.first().map_or(1, |it| it.0.bytes() as u64));
        let excess =
            self.code.with(Integer::And, whole, u64::from(alignment).clamp(first, ALIGNMENT) - 1);
        self.by_case(excess, &[0], |_, _| Ok(Item::Value(Regs::new())))?;
        let regions = Vec::from_iter(
            self.regions.iter().cloned().enumerate().filter(|it| it.1.class == class),
        );
        if regions.is_empty() {
            return lacks("a pointer to memory that the scene does not have");
        }
        let cases = Vec::from_iter(regions.iter().map(|it| map.start(it.0) >> 32));
        let selector = self.code.with(Integer::ShiftRight, address, 32);
        let item = self.by_case(selector, &cases, |this, at| {
            let (number, Region { root, bytes, .. }) = regions[at].clone();
            let offset = this.code.with(Integer::Sub, whole, map.start(number));
            let offset =
                this.code.index(offset, (bytes.len() + 1).saturating_sub(size) as u32, 1, None);
            let mut part = pointer.part;
            part.offset = bytes.start;
            access(this, &Pointer { root, part, varying: Some((offset, bytes)), address: None })
                .map(Item::Value)
        })?;
        if let Item::Value(regs) = item { Ok(regs) } else { Err(Invalid) }
    }

    /// The instructions that take pointers for numbers.
    pub(super) fn pointer_value(&mut self, inst: &Instruction) -> Lowered<Option<Regs>> {
        let widened = Function::Integer(Integer::ZeroExtend);
        let is_pointer = |ty: Option<Id>| {
            matches!(ty.and_then(|it| self.definitions.ty(it)), Some(Type::Pointer { .. }))
        };
        let reg = match inst.op {
            Op::ConvertUToPtr => self.code.compute(widened, OFFSET, &[self.scalar(inst, 0)?]),
            Op::ConvertPtrToU => {
                self.code.compute(widened, self.result(inst)?.0, &[self.scalar(inst, 0)?])
            }
            Op::PtrEqual => {
                self.code.test(Integer::Equal, self.scalar(inst, 0)?, self.scalar(inst, 1)?)
            }
            Op::PtrNotEqual => {
                self.code.test(Integer::NotEqual, self.scalar(inst, 0)?, self.scalar(inst, 1)?)
            }
            Op::Bitcast if is_pointer(inst.ty) => {
                let from = self.operand(inst, 0)?;
                return Ok(Some(self.bitcast(&from, OFFSET)));
            }
            _ => return Ok(None),
        };
        Ok(Some(Regs::from_elem(reg, 1)))
    }
}

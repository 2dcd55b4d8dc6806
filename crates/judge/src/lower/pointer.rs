//! Variables, access chains, loads and stores.

use std::ops::Range;

use super::address::Region;
use super::builder::Regs;
use super::image::Handle;
use super::layout::{Elements, Packing, Part};
use super::sharing::Access;
use super::{Invalid, Item, Lowered, Lowerer, Stop, lacks};
use crate::memory::{MemoryId, Update};
use crate::program::{Action, Meaning, Place, Reg};
use crate::value::Function;
use isoshade_scene::{Bound, Channel, ResourceId, Slot, Stage, View};
use isoshade_spirv::{BuiltIn, Decoration, Id, Instruction, Op, Scalar, StorageClass, Type};

/// The bytes that each scalar of workgroup memory takes.
pub const WORKGROUP_UNIT: u32 = 8;

/// The most bytes of workgroup memory, counted in those units.
const MAX_WORKGROUP_BYTES: usize = 1 << 22;

/// What a pointer points into.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Root {
    /// The invocation's own registers. Offsets are their numbers.
    Registers(StorageClass),
    Workgroup,
    /// A buffer or an image, and where it ends if only a part is bound.
    Resource {
        id: ResourceId,
        end: Option<usize>,
    },
    /// Whatever is at an address. Offsets count from that, and an access has this alignment.
    Addressed {
        address: Reg,
        class: StorageClass,
        alignment: u32,
    },
    /// An array of descriptors.
    Descriptors(Slot, StorageClass),
    Handle(Handle),
}

/// A pointer.
#[derive(Clone, Debug)]
pub struct Pointer {
    /// The variable.
    pub root: Root,
    /// What it points to, if every index that is not a constant is zero.
    pub part: Part,
    /// What those indices add, and the span of the outermost array that one selects from.
    pub varying: Option<(Reg, Range<usize>)>,
    /// Its value, if pointers are values in its module.
    pub address: Option<Reg>,
}

impl Lowerer<'_, '_> {
    pub(super) fn pointer(&self, inst: &Instruction, at: usize) -> Lowered<Pointer> {
        match self.item(inst, at)? {
            Item::Pointer(pointer) => Ok(Pointer::clone(pointer)),
            Item::Value(_) => self.pointer_at(self.scalar(inst, at)?, self.type_at(inst, at)?),
            _ => Err(Invalid),
        }
    }

    pub(super) fn variable(&mut self, inst: &Instruction) -> Lowered<Pointer> {
        let id = inst.id.ok_or(Invalid)?;
        let (class, ty) = self.definitions.pointee(id).ok_or(Invalid)?;
        let (root, mut part) = match class {
            StorageClass::Function
            | StorageClass::Private
            | StorageClass::Input
            | StorageClass::Output => {
                let first = self.own_variable(inst, id, class, ty)?;
                (Root::Registers(class), Part::whole(ty, Packing::Even(1)).moved(first.index()))
            }
            StorageClass::Workgroup if self.stage == Stage::Compute => {
                if self.definitions.has(ty, Decoration::Block) {
                    return lacks("workgroup memory with an explicit layout");
                }
                let start = self.code.program.workgroup_bytes;
                let end = start + self.layout.count(ty)? * WORKGROUP_UNIT as usize;
                if end > MAX_WORKGROUP_BYTES {
                    return lacks("this much workgroup memory");
                }
                self.code.program.workgroup_bytes = end;
                self.code.program.zeroed.extend(inst.id_at(1).map(|_| start..end));
                (Root::Workgroup, Part::whole(ty, Packing::Even(WORKGROUP_UNIT)).moved(start))
            }
            StorageClass::PushConstant => match self.setting.pipeline.push_constants {
                Some(buffer) if !self.setting.scene.outputs().contains(&buffer) => {
                    (Root::Resource { id: buffer, end: None }, Part::whole(ty, Packing::Explicit))
                }
                _ => return lacks("push constants that have no buffer of their own"),
            },
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                let given = |kind| self.definitions.decoration(id, kind).unwrap_or(0);
                let slot = Slot {
                    set: given(Decoration::DescriptorSet),
                    binding: given(Decoration::Binding),
                };
                match self.definitions.ty(ty) {
                    Some(Type::Array { .. } | Type::RuntimeArray { .. }) => {
                        (Root::Descriptors(slot, class), Part::whole(ty, Packing::Explicit))
                    }
                    _ => self.descriptor(slot, 0, class, ty)?,
                }
            }
            class => {
                return lacks(format!("the storage class {class:?} in a {} shader", self.stage));
            }
        };
        part.is_relaxed = self.code.is_relaxed;
        part.is_coherent = class == StorageClass::Workgroup
            || [Decoration::Coherent, Decoration::Volatile]
                .iter()
                .any(|&kind| self.definitions.has(id, kind));
        let end = match (root, class) {
            (Root::Workgroup, _) => Some(self.code.program.workgroup_bytes),
            (Root::Resource { id, end }, StorageClass::StorageBuffer) => {
                end.or(Some(self.setting.scene[id].data.len()))
            }
            _ => None,
        };
        self.regions.extend(end.filter(|_| self.has_pointer_values).map(|end| Region {
            class,
            root,
            bytes: part.offset..end,
        }));
        Ok(Pointer { root, part, varying: None, address: None })
    }

    /// Gives a variable of the invocation its registers, and returns the first.
    fn own_variable(
        &mut self,
        inst: &Instruction,
        id: Id,
        class: StorageClass,
        ty: Id,
    ) -> Lowered<Reg> {
        let first = Reg(self.code.program.registers.len() as u32);
        let regs = self.fresh(ty)?;
        if class == StorageClass::Input {
            let ports = self.ports(id, ty, first)?;
            self.code.program.inputs.extend(ports);
            return Ok(first);
        }
        if class == StorageClass::Output {
            if self.definitions.decoration(id, Decoration::Index) > Some(0) {
                return lacks("dual-source blending");
            }
            let ports = self.ports(id, ty, first)?;
            self.code.program.outputs.extend(ports);
        }
        let initial = match inst.id_at(1) {
            Some(initialiser) => self.regs_of(initialiser)?,
            None => self.filled(ty, None)?,
        };
        for (to, from) in regs.into_iter().zip(initial) {
            self.code.push(Action::Copy { to, from });
            self.code.held.insert(to, from);
        }
        Ok(first)
    }

    /// A pointer to a `ty` that is element `index` of what is bound at `slot`.
    fn descriptor(
        &self,
        slot: Slot,
        index: usize,
        class: StorageClass,
        ty: Id,
    ) -> Lowered<(Root, Part)> {
        let part = Part::whole(ty, Packing::Explicit);
        let binding = self.setting.pipeline.bound_at(slot).nth(index);
        if binding.is_some_and(|it| matches!(it.view, View::FromLevel(1..))) {
            return lacks("a view of an image that leaves out its first level");
        }
        let handle = |image, sampler, is_texel_buffer| {
            Root::Handle(Handle {
                image,
                sampler,
                is_texel_buffer,
                is_relaxed: self.code.is_relaxed,
                is_coherent: false,
            })
        };
        let root =
            match (binding.map(|it| (it.bound, it.view)), class == StorageClass::UniformConstant) {
                (Some((Bound::Uniform(id) | Bound::Storage(id), view)), false) => {
                    let bytes = view.bytes(&self.setting.scene[id]);
                    let end = (view != View::Whole).then_some(bytes.end);
                    return Ok((Root::Resource { id, end }, part.moved(bytes.start)));
                }
                (Some((Bound::Texture(image) | Bound::StorageImage(image), _)), true) => {
                    handle(Some(image), None, false)
                }
                (Some((Bound::UniformTexels(image) | Bound::StorageTexels(image), _)), true) => {
                    handle(Some(image), None, true)
                }
                (Some((Bound::Sampler(sampler), _)), true) => handle(None, Some(sampler), false),
                (Some((Bound::Combined(image, sampler), _)), true) => {
                    handle(Some(image), Some(sampler), false)
                }
                _ => {
                    return lacks(format!(
                        "a shader that finds nothing of the right kind at {slot}"
                    ));
                }
            };
        Ok((root, part))
    }

    /// The element of the array of descriptors that `array` points to.
    fn element(
        &self,
        array: &Pointer,
        (slot, class): (Slot, StorageClass),
        index: Reg,
    ) -> Lowered<Pointer> {
        let (element, length) = match self.definitions.ty(array.part.ty) {
            Some(&Type::Array { element, length }) => (element, self.definitions.length(length)),
            Some(&Type::RuntimeArray { element }) => (element, Some(u32::MAX.into())),
            _ => return Err(Invalid),
        };
        let Some(index) = self.code.bits(index).filter(|&index| Some(index) < length) else {
            return lacks("an array of descriptors where nothing is bound");
        };
        let (mut root, mut part) = self.descriptor(slot, index as usize, class, element)?;
        part.is_relaxed = array.part.is_relaxed;
        part.is_coherent = array.part.is_coherent;
        if let Root::Handle(handle) = &mut root {
            handle.is_relaxed |= part.is_relaxed;
        }
        Ok(Pointer { root, part, varying: None, address: None })
    }

    pub(super) fn access_chain(&mut self, inst: &Instruction) -> Lowered<Pointer> {
        let (mut pointer, first) = match inst.op {
            Op::PtrAccessChain => (self.neighbour(inst)?, 2),
            _ => (self.pointer(inst, 0)?, 1),
        };
        for at in first..inst.operands.len() {
            if let Root::Descriptors(slot, class) = pointer.root {
                pointer = self.element(&pointer, (slot, class), self.scalar(inst, at)?)?;
                continue;
            }
            if self.layout.members(pointer.part.ty).is_some() {
                pointer.part = self.layout.member(pointer.part, self.literal(inst, at)?)?;
                continue;
            }
            let elements = self.layout.elements(pointer.part)?;
            let Elements { first, stride, .. } = elements;
            let (index, length) = (self.scalar(inst, at)?, self.length(pointer.root, elements)?);
            pointer.part = first;
            match self.code.bits(index) {
                Some(index) if index < length.into() => {
                    pointer.part = first.moved(index as usize * stride as usize)
                }
                _ => {
                    // The columns of a row-major matrix reach beyond their own stride.
                    let leaves = self.layout.leaves(first)?;
                    let end =
                        leaves.iter().map(|(_, leaf)| leaf.offset).max().unwrap_or(first.offset);
                    let last = leaves.last().map_or(0, |(scalar, _)| scalar.bytes());
                    let extent = match pointer.root {
                        Root::Resource { .. } => (end - first.offset + last).max(stride as usize),
                        _ => stride as usize,
                    };
                    self.code.spend(leaves.len())?;
                    let size = length.saturating_sub(1) as usize * stride as usize;
                    let whole = first.offset..first.moved(size).moved(extent).offset;
                    let (base, span) =
                        pointer.varying.map_or((None, whole), |(base, span)| (Some(base), span));
                    pointer.varying = Some((self.code.index(index, length, stride, base), span));
                }
            }
        }
        Ok(pointer)
    }

    /// The number of elements, which for a run-time array is as many as its buffer holds.
    pub(super) fn length(&self, root: Root, elements: Elements) -> Lowered<u32> {
        match (elements.length, root) {
            (Some(length), _) => Ok(length),
            (None, Root::Addressed { .. }) => Ok(i32::MAX as u32),
            (None, Root::Resource { id, end }) => {
                let rest = end
                    .unwrap_or(self.setting.scene[id].data.len())
                    .saturating_sub(elements.first.offset);
                Ok(rest.checked_div(elements.stride as usize).ok_or(Invalid)? as u32)
            }
            _ => Err(Invalid),
        }
    }

    /// One scalar of what a pointer into shared memory points to.
    pub(super) fn place(&self, pointer: &Pointer, scalar: Scalar, leaf: Part) -> Lowered<Place> {
        let start = leaf.offset;
        let memory = match pointer.root {
            Root::Workgroup => MemoryId::WORKGROUP,
            Root::Resource { id, .. } => id.into(),
            Root::Descriptors(..) => return lacks("a whole array of descriptors as a value"),
            _ => return Err(Invalid),
        };
        let channel = Channel::of(scalar);
        let (offset, span) = match &pointer.varying {
            Some((offset, span)) => (Some(*offset), span.clone()),
            None => (None, start..start.saturating_add(channel.bytes())),
        };
        if let Root::Resource { end: Some(end), .. } = pointer.root
            && span.end > end
        {
            return Err(Stop::Misfit(
                "a block that is larger than the range that is bound".to_owned(),
            ));
        }
        Ok(Place { memory, start, offset, span, channel, is_private: !leaf.is_coherent })
    }

    /// Reads a place, now if the command cannot change it.
    pub(super) fn read(&mut self, place: Place, scalar: Scalar) -> Reg {
        let offset = place.offset.map_or(Some(0), |offset| self.code.bits(offset));
        if place.memory != MemoryId::WORKGROUP
            && !self.is_writable(place.memory)
            && let Some(offset) = offset
            && let Ok(value) = self.setting.memories[place.memory].peek(place.at(offset), scalar)
        {
            return self.code.constant(value, scalar);
        }
        let to = self.code.register(scalar);
        self.code.push(Action::Load { to, place: place.into() });
        to
    }

    pub(super) fn is_writable(&self, memory: MemoryId) -> bool {
        memory == MemoryId::WORKGROUP || self.writable.iter().any(|&id| memory == id.into())
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Lowered<Item> {
        if let Root::Handle(handle) = pointer.root {
            return Ok(Item::Handle(Handle {
                is_relaxed: handle.is_relaxed || self.code.is_relaxed,
                is_coherent: pointer.part.is_coherent,
                ..handle
            }));
        }
        self.at_address(pointer, Self::load_scalars).map(Item::Value)
    }

    fn load_scalars(&mut self, pointer: &Pointer) -> Lowered<Regs> {
        let mut regs = Regs::new();
        for (scalar, leaf) in self.layout.leaves(pointer.part)? {
            let reg = match pointer.root {
                Root::Registers(class) => {
                    self.load_register(Reg(leaf.offset as u32), class, pointer)
                }
                _ => self.read(self.place(pointer, scalar, leaf)?, scalar),
            };
            regs.push(if leaf.is_relaxed { self.code.relax(reg, scalar) } else { reg });
        }
        Ok(regs)
    }

    fn load_register(&mut self, from: Reg, class: StorageClass, pointer: &Pointer) -> Reg {
        let code = &mut self.code;
        code.reads_input |= class == StorageClass::Input;
        if let Some((offset, ref span)) = pointer.varying {
            let to = code.register(code.type_of(from));
            code.push(Action::Gather {
                to,
                first: from,
                offset,
                span: span.start as u32..span.end as u32,
            });
            return to;
        }
        if class == StorageClass::Input {
            let is_helper = |meaning| meaning == Meaning::BuiltIn(BuiltIn::HelperInvocation, 0);
            if !code.program.inputs.iter().any(|port| port.reg == from && is_helper(port.meaning)) {
                return from;
            }
            let to = code.register(Scalar::Bool);
            code.push(Action::IsHelper { to });
            // Whether the built-in follows a demotion depends on the version and on `Volatile`.
            return code.same(Function::Either, &[to, from]);
        }
        if let Some(&held) = code.held.get(&from) {
            return held;
        }
        let to = code.register(code.type_of(from));
        code.push(Action::Copy { to, from });
        code.held.insert(from, to);
        to
    }

    /// `OpStore`, `OpCopyMemory` and `OpAtomicStore`.
    pub(super) fn write(&mut self, inst: &Instruction) -> Lowered {
        let regs = match inst.op {
            Op::AtomicStore => {
                let value = self.scalar(inst, 3)?;
                return self.atomic(inst, Some(Update::Exchange), [value; 2]).map(drop);
            }
            Op::CopyMemory => match self.load(&self.accessed(inst, 1, Access::Read)?)? {
                Item::Value(regs) => regs,
                _ => return Err(Invalid),
            },
            _ => self.regs(inst, 1)?,
        };
        self.store(&self.accessed(inst, 0, Access::Write)?, &regs)
    }

    pub(super) fn store(&mut self, pointer: &Pointer, regs: &[Reg]) -> Lowered {
        self.at_address(pointer, |this, pointer| {
            this.store_scalars(pointer, regs).map(|()| Regs::new())
        })
        .map(drop)
    }

    fn store_scalars(&mut self, pointer: &Pointer, regs: &[Reg]) -> Lowered {
        let leaves = self.layout.leaves(pointer.part)?;
        if leaves.len() != regs.len() {
            return Err(Invalid);
        }
        for ((scalar, leaf), &reg) in leaves.into_iter().zip(regs) {
            let from = if leaf.is_relaxed { self.code.relax(reg, scalar) } else { reg };
            let to = Reg(leaf.offset as u32);
            match (pointer.root, &pointer.varying) {
                (Root::Registers(StorageClass::Input), _) => return Err(Invalid),
                (Root::Registers(_), None) => {
                    self.check_output(to..Reg(to.0 + 1))?;
                    self.code.push(Action::Copy { to, from });
                    self.code.held.insert(to, from);
                }
                (Root::Registers(_), Some((offset, span))) => {
                    let span = span.start as u32..span.end as u32;
                    self.check_output(Reg(span.start)..Reg(span.end))?;
                    self.code.push(Action::Scatter { first: to, offset: *offset, from, span });
                    self.code.held.clear();
                }
                _ => {
                    let place = self.place(pointer, scalar, leaf)?;
                    if !self.is_writable(place.memory) {
                        return Err(Invalid);
                    }
                    let (from, unrounded) = self
                        .controls
                        .stored(from)
                        .map_or((from, None), |fixed| (fixed, Some(from)));
                    self.code.push(Action::Store { place: place.into(), from, unrounded });
                }
            }
        }
        Ok(())
    }

    /// Refuses a write to a built-in that changes a draw in a way that the judge does not follow.
    fn check_output(&self, regs: Range<Reg>) -> Lowered {
        use BuiltIn::{FragDepth, PointSize, Position, SampleMask};
        for port in self.code.program.outputs.iter().filter(|port| regs.contains(&port.reg)) {
            match port.meaning {
                Meaning::Location(..)
                | Meaning::BuiltIn(Position | PointSize | FragDepth | SampleMask, _) => {}
                Meaning::BuiltIn(built_in, _) => return lacks(format!("the output {built_in:?}")),
            }
        }
        Ok(())
    }
}

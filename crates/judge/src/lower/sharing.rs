//! Barriers, and which accesses they order between invocations.

use spirv::{MemoryAccess, MemorySemantics as Semantics};

use super::pointer::{Pointer, Root};
use super::{Invalid, Lowered, Lowerer, lacks};
use crate::memory::Scope;
use crate::program::Action;
use isoshade_scene::Stage;
use isoshade_spirv::{Definitions, Instruction, Module, Op};

/// The memory semantics that make an atomic more than relaxed.
pub const ORDERING: u32 = Semantics::ACQUIRE.bits()
    | Semantics::RELEASE.bits()
    | Semantics::ACQUIRE_RELEASE.bits()
    | Semantics::SEQUENTIALLY_CONSISTENT.bits();

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// What a module's accesses need if a barrier is to order them.
#[derive(Clone, Copy, Debug)]
pub enum MemoryModel {
    /// Their memory is `Coherent`, as workgroup memory always is.
    Glsl,
    /// They are `NonPrivate`, a write is made available, and a read is made visible.
    Vulkan {
        /// The semantics of all the module's barriers together.
        barriers: Semantics,
    },
}

impl MemoryModel {
    /// The model that `module` declares.
    pub fn of(module: &Module, definitions: &Definitions) -> Self {
        if module.has_vulkan_memory_model() {
            Self::Vulkan { barriers: module.barrier_semantics(definitions) }
        } else {
            Self::Glsl
        }
    }
}

/// What the operands of an access say of other invocations, under the Vulkan memory model.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sharing {
    /// `NonPrivatePointer` or `NonPrivateTexel`.
    pub is_non_private: bool,
    /// The scope that the access makes its write available in, or others' writes visible from.
    pub scope: Option<Scope>,
}

impl Lowerer<'_, '_> {
    /// The scope that the operand at `at` names.
    pub(super) fn scope(&self, inst: &Instruction, at: usize) -> Lowered<Scope> {
        use spirv::Scope as Named;
        Ok(match Named::from_u32(self.literal(inst, at)?).ok_or(Invalid)? {
            Named::CrossDevice | Named::Device | Named::QueueFamily => Scope::Device,
            Named::Workgroup => Scope::Workgroup,
            Named::Subgroup if self.is_one_subgroup() => Scope::Workgroup,
            _ => Scope::Invocation,
        })
    }

    fn is_one_subgroup(&self) -> bool {
        let members = self.code.program.local_size.into_iter().fold(1, u32::saturating_mul);
        self.subgroup_size().is_some_and(|size| members <= size)
    }

    /// Whether a barrier orders an access to memory that `is_coherent` or not.
    pub(super) fn is_shared(&self, is_coherent: bool, access: Access, sharing: Sharing) -> bool {
        let MemoryModel::Vulkan { barriers } = self.memory_model else { return is_coherent };
        let needed = match access {
            Access::Read => Semantics::MAKE_VISIBLE,
            Access::Write => Semantics::MAKE_AVAILABLE,
        };
        sharing.is_non_private
            && (sharing.scope >= Some(Scope::Workgroup) || barriers.contains(needed))
    }

    /// The pointer at `at` of a load, a store or a copy, with what its memory operands say.
    pub(super) fn accessed(
        &self,
        inst: &Instruction,
        at: usize,
        access: Access,
    ) -> Lowered<Pointer> {
        let mut pointer = self.pointer(inst, at)?;
        let mask = if inst.op == Op::Load { 1 } else { 2 };
        if let Root::Addressed { alignment, .. } = &mut pointer.root
            && inst.word_at(mask).is_some_and(|it| it & MemoryAccess::ALIGNED.bits() != 0)
        {
            *alignment = inst.word_at(mask + 1).filter(|it| it.is_power_of_two()).ok_or(Invalid)?;
        }
        if matches!(self.memory_model, MemoryModel::Vulkan { .. })
            && !matches!(pointer.root, Root::Handle(_))
        {
            let (first, next) = self.memory_operands(inst, mask, access)?;
            // A copy may have a second mask, for its source.
            let has_second = access == Access::Read && next < inst.operands.len();
            let sharing =
                if has_second { self.memory_operands(inst, next, access)?.0 } else { first };
            pointer.part.is_coherent = self.is_shared(false, access, sharing);
        }
        Ok(pointer)
    }

    /// What the mask at `at` says of `access`, and the index after the mask's parameters.
    fn memory_operands(
        &self,
        inst: &Instruction,
        at: usize,
        access: Access,
    ) -> Lowered<(Sharing, usize)> {
        let (mut sharing, mut next) = (Sharing::default(), at + 1);
        for flag in MemoryAccess::from_bits_retain(inst.word_at(at).unwrap_or(0)).iter() {
            match (flag, access) {
                (MemoryAccess::NON_PRIVATE_POINTER, _) => sharing.is_non_private = true,
                (MemoryAccess::VOLATILE | MemoryAccess::NONTEMPORAL, _) => {}
                (MemoryAccess::MAKE_POINTER_AVAILABLE, Access::Write)
                | (MemoryAccess::MAKE_POINTER_VISIBLE, Access::Read) => {
                    sharing.scope = Some(self.scope(inst, next)?);
                    next += 1;
                }
                _ => next += 1,
            }
        }
        Ok((sharing, next))
    }

    pub(super) fn barrier(&mut self, inst: &Instruction) -> Lowered {
        let waits = inst.op == Op::ControlBarrier;
        if waits && (self.stage != Stage::Compute || self.scope(inst, 0)? != Scope::Workgroup) {
            return lacks("a barrier that is not across a workgroup");
        }
        let covers_group = self.scope(inst, usize::from(waits))? >= Scope::Workgroup;
        let semantics = self.literal(inst, usize::from(waits) + 1)?;
        let classes =
            [Semantics::WORKGROUP_MEMORY, Semantics::UNIFORM_MEMORY, Semantics::IMAGE_MEMORY];
        let orders = classes.map(|class| covers_group && semantics & class.bits() != 0);
        self.code.program.synchronises |= !waits;
        self.code.push(Action::Barrier { orders, waits });
        Ok(())
    }
}

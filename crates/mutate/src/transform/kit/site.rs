//! Operands that may be computed at run time.

use super::{Draft, Node, Op, Opcode, Ty, Use, pointers};
use isoshade_spirv::Decoration;

/// What an operand is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A value of a data type.
    Data,
    /// An index of an access chain, into anything but a structure or descriptors.
    Index,
    /// The pointer of a load, a store or an access chain.
    Pointer,
}

/// An operand that any equal value can replace.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub user: Node,
    pub at: usize,
    pub role: Role,
    pub value: Node,
    pub ty: Ty,
    /// Where code for the operand goes. For a phi, that is the end of a predecessor.
    pub before: Node,
}

impl Draft {
    /// The operand that `it` names, if it is not a pointer.
    pub(in crate::transform) fn data_site(&self, it: Use) -> Option<Site> {
        self.site(it).filter(|site| site.role != Role::Pointer)
    }

    /// The operand that `it` names.
    pub(in crate::transform) fn site(&self, Use(user, at): Use) -> Option<Site> {
        self.site_at(self.find(user)?, at.into())
    }

    /// The operand `at` of `user`.
    pub(in crate::transform) fn site_at(&self, user: Node, at: usize) -> Option<Site> {
        let block = self.reachable_block(user)?;
        let value = self.arg(user, at)?;
        let ty = self.ty(value)?;
        let role = self.role(user, at)?;
        let before = match self.op(user) {
            Op::Phi => self.end(self.target(user, at + 1).filter(|&from| self.is_reachable(from))?),
            op if op.is_conditional_branch() => self.end(block),
            _ => user,
        };
        // A stand-in would lack the decoration.
        let is_marked = self.decoration(value, Decoration::NonUniform).is_some();
        ((role == Role::Pointer || self.is_data(ty)) && !is_marked).then_some(Site {
            user,
            at,
            role,
            value,
            ty,
            before,
        })
    }

    fn role(&self, user: Node, at: usize) -> Option<Role> {
        match (self.op(user), at) {
            (Op::Load | Op::Store | Op::AccessChain | Op::InBoundsAccessChain, 0) => {
                Some(Role::Pointer)
            }
            (op, _) if op.is_access_chain() => {
                let ty =
                    pointers::indexed_type(self, user, at).filter(|&ty| !self.is_struct(ty))?;
                self.is_data(self.part(ty, 0)?).then_some(Role::Index)
            }
            (Op::Phi, _)
            | (Op::FunctionCall, 1..)
            | (Op::BranchConditional | Op::Switch | Op::ReturnValue, 0)
            | (Op::DPdx | Op::DPdy | Op::Fwidth, 0)
            | (Op::Store | Op::ImageFetch | Op::ImageRead, 1)
            | (Op::ImageSampleImplicitLod | Op::ImageSampleExplicitLod, 1)
            | (Op::ImageWrite, 1 | 2)
            | (Op::AtomicExchange | Op::AtomicStore, 3)
            | (Op::AtomicCompareExchange, 4 | 5) => Some(Role::Data),
            (op, 3) if op.is_atomic_combination() => Some(Role::Data),
            _ => self.is_pure(user).then_some(Role::Data),
        }
    }

    /// Whether `synonym` is another value than `value`, and can replace it before `place`.
    pub(in crate::transform) fn can_stand_in(
        &self,
        synonym: Node,
        value: Node,
        place: Node,
    ) -> bool {
        synonym != value
            && self.facts.are_synonyms(synonym, value)
            && self.ty(synonym) == self.ty(value)
            && self.is_available(synonym, place)
    }

    /// Whether `site` picks a part of a composite.
    pub(in crate::transform) fn is_index(&self, site: Site) -> bool {
        site.role == Role::Index
            || matches!(
                (self.op(site.user), site.at),
                (Op::VectorExtractDynamic, 1) | (Op::VectorInsertDynamic, 2)
            )
    }

    /// How a recipe names `site`.
    pub(in crate::transform) fn name_site(&self, site: Site) -> Option<Use> {
        Some(Use(self.handle(site.user)?, site.at.try_into().ok()?))
    }

    /// Makes `site` use `synonym`, which has just been made equal to its value.
    pub(in crate::transform) fn substitute(&mut self, site: Site, synonym: Node) {
        self.facts.equate(synonym, site.value);
        self.set_arg(site.user, site.at, synonym);
    }
}

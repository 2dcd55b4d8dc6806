//! Accesses, and variables as wholes.

use super::pointers::root;
use super::{Decoration, Draft, Node, Op, Opcode, StorageClass};

/// The most uses of one variable that a transformation looks at.
const MOST_USES: usize = 64;

impl Draft {
    /// Whether `node` is a load or a store with no memory operand and no decoration.
    pub(in crate::transform) fn is_plain_access(&self, node: Node) -> bool {
        matches!((self.op(node), self.args(node).len()), (Op::Load, 1) | (Op::Store, 2))
            && !self.is_decorated(node)
    }

    /// Whether `pointer` leads into a local or a private variable.
    pub(in crate::transform) fn is_own(&self, pointer: Node) -> bool {
        let variable = root(self, pointer);
        self.op(variable) == Op::Variable
            && matches!(
                self.pointee(variable),
                Some((StorageClass::Function | StorageClass::Private, _))
            )
            && self.decoration(variable, Decoration::Aliased).is_none()
    }

    /// Whether `a` and `b` lead into different variables, of which one is the invocation's own.
    pub(in crate::transform) fn are_apart(&self, a: Node, b: Node) -> bool {
        let roots = [a, b].map(|pointer| root(self, pointer));
        roots[0] != roots[1]
            && roots.iter().all(|&it| self.op(it) == Op::Variable)
            && roots.iter().any(|&it| self.is_own(it))
    }

    /// A local or private `variable` and the pointers into it, if they are few, and are only
    /// loaded from, stored to and copied between.
    pub(in crate::transform) fn pointers_into(&self, variable: Node) -> Option<Vec<Node>> {
        (self.op(variable) == Op::Variable && self.is_own(variable)).then_some(())?;
        let (mut pointers, mut done, mut uses) = (vec![variable], 0, 0);
        while let Some(&pointer) = pointers.get(done) {
            done += 1;
            for user in self.users(pointer) {
                uses += 1;
                (uses <= MOST_USES).then_some(())?;
                match self.op(user) {
                    Op::Load | Op::CopyMemory | Op::EntryPoint => {}
                    Op::Store if self.arg(user, 1) != Some(pointer) => {}
                    op if op.is_access_chain() && self.pointee(user).is_some() => {
                        pointers.push(user)
                    }
                    _ => return None,
                }
            }
        }
        Some(pointers)
    }

    /// Gives what [`Self::pointers_into`] found another storage class.
    pub(in crate::transform) fn reclassify(&mut self, pointers: &[Node], class: StorageClass) {
        for &pointer in pointers {
            if let Some((_, pointee)) = self.pointee(pointer) {
                let ty = self.pointer_type(class, pointee);
                self.retype(pointer, ty);
            }
        }
        self.set_arg(pointers[0], 0, class as u32);
    }
}

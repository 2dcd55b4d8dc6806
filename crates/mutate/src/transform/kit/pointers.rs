//! Where pointers lead.

use super::{Decoration, Draft, Node, Op, Opcode, StorageClass, Ty};
use isoshade_spirv::edit::Editor;

/// What `pointer` is derived from: a variable, a parameter, or something that is not modelled.
pub fn root(editor: &Editor, mut pointer: Node) -> Node {
    while editor.op(pointer).is_access_chain()
        && let Some(base) = editor.arg(pointer, 0).filter(|&base| editor.precedes(base, pointer))
    {
        pointer = base;
    }
    pointer
}

/// The composite type that the operand `at` of an access chain indexes.
pub fn indexed_type(editor: &Editor, chain: Node, at: usize) -> Option<Ty> {
    let (_, base) = editor.pointee(editor.arg(chain, 0)?)?;
    (1..at).try_fold(base, |ty, at| {
        let index =
            if editor.is_struct(ty) { editor.constant_word(editor.arg(chain, at)?)? } else { 0 };
        editor.part(ty, index)
    })
}

/// The type that `path` leads to within `ty`, if each index is within a fixed length.
pub fn follow(editor: &Editor, ty: Ty, path: &[u32]) -> Option<Ty> {
    path.iter()
        .try_fold(ty, |ty, &at| editor.part(ty, at).filter(|_| Some(at) < editor.part_count(ty)))
}

/// Whether each index of an access chain is a constant within a fixed length.
pub fn has_indices_in_bounds(editor: &Editor, chain: Node) -> bool {
    let base = editor.arg(chain, 0).and_then(|base| editor.pointee(base));
    let step = |ty, index| follow(editor, ty, &[editor.constant_word(index)?]);
    base.and_then(|(_, ty)| editor.inputs(chain).skip(1).try_fold(ty, step)).is_some()
}

impl Draft {
    /// The variable that `pointer` leads into, if new code may name it.
    pub(in crate::transform) fn usable_variable(&self, pointer: Node) -> Option<Node> {
        let variable = root(self, pointer);
        let is_usable = self.block(variable).is_some()
            || variable.index() >= self.original_count()
            || self.facts.interface.is_used(variable);
        (self.op(variable) == Op::Variable && is_usable).then_some(variable)
    }

    /// Whether new code may store through `pointer`.
    pub(in crate::transform) fn is_writable(&self, pointer: Node) -> bool {
        self.usable_variable(pointer).is_some_and(|variable| match self.pointee(variable) {
            Some((StorageClass::Function | StorageClass::Private, _)) => {
                self.decoration(variable, Decoration::NonWritable).is_none()
            }
            // Merely containing a store to a built-in changes what a pipeline does.
            Some((StorageClass::Output, _)) => {
                self.decoration(variable, Decoration::Location).is_some()
            }
            _ => false,
        })
    }

    /// The type that `pointer` points to, if loading it before `place` is harmless: it is within
    /// bounds and no other invocation writes there, or else the load never runs.
    pub(in crate::transform) fn loadable(&self, pointer: Node, place: Node) -> Option<Ty> {
        let (class, ty) = self.pointee(pointer)?;
        let variable = self.usable_variable(pointer)?;
        let is_unshared = matches!(class, StorageClass::Function | StorageClass::Private)
            || self.facts.interface.is_unshared(variable);
        let is_harmless = self.is_dead(place) || (is_unshared && self.facts.is_exact(pointer));
        (self.is_data(ty) && self.is_available(pointer, place) && is_harmless).then_some(ty)
    }
}

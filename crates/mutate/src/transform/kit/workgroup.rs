//! Workgroup memory of which each invocation has its own word.

use super::{Builder, Draft, Helper, Shape, StorageClass, Term, Ty};

/// The most words that transformations add. Every device has at least 4,096.
const MOST_WORDS: u32 = 1024;

impl Draft {
    /// Whether [`Builder::shared_word`] may be used.
    pub(in crate::transform) fn has_room_for_shared_word(&self) -> bool {
        let interface = &self.facts.interface;
        let size = interface.workgroup_size.filter(|_| interface.position.is_some());
        size.is_some_and(|size| size <= MOST_WORDS - self.facts.shared_words)
    }
}

impl<'b> Builder<'b> {
    /// A pointer to this invocation's element of a new array of the integer type `ty`.
    pub fn shared_word(&'b self, ty: Ty, reversed: bool) -> Term<'b> {
        let (size, array) = self.with(|draft| {
            let size = draft.facts.interface.workgroup_size.unwrap_or(1);
            draft.facts.shared_words += size;
            (size, draft.array_type(ty, size))
        });
        let own = Helper::Position { shift: 0 }.build(self).fit(Shape::UINT);
        let index = if reversed { own.constant(size - 1) - own } else { own };
        self.variable(StorageClass::Workgroup, array).chain(ty, &[index])
    }
}

//! Declaring the constants that stand in for values.

use rustc_hash::FxHashMap;

use super::tree::Tree;
use isoshade_spirv::{Definitions, Id, Op, Operand, Type};

/// The opcode, the type and the operands of a constant.
type Declaration = (Op, Id, Vec<Operand>);

/// A cut may ask for thousands, so it keeps an index of those that the tree has.
pub struct Constants<'k> {
    known: &'k Definitions<'k>,
    declared: Option<FxHashMap<Declaration, Id>>,
}

impl<'k> Constants<'k> {
    pub fn new(known: &'k Definitions<'k>) -> Self {
        Self { known, declared: None }
    }

    /// The zero of `ty`, if it is plain data.
    pub fn zero(&mut self, tree: &mut Tree, ty: Id) -> Option<Id> {
        is_data(self.known, ty, 0).then(|| self.with_bits(tree, ty, &[0]))
    }

    /// The scalar or vector whose components have `bits`. If all are 0, `ty` may be any data.
    pub fn with_bits(&mut self, tree: &mut Tree, ty: Id, bits: &[u64]) -> Id {
        let (op, operands) = match (self.known.ty(ty), bits) {
            (Some(&Type::Scalar(scalar)), &[bits]) => {
                let (op, words) = scalar.constant(bits);
                (op, words.into_iter().map(Operand::Word).collect())
            }
            (Some(&Type::Vector { component, .. }), [_, _, ..])
                if bits.iter().any(|&it| it != 0) =>
            {
                let parts = bits.iter().map(|&it| self.with_bits(tree, component, &[it]).into());
                (Op::ConstantComposite, parts.collect())
            }
            _ => (Op::ConstantNull, Vec::new()),
        };
        let declared = self.declared.get_or_insert_with(|| {
            let all = tree.head.instructions.iter().rev();
            all.filter_map(|it| Some(((it.op, it.ty?, it.operands.to_vec()), it.id?))).collect()
        });
        let entry = declared.entry((op, ty, operands));
        *entry.or_insert_with_key(|(_, _, operands)| {
            tree.head.declare_apart(op, Some(ty), operands.iter().copied())
        })
    }
}

/// A module that is not valid may have a type that holds itself.
const DEEPEST_TYPE: usize = 16;

fn is_data(known: &Definitions, ty: Id, depth: usize) -> bool {
    let is_part = |part| depth < DEEPEST_TYPE && is_data(known, part, depth + 1);
    match known.ty(ty) {
        Some(Type::Scalar(_) | Type::Vector { .. } | Type::Matrix { .. }) => true,
        Some(&Type::Array { element, .. }) => is_part(element),
        Some(Type::Struct { members }) => members.iter().copied().all(is_part),
        _ => false,
    }
}

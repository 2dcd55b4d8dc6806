//! The table of quirks, by tool. The tests run each witness on its target.

mod naga;
mod others;
mod tint;

use isoshade_spirv::{Module, Op};

use super::Quirk;

/// Every quirk.
pub fn all() -> impl Iterator<Item = &'static Quirk> {
    [naga::QUIRKS, tint::QUIRKS, others::QUIRKS].into_iter().flatten()
}

fn has_short_integers(module: &Module) -> bool {
    module.all(Op::TypeInt).any(|it| matches!(it.word_at(0), Some(8 | 16)))
}

//! The table of quirks, by tool. The tests run each witness on its target.

mod devices;
mod naga;
mod others;
mod tint;

use super::Quirk;

/// Every quirk.
pub fn all() -> impl Iterator<Item = &'static Quirk> {
    [naga::QUIRKS, tint::QUIRKS, others::QUIRKS, devices::QUIRKS].into_iter().flatten()
}

//! Many values live at once, to press on register allocation.

pub mod live_chain;
pub mod scatter_bits;

//! Compound assignments, the order of effects, and pointers.

pub mod effect_in_place;
pub mod expand_compound;
pub mod make_compound;
pub mod name_pointer;
pub mod ordered_effects;
pub mod through_address;

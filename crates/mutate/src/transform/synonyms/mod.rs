//! Other names for the same value.

pub mod copy_value;
pub mod duplicate_constant;
pub mod equation;
pub mod guarded_select;
pub mod juggle;
pub mod neutral_operand;
pub mod reassemble;
pub mod shuffle_twice;
pub mod through_composite;
pub mod through_phi;
pub mod through_subgroup;
pub mod use_synonym;

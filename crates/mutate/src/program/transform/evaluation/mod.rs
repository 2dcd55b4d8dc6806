//! When a value is computed: as a constant, abstract or concrete, as an override, or at run time.

pub mod abstract_arithmetic;
pub mod abstract_literal;
pub mod assert_constant;
pub mod concrete_literal;
pub mod constant_to_override;
pub mod constant_to_run_time;
pub mod fold_constant;
pub mod infer_constructor;
pub mod name_constant;

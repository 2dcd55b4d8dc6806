//! Errors, for which a compiler must refuse the program. Each ends its recipe.

pub mod plant_alias;
pub mod plant_divergence;
pub mod plant_overflow;
pub mod plant_type_error;

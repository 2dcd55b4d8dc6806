//! Values that pass through vectors, matrices, arrays and structures.

pub mod as_vector;
pub mod assign_by_parts;
pub mod by_components;
pub mod pack_variable;
pub mod swizzle_to_index;
pub mod swizzle_twice;
pub mod through_array;
pub mod through_matrix;
pub mod through_struct;
pub mod through_vector;

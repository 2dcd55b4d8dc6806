//! How and where things are declared.

pub mod alias_type;
pub mod change_keyword;
pub mod move_declaration;
pub mod name_value;
pub mod restate_layout;
pub mod shadow_value;
pub mod split_initialiser;
pub mod variable_to_private;
pub mod write_type;
pub mod write_zero;

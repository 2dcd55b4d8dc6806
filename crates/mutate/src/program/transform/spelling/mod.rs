//! Names, comments and the forms of tokens.

pub mod add_comment;
pub mod add_parentheses;
pub mod filter_diagnostic;
pub mod foreign_name;
pub mod helper_name;
pub mod predeclared_name;
pub mod respell_number;
pub mod template_lookalike;
pub mod type_shorthand;
pub mod unicode_name;

//! Code that is moved into functions.

pub mod add_parameter;
pub mod assign_in_function;
pub mod outline_expression;
pub mod outline_statements;
pub mod through_function;

//! How a recipe names instructions and values.

use serde::{Deserialize, Serialize};

pub use isoshade_source::syntax::Handle;
use isoshade_spirv::edit::Literal;

/// A value that a transformation reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// What an instruction yields.
    Result(Handle),
    /// A constant, which the transformation declares if it is missing.
    Constant(Literal),
}

/// One operand of an instruction, counted from 0 after the result type and id.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Use(pub Handle, pub u16);

//! Programs: WGSL's reader, type checker and printer, and the lowering that says what a program means.
//!
//! Text is [parsed](syntax::parse) to a [`Tree`](syntax::Tree), which is what is transformed, cut and
//! printed. [`check`] makes a typed [`Program`] of a tree, [`lower`] a module of each entry point, and
//! [`print`] its GLSL or HLSL.
//! Nothing here comes from naga or Tint. `docs/wgsl.md` has the rules and the limits.

mod check;
mod error;
mod feature;
mod lower;
pub mod operation;
pub mod print;
mod program;
pub mod syntax;
#[cfg(test)]
mod tests;
pub mod types;
mod value;

pub use check::{Options, check, is_predeclared};
pub use error::{Error, ErrorKind, Result};
pub use feature::Feature;
pub use lower::{Lowered, leave_workgroup_memory_unset, lower};
pub use program::{EntryPoint, Fact, Override, Phase, Program, Stage, Term};
pub use value::{Value, hexadecimal};

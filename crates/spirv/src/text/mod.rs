//! Assembly text, in the syntax of `spirv-as` and `spirv-dis`; and glslang's listings.

mod assemble;
mod disassemble;
mod lexer;
mod listing;
mod number;
#[cfg(test)]
mod tests;

pub use assemble::assemble;
pub use disassemble::disassemble;
pub use listing::{is_listing, read_listing};

/// What is wrong with a text, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {cause}")]
pub struct TextError {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// What is wrong there.
    pub cause: String,
}

impl TextError {
    /// An error at the byte `offset` of `text`.
    pub fn at(text: &str, offset: usize, cause: impl Into<String>) -> Self {
        let before = &text[..offset];
        let line = before.rsplit('\n').next().unwrap_or_default();
        Self {
            line: before.matches('\n').count() + 1,
            column: line.chars().count() + 1,
            cause: cause.into(),
        }
    }
}

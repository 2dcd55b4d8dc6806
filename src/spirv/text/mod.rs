//! Assembly text, in the syntax of `spirv-as` and `spirv-dis`.

mod assemble;
mod disassemble;
mod lexer;
mod number;
#[cfg(test)]
mod tests;

pub use assemble::assemble;
pub use disassemble::disassemble;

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

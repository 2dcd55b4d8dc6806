//! Why a file gives no scene.

use std::fmt;
use std::path::Path;

use isoshade_spirv::BinaryError;
use isoshade_spirv::text::TextError;

/// A place in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// None in particular.
    Whole,
    /// A line, and perhaps a column.
    Line(usize, Option<usize>),
    /// An offset.
    Byte(usize),
}

/// Why some contents give no scene.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// They are wrong.
    Invalid { place: Place, cause: String },
    /// They need this, which a scene cannot hold.
    Unsupported(String),
    /// Reading them takes a tool that is missing or broken.
    Environment(String),
}

impl Problem {
    /// Contents that are wrong as a whole.
    pub fn invalid(cause: impl Into<String>) -> Self {
        Self::Invalid { place: Place::Whole, cause: cause.into() }
    }

    /// This problem, as that of `file`.
    pub fn of(self, file: &Path) -> LoadError {
        LoadError { file: file.display().to_string(), problem: self }
    }

    /// This problem of an embedded text, placed in the file that has `count` lines before it.
    pub fn after_lines(self, count: usize) -> Self {
        match self {
            Self::Invalid { place: Place::Line(line, column), cause } => {
                Self::Invalid { place: Place::Line(line + count, column), cause }
            }
            Self::Invalid { cause, .. } => Self::Invalid { place: Place::Line(count, None), cause },
            other => other,
        }
    }
}

impl From<TextError> for Problem {
    fn from(TextError { line, column, cause }: TextError) -> Self {
        Self::Invalid { place: Place::Line(line, Some(column)), cause }
    }
}

impl From<BinaryError> for Problem {
    fn from(BinaryError { byte, cause }: BinaryError) -> Self {
        Self::Invalid { place: Place::Byte(byte), cause }
    }
}

/// A problem, and the file that has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError {
    /// The file, as the user named it.
    pub file: String,
    /// What is wrong.
    pub problem: Problem,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = &self.file;
        match &self.problem {
            // The form that editors jump to.
            Problem::Invalid { place: Place::Line(line, column), cause } => {
                let column = column.map(|column| format!(":{column}")).unwrap_or_default();
                write!(f, "{file}:{line}{column}: {cause}")
            }
            problem => write!(f, "{file}: {problem}"),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid { place: Place::Line(line, _), cause } => {
                write!(f, "line {line}: {cause}")
            }
            Self::Invalid { place: Place::Byte(byte), cause } => write!(f, "byte {byte}: {cause}"),
            Self::Invalid { place: Place::Whole, cause } | Self::Environment(cause) => {
                f.write_str(cause)
            }
            Self::Unsupported(what) => write!(f, "unsupported: {what}"),
        }
    }
}

impl std::error::Error for LoadError {}

//! Why a file gives no scene.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use isoshade_spirv::BinaryError;
use isoshade_spirv::text::TextError;

/// A place in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// None in particular.
    Whole,
    /// A line, and perhaps a column.
    Line(usize, Option<usize>),
    /// An offset.
    Byte(usize),
}

/// Why some contents give no scene.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Problem {
    /// They are wrong.
    Invalid { place: Place, cause: String },
    /// They need this, which a scene cannot hold.
    Unsupported(String),
    /// Reading them takes a tool that is missing or broken.
    Environment(String),
    /// Their front end is at fault, and not they.
    FrontEnd(Box<FrontEndFailure>),
    /// All work had to stop before they were read.
    Stopped,
}

/// A finding against a front end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrontEndFailure {
    /// `glslang`, `slang`, `dxc`, or the file name of a configured program.
    pub name: String,
    /// The version, if the front end is one that isoshade knows.
    pub version: Option<String>,
    /// How the front end failed.
    pub kind: FrontEndFault,
    /// The cause, in one line.
    pub message: String,
    /// What the front end printed; or the validator, of an invalid output.
    pub log: String,
    /// The command that repeats the failure without isoshade, in a folder that has `input`.
    pub command: Option<String>,
    /// The name, `input.EXT`, and the text of what the front end read.
    pub input: (String, String),
}

/// How a front end fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FrontEndFault {
    /// It died, reported an error in itself, or took too much memory.
    Crash,
    /// It took too much time.
    Hang,
    /// It succeeded, but gave no valid module.
    InvalidOutput,
}

impl fmt::Display for FrontEndFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            FrontEndFault::Crash => "crash",
            FrontEndFault::Hang => "hang",
            FrontEndFault::InvalidOutput => "invalid-output",
        };
        write!(f, "{kind} in {}: {}", self.name, self.message)
    }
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
            Self::FrontEnd(failure) => failure.fmt(f),
            Self::Stopped => f.write_str("isoshade was stopped before it had read it"),
        }
    }
}

impl std::error::Error for LoadError {}

//! Why a text is not a program.

use std::fmt;

use crate::syntax::Handle;

/// The result of reading, checking or lowering.
pub type Result<T> = std::result::Result<T, Box<Error>>;

/// What is wrong with a program, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The sort of rule that is broken.
    pub kind: ErrorKind,
    /// The node at fault. In a tree that was read from text, it holds the offset.
    pub at: Handle,
    /// In one line.
    pub message: String,
}

/// The sorts of rule that a program can break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// One of the grammar, of names or of types.
    Invalid,
    /// A constant expression has no value.
    Constant,
    /// An expression of overrides has none.
    Override,
    /// A collective operation may be reached by only some invocations.
    Uniformity,
    /// The program may be valid, but uses an extension that is not read.
    Unsupported,
    /// The program may be valid, but is over a limit of the reader.
    Limit,
}

impl ErrorKind {
    /// An error of this kind.
    pub fn at(self, at: Handle, message: impl Into<String>) -> Box<Error> {
        Box::new(Error { kind: self, at, message: message.into() })
    }
}

impl Error {
    /// The offset in the text that was read.
    pub fn offset(&self) -> usize {
        match self.at {
            Handle::Original(offset) => offset as usize,
            Handle::Made { .. } => 0,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Returns an [`ErrorKind::Invalid`] at a node, with a message as `format!` takes it.
macro_rules! refuse {
    ($at:expr, $($message:tt)*) => {
        return Err($crate::ErrorKind::Invalid.at($at, format!($($message)*)))
    };
}

/// [`refuse!`]s unless a condition holds.
macro_rules! ensure {
    ($holds:expr, $at:expr, $($message:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            $crate::error::refuse!($at, $($message)*);
        }
    };
}

pub(crate) use {ensure, refuse};

/// The error for a program that has more of `what` than `limit`.
pub(crate) fn over_limit(at: Handle, what: &str, limit: impl fmt::Display) -> Box<Error> {
    ErrorKind::Limit.at(at, format!("{what} is over the limit of {limit}"))
}

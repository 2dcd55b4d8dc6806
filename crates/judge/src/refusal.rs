//! Why the judge gives no judgement.

use std::fmt;

use serde::{Deserialize, Serialize};

use isoshade_scene::ShaderId;
use isoshade_spirv::{Id, Op};

/// Why the judge gives no judgement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Refusal {
    /// The scene has undefined behaviour.
    #[error("{0}")]
    Undefined(Box<Undefined>),
    /// The scene needs what is named, or is not valid in the way named.
    #[error("the judge does not support {0}")]
    Unsupported(String),
    /// A resource does not fit the use that a shader may make of it, so no driver is bound to
    /// anything.
    #[error("the judge does not support {0}")]
    Misfit(String),
    /// The scene runs for too long. It may or may not end.
    #[error("the judge ran out of fuel")]
    OutOfFuel,
    /// The judge needs more time or memory than the limit that is named. This says nothing of
    /// whether the scene ends.
    #[error("the judge needs more than the limit of {0}")]
    OverLimit(String),
    /// All of the process's work is to stop.
    #[error("the judge was stopped")]
    Stopped,
}

impl Refusal {
    pub(super) fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(what.into())
    }
}

/// Where and how a scene has undefined behaviour.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Undefined {
    /// The shader.
    pub shader: ShaderId,
    /// The index of the instruction in the shader's module.
    pub instruction: usize,
    /// The instruction's opcode.
    pub op: Op,
    /// The instruction's result, if it has one.
    pub result: Option<Id>,
    /// The block that it is in.
    pub block: Option<Id>,
    /// The first invocation found at fault.
    pub invocation: Invocation,
    /// What it did.
    pub cause: Cause,
}

impl fmt::Display for Undefined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at ", self.cause)?;
        if let Some(result) = self.result {
            write!(f, "{result} = ")?;
        }
        write!(f, "Op{:?}", self.op)?;
        if let Some(block) = self.block {
            write!(f, " in block {block}")?;
        }
        write!(f, ", in {}", self.invocation)
    }
}

/// One run of a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Invocation {
    /// By `VertexIndex`.
    Vertex(u32),
    /// By pixel.
    Fragment([u32; 2]),
    /// By `GlobalInvocationId`.
    Compute([u32; 3]),
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vertex(index) => write!(f, "vertex {index}"),
            Self::Fragment([x, y]) => write!(f, "the fragment at ({x}, {y})"),
            Self::Compute([x, y, z]) => write!(f, "invocation ({x}, {y}, {z})"),
        }
    }
}

/// A kind of undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Cause {
    /// An index into an array, a vector, a matrix or an image.
    #[error("index {index} is out of bounds for length {length}")]
    OutOfBounds { index: i64, length: u32 },
    /// The buffer is smaller than the shader takes it to be.
    #[error("an access beyond the end of a buffer")]
    BeyondBuffer,
    #[error("an undefined value is used as an index")]
    UndefinedIndex,
    #[error("a branch on an undefined value")]
    UndefinedBranch,
    #[error("unreachable code is reached")]
    Unreachable,
    #[error("integer division by zero")]
    DivisionByZero,
    #[error("integer division by an undefined value")]
    DivisionByUndefined,
    #[error("the least integer is divided by -1")]
    DivisionOverflow,
    /// Under `NoSignedWrap` or `NoUnsignedWrap`.
    #[error("an integer wraps that is decorated not to")]
    Overflow,
    /// It is null, or no buffer has it, or it is not aligned as the access says.
    #[error("an access through a pointer that points to nothing")]
    StrayPointer,
    #[error("a data race")]
    DataRace,
    #[error("a barrier in non-uniform control flow")]
    DivergentBarrier,
    #[error("a derivative in non-uniform control flow")]
    DivergentDerivative,
}

//! How a recipe names instructions and values.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use isoshade_spirv::edit::Literal;

/// The name of an instruction. It does not change when other transformations are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Handle {
    /// `@7`: the reference's instruction 7, counted from 0.
    Original(u32),
    /// `@7.2`: instruction 2 of those that the transformation with serial number 7 made.
    Made { serial: u32, key: u32 },
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Original(place) => write!(f, "@{place}"),
            Self::Made { serial, key } => write!(f, "@{serial}.{key}"),
        }
    }
}

impl FromStr for Handle {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |numbers: &str| match numbers.split_once('.') {
            None => numbers.parse().ok().map(Self::Original),
            Some((serial, key)) => {
                Some(Self::Made { serial: serial.parse().ok()?, key: key.parse().ok()? })
            }
        };
        let handle = text.strip_prefix('@').and_then(parse);
        handle.ok_or_else(|| format!("`{text}` is not a handle such as `@7` or `@7.2`"))
    }
}

impl TryFrom<String> for Handle {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Handle> for String {
    fn from(handle: Handle) -> Self {
        handle.to_string()
    }
}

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

//! How a recipe names a part of a shader.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The name of a node of a program, or of an instruction of a module. It does not change when other
/// transformations are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Handle {
    /// `@7`: the reference's node whose own token is at byte 7, or its instruction 7, counted from 0.
    Original(u32),
    /// `@7.2`: part 2 of those that the transformation with serial number 7 made.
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

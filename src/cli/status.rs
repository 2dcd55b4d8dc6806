//! Exit statuses, and the errors that lead to them.

use crate::config::ConfigError;
use crate::oracle::NoVerdict;
use crate::store::OpenError;
use isoshade_scene::load::{LoadError, Problem};
use isoshade_tools::Unavailable;

pub const HELP: &str = "Exit status: 0 nothing failed; 1 a failing verdict or finding; \
    2 wrong usage or unreadable input; 3 the environment is at fault.";

/// How a command ended. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fine = 0,
    Failed = 1,
    BadInput = 2,
    Environment = 3,
    /// What `git bisect run` takes for a commit that cannot be tested.
    Skip = 125,
}

impl Status {
    pub fn failed_if(has_failed: bool) -> Self {
        if has_failed { Self::Failed } else { Self::Fine }
    }
}

/// Why a command could not do its work.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    #[error(transparent)]
    NoVerdict(#[from] NoVerdict),
}

impl From<OpenError> for Error {
    fn from(error: OpenError) -> Self {
        match error {
            OpenError::Refused(why) => Self::Usage(why),
            OpenError::Unavailable(why) => Self::Unavailable(why),
        }
    }
}

impl Error {
    /// Prints it, and gives the status that it leads to.
    pub fn report(self) -> Status {
        isoshade_tools::note(&format!("error: {self}"));
        match self {
            Self::Load(error) => match error.problem {
                Problem::Invalid { .. } | Problem::Unsupported(_) => Status::BadInput,
                Problem::FrontEnd(_) => Status::Failed,
                Problem::Environment(_) | Problem::Stopped => Status::Environment,
            },
            Self::Usage(_) | Self::Config(_) => Status::BadInput,
            Self::Unavailable(_) | Self::NoVerdict(_) => Status::Environment,
        }
    }
}

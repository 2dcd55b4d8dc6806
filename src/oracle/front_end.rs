//! The verdict on a front end that has failed.

use super::verdict::{Assessment, Blame, Verdict};
use isoshade_scene::load::{FrontEndFailure, FrontEndFault};

impl From<&FrontEndFailure> for Assessment {
    fn from(failure: &FrontEndFailure) -> Self {
        let verdict = match failure.kind {
            FrontEndFault::Crash => Verdict::Crash,
            FrontEndFault::Hang => Verdict::Hang,
            FrontEndFault::InvalidOutput => Verdict::InvalidOutput,
        };
        Self {
            // A front end is no part of the target.
            blame: Some(Blame { name: failure.name.clone(), ..Blame::default() }),
            log: failure.log.clone(),
            input_text: Some(failure.input.clone()),
            ..Self::new(verdict, &failure.message)
        }
    }
}

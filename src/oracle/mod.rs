//! From what happened to a verdict and its blame. Nothing here runs a program or writes a file.
//!
//! [`Oracle::after_steps`] holds each step's product against the module before it, and
//! [`Oracle::after_run`] holds the executor's outputs against both the module that it received and
//! the module that went in.

mod blame;
mod change;
mod expectations;
mod front_end;
mod outputs;
mod products;
mod quirks;
mod tolerance;
mod verdict;

use isoshade_judge::{Case, Rules};
use isoshade_scene::Outputs;
use isoshade_targets::Setup;

pub use self::change::Change;
pub use self::products::{Interim, ONCE_READ_BACK};
pub use self::quirks::{excuses, is_harmless};
pub use self::tolerance::{TOLERANCE, slack};
pub use self::verdict::{Assessment, Blame, Difference, NoVerdict, Verdict};

/// Gives the verdict on one case on one target.
#[derive(Clone, Copy)]
pub struct Oracle<'o> {
    /// The target.
    pub setup: &'o Setup,
    /// The case that went in.
    pub case: &'o Case,
    /// The outputs of the case's reference on this target, for want of a judgement.
    pub expected: Option<&'o Outputs>,
    /// The rules of the loosest language on the route.
    pub rules: Rules,
    /// Whether a product that does not end is given up on early, so that the verdict needs confirming.
    pub is_hasty: bool,
}

//! Comparisons, verdicts and failure signatures: from what happened to whose fault it is.

mod canary;
mod change;
#[cfg(test)]
mod corpus_tests;
mod deferred;
mod examine;
mod expectations;
mod front_end;
mod glslang;
mod pair;
mod scrutiny;
mod signature;
mod tolerance;
mod verdict;

pub use change::Change;
pub use deferred::Deferred;
pub use examine::{Examiner, Validation};
pub use isoshade_judge::{Case, INPUT_SETS};
pub use scrutiny::Layer;
pub use signature::{Reading, Rules, Signature};
pub use tolerance::{TOLERANCE, slack};
pub use verdict::{Assessment, Blame, Difference, Halt, Verdict};

//! The whole message of a library's error.

use std::error::Error;

/// An error and each of its sources, on one line.
pub fn causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

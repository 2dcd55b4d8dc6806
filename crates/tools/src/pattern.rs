//! The regular expressions of the source.

use regex::Regex;

/// A regular expression that is part of the source.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is fixed")
}

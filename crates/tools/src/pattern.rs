//! The regular expressions of the source.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use regex::Regex;

/// A regular expression that is part of the source. It is compiled once.
pub fn pattern(source: &str) -> Regex {
    static COMPILED: Mutex<BTreeMap<String, Regex>> = Mutex::new(BTreeMap::new());
    let mut all = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    let compile = || Regex::new(source).expect("the pattern is fixed");
    all.entry(source.to_owned()).or_insert_with(compile).clone()
}

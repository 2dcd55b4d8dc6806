//! What is wrong with a configuration, in words.

use std::path::{Path, PathBuf};

/// A configuration that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", file.display())]
pub struct ConfigError {
    file: PathBuf,
    cause: String,
}

impl ConfigError {
    /// A mistake in `file`.
    pub fn new(file: &Path, cause: String) -> Self {
        Self { file: file.to_owned(), cause }
    }

    /// The mistake that the TOML reader found in `text`.
    pub(super) fn in_toml(file: &Path, text: &str, error: &toml::de::Error) -> Self {
        let before = error.span().and_then(|span| text.get(..span.start));
        let line = before.map(|it| format!("line {}: ", it.matches('\n').count() + 1));
        let cause = with_nearest(error.message()).unwrap_or_else(|| error.message().to_owned());
        Self::new(file, line.unwrap_or_default() + &cause)
    }
}

/// Turns serde's list of all that it expected into the one that was most likely meant.
fn with_nearest(message: &str) -> Option<String> {
    let (noun, rest) = [("key", "unknown field `"), ("choice", "unknown variant `")]
        .into_iter()
        .find_map(|(noun, start)| Some((noun, message.strip_prefix(start)?)))?;
    let (wrong, expected) = rest.rsplit_once("`, expected ")?;
    let right = expected.split('`').skip(1).step_by(2);
    let likeness = |right: &str| strsim::jaro_winkler(wrong, right);
    let nearest = right.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
    Some(format!("there is no {noun} `{wrong}`; the nearest is `{nearest}`"))
}

//! The user's own rules for signatures: the section `signatures` of `isoshade.toml`.

use std::borrow::Cow;
use std::sync::OnceLock;

use regex::Regex;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::{Signature, failure_named, noise};
use crate::oracle::Verdict;

/// Rules that come before the built-in ones.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    rules: Vec<Rule>,
    noise: Vec<Noise>,
}

/// A kind of line that says why a compiler failed.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    #[serde(deserialize_with = "regex")]
    pattern: Regex,
    /// With `$1` or `$name` for a group. Without it, the cause is what matched, less its noise.
    cause: Option<String>,
    /// This and the blame count only where a log is all that is known.
    #[serde(default = "crash", deserialize_with = "verdict")]
    verdict: Verdict,
    #[serde(default)]
    blame: String,
}

/// Something that varies between two messages about one bug.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Noise {
    #[serde(deserialize_with = "regex")]
    pattern: Regex,
    #[serde(default)]
    with: String,
}

static INSTALLED: OnceLock<&'static Rules> = OnceLock::new();

impl Rules {
    /// Makes these the rules of every signature in this process. Signatures are compared with one
    /// another everywhere, so no two may be made under different rules.
    pub fn install(&'static self) {
        INSTALLED.get_or_init(|| self);
    }

    pub(super) fn installed() -> &'static Self {
        static NONE: Rules = Rules { rules: Vec::new(), noise: Vec::new() };
        INSTALLED.get().unwrap_or(&&NONE)
    }

    /// The signature that the first fitting rule gives a line, with that rule's index.
    pub(super) fn first_for(&self, line: &str, before: usize) -> Option<(usize, Signature)> {
        self.rules.iter().take(before).enumerate().find_map(|(index, rule)| {
            let (found, mut cause) = (rule.pattern.captures(line)?, String::new());
            match &rule.cause {
                Some(template) => found.expand(template, &mut cause),
                None => cause = noise::of_message(&self.without_noise(&found[0])),
            }
            Some((index, Signature::new(rule.verdict, &rule.blame, &cause)))
        })
    }

    pub(super) fn without_noise<'t>(&self, message: &'t str) -> Cow<'t, str> {
        self.noise.iter().fold(message.into(), |text: Cow<str>, noise| {
            noise.pattern.replace_all(&text, &noise.with).into_owned().into()
        })
    }
}

fn crash() -> Verdict {
    Verdict::Crash
}

fn verdict<'d, D: Deserializer<'d>>(from: D) -> Result<Verdict, D::Error> {
    failure_named(&String::deserialize(from)?).map_err(D::Error::custom)
}

fn regex<'d, D: Deserializer<'d>>(from: D) -> Result<Regex, D::Error> {
    let regex = Regex::new(&String::deserialize(from)?).map_err(D::Error::custom)?;
    if regex.is_match("") {
        return Err(D::Error::custom("this pattern matches the empty text, and so every line"));
    }
    Ok(regex)
}

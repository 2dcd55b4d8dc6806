//! What two failures with one cause have in common, whether isoshade saw them or a log tells of them.

use std::str::FromStr;
use std::{fmt, io};

use isoshade_targets::quirks;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::reader::Reader;
use super::{Reading, Rules, noise, stack};
use crate::oracle::{Assessment, Verdict};

/// What comes before the line of a panic that says nothing.
const PLACE: &str = " (line ";

/// The verdict, the part at fault, and as much of the cause as is known.
///
/// Its text is `VERDICT[ in BLAME][: CAUSE]`, on one line, and holds all of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Signature {
    verdict: Verdict,
    /// Empty where nobody has said whose log it is.
    blame: String,
    pub(super) cause: String,
}

impl Signature {
    pub(super) fn new(verdict: Verdict, blame: &str, cause: &str) -> Self {
        // In the text, the first `: ` ends the blame.
        let blame = one_line(blame).replace(": ", ":").trim_end_matches([':', ' ']).to_owned();
        Self { verdict, blame, cause: one_line(cause) }
    }

    /// The signature of a failure, under the [installed](Rules::install) rules. That of a mismatch
    /// or a hang has no cause yet.
    pub fn of(failure: &Assessment) -> Self {
        let cause = match failure.verdict {
            Verdict::Mismatch | Verdict::Hang | Verdict::Flaky => String::new(),
            Verdict::AcceptedInvalid => noise::of_message(&failure.detail),
            _ => Reader::new(Rules::installed()).cause_of(failure),
        };
        Self::new(failure.verdict, failure.blamed(), &cause)
    }

    /// The same, but a panic that says nothing gets its line back, which holds for one build only.
    pub fn placed(failure: &Assessment) -> Self {
        let signature = Self::of(failure);
        let place =
            failure.detail.strip_prefix("panicked at ").and_then(|it| it.split(": ").next());
        match place.and_then(|it| it.rsplit_once(':')).filter(|_| signature.is_weak()) {
            Some((_, line)) => signature.caused_by(format!("{}{PLACE}{line})", signature.cause)),
            None => signature,
        }
    }

    /// What an `unsupported` verdict names, without what varies from one shader to the next.
    pub fn reason(unsupported: &Assessment) -> String {
        let is_quirk = quirks::all().any(|it| it.reason == unsupported.detail);
        if is_quirk { unsupported.detail.clone() } else { noise::of_message(&unsupported.detail) }
    }

    /// Reads a log of any length, in constant memory.
    pub fn of_log(log: impl io::Read) -> io::Result<Reading> {
        Reader::new(Rules::installed()).read(log)
    }

    /// The kind of failure.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The part at fault, if that is known.
    pub fn blame(&self) -> Option<&str> {
        Some(&*self.blame).filter(|it| !it.is_empty())
    }

    /// As much of the cause as is known.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// The signature of this failure where it comes and goes.
    pub fn flaky(&self) -> Self {
        match self.verdict {
            Verdict::Flaky => self.clone(),
            _ => Self::new(Verdict::Flaky, &self.blame, &self.blaming("").to_string()),
        }
    }

    /// This signature with what reduction has shown of the cause.
    pub fn caused_by(&self, cause: String) -> Self {
        Self::new(self.verdict, &self.blame, &cause)
    }

    /// This signature, held against `part`.
    pub fn blaming(&self, part: &str) -> Self {
        Self::new(self.verdict, part, &self.cause)
    }

    /// The innermost of its stack frames, if it has any.
    pub fn top_frame(&self) -> Option<&str> {
        self.cause.split_once(stack::OPENING)?.1.trim_end_matches(']').split(" < ").next()
    }

    /// This signature without its stack frame.
    pub fn without_frame(&self) -> Self {
        self.caused_by(self.cause.split(stack::OPENING).next().unwrap_or_default().to_owned())
    }

    /// Whether it says so little that unrelated bugs may well share it.
    pub fn is_weak(&self) -> bool {
        match self.cause.parse::<Self>() {
            Ok(steady) if self.verdict == Verdict::Flaky => steady.is_weak(),
            _ if [stack::OPENING, PLACE].iter().any(|it| self.cause.contains(it)) => false,
            _ => noise::says_nothing(&self.cause),
        }
    }

    /// Whether both stand for one bug. A log does not tell whose it is, nor whether a refusal is
    /// of its input or its output; so where either has no blame, the cause decides alone.
    pub fn is_same_bug(&self, other: &Self) -> bool {
        let is_open = self.blame.is_empty() || other.blame.is_empty();
        // An entry of the known bugs may name the callers of the innermost frame too.
        let [own, others] = [self, other].map(|it| {
            it.cause.split(" < ").next().map(|start| {
                if it.top_frame().is_some() { start.trim_end_matches(']') } else { &it.cause }
            })
        });
        (is_open || (self.verdict, &self.blame) == (other.verdict, &other.blame))
            && own == others
            && !self.is_weak()
    }

    /// The name of its report's folder: the same in every run, and valid on every system.
    pub fn id(&self) -> String {
        let words =
            self.blame.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let blame: String =
            words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(40).collect();
        let hash = Sha256::digest(self.to_string());
        let hash: String = hash[..5].iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{}-{blame}-{hash}", self.verdict).replace("--", "-")
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.verdict)?;
        self.blame().map_or(Ok(()), |blame| write!(f, " in {blame}"))?;
        if self.cause.is_empty() { Ok(()) } else { write!(f, ": {}", self.cause) }
    }
}

impl FromStr for Signature {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (head, cause) = text.split_once(": ").unwrap_or((text, ""));
        let (verdict, blame) = head.split_once(" in ").unwrap_or((head, ""));
        let verdict = failure_named(verdict.trim())
            .map_err(|why| format!("a signature starts with its verdict, and {why}"))?;
        Ok(Self::new(verdict, blame, cause))
    }
}

impl TryFrom<String> for Signature {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Signature> for String {
    fn from(signature: Signature) -> Self {
        signature.to_string()
    }
}

pub(super) fn failure_named(name: &str) -> Result<Verdict, String> {
    use Verdict::*;
    let all = [Mismatch, Crash, Hang, InvalidOutput, Rejected, AcceptedInvalid, DeviceLost, Flaky];
    let names = all.map(|it| it.to_string());
    let at = names.iter().position(|it| it == name);
    at.map(|at| all[at]).ok_or_else(|| format!("`{name}` is none of {}", names.join(", ")))
}

pub(super) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

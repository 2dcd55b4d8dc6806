//! What two failures with one cause have in common.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

use super::{Assessment, Verdict};

/// What varies between two messages about one bug, and what stands for it.
static NOISE: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let rules = [
        // naga and spirv-val say where in the module before they say what.
        (r"(?:Function|Entry point|Expression|\w+ variable|Type) [^:]* is invalid: ", ""),
        (r"^instruction \d+: ", ""),
        (r"thread '[^']*' (?:\(\d+\) )?", ""),
        (r"(?:[A-Za-z]:)?[\w.+~-]*(?:[/\\][\w.+~-]+)*[/\\]([\w-]+\.\w+)", "$1"),
        (r"'?\d+\[%[^\]]*\]'?|%\w+", "%ID"),
        (r"\b0x[0-9a-fA-F]+\b|\b[0-9a-f]{8,}\b|-?\b\d+(?:\.\d+)?\b", "N"),
        (r"\b(vec|mat)\d(?:x\d)?", "$1"),
        (r"\s+", " "),
    ];
    rules.map(|(pattern, with)| (Regex::new(pattern).expect("the pattern is fixed"), with)).into()
});

/// The verdict, the part at fault, and as much of the cause as is known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signature {
    verdict: Verdict,
    blame: String,
    cause: String,
}

impl Signature {
    /// The signature of a failure. That of a mismatch or a hang has no cause yet.
    pub fn of(failure: &Assessment) -> Self {
        let blame = failure.blame.as_ref().map(|blame| blame.name.clone()).unwrap_or_default();
        let cause = match failure.verdict {
            Verdict::Mismatch | Verdict::Hang | Verdict::Flaky => String::new(),
            _ => normalise(&failure.detail),
        };
        Self { verdict: failure.verdict, blame, cause }
    }

    /// The kind of failure.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// This signature with what reduction has shown of the cause.
    pub fn caused_by(&self, cause: String) -> Self {
        Self { cause, ..self.clone() }
    }

    /// The name of its report's folder: the same in every run, and valid on every system.
    pub fn id(&self) -> String {
        let words =
            self.blame.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let blame: String =
            words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(40).collect();
        let hash = Sha256::digest(self.to_string());
        let hash: String = hash[..5].iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{}-{blame}-{hash}", self.verdict)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.verdict, self.blame)?;
        if self.cause.is_empty() { Ok(()) } else { write!(f, ": {}", self.cause) }
    }
}

fn normalise(message: &str) -> String {
    let first = message.lines().next().unwrap_or_default().to_owned();
    let clean = NOISE
        .iter()
        .fold(first, |text, (noise, with)| noise.replace_all(&text, *with).into_owned());
    clean.trim().chars().take(200).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::Blame;

    #[test]
    fn what_varies_between_runs_is_taken_out() {
        for (message, expected) in [
            (
                "SIGABRT: cc: /home/a/src/opt/fold.cpp:120: Assertion `id != 0x7f' failed.",
                "SIGABRT: cc: fold.cpp:N: Assertion `id != N' failed.",
            ),
            (
                "naga's validator: Function [3] 'f' is invalid: Expression [71] is invalid: Type mismatch",
                "naga's validator: Type mismatch",
            ),
            (
                "instruction 88: ID '12[%x_1]' has not been defined\n  %9 = OpIAdd %int %12 %12",
                "ID %ID has not been defined",
            ),
            (
                "thread 'main' (4242) panicked at src\\a.rs:1:2: i32 is -7",
                "panicked at a.rs:N:N: i32 is N",
            ),
        ] {
            assert_eq!(normalise(message), expected);
        }
    }

    #[test]
    fn an_id_is_fixed_and_is_a_file_name() {
        let blame = Some(Blame { phase: None, name: "vulkan:../A <b>".to_owned() });
        let signature =
            Signature::of(&Assessment { blame, ..Assessment::new(Verdict::Crash, "SIGSEGV") });
        assert_eq!(signature.to_string(), "crash in vulkan:../A <b>: SIGSEGV");
        assert_eq!(signature.id(), "crash-vulkan-a-b-4bbb00728a");
    }
}

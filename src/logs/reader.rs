//! Reading a log line by line, and keeping only the best evidence of each kind.

use std::io;
use std::sync::LazyLock;

use regex::Regex;

use super::shapes::{self, Clue, Crash, Style};
use super::stack::{Frame, Stack};
use super::{Rules, Signature, lines, noise};
use crate::oracle::{Assessment, Verdict};
use isoshade_tools::pattern;

/// A sentence with no other sign of failure counts only in a log of at most this many lines.
const TERSE: u64 = 5;

/// No more reasons are gathered past this many bytes.
const MAX_REASONS: usize = 2000;

/// What a log tells of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reading {
    /// A failure.
    Failure(Signature),
    /// It is empty, or says that all went well.
    Passed,
    /// Nothing in it is understood.
    Unrecognised,
    /// It is not text.
    Binary,
}

/// The evidence so far. Of each kind the first counts, since the rest follow from it.
#[derive(Debug)]
pub struct Reader<'r> {
    rules: &'r Rules,
    /// What the earliest of the user's rules gave, with its index.
    ruled: Option<(usize, Signature)>,
    crash: Option<Crash>,
    /// Whether lines to come may still belong to the crash's message.
    is_crash_open: bool,
    signal: Option<&'static str>,
    stack: Stack,
    /// An error that says something, free of noise.
    error: Option<(Verdict, String)>,
    /// One that only says that there is an error.
    vague_error: Option<String>,
    /// The lines in which naga's command says why something is invalid.
    reasons: String,
    /// The last sentence before any signal.
    sentence: String,
    has_failed: bool,
    has_passed: bool,
    /// The last line that was not blank, and the number of those.
    previous: String,
    lines: u64,
}

impl<'r> Reader<'r> {
    pub fn new(rules: &'r Rules) -> Self {
        Self {
            rules,
            ruled: None,
            crash: None,
            is_crash_open: false,
            signal: None,
            stack: Stack::default(),
            error: None,
            vague_error: None,
            reasons: String::new(),
            sentence: String::new(),
            has_failed: false,
            has_passed: false,
            previous: String::new(),
            lines: 0,
        }
    }

    pub fn read(mut self, log: impl io::Read) -> io::Result<Reading> {
        if !lines::each(log, |line| self.take(line))? {
            return Ok(Reading::Binary);
        }
        self.end_crash();
        Ok(match self.signature() {
            Some(signature) => Reading::Failure(signature),
            None if self.has_passed || self.lines == 0 => Reading::Passed,
            None => Reading::Unrecognised,
        })
    }

    /// The cause that `failure`'s log would give, helped out by its detail.
    pub fn cause_of(mut self, failure: &Assessment) -> String {
        let Assessment { verdict, detail, log, .. } = failure;
        let summary = detail.lines().next().unwrap_or_default();
        // What a step printed while it succeeded says nothing of its output.
        if *verdict != Verdict::InvalidOutput || noise::says_nothing(&self.clean(summary)) {
            log.split(['\n', '\r']).for_each(|line| self.take(line));
            self.end_crash();
        }
        // The detail of a death is the signal, and perhaps a line of the log.
        let (death, words) = summary.split_once(": ").unwrap_or((summary, ""));
        if matches!(Clue::of(death), Some(Clue::Signal(_))) {
            if self.lines == 0 {
                self.take(words);
            }
            self.take(death);
        } else {
            self.take(summary);
            let is_telling = Clue::of(summary).is_none() && Frame::of(summary).is_none();
            if is_telling || self.sentence.is_empty() && self.vague_error.is_none() {
                summary.clone_into(&mut self.sentence);
            }
        }
        self.end_crash();
        self.has_failed = true;
        self.signature().map(|it| it.cause).unwrap_or_default()
    }

    fn take(&mut self, line: &str) {
        let line = &*lines::bare(line);
        if line.is_empty() {
            return;
        }
        let before = self.ruled.as_ref().map_or(usize::MAX, |(index, _)| *index);
        if let Some(ruled) = self.rules.first_for(line, before) {
            self.ruled = Some(ruled);
        }
        if self.is_crash_open {
            self.continue_crash(line);
        }
        if let Some(frame) = Frame::of(line) {
            self.stack.push(frame);
        } else if self.crash.is_none() {
            self.weigh(line);
        }
        line.clone_into(&mut self.previous);
        self.lines += 1;
    }

    fn weigh(&mut self, line: &str) {
        match Clue::of(line) {
            Some(Clue::Crash(mut crash)) => {
                if crash.style == Style::Above && shapes::is_sentence(&self.previous) {
                    crash.message.clone_from(&self.previous);
                }
                self.is_crash_open =
                    matches!(crash.style, Style::Below | Style::Exception | Style::Tint);
                self.crash = Some(crash);
                self.stack.outdate();
            }
            Some(Clue::Signal(signal)) if self.signal.is_none() => {
                self.signal = Some(signal);
                self.stack.outdate();
            }
            Some(Clue::Error(verdict, message)) if self.error.is_none() => {
                let message = self.clean(&message);
                if verdict == Verdict::Rejected && noise::says_nothing(&message) {
                    self.vague_error.get_or_insert(message);
                    self.has_failed = true;
                } else {
                    self.error = Some((verdict, message));
                }
            }
            Some(Clue::Skipped(words)) => {
                self.has_failed = true;
                self.note_sentence(words);
            }
            Some(Clue::Failed) => self.has_failed = true,
            Some(Clue::Passed) => self.has_passed = true,
            Some(Clue::Signal(_) | Clue::Error(..)) => {}
            None => self.note_sentence(line),
        }
    }

    fn note_sentence(&mut self, line: &str) {
        if let Some(reason) = line.strip_prefix("= ")
            && self.vague_error.as_ref().is_some_and(|it| it.ends_with(" is invalid"))
            && self.reasons.len() < MAX_REASONS
        {
            self.reasons += &format!(": {reason}");
        } else if self.signal.is_none() && shapes::is_sentence(line) {
            line.clone_into(&mut self.sentence);
        }
    }

    fn continue_crash(&mut self, line: &str) {
        static VALIDATION: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^== (IR validation failed .*:)$"));
        let Some(Crash { place, message, style }) = &mut self.crash else { return };
        match style {
            Style::Tint if line.starts_with("****") => {
                // Where a dump has taken the message's place, the message follows it.
                if is_dump(message) && self.previous != "}" {
                    message.clone_from(&self.previous);
                }
                return self.end_crash();
            }
            Style::Tint if message.starts_with("IR validation") && message.ends_with(':') => {
                let Some((_, error)) = line.split_once("error: ") else { return };
                *message += &format!(" {error}");
            }
            Style::Tint => {
                if let Some(found) = VALIDATION.captures(line) {
                    found[1].clone_into(message);
                } else if message.is_empty() && !line.starts_with("====") {
                    line.clone_into(message);
                }
                return;
            }
            Style::Exception => {
                message.extend(line.strip_prefix("what():").map(|what| format!(": {what}")));
            }
            _ if let Some((file, _)) =
                line.strip_prefix("In file ").and_then(|it| it.rsplit_once(':')) =>
            {
                *place = format!("{}:N: ", shapes::source_file(file));
                return;
            }
            _ => line.clone_into(message),
        }
        self.is_crash_open = false;
    }

    /// No more lines belong to the crash's message.
    fn end_crash(&mut self) {
        let is_open = std::mem::take(&mut self.is_crash_open);
        if let Some(crash) = self.crash.as_mut().filter(|it| is_open && is_dump(&it.message)) {
            // The log was cut off before the box.
            let is_message = shapes::is_sentence(&self.previous) && !self.previous.contains('%');
            crash.message = if is_message { self.previous.clone() } else { String::new() };
        }
    }

    fn clean(&self, message: &str) -> String {
        noise::of_message(&self.rules.without_noise(message))
    }

    /// What the best evidence says.
    fn signature(&self) -> Option<Signature> {
        if let Some((_, signature)) = &self.ruled {
            return Some(signature.clone());
        }
        if let Some(cause) = self.cause_of_death() {
            let cause =
                if noise::says_nothing(&cause) { self.stack.added_to(&cause) } else { cause };
            return Some(Signature::new(Verdict::Crash, "", &cause));
        }
        if let Some((verdict, cause)) = &self.error {
            return Some(Signature::new(*verdict, "", cause));
        }
        if !self.reasons.is_empty() {
            let cause = self.clean(&format!("naga's validator{}", self.reasons));
            return Some(Signature::new(Verdict::Rejected, "", &cause));
        }
        let is_refusal = || self.lines <= TERSE && shapes::is_refusal(&self.sentence);
        (self.has_failed || !self.has_passed && is_refusal()).then(|| {
            let sentence = if shapes::is_progress(&self.sentence) { "" } else { &self.sentence };
            let vague = self.vague_error.clone().filter(|_| sentence.is_empty());
            let cause = vague.unwrap_or_else(|| self.clean(sentence));
            Signature::new(Verdict::Rejected, "", &cause)
        })
    }

    fn cause_of_death(&self) -> Option<String> {
        if let Some(Crash { place, message, style }) = &self.crash {
            let is_assertion =
                message.starts_with("TINT_ASSERT") || message.starts_with("assertion failed: ");
            let message = if *style == Style::Source || is_assertion {
                noise::of_source(&self.rules.without_noise(message))
            } else {
                self.clean(message)
            };
            return Some(format!("{place}{message}").trim_end_matches([':', ' ']).to_owned());
        }
        let error = self.error.as_ref().map(|(_, it)| it.clone()).filter(|it| !it.is_empty());
        match self.signal {
            // A program that gives up has mostly just said why.
            Some(signal @ ("SIGABRT" | "SIGILL" | "SIGTRAP")) => {
                let complaint = Some(&*self.sentence).filter(|it| shapes::is_complaint(it));
                let words = error.unwrap_or_else(|| self.clean(complaint.unwrap_or_default()));
                Some(if noise::says_nothing(&words) { signal.to_owned() } else { words })
            }
            Some(signal) => Some(match error.filter(|_| !self.stack.is_trace()) {
                Some(error) => format!("{signal} after {error}"),
                None => signal.to_owned(),
            }),
            None => (error.is_none() && self.stack.is_trace()).then(String::new),
        }
    }
}

/// Whether what stands where Tint's message should is the start of its IR.
fn is_dump(message: &str) -> bool {
    static DUMP: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{(?: +#.*)?$"));
    DUMP.is_match(message)
}

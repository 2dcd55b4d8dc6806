//! The lines by which programs say that they have failed.

use std::sync::LazyLock;

use regex::Regex;

use super::stack;
use crate::oracle::Verdict;
use isoshade_tools::pattern;

/// What one line says.
#[derive(Debug)]
pub enum Clue<'l> {
    /// The program has died, and says why.
    Crash(Crash),
    /// It has died of this.
    Signal(&'static str),
    /// It has refused something, or found it wrong.
    Error(Verdict, String),
    /// It has failed in some way.
    Failed,
    /// Tint's test runner skips the test, with these words.
    Skipped(&'l str),
    /// It has succeeded.
    Passed,
}

/// The last words of a program.
#[derive(Debug)]
pub struct Crash {
    /// Where in its source, ready to stand before the message.
    pub place: String,
    pub message: String,
    pub style: Style,
}

/// How a crash's message is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// It may tell of the shader.
    Message,
    /// It is free of the shader's names.
    Source,
    /// It is the line before.
    Above,
    /// It is the next line.
    Below,
    /// The next line may add to it.
    Exception,
    /// Tint's, which ends at a box of asterisks.
    Tint,
}

/// Every shape has one of these, and most other lines do not.
static TELLTALE: LazyLock<Regex> = LazyLock::new(|| {
    let words = "error|fail|fatal|panic|assert|abort|sanitizer|unreachable|terminat|signal|sig[a-z]{3}\
        |fault|illegal|exception|trap|killed|violation|overflow|exit|timed out|timeout|skip:|pass\
        |succe|ok|lost|corrupt|free|alloc|smashing|memory|different|bad_access";
    pattern(&format!("(?i-u){words}"))
});

/// Each with the form of its message. `file` and `function` say where.
static CRASHES: LazyLock<Vec<(Regex, &str, Style)>> = LazyLock::new(|| {
    use Style::*;
    const ASSERTION: &str = "Assertion `$what' failed.";
    let shapes = [
        (r"(?:(?<file>[^\s:]+):\d+:? )?internal compiler error: ?(?<what>.*)", "$what", Tint),
        (r"panicked at '(?<what>.*)', (?<file>.+?):\d+", "$what", Message),
        (r"panicked at (?<file>.+?):\d+(?::\d+)?:?$", "", Below),
        (r"panicked at (?<file>.+?):\d+(?::\d+)?: (?<what>.*)", "$what", Message),
        // glibc; musl; the BSDs; Windows.
        (
            r"(?<file>[^\s:]+):\d+: (?:(?<function>.+): )?Assertion [`'‘](?<what>.*)['’] failed",
            ASSERTION,
            Source,
        ),
        (
            r"Assertion failed: (?<what>.*) \((?<file>\S+): (?<function>\S+): \d+\)",
            ASSERTION,
            Source,
        ),
        (
            r"Assertion failed: \((?<what>.*)\), function (?<function>\S+), file (?<file>.+), line",
            ASSERTION,
            Source,
        ),
        (r"Assertion failed: (?<what>.*), file (?<file>.+), line", ASSERTION, Source),
        (
            r"(?i)assertion(?: [`'](?<what>.*)' failed| failed: (?<other>.*))",
            "Assertion `$what$other' failed.",
            Source,
        ),
        // SwiftShader, Abseil and Chromium.
        (r"(?<file>[^\s:]+):\d+ ABORT: (?<what>.*)", "$what", Source),
        (
            r"(?:(?<file>[\w.]+)[:(]\d+\)?\] )?(?<what>D?(?:Check|CHECK) failed: .*)",
            "$what",
            Source,
        ),
        (r"UNREACHABLE executed(?: at (?<file>.+):\d+)?", "", Above),
        (
            r"LLVM ERROR: (?<what>.*)|error in backend: (?<other>.*)",
            "LLVM ERROR: $what$other",
            Message,
        ),
        // Mesa.
        (r"(?<what>NIR validation failed.*)", "$what", Source),
        (r"(?:SPIR-V parsing FAILED|ACO ERROR):$", "", Below),
        // Python, Java and Go.
        (r"^(?<what>(?:\w+\.)*[A-Z]\w*(?:Error|Exception): .*)", "$what", Message),
        (r"^Exception in thread \S+ (?<what>.*)|^panic: (?<other>.*)", "$what$other", Message),
        // FXC; UBSan; C++.
        (r"^internal error: (?<what>.*)", "$what", Message),
        (r"(?<file>[^\s:]+):\d+:\d+: runtime error: (?<what>.*)", "$what", Message),
        (
            r"terminate called after throwing an instance of '(?<what>.*)'",
            "uncaught $what",
            Exception,
        ),
        (r"uncaught exception of type (?<what>.*)", "uncaught $what", Message),
        (r"terminate called", "uncaught exception", Source),
        (
            r"Sanitizer: stack-overflow|has overflowed its stack|^stack overflow$|0x[cC]00000[fF][dD]",
            "stack overflow",
            Source,
        ),
        (r"LeakSanitizer: detected", "LeakSanitizer: leak", Source),
        (
            r"(?<tool>\w+Sanitizer): (?:attempting )?(?<what>data race|[a-z][a-z-]+)",
            "$tool: $what",
            Source,
        ),
        (
            r"^(?:double free or corruption|corrupted (?:size|double)|(?:free|malloc|realloc|munmap_chunk)\(\): |\*\*\* stack smashing)",
            "heap corruption",
            Source,
        ),
        (
            r"^memory allocation of \d+ bytes failed|libFuzzer: out-of-memory",
            "out of memory",
            Source,
        ),
    ];
    shapes.map(|(source, form, style)| (pattern(source), form, style)).into()
});

/// A death has one name, whether a shell, a debugger, a sanitizer or Windows tells of it.
static SIGNALS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let signals = [
        ("SIGSEGV", "segmentation fault|access violation|EXC_BAD_ACCESS", "139|0xc0000005"),
        ("SIGABRT", r"(?:^|\d |signal: )abort(?:ed(?: \(core| {2}|$)| trap|$)", "134|0xc0000409"),
        ("SIGILL", "illegal instruction", "132|0xc000001d"),
        ("SIGFPE", "floating[ -]point exception", "136|0xc0000094"),
        ("SIGBUS", "bus error", "135"),
        ("SIGTRAP", "trace/(?:breakpoint|BPT) trap", "133|0x80000003"),
        ("SIGKILL", r"(?:^|\d |signal: )killed(?: {2}|$)", "137"),
    ];
    let each = signals.map(|(name, words, codes)| {
        let (short, status) = (&name["SIG".len()..], "exit(?:ed with)? (?:status|code):?");
        let source = format!(r"(?:\bSIG|Sanitizer: ){short}\b|(?i:{words}|{status} (?:{codes})\b)");
        (pattern(&source), name)
    });
    let windows = pattern(r"^exception [0-9A-F]{8}|exit (?:status|code) 0x[89a-f][0-9a-f]{7}");
    each.into_iter().chain([(windows, "exception")]).collect()
});

/// Each with the form of its message.
static ERRORS: LazyLock<Vec<(Regex, &str, Verdict)>> = LazyLock::new(|| {
    use Verdict::*;
    let shapes = [
        (r"^SKIP: TIMEOUT|\b[Tt]imed out\b|libFuzzer: timeout", "", Hang),
        (r"VK_ERROR_DEVICE_LOST|DXGI_ERROR_DEVICE_(?:HUNG|REMOVED)", "", DeviceLost),
        // Amber.
        (r"Probe failed at|Verifier failed|Buffers have different values", "", Mismatch),
        (r"^error: line:? ?\d+: (?<what>.*)", "$what", InvalidOutput),
        (r"(?:^|[:)] )error (?<code>[A-Z]+\d+): (?<what>.*)", "$code: $what", Rejected),
        (
            r"(?i)(?:^(?:[\w-]+ ){0,3}|[:)\]] *|:\d+ )(?:fatal )?error(?:\[\w+\])?: +(?<what>.*[^,;({])$",
            "$what",
            Rejected,
        ),
        (
            r"^(?:\[(?:ERROR|FATAL)\]:?|(?i:fatal):|Failed to [\w -]+:|\S+ threw an exception:) +(?<what>.*)",
            "$what",
            Rejected,
        ),
    ];
    shapes.map(|(source, form, verdict)| (pattern(source), form, verdict)).into()
});

static FAILED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?i:exit(?:ed\ with)?\ (?:status|code)):?\ (?:0x|-)?[1-9a-f] | \b[1-9]\d*\ (?:fail|errors?\b)
        | ^FAIL | ^Failed\ to | (?i:^(?:\w+\ ){0,2}(?:validation|compilation)\ fail(?:ure|ed)[.:!]?$)",
    )
});

static PASSED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi) ^(?:pass(?:ed)?|ok|success)\b | \b(?:passed|succeeded|successful(?:ly)?)\b
        | \b0\ (?:fail|errors\b) | \bno\ errors\b | exit(?:ed\ with)?\ (?:status|code):?\ 0$",
    )
});

impl<'l> Clue<'l> {
    pub fn of(line: &'l str) -> Option<Self> {
        // Generated code has comments.
        if !TELLTALE.is_match(line) || line.starts_with("//") || line.starts_with(['#', ';']) {
            return None;
        }
        let error = || {
            ERRORS.iter().find_map(|(shape, form, verdict)| {
                let mut message = String::new();
                shape.captures(line)?.expand(form, &mut message);
                Some(Self::Error(*verdict, message))
            })
        };
        let signal = || SIGNALS.iter().find(|it| it.0.is_match(line)).map(|it| Self::Signal(it.1));
        (crash(line).map(Self::Crash))
            .or_else(signal)
            .or_else(error)
            .or_else(|| line.strip_prefix("SKIP: ").map(Self::Skipped))
            .or_else(|| FAILED.is_match(line).then_some(Self::Failed))
            .or_else(|| PASSED.is_match(line).then_some(Self::Passed))
    }
}

fn crash(line: &str) -> Option<Crash> {
    let (found, form, style) = CRASHES
        .iter()
        .find_map(|(shape, form, style)| Some((shape.captures(line)?, form, *style)))?;
    let (mut place, mut message) = (String::new(), String::new());
    found.expand(form, &mut message);
    if let Some(file) = found.name("file") {
        let lead = if found[0].starts_with("panicked") { "panicked at " } else { "" };
        place = format!("{lead}{}:N: ", source_file(file.as_str()));
    }
    if let Some(function) = found.name("function") {
        // Only glibc gives the qualified name.
        let name = stack::function_name(function.as_str());
        place += &format!("{}: ", name.rsplit("::").next().unwrap_or_default());
    }
    Some(Crash { place, message, style })
}

/// As much of a source file's path as is the same on every machine. Tint has a `printer.cc` for
/// each language, and a crate a `mod.rs` for each module.
pub fn source_file(path: &str) -> String {
    let path = format!("/{}", path.replace('\\', "/"));
    let root = if path.ends_with(".rs") { "/src/" } else { "/lang/" };
    let (_, inner) = path.rsplit_once(root).or(path.rsplit_once('/')).unwrap_or_default();
    inner.to_owned()
}

/// Whether a line is words for people, and neither code nor a tool's chatter.
pub fn is_sentence(line: &str) -> bool {
    static CHATTER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?xi-u) warning | note: | backtrace | stack\ (?:trace|dump) | libthread_db | ^at\x20
            | ^(?:starting\ program|reading\ symbols|core\ was\ generated|please\ )",
        )
    });
    line.starts_with(|c: char| c.is_alphanumeric() || c == '@')
        && line.ends_with(|c: char| c.is_alphanumeric() || ".!')`\"".contains(c))
        && !line.contains(['=', '{', ';', '<'])
        && line.split(' ').filter(|word| word.bytes().all(|it| it.is_ascii_alphabetic())).count()
            > 1
        && !CHATTER.is_match(line)
}

/// Whether a sentence is a refusal even where nothing else shows a failure.
pub fn is_refusal(sentence: &str) -> bool {
    static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\b(?:un|not (?:yet |currently )?)(?:support|implemented|handled)")
    });
    REFUSAL.is_match(sentence)
}

/// Whether a sentence says that something is wrong. The last line before an abort may as well tell
/// how far the compiler had come.
pub fn is_complaint(sentence: &str) -> bool {
    static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?xi) n't\b | \b(?: no | not | cannot | never | must | should | only | too | bad | wrong | out\ of
            | expected | missing | invalid | illegal | impossible | inconsistent | mismatch\w* | corrupt\w*
            | fail\w* | error | fatal | bug | overflow\w* | exceed\w* | unable | gave\ up | giving\ up
            | un(?:known|handled|expected\w*|supported|implemented|defined|recogni[sz]ed|resolved) )\b",
        )
    });
    COMPLAINT.is_match(sentence)
}

/// Whether a sentence tells what a program is doing, or has done, and no more.
pub fn is_progress(sentence: &str) -> bool {
    static PROGRESS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(?:[\w-]+: )?(?:\w+ing|pass|stage|step|phase|done|finished|wrote|read)\b|\.\.\.$",
        )
    });
    PROGRESS.is_match(sentence) && !is_complaint(sentence)
}

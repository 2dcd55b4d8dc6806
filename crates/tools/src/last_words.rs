//! What the log of a program that has failed says of the cause.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// What a compiler prints when it fails inside, whatever its exit status.
static CRASH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)panicked at|internal compiler error|assertion.*failed|\w+Sanitizer:|LLVM ERROR|terminate called|overflowed its stack|segmentation fault",
    )
});

/// Whether `log` tells of a failure inside a compiler. A refusal may quote the compiler's `input`,
/// or tell of a static assertion in it, and that does not count.
pub fn tells_of_crash(log: &str, input: &str) -> bool {
    CRASH.find_iter(log).any(|found| {
        let before = log[..found.start()].trim_end();
        !input.contains(found.as_str()) && !before.ends_with("static")
    })
}

/// The line of a log that says most about why a program failed.
pub fn gist(log: &str) -> Option<String> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\berror\b"));
    let lines: Vec<&str> = log.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let find = |pattern: &Regex| lines.iter().position(|line| pattern.is_match(line));
    let at = find(&CRASH).or(find(&ERROR)).or(lines.len().checked_sub(1))?;
    // A Rust panic has its message on the next line.
    let count = if lines[at].ends_with(':') { 2 } else { 1 };
    let line = lines[at..].iter().take(count).copied().collect::<Vec<_>>().join(" ");
    Some(line.chars().take(400).collect())
}

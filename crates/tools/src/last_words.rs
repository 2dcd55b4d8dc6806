//! What the log of a program that has failed says of the cause.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// What a compiler prints when it fails inside, whatever its exit status.
static CRASH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xim) panicked\ at | internal\ (?:compiler\ )?error | (?-i:\bICE\b) | assertion.*failed | \w+Sanitizer:
        | LLVM\ ERROR | terminate\ called | overflowed\ its\ stack | segmentation\ fault | UNREACHABLE\ executed
        | ^Traceback\ \(most\ recent | ^Exception\ in\ thread | ^panic:\x20 | (?:unhandled|uncaught)\ exception
        | (?-i:^(?:Type|Reference|Range)Error:)",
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
    // Python's traceback ends with its message.
    let crash = find(&CRASH)
        .map(|at| if lines[at].starts_with("Traceback") { lines.len() - 1 } else { at });
    let at = crash.or(find(&ERROR)).or(lines.len().checked_sub(1))?;
    // A Rust panic has its message on the next line.
    let count = if lines[at].ends_with(':') { 2 } else { 1 };
    let line = lines[at..].iter().take(count).copied().collect::<Vec<_>>().join(" ");
    Some(line.chars().take(400).collect())
}

#[cfg(test)]
mod tests {
    use super::gist;

    #[test]
    fn the_gist_is_the_cause_and_not_the_noise() {
        let panic =
            "error count: 0\nthread 'main' panicked at a.rs:1:2:\nno such block\nnote: run with";
        assert_eq!(gist(panic).unwrap(), "thread 'main' panicked at a.rs:1:2: no such block");
        assert_eq!(gist("reading\nerror: bad phi\n  %1 = OpPhi\n").unwrap(), "error: bad phi");
        assert_eq!(gist("reading\ngave up\n\n").unwrap(), "gave up");
        assert_eq!(gist("\n"), None);
    }
}

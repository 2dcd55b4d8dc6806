//! Text as it comes out of a web page or a test's expectation file.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// `text` with a line feed at the end of each line. Where lines have those, a lone carriage return is
/// part of a string, and stays.
pub fn with_line_feeds(text: Cow<'_, str>) -> Cow<'_, str> {
    let line_end = if text.contains('\n') { "\r\n" } else { "\r" };
    if text.contains(line_end) { text.replace(line_end, "\n").into() } else { text }
}

/// `text` without what a page has put around it: a path on the first line, a block of bare line
/// numbers, a `| … |` around each line, or a Markdown fence. Lines keep their numbers.
pub fn clean(text: &str) -> Cow<'_, str> {
    let mut lines: Vec<&str> = text.lines().collect();
    // The box may be drawn around the rest, or within it.
    let changes = [blank_head, unfence, unbox, blank_head].map(|step| step(&mut lines));
    if changes.contains(&true) { (lines.join("\n") + "\n").into() } else { text.into() }
}

/// `text` without a page's no-break spaces and a terminal's colours, if it has any. They may be
/// meant, in a string, so this is for a text that cannot be read as it is.
pub fn plain(text: &str) -> Option<String> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| isoshade_tools::pattern(r"\x1b\[[0-9;]*m"));
    let plain = COLOUR.replace_all(text, "").replace('\u{a0}', " ");
    (plain != text).then_some(plain)
}

fn written<'l, 't>(lines: &'l mut [&'t str]) -> impl DoubleEndedIterator<Item = &'l mut &'t str> {
    lines.iter_mut().filter(|line| !line.trim().is_empty())
}

fn blank_head(lines: &mut [&str]) -> bool {
    let is_path = |line: &str| {
        let is_of_path = |c: char| c.is_alphanumeric() || "/\\._-+: ".contains(c);
        let has_extension = line.rsplit(['/', '\\']).next().is_some_and(|name| name.contains('.'));
        let is_code = line.starts_with("//") || line.starts_with("SHADER ");
        line.contains(['/', '\\']) && has_extension && !is_code && line.chars().all(is_of_path)
    };
    let is_added = |(at, line): &(usize, &mut &str)| {
        *at == 0 && is_path(line.trim()) || line.trim().bytes().all(|byte| byte.is_ascii_digit())
    };
    written(lines).enumerate().take_while(is_added).map(|(_, line)| *line = "").count() > 0
}

fn unfence(lines: &mut [&str]) -> bool {
    let mut written = written(lines);
    match (written.next(), written.next_back()) {
        (Some(first), Some(last)) if first.starts_with("```") && last.trim() == "```" => {
            (*first, *last) = ("", "");
            true
        }
        _ => false,
    }
}

fn unbox(lines: &mut [&str]) -> bool {
    fn inside(line: &str) -> Option<&str> {
        let inner = line.trim().strip_prefix('|')?.strip_suffix('|')?;
        Some(inner.strip_prefix(' ').unwrap_or(inner).trim_end())
    }
    let is_boxed = written(lines).all(|line| inside(line).is_some());
    is_boxed && written(lines).map(|line| *line = inside(line).unwrap_or(line)).count() > 0
}

/// The modules of an assembly text, each with the number of lines before it. Tint writes several
/// into one file, with warnings before the first and a banner of comments before each.
pub fn modules(text: &str) -> Vec<(&str, usize)> {
    let mut starts = Vec::new();
    let (mut offset, mut has_code) = (0, false);
    for (number, line) in text.split_inclusive('\n').enumerate() {
        if line.trim_end() == "; SPIR-V" {
            starts.push((offset, number));
        }
        let line_start = line.trim_start();
        has_code |=
            starts.is_empty() && (line_start.starts_with("Op") || line_start.starts_with('%'));
        offset += line.len();
    }
    if has_code || starts.is_empty() {
        starts.insert(0, (0, 0));
    }
    let ends = starts.iter().skip(1).map(|&(offset, _)| offset).chain([text.len()]);
    starts
        .iter()
        .zip(ends)
        .map(|(&(start, lines_before), end)| (&text[start..end], lines_before))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_page_adds_is_taken_off() {
        assert_eq!(clean("| a |\n| |\n|   b | c |\n"), "a\n\n  b | c\n");
        assert_eq!(clean("test/a.spvasm\n\n1\n2\n; SPIR-V\n3\n"), "\n\n\n\n; SPIR-V\n3\n");
        assert_eq!(clean("C:\\my dépôt\\a.frag\n```glsl\n| 1 |\n| x |\n```"), "\n\n\nx\n\n");
        for untouched in ["//a.b\n1\n", "a | b |\n", "#version 450\r\n"] {
            assert_eq!(clean(untouched), untouched);
        }
    }

    #[test]
    fn each_header_starts_a_module() {
        let text =
            "a.wgsl:1:1 warning: x\n;\n; first\n;\n; SPIR-V\nOpA\n;\n; second\n;\n; SPIR-V\nOpB\n";
        assert_eq!(modules(text), [("; SPIR-V\nOpA\n;\n; second\n;\n", 4), ("; SPIR-V\nOpB\n", 9)]);
        assert_eq!(modules("OpA\n"), [("OpA\n", 0)]);
    }
}

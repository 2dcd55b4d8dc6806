//! Text as it comes out of a web page or a test's expectation file.

use std::borrow::Cow;

/// `text` without what a page has put around it: a path on the first line, a block of bare line
/// numbers, or a `| … |` around each line. Lines keep their numbers.
pub fn clean(text: &str) -> Cow<'_, str> {
    let mut lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let is_boxed = |line: &&str| {
        line.is_empty() || line.len() > 1 && line.starts_with('|') && line.ends_with('|')
    };
    let mut is_changed = false;
    if lines.iter().all(is_boxed) {
        for line in lines.iter_mut().filter(|line| !line.is_empty()) {
            let inner = &line[1..line.len() - 1];
            *line = inner.strip_prefix(' ').unwrap_or(inner).trim_end();
            is_changed = true;
        }
    }
    let is_path = |line: &str| {
        let is_of_path = |c: char| c.is_alphanumeric() || "/\\._-".contains(c);
        line.contains(['/', '\\'])
            && line.contains('.')
            && !line.starts_with("//")
            && line.chars().all(is_of_path)
    };
    for (at, line) in lines.iter_mut().enumerate().filter(|(_, line)| !line.is_empty()) {
        if !(at == 0 && is_path(line) || line.bytes().all(|byte| byte.is_ascii_digit())) {
            break;
        }
        (*line, is_changed) = ("", true);
    }
    if is_changed { lines.join("\n").into() } else { text.into() }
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
        assert_eq!(clean("| a |\n| |\n|   b | c |\n"), "a\n\n  b | c");
        assert_eq!(clean("test/a.spvasm\n\n1\n2\n; SPIR-V\n3\n"), "\n\n\n\n; SPIR-V\n3");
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

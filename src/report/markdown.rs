//! Markdown in which a compiler's messages and a user's names stay text.

use isoshade_tools::printable;

/// More backticks than any run of them in `text`, and at least `least`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// `text` as code within a line.
pub fn code(text: &str) -> String {
    let text = printable(text).replace('\n', " ");
    let fence = fence(&text, 1);
    let space = if text.contains('`') { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}

/// `text` as prose, in which only what stands between a pair of backticks is markup.
pub fn prose(text: &str) -> String {
    let piece = |(piece, is_code): (&str, bool)| match is_code {
        true => code(piece),
        false => isoshade_tools::pattern(r"[\\`*_\[\]<>&~|#@!$]")
            .replace_all(&printable(piece), r"\$0")
            .replace('\n', " "),
    };
    spans(text).into_iter().map(piece).collect()
}

/// The pieces of `text`, and whether each stands between a pair of backticks.
pub fn spans(text: &str) -> Vec<(&str, bool)> {
    // An assertion's message opens with a backtick that it does not close.
    if text.matches('`').count() % 2 == 1 {
        return vec![(text, false)];
    }
    text.split('`').zip([false, true].into_iter().cycle()).filter(|it| !it.0.is_empty()).collect()
}

/// `text` as code in a cell of a table.
pub fn cell(text: &str) -> String {
    // A backslash before an escaped bar would free it again.
    if text.is_empty() {
        String::new()
    } else {
        code(&text.replace(r"\|", r"\ |").replace('|', r"\|"))
    }
}

/// `text` as a block of code.
pub fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}", printable(text.trim_end()))
}

/// The text of `paragraph`, if that is a [`block`].
pub fn contents(paragraph: &str) -> Option<&str> {
    Some(paragraph.strip_prefix("```")?.split_once('\n')?.1.rsplit_once('\n')?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_close_its_own_fence() {
        assert_eq!(code("a `b`\n# c"), "`` a `b` # c ``");
        assert_eq!(prose("<b>*a*</b> `<i>`\n# c"), r"\<b\>\*a\*\</b\> `<i>` \# c");
        assert_eq!(prose("`a' failed"), r"\`a' failed");
        assert_eq!(cell(r"a | b \| c"), r"`a \| b \ \| c`");
        assert_eq!(block("text", "```\n<script>\x1b\n"), "````text\n```\n<script>\u{fffd}\n````");
    }
}

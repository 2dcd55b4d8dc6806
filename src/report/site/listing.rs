//! Code, cut into pieces to colour. The template escapes each, so none is markup.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

/// The most lines of a listing that a page shows.
const MAX_LINES: usize = 300;

/// How a text is coloured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Plain,
    /// SPIR-V assembly, or any of the shading languages.
    Shader,
    /// A unified diff of shaders.
    Diff,
}

/// The start of a file, or all of it.
#[derive(Debug, Serialize)]
pub struct Listing {
    pub name: String,
    lines: Vec<Line>,
    is_cut: bool,
}

#[derive(Debug, Serialize)]
struct Line {
    class: &'static str,
    /// Each with its class, which may be empty.
    pieces: Vec<(&'static str, String)>,
}

impl Listing {
    pub fn new(name: &str, text: &str, syntax: Syntax) -> Self {
        let line = |text: &str| {
            let class = match text.bytes().next().filter(|_| syntax == Syntax::Diff) {
                Some(b'+') => "added",
                Some(b'-') => "removed",
                Some(b'@') => "hunk",
                _ => "",
            };
            let is_plain = syntax == Syntax::Plain || class == "hunk";
            Line {
                class,
                pieces: if is_plain { vec![("", text.to_owned())] } else { pieces(text) },
            }
        };
        let mut lines = text.lines();
        let shown = lines.by_ref().take(MAX_LINES).map(line).collect();
        Self { name: name.to_owned(), lines: shown, is_cut: lines.next().is_some() }
    }
}

fn pieces(line: &str) -> Vec<(&'static str, String)> {
    const CLASSES: [&str; 4] = ["comment", "id", "keyword", "literal"];
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let source = r#"(?x) (?<comment> //.* | ^\s*;.* ) | (?<id> [%@]\w+ )
            | (?<keyword> \bOp[A-Z]\w* | ^\#\w+ | \b(?:fn|var|let|const|struct|if|else|for|while|do|loop
                |continuing|switch|case|default|break|continue|return|discard|layout|uniform|void)\b )
            | (?<literal> "[^"]*" | \b\d[\w.]* | \b(?:true|false)\b )"#;
        isoshade_tools::pattern(source)
    });
    let (mut pieces, mut end) = (Vec::new(), 0);
    for found in TOKEN.captures_iter(line) {
        let class = CLASSES.into_iter().find(|class| found.name(class).is_some());
        let token = found.get_match();
        pieces.push(("", line[end..token.start()].to_owned()));
        pieces.push((class.unwrap_or_default(), token.as_str().to_owned()));
        end = token.end();
    }
    pieces.push(("", line[end..].to_owned()));
    pieces
}

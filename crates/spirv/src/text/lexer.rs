//! Splits assembly text into tokens.

use super::TextError;

/// A word, an `=`, or a string with its quotes and escapes.
#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    pub text: &'t str,
    /// The byte at which it starts.
    pub offset: usize,
}

impl Token<'_> {
    /// The contents, if this is a string.
    pub fn string(self) -> Option<String> {
        let mut chars = self.text.strip_prefix('"')?.strip_suffix('"')?.chars();
        let unescaped = || match chars.next()? {
            '\\' => chars.next(),
            other => Some(other),
        };
        Some(std::iter::from_fn(unescaped).collect())
    }
}

pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, TextError> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let offset = text.len() - rest.len();
        let length = match first {
            ';' => rest.find('\n').unwrap_or(rest.len()),
            '=' => 1,
            '"' => string_length(rest)
                .ok_or_else(|| TextError::at(text, offset, "this string does not end"))?,
            _ => {
                rest.find(|c: char| c.is_whitespace() || c == ';' || c == '=').unwrap_or(rest.len())
            }
        };
        if first != ';' {
            tokens.push(Token { text: &rest[..length], offset });
        }
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn string_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (at, b'"') => return Some(at + 1),
            (_, b'\\') => _ = bytes.next(),
            _ => {}
        }
    }
}

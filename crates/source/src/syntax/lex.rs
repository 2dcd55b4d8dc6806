//! From text to tokens, with the `<` and `>` of template lists told from operators.

use unicode_ident::{is_xid_continue, is_xid_start};

use super::Handle;
use crate::Result;
use crate::error::refuse;

/// The longer come first.
const SIGNS: [&str; 21] = [
    ">>=", "<<=", "&&", "||", "->", "==", "!=", ">=", ">>", "<=", "<<", "--", "++", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// An identifier or a keyword.
    Word,
    Number,
    Sign,
    TemplateStart,
    TemplateEnd,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    pub class: Class,
    pub text: &'t str,
    pub offset: u32,
}

/// A `<` that may start a template list.
struct Candidate {
    token: usize,
    /// The brackets that were open there.
    depth: usize,
}

/// The tokens of `text`, the last of which is its end.
pub fn lex(text: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 3);
    let (mut pending, mut depth) = (Vec::<Candidate>::new(), 0usize);
    let mut at = skip_blank(text, 0)?;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let is_digit = |at: usize| rest.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        let (class, length) = match first {
            _ if first == '_' || is_xid_start(first) => {
                (Class::Word, rest.find(|it| !is_xid_continue(it)).unwrap_or(rest.len()))
            }
            _ if is_digit(0) || first == '.' && is_digit(1) => (Class::Number, number(rest)),
            '>' if let Some(start) = pending.pop_if(|it| it.depth == depth) => {
                tokens[start.token].class = Class::TemplateStart;
                (Class::TemplateEnd, 1)
            }
            '(' | ')' | '[' | ']' | '{' | '}' | ',' | ';' | ':' | '.' | '@' | '~' => {
                (Class::Sign, 1)
            }
            '<' | '>' | '&' | '|' | '-' | '+' | '*' | '/' | '%' | '^' | '=' | '!' => (
                Class::Sign,
                SIGNS.iter().find(|it| rest.starts_with(**it)).map_or(1, |it| it.len()),
            ),
            _ => refuse!(Handle::Original(at as u32), "unexpected character {first:?}"),
        };
        let token = Token { class, text: &rest[..length], offset: at as u32 };
        match token.text {
            _ if class != Class::Sign => {}
            "<" if tokens.last().is_some_and(may_have_template) => {
                pending.push(Candidate { token: tokens.len(), depth });
            }
            "(" | "[" => depth += 1,
            ")" | "]" | "&&" | "||" => {
                while pending.pop_if(|it| it.depth >= depth).is_some() {}
                depth = depth.saturating_sub(usize::from(length == 1));
            }
            "==" | "!=" | "<=" | ">=" => {}
            sign if sign.ends_with(['=', ';', '{', ':']) => {
                depth = 0;
                pending.clear();
            }
            _ => {}
        }
        tokens.push(token);
        at = skip_blank(text, at + length)?;
    }
    tokens.push(Token { class: Class::End, text: "", offset: at as u32 });
    Ok(tokens)
}

fn may_have_template(token: &Token) -> bool {
    token.class == Class::Word && !matches!(token.text, "true" | "false")
}

/// The length of the number that `text` starts with, with any letters that cling to it.
fn number(text: &str) -> usize {
    let bytes = text.as_bytes();
    let exponent = if matches!(bytes.get(1), Some(b'x' | b'X')) { b'p' } else { b'e' };
    let is_part = |at: usize| match bytes[at] {
        b'+' | b'-' => bytes[at - 1].to_ascii_lowercase() == exponent,
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    (1..bytes.len()).find(|&at| !is_part(at)).unwrap_or(bytes.len())
}

fn is_line_break(it: char) -> bool {
    matches!(it, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// The first offset from `at` on that is in no blank space or comment.
fn skip_blank(text: &str, mut at: usize) -> Result<usize> {
    let is_blank = |it| matches!(it, ' ' | '\t' | '\u{200e}' | '\u{200f}') || is_line_break(it);
    loop {
        let rest = text[at..].trim_start_matches(is_blank);
        at = text.len() - rest.len();
        at += match rest.as_bytes() {
            [b'/', b'/', ..] => rest.find(is_line_break).unwrap_or(rest.len()),
            [b'/', b'*', ..] => match block_comment(rest.as_bytes()) {
                Some(length) => length,
                None => refuse!(Handle::Original(at as u32), "this comment has no end"),
            },
            _ => return Ok(at),
        };
    }
}

/// The length of the comment that `bytes` starts with. Comments nest.
fn block_comment(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (2, 1usize);
    while depth > 0 {
        match bytes.get(at..at + 2)? {
            b"/*" => (at, depth) = (at + 2, depth + 1),
            b"*/" => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    Some(at)
}

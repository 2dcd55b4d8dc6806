//! Reducing a user's own text on which its front end fails. Nothing here knows its language: a candidate
//! that is ill-formed is refused, which is another failure.

use std::ops::Range;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use isoshade_reducer::{Budget, Cuts, Problem, Reduced};
use isoshade_scene::load::{self, FrontEndFailure};
use isoshade_tools::{Unavailable, pattern};
use regex::Regex;

use crate::logs::Signature;
use crate::oracle::Assessment;

/// Each finds the parts of a text that may go, and says whether several may go at once. The boldest come first.
type Pass = (fn(&str) -> Vec<Range<usize>>, bool);
const PASSES: [Pass; 6] = [
    (comments, true),
    (statements, true),
    (lines, true),
    (contents, false),
    (wrappers, false),
    (tokens, true),
];

/// So many of those keep a text well-formed as a rule. They go first alone, since most cuts of the others waste a run.
const OF_WHOLE_PARTS: usize = 2;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)(?://[^\n]*|/\*.*?\*/|#(?:[^\n\\]|\\.)*|\w+|\S)[ \t]*"));

fn matches(regex: &Regex, text: &str) -> Vec<Range<usize>> {
    regex.find_iter(text).map(|it| it.range()).collect()
}

fn comments(text: &str) -> Vec<Range<usize>> {
    matches(&TOKEN, text)
        .into_iter()
        .filter(|it| ["//", "/*"].iter().any(|mark| text[it.clone()].starts_with(mark)))
        .collect()
}

fn lines(text: &str) -> Vec<Range<usize>> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r".*\n|.+"));
    matches(&LINE, text)
}

/// Each token, and each operator or comma with the operand after it.
fn tokens(text: &str) -> Vec<Range<usize>> {
    static OPERAND: LazyLock<Regex> =
        LazyLock::new(|| pattern(r" *[-+*/%&|^<>,.=]+ *[\w.]+(?:\([^()]*\)|\[[^\[\]]*\])?"));
    [matches(&OPERAND, text), matches(&TOKEN, text)].concat()
}

/// What is between each pair of brackets.
fn contents(text: &str) -> Vec<Range<usize>> {
    let (mut open, mut all) = (Vec::new(), Vec::new());
    for token in matches(&TOKEN, text) {
        match text.as_bytes()[token.start] {
            b'(' | b'[' | b'{' => open.push(token.start + 1),
            b')' | b']' | b'}' => all.extend(open.pop().map(|start| start..token.start)),
            _ => {}
        }
    }
    all.sort_by_key(|it| it.start);
    all
}

/// What stands before each block in its statement, such as `if (…)`.
fn wrappers(text: &str) -> Vec<Range<usize>> {
    statements(text)
        .into_iter()
        .filter_map(|it| Some(it.start..it.start + text[it].find('{')?))
        .collect()
}

/// Each directive, declaration and statement, with its blocks. The last comes first, so that a use goes before its declaration.
fn statements(text: &str) -> Vec<Range<usize>> {
    let (mut starts, mut all, mut depth) = (vec![0], Vec::new(), 0usize);
    for token in matches(&TOKEN, text) {
        let first = text.as_bytes()[token.start];
        match first {
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            b'{' => starts.push(token.end),
            b'}' if starts.len() > 1 => _ = starts.pop(),
            _ => {}
        }
        let goes_on = first == b'}' && text[token.end..].trim_start().starts_with(';');
        if let (b';' | b'}' | b'#', 0, false, Some(start)) =
            (first, depth, goes_on, starts.last_mut())
        {
            all.push(std::mem::replace(start, token.end)..token.end);
        }
    }
    all.sort_by_key(|it| (std::cmp::Reverse(it.end), it.start));
    all
}

fn without(text: &str, parts: &[&Range<usize>]) -> String {
    let mut is_kept = vec![true; text.len()];
    parts.iter().for_each(|&it| is_kept[it.clone()].fill(false));
    text.char_indices().filter(|it| is_kept[it.0]).map(|it| it.1).collect()
}

struct Shorter(&'static [Pass]);

impl Problem for Shorter {
    type Draft = String;
    type Candidate = String;
    type Error = Unavailable;

    fn cuts<'c>(&'c self, pass: usize, best: &'c String) -> Option<Cuts<'c, String>> {
        let (find, can_combine) = self.0.get(pass)?;
        Some(match can_combine {
            true => Cuts::together(find(best), |parts| Some(without(best, parts))),
            false => Cuts::singly(find(best), |part| Some(without(best, &[part]))),
        })
    }

    fn vet(&self, draft: String, best: &String) -> Result<Option<String>, Unavailable> {
        Ok((draft.len() < best.len()).then_some(draft))
    }
}

/// The failure of the shortest text found that, in the place of the file at `path`, fails as `first` has.
pub fn reduce(
    path: &Path,
    first: &FrontEndFailure,
    budget: Budget,
    jobs: usize,
) -> Result<Reduced<FrontEndFailure>, Unavailable> {
    let signature = |it: &FrontEndFailure| Signature::placed(&Assessment::from(it));
    let (sought, shortest) = (signature(first), Mutex::new((usize::MAX, first.clone())));
    let fails = |text: &String| match load::in_place_of(path, text) {
        // Another command would be that for OpenGL's GLSL, which adds to the text.
        Err(load::Problem::FrontEnd(failure))
            if signature(&failure) == sought && failure.command == first.command =>
        {
            let mut shortest = shortest.lock().unwrap_or_else(PoisonError::into_inner);
            if text.len() < shortest.0 {
                *shortest = (text.len(), *failure);
            }
            Ok(true)
        }
        Err(load::Problem::Environment(why)) => Err(Unavailable(why)),
        _ => Ok(false),
    };
    let start =
        load::decode(&load::read(path).map_err(|it| Unavailable(it.to_string()))?).into_owned();
    let search = |passes, text, budget| {
        isoshade_reducer::reduce(
            &Shorter(passes),
            text,
            budget,
            &mut vec![&fails; jobs],
            |_| Ok(()),
        )
    };
    let coarse = search(&PASSES[..OF_WHOLE_PARTS], start, budget)?;
    let fine = search(&PASSES, coarse.best.clone(), budget.less(coarse.runs))?;
    let reduced = coarse.then(fine);
    Ok(reduced.map(|_| shortest.into_inner().unwrap_or_else(PoisonError::into_inner).1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_takes_its_blocks_and_no_semicolon_in_parentheses() {
        let text = "#version 450\nstruct S { int a; };\nvoid f() { for (;;) { g(); } }";
        let found = Vec::from_iter(statements(text).into_iter().map(|it| text[it].trim()));
        let function = "void f() { for (;;) { g(); } }";
        assert_eq!(
            found,
            [
                function,
                "for (;;) { g(); }",
                "g();",
                "struct S { int a; };",
                "int a;",
                "#version 450"
            ]
        );
    }
}

//! The words of a script, read one at a time.

use crate::amber::keywords::Keywords;
use crate::load::Problem;
use isoshade_spirv::text::TextError;

/// What AmberScript has and a scene cannot hold. Any other unexpected word is a mistake.
const UNSUPPORTED: &str = "ACCELERATION_STRUCTURE COMPILE_OPTIONS DEBUG HLSL KERNEL OPENCL-C
    PATCH_LIST UNNORMALIZED_COORDS mirror_clamp_to_edge mirrored_clamp_to_edge raytracing
    ray_tracing";

/// An offset in a script.
#[derive(Clone, Copy, Default)]
pub struct Position(usize);

/// A type of number that a script can write.
pub trait Literal: Sized {
    /// What to call it.
    const NOUN: &str;

    fn parse(word: &str) -> Option<Self>;
}

impl Literal for i128 {
    const NOUN: &str = "an integer";

    fn parse(word: &str) -> Option<Self> {
        match word.strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16).ok().map(Self::from),
            None => word.parse().ok().filter(|n: &Self| n.unsigned_abs() <= u64::MAX.into()),
        }
    }
}

impl Literal for f64 {
    const NOUN: &str = "a number";

    fn parse(word: &str) -> Option<Self> {
        word.parse().ok().or_else(|| i128::parse(word).map(|whole| whole as Self))
    }
}

impl Literal for f32 {
    const NOUN: &str = "a finite number";

    fn parse(word: &str) -> Option<Self> {
        f64::parse(word).map(|number| number as Self).filter(|number| number.is_finite())
    }
}

macro_rules! unsigned {
    ($($ty:ty: $noun:literal,)*) => {$(
        impl Literal for $ty {
            const NOUN: &str = $noun;

            fn parse(word: &str) -> Option<Self> {
                i128::parse(word)?.try_into().ok()
            }
        }
    )*};
}

unsigned! {
    u8: "a number from 0 to 255",
    u32: "a number",
    usize: "a number",
}

/// A place in a script.
#[derive(Clone, Default)]
pub struct Words<'t> {
    text: &'t str,
    /// Where the next word is looked for.
    at: usize,
    /// Where the last word that was taken starts.
    last: usize,
}

impl<'t> Words<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, at: 0, last: 0 }
    }

    /// The next word of this line, with its offset.
    fn look(&self) -> (&'t str, usize) {
        let mut rest = &self.text[self.at..];
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() && c != '\n' || c == ',');
            match rest.strip_prefix("\\\n").or(rest.strip_prefix("\\\r\n")) {
                Some(continued) => rest = continued,
                None => break,
            }
        }
        let end = match rest.strip_prefix('"') {
            Some(quoted) => quoted
                .find(['"', '\n'])
                .map(|end| end + 1 + usize::from(quoted[end..].starts_with('"'))),
            None => rest.find(|c: char| c.is_whitespace() || c == '#' || c == ','),
        };
        (&rest[..end.unwrap_or(rest.len())], self.text.len() - rest.len())
    }

    /// The next word of this line, left in place.
    pub fn peek(&self) -> Option<&'t str> {
        Some(self.look().0).filter(|word| !word.is_empty())
    }

    /// Takes the next word of this line. It is empty at the end.
    pub fn take(&mut self) -> &'t str {
        let (word, start) = self.look();
        (self.last, self.at) = (start, start + word.len());
        word
    }

    /// Takes the next word if it is `keyword`.
    pub fn accept(&mut self, keyword: &str) -> bool {
        self.peek() == Some(keyword) && !self.take().is_empty()
    }

    fn skip_line(&mut self) {
        let rest = &self.text[self.at..];
        self.at += rest.find('\n').map_or(rest.len(), |end| end + 1);
    }

    /// Takes the next word, on this line or a later one. It is empty at the end of the script.
    pub fn take_across_lines(&mut self) -> &'t str {
        while self.peek().is_none() && self.at < self.text.len() {
            self.skip_line();
        }
        self.take()
    }

    /// Checks that this line has no more words.
    pub fn end_line(&mut self) -> Result<(), Problem> {
        match self.take() {
            "" => Ok(()),
            word => Err(self.unexpected(word, "the end of the line")),
        }
    }

    /// Takes the following lines up to one that is `END`. Also gives where they start.
    pub fn body(&mut self) -> Result<(&'t str, Position), Problem> {
        self.end_line()?;
        self.skip_line();
        let start = self.at;
        while self.at < self.text.len() {
            let end = self.at;
            if self.accept("END") {
                return Ok((&self.text[start..end], Position(start)));
            }
            self.skip_line();
        }
        Err(self.error("this has no END"))
    }

    /// Takes the next word of a block, unless that is its `END`.
    pub fn in_block(&mut self) -> Result<Option<&'t str>, Problem> {
        match self.take_across_lines() {
            "" => Err(self.error("the script ends before the END of this block")),
            word => Ok(Some(word).filter(|&word| word != "END")),
        }
    }

    /// Where the last word that was taken starts.
    pub fn position(&self) -> Position {
        Position(self.last)
    }

    /// The number of bytes that have been taken since `position`.
    pub fn since(&self, position: Position) -> usize {
        self.at - position.0
    }

    /// Makes the next problem stand at `position`.
    pub fn blame(&mut self, position: Position) {
        self.last = position.0;
    }

    /// The number of lines before `position`. It takes as long as they are.
    pub fn lines_before(&self, position: Position) -> usize {
        self.text[..position.0].matches('\n').count()
    }

    /// A mistake at the last word that was taken.
    pub fn error(&self, cause: impl Into<String>) -> Problem {
        TextError::at(self.text, self.last, cause).into()
    }

    /// Something at the last word that a scene cannot hold.
    pub fn unsupported(&self, what: &str) -> Problem {
        let line = self.lines_before(self.position()) + 1;
        Problem::Unsupported(format!("{what} (line {line})"))
    }

    /// The problem with the last word, `word`, where `wanted` should stand.
    pub fn unexpected(&self, word: &str, wanted: &str) -> Problem {
        if word.is_empty() {
            self.error(format!("expected {wanted}"))
        } else if UNSUPPORTED.split_whitespace().any(|known| known == word) {
            self.unsupported(&format!("Amber's `{word}`"))
        } else {
            let word: String = word.chars().take(40).collect();
            self.error(format!("expected {wanted}, found `{}`", word.escape_debug()))
        }
    }

    /// Takes `keyword`.
    pub fn expect(&mut self, keyword: &str) -> Result<(), Problem> {
        let word = self.take();
        if word == keyword { Ok(()) } else { Err(self.unexpected(word, keyword)) }
    }

    /// Takes one of `keywords`.
    pub fn keyword<T: Copy>(&mut self, keywords: Keywords<T>) -> Result<T, Problem> {
        self.accept_one(keywords).ok_or_else(|| {
            let word = self.take();
            let all: Vec<_> = keywords.iter().map(|(keyword, _)| *keyword).collect();
            self.unexpected(word, &all.join(" or "))
        })
    }

    /// Takes the next word if it is one of `keywords`.
    pub fn accept_one<T: Copy>(&mut self, keywords: Keywords<T>) -> Option<T> {
        let next = self.peek()?;
        let &(_, value) = keywords.iter().find(|(keyword, _)| *keyword == next)?;
        self.take();
        Some(value)
    }

    /// Takes a name.
    pub fn name(&mut self) -> Result<&'t str, Problem> {
        match self.take() {
            word if word.is_empty() || word.starts_with('"') => {
                Err(self.unexpected(word, "a name"))
            }
            name => Ok(name),
        }
    }

    /// Takes a name, or some text in quotes.
    pub fn string(&mut self) -> Result<&'t str, Problem> {
        match self.take().trim_matches('"') {
            "" => Err(self.error("expected a name")),
            text => Ok(text),
        }
    }

    /// The number that the last word, `word`, is.
    pub fn parse<T: Literal>(&self, word: &str) -> Result<T, Problem> {
        T::parse(word).ok_or_else(|| self.unexpected(word, T::NOUN))
    }

    /// Takes a number.
    pub fn number<T: Literal>(&mut self) -> Result<T, Problem> {
        let word = self.take();
        self.parse(word)
    }

    /// Takes `N` numbers.
    pub fn numbers<T: Literal + Default + Copy, const N: usize>(
        &mut self,
    ) -> Result<[T; N], Problem> {
        let mut all = [T::default(); N];
        for number in &mut all {
            *number = self.number()?;
        }
        Ok(all)
    }

    /// Takes `keyword` and the number after it.
    pub fn keyed<T: Literal>(&mut self, keyword: &str) -> Result<T, Problem> {
        self.expect(keyword)?;
        self.number()
    }

    /// Takes `keyword` and the number after it, if that comes next.
    pub fn optional<T: Literal>(&mut self, keyword: &str) -> Result<Option<T>, Problem> {
        self.accept(keyword).then(|| self.number()).transpose()
    }

    /// Takes a number from 1 to `most`, which is `what`.
    pub fn count(&mut self, what: &str, most: u32) -> Result<u32, Problem> {
        let count = u32::try_from(self.number::<i128>()?).ok().filter(|n| (1..=most).contains(n));
        count.ok_or_else(|| self.error(format!("{what} must be from 1 to the limit of {most}")))
    }
}

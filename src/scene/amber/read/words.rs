//! The words of a script, read one at a time.

use std::str::FromStr;

use crate::scene::amber::Keywords;
use crate::scene::load::Problem;
use crate::spirv::text::TextError;

/// What AmberScript has and a scene cannot hold. Any other unexpected word is a mistake.
const UNSUPPORTED: &str = "ACCELERATION_STRUCTURE BASE_MIP_LEVEL BLEND BORDER_COLOR CLEAR_DEPTH
    CLEAR_STENCIL COMPARE COMPARE_OP COMPILE_OPTIONS COPY DEBUG DEPTH DERIVE_PIPELINE
    DESCRIPTOR_OFFSET DESCRIPTOR_RANGE DEVICE_PROPERTY DRAW_GRID FILE FORMAT GE GT HLSL INDEXED
    INDEX_DATA INSTANCE_COUNT KERNEL LE LINE_LIST LINE_LIST_WITH_ADJACENCY LINE_STRIP
    LINE_STRIP_WITH_ADJACENCY LT MAX_LOD MIN_LOD MIP_LEVELS NE OFFSET OPENCL-C PATCH_CONTROL_POINTS
    PATCH_LIST POINT_LIST POLYGON_MODE RATE REPEAT SAMPLES SET SHADER_OPTIMIZATION SPECIALIZE
    SPIRV-HEX START_INSTANCE STENCIL STRIDE STRUCT SUBGROUP TIMED_EXECUTION TRIANGLE_FAN
    TRIANGLE_LIST_WITH_ADJACENCY TRIANGLE_STRIP_WITH_ADJACENCY TYPE UNNORMALIZED_COORDS VIEWPORT
    VIRTUAL_FILE BUFFER_ARRAY SAMPLER_ARRAY clamp_to_border depth_stencil geometry
    mirrored_clamp_to_edge multi raytracing resolve storage_dynamic storage_texel_buffer
    tessellation_control tessellation_evaluation uniform_dynamic uniform_texel_buffer";

/// A place in a script.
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
        let end = rest.find(|c: char| c.is_whitespace() || c == '#' || c == ',');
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

    /// Takes the following lines up to one that is `END`. Also gives the number of lines before.
    pub fn body(&mut self) -> Result<(&'t str, usize), Problem> {
        self.end_line()?;
        self.skip_line();
        let start = self.at;
        while self.at < self.text.len() {
            let end = self.at;
            if self.accept("END") {
                return Ok((&self.text[start..end], self.text[..start].matches('\n').count()));
            }
            self.skip_line();
        }
        Err(self.error("this shader has no END"))
    }

    /// A mistake at the last word that was taken.
    pub fn error(&self, cause: impl Into<String>) -> Problem {
        TextError::at(self.text, self.last, cause).into()
    }

    /// Something at the last word that a scene cannot hold.
    pub fn unsupported(&self, what: &str) -> Problem {
        let line = TextError::at(self.text, self.last, "").line;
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
        let word = self.take();
        let found = keywords.iter().find(|(keyword, _)| *keyword == word);
        found.map(|&(_, value)| value).ok_or_else(|| {
            let all: Vec<_> = keywords.iter().map(|(keyword, _)| *keyword).collect();
            self.unexpected(word, &all.join(" or "))
        })
    }

    /// Takes a name.
    pub fn name(&mut self) -> Result<&'t str, Problem> {
        match self.take() {
            "" => Err(self.error("expected a name")),
            name => Ok(name),
        }
    }

    /// Takes a number.
    pub fn number<T: FromStr>(&mut self) -> Result<T, Problem> {
        let word = self.take();
        word.parse().map_err(|_| self.unexpected(word, "a number"))
    }

    /// Takes `N` numbers.
    pub fn numbers<T: FromStr + Default + Copy, const N: usize>(
        &mut self,
    ) -> Result<[T; N], Problem> {
        let mut all = [T::default(); N];
        for number in &mut all {
            *number = self.number()?;
        }
        Ok(all)
    }

    /// Takes `keyword` and the number after it.
    pub fn keyed<T: FromStr>(&mut self, keyword: &str) -> Result<T, Problem> {
        self.expect(keyword)?;
        self.number()
    }
}
